"""A sheet of an Excel workbook, as a table of text."""

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, time
from pathlib import Path
from typing import TYPE_CHECKING

from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.values import as_name
from reid_desktop.features.files import Unreadable, reading
from reid_desktop.importers.columns import names_items
from reid_desktop.importers.source import ImportOptions, OptionNeeded
from reid_desktop.importers.table import Row, Table, tidy
from reid_desktop.storage.hdf5 import most_bytes

if TYPE_CHECKING:
    from openpyxl.worksheet._read_only import ReadOnlyWorksheet

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
_EXCEL_ROWS = 2**20


def workbook_table(path: Path, options: ImportOptions) -> Table:
    """The sheet that the user chose, or else the only one that lists images or boxes."""
    sheets = {name: Table(path, rows.__iter__) for name, rows in _sheets(path).items() if rows}
    if options.sheet:
        if options.sheet not in sheets:
            raise OptionNeeded(f"{path} has no rows in {options.sheet!r}", "sheet", list(sheets))
        return sheets[options.sheet]
    fitting = [name for name, table in sheets.items() if names_items(table, options.columns)]
    if len(fitting := fitting or list(sheets)) > 1:
        raise OptionNeeded(f"More than one sheet of {path} could be meant", "sheet", fitting)
    if not fitting:
        raise Unreadable(path, "it has no rows")
    return sheets[fitting[0]]


def _sheets(path: Path) -> dict[str, list[Row]]:
    import openpyxl

    # They are about styles and extensions. `catch_warnings` is not safe with threads.
    warnings.filterwarnings("ignore", module=r"openpyxl\.")
    try:
        with reading(path), path.open("rb") as file:
            with zipfile.ZipFile(file) as archive:
                if sum(member.file_size for member in archive.infolist()) > most_bytes(path):
                    raise Unreadable(path, "it declares more data than it can hold")
            with closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book:
                return {sheet.title: list(_rows(sheet)) for sheet in book.worksheets}
    except ReidError:
        raise
    except Exception as error:  # openpyxl answers broken files with any kind of error.
        reason = "it is damaged, protected by a password or no Excel workbook; save it as CSV"
        raise Unreadable(path, reason) from error


def _rows(sheet: "ReadOnlyWorksheet") -> Iterator[Row]:
    sheet.reset_dimensions()  # Programs other than Excel often declare a wrong size.
    for line, values in zip(range(1, _EXCEL_ROWS + 1), sheet.values, strict=False):
        if cells := tidy(map(_text, values)):
            yield Row(line, cells)


def _text(value: object) -> str:
    """A date that shows no time may have its clock time in another column."""
    is_day = isinstance(value, datetime) and value.time() == time()
    return as_name(value)[: 10 if is_day else None]
