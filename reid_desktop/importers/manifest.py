"""A table with a row for each item."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from functools import cached_property, partial
from pathlib import Path

from reid_desktop.domain.arrays import Floats
from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.items import Item, Role, Skipped, crop_key
from reid_desktop.domain.subjects import side_named
from reid_desktop.domain.times import UNIX
from reid_desktop.domain.values import identity_named, label
from reid_desktop.features.files import Unreadable, is_video
from reid_desktop.importers.boxes import BoxReader, in_pixels, size_of
from reid_desktop.importers.columns import DATE_PARTS, Columns, plain
from reid_desktop.importers.dates import parse_time, settle_order
from reid_desktop.importers.paths import ImageFinder
from reid_desktop.importers.selection import Selection
from reid_desktop.importers.source import (
    DateOrder,
    ImportOptions,
    OptionNeeded,
    ParsedSource,
    packed,
)
from reid_desktop.importers.table import Row

_ROLES: Mapping[str, Role] = {
    "": "both",
    "both": "both",
    "probe": "probe",
    "query": "probe",
    "gallery": "gallery",
}
_NO_TRACK = ("-1", "-1.0", "nan", "none", "null", "unknown")
_FURTHER_PHOTO = re.compile(r"mediaasset[1-9]\d*")


class RowReader:
    """What a row says of its item, apart from its picture."""

    def __init__(self, columns: Columns, options: ImportOptions) -> None:
        self._columns, self._options = columns, options
        self._numerals = columns.table.numerals
        # R writes NA for an empty cell, but elsewhere it may be a name.
        self._is_from_r = columns.has("directory", "filename")
        self._named_na = self._partly_dated = 0
        # A person looks much the same from either side, so a 'view' of people sets no side.
        is_plain = plain(columns.header_of.get("side", "")) == "side" or "side" in columns.chosen
        self._has_sides = is_plain or options.subject == "animals"

    def fields(self, row: Row) -> dict[str, str]:
        if len(row.cells) > len(self._columns.header.cells):
            raise ValueError("the row has more cells than the header")
        fields = self._columns.fields(row)
        return (
            {f: cell for f, cell in fields.items() if cell != "NA"} if self._is_from_r else fields
        )

    def item(self, row: Row, fields: Mapping[str, str], key: str, **picture: object) -> Item:
        time, identity = self._time(fields), identity_named(fields.get("identity", ""))
        self._named_na += identity == "NA"
        truth = fields.get("truth", "")
        return Item(
            key=key,
            role=role_named(fields.get("role", "")),
            camera=label(fields.get("camera", "")),
            time=time,
            unix_time=bool(time and time.tzinfo is UNIX),
            sequence=label(fields.get("sequence", "")),
            track=track_named(fields.get("track", "")),
            encounter=track_named(fields.get("encounter", "")),
            side=side_named(fields.get("side", "")) if self._has_sides else None,
            identity=identity,
            truth=truth if truth == "-1" else identity_named(truth),  # Market's mark for junk.
            extra=self._columns.extra(row),
            **picture,  # type: ignore[arg-type]
        )

    def notes(self) -> list[str]:
        notes = []
        if (count := self._named_na) > 1:
            advice = "leave the cell empty if it means unknown"
            notes.append(f"{count:,} rows are joined by the identity 'NA'; {advice}.")
        if count := self._partly_dated:
            notes.append(f"Dates without a month or a day, which give no time: {count:,}.")
        return notes

    @cached_property
    def _date_order(self) -> DateOrder:
        columns = self._columns
        times = (_time_text(columns.fields(row)) for row in columns.rows())
        return self._options.date_order or settle_order(times, columns.table.path)

    def _time(self, fields: Mapping[str, str]) -> datetime | None:
        text = _time_text(fields)
        if "year" in fields and (not text or _is_clock(text)):
            # Wildbook writes -1 for a part that is not known.
            parts = [self._numerals.whole_number(fields.get(f, "-1")) for f in DATE_PARTS]
            if min(parts[:3]) < 1:
                self._partly_dated += 1
                return None
            clock = [max(part, 0) if parts[3] >= 0 else 0 for part in parts[3:]]
            text = "{}-{}-{} ".format(*parts) + (text or "{:02}:{:02}:{:02}".format(*clock))
        if not text or text.lower() in ("na", "nan", "nat", "null", "none", "unknown"):
            return None
        return parse_time(text, self._date_order)


class Manifest:
    """`roots` are the folders that its paths may start from, if the user names none."""

    def __init__(self, columns: Columns, options: ImportOptions, roots: Sequence[Path] = ()):
        self._columns, self._table, self._options = columns, columns.table, options
        home = columns.table.path.parent
        roots = (
            [Path(options.images).absolute()]
            if options.images
            else [*roots, home, home / columns.table.path.stem]
        )
        self._finder = ImageFinder([*roots, *(r / "images" for r in roots)], columns.sample())
        self._reader, self._selection = RowReader(columns, options), Selection(options)
        self._boxes = BoxReader(columns, options.box_format)
        self._further = [h for h in columns.headers if _FURTHER_PHOTO.fullmatch(plain(h))]
        self._skipped: list[Skipped] = []
        self._rows_taken: list[int] = []
        self._row_count = 0

    def read(self, features: Floats | None = None) -> ParsedSource:
        """The items, and with `features` (a row for each row of the table) those that go along."""
        columns, path = self._columns, self._table.path
        if features is None and "path" not in columns:
            question = f"No column of {path} is called path"
            raise OptionNeeded(question, "columns.path", columns.headers)
        items = packed(self._items(has_features=features is not None))
        if features is not None:
            if (rows := self._row_count) != len(features):
                raise ReidError(
                    f"{path} has {rows:,} rows, but the features have {len(features):,}."
                )
            if len(items) < rows:
                features = features[self._rows_taken]
        notes = columns.notes(also_used=self._further if features is None else ())
        return ParsedSource(
            "manifest",
            items,
            features,
            skipped=self._skipped,
            notes=notes + self._finder.notes() + self._reader.notes() + self._selection.notes(),
            headers=columns.headers,
            columns=columns.header_of,
            classes=list(self._selection.classes),
            named="key" in columns or "path" in columns,
        )

    def _items(self, has_features: bool) -> Iterator[Item]:
        lines: dict[int, int] = {}  # By the hash of the key, which is smaller.
        has_keys = "key" in self._columns and not self._further
        for index, row in enumerate(self._columns.rows()):
            self._row_count += 1
            try:
                items = self._row_items(row, index, has_features)
            except (ValueError, OverflowError) as error:
                self._skipped.append(Skipped(self._table.place(row), str(error)))
                continue
            for item in items:
                key = hash(item.key if has_keys else (item.key, item.role))
                if key not in lines:
                    lines[key] = row.line
                    self._rows_taken += [index] if has_features else []
                    yield item
                elif has_keys:
                    reason = (
                        f"lines {lines[key]} and {row.line} have the duplicate key {item.key!r}"
                    )
                    raise Unreadable(self._table.path, reason)
                else:
                    earlier = "an earlier entry" if row.place else f"line {lines[key]}"
                    reason = f"{item.key} is already in {earlier}"
                    self._skipped.append(Skipped(self._table.place(row), reason))

    def _row_items(self, row: Row, index: int, has_features: bool) -> list[Item]:
        """Several for a row that lists several photos, and none for one that is not wanted."""
        fields = self._reader.fields(row)
        if not self._selection.takes(fields):
            return []
        if has_features:
            return [self._item(row, fields, f"{self._table.path.stem}/{index}")]
        further = map(self._columns.extra(row).get, self._further) if self._further else ()
        if not (names := [name for name in (fields.get("path"), *further) if name]):
            raise ValueError("the row has no path")
        if self._further:
            fields.pop("key", None)
            fields.setdefault("encounter", names[0])  # Wildbook has a row for each.
        return [self._item(row, fields | {"path": name}, "") for name in names]

    @cached_property
    def _first_frame(self) -> int:
        """What the frames of its videos count from: 1, unless one of them is 0."""
        if self._options.first_frame is not None:
            return self._options.first_frame
        rows = map(self._columns.fields, self._columns.rows())
        zeros = (fields for fields in rows if fields.get("frame") in ("0", "0.0"))
        return 0 if any(is_video(Path(fields.get("path", ""))) for fields in zeros) else 1

    def _item(self, row: Row, fields: Mapping[str, str], made_up_name: str) -> Item:
        name, path = self._finder.find(fields) if "path" in fields else (made_up_name, None)
        edges = self._boxes.edges(fields)
        box = edges and in_pixels(edges, partial(size_of, path))
        frame = self._table.numerals.whole_number(fields["frame"]) if "frame" in fields else None
        if path and is_video(path):
            frame = None if frame is None else frame + 1 - self._first_frame
            name = f"{name}#{frame}"
        key = fields.get("key") or crop_key(name, box)
        return self._reader.item(row, fields, key, path=path, frame=frame, box=box)


def role_named(text: str) -> Role:
    if text.lower() not in _ROLES:
        raise ValueError(f"the role {text!r} is not probe, gallery or both")
    return _ROLES[text.lower()]


def track_named(text: str) -> str | None:
    return None if text.lower() in _NO_TRACK else label(text)


def _time_text(fields: Mapping[str, str]) -> str:
    day, time = fields.get("date", ""), fields.get("time", "")
    return f"{day} {time}".strip() if _is_clock(time) else time or day


def _is_clock(text: str) -> bool:
    return ":" in text[:3]
