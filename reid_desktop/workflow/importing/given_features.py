"""Taking in a source that brings its own features. Its images, if any, only give thumbnails."""

import dataclasses
from collections.abc import Sequence
from functools import partial

import numpy as np
import xxhash
from msgspec.structs import replace

from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.items import Batch, FeatureKind, Item, Source
from reid_desktop.domain.progress import Progress
from reid_desktop.features import workers
from reid_desktop.features.extraction import PendingItem, Recipe
from reid_desktop.importers.arrays import BLOCK_VALUES
from reid_desktop.importers.source import ParsedSource
from reid_desktop.workflow.importing.extracting import extract_all
from reid_desktop.workflow.importing.intake import Intake
from reid_desktop.workflow.importing.mixing import require_one_model
from reid_desktop.workflow.importing.pictures import PictureReader

BATCH_ITEMS = 5000
BYTES_BESIDE_FEATURES = 1200
ARRAYS = Source("Features", "features")
"""Of the items that a program adds with no file."""


def import_features(
    source: ParsedSource, intake: Intake, progress: Progress, *, same_model: bool = False
) -> None:
    assert source.features is not None
    total, width = source.features.shape
    kind = FeatureKind("given", (width,))
    dtype = np.dtype(np.float16 if source.features.dtype == np.float16 else np.float32)
    intake.expect(kind, total, width * dtype.itemsize + BYTES_BESIDE_FEATURES)
    if not same_model:
        require_one_model(intake.before, source.features)
    thumbnailer = _Thumbnailer(progress)
    step = min(BATCH_ITEMS, BLOCK_VALUES // width)
    for first in range(0, total, step):
        progress("Adding features", first, total)
        items = [
            i if i.source else replace(i, source=ARRAYS) for i in source.items[first : first + step]
        ]
        values = np.array(source.features[first : first + step], dtype, order="C")
        # A key that was made up says nothing, so the row's place stands in for it.
        names = (i.key if source.named else f"{first + n} {i.role}" for n, i in enumerate(items))
        prints = [
            xxhash.xxh3_64_intdigest(name.encode(errors="surrogatepass") + row.tobytes())
            for name, row in zip(names, values.astype(np.float32, copy=False), strict=True)
        ]
        pictured = [n for n, item in enumerate(items) if item.path and not intake.knows(prints[n])]
        thumbnails = thumbnailer.complete(items, pictured, first, total)
        intake.take(Batch(kind, items, prints, values, thumbnails))
    intake.report.notes += thumbnailer.notes()


def in_column_order(source: ParsedSource, names: Sequence[str]) -> ParsedSource:
    """With its features in the order of `names`, the headers of those that a session has."""
    if source.features is None or not (names and source.feature_names):
        return source
    if odd := set(names) ^ set(source.feature_names):
        raise ReidError(f"Only one of this table and the session has the feature {min(odd)!r}.")
    place = {name: place for place, name in enumerate(source.feature_names)}
    features = source.features[:, [place[name] for name in names]]
    return dataclasses.replace(source, features=features, feature_names=names)


class _Thumbnailer:
    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._missing, self._first_missing = 0, ""

    def complete(self, items: list[Item], places: list[int], done: int, total: int) -> list[bytes]:
        """A thumbnail for each item. Those at `places` are updated with what their files say."""
        thumbnails = [b""] * len(items)
        if not places:
            return thumbnails

        def failed(entry: PendingItem, reason: str) -> None:
            items[entry.row] = replace(items[entry.row], path=None)
            self._missing += 1
            self._first_missing = self._first_missing or f"{entry.item.path}: {reason}"

        waiting = partial(self._progress, "Adding features", done, total)
        with workers.local(waiting) as local:
            reader = PictureReader(lambda _: True, failed, self._progress, local)
            tasks = reader.tasks((place, items[place]) for place in places)
            for result in extract_all(Recipe(built_in=False), tasks, local):
                waiting()
                for failure in result.failures:
                    failed(*failure)
                for entry, thumbnail in zip(result.entries, result.thumbnails, strict=True):
                    items[entry.row], thumbnails[entry.row] = entry.item, thumbnail
        return thumbnails

    def notes(self) -> list[str]:
        if not self._missing:
            return []
        return [f"Items added without their image: {self._missing:,} ({self._first_missing})."]
