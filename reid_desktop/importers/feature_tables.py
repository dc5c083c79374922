"""Features in delimited text: bare numbers, or numbered columns beside those of a manifest."""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from reid_desktop.domain.arrays import Floats
from reid_desktop.features.files import IMAGE_SUFFIXES, Unreadable
from reid_desktop.importers.arrays import checked_features, given_items
from reid_desktop.importers.columns import Columns, header_row, plain
from reid_desktop.importers.manifest import Manifest
from reid_desktop.importers.numerals import is_number
from reid_desktop.importers.source import ImportOptions, ParsedSource
from reid_desktop.importers.table import Row, Table

_NUMBERED = re.compile(r"(\D*)(\d+)")
_USUAL_STEMS = ("", "f", "feat", "feature", "features", "emb", "embedding", "dim")
_TOO_MANY_FOR_FIELDS = 16


def read_feature_table(table: Table, options: ImportOptions) -> ParsedSource | None:
    """None if the table holds no features."""
    if _is_bare(table):
        return _read_bare(table)
    header = header_row(table, options.columns) or table.head[0]
    places = _feature_places(table, header, options)
    if not places:
        return None
    columns = Columns(table, options.columns, header, [header.cells[place] for place in places])
    features = _numbers(table, columns.rows(), places, len(header.cells))
    source = Manifest(columns, options).read(features)
    names = [plain(header.cells[place]) for place in places]
    numbers = [int(found[2]) if (found := _NUMBERED.fullmatch(name)) else -1 for name in names]
    only_count = any(numbers == [*range(first, first + len(names))] for first in (0, 1))
    return source if only_count else replace(source, feature_names=names)


def _is_bare(table: Table) -> bool:
    """Numbers from the first line on, perhaps each row after a name. '0,1,2' is a header."""
    cells = table.head[0].cells
    values = cells if is_number(cells[0]) else cells[1:]
    if cells[0].lower().endswith(IMAGE_SUFFIXES) and len(values) < _TOO_MANY_FOR_FIELDS:
        return False  # A manifest that has lost its header.
    counts = any(values == [str(first + n) for n in range(len(values))] for first in (0, 1))
    return len(values) > 1 and all(map(is_number, values)) and not counts


def _read_bare(table: Table) -> ParsedSource:
    width, named = len(table.head[0].cells), not is_number(table.head[0].cells[0])
    features = _numbers(table, table, range(named, width), width)
    whole = (features == features.round()).all(axis=0)
    labelling = whole & (np.ptp(features, axis=0) > 0)
    if len(features) > 2 and not whole.all() and labelling[[0, -1]].any():
        reason = "a column of whole numbers looks like labels; add a header such as key,f0,f1"
        raise Unreadable(table.path, reason)
    columns = {"key": [row.cells[0] for row in table]} if named else {}
    whose, stem = f"The features in {table.path}", table.path.stem
    items = given_items(len(features), columns, whose, lambda row: f"{stem}/{row}")
    notes = [f"{table.path.name} has no header, so each row is one item's features."]
    return ParsedSource("features", items, features, notes=notes, named=named)


def _feature_places(table: Table, header: Row, options: ImportOptions) -> list[int]:
    sample = next((row.cells for row in table.head if row.line > header.line), [])
    numeric = {place for place, cell in enumerate(sample) if is_number(cell)}
    families: dict[str, dict[int, int]] = defaultdict(dict)
    for place, name in enumerate(header.cells):
        if numbered := _NUMBERED.fullmatch(plain(name)):
            if int(numbered[2]) in families[numbered[1]] and numbered[1] in _USUAL_STEMS:
                raise Unreadable(table.path, f"two columns are both called {name!r}")
            families[numbered[1]][int(numbered[2])] = place
    # By their numbers: a table whose columns were sorted by name has f10 before f2.
    places = [
        family[number]
        for stem, family in families.items()
        if len(family) >= (2 if stem in _USUAL_STEMS else _TOO_MANY_FOR_FIELDS)
        and numeric.intersection(family.values())
        for number in sorted(family)
    ]
    if places:
        return places
    if options.format != "features":
        return []
    fields = Columns(table, options.columns, header).header_of.values()
    free = [place for place, name in enumerate(header.cells) if name and name not in fields]
    return [place for place in free if place in numeric]


def _numbers(table: Table, rows: Iterable[Row], places: Sequence[int], width: int) -> Floats:
    values = array("f")
    last = max(places)
    for line, cells, _ in rows:
        if not last < len(cells) <= width:
            raise Unreadable(table.path, f"line {line} has {len(cells)} columns, not {width}")
        try:
            values.extend([float(cells[place].replace(",", ".")) for place in places])
        except ValueError:
            odd = next(cells[place] for place in places if not is_number(cells[place]))
            raise Unreadable(table.path, f"{odd!r} in line {line} is not a number") from None
    matrix = np.frombuffer(values, np.float32).reshape(-1, len(places))
    return checked_features(matrix, f"The features in {table.path}")
