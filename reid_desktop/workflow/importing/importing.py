"""An import from start to end. It touches only the store, so it can run beside review."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.items import Box, Item, Role
from reid_desktop.domain.names import folded
from reid_desktop.domain.progress import Progress, silent
from reid_desktop.features.files import file_sha256
from reid_desktop.importers.arrays import checked_features, given_items
from reid_desktop.importers.dispatch import read_source
from reid_desktop.importers.source import ImportOptions, ParsedSource
from reid_desktop.storage.catalogue import Catalogue
from reid_desktop.workflow.importing.extracting import PictureImport
from reid_desktop.workflow.importing.given_features import import_features, in_column_order
from reid_desktop.workflow.importing.intake import ImportReport, Intake, changing_gallery
from reid_desktop.workflow.importing.pictures import fingerprint
from reid_desktop.workflow.importing.recipes import choose_recipe
from reid_desktop.workflow.learned.embedding import current_embedding
from reid_desktop.workflow.learned.stored_index import current_index
from reid_desktop.workflow.settings import set_time_zone, settle_time_zone
from reid_desktop.workflow.workspace import Workspace


def name_warnings(catalogue: Catalogue, added: int) -> Iterator[str]:
    """A note on the first case of each kind among the last `added` items."""
    codes, names = catalogue.imported_names
    tracks, track_names = catalogue.tracks
    named = np.flatnonzero(codes >= 0)
    new = named[named >= len(catalogue) - added]

    first_spelling = {folded(name): name for name in reversed(names)}
    for name in (names[code] for code in np.unique(codes[new])):
        if (other := first_spelling[folded(name)]) != name:
            yield f"{other!r} and {name!r} are two identities; merge them if they are one."
            break

    first_name = np.full(len(track_names), len(names))
    tracked = named[tracks[named] >= 0]
    np.minimum.at(first_name, tracks[tracked], codes[tracked])
    new = new[tracks[new] >= 0]
    for row in new[codes[new] != first_name[tracks[new]]][:1]:
        yield (
            f"{names[first_name[tracks[row]]]!r} and {names[codes[row]]!r} are one identity, "
            f"since both are in {track_names[tracks[row]]}; split them if they are two."
        )


_FIELD_OF = {
    "keys": "key",
    "cameras": "camera",
    "times": "time",
    "tracks": "track",
    "identities": "identity",
    "truth": "truth",
}


class Importer:
    def __init__(self, workspace: Workspace) -> None:
        workspace.require_writable()
        self._store = workspace.store
        self._remembered: dict[str, Any] = dict(workspace.log.settings.get("import", {}))
        self._learned: dict[str, Any] = {}
        self._time_zone: str | None = None

    def add(
        self,
        source: Path,
        progress: Progress = silent,
        *,
        restore_erased: bool = False,
        **options: Any,
    ) -> ImportReport:
        asked = ImportOptions.of(options)
        progress("Looking at the source", 0, 1)
        read = read_source(source, asked)
        if read.features is not None and asked.model:
            raise ReidError(f"{source} brings its own features, so it takes no model.")
        with self._taking_in(progress, restore_erased=restore_erased) as intake:
            intake.report.skipped += read.skipped
            intake.report.notes += read.notes
            if read.features is None:
                self._add_pictures(read, asked, intake, progress)
            else:
                read = in_column_order(read, self._remembered.get("feature_names", ()))
                import_features(read, intake, progress, same_model=asked.same_model)
                if read.feature_names:
                    self._learned = {"feature_names": list(read.feature_names)}
        self._time_zone = asked.time_zone
        if intake.report.known and (asked.folders or asked.role or asked.camera):
            intake.report.notes.append(
                "Items that the session had already keep their role, camera and identity."
            )
        return intake.report

    def add_probe(
        self, picture: Path, box: Box | None, camera: str | None, progress: Progress
    ) -> str:
        """The key of this crop, whether it is new or the session had it already."""
        report = self.add(picture, progress, format="image", role="probe", box=box, camera=camera)
        catalogue = Catalogue(self._store.shards)
        row = catalogue.row_with(fingerprint(Item("", box=box, sha256=file_sha256(picture))))
        if row is None:
            reason = (
                report.skipped[0].reason if report.skipped else "it was erased from the session"
            )
            raise ReidError(f"Cannot search for {picture}: {reason}.")
        return catalogue.key(row)

    def add_features(
        self,
        features: ArrayLike,
        role: Role | Sequence[Role],
        progress: Progress,
        *,
        same_model: bool = False,
        **columns: Collection[Any] | None,
    ) -> ImportReport:
        if unknown := columns.keys() - _FIELD_OF.keys():
            raise ReidError(f"The columns are {', '.join(_FIELD_OF)}, not {min(unknown)!r}.")
        values = checked_features(features, "The features")
        given = {_FIELD_OF[name]: cells for name, cells in columns.items() if cells is not None}
        given["role"] = [role] * len(values) if isinstance(role, str) else role
        before = len(Catalogue(self._store.shards))
        items = given_items(len(values), given, "The features", lambda row: str(before + row))
        source = ParsedSource("features", items, values, named="key" in given)
        with self._taking_in(progress) as intake:
            intake.renames = not source.named  # The caller goes on to use the keys that it gave.
            import_features(source, intake, progress, same_model=same_model)
        return intake.report

    def hand_over(self, workspace: Workspace) -> None:
        """On the session's own thread: take in whatever was stored."""
        if self._learned:
            workspace.remember("import", self._learned)
        workspace.refresh()
        if self._time_zone:
            set_time_zone(workspace, self._time_zone)
        settle_time_zone(workspace)

    def _add_pictures(
        self, source: ParsedSource, options: ImportOptions, intake: Intake, progress: Progress
    ) -> None:
        recipe = choose_recipe(options, intake.kind, self._remembered)
        intake.expect(recipe.kind, len(source.items), recipe.bytes_each)
        if recipe.model:
            self._learned = {"model": str(recipe.model.path)}
        PictureImport(source, recipe, intake, progress).run(options.scheduler)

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
                    intake.report.notes += name_warnings(catalogue, intake.report.added)
                    embedding = current_embedding(self._store, catalogue, progress)
                    current_index(self._store, embedding, progress)
