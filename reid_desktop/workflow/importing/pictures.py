"""Reading a source's files, to hand out as jobs what the session does not have yet."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from pathlib import Path

import xxhash
from msgspec.structs import replace

from reid_desktop.domain.items import Item
from reid_desktop.domain.progress import Progress
from reid_desktop.features import images
from reid_desktop.features.extraction import PendingItem, SourceImage
from reid_desktop.features.files import MEGABYTE, Unreadable, file_sha256, is_video

JOB_ITEMS = 32
JOB_BYTES = 4 * MEGABYTE


class PictureReader:
    """`is_wanted` hears of every item that can be read, and `failed` of every other."""

    def __init__(
        self,
        is_wanted: Callable[[PendingItem], bool],
        failed: Callable[[PendingItem, str], None],
        progress: Progress,
    ) -> None:
        self._is_wanted, self._failed, self._progress = is_wanted, failed, progress
        self._fingerprints: set[int] = set()
        self._video_hashes: dict[Path, str] = {}
        self.copies = 0

    def jobs(self, items: Iterable[tuple[int, Item]]) -> Iterator[list[SourceImage]]:
        """From items, each with its row in the source."""
        job: list[SourceImage] = []
        count = size = 0
        for picture in self._pictures(items):
            job.append(picture)
            content = picture.content
            count += len(picture.entries)
            size += (
                len(content) if isinstance(content, bytes) else 3 * content.width * content.height
            )
            if count >= JOB_ITEMS or size >= JOB_BYTES:
                yield job
                job, count, size = [], 0, 0
        if job:
            yield job

    def _pictures(self, items: Iterable[tuple[int, Item]]) -> Iterator[SourceImage]:
        for path, group in groupby(items, key=lambda pair: pair[1].path):
            assert path
            entries = (PendingItem(row, item, 0) for row, item in group)
            try:
                yield from (self._video if is_video(path) else self._image)(path, entries)
            except Unreadable as error:
                for entry in entries:
                    self._failed(entry, error.reason)

    def _image(self, path: Path, entries: Iterator[PendingItem]) -> Iterator[SourceImage]:
        content = images.read_image_file(path)
        if wanted := list(self._wanted(entries, hashlib.sha256(content).hexdigest())):
            yield SourceImage(content, wanted)

    def _video(self, path: Path, entries: Iterator[PendingItem]) -> Iterator[SourceImage]:
        """Cut here, in one pass: not every video can be entered in the middle."""
        from reid_desktop.features.video import Video

        if path not in self._video_hashes:
            self._video_hashes[path] = file_sha256(path, self._progress)
        with Video(path) as video:
            for entry in self._wanted(entries, self._video_hashes[path]):
                try:
                    crop, box = images.crop(video.frame(entry.item.frame), entry.item.box, path)
                except Unreadable as error:
                    self._failed(entry, error.reason)
                else:
                    yield SourceImage(crop, [entry._replace(item=replace(entry.item, box=box))])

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


def fingerprint(item: Item) -> int:
    """Of the content and the place in it. Names and folders may change."""
    frame = item.frame if item.path and is_video(item.path) else None
    return xxhash.xxh3_64_intdigest(f"{item.sha256} {frame} {tuple(item.box or ())}".encode())
