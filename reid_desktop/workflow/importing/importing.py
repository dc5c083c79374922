"""An import from start to end, as a job beside review."""

import hashlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from msgspec import structs
from numpy.typing import ArrayLike

from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.items import Box, Item, Role, crop_key
from reid_desktop.domain.names import folded
from reid_desktop.domain.progress import Progress, silent
from reid_desktop.domain.subjects import Subject
from reid_desktop.features.extraction import Recipe
from reid_desktop.features.files import file_sha256
from reid_desktop.importers.arrays import checked_features, given_items
from reid_desktop.importers.dispatch import read_source
from reid_desktop.importers.footage import from_source
from reid_desktop.importers.source import ImportOptions, ParsedSource
from reid_desktop.storage.catalogue import Catalogue
from reid_desktop.workflow.importing.differences import Comparison
from reid_desktop.workflow.importing.extracting import PictureImport
from reid_desktop.workflow.importing.given_features import import_features, in_column_order
from reid_desktop.workflow.importing.intake import ImportReport, Intake, changing_gallery
from reid_desktop.workflow.importing.pictures import fingerprint
from reid_desktop.workflow.importing.recipes import ABOUT_MOTION, choose_detector, choose_recipe
from reid_desktop.workflow.jobs import Job, Snapshot
from reid_desktop.workflow.learned.learner import Refit
from reid_desktop.workflow.patterns import MOST_PHOTOS
from reid_desktop.workflow.review.encounters import gather_by_time
from reid_desktop.workflow.scans import Scan, as_settings, remembered_scans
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


T = TypeVar("T")

_FIELD_OF = {
    "keys": "key",
    "cameras": "camera",
    "times": "time",
    "tracks": "track",
    "identities": "identity",
    "truth": "truth",
}


