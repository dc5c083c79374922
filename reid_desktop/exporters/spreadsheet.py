"""CSV that a spreadsheet shows as it was written, and never runs."""

import csv
import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import chain
from pathlib import Path

Cell = str | int | float | datetime | None

ENCODING = "utf-8-sig"
"""Without the byte order mark, Excel reads UTF-8 as the system's code page."""

# Apostrophes in front count too, so that taking one off always gives the text back.
_FORMULA = re.compile(r"'*(?:\s*[=+\-@＝＋－＠]|[\t\r\n])")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    """Text is quoted and numbers are not. Write to a draft of `replacing` to be atomic."""
    with path.open("w", encoding=ENCODING, errors="backslashreplace", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerows(map(_inert, row) for row in chain([header], rows))


def _inert(cell: Cell) -> Cell:
    if isinstance(cell, str) and _FORMULA.match(cell) and not _NEGATIVE_NUMBER.fullmatch(cell):
        return f"'{cell}"
    return cell
