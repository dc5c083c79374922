"""Describing a session's items again with another model. Rows stay, and so do all decisions."""

from collections.abc import Generator, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from reid_desktop.domain.arrays import Floats
from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.log import Setting
from reid_desktop.domain.progress import Progress
from reid_desktop.features.extraction import PendingItem, Recipe, SourceImage, check_preset
from reid_desktop.features.workers import Workers
from reid_desktop.importers.source import ImportOptions, OptionNeeded
from reid_desktop.storage.catalogue import Catalogue
from reid_desktop.storage.record import Header, Record
from reid_desktop.storage.shard import Shard
from reid_desktop.workflow.importing.extracting import extract_all, start_workers
from reid_desktop.workflow.importing.intake import changing_gallery
from reid_desktop.workflow.importing.pictures import TASK_ITEMS, PictureReader
from reid_desktop.workflow.importing.recipes import choose_recipe
from reid_desktop.workflow.workspace import Workspace

STAGE = "Describing images"


def describe_again(
    workspace: Workspace,
    model: Path | str | None,
    progress: Progress,
    *,
    preset: str | None = None,
    join: bool = False,
    use_tiles: bool = False,
) -> None:
    """Until session.h5 is replaced, a failure leaves the session as it was."""
    workspace.require_writable()
    workspace.require_items()
    recipe = choose_recipe(ImportOptions(model=model, preset=preset, join=join), None, {})
    store = workspace.store
    with changing_gallery(store):
        workspace.refresh()
        if recipe.kind == workspace.catalogue.kind:
            raise ReidError(f"{store.path} is described in this way already.")
        store.require_space(len(workspace.catalogue) * recipe.bytes_each)
        epoch = store.record.header.epoch + 1
        remembered = {"model": str(recipe.model.path)} if recipe.model else {}
        events = [*workspace.log.events, Setting("import", remembered)]
        try:
            described = _Describer(workspace.catalogue, recipe, use_tiles, progress).shards()
            with closing(described):
                shards = [store.write_shard(s.arrays, epoch, n) for n, s in enumerate(described)]
            progress("Learning from the verdicts", 0, 1)
            workspace.restart_from(Record(Header(epoch), events, store.record.erased), shards)
        finally:
            store.sweep()
        workspace.save()


class _Describer:
    def __init__(
        self, catalogue: Catalogue, recipe: Recipe, use_tiles: bool, progress: Progress
    ) -> None:
        self._catalogue, self._recipe, self._use_tiles = catalogue, recipe, use_tiles
        self._progress = progress
        self._done = 0
        self._lost: list[PendingItem] = []

    def shards(self) -> Generator[Shard]:
        with start_workers(None, bool(self._recipe.model), self._advance) as (crew, _):
            reader = PictureReader(self._is_unchanged, self._lose, self._progress, crew)
            self._check_preset(crew)
            for shard in self._catalogue.shards:
                rows = range(self._done, self._done + shard.size)
                yield shard.with_features(self._features(rows, reader, crew), self._recipe.kind)

    def _features(self, rows: range, reader: PictureReader, crew: Workers) -> Floats:
        found: dict[int, Floats] = {}
        for result in extract_all(self._recipe, self._tasks(rows, reader), crew):
            for entry, reason in result.failures:
                raise ReidError(f"Cannot describe {entry.item.key}: {reason}.")
            found.update(zip((e.row for e in result.entries), result.features, strict=True))
            self._advance(len(result.entries))
        return np.stack([found[row] for row in rows])

    def _tasks(self, rows: range, reader: PictureReader) -> Iterator[list[SourceImage]]:
        items = [(row, self._catalogue.item(row)) for row in rows]
        for _, item in items:
            if not item.path:
                raise ReidError(f"{item.key} came as features, with no image to describe again.")
        yield from reader.tasks(items)
        while self._lost:
            yield [self._tile(self._lost.pop().row) for _ in self._lost[:TASK_ITEMS]]

    def _check_preset(self, crew: Workers) -> None:
        rows = range(0, len(self._catalogue), 1 + len(self._catalogue) // TASK_ITEMS)
        tiles = [self._tile(row) for row in rows if self._catalogue.thumbnail(row)]
        if self._recipe.model and tiles:
            list(crew.in_order(partial(check_preset, self._recipe.model), [tiles], lambda _: []))

    def _tile(self, row: int) -> SourceImage:
        item = replace(self._catalogue.item(row), box=None)
        return SourceImage(self._catalogue.thumbnail(row), [PendingItem(row, item, 0)])

    def _is_unchanged(self, entry: PendingItem) -> bool:
        is_same = entry.item.sha256 == self._catalogue.item_as_imported(entry.row).sha256
        if not is_same:
            self._lose(entry, "it has changed since its import")
        return is_same

    def _lose(self, entry: PendingItem, reason: str) -> None:
        if not self._use_tiles:
            trouble = f"Cannot read {entry.item.path}: {reason}"
            raise OptionNeeded(f"{trouble}. Relink it, or to use its small tile", "use_tiles")
        self._lost.append(entry)

    def _advance(self, count: int = 0) -> None:
        self._done += count
        self._progress(STAGE, self._done, len(self._catalogue))
