"""What an exporter tells of its work."""

from collections.abc import Mapping
from typing import NamedTuple


class Written(NamedTuple):
    summary: str
    notes: tuple[str, ...] = ()
    """What the user should know before passing the export on."""


def remarks(counts: Mapping[str, int]) -> tuple[str, ...]:
    """A note for each count that is not zero."""
    return tuple(f"{what}: {number:,}." for what, number in counts.items() if number)
