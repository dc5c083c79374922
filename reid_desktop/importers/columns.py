"""Which column of a table fills which field of an item."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from reid_desktop.domain.errors import ReidError
from reid_desktop.importers.source import OptionNeeded
from reid_desktop.importers.table import Row, Table

# Only names that can mean one thing. An 'id' or a 'label' could be a key, an identity or a truth.
_OTHER_NAMES: Mapping[str, Sequence[str]] = {
    "path": ("file", "filename", "filepath", "image", "imagepath", "imagefile", "img", "imgpath"),
    "key": (),
    "role": (),
    "camera": ("cam", "camid", "cameraid"),
    "time": ("timestamp", "datetime"),
    "date": (),
    "sequence": (),
    "track": ("trackid",),
    "frame": (),
    "identity": (),
    "truth": (),
    "x": ("left", "xmin", "x1", "bbleft", "bboxx"),
    "y": ("top", "ymin", "y1", "bbtop", "bboxy"),
    "width": ("w", "bbwidth", "bboxw", "bboxwidth"),
    "height": ("h", "bbheight", "bboxh", "bboxheight"),
    "right": ("xmax", "x2"),
    "bottom": ("ymax", "y2"),
}
FIELDS = tuple(_OTHER_NAMES)
BOX_BY_SIZE = ("x", "y", "width", "height")
USUAL_FIELDS = ("path", "key", "role", "camera", "time", "track", "identity", "truth", *BOX_BY_SIZE)
BOX_BY_CORNERS = ("x", "y", "right", "bottom")
_BOX_FIELDS = {*BOX_BY_SIZE, *BOX_BY_CORNERS}


def plain(header: str) -> str:
    """A header without its case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", header.casefold())


def header_row(table: Table, chosen: Mapping[str, str]) -> Row:
    """The row that names the columns, which a title or export details may stand above."""
    path_names = {plain(chosen.get("path") or "path"), "path", *_OTHER_NAMES["path"]}
    widest = max(table.head, key=lambda row: len(row.cells))
    naming = [row for row in table.head if path_names.intersection(map(plain, row.cells))]
    # A line of export details, such as 'File, crops.csv', is narrower than the table.
    wide = [row for row in naming or table.head if 2 * len(row.cells) > len(widest.cells)]
    return (wide or naming)[0]


def map_columns(headers: Sequence[str], chosen: Mapping[str, str], path: Path) -> dict[str, str]:
    """Field to header: as the user chose, else by the field's name, else by a usual name."""
    columns = {field: _chosen(field, name, headers, path) for field, name in chosen.items() if name}
    free = [header for header in headers if header not in columns.values()]
    for field in FIELDS:
        if field not in chosen:
            exact = [header for header in free if plain(header) == field]
            found = exact or [header for header in free if plain(header) in _OTHER_NAMES[field]]
            if len(found) > 1:
                question = f"More than one column of {path} could be the {field}"
                raise OptionNeeded(question, f"columns.{field}", found)
            if found:
                columns[field] = found[0]
    return _with_whole_box(columns, headers, path)


def _chosen(field: str, name: str, headers: Sequence[str], path: Path) -> str:
    if field not in FIELDS:
        raise ReidError(f"A column can fill {', '.join(FIELDS)}, but not {field!r}.")
    found = [name] if name in headers else [h for h in headers if plain(h) == plain(name)]
    if len(found) != 1:
        raise OptionNeeded(f"{path} has no column {name!r}", f"columns.{field}", headers)
    return found[0]


def _with_whole_box(columns: dict[str, str], headers: Sequence[str], path: Path) -> dict[str, str]:
    present = _BOX_FIELDS & columns.keys()
    # Beside two corners, a width and a height are usually those of the whole image.
    box = next((box for box in (BOX_BY_CORNERS, BOX_BY_SIZE) if present.issuperset(box)), ())
    # A position or a size alone is something else: a place on a map, the size of the image.
    if not box and len(present) > 2:
        missing = next(field for field in BOX_BY_SIZE if field not in present)
        raise OptionNeeded(f"The boxes in {path} have no {missing}", f"columns.{missing}", headers)
    return {field: name for field, name in columns.items() if field in box or field not in present}
