"""Tables, read a row at a time: delimited text as spreadsheets and scripts save it, and others."""

import csv
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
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
    place: str = ""
    """Where the user finds it, if that is not a line of the table's file."""


class Table:
    """`rows` starts over each time that it is called."""

    def __init__(self, path: Path, rows: Callable[[], Iterator[Row]], delimiter: str = ",") -> None:
        self.path, self._rows = path, rows
        self.head = list(islice(self, _HEAD_ROWS))
        if not self.head:
            raise Unreadable(path, "it has no rows")
        sample = (cell for row in self.head for cell in row.cells[:_HEAD_ROWS])
        self.numerals = Numerals(sample, delimiter)

    def __iter__(self) -> Iterator[Row]:
        """The rows that are not blank."""
        return (row for row in self._rows() if row.cells)

    def place(self, row: Row) -> str:
        return row.place or f"{self.path.name}, line {row.line}"


def made_table(path: Path, header: Sequence[str], rows: Iterable[tuple[str, list[str]]]) -> Table:
    """What a file of another shape says, as a table. Each row comes after its place."""
    body = (Row(line, tidy(cells), place) for line, (place, cells) in enumerate(rows, 2))
    return Table(path, [Row(1, list(header)), *body].__iter__)


def text_table(path: Path, encoding: str | None) -> Table:
    with reading(path), path.open("rb") as file:
        # JSON's rule for the Unicode encodings serves any text that starts in ASCII.
        encoding = encoding or json.detect_encoding(file.read(4))
    with _lines(path, encoding) as lines:
        delimiter = _delimiter(list(islice(lines, _HEAD_ROWS)))

    def rows() -> Iterator[Row]:
        with _lines(path, encoding) as lines:
            reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
            line = 1
            try:
                for row in reader:
                    # NumPy writes '# ' before a header.
                    yield Row(line, tidy(row[1:] if delimiter == " " and row[:1] == ["#"] else row))
                    line = reader.line_num + 1
            except csv.Error as error:
                fault = "a cell of more than 4 MB" if "limit" in str(error) else "a stray quote"
                raise Unreadable(path, f"line {line} has {fault} ({error})") from error

    return Table(path, rows, delimiter)


def tidy(row: Iterable[str]) -> list[str]:
    cells = [cell.strip(" \t\r\n\0\xa0\u200b\ufeff") for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return [c[1:] if c[:1] == "'" and _DEFUSED_FORMULA.match(c) else c for c in cells]


@contextmanager
def _lines(path: Path, encoding: str) -> Iterator[Iterator[str]]:
    def limited(file: TextIO) -> Iterator[str]:
        while line := file.readline(_MAX_LINE):
            if len(line) == _MAX_LINE:
                raise Unreadable(path, "it has a line of more than 4 MB")
            yield line

    try:
        with reading(path), path.open(encoding=encoding, newline="") as file:
            yield limited(file)
    except (UnicodeError, LookupError) as error:
        question = f"{path} is not {encoding} text, so its encoding is needed"
        raise OptionNeeded(question, "encoding", _ENCODINGS) from error


def _delimiter(lines: list[str]) -> str:
    """The one that splits most lines. The comma comes late, since it also marks decimals."""
    unquoted = re.sub(r'"[^"]*"', "_", "".join(lines)).splitlines()
    filled = [line.strip(" ") for line in unquoted if line.strip()]
    splits = {mark: sum(mark in line for line in filled) for mark in "\t;|,"}
    splits[" "] = sum(_spaced_numbers(line) for line in filled)
    best = max(splits, key=splits.__getitem__)
    return best if 2 * splits[best] + (best == " ") > len(filled) else ","


def _spaced_numbers(line: str) -> bool:
    cells = line.split()
    return len(cells) > 1 and all(map(is_number, cells))
