"""Reading a source's files, to hand out as tasks what the session does not have yet."""

import hashlib
from array import array
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import partial
from itertools import chain, groupby
from pathlib import Path

import numpy as np
import xxhash
from msgspec.structs import replace

from reid_desktop.domain.arrays import Floats
from reid_desktop.domain.items import Item
from reid_desktop.domain.progress import Progress
from reid_desktop.features import images
from reid_desktop.features.extraction import Failure, PendingItem, SourceImage, cut_from_video
from reid_desktop.features.files import MEGABYTE, Unreadable, file_sha256, is_video
from reid_desktop.features.workers import CRASHES_THE_DECODER, Workers

TASK_ITEMS = 32
TASK_BYTES = 4 * MEGABYTE
COUNTED_FRAMES = 1000
"""For each task that finds out which frames of a video decode."""


class PictureReader:
    """`is_wanted` hears of every item that can be read, and `failed` of every other."""

    def __init__(
        self,
        is_wanted: Callable[[PendingItem], bool],
        failed: Callable[[PendingItem, str], None],
        progress: Progress,
        local: Workers,
    ) -> None:
        self._is_wanted, self._failed, self._progress = is_wanted, failed, progress
        self._local = local
        self._fingerprints: set[int] = set()
        self._video_hashes: dict[Path, str] = {}
        self.copies = 0

    def tasks(self, items: Iterable[tuple[int, Item]]) -> Iterator[list[SourceImage]]:
        """From items, each with its row in the source."""
        task: list[SourceImage] = []
        count = size = 0
        for picture in self._pictures(items):
            task.append(picture)
            content = picture.content
            count += len(picture.entries)
            size += (
                len(content) if isinstance(content, bytes) else 3 * content.width * content.height
            )
            if count >= TASK_ITEMS or size >= TASK_BYTES:
                yield task
                task, count, size = [], 0, 0
        if task:
            yield task

    def _pictures(self, items: Iterable[tuple[int, Item]]) -> Iterator[SourceImage]:
        for (path, pasted), group in groupby(items, lambda pair: (pair[1].path, pair[1].pasted)):
            assert path
            entries = (PendingItem(row, item, 0) for row, item in group)
            try:
                if is_video(path):
                    yield from self._video(path, entries)
                else:
                    yield from self._image(path, pasted, entries)
            except Unreadable as error:
                for entry in entries:
                    self._failed(entry, error.reason)

    def _image(
        self, path: Path, pasted: bytes, entries: Iterator[PendingItem]
    ) -> Iterator[SourceImage]:
        content = pasted or images.read_image_file(path)
        if wanted := list(self._wanted(entries, hashlib.sha256(content).hexdigest())):
            yield SourceImage(content, wanted)

    def _video(self, path: Path, entries: Iterator[PendingItem]) -> Iterator[SourceImage]:
        """Cut on this machine, since a cluster may not have the file."""
        from reid_desktop.features.timeline import read_timeline
        from reid_desktop.features.video import with_timestamps

        if path not in self._video_hashes:
            self._video_hashes[path] = file_sha256(path, self._progress)
        periods = self._local.decode(path, read_timeline, path).segments(COUNTED_FRAMES)
        wanted = list(self._wanted(entries, self._video_hashes[path]))
        timestamps, cause = self._timestamps(
            path, periods, max(map(_last_frame, wanted), default=0)
        )
        timed = []
        for entry in wanted:
            if _is_placed(entry):
                timed.append(entry)
            elif (frame := entry.item.frame or 0) < 1:
                self._failed(entry, "a video needs a frame number, counted from 1")
            elif frame > len(timestamps):
                self._failed(entry, f"{cause} before frame {frame}")
            else:
                timed.append(entry._replace(item=with_timestamps(entry.item, timestamps)))
        tasks = (timed[first : first + TASK_ITEMS] for first in range(0, len(timed), TASK_ITEMS))
        cuts: Iterator[list[SourceImage | Failure]] = self._local.in_order(
            partial(cut_from_video, path),
            tasks,
            lambda task: [[Failure(entry, CRASHES_THE_DECODER) for entry in task]],
        )
        for cut in chain.from_iterable(cuts):
            if isinstance(cut, Failure):
                self._failed(*cut)
            else:
                yield cut

    def _timestamps(
        self, path: Path, periods: list[tuple[float, float]], frames: int
    ) -> tuple[Floats, str]:
        """Of the first so many frames, or of fewer and why. Lost packets give no frame to count."""
        from reid_desktop.features.video import frame_timestamps

        found = array("d")
        work: Callable[[tuple[float, float]], list[float] | None] = partial(frame_timestamps, path)
        with closing(self._local.in_order(work, periods, lambda _: [None])) as parts:
            for part in parts if frames else ():
                if part is None:
                    return np.array(found), CRASHES_THE_DECODER
                found.extend(part)
                if len(found) >= frames:
                    break
                self._progress(f"Counting the frames of {path.name}", len(found), frames)
        return np.array(found), "the video ends"

    def _wanted(self, entries: Iterator[PendingItem], sha256: str) -> Iterator[PendingItem]:
        for row, bare, _ in entries:
            item = replace(bare, sha256=sha256)
            entry = PendingItem(row, item, self._own_fingerprint(item))
            if self._is_wanted(entry):
                yield entry

    def _own_fingerprint(self, item: Item) -> int:
        """Copies within one source are items of their own, told apart by their order."""
        found = fingerprint(item)
        self.copies += found in self._fingerprints
        while found in self._fingerprints:
            found = xxhash.xxh3_64_intdigest(found.to_bytes(8))
        self._fingerprints.add(found)
        return found


def _is_placed(entry: PendingItem) -> bool:
    """Whether it was picked by its time, and not by a count of frames."""
    return entry.item.timestamp is not None and not entry.item.tracker_boxes


def _last_frame(entry: PendingItem) -> int:
    if _is_placed(entry):
        return 0
    frames = np.frombuffer(entry.item.tracker_boxes, "<i4")[::5]
    return int(frames.max(initial=entry.item.frame or 0))


def fingerprint(item: Item) -> int:
    """Of the content and the place in it. Names and folders may change."""
    frame = item.frame if item.path and is_video(item.path) else None
    return xxhash.xxh3_64_intdigest(f"{item.sha256} {frame} {tuple(item.box or ())}".encode())
