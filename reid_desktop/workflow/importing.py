"""An import from start to end. It touches only the store, so it can run beside review."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import xxhash
from numpy.typing import ArrayLike

from reid_desktop.domain.items import Batch, FeatureKind, Item, Role
from reid_desktop.domain.progress import Progress, silent
from reid_desktop.features.extraction import Recipe
from reid_desktop.importers.detection import read_source
from reid_desktop.importers.source import ImportOptions
from reid_desktop.storage.catalogue import Catalogue
from reid_desktop.workflow.embedding import current_embedding
from reid_desktop.workflow.extracting import import_pictures
from reid_desktop.workflow.intake import ImportReport, Intake, changing_gallery
from reid_desktop.workflow.stored_index import current_index
from reid_desktop.workflow.workspace import Workspace


class Importer:
    def __init__(self, workspace: Workspace) -> None:
        workspace.require_writable()
        self._store = workspace.store
        self._remembered: dict[str, Any] = dict(workspace.log.settings.get("import", {}))

    def add(
        self,
        source: Path,
        progress: Progress = silent,
        *,
        restore_erased: bool = False,
        **options: Any,
    ) -> ImportReport:
        asked = ImportOptions(**options)
        progress("Looking at the source", 0, 1)
        read = read_source(source, asked)
        with self._taking_in(progress, restore_erased=restore_erased) as intake:
            intake.report.skipped += read.skipped
            intake.report.notes += read.notes
            import_pictures(read, Recipe(), intake, asked.scheduler, progress)
        return intake.report

    def add_features(
        self,
        features: ArrayLike,
        role: Role | Sequence[Role],
        progress: Progress,
        **columns: Any,
    ) -> ImportReport:
        values = np.asarray(features, dtype=np.float32)
        kind = FeatureKind("given", (values.shape[1],))
        fields = {"keys": "key", "cameras": "camera", "tracks": "track", "identities": "identity"}
        given = {
            fields.get(name, name): cells for name, cells in columns.items() if cells is not None
        }
        given.setdefault("key", range(len(values)))
        given["role"] = [role] * len(values) if isinstance(role, str) else role
        with self._taking_in(progress) as intake:
            intake.expect(kind, len(values), values[0].nbytes)
            for first in range(0, len(values), 20_000):
                rows = range(first, min(first + 20_000, len(values)))
                texts: Any = [
                    {f: str(c[r]) for f, c in given.items() if c[r] is not None} for r in rows
                ]
                items = [Item(**text) for text in texts]
                prints = [
                    xxhash.xxh3_64_intdigest(i.key.encode() + values[r].tobytes())
                    for i, r in zip(items, rows, strict=True)
                ]
                intake.take(Batch(kind, items, prints, values[rows], [b""] * len(rows)))
        return intake.report

    def hand_over(self, workspace: Workspace) -> None:
        """On the session's own thread: take in whatever was stored."""
        if self._remembered:
            workspace.remember("import", self._remembered)
        workspace.refresh()

    @contextmanager
    def _taking_in(self, progress: Progress, *, restore_erased: bool = False) -> Iterator[Intake]:
        with changing_gallery(self._store):
            intake = Intake(self._store, restore_erased=restore_erased)
            try:
                yield intake
            except BaseException:
                progress = silent  # What was done before a cancel is kept.
                raise
            finally:
                intake.finish()
                if intake.report.added:
                    # Done here so that review need not wait for it.
                    catalogue = Catalogue(self._store.shards)
                    embedding = current_embedding(self._store, catalogue, progress)
                    current_index(self._store, embedding, progress)
