"""The hashes by which an import knows an erased track, whichever of its boxes it samples."""

from xxhash import xxh3_64_intdigest

from reid_desktop.domain.items import Item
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


def track_mark(item: Item) -> int:
    return key_hash(repr((item.camera, item.sequence, item.track)))


def is_marked(item: Item, marks: set[int]) -> bool:
    if item.track is not None and track_mark(item) in marks:
        return True
    return not marks.isdisjoint(box_marks(item))
