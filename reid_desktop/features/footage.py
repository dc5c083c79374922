"""The recording around an individual's boxes: a video, or a folder of numbered frames."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np
from PIL import Image

from reid_desktop.domain.arrays import Floats
from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.items import Box, Item
from reid_desktop.domain.tracks import boxes_of
from reid_desktop.features.files import is_video, reading
from reid_desktop.features.images import load_image
from reid_desktop.features.video import Video

UNSEEN_SECONDS = 2
"""No box is drawn through a longer gap between two of the tracker's."""
_USUAL_RATE = 25
_NUMBER = re.compile(r"(\d+)\D*$")


def has_footage(item: Item) -> bool:
    return item.path is not None and item.frame is not None


class TrackFootage:
    """Frames go by their place, from 0. For one reader at a time."""

    def __init__(self, items: Sequence[Item]) -> None:
        """`items` are of one individual in one recording. It opens at the first."""
        own = items[0]
        if own.path is None or own.frame is None:
            raise ReidError(f"{own.key} is a single picture, so there is no footage to play.")
        self._video = Video(own.path) if is_video(own.path) else None
        self._files: list[Path] = []
        self.times: Floats
        """Seconds from the start of the recording to each frame."""
        boxes = np.concatenate([boxes_of(item) for item in items])
        if self._video:
            self.times = self._video.timeline.times
            seen = np.concatenate([self._box_times(item) for item in items])
            at = self._counted(own.frame) if own.timestamp is None else own.timestamp
        else:
            files, rate = _frame_files(own.path, own.frame), _rate(items)
            self._files = [files[number] for number in sorted(files)]
            self.times = (np.array(sorted(files)) - 1) / rate
            seen, at = (boxes[:, 0] - 1) / rate, (own.frame - 1) / rate
        order = np.argsort(seen, kind="stable")
        self._boxes, self._seen = boxes[order], seen[order]
        recorded = float(np.ptp(seen[: len(boxes_of(own))])) if own.tracker_boxes else 0
        self._pace = (own.span[1] - own.span[0]) / recorded if recorded and any(own.span) else 1
        self.opening = self.place_at(at)
        self.entry = self.place_at(self._seen.min(initial=at))
        self.exit = self.place_at(self._seen.max(initial=at))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._video:
            self._video.__exit__()

    def place_at(self, seconds: float) -> int:
        """Of the frame that shows then."""
        return max(int(self.times.searchsorted(seconds + 1e-6, "right")) - 1, 0)

    def seconds_after_opening(self, place: int) -> float:
        """On the session's clock, which differs from the file's if the user gave a frame rate."""
        return float(self.times[place] - self.times[self.opening]) * self._pace

    def file_of(self, place: int) -> Path:
        return self._video.path if self._video else self._files[place]

    def image(self, place: int) -> Image.Image:
        if self._video:
            return self._video.at(self.times[place]).image()
        return load_image(self._files[place])

    def box(self, place: int) -> Box | None:
        """The tracker's own, or one between its neighbours where it skipped frames."""
        time, seen = self.times[place], self._seen
        after = int(seen.searchsorted(time - 1e-6))
        if after == len(seen):
            return None
        if seen[after] > time + 1e-6 and (
            not after or seen[after] - seen[after - 1] > UNSEEN_SECONDS
        ):
            return None
        return Box(*(round(np.interp(time, seen, side)) for side in self._boxes[:, 1:].T))

    def tracked_frame(self, place: int) -> int | None:
        """The tracker's number for its first frame from here on, at which a track can be cut."""
        after = int(self._seen.searchsorted(self.times[place] - 1e-6))
        return int(self._boxes[after, 0]) if 0 < after < len(self._seen) else None

    def _box_times(self, item: Item) -> Floats:
        if item.tracker_times:
            return np.frombuffer(item.tracker_times, "<f8")
        frames = boxes_of(item)[:, 0]
        if item.timestamp is not None and not item.tracker_boxes:
            return np.full(len(frames), item.timestamp)
        return np.array([self._counted(frame) for frame in frames])

    def _counted(self, frame: int) -> float:
        return float(self.times[np.clip(frame, 1, len(self.times)) - 1])


def _frame_files(path: Path, frame: int) -> dict[int, Path]:
    """The images that are numbered like this one, by frame."""
    if not (own := _NUMBER.search(path.stem)):
        raise ReidError(f"{path} is not one of a row of numbered frames, so it cannot be played.")
    before, after = path.name[: own.start(1)], path.name[own.end(1) :]
    alike = re.compile(rf"{re.escape(before)}(\d+){re.escape(after)}")
    with reading(path):
        found = ((alike.fullmatch(file.name), file) for file in path.parent.iterdir())
        return {int(name[1]) - int(own[1]) + frame: file for name, file in found if name}


def _rate(items: Sequence[Item]) -> float:
    """Frames a second, as the import reckoned them."""
    if (source := items[0].source) and source.fps:
        return source.fps
    for item in items:
        if seconds := item.span[1] - item.span[0]:
            return int(np.ptp(boxes_of(item)[:, 0])) / seconds
    first, last = (pick(items, key=lambda item: item.frame or 0) for pick in (min, max))
    if first.time and last.time and last.time > first.time:
        return ((last.frame or 0) - (first.frame or 0)) / (last.time - first.time).total_seconds()
    return _USUAL_RATE
