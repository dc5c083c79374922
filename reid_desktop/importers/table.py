"""Delimited text as spreadsheets and scripts save it, read a row at a time."""

import csv
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TextIO

from reid_desktop.features.files import Unreadable, reading
from reid_desktop.importers.numerals import Numerals, is_number
from reid_desktop.importers.source import OptionNeeded

_ENCODINGS = ("cp1252", "cp1250", "cp1251", "mac-roman", "gb18030", "big5", "cp932", "cp949")
_HEAD_ROWS = 40
_MAX_LINE = 2**22
_DEFUSED_FORMULA = re.compile(r"'+\s*[=+\-@＝＋－＠]")

csv.field_size_limit(max(csv.field_size_limit(), _MAX_LINE))


class Row(NamedTuple):
    line: int
    cells: list[str]
    """Stripped, and without the empty ones at the end."""


class Table:
    def __init__(self, path: Path, encoding: str | None) -> None:
        self.path = path
        with reading(path), path.open("rb") as file:
            # JSON's rule for the Unicode encodings serves any text that starts in ASCII.
            self._encoding = encoding or json.detect_encoding(file.read(4))
        with self._open() as file:
            self._delimiter = _delimiter(list(islice(self._lines(file), _HEAD_ROWS)))
        self.head = list(islice(self, _HEAD_ROWS))
        if not self.head:
            raise Unreadable(path, "it has no rows")
        sample = (cell for row in self.head for cell in row.cells[:_HEAD_ROWS])
        self.numerals = Numerals(sample, self._delimiter)

    def __iter__(self) -> Iterator[Row]:
        """The rows that are not blank."""
        with self._open() as file:
            reader = csv.reader(
                self._lines(file), delimiter=self._delimiter, skipinitialspace=True, strict=True
            )
            line = 1
            try:
                for row in reader:
                    cells = [_bare(cell) for cell in row]
                    while cells and not cells[-1]:
                        cells.pop()
                    if cells:
                        yield Row(line, cells)
                    line = reader.line_num + 1
            except csv.Error as error:
                fault = "a cell of more than 4 MB" if "limit" in str(error) else "a stray quote"
                raise Unreadable(self.path, f"line {line} has {fault} ({error})") from error

    def place(self, row: Row) -> str:
        return f"{self.path.name}, line {row.line}"

    def _lines(self, file: TextIO) -> Iterator[str]:
        while line := file.readline(_MAX_LINE):
            if len(line) == _MAX_LINE:
                raise Unreadable(self.path, "it has a line of more than 4 MB")
            yield line

    @contextmanager
    def _open(self) -> Iterator[TextIO]:
        try:
            with reading(self.path), self.path.open(encoding=self._encoding, newline="") as file:
                yield file
        except (UnicodeError, LookupError) as error:
            question = f"{self.path} is not {self._encoding} text, so its encoding is needed"
            raise OptionNeeded(question, "encoding", _ENCODINGS) from error


def _bare(cell: str) -> str:
    cell = cell.strip(" \t\r\n\0\xa0\u200b\ufeff")
    return cell[1:] if cell[:1] == "'" and _DEFUSED_FORMULA.match(cell) else cell


def _delimiter(lines: list[str]) -> str:
    """The one that splits most lines. The comma comes late, since it also marks decimals."""
    unquoted = re.sub(r'"[^"]*"', "_", "".join(lines)).splitlines()
    filled = [line.strip(" ") for line in unquoted if line.strip()]
    splits = {mark: sum(mark in line for line in filled) for mark in "\t;|,"}
    splits[" "] = sum(_spaced_numbers(line) for line in filled)
    best = max(splits, key=splits.__getitem__)
    return best if 2 * splits[best] > len(filled) else ","


def _spaced_numbers(line: str) -> bool:
    cells = line.split()
    return len(cells) > 1 and all(map(is_number, cells))
