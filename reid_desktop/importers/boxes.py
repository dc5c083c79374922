"""Boxes as tables give them: sizes, corners or centres, in pixels or fractions, in any cells."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import get_args

from reid_desktop.domain.items import Box
from reid_desktop.features import workers
from reid_desktop.features.files import Unreadable, is_video
from reid_desktop.features.images import upright_size
from reid_desktop.importers.columns import CENTRES, CORNERS, SIZES, Columns, plain
from reid_desktop.importers.paths import is_file
from reid_desktop.importers.source import BoxFormat, OptionNeeded, pixel_box

Edges = tuple[float, float, float, float]
"""Left, top, width and height."""

_NUMBER = re.compile(r"(?<![\w.])-?\d+\.?\d*(?:[eE][-+]?\d+)?")
_FORMAT_IN_NAME: Mapping[str, BoxFormat] = {
    "xyxy": "corners",
    "ltrb": "corners",
    "tlbr": "corners",
    "cxcywh": "centres",
    "xywhn": "centres",  # Ultralytics' name.
    "xywh": "sizes",
    "tlwh": "sizes",
    "ltwh": "sizes",
}
_SLACK = 0.02
"""How far, as a fraction of the image, rounding and detectors let a box leave it."""


class BoxReader:
    def __init__(self, columns: Columns, format: BoxFormat | None) -> None:
        self._columns, self._numerals = columns, columns.table.numerals
        layouts = (("box",), CORNERS, SIZES, CENTRES)
        self._fields = next((box for box in layouts if all(f in columns for f in box)), ())
        self._format = format or self._named_format() or self._evident_format()

    def __bool__(self) -> bool:
        return bool(self._fields)

    def edges(self, fields: Mapping[str, str]) -> Edges | None:
        """In the table's own unit. Raises ValueError for a box that is not whole."""
        values = self._values(fields)
        return values and _as_edges(values, self._format)

    def _values(self, fields: Mapping[str, str]) -> Edges | None:
        cells = [fields.get(field, "") for field in self._fields]
        if all(cell.lower() in ("", "na", "nan", "none", "null", "[]") for cell in cells):
            return None
        if len(cells) == 4:
            a, b, c, d = map(self._numerals.number, cells)
            return a, b, c, d
        if len(numbers := _NUMBER.findall(cells[0])) != 4:
            raise ValueError(f"the box {cells[0][:60]!r} is not four numbers")
        a, b, c, d = map(float, numbers)
        return a, b, c, d

    def _named_format(self) -> BoxFormat | None:
        columns = self._columns
        if self._fields == ("box",):
            name = plain(columns.header_of["box"])
            if any("x2" in fields.get("box", "") for fields in columns.sample()):
                return "corners"
            if columns.has("imageid", "identity", "path", "bbox"):  # From wildlife-datasets.
                return "sizes"
            return next((kind for word, kind in _FORMAT_IN_NAME.items() if word in name), None)
        if self._fields == SIZES:  # A bare x is the left edge, except in YOLO's fractions.
            values = next(filter(None, map(self._sound_values, columns.sample())), None)
            is_bare = plain(columns.header_of["x"]) == "x"
            return None if is_bare and values and are_fractions(values) else "sizes"
        return "centres" if self._fields == CENTRES else "corners"

    def _evident_format(self) -> BoxFormat:
        """The one in which the most boxes have an area, and lie within the image."""
        columns = self._columns
        rival: BoxFormat = "corners" if len(self._fields) == 1 else "centres"
        faults: dict[BoxFormat, int] = {"sizes": 0, rival: 0}
        example = None
        for row in columns.rows():
            if values := self._sound_values(columns.fields(row)):
                example = example or row
                if are_fractions(values):
                    faults.setdefault("centres", 0)
                for format in faults:
                    faults[format] += not _fits(_as_edges(values, format))
        choices = [format for format in faults if faults[format] == min(faults.values())]
        if example and len(choices) > 1:
            place = columns.table.place(example)
            question = f"The boxes, as in {place}, can be read in more than one way"
            raise OptionNeeded(question, "box_format", get_args(BoxFormat))
        return choices[0]

    def _sound_values(self, fields: Mapping[str, str]) -> Edges | None:
        with suppress(ValueError):
            return self._values(fields)
        return None


def in_pixels(edges: Edges, size: Callable[[], tuple[int, int]]) -> Box:
    """`size` gives the image's, which only a box in fractions needs."""
    if not are_fractions(edges):
        return pixel_box(*edges)
    width, height = size()
    return pixel_box(edges[0] * width, edges[1] * height, edges[2] * width, edges[3] * height)


def are_fractions(values: Edges) -> bool:
    """No subject is found in the first pixel and a half of an image."""
    return max(values) <= 1.5 and min(values) >= -1 and values[2] > 0


def size_of(path: Path | None) -> tuple[int, int]:
    """Upright width and height of an image or a video. Raises ValueError if it has none."""
    if path is None:
        raise ValueError("the box is in fractions, and there is no image")
    try:
        return _size_of(path, path.stat().st_mtime_ns if is_file(path) else 0)
    except Unreadable as error:
        raise ValueError(f"{path}: {error.reason}") from error


@lru_cache(maxsize=4)
def _size_of(path: Path, modified: int) -> tuple[int, int]:
    if not is_video(path):
        return upright_size(path)
    from reid_desktop.features.timeline import read_timeline

    with workers.local() as local:
        return local.decode(path, read_timeline, path).size


def _as_edges(values: Edges, format: BoxFormat) -> Edges:
    a, b, c, d = values
    if format == "corners":
        return a, b, c - a, d - b
    return (a - c / 2, b - d / 2, c, d) if format == "centres" else values


def _fits(edges: Edges) -> bool:
    x, y, width, height = edges
    is_inside = min(x, y) >= -_SLACK and max(x + width, y + height) <= 1 + _SLACK
    return min(width, height) > 0 and (is_inside or not are_fractions(edges))
