"""MOTChallenge boxes, `frame, id, left, top, width, height, ...`, with their frames."""

from array import array
from itertools import chain
from pathlib import Path

import numpy as np
import xxhash
from natsort import natsorted

from reid_desktop.domain.arrays import Floats, Ints, Mask
from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.items import Box, Item, Skipped
from reid_desktop.domain.values import as_time
from reid_desktop.features.files import Unreadable
from reid_desktop.importers.columns import plain
from reid_desktop.importers.numerals import Numerals, is_number
from reid_desktop.importers.recording import SEQUENCE_INFO, Recording, find_recording, namesake
from reid_desktop.importers.source import (
    ImportOptions,
    ParsedSource,
    packed,
    pixel_box,
)
from reid_desktop.importers.table import Table

_LINE, _FRAME, _TRACK, _BOX, _CONFIDENCE, _CLASS, _VISIBILITY = 0, 1, 2, slice(3, 7), 7, 8, 9
_PEDESTRIAN = 1
_HEADERS = (
    ("frame", "frameid", "frameno"),
    ("id", "track", "trackid"),
    ("left", "bbleft", "x", "x1"),
    ("top", "bbtop", "y", "y1"),
    ("width", "bbwidth", "w"),
    ("height", "bbheight", "h"),
)


def looks_like_mot(table: Table) -> bool:
    first = table.head[0].cells
    if _is_header(first):
        return all(
            len(row.cells) <= 10 and all(map(is_number, row.cells)) for row in table.head[1:]
        )
    if not any(map(is_number, first)) and "path" in map(plain, first):
        return False
    fitting = [
        6 <= len(cells) <= 10 and all(is_number(c) and _is_whole(c) for c in cells[:2])
        for _, cells in table.head
    ]
    return is_number(table.head[len(fitting) // 2].cells[0]) and 2 * sum(fitting) >= len(fitting)


def box_files(folder: Path) -> list[Path]:
    """Of a sequence, of a folder of sequences, or of one with cam1.txt beside cam1.mp4."""
    if (folder / SEQUENCE_INFO).is_file() or (folder / "gt" / "gt.txt").is_file():
        return [_boxes_file(folder)]
    sequences = [_boxes_file(info.parent) for info in folder.glob(f"*/{SEQUENCE_INFO}")]
    return natsorted(sequences or filter(_has_namesake_frames, folder.glob("[!.]*.txt")))


def read_mot_files(paths: list[Path], options: ImportOptions) -> ParsedSource:
    parts = [read_mot(Table(path, options.encoding), options) for path in paths]
    return ParsedSource(
        "mot",
        packed(chain.from_iterable(part.items for part in parts)),
        skipped=[skipped for part in parts for skipped in part.skipped],
        notes=[note for part in parts for note in part.notes],
    )


def read_mot(table: Table, options: ImportOptions) -> ParsedSource:
    skipped: list[Skipped] = []
    rows = _read_rows(table, skipped)
    if not len(rows):
        return ParsedSource("mot", [], skipped=skipped)
    recording = find_recording(table.path, options, lowest_frame=int(rows[:, _FRAME].min()))
    notes = [f"{recording.name}: boxes from {table.path.name}, frames from {recording.path.name}."]
    if (ignored := _ignored(rows, table.path)).any():
        notes.append(f"Ground-truth boxes marked 'ignore' or not pedestrians: {ignored.sum():,}.")
    rows = _without_doubles(rows[~ignored], table.path, skipped)
    rows = _with_frames(rows, recording, skipped)
    spans = _spans(rows[:, _TRACK], options.per_track)
    if len(spans) < len(rows):
        notes.append(
            f"Kept {len(spans):,} of {len(rows):,} boxes, up to {options.per_track} a track."
        )
    # In the order of their frames, so that each is decoded once.
    spans = spans[np.argsort(rows[spans.sum(axis=1) // 2, _FRAME], kind="stable")]
    sequence = _sequence_name(rows, recording)
    items = (_item(rows[first:last], recording, sequence, options) for first, last in spans)
    return ParsedSource("mot", packed(items), skipped=skipped, notes=notes)


def _boxes_file(folder: Path) -> Path:
    loose = list(folder.glob("*.txt"))
    only_loose = loose if len(loose) == 1 else []
    for path in (folder / "gt" / "gt.txt", *only_loose, folder / "det" / "det.txt"):
        if path.is_file():
            return path
    raise Unreadable(folder, "it has no gt/gt.txt or det/det.txt; import the tracker's file itself")


def _has_namesake_frames(path: Path) -> bool:
    try:
        return bool(namesake(path)) and looks_like_mot(Table(path, None))
    except ReidError:  # Then it is some other text that lies in a folder of images.
        return False


def _is_header(cells: list[str]) -> bool:
    named = zip(map(plain, cells), _HEADERS, strict=False)
    return len(cells) >= len(_HEADERS) and all(name in names for name, names in named)


def _is_whole(cell: str) -> bool:
    return float(cell.replace(",", ".")).is_integer()


def _read_rows(table: Table, skipped: list[Skipped]) -> Floats:
    """(n, 10): line, frame, track, box from 0, then three optional columns (NaN if absent)."""
    values = array("d")
    for row in table:
        try:
            if not _is_header(row.cells):
                values.extend([row.line, *_parse(row.cells, table.numerals)])
        except ValueError as error:
            skipped.append(Skipped(table.place(row), str(error)))
    return np.array(values).reshape(-1, 10)


def _parse(cells: list[str], numerals: Numerals) -> list[float]:
    if not 6 <= len(cells) <= 10:
        raise ValueError(f"a box takes 6 to 10 columns, and the row has {len(cells)}")
    frame, track = map(numerals.whole_number, cells[:2])
    if not 0 <= frame < 2**31 - 1:
        raise ValueError(f"{frame} is not a frame number")
    left, top, width, height = map(numerals.number, cells[2:6])
    # Ten columns end in world coordinates; nine in a class and a visibility.
    optional = cells[6:9] if len(cells) < 10 else cells[6:7]
    rest = [float(cell.replace(",", ".")) if is_number(cell) else np.nan for cell in optional]
    return [
        frame,
        track,
        *pixel_box(left - 1, top - 1, width, height),
        *rest,
        *[np.nan] * (3 - len(rest)),
    ]


def _ignored(rows: Floats, path: Path) -> Mask:
    """In a tracker's output the same columns are a score and whatever the tracker likes."""
    flag, kind, visibility = rows[:, _CONFIDENCE], rows[:, _CLASS], rows[:, _VISIBILITY]
    shaped_like_truth = np.isin(flag, (0, 1)) & (kind >= 1) & (visibility >= 0) & (visibility <= 1)
    if "gt" in (path.stem.lower(), path.parent.name.lower()) or shaped_like_truth.all():
        return np.asarray((flag == 0) | (kind > _PEDESTRIAN))
    return np.zeros(len(rows), bool)


def _without_doubles(rows: Floats, path: Path, skipped: list[Skipped]) -> Floats:
    """Sort by track and frame. Of two boxes with one id in a frame, either may be someone else."""
    rows = rows[np.lexsort((rows[:, _FRAME], rows[:, _TRACK]))]
    same = (np.diff(rows[:, [_FRAME, _TRACK]], axis=0) == 0).all(axis=1) & (rows[1:, _TRACK] >= 0)
    doubled = np.zeros(len(rows), bool)
    doubled[1:] |= same
    doubled[:-1] |= same
    for line, frame, track in rows[doubled, :3].astype(int):
        reason = f"track {track} appears more than once in frame {frame}"
        skipped.append(Skipped(f"{path.name}, line {line}", reason))
    return rows[~doubled]


def _with_frames(rows: Floats, recording: Recording, skipped: list[Skipped]) -> Floats:
    frames = np.unique(rows[:, _FRAME]).astype(int).tolist()
    missing = [frame for frame in frames if recording.locate(frame) is None]
    lost = np.isin(rows[:, _FRAME], missing)
    if missing:
        which = (
            f"{len(missing):,} frames from {missing[0]} on"
            if missing[1:]
            else f"frame {missing[0]}"
        )
        reason = f"no image for {which} (boxes left out: {lost.sum():,})"
        skipped.append(Skipped(str(recording.path), reason))
    return rows[~lost]


def _spans(tracks: Floats, per_track: int) -> Ints:
    """(m, 2) first and last rows: sorted `tracks` (n,), each cut into equal spans."""
    spans = [np.empty((0, 2), np.int64)]
    ids, starts, lengths = np.unique(tracks, return_index=True, return_counts=True)
    for track, start, length in zip(ids, starts, lengths, strict=True):
        count = length if track < 0 else min(per_track, length)  # Detections have no track.
        edges = start + np.arange(count + 1) * length // count
        spans.append(np.column_stack([edges[:-1], edges[1:]]))
    return np.concatenate(spans)


def _sequence_name(rows: Floats, recording: Recording) -> str:
    """Names repeat and every tracker run counts from 1, so the content keeps their tracks apart."""
    boxes = rows[:, _FRAME:_CONFIDENCE].astype("<i8").tobytes()
    return f"{recording.name}-{xxhash.xxh32_hexdigest(boxes + recording.opening_bytes())}"


def _item(span: Floats, recording: Recording, sequence: str, options: ImportOptions) -> Item:
    """The box in the middle stands for the span, as those at a track's ends are often cut off."""
    middle = len(span) // 2
    frame, track = int(span[middle, _FRAME]), int(span[middle, _TRACK])
    boxes = np.column_stack([span[:, _FRAME] - recording.first_frame + 1, span[:, _BOX]])
    played, *box = map(int, boxes[middle])
    which = f"track-{track}" if track >= 0 else "box-{}-{}-{}-{}".format(*box)
    item = Item(
        key=f"{options.camera or recording.name}/{which}/frame-{played}",
        path=recording.locate(frame),
        camera=recording.name,
        sequence=sequence,
        track=str(track) if track >= 0 else None,
        frame=played,
        box=Box(*box),
        tracker_boxes=boxes.astype("<i4").tobytes(),
    )
    start = as_time(options.start, "Cannot use the option start")
    return recording.timed(item, start, options.fps)
