"""`Session`: the one front through which the window, the commands and programs work."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from reid_desktop.domain.actions import BringBack, Kind, Note, Outcome, PassOver
from reid_desktop.domain.arrays import Ints
from reid_desktop.domain.ensemble import Proposal
from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.hashing import DEFAULT_BITS, DEFAULT_METHOD, Method
from reid_desktop.domain.items import Batch, Item, Role
from reid_desktop.domain.ledger import STATES
from reid_desktop.domain.log import Step
from reid_desktop.domain.progress import Progress, silent
from reid_desktop.domain.values import as_name, as_names
from reid_desktop.domain.verdicts import Decision, Disagreement, Verdict
from reid_desktop.learning.hashing.index import HashIndex
from reid_desktop.storage.catalogue import Catalogue, Items
from reid_desktop.storage.exported import is_session
from reid_desktop.storage.record import Record
from reid_desktop.storage.shard import shard_arrays
from reid_desktop.storage.stores import FolderStore, Store, open_store
from reid_desktop.workflow import erase, indexing, merge, settings, training
from reid_desktop.workflow.importing.importing import Importer
from reid_desktop.workflow.importing.intake import ImportReport
from reid_desktop.workflow.jobs import Snapshot
from reid_desktop.workflow.learned.embedding import Projection, embed
from reid_desktop.workflow.learned.ensemble import Ensemble, TrainingReport
from reid_desktop.workflow.learned.models import read_model
from reid_desktop.workflow.merge import MergeReport
from reid_desktop.workflow.review import (
    candidates,
    curation,
    history,
    judging,
    profiles,
    suggestions,
)
from reid_desktop.workflow.review.candidates import Candidate, Filters
from reid_desktop.workflow.review.proposals import automatic_ranker, waiting
from reid_desktop.workflow.summary import Summary, probe_rows, summarise
from reid_desktop.workflow.verify import Verification, verify
from reid_desktop.workflow.workspace import Workspace

if TYPE_CHECKING:
    from reid_desktop.workflow.export import ExportReport

Keys = str | Iterable[str]


class Session:
    """Items, the feedback log, and what was learned from it. For one thread at a time.

    Each call that decides something is on disk when it returns, and is one step to undo.
    """

    def __init__(self, store: Store, operator: str | None = None) -> None:
        self.path, self.read_only, self.recoveries = store.path, store.read_only, store.recoveries
        try:
            self._open: Workspace | None = Workspace(store, operator or settings.user_name())
        except BaseException:
            store.close()
            raise

    @classmethod
    def create(
        cls, path: Path | str, *, model: Path | str | None = None, operator: str | None = None
    ) -> Self:
        """`model` is a learned model to start from, as `export` wrote it."""
        record = Record(model=read_model(Path(model))) if model else Record()
        FolderStore.create(Path(path).absolute(), record)
        return cls.open(path, operator=operator)

    @classmethod
    def open(
        cls, path: Path | str, read_only: bool = False, *, operator: str | None = None
    ) -> Self:
        """Read-only opening works beside a writer, and on an exported session file."""
        return cls(open_store(Path(path).absolute(), read_only=read_only), operator)

    @classmethod
    def in_memory(
        cls, batch: Batch, space: Projection | None = None, *, learns: bool = True
    ) -> Self:
        """A throw-away session, for simulations. `space` replaces the fitted working space."""
        store = Store()
        store.shards.append(store.write_shard(shard_arrays(batch), epoch=0, place=0))
        if space:
            embed(store, Catalogue(store.shards), space, len(batch.items))
        session = cls(store, "simulated")
        session._workspace.learns = learns
        return session

    def close(self) -> None:
        workspace, self._open = self._open, None
        if workspace:
            workspace.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __fspath__(self) -> str:
        """An open session serves wherever the path of one is wanted."""
        return str(self.path)

    # Items

    def add(
        self,
        source: Path | str,
        *,
        progress: Progress = silent,
        restore_erased: bool = False,
        **options: Any,
    ) -> ImportReport:
        """Import what is new in a folder, manifest, feature file or other session."""
        if is_session(Path(source)):
            with Session.open(source, read_only=True) as other:
                return merge.absorb(
                    self._workspace,
                    other._workspace,
                    progress,
                    restore_erased=restore_erased,
                    same_model=options.get("same_model", False),
                )[0]
        with self._importing() as importer:
            return importer.add(Path(source), progress, restore_erased=restore_erased, **options)

    def add_features(
        self,
        features: ArrayLike,
        keys: Sequence[object] | None = None,
        cameras: Sequence[object] | None = None,
        role: Role | Sequence[Role] = "both",
        *,
        progress: Progress = silent,
        same_model: bool = False,
        **columns: Sequence[object] | None,
    ) -> ImportReport:
        """Add an item for each row. Further columns: `times`, `tracks`, `identities`, `truth`."""
        with self._importing() as importer:
            return importer.add_features(
                features,
                role,
                progress,
                same_model=same_model,
                keys=keys,
                cameras=cameras,
                **columns,
            )

    def importer(self) -> Importer:
        """For importing on another thread. Pass it to `adopt_import` however that ends."""
        return Importer(self._workspace)

    def adopt_import(self, importer: Importer) -> None:
        importer.hand_over(self._workspace)

    @property
    def catalogue(self) -> Catalogue:
        return self._workspace.catalogue

    def items(self, role: Role | None = None) -> Items:
        """In import order. Items whose role is `both` count as probes and as gallery."""
        return Items(self.catalogue, self.catalogue.rows(role))

    def item(self, key: str) -> Item:
        return self.catalogue.item(self._row(key))

    def cameras(self) -> list[str]:
        return list(self.catalogue.cameras.names)

    def time_range(self) -> tuple[datetime, datetime] | None:
        return self.catalogue.time_range()

    def summary(self) -> Summary:
        return summarise(self._workspace)

    # Review

    def rank(
        self,
        probe: str,
        top: int | None = 50,
        *,
        cameras: Iterable[str] | None = None,
        since: datetime | str | None = None,
        until: datetime | str | None = None,
        automatic: bool = False,
        exact: bool = False,
    ) -> list[Candidate]:
        """The best candidates first: one for each identity, and those passed over last.

        `automatic` ranks by the trained ensemble, if there is one, and ignores passing over.
        """
        workspace, row = self._workspace, self._row(probe)
        ranker_for = partial(automatic_ranker, workspace) if automatic else workspace.learner.ranker
        ranker = ranker_for(candidates.anchors_of(workspace, row), exact=exact)
        filters = Filters(cameras, since, until)
        return candidates.page(workspace, row, ranker, top, filters, sink_passed=not automatic)

    def count_candidates(self, probe: str, **filters: Any) -> int:
        """How long the whole ranking is, under the filters of `rank`."""
        return candidates.count_candidates(self._workspace, self._row(probe), Filters(**filters))

    def judge(
        self,
        probe: str,
        item: Keys,
        kind: Kind,
        *,
        overrule: bool = False,
        position: int | None = None,
    ) -> None:
        """Raises `Contradiction` if earlier verdicts imply otherwise, unless told to overrule."""
        row, items = self._row(probe), self._rows(item).tolist()
        with self._workspace.step() as draft:
            for other in items:
                judging.judge(draft, row, other, kind, overrule=overrule, position=position)

    def retract(self, probe: str, item: str) -> None:
        with self._workspace.step() as draft:
            judging.retract(draft, self._row(probe), self._row(item))

    def pass_over(self, probe: str, items: Keys) -> None:
        with self._workspace.step() as draft:
            draft.do(PassOver(self._row(probe), tuple(self._rows(items).tolist())))

    def bring_back(self, probe: str) -> None:
        with self._workspace.step() as draft:
            draft.do(BringBack(self._row(probe)))

    def count_passed_over(self, probe: str) -> int:
        return len(np.unique(self._workspace.ledger.passed_over(self._row(probe))))

    def likely_missed(self, probe: str) -> list[str]:
        """Passed-over items that the probe's matches have since made likely."""
        return self.catalogue.keys(candidates.likely_missed(self._workspace, self._row(probe)))

    def finish(self, probe: str, outcome: Outcome | None, looked_at: int = 0) -> None:
        """End a probe, or with None open it again."""
        with self._workspace.step() as draft:
            judging.finish(draft, self._row(probe), outcome, looked_at)

    def outcome(self, probe: str) -> Outcome | None:
        return STATES[int(self._workspace.ledger.states(self._rows(probe))[0])]

    def probe_rows(self) -> Ints:
        """The rows of the catalogue to review, ascending. A track, or a part of one, has one."""
        return probe_rows(self._workspace)

    def states(self) -> Ints:
        """The outcome of every row of the catalogue, as its place in `STATES`."""
        return self._workspace.ledger.states()

    def undo(self) -> Decision | None:
        """Returns the main decision of the step, or None if there was nothing to undo."""
        return self._gist(self._workspace.undo())

    def redo(self) -> Decision | None:
        return self._gist(self._workspace.redo())

    @property
    def can_undo(self) -> bool:
        return bool(self._workspace.log.done)

    @property
    def can_redo(self) -> bool:
        return bool(self._workspace.log.undone)

    def verdicts(self, about: str | None = None) -> list[Verdict]:
        """Those in force, oldest first: all, or those on one item's identity."""
        ledger = self._workspace.ledger
        rulings = ledger.rulings_from() if about is None else ledger.about(self._row(about))
        return history.verdicts_of(self._workspace, rulings)

    def history(self, last: int | None = None) -> list[Decision]:
        """Who decided what and when, latest first."""
        return list(islice(history.decisions(self._workspace), last))

    def match_ranks(self) -> list[int]:
        return history.match_ranks(self._workspace.ledger)

    # Identities

    def identities(self) -> dict[str, list[str]]:
        named = self._workspace.ledger.names.all()
        return {name: self.catalogue.keys(rows) for name, rows in named.items()}

    def confirmed(self, key: str) -> list[str]:
        """The keys of this item's identity, its own included."""
        return self.catalogue.keys(self._workspace.ledger.identities.members(self._row(key)))

    def items_of(self, identity: str) -> list[str]:
        """The keys of the identity with this name, or else of the one with this key."""
        return self.confirmed(self.catalogue.key(curation.row_of(self._workspace, identity)))

    def overview(self) -> list[profiles.Identity]:
        """Every identity with its size, by name."""
        return profiles.overview(self._workspace)

    def profile(self, key: str) -> profiles.Profile:
        """This item's identity, its least typical item first."""
        return profiles.profile(self._workspace, self._workspace.learner.metric, self._row(key))

    def suggestions(self, top: int = 100) -> list[suggestions.Suggestion]:
        """Pairs of identities that may be one, the most alike first."""
        return suggestions.suggestions(self._workspace, self._workspace.learner.metric, top)

    def most_alike(self, key: str) -> list[profiles.Identity]:
        """The identities that are most like this item's."""
        metric = self._workspace.learner.metric
        return suggestions.most_alike(self._workspace, metric, self._row(key))

    def name_of(self, key: str) -> str | None:
        return self._workspace.ledger.names.of(self._row(key))

    def rename(self, key: str, name: str, *, distinct: bool = False) -> None:
        """Raises `NameClash` for a name that reads like another, unless they are `distinct`."""
        with self._workspace.step() as draft:
            curation.rename(draft, self._row(key), as_name(name), distinct=distinct)

    def note(self, key: str) -> str:
        return self._workspace.ledger.names.note(self._row(key))

    def set_note(self, key: str, text: str) -> None:
        with self._workspace.step() as draft:
            draft.do(Note(self._row(key), text.strip()))

    def split(self, keys: Keys) -> None:
        """Move these items out of their identity, into one of their own."""
        with self._workspace.step() as draft:
            curation.split(draft, self._rows(keys))

    def cut_track(self, key: str, frame: int | None = None) -> None:
        """Start a new track at this item, or at this frame of its track."""
        with self._workspace.step() as draft:
            curation.cut_track(draft, self._row(key), frame)

    # Teams and trust

    def merge(self, other: Path | str, *, progress: Progress = silent) -> MergeReport:
        with Session.open(other, read_only=True) as colleague:
            return merge.merge(self._workspace, colleague._workspace, progress)

    def disagreements(self) -> list[Disagreement]:
        return merge.disagreements(self._workspace)

    def settle(self, disagreement: Disagreement, *, accept: bool) -> None:
        """Accept the colleague's decision, or keep what stands."""
        with self._workspace.step() as draft:
            merge.settle(draft, disagreement.claim.id, accept=accept)

    def erase(self, identity: str, *, progress: Progress = silent) -> int:
        """Remove an identity, by name or by one of its keys, for good. Returns its size."""
        return erase.erase(self._workspace, curation.row_of(self._workspace, identity), progress)

    def verify(self, *, progress: Progress = silent) -> Verification:
        return verify(self._workspace, progress)

    def export(self, path: Path | str, format: str | None = None, **options: Any) -> "ExportReport":
        """Write results in one of `export_formats.FORMATS`. docs/exporting.md has the options."""
        from reid_desktop.workflow.export import export

        snapshot = self.snapshot()
        snapshot.ledger = self._workspace.ledger  # Nothing changes meanwhile, so spare the replay.
        return export(snapshot, Path(path), format, **options)

    # Long jobs

    def snapshot(self) -> Snapshot:
        return Snapshot(self._workspace)

    @property
    def index(self) -> HashIndex | None:
        return self._workspace.learner.index if len(self.catalogue) else None

    def build_index(
        self,
        source: indexing.Source = None,
        bits: int = DEFAULT_BITS,
        *,
        method: Method = DEFAULT_METHOD,
        progress: Progress = silent,
    ) -> HashIndex:
        """From now on `rank` uses it. `source` is a session, a feature file or a camera list."""
        self._workspace.require_index_writable()
        snapshot = self.snapshot()
        index = indexing.build(snapshot, source, bits, method, progress)
        self.adopt_index(index, snapshot)
        return index

    def adopt_index(self, index: HashIndex, snapshot: Snapshot) -> None:
        """Keep an index that was built from this snapshot."""
        self._workspace.adopt_index(index, snapshot.embedding.generation)

    def drop_index(self) -> None:
        self._workspace.drop_index()

    def train(self, *, progress: Progress = silent) -> TrainingReport:
        """Compare the ways to match automatically on held-out identities, and keep the best."""
        self._workspace.require_writable()
        training.require_identities(self._workspace)
        ensemble = training.train(self.snapshot(), progress)
        self.adopt_ensemble(ensemble)
        return ensemble.report

    def adopt_ensemble(self, ensemble: Ensemble) -> None:
        """Keep an ensemble that was trained from a snapshot."""
        self._workspace.adopt_ensemble(ensemble)

    def training_status(self) -> training.TrainingStatus:
        return training.status(self._workspace)

    def waiting(self, proposed: Sequence[Sequence[Proposal]], count: int) -> list[Proposal]:
        """The surest of a batch of proposals that still need a verdict."""
        return waiting(self._workspace, proposed, count)

    # Settings, which undo leaves alone

    @property
    def operator(self) -> str:
        """The name under which decisions are logged."""
        return self._workspace.operator

    @operator.setter
    def operator(self, name: str) -> None:
        self._workspace.operator = name

    @property
    def current_probe(self) -> str | None:
        row = self._workspace.log.settings.get("current_probe")
        return None if row is None else self.catalogue.key(row)

    @current_probe.setter
    def current_probe(self, key: str) -> None:
        self._workspace.remember("current_probe", self._row(key))

    @property
    def time_zone(self) -> str | None:
        """Of every time: the user's choice, or else the first that the data names, if any."""
        return str(self.catalogue.zone) if self.catalogue.zone else None

    @time_zone.setter
    def time_zone(self, name: str) -> None:
        settings.set_time_zone(self._workspace, name)

    def clock_offsets(self) -> dict[str, float]:
        return dict(self._workspace.log.settings.get("clock_offsets", {}))

    def set_clock_offset(self, camera: str, seconds: float) -> None:
        """Add this many seconds to every time from the camera."""
        settings.set_clock_offset(self._workspace, as_name(camera), seconds)

    def relink(self, folder: Path | str, *, progress: Progress = silent) -> int:
        """Look for missing originals in this folder. Returns how many items have theirs again."""
        return settings.relink(self._workspace, Path(folder), progress)

    @property
    def _workspace(self) -> Workspace:
        if self._open is None:
            raise ReidError(f"{self.path} has been closed.")
        return self._open

    def _row(self, key: str) -> int:
        return self.catalogue.row(as_name(key))

    def _rows(self, keys: Keys) -> Ints:
        return np.array(list(map(self.catalogue.row, as_names(keys))), dtype=np.int64)

    def _gist(self, step: Step | None) -> Decision | None:
        return history.gist(self._workspace, step) if step else None

    @contextmanager
    def _importing(self) -> Iterator[Importer]:
        importer = self.importer()
        try:
            yield importer
        finally:
            self.adopt_import(importer)
