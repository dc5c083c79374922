"""Boxes without a header: MOTChallenge text and its dialects, and the folders that hold them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from natsort import natsorted

from reid_desktop.domain.errors import ReidError
from reid_desktop.features.files import Unreadable
from reid_desktop.importers.columns import Columns, header_row, plain
from reid_desktop.importers.numerals import is_number
from reid_desktop.importers.recording import SEQUENCE_INFO, namesake
from reid_desktop.importers.source import ImportOptions, OptionNeeded, ParsedSource
from reid_desktop.importers.table import Row, Table, text_table
from reid_desktop.importers.tracks import Dialect, Tracks

_MOT = ("frame", "track", "left", "top", "width", "height", "score")
_AI_CITY = ("camera", "track", "frame", "left", "top", "width", "height")
_VISDRONE = (
    "ignored pedestrian people bicycle car van truck tricycle awning-tricycle bus motor others"
)
_SAMPLE = 5000

Numbers = Sequence[Sequence[float]]


def looks_like_mot(table: Table) -> bool:
    """Of a table without a header."""
    fitting = [
        6 <= len(cells) <= 11 and all(_number(cell).is_integer() for cell in cells[:2])
        for _, cells, _ in table.head
    ]
    return 2 * sum(fitting) >= len(fitting)


def box_files(folder: Path) -> list[Path]:
    """Of a sequence, a folder of sequences or cameras, or one with cam1.txt beside cam1.mp4."""
    if _is_sequence(folder):
        return [_boxes_file(folder)]
    if (whole_scene := folder / "ground_truth.txt").is_file():
        return [whole_scene]
    if sequences := [_boxes_file(inner) for inner in folder.glob("*/") if _is_sequence(inner)]:
        return natsorted(sequences)
    patterns = "[!.]*.txt", "[!.]*.csv", "annotations/[!.]*.txt"
    return natsorted(p for pattern in patterns for p in folder.glob(pattern) if _has_frames(p))


def read_headed(columns: Columns, options: ImportOptions) -> ParsedSource:
    """A tracker's table with a header. Pixels count from 0, except under MOTChallenge's names."""
    names = [plain(name).removeprefix("bb") for name in columns.headers[:6]]
    is_mot = names == ["frame", "id", "left", "top", "width", "height"]
    return Tracks(columns, options, Dialect(origin=is_mot)).read()


def read_headless(table: Table, options: ImportOptions) -> ParsedSource:
    rows = (row.cells for row in islice(table, _SAMPLE))
    sample = [
        [*map(_number, cells)]
        for cells in rows
        if len(cells) > 5 and all(map(is_number, cells[:6])) and cells[:6] != [*"012345"]
    ]
    if sample and all(len(row) == 8 and row[4] in (0, 1) and row[2] > 1.5 for row in sample):
        reason = (
            "it is VisDrone's format for single images; convert it to Ultralytics labels or COCO"
        )
        raise Unreadable(table.path, reason)
    names: Sequence[str]
    if _is_ai_city(sample, table.path, options):
        names, dialect = _AI_CITY, _of_scene(table.path, table.path.stem)
    else:
        names, dialect = _mot_dialect(sample, table.path)
    first = table.head[0]
    only_counts = first.cells == list(map(str, range(len(first.cells))))  # As pandas writes.
    header = Row(
        first.line * only_counts,
        [*names, *(f"column {place}" for place in range(len(names) + 1, 12))],
    )
    return Tracks(Columns(table, header=header), options, replace(dialect, has_header=False)).read()


def _is_ai_city(sample: Numbers, path: Path, options: ImportOptions) -> bool:
    """Its seventh column is a height where MOT has a score, and its first two repeat."""
    if options.format:
        return options.format == "aicity"
    if not sample or not all(len(row) in (7, 9) and row[6] > 4 and row[1] >= 0 for row in sample):
        return False
    if len({(row[0], row[1]) for row in sample}) < len(sample):
        return True
    if len(sample[0]) == 9 and all(row[2].is_integer() for row in sample):
        question = f"{path} may be MOT text, or AI City's camera, id, frame and box"
        raise OptionNeeded(question, "format", ("mot", "aicity"))
    return False


def _of_scene(path: Path, name: str, origin: int = 0) -> Dialect:
    is_truth = _is_truth(path) or name == "ground_truth"
    scene = path.parent.name if name in ("gt", "ground_truth") else name
    return Dialect(origin, scene=scene, is_truth=is_truth)


def _mot_dialect(sample: Numbers, path: Path) -> tuple[Sequence[str], Dialect]:
    if _is_truth(path) and any(path.parent.parent.glob("vdo.*")):  # One camera of AI City.
        return _MOT, _of_scene(path, path.parents[2].name, origin=1)
    has_classes = bool(sample) and all(map(_has_class, sample))
    labels = path.with_name("labels.txt")  # From CVAT or Datumaro.
    names: Mapping[str, str] = {}
    if has_classes and labels.is_file():
        lines = (" ".join(row.cells) for row in text_table(labels, None))
        names = {str(number): name for number, name in enumerate(lines, 1)}
    elif has_classes and len(sample[0]) == 10 and path.parent.name == "annotations":
        names = {str(number): name for number, name in enumerate(_VISDRONE.split())}
    scores = {row[6] for row in sample if len(row) > 6}
    has_flags = scores <= {0, 1} and (_is_truth(path) or (has_classes and 1 in scores))
    is_challenge = (
        _is_truth(path)
        and (path.parent.parent / SEQUENCE_INFO).is_file()
        and has_classes
        and not names
        and any(row[7] == 1 for row in sample)
    )

    def ignores(fields: Mapping[str, str]) -> bool:
        is_other = is_challenge and _number(fields.get("class", "1")) != 1
        return is_other or (has_flags and _number(fields.get("score", "1")) == 0)

    dialect = Dialect(1, 1 if labels.is_file() else None, ignores, names)
    return (*_MOT, "class") if has_classes else _MOT, dialect


def _has_class(row: Sequence[float]) -> bool:
    """Ten columns end in world coordinates, or in VisDrone's class, truncation and occlusion."""
    is_class = len(row) > 7 and (math.isnan(row[7]) or (row[7] >= 0 and row[7].is_integer()))
    return is_class and (len(row) < 10 or {*row[8:]} <= {-1, 0, 1, 2})


def _is_truth(path: Path) -> bool:
    return "gt" in (path.stem.lower(), path.parent.name.lower())


def _is_sequence(folder: Path) -> bool:
    return (folder / SEQUENCE_INFO).is_file() or (folder / "gt" / "gt.txt").is_file()


def _boxes_file(folder: Path) -> Path:
    loose = list(folder.glob("*.txt"))
    only_loose = loose if len(loose) == 1 else []
    for path in (folder / "gt" / "gt.txt", *only_loose, folder / "det" / "det.txt"):
        if path.is_file():
            return path
    raise Unreadable(folder, "it has no gt/gt.txt or det/det.txt; import the tracker's file itself")


def _has_frames(path: Path) -> bool:
    try:
        if not namesake(path):
            return False
        table = text_table(path, None)
        if header_row(table, {}):
            columns = Columns(table)
            return "frame" in columns and "path" not in columns
        return looks_like_mot(table)
    except ReidError:  # Then it is some other text that lies in a folder of images.
        return False


def _number(cell: str) -> float:
    return float(cell.replace(",", ".")) if is_number(cell) else math.nan
