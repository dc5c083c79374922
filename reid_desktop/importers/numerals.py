"""Numbers as spreadsheets write them, in any locale. '1,362' is settled by evidence or refused."""

import math
import re
from collections.abc import Iterable
from unicodedata import normalize

_EITHER = re.compile(r"-?[1-9]\d{0,2}([.,])\d{3}")
_GROUPED = re.compile(r"-?[1-9]\d{0,2}([., '’])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?")
_DECIMAL = re.compile(r"-?\d+([.,])\d+")


class Numerals:
    """`sample` is some cells of the table, and `delimiter` what stands between them."""

    def __init__(self, sample: Iterable[str], delimiter: str) -> None:
        plain = (_DECIMAL.fullmatch(cell) for cell in sample if not _EITHER.fullmatch(cell))
        marks = {found[1] for found in plain if found}
        # Spreadsheets put semicolons between cells where the comma marks decimals.
        assumed = None if delimiter == ";" else "."
        self._shown_mark = marks.pop() if len(marks) == 1 else None
        self._decimal_mark = self._shown_mark or assumed

    def number(self, cell: str) -> float:
        """Raises ValueError unless it is plainly one finite number."""
        text = cell if cell.isascii() else normalize("NFKC", cell).replace("−", "-")
        if grouped := _GROUPED.fullmatch(text):
            is_either = _EITHER.fullmatch(text)
            if is_either and grouped[1] != self._decimal_mark and not self._shown_mark:
                raise ValueError(f"the {grouped[1]!r} in {cell!r} could mark thousands or decimals")
            if not is_either or grouped[1] != self._decimal_mark:
                text = text.replace(grouped[1], "")
        try:
            value = float(text.replace(",", "."))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise ValueError(f"{cell!r} is not a number" if cell else "a number is missing")
        return value

    def whole_number(self, cell: str) -> int:
        value = self.number(cell)
        if not value.is_integer() or abs(value) >= 2**53:
            raise ValueError(f"{cell!r} is not a whole number")
        return int(value)


def is_number(cell: str) -> bool:
    try:
        float(cell.replace(",", "."))
    except ValueError:
        return False
    return True