class GalleryJob(Job[T]):
    """Stores items as they come, so the session takes in what was stored however the job ends."""

    def __init__(self, workspace: Workspace) -> None:
        workspace.require_writable()
        super().__init__(workspace)
        self._store = workspace.store
        self._remembered: dict[str, Any] = dict(workspace.log.settings.get("import", {}))
        self._to_remember: dict[str, Any] = {}
        self._time_zone: str | None = None
        self._subject: Subject | None = None
        self._scans: dict[str, Scan] = {}
        self._refit: Refit | None = None
        self._held = ExitStack()
        self._held.enter_context(changing_gallery(self._store))

    def _release(self) -> None:
        with self._held:
            self._take_in()

    def _take_in(self) -> None:
        """On the session's thread."""
        refit, self._refit = self._refit, None
        try:
            if self._to_remember:
                self._workspace.remember("import", self._to_remember)
            self._workspace.refresh(refit)
        finally:
            if refit:
                refit.discard()
        self._remember_scans()
        if self._subject and len(self._workspace.catalogue):
            self._workspace.remember("subject", self._subject)
        if self._time_zone:
            set_time_zone(self._workspace, self._time_zone)
        settle_time_zone(self._workspace)

    def _remember_scans(self) -> None:
        for name, value in as_settings(self._scans).items():
            self._workspace.remember(name, value)
        self._scans = {}

    def _add(
        self, source: Path, progress: Progress, *, restore_erased: bool = False, **options: Any
    ) -> ImportReport:
        asked = ImportOptions.of(options)
        self._subject = asked.subject
        asked = replace(asked, subject=asked.subject or self.snapshot.subject)
        progress("Looking at the source", 0, 1)
        read = read_source(source, asked)
        if asked.at is not None and not (asked.camera or asked.start):
            read = replace(read, items=[self._in_known_recording(item) for item in read.items])
        if read.features is not None and (asked.model or asked.detector):
            raise ReidError(f"{source} brings its own features, so it takes no model or detector.")
        comparison = Comparison(self.snapshot, {*read.columns, *["role"] * bool(asked.role)})
        with self._taking_in(progress, restore_erased=restore_erased) as intake:
            intake.on_known = comparison.compare
            intake.report.skipped += read.skipped
            intake.report.notes += read.notes
            if read.format == "video":
                self._time_zone = asked.time_zone  # Its first recordings may be reviewed early.
                self._add_footage(read, asked, intake, progress, again=restore_erased)
            elif read.features is None:
                self._add_pictures(read, asked, intake, progress)
            else:
                read = in_column_order(read, self._remembered.get("feature_names", ()))
                import_features(read, intake, progress, same_model=asked.same_model)
                if read.feature_names:
                    self._to_remember = {"feature_names": list(read.feature_names)}
        self._time_zone = asked.time_zone
        intake.report.differences = comparison.differences
        intake.report.notes += comparison.notes()
        times = Catalogue(self._store.shards).column("time", np.float64)[len(intake.before) :]
        if untimed := int(np.isnan(times).sum()):
            intake.report.notes.append(f"Items without a time: {untimed:,} of {len(times):,}.")
        return intake.report

    def _in_known_recording(self, item: Item) -> Item:
        """A frame of a recording that the session has takes that source's camera and clock."""
        catalogue = self.snapshot.catalogue
        for code, source in enumerate(catalogue.sources):
            if source.kind == "recording" and source.path == str(item.path):
                first = catalogue.item_as_imported(int(np.argmax(catalogue.source_codes == code)))
                return from_source(item, first.source or source)
        return item

    def _add_pictures(
        self, source: ParsedSource, options: ImportOptions, intake: Intake, progress: Progress
    ) -> None:
        recipe = self._recipe(options, intake, len(source.items))
        if options.detector:
            if not (detector := choose_detector(options)):
                raise ReidError("Motion cannot be seen in photos; use the detector yolox or detr.")
            recipe = replace(recipe, detector=detector)
        PictureImport(source, recipe, intake, progress).run(options.scheduler)

    def _add_footage(
        self,
        source: ParsedSource,
        options: ImportOptions,
        intake: Intake,
        progress: Progress,
        *,
        again: bool,
    ) -> None:
        from reid_desktop.workflow.importing.recording_search import Search
        from reid_desktop.workflow.importing.searching import FootageImport

        def saved(scans: dict[str, Scan], goes_on: bool) -> None:
            self._scans |= scans
            if goes_on and self.beside_review:
                self._prepare_refit(silent)
                self._meanwhile(take_in)
            elif goes_on:
                self._meanwhile(self._remember_scans)

        def take_in() -> None:
            self._take_in()
            self.snapshot = Snapshot(self._workspace)

        detector, recipe = (
            choose_detector(options),
            self._recipe(options, intake, 0),
        )
        intake.report.notes += [] if detector else [ABOUT_MOTION]
        scans = remembered_scans(self.snapshot.log.settings)
        if again:
            scans = {sha256: scan.forgotten() for sha256, scan in scans.items()}
        search = FootageImport(Search(detector, options), recipe, intake, scans, saved)
        search.run(source.footage, progress)
        if detector and source.items:
            photos = PictureImport(source, replace(recipe, detector=detector), intake, progress)
            photos.run(options.scheduler)
        elif source.items:
            intake.report.notes.append(
                f"Photos left out, as they show no motion: {len(source.items):,}."
            )

    def _recipe(self, options: ImportOptions, intake: Intake, items: int) -> Recipe:
        recipe = choose_recipe(options, intake.kind, self._remembered)
        intake.expect(recipe.kind, items, recipe.bytes_each)
        if recipe.model:
            self._to_remember = {"model": str(recipe.model.path)}
        return recipe

    def _prepare_refit(self, progress: Progress) -> None:
        """For what has been stored since the snapshot."""
        catalogue, known = Catalogue(self._store.shards), len(self.snapshot.catalogue)
        if len(catalogue) > known:
            before = self.snapshot.learned if known else None
            embedding, index = (before.embedding, before.index) if before else (None, None)
            self._refit = Refit(self._store, catalogue, embedding, index, progress)
            basis = self.snapshot.basis_with(catalogue, self._refit.embedding)
            self._refit.adapt(basis, before.adapted if before else None, progress)

    @contextmanager
    def _taking_in(self, progress: Progress, *, restore_erased: bool = False) -> Iterator[Intake]:
        intake = Intake(self._store, restore_erased=restore_erased)
        try:
            yield intake
        except BaseException:
            progress = silent  # What was done before a cancel is kept.
            raise
        finally:
            intake.finish()
            if intake.report.added:
                self._prepare_refit(progress)
                catalogue = Catalogue(self._store.shards)
                intake.report.notes += name_warnings(catalogue, intake.report.added)
                intake.report.notes += self._refit.notes if self._refit else []


