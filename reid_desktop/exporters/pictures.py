"""Items' images at full size, or their thumbnails where the originals are gone or changed."""

import hashlib
import io
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import Literal, NamedTuple

from PIL import ExifTags, Image

from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.items import Item
from reid_desktop.domain.progress import Progress, watched
from reid_desktop.exporters.findings import Findings, Sighting, remarks
from reid_desktop.features.files import Unreadable, file_sha256, is_video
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
        self, findings: Findings, *, jpeg_only: bool = False, longest_side: int | None = None
    ) -> None:
        self._catalogue, self._redaction = findings.catalogue, findings.redaction
        self._jpeg_only, self._longest_side = jpeg_only, longest_side
        self.origins: Counter[Origin] = Counter()

    def of(
        self, sightings: Iterable[Sighting], progress: Progress
    ) -> Iterator[tuple[Sighting, ImageFile]]:
        """In the order of their sources, so that each file is read and each frame decoded once."""
        ordered = sorted(sightings, key=lambda s: (self._source(s), s.item.frame or 0))
        groups = groupby(ordered, self._source)
        pictures = (p for _, group in groups for p in self._from_one_file(list(group), progress))
        pairs = zip(ordered, pictures, strict=True)
        for sighting, picture in watched(pairs, "Writing images", len(ordered), progress):
            self.origins[picture.origin] += 1
            yield sighting, picture

    def notes(self) -> tuple[str, ...]:
        counts = {
            "Thumbnails that stand in for missing or changed originals": self.origins["thumbnail"],
            "Items without an image": self.origins["none"],
        }
        return remarks(counts)

    def _source(self, sighting: Sighting) -> tuple[str, str]:
        item = self._catalogue.item(sighting.row)
        return str(item.path), item.sha256 or ""

    def _from_one_file(self, sightings: list[Sighting], progress: Progress) -> Iterator[ImageFile]:
        items, done = [self._catalogue.item(sighting.row) for sighting in sightings], 0
        if (path := items[0].path) and items[0].sha256:
            cut = (
                self._video(path, sightings, progress)
                if is_video(path)
                else self._image(path, items)
            )
            with suppress(Unreadable):
                for picture in cut:
                    done += 1
                    yield picture
        for sighting in sightings[done:]:
            thumbnail = self._catalogue.thumbnail(sighting.row)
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
                yield ImageFile(self._redaction.image(data), suffix)
            else:
                image = image or decode(data, path, least_side)[0]
                yield self._encoded(crop(image, item.box, path)[0], written)

    def _video(
        self, path: Path, sightings: list[Sighting], progress: Progress
    ) -> Iterator[ImageFile]:
        from reid_desktop.features.video import Video

        if file_sha256(path, progress) != sightings[0].item.sha256:
            return
        with Video(path) as video:
            for sighting in sightings:
                frame = video.frame_of(sighting.item, self._catalogue.thumbnail(sighting.row))
                yield self._encoded(crop(frame.image(), sighting.item.box, path)[0], ".jpg")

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


def require_images(findings: Findings) -> None:
    if len(findings) and not any(map(findings.catalogue.thumbnail, findings.rows)):
        raise ReidError("None of these items has an image; export their sightings as csv instead.")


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
