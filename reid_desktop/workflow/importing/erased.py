"""The hashes by which an import knows an erased track, whichever of its boxes it samples."""

from collections.abc import Iterator, Sequence
from itertools import product
from math import log2

from xxhash import xxh3_64_intdigest

from reid_desktop.domain.items import Box, Item
from reid_desktop.domain.tracks import boxes_of
from reid_desktop.features.files import is_video
from reid_desktop.storage.shard import key_hash

_BOXES_TRIED = 8
"""Of those that an item stands for."""


def box_marks(item: Item) -> set[int]:
    if not (item.tracker_boxes and item.path):
        return set()
    # The sequence changes if the tracker's file is edited, and the folder if the frames are moved.
    seeds = [key_hash(str(where)) for where in (item.sequence, _recording(item))]
    return {xxh3_64_intdigest(box.tobytes(), seed) for box in boxes_of(item) for seed in seeds}


def place_marks(item: Item) -> set[int]:
    """Roughly where it was in each frame, since no two detectors give the same box."""
    if not (recording := _recording(item)):
        return set()
    boxes = boxes_of(item).tolist()
    return {_place_mark(recording, n, x + w / 2, y + h / 2, h) for n, x, y, w, h in boxes}


def _recording(item: Item) -> str | None:
    """A video's hash, or a tracker's folder of frames."""
    if item.path and is_video(item.path):
        return item.sha256
    return str(item.path.parent) if item.path and item.tracker_boxes else None


def is_at_marks(recording: str, places: Sequence[tuple[int, Box]], marks: set[int]) -> bool:
    """Whether half of these boxes, each with its frame, are where someone erased was."""
    hits = sum(not marks.isdisjoint(_marks_near(recording, *place)) for place in places)
    return 2 * hits >= max(len(places), 1)


def _marks_near(recording: str, frame: int, box: Box) -> Iterator[int]:
    x, y, slack = box.x + box.width / 2, box.y + box.height / 2, box.height / 16
    nearby = product((x - slack, x + slack), (y - slack, y + slack), (0.8, 1.25))
    return (_place_mark(recording, frame, a, b, box.height * by) for a, b, by in nearby)


def _place_mark(recording: str, frame: int, x: float, y: float, height: float) -> int:
    """Of a cell of a grid, between an eighth and a quarter of the box's height."""
    cell = 2 ** int(log2(max(height, 1))) / 4
    return key_hash(f"{recording} {frame} {cell} {x // cell:.0f} {y // cell:.0f}")


def track_mark(item: Item) -> int:
    return key_hash(repr((item.camera, item.sequence, item.track)))


def is_marked(item: Item, marks: set[int]) -> bool:
    if item.track is not None and track_mark(item) in marks:
        return True
    if not marks.isdisjoint(box_marks(item)):
        return True
    if not (recording := _recording(item)):
        return False
    boxes = boxes_of(item)
    tried = boxes[:: 1 + len(boxes) // _BOXES_TRIED].tolist()
    return is_at_marks(recording, [(frame, Box(*box)) for frame, *box in tried], marks)