class ImportJob(GalleryJob[ImportReport]):
    """Adds what is new in a folder, table, recording or feature file."""

    def __init__(self, workspace: Workspace, source: Path, **options: Any) -> None:
        super().__init__(workspace)
        self._source, self._options = source, options

    def _work(self, progress: Progress) -> ImportReport:
        return self._add(self._source, progress, **self._options)

    def commit(self) -> ImportReport:
        """Encounters go by times that are known only once the session has taken the photos in."""
        report, workspace = super().commit(), self._workspace
        size = len(workspace.catalogue)
        if gap := self._options.get("encounter_gap"):
            report.notes.append(
                gather_by_time(workspace, np.arange(size - report.added, size), gap)
            )
        if workspace.subject == "animals" and size > MOST_PHOTOS:
            report.notes.append(f"Only the first {MOST_PHOTOS:,} photos' markings are matched.")
        return report


class ProbeImportJob(GalleryJob[str]):
    """Gives the key of one crop, whether it is new or the session had it already.

    A picture given as bytes was pasted, and is kept with its item. A video is cut `at` a second.
    """

    def __init__(
        self,
        workspace: Workspace,
        picture: Path | bytes,
        box: Box | None,
        camera: str | None,
        at: float | None = None,
    ) -> None:
        super().__init__(workspace)
        self._picture, self._box, self._camera, self._at = picture, box, camera, at

    def _work(self, progress: Progress) -> str:
        picture, box, camera = self._picture, self._box, self._camera
        if isinstance(picture, Path):
            options: dict[str, Any] = {
                "format": "image" if self._at is None else None,
                "at": self._at,
                "role": "probe",
                "box": box,
                "camera": camera,
            }
            report, sha256 = self._add(picture, progress, **options), file_sha256(picture)
            (item,) = read_source(picture, ImportOptions.of(options)).items
        else:
            sha256 = hashlib.sha256(picture).hexdigest()
            pasted, picture = picture, Path(f"pasted-{sha256[:8]}.png")
            item = Item(
                crop_key(picture.name, box), "probe", picture, camera, box=box, pasted=pasted
            )
            with self._taking_in(progress) as intake:
                self._add_pictures(ParsedSource("image", [item]), ImportOptions(), intake, progress)
            report = intake.report
        catalogue = Catalogue(self._store.shards)
        row = catalogue.row_with(fingerprint(structs.replace(item, sha256=sha256)))
        if row is None:
            reason = (
                report.skipped[0].reason if report.skipped else "it was erased from the session"
            )
            raise ReidError(f"Cannot search for {picture}: {reason}.")
        return catalogue.key(row)


class ArrayImportJob(GalleryJob[ImportReport]):
    """Adds an item for each row of an array of features."""

    def __init__(
        self,
        workspace: Workspace,
        features: ArrayLike,
        role: Role | Sequence[Role],
        *,
        same_model: bool = False,
        **columns: Collection[Any] | None,
    ) -> None:
        if unknown := columns.keys() - _FIELD_OF.keys():
            raise ReidError(f"The columns are {', '.join(_FIELD_OF)}, not {min(unknown)!r}.")
        values = checked_features(features, "The features")
        given = {_FIELD_OF[name]: cells for name, cells in columns.items() if cells is not None}
        given["role"] = [role] * len(values) if isinstance(role, str) else role
        before = len(workspace.catalogue)
        items = given_items(len(values), given, "The features", lambda row: str(before + row))
        self._source = ParsedSource("features", items, values, named="key" in given)
        self._same_model = same_model
        super().__init__(workspace)

    def _work(self, progress: Progress) -> ImportReport:
        with self._taking_in(progress) as intake:
            intake.renames = not self._source.named  # The caller goes on to use its own keys.
            import_features(self._source, intake, progress, same_model=self._same_model)
        return intake.report
