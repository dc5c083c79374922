"""What is in the pictures, and which side of an animal a photo shows."""

import re
from typing import Literal

Subject = Literal["people", "vehicles", "animals"]
Side = Literal["left", "right"]

SIDES: tuple[Side | None, ...] = (None, "left", "right")
"""What the numbers in a column of sides mean."""

_SIDE = re.compile(r"(l|r|left|right)(side|flank|face|lateral|view|photo|profile)?")


def side_named(text: str) -> Side | None:
    """None for a view that is neither, such as 'front', 'both' or 'dorsal'."""
    found = _SIDE.fullmatch(re.sub(r"[\W_]", "", text.casefold()))
    return None if not found else "left" if found[1].startswith("l") else "right"
