"""Items' images at full size, or their thumbnails where the originals are gone or changed."""

import hashlib
import io
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import Literal, NamedTuple

from PIL import ExifTags, Image, ImageDraw

from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.items import Box, Item
from reid_desktop.domain.progress import Progress, watched
from reid_desktop.exporters.findings import Findings, remarks
from reid_desktop.features.files import Unreadable, is_video
from reid_desktop.features.images import FORMATS, crop, decode, read_image_file

Origin = Literal["original", "thumbnail", "none"]
_SUFFIXES = {"JPEG": ".jpg", "MPO": ".jpg", "PNG": ".png"}


class ImageFile(NamedTuple):
    data: bytes
    suffix: str
    origin: Origin = "original"


class Pictures:
    """With `longest_side` every picture is a new small JPEG, without the original's metadata."""

    def __init__(
        self,
        findings: Findings,
        *,
        jpeg_only: bool = False,
        longest_side: int | None = None,
        whole_frames: bool = False,
    ) -> None:
        """With `whole_frames` a box is drawn in, rather than cut out."""
        self._findings, self._catalogue = findings, findings.catalogue
        self._jpeg_only, self._longest_side = jpeg_only, longest_side
        self._whole_frames = whole_frames
        self.origins: Counter[Origin] = Counter()

    def of(self, rows: Iterable[int], progress: Progress) -> Iterator[tuple[int, ImageFile]]:
        """In the order of their sources, so that each file is read and each frame decoded once."""
        items = {row: self._catalogue.item(row) for row in rows}
        ordered = sorted(items, key=lambda row: (_source(items[row]), items[row].frame or 0))
        groups = (list(group) for _, group in groupby(ordered, lambda row: _source(items[row])))
        files = (
            file
            for group in groups
            for file in self._from_one_file(group, [items[row] for row in group], progress)
        )
        pairs = zip(ordered, files, strict=True)
        for row, file in watched(pairs, "Writing images", len(ordered), progress):
            self.origins[file.origin] += 1
            yield row, file

    def notes(self) -> tuple[str, ...]:
        counts = {
            "Thumbnails that stand in for missing or changed originals": self.origins["thumbnail"],
            "Items without an image": self.origins["none"],
        }
        return remarks(counts)

    def _from_one_file(
        self, rows: list[int], items: list[Item], progress: Progress
    ) -> Iterator[ImageFile]:
        first, done = items[0], 0
        if (path := first.path) and first.sha256:
            cut = (
                self._video(path, rows, items, progress)
                if is_video(path)
                else self._image(path, items)
            )
            with suppress(Unreadable):
                for picture in cut:
                    done += 1
                    yield picture
        for row in rows[done:]:
            thumbnail = self._catalogue.thumbnail(row)
            yield ImageFile(thumbnail, ".jpg", "thumbnail" if thumbnail else "none")

    def _image(self, path: Path, items: list[Item]) -> Iterator[ImageFile]:
        data = items[0].pasted or read_image_file(path)
        if hashlib.sha256(data).hexdigest() != items[0].sha256:
            return
        suffix, looks_as_stored = _inspect(data, path)
        written = ".jpg" if self._jpeg_only or self._longest_side else suffix
        can_copy = looks_as_stored and written == suffix and not self._longest_side
        # A box is in the pixels of the full size.
        least_side = None if any(item.box for item in items) else self._longest_side
        image = None
        for item in items:
            if can_copy and item.box is None:
                yield ImageFile(self._findings.redaction.image(data), suffix)
            else:
                image = image or decode(data, path, least_side)[0]
                yield self._encoded(self._part(image, item.box, path), written)

    def _video(
        self, path: Path, rows: list[int], items: list[Item], progress: Progress
    ) -> Iterator[ImageFile]:
        from reid_desktop.features.video import Video

        if self._findings.is_intact(rows[0], progress):
            with Video(path) as video:
                for row, item in zip(rows, items, strict=True):
                    frame = video.frame_of(item, self._catalogue.thumbnail(row))
                    yield self._encoded(self._part(frame.image(), item.box, path), ".jpg")

    def _part(self, image: Image.Image, box: Box | None, path: Path) -> Image.Image:
        return draw_box(image.copy(), box) if self._whole_frames else crop(image, box, path)[0]

    def _encoded(self, image: Image.Image, suffix: str) -> ImageFile:
        file = io.BytesIO()
        if side := self._longest_side:
            small = image.copy()
            small.thumbnail((side, side))
            small.save(file, "JPEG", quality=85)
        elif suffix == ".jpg":
            image.save(file, "JPEG", quality=95, subsampling=0)
        else:
            image.save(file, "PNG")
        return ImageFile(file.getvalue(), suffix)


def draw_box(image: Image.Image, box: Box | None) -> Image.Image:
    """Around the box, so that it hides nothing of what is inside. Returns the same image."""
    if box:
        pen = max(2, round(max(image.size) / 300))
        for colour, width in ("black", 2 * pen), ("yellow", pen):
            corners = (
                box.x - width,
                box.y - width,
                box.x + box.width + width - 1,
                box.y + box.height + width - 1,
            )
            ImageDraw.Draw(image).rectangle(corners, outline=colour, width=width)
    return image


def require_images(findings: Findings) -> None:
    if len(findings) and not any(map(findings.catalogue.thumbnail, findings.rows)):
        raise ReidError("None of these items has an image; export their sightings as csv instead.")


def _source(item: Item) -> tuple[str, str]:
    return str(item.path), item.sha256 or ""


def _inspect(data: bytes, path: Path) -> tuple[str, bool]:
    """The suffix for its crops, and whether any program shows the file as the tiles do."""
    try:
        image = Image.open(io.BytesIO(data), formats=FORMATS)
        upright = image.getexif().get(ExifTags.Base.Orientation, 1) == 1
    except Exception as error:  # Pillow answers broken files with any kind of error.
        raise Unreadable(path, "the image is damaged") from error
    plain = image.format in _SUFFIXES and image.mode in ("RGB", "L")
    return _SUFFIXES.get(image.format or "", ".png"), (
        plain and upright and not image.has_transparency_data
    )
