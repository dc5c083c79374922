"""Which column of a table fills which field. A tool's format is mostly its names in these lists."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from reid_desktop.domain.errors import ReidError
from reid_desktop.features.files import IMAGE_SUFFIXES, VIDEO_SUFFIXES, Unreadable
from reid_desktop.importers.dates import is_date, tells_time
from reid_desktop.importers.numerals import is_number
from reid_desktop.importers.source import OptionNeeded
from reid_desktop.importers.table import Row, Table

# Names before a bar count before those after it. Among images, an 'id' or a 'label' is in no list:
# it could be a key, an identity or a truth.
_NAMES: Mapping[str, str] = {
    "path": "path | filepath imagepath imgpath fullpath framepath croppath sourcefile"
    " | file filename image imagefile imagename imagefilename img photo mediaasset0"
    " | relativepath",
    "folder": "relativepath | directory | folder dir dirname subfolder imagedir imagefolder",
    "video": "video videopath videofile videoname videofilename",
    "key": "key",
    "role": "role",
    "camera": "station | camera | cam camid cameraid cameraname | locationid deploymentid",
    "time": "datetimeoriginal | time | timestamp datetime datecaptured capturetime"
    " dateinmilliseconds",
    "date": "date | capturedate datetaken",
    "year": "year",
    "month": "month",
    "day": "day",
    "hour": "hour",
    "minute": "minute minutes",
    "second": "second seconds",
    "sequence": "sequence",
    "track": "track | trackid trackerid trackingid trackletid tracklet",
    "encounter": "encounter | encounterid encounterno encounternumber",
    "side": "side | flank | viewpoint | view | orientation",
    "frame": "frame | frameid frameidx frameindex frameno framenr framenum framenumber",
    "identity": "identity | individual individualid individualname animalid globalid name0value",
    "truth": "truth",
    "class": "classname categoryname | class category species scientificname | classid cls"
    " categoryid objectcategory",
    "score": "score conf confidence detectionconfidence",
    "box": "bbox box boundingbox xywh xyxy tlwh ltwh ltrb tlbr cxcywh xywhn xyxyn",
    "x": "left xmin x1 minx topleftx tlx xtl x0 | x",
    "y": "top ymin y1 miny toplefty tly ytl y0 | y",
    "centre_x": "cx xc xcenter xcentre centerx centrex centroidx",
    "centre_y": "cy yc ycenter ycentre centery centrey centroidy",
    "width": "width w",
    "height": "height h",
    "right": "right xmax x2 maxx bottomrightx brx xbr",
    "bottom": "bottom ymax y2 maxy bottomrighty bry ybr",
}
_AMONG_BOXES: Mapping[str, str] = {
    "track": "id objid objectid targetid personid vehicleid",
    "class": "label name",
}
"""Further names in a table of frames that names no image."""

_TIERS = {field: [tier.split() for tier in names.split("|")] for field, names in _NAMES.items()}
_KNOWN = {name for names in _NAMES.values() for name in names.split()}
_WILDBOOK = re.compile(
    r"^(encounter|markedindividual)"
    r"(?=mediaasset|individualid|locationid|dateinmilli|year|month|day|hour|minutes|seconds)"
)
_OF_A_BOX = re.compile(r"^(boundingbox|bbox|box|bb|roi)(?=.)")
_UNIT = re.compile(r"(px|pixels?|norm|normali[sz]ed|rel)$")
_NAMED_CORNER = re.compile(r"""\{.*["'](x|x1|xmin|left)["'] ?:""")
_FOUR_NUMBERS = re.compile(r"[\[(]?\s*(-?\d+(\.\d*)?[,;\s]+){3}-?\d+(\.\d*)?\s*[\])]?")

FIELDS = tuple(_NAMES)
SIZES = ("x", "y", "width", "height")
CORNERS = ("x", "y", "right", "bottom")
CENTRES = ("centre_x", "centre_y", "width", "height")
DATE_PARTS = ("year", "month", "day", "hour", "minute", "second")
USUAL_FIELDS = ("path", "key", "role", "camera", "time", "track", "identity", "truth")
_BOX_FIELDS = {*SIZES, *CORNERS, *CENTRES, "box"}
_OWN_FIELDS = {*USUAL_FIELDS, *_BOX_FIELDS, "sequence", "frame"}
"""A column that bears one of these names is that field alone, and no extra column as well."""


def plain(header: str) -> str:
    """A header without its case, spaces and punctuation, or Wildbook's prefix."""
    return _WILDBOOK.sub("", re.sub(r"[\W_]", "", header.casefold()))


def header_row(table: Table, chosen: Mapping[str, str]) -> Row | None:
    """The row that names the columns, which a title or export details may stand above."""
    known = _KNOWN | set(map(plain, chosen.values()))
    widest = max(len(row.cells) for row in table.head)

    def fitness(row: Row) -> tuple[bool, int]:
        # A line of export details, such as 'File, crops.csv', is narrower than the table.
        names = {_OF_A_BOX.sub("", plain(cell)) for cell in row.cells} | {*map(plain, row.cells)}
        return 2 * len(row.cells) > widest, len((names - {""}) & known)

    before_numbers = []
    for row in table.head:
        if len(row.cells) >= 5 and all(map(is_number, row.cells[:5])):
            break
        before_numbers.append(row)
    if len(before_numbers) < len(table.head):  # Then nothing narrow or numeric is its header.
        words = (row for row in before_numbers if fitness(row)[1] or not _is_data(row))
        return max((row for row in words if fitness(row)[0]), key=fitness, default=None)
    naming = [row for row in table.head if fitness(row)[1] and not _has_values(row)]
    wide = [row for row in table.head if fitness(row)[0]]
    return max(naming, key=fitness) if naming else wide[0]


def names_items(table: Table, chosen: Mapping[str, str]) -> bool:
    """Whether its header has a column of images or of frames."""
    header = header_row(table, chosen)
    names = {*_NAMES["path"].split(), *_NAMES["frame"].split(), *map(plain, chosen.values())}
    return bool(header and (names - {""}).intersection(map(plain, header.cells)))


class Columns:
    """A table under its header. `taken` are the headers of features, which fill no field."""

    def __init__(
        self,
        table: Table,
        chosen: Mapping[str, str] = {},
        header: Row | None = None,
        taken: Sequence[str] = (),
    ) -> None:
        header = header or header_row(table, chosen) or table.head[0]
        self.table, self.header, self.chosen = table, header, chosen
        left_out = {"", *taken}
        self.headers = [name for name in header.cells if name not in left_out]
        if twice := [name for name, count in Counter(self.headers).items() if count > 1]:
            raise Unreadable(table.path, f"two columns are both called {twice[0]!r}")
        self._head = [row for row in table.head if row.line > header.line]
        self.header_of = _mapped(self.headers, chosen, table.path)
        """By field."""
        self._unfit: dict[str, str] = {}
        """The headers that name a field which their cells cannot fill."""
        self._settle_path()
        self._drop_wrong_guesses()
        self._places = {f: header.cells.index(name) for f, name in self.header_of.items()}
        used = {name for field, name in self.header_of.items() if not self._is_guessed(field)}
        self._extra = {name: header.cells.index(name) for name in self.headers if name not in used}

    def __contains__(self, field: str) -> bool:
        return field in self.header_of

    def rows(self) -> Iterator[Row]:
        return (row for row in self.table if row.line > self.header.line)

    def sample(self) -> list[dict[str, str]]:
        return [self.fields(row) for row in self._head]

    def fields(self, row: Row) -> dict[str, str]:
        """Those that this row fills."""
        cells, count = row.cells, len(row.cells)
        return {f: cells[at] for f, at in self._places.items() if at < count and cells[at]}

    def extra(self, row: Row) -> dict[str, str]:
        cells, count = row.cells, len(row.cells)
        return {name: cells[at] if at < count else "" for name, at in self._extra.items()}

    def has(self, *names: str) -> bool:
        """Whether it has all these plain headers, by which a tool's tables are known."""
        return set(names) <= set(map(plain, self.headers))

    def notes(self, also_used: Sequence[str] = ()) -> list[str]:
        """Where the table starts, and the columns that look as if they should fill a field."""
        notes = []
        if self.header.line > self.table.head[0].line:
            notes.append(f"The table starts at line {self.header.line}.")
        used = {*self.header_of.values(), *also_used}
        for name in (name for name in self.headers if name not in used):
            cells = self._cells(name)
            if field := self._unfit.get(name):
                notes.append(
                    f"The column {name!r} is only kept as text: {cells[0][:40]!r} is no {field}."
                )
            elif looks := _looks(name, cells):
                notes.append(f"The column {name!r} looks like {looks}, but is only kept as text.")
            elif plain(name) in ("id", "name") and not self.header_of.keys() & {
                "identity",
                "truth",
            }:
                notes.append(
                    f"If the column {name!r} names individuals, choose it as the identity."
                )
        return notes

    def _cells(self, name: str) -> list[str]:
        place = self.header.cells.index(name)
        return [cell for row in self._head for cell in row.cells[place : place + 1] if cell]

    def _is_guessed(self, field: str) -> bool:
        is_named = field in _OWN_FIELDS and plain(self.header_of[field]) == field
        return not is_named and field not in self.chosen

    def _drop_wrong_guesses(self) -> None:
        """A `date` of seasons or a `timestamp` into a video must not cost the rows."""
        found = self.header_of
        tests = {"date": tells_time, "time": tells_time, "box": _is_box, "score": is_number}
        for field in tests.keys() & found.keys() - self.chosen.keys():
            cells = self._cells(found[field])
            is_doubtful = self._is_guessed(field) or field == "box" or "path" not in found
            if is_doubtful and cells and not any(map(tests[field], cells)):
                self._unfit[found.pop(field)] = field
        if not found.keys() >= {*DATE_PARTS[:3]} or "date" in found:
            for field in found.keys() & DATE_PARTS:
                del found[field]
        elif plain(found.get("time", "")) == "dateinmilliseconds":  # Wildbook's, from those parts.
            del found["time"]

    def _settle_path(self) -> None:
        found = self.header_of
        frames = self._cells(found["frame"]) if "frame" in found else []
        images = sum(cell.lower().endswith(IMAGE_SUFFIXES) for cell in frames)
        if "path" not in found and 2 * images > len(frames):
            found["path"] = found.pop("frame")
        if "path" in found and "video" not in self.chosen:
            found.pop("video", None)
        if "crop" in plain(found.get("path", "")):  # Its box says where it was cut from.
            for field in found.keys() & _BOX_FIELDS - self.chosen.keys():
                del found[field]


def _is_data(row: Row) -> bool:
    """Mostly numbers, and not those with which pandas counts columns beside its index."""
    return 2 * sum(map(is_number, row.cells)) > len(row.cells) and row.cells[:3] != ["", "0", "1"]


def _has_values(row: Row) -> bool:
    return any(cell.lower().endswith(IMAGE_SUFFIXES) for cell in row.cells)


def _is_box(cell: str) -> bool:
    return len(re.findall(r"\d+(?:\.\d*)?", cell)) >= 4


def _looks(name: str, cells: Sequence[str]) -> str | None:
    if any(cell.lower().endswith((*IMAGE_SUFFIXES, *VIDEO_SUFFIXES)) for cell in cells):
        return "a path"
    if any(_FOUR_NUMBERS.fullmatch(cell) or _NAMED_CORNER.match(cell) for cell in cells):
        return "a box"
    if cells and all(map(is_date, cells)):
        return "a date"
    corner = (_NAMES[field].split() for field in ("x", "centre_x", "right"))
    is_corner = _OF_A_BOX.sub("", plain(name)) in {n for names in corner for n in names}
    if cells and is_corner:
        return "part of a box"
    return "part of a date" if cells and plain(name) == "year" else None


def _mapped(headers: Sequence[str], chosen: Mapping[str, str], path: Path) -> dict[str, str]:
    """Field to header: as the user chose, else by the first of the field's names that is there."""
    found = {field: [_chosen(field, name, headers, path)] for field, name in chosen.items() if name}
    for field in FIELDS:
        free = [name for name in headers if [name] not in found.values()]
        tiers = _TIERS[field]
        if field in _AMONG_BOXES and "path" not in found and _lists_frames(headers, chosen):
            tiers = [*tiers, _AMONG_BOXES[field].split()]
        if field not in chosen and (fitting := _fitting(field, tiers, free)):
            found[field] = fitting
    _keep_one_box(found, chosen, headers, path)
    for field, fitting in found.items():
        if len(fitting) > 1 and field not in ("class", "score"):
            question = f"More than one column of {path} could be the {field}"
            raise OptionNeeded(question, f"columns.{field}", fitting)
    return {field: fitting[0] for field, fitting in found.items()}


def _lists_frames(headers: Sequence[str], chosen: Mapping[str, str]) -> bool:
    return bool(chosen.get("frame") or _fitting("frame", _TIERS["frame"], headers))


def _fitting(field: str, tiers: Sequence[Sequence[str]], headers: Sequence[str]) -> list[str]:
    names = {header: plain(header) for header in headers}
    if field in _BOX_FIELDS:
        names = {header: _UNIT.sub("", name) for header, name in names.items()}
    # A 'bbox_width' counts before a 'width', which may be that of the image.
    of_box = {h: _OF_A_BOX.sub("", name) for h, name in names.items() if _OF_A_BOX.match(name)}
    if field == "camera" and "datetimeoriginal" not in names.values():
        tiers = [*tiers[1:], tiers[0]]  # Only camtrapR numbers its cameras within each station.
    for spelled in (of_box, names) if field in _BOX_FIELDS else (names,):
        for tier in tiers:
            if fitting := [header for header, name in spelled.items() if name in tier]:
                return fitting
    return []


def _chosen(field: str, name: str, headers: Sequence[str], path: Path) -> str:
    if field not in FIELDS:
        raise ReidError(f"A column can fill {', '.join(FIELDS)}, but not {field!r}.")
    found = [name] if name in headers else [h for h in headers if plain(h) == plain(name)]
    if len(found) != 1:
        raise OptionNeeded(f"{path} has no column {name!r}", f"columns.{field}", headers)
    return found[0]


def _keep_one_box(
    found: dict[str, list[str]], chosen: Mapping[str, str], headers: Sequence[str], path: Path
) -> None:
    present = _BOX_FIELDS & found.keys()
    # Beside two corners or a whole box, a width and a height are usually those of the image.
    whole = [box for box in (CORNERS, ("box",), SIZES, CENTRES) if present.issuperset(box)]
    box = max(whole, key=lambda box: sum(field in chosen for field in box), default=())
    # A position or a size alone is something else: a place on a map, the size of the image.
    if not box and len(present) > 2:
        missing = next(
            field for field in (CENTRES if "centre_x" in present else SIZES) if field not in present
        )
        raise OptionNeeded(f"The boxes in {path} have no {missing}", f"columns.{missing}", headers)
    for field in present - set(box):
        del found[field]
