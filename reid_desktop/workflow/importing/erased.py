"""The hashes by which an import knows an erased track, whichever of its boxes it samples."""

from itertools import product
from math import log2

from xxhash import xxh3_64_intdigest

from reid_desktop.domain.items import Box, Item
from reid_desktop.domain.tracks import boxes_of
from reid_desktop.features.files import is_video
from reid_desktop.storage.shard import key_hash


def box_marks(item: Item) -> set[int]:
    if not (item.tracker_boxes and item.path):
        return set()
    # The sequence changes if the tracker's file is edited, and the folder if the frames are moved.
    recording = item.sha256 if is_video(item.path) else item.path.parent
    seeds = [key_hash(str(where)) for where in (item.sequence, recording)]
    return {xxh3_64_intdigest(box.tobytes(), seed) for box in boxes_of(item) for seed in seeds}


def place_marks(item: Item) -> set[int]:
    """Roughly where it was in each frame of a video, since no two detectors give the same box."""
    if not (item.tracker_boxes and item.sha256 and item.timestamp is not None):
        return set()
    boxes = boxes_of(item).tolist()
    return {_place_mark(item.sha256, n, x + w / 2, y + h / 2, h) for n, x, y, w, h in boxes}


def is_near_a_mark(sha256: str, frame: int, box: Box, marks: set[int]) -> bool:
    x, y, slack = box.x + box.width / 2, box.y + box.height / 2, box.height / 16
    nearby = product((x - slack, x + slack), (y - slack, y + slack), (0.8, 1.25))
    return any(_place_mark(sha256, frame, a, b, box.height * by) in marks for a, b, by in nearby)


def _place_mark(sha256: str, frame: int, x: float, y: float, height: float) -> int:
    """Of a cell of a grid, between an eighth and a quarter of the box's height."""
    cell = 2 ** int(log2(max(height, 1))) / 4
    return key_hash(f"{sha256} {frame} {cell} {x // cell:.0f} {y // cell:.0f}")


def track_mark(item: Item) -> int:
    return key_hash(repr((item.camera, item.sequence, item.track)))


def is_marked(item: Item, marks: set[int]) -> bool:
    if item.track is not None and track_mark(item) in marks:
        return True
    return not marks.isdisjoint(box_marks(item))
