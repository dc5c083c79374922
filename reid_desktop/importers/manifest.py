"""A table with a row for each item."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from functools import cached_property
from pathlib import Path

from reid_desktop.domain.arrays import Floats
from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.items import Box, Item, Role, Skipped
from reid_desktop.domain.times import UNIX
from reid_desktop.features.files import Unreadable, is_video
from reid_desktop.importers.columns import (
    BOX_BY_CORNERS,
    BOX_BY_SIZE,
    header_row,
    map_columns,
    plain,
)
from reid_desktop.importers.dates import parse_time, settle_order, tells_time
from reid_desktop.importers.numerals import Numerals
from reid_desktop.importers.source import (
    DateOrder,
    ImportOptions,
    OptionNeeded,
    ParsedSource,
    crop_key,
    label,
    packed,
    pixel_box,
)
from reid_desktop.importers.table import Row, Table

_ROLES: Mapping[str, Role] = {
    "": "both",
    "both": "both",
    "probe": "probe",
    "query": "probe",
    "gallery": "gallery",
}
_NO_TRACK = ("-1", "-1.0")
_PLACEHOLDERS = {"na", "n/a", "#n/a", "nan", "null", "none", "unknown", "?", "-", "-1"}


class Manifest:
    """`feature_headers` are the columns that hold features, and so belong to no field."""

    def __init__(
        self, table: Table, options: ImportOptions, feature_headers: Sequence[str] = ()
    ) -> None:
        self._table, self._options = table, options
        self._header = header_row(table, options.columns)
        taken = set(feature_headers)
        self._headers = [name for name in self._header.cells if name and name not in taken]
        if twice := [name for name, count in Counter(self._headers).items() if count > 1]:
            raise Unreadable(table.path, f"two columns are both called {twice[0]!r}")
        self._columns = map_columns(self._headers, options.columns, table.path)
        self._drop_wrong_guesses()
        # A column that was only guessed to be a field also stays under its own name.
        used = {h for f, h in self._columns.items() if not self._is_guessed(f)}
        self._extra = [name for name in self._headers if name not in used]
        self._images = Path(options.images or table.path.parent).absolute()
        self._placeholders: Counter[str] = Counter()

    def rows(self) -> Iterator[Row]:
        return (row for row in self._table if row.line > self._header.line)

    def read(self, features: Floats | None = None) -> ParsedSource:
        """The items, and with `features` (a row for each row of the table) those that go along."""
        path = self._table.path
        if features is None and "path" not in self._columns:
            raise OptionNeeded(f"No column of {path} is called path", "columns.path", self._headers)
        skipped: dict[int, Skipped] = {}
        items = packed(self._items(skipped, needs_image=features is None))
        if features is not None:
            rows = len(items) + len(skipped)
            if rows != len(features):
                raise ReidError(
                    f"{path} has {rows:,} rows, but the features have {len(features):,}."
                )
            if skipped:
                features = features[[row for row in range(rows) if row not in skipped]]
        return ParsedSource(
            "manifest",
            items,
            features,
            skipped=list(skipped.values()),
            notes=self._notes(),
            headers=self._headers,
            columns=self._columns,
            named="key" in self._columns or "path" in self._columns,
        )

    def _is_guessed(self, field: str) -> bool:
        is_named = plain(self._columns[field]) == field and field != "date"
        return not is_named and field not in self._options.columns

    def _drop_wrong_guesses(self) -> None:
        """A `date` of seasons or a `timestamp` into a video must not cost the rows."""
        head = [self._fields(row) for row in self._table.head if row.line > self._header.line]
        for field in {"date", "time"} & self._columns.keys():
            cells = [fields[field] for fields in head if field in fields]
            if self._is_guessed(field) and cells and not any(map(tells_time, cells)):
                del self._columns[field]

    @cached_property
    def _date_order(self) -> DateOrder:
        times = (self._time_text(self._fields(row)) for row in self.rows())
        return self._options.date_order or settle_order(times, self._table.path)

    def _notes(self) -> list[str]:
        notes = []
        if self._header != self._table.head[0]:
            notes.append(f"The table starts at line {self._header.line}.")
        notes += (
            f"{count:,} rows are joined by {name}; leave the cell empty if it means unknown."
            for name, count in self._placeholders.items()
            if count > 1
        )
        return notes

    def _items(self, skipped: dict[int, Skipped], needs_image: bool) -> Iterator[Item]:
        lines: dict[int, int] = {}  # By the hash of the key, which is smaller.
        for index, row in enumerate(self.rows()):
            try:
                item = self._item(row, index, needs_image)
            except (ValueError, OverflowError) as error:
                skipped[index] = Skipped(self._table.place(row), str(error))
                continue
            has_keys = "key" in self._columns
            first = lines.setdefault(
                hash(item.key if has_keys else (item.key, item.role)), row.line
            )
            if first == row.line:
                self._count_placeholders(item)
                yield item
            elif has_keys:
                reason = f"lines {first} and {row.line} have the duplicate key {item.key!r}"
                raise Unreadable(self._table.path, reason)
            else:
                reason = f"{item.key} is already in line {first}"
                skipped[index] = Skipped(self._table.place(row), reason)

    def _item(self, row: Row, index: int, needs_image: bool) -> Item:
        if len(row.cells) > len(self._header.cells):
            raise ValueError("the row has more cells than the header")
        cells, fields = dict(zip(self._header.cells, row.cells, strict=False)), self._fields(row)
        name = fields.get("path", "").replace("\\", "/")
        if needs_image and not name:
            raise ValueError("the row has no path")
        path = self._images / name if name else None
        numerals = self._table.numerals
        box = _box(fields, numerals)
        frame = numerals.whole_number(fields["frame"]) if "frame" in fields else None
        if path and is_video(path):
            name = f"{name}#{frame}"
        time = self._time(fields)
        return Item(
            key=fields.get("key") or crop_key(name or f"{self._table.path.stem}/{index}", box),
            role=role_named(fields.get("role", "")),
            path=path,
            camera=label(fields.get("camera", "")),
            time=time,
            unix_time=bool(time and time.tzinfo is UNIX),
            sequence=label(fields.get("sequence", "")),
            track=None if fields.get("track") in _NO_TRACK else label(fields.get("track", "")),
            frame=frame,
            box=box,
            identity=label(fields.get("identity", "")),
            truth=label(fields.get("truth", "")),
            extra={header: cells.get(header, "") for header in self._extra},
        )

    def _count_placeholders(self, item: Item) -> None:
        for field, name in (("identity", item.identity), ("track", item.track)):
            if name and name.lower() in _PLACEHOLDERS:
                self._placeholders[f"the {field} {name!r}"] += 1

    def _fields(self, row: Row) -> dict[str, str]:
        """The fields that this row fills."""
        cells = dict(zip(self._header.cells, row.cells, strict=False))
        return {field: cells[name] for field, name in self._columns.items() if cells.get(name)}

    def _time(self, fields: Mapping[str, str]) -> datetime | None:
        text = self._time_text(fields)
        return parse_time(text, self._date_order) if text else None

    @staticmethod
    def _time_text(fields: Mapping[str, str]) -> str:
        day, time = fields.get("date", ""), fields.get("time", "")
        is_clock = ":" in time[:3]
        return f"{day} {time}".strip() if is_clock else time or day


def role_named(text: str) -> Role:
    if text.lower() not in _ROLES:
        raise ValueError(f"the role {text!r} is not probe, gallery or both")
    return _ROLES[text.lower()]


def _box(fields: Mapping[str, str], numerals: Numerals) -> Box | None:
    if not fields.keys() & {*BOX_BY_SIZE, *BOX_BY_CORNERS}:
        return None
    corners = "right" in fields
    x, y, width, height = values = [
        numerals.number(fields.get(name, ""))
        for name in (BOX_BY_CORNERS if corners else BOX_BY_SIZE)
    ]
    if max(values) <= 1 and not all(value.is_integer() for value in values):
        raise ValueError("the box is in fractions of the image, not in pixels")
    return pixel_box(x, y, width - x, height - y) if corners else pixel_box(x, y, width, height)
