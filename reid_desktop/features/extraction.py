"""From a file's bytes to features and thumbnails: the work that is spread over cores."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import xxhash
from msgspec.structs import replace
from PIL import Image

from reid_desktop.domain.arrays import Floats
from reid_desktop.domain.items import Batch, FeatureKind, Item, crop_key
from reid_desktop.features import descriptor, images
from reid_desktop.features.files import Unreadable
from reid_desktop.features.network import DeepModel

if TYPE_CHECKING:  # OpenCV is slow to load, and most imports do without it.
    from reid_desktop.features.detection import Detector


class PendingItem(NamedTuple):
    row: int
    """The item's place in its source."""
    item: Item
    fingerprint: int


class SourceImage(NamedTuple):
    """An image file's bytes, with the items to cut from it; or one crop of a video, already cut."""

    content: bytes | Image.Image
    entries: list[PendingItem]


class Failure(NamedTuple):
    entry: PendingItem
    reason: str


@dataclass
class Extracted:
    entries: list[PendingItem] = field(default_factory=list)
    thumbnails: list[bytes] = field(default_factory=list)
    features: Floats = field(default_factory=lambda: np.empty((0, 0), np.float16))
    failures: list[Failure] = field(default_factory=list)

    def batch(self, kind: FeatureKind) -> Batch:
        _, items, fingerprints = zip(*self.entries, strict=True)
        return Batch(kind, items, fingerprints, self.features, self.thumbnails)


@dataclass(frozen=True)
class Recipe:
    """What describes a crop. With neither part, only thumbnails are made."""

    model: DeepModel | None = None
    built_in: bool = True
    detector: "Detector | None" = None
    """What boxes the subjects of a photo that comes without a box."""

    @property
    def kind(self) -> FeatureKind:
        if not self.model:
            return descriptor.KIND
        blocks, models = (self.model.width,), (self.model.signature,)
        if self.built_in:
            return FeatureKind("joined", blocks + descriptor.KIND.blocks, models)
        return FeatureKind("deep", blocks, models)

    @property
    def bytes_each(self) -> int:
        """About what an item takes on disk, with its thumbnail and working vector."""
        return 2 * self.kind.width + 6000


def extract(recipe: Recipe, pictures: Sequence[SourceImage]) -> Extracted:
    parts = [(recipe.model.preset.size, recipe.model.describe)] if recipe.model else []
    parts += [(descriptor.SIZE, descriptor.describe)] if recipe.built_in else []
    sizes = [size for size, _ in parts]
    enough = max([images.THUMBNAIL_SIDE, *map(max, sizes)])
    done, resized = Extracted(), []
    for picture in pictures:
        for entry, crop in _crops(picture, enough, done.failures, recipe.detector):
            done.entries.append(entry)
            done.thumbnails.append(images.thumbnail(crop))
            resized.append([crop.resize(size, Image.Resampling.BILINEAR) for size in sizes])
    if parts and resized:
        stacks = zip(parts, zip(*resized, strict=True), strict=True)
        done.features = np.hstack([describe(np.stack(crops)) for (_, describe), crops in stacks])
    return done


def cut_from_video(path: Path, entries: Sequence[PendingItem]) -> list[SourceImage | Failure]:
    """The crop of each item, by its timestamp."""
    from reid_desktop.features.video import Video

    crops: list[SourceImage | Failure] = []
    with Video(path) as video:
        for entry in entries:
            try:
                crop, box = images.crop(video.frame_of(entry.item).image(), entry.item.box, path)
            except Unreadable as error:
                crops.append(Failure(entry, error.reason))
            else:
                crops.append(SourceImage(crop, [entry._replace(item=replace(entry.item, box=box))]))
    return crops


def check_preset(model: DeepModel, pictures: Sequence[SourceImage]) -> None:
    size = model.preset.size
    crops = [crop.resize(size) for one in pictures for _, crop in _crops(one, max(size), [])]
    if crops:
        model.check_preset(np.array(crops))


def _crops(
    picture: SourceImage, enough: int, failures: list[Failure], detector: "Detector | None" = None
) -> Iterator[tuple[PendingItem, Image.Image]]:
    content, entries = picture
    if not isinstance(content, bytes):
        yield entries[0], content
        return
    path = entries[0].item.path
    assert path
    has_boxes = detector or any(entry.item.box for entry in entries)
    try:
        image, taken = images.decode(content, path, None if has_boxes else enough)
    except Unreadable as error:
        failures += (Failure(entry, error.reason) for entry in entries)
        return
    if detector:
        entries = _boxed(entries, image, detector, failures)
    for entry in entries:
        try:
            crop, box = images.crop(image, entry.item.box, path)
        except Unreadable as error:
            failures.append(Failure(entry, error.reason))
        else:
            item = replace(entry.item, box=box, time=entry.item.time or taken)
            yield entry._replace(item=item), crop


def _boxed(
    entries: list[PendingItem], image: Image.Image, detector: "Detector", failures: list[Failure]
) -> list[PendingItem]:
    """The first box takes the photo's fingerprint, so that no detector is run on it again."""
    boxed = [entry for entry in entries if entry.item.box]
    whole = [entry for entry in entries if not entry.item.box]
    boxes = detector.subjects(np.asarray(image)) if whole else []
    for entry in whole:
        row, item, fingerprint = entry
        if not boxes:
            failures.append(Failure(entry, f"no {detector.subject} were found in it"))
        # A name that was given for the photo is not that of whoever stands behind.
        is_of_one = item.identity or item.truth or item.track or item.encounter
        for number, box in enumerate(boxes[:1] if is_of_one else boxes):
            own = (
                xxhash.xxh3_64_intdigest(str(box).encode(), fingerprint) if number else fingerprint
            )
            boxed.append(PendingItem(row, replace(item, key=crop_key(item.key, box), box=box), own))
    return boxed
