"""`Session`: the one front through which the window, the commands and programs work."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from reid_desktop.domain.actions import BringBack, Check, Kind, Outcome, PassOver
from reid_desktop.domain.arrays import Arrays, Ints
from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.hashing import DEFAULT_BITS, DEFAULT_METHOD, HashMethod
from reid_desktop.domain.items import Batch, Item, Role
from reid_desktop.domain.ledger import STATES
from reid_desktop.domain.log import Step
from reid_desktop.domain.progress import Progress, silent
from reid_desktop.domain.route import Visit
from reid_desktop.domain.subjects import Subject
from reid_desktop.domain.values import as_name, as_names
from reid_desktop.domain.verdicts import Decision, Disagreement, Verdict
from reid_desktop.learning.hashing.index import HashIndex
from reid_desktop.storage.catalogue import Items
from reid_desktop.storage.exported import is_session
from reid_desktop.storage.folder_store import FolderStore, open_store
from reid_desktop.storage.record import Record
from reid_desktop.storage.shard import shard_arrays
from reid_desktop.storage.stores import Store
from reid_desktop.workflow import corrections, erase, indexing, merge, patterns, settings, training
from reid_desktop.workflow.groups import questions
from reid_desktop.workflow.groups.completeness import (
    Completeness,
    Suggestion,
    completeness,
    suggestions,
)
from reid_desktop.workflow.groups.doubts import Doubt, doubts
from reid_desktop.workflow.groups.questions import Question
from reid_desktop.workflow.groups.queue import Only, Queue
from reid_desktop.workflow.importing.boxes import BoxJob
from reid_desktop.workflow.importing.describing import describe_again
from reid_desktop.workflow.importing.differences import Difference, apply_differences
from reid_desktop.workflow.importing.importing import ArrayImportJob, ImportJob
from reid_desktop.workflow.importing.intake import ImportReport
from reid_desktop.workflow.learned.ensemble import TrainingReport
from reid_desktop.workflow.learned.index import SourceDomain
from reid_desktop.workflow.learned.models import read_model
from reid_desktop.workflow.merge import MergeReport
from reid_desktop.workflow.recovery import recover
from reid_desktop.workflow.review import (
    candidates,
    curation,
    disputes,
    encounters,
    history,
    judging,
    profiles,
)
from reid_desktop.workflow.review.candidates import Candidate, Filters
from reid_desktop.workflow.route import route_of
from reid_desktop.workflow.summary import Summary, summarise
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
        self._questions: Queue | None = None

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

    @staticmethod
    def recover(path: Path | str, *, operator: str | None = None) -> list[str]:
        """Make a session that raised `NeedsRecovery` open again. Returns what was done."""
        return recover(Path(path).absolute(), operator or settings.user_name())

    @classmethod
    def in_memory(cls, batch: Batch, model: Arrays | None = None, *, learns: bool = True) -> Self:
        """A throw-away session, for simulations."""
        store = Store()
        store.save(Record(model=model or {}))
        store.shards.append(store.write_shard(shard_arrays(batch), epoch=0, place=0))
        session = cls(store, "simulated")
        session.workspace.learns = learns
        return session

    def close(self) -> None:
        workspace, self._open, self._questions = self._open, None, None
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
        update: bool = False,
        restore_erased: bool = False,
        **options: Any,
    ) -> ImportReport:
        """Import what is new in a folder, manifest, feature file or other session.

        The report lists how known items differ from it. `update` applies those differences.
        """
        if is_session(Path(source)):
            with Session.open(source, read_only=True) as other, self._matching_markings(progress):
                return merge.absorb(
                    self.workspace,
                    other.workspace,
                    progress,
                    restore_erased=restore_erased,
                    same_model=options.get("same_model", False),
                )[0]
        job = ImportJob(self.workspace, Path(source), restore_erased=restore_erased, **options)
        with self._matching_markings(progress):
            report = job.complete(progress)
            if update and report.differences:
                report.notes += self.apply_differences(report.differences)
        return report

    def apply_differences(self, differences: Iterable[Difference]) -> list[str]:
        """Returns a note for each identity that a verdict keeps from being put together."""
        with self.workspace.step() as draft:
            return apply_differences(draft, differences)

    def describe_again(
        self, model: Path | str | None = None, *, progress: Progress = silent, **options: Any
    ) -> None:
        """Replace every item's features, by this model or the built-in descriptor.

        Options are `preset` and `join`, as for `add`, and `use_tiles` for missing originals.
        """
        with self._matching_markings(progress):
            describe_again(self.workspace, model, progress, **options)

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
        job = ArrayImportJob(
            self.workspace,
            features,
            role,
            same_model=same_model,
            keys=keys,
            cameras=cameras,
            **columns,
        )
        return job.complete(progress)

    def add_box(self, key: str, box: tuple[int, int, int, int]) -> str:
        """Add another animal in this item's photo, as a probe. Returns its key."""
        with self._matching_markings(silent):
            return BoxJob(self.workspace, key, box, corrects=False).complete()

    def correct_box(self, key: str, box: tuple[int, int, int, int]) -> str:
        """Returns the key of the crop that takes this item's place."""
        with self._matching_markings(silent):
            return BoxJob(self.workspace, key, box, corrects=True).complete()

    def items(self, role: Role | None = None) -> Items:
        """In import order. Items whose role is `both` count as probes and as gallery."""
        return Items(self.workspace.catalogue, self.workspace.catalogue.rows(role))

    def item(self, key: str, *, as_imported: bool = False) -> Item:
        catalogue = self.workspace.catalogue
        return (catalogue.item_as_imported if as_imported else catalogue.item)(self._row(key))

    def cameras(self) -> list[str]:
        return self.workspace.catalogue.cameras_in_use

    def sources(self) -> list[corrections.SourceSummary]:
        return corrections.sources(self.workspace)

    def correct(self, keys: Keys, **fields: Any) -> None:
        """Set these items' `camera`, `time`, `role`, `side`, `truth` or `extra={name: text}`."""
        with self.workspace.step() as draft:
            corrections.correct_items(draft, self._rows(keys), fields)
        settings.settle_typed_zone(self.workspace, fields.get("time"))

    def correct_source(self, name: str, **fields: Any) -> None:
        """Set a source's `camera`, `start` or `fps`, or whether it is `searched`."""
        with self.workspace.step() as draft:
            corrections.correct_source(draft, name, fields)
        settings.settle_typed_zone(self.workspace, fields.get("start"))

    def time_range(self) -> tuple[datetime, datetime] | None:
        return self.workspace.catalogue.time_range()

    def summary(self) -> Summary:
        return summarise(self.workspace)

    # Review

    def rank(
        self,
        probe: str,
        top: int | None = 50,
        *,
        cameras: Iterable[str] | None = None,
        since: datetime | str | None = None,
        until: datetime | str | None = None,
        named_only: bool = False,
        called: str | None = None,
        extra: Mapping[str, object] | None = None,
        automatic: bool = False,
        exact: bool = False,
    ) -> list[Candidate]:
        """The best candidates first: one for each identity, and those passed over last.

        `named_only` leaves out whoever has no name yet, and `called` everyone but one.
        `extra` gives the text, or several, that an extra column must have.
        `automatic` ignores passing over. `exact` scores every item, and not a shortlist.
        """
        cameras = None if cameras is None else as_names(cameras)  # It is read twice.
        filters = Filters(cameras, since, until, named_only, called, extra)
        return candidates.rank(self.workspace, self._row(probe), top, filters, automatic, exact)

    def probably_done(self, probe: str, **filters: Any) -> bool:
        """Whether a further screen is unlikely to hold a match, under the filters of `rank`."""
        return candidates.probably_done(self.workspace, self._row(probe), Filters(**filters))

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
        with self.workspace.step() as draft:
            for other in items:
                judging.judge(
                    draft,
                    row,
                    other,
                    kind,
                    overrule=overrule,
                    position=position,
                    in_group=len(items) > 1,
                )

    def retract(self, probe: str, item: str) -> None:
        with self.workspace.step() as draft:
            judging.retract(draft, self._row(probe), self._row(item))

    def pass_over(self, probe: str, items: Keys) -> None:
        with self.workspace.step() as draft:
            draft.do(PassOver(self._row(probe), tuple(self._rows(items).tolist())))

    def bring_back(self, probe: str) -> None:
        with self.workspace.step() as draft:
            draft.do(BringBack(self._row(probe)))

    def finish(self, probe: str, outcome: Outcome | None, looked_at: int = 0) -> None:
        """End a probe, or with None open it again."""
        with self.workspace.step() as draft:
            judging.finish(draft, self._row(probe), outcome, looked_at)

    def outcome(self, probe: str) -> Outcome | None:
        return STATES[int(self.workspace.ledger.states(self._rows(probe))[0])]

    def undo(self) -> Decision | None:
        """Returns the main decision of the step, or None if there was nothing to undo."""
        return self._gist(self.workspace.undo())

    def redo(self) -> Decision | None:
        return self._gist(self.workspace.redo())

    def verdicts(self, about: str | None = None) -> list[Verdict]:
        """Those in force, oldest first: all, or those on one item's identity."""
        ledger = self.workspace.ledger
        rulings = ledger.rulings_from() if about is None else ledger.about(self._row(about))
        return history.verdicts_of(self.workspace, rulings)

    def history(self, last: int | None = None) -> list[Decision]:
        """Who decided what and when, latest first."""
        return list(islice(history.decisions(self.workspace), last))

    # Groups

    def next_question(self, only: Only | None = None) -> Question | None:
        """What is most useful to ask, or None. It is the same one until something is decided.

        `only` asks about each `unassigned` item in turn, or about the likely `duplicates`.
        """
        self._questions = self._questions or Queue(self.workspace)
        return self._questions.next(only)

    def answer(self, question: Question, same: Keys, *, junk: Keys = (), unsure: Keys = ()) -> None:
        """A likely candidate that is in none of these is a look-alike; any other is passed over."""
        questions.answer(self.workspace, question, as_names(same), as_names(junk), as_names(unsure))

    def completeness(self, *, progress: Progress = silent) -> Completeness:
        return completeness(self.workspace, progress)

    def doubtful(self) -> list[Doubt]:
        """The images that fit their identity badly, worst first."""
        return doubts(self.workspace)

    def mark_checked(self, key: str) -> None:
        """This item belongs in its identity, and so does its track."""
        with self.workspace.step() as draft:
            for row in self.workspace.ledger.identities.track_of(self._row(key)).tolist():
                draft.do(Check(row))

    def move(self, keys: Keys, to: str, *, overrule: bool = False) -> None:
        """Split these items off their identity, and match them with the item `to`."""
        with self.workspace.step() as draft:
            curation.move(draft, self._rows(keys), self._row(to), overrule=overrule)

    # Identities

    def identities(self) -> dict[str, list[str]]:
        named = self.workspace.ledger.names.all()
        return {name: self.workspace.catalogue.keys(rows) for name, rows in named.items()}

    def confirmed(self, key: str) -> list[str]:
        """The keys of this item's identity, its own included."""
        return self.workspace.catalogue.keys(
            self.workspace.ledger.identities.members(self._row(key))
        )

    def items_of(self, identity: str) -> list[str]:
        """The keys of the identity with this name or key."""
        return self.confirmed(
            self.workspace.catalogue.key(curation.row_of(self.workspace, identity))
        )

    def visits(self, identity: str) -> list[Visit]:
        """Its unbroken stays on one camera each, in time order. It goes by name or by key."""
        return list(route_of(self.workspace, curation.row_of(self.workspace, identity)).visits)

    def overview(self) -> list[profiles.Identity]:
        """Every identity with its size, by name."""
        return profiles.overview(self.workspace)

    def profile(self, key: str) -> profiles.Profile:
        """This item's identity, its least typical item first."""
        return profiles.profile(self.workspace, self._row(key))

    def suggestions(self, top: int = 100) -> list[Suggestion]:
        """Pairs of identities that may be one, the likeliest first."""
        return suggestions(self.workspace, top)

    def most_alike(self, key: str) -> list[profiles.Identity]:
        """The identities that are most like this item's."""
        return profiles.most_alike(self.workspace, self._row(key))

    def name_of(self, key: str) -> str | None:
        return self.workspace.ledger.names.of(self._row(key))

    def names_joined(self, probe: str, item: Keys) -> list[str]:
        """The names that this match would make one identity of; none unless there are several."""
        return judging.names_joined(self.workspace, self._row(probe), self._rows(item))

    def rename(self, key: str, name: str, *, distinct: bool = False) -> None:
        """Raises `NameClash` for a name that reads like another, unless they are `distinct`."""
        with self.workspace.step() as draft:
            curation.rename(draft, self._row(key), as_name(name), distinct=distinct)

    def note(self, key: str) -> str:
        return self.workspace.ledger.names.note(self._row(key))

    def set_note(self, key: str, text: str) -> None:
        with self.workspace.step() as draft:
            curation.annotate(draft, self._row(key), text)

    def split(self, keys: Keys) -> None:
        """Move these items out of their identity, into one of their own."""
        with self.workspace.step() as draft:
            curation.split(draft, self._rows(keys))

    def remove(self, keys: Keys) -> None:
        """Take these items out of their identity, each on its own."""
        with self.workspace.step() as draft:
            curation.remove(draft, self._rows(keys))

    def cut_track(self, key: str, frame: int | None = None) -> None:
        """Start a new track at this item, or at this frame of its track."""
        with self.workspace.step() as draft:
            curation.cut_track(draft, self._row(key), frame)

    def encounter(self, key: str) -> list[str]:
        """The keys of this item's encounter or track, its own included."""
        return self.workspace.catalogue.keys(
            self.workspace.ledger.identities.track_of(self._row(key))
        )

    def matching_points(self, key: str, other: str) -> list[patterns.PointMatch]:
        """The spots of two photos' markings that match, the strongest first."""
        return patterns.matching_points(self.workspace, self._row(key), self._row(other))

    def group_encounter(self, keys: Keys) -> None:
        """These show one animal on one occasion. They become one probe, and that is no match."""
        with self.workspace.step() as draft:
            encounters.gather(draft, self._rows(keys))

    # Teams and trust

    def merge(self, other: Path | str, *, progress: Progress = silent) -> MergeReport:
        with Session.open(other, read_only=True) as colleague, self._matching_markings(progress):
            return merge.merge(self.workspace, colleague.workspace, progress)

    def disagreements(self) -> list[Disagreement]:
        return disputes.disagreements(self.workspace)

    def settle(self, disagreement: Disagreement, *, accept: bool) -> None:
        """Accept the colleague's decision, or keep what stands."""
        with self.workspace.step() as draft:
            disputes.settle(draft, disagreement.claim.id, accept=accept)

    def erase(
        self, identity: str | None = None, *, key: str | None = None, progress: Progress = silent
    ) -> int:
        """Remove an identity, by name or by one of its keys, for good. Returns its size.

        Text that could mean two identities is refused; `key` is never taken for a name.
        """
        if (identity is None) == (key is None):
            raise ReidError("To erase, give either an identity or a key.")
        row = curation.row_of(self.workspace, as_name(identity)) if key is None else self._row(key)
        self._questions = None  # It holds on to the files that are about to go.
        with self._matching_markings(progress):
            return erase.erase(self.workspace, row, progress)

    def verify(self, *, progress: Progress = silent) -> Verification:
        return verify(self.workspace, progress)

    def export(
        self,
        path: Path | str,
        format: str | None = None,
        *,
        progress: Progress = silent,
        **options: Any,
    ) -> "ExportReport":
        """Write results in one of `export.FORMATS`. docs/exporting.md has the options."""
        from reid_desktop.workflow.export import ExportJob

        return ExportJob(self.workspace, Path(path), format, **options).complete(progress)

    # Long jobs

    @property
    def index(self) -> HashIndex | None:
        return indexing.current_index(self.workspace)

    def build_index(
        self,
        source: SourceDomain = None,
        bits: int = DEFAULT_BITS,
        *,
        method: HashMethod = DEFAULT_METHOD,
        progress: Progress = silent,
    ) -> HashIndex:
        """From now on `rank` uses it. `source` is a session, a feature file or a camera list."""
        indexing.require_index_writable(self.workspace)
        return indexing.IndexJob(self.workspace, source, bits, method).complete(progress).index

    def drop_index(self) -> None:
        indexing.use_index(self.workspace, None)

    def train(self, *, progress: Progress = silent) -> TrainingReport:
        """Adapt the ranker to the confirmed identities, and test it on some that are held out."""
        with self._matching_markings(progress):
            ensemble = training.TrainingJob(self.workspace).complete(progress).ensemble
        assert ensemble
        return ensemble.report

    def training_status(self) -> training.TrainingStatus:
        return training.status(self.workspace)

    # Settings, which undo leaves alone

    @property
    def operator(self) -> str:
        """The name under which decisions are logged."""
        return self.workspace.operator

    @operator.setter
    def operator(self, name: str) -> None:
        self.workspace.operator = name

    @property
    def current_probe(self) -> str | None:
        row = self.workspace.log.settings.get("current_probe")
        return None if row is None else self.workspace.catalogue.key(row)

    @current_probe.setter
    def current_probe(self, key: str) -> None:
        self.workspace.remember("current_probe", self._row(key))

    @property
    def subject(self) -> Subject:
        """What is in the pictures, as the latest import to say so said."""
        return self.workspace.subject

    @property
    def time_zone(self) -> str | None:
        """Of every time: the user's choice, or else the first that the data names, if any."""
        return str(self.workspace.catalogue.zone) if self.workspace.catalogue.zone else None

    @time_zone.setter
    def time_zone(self, name: str) -> None:
        settings.set_time_zone(self.workspace, name)

    @property
    def uses_times(self) -> bool:
        """Whether ranking may use the items' times. Changing it adapts the ranker afresh."""
        return self.workspace.uses_times

    @uses_times.setter
    def uses_times(self, wanted: bool) -> None:
        training.switch_times(self.workspace, bool(wanted))

    def clock_offsets(self) -> dict[str, float]:
        return dict(self.workspace.log.settings.get("clock_offsets", {}))

    def set_clock_offset(self, camera: str, seconds: float) -> None:
        """Add this many seconds to every time from the camera."""
        settings.set_clock_offset(self.workspace, as_name(camera), seconds)

    def relink(self, folder: Path | str, *, progress: Progress = silent) -> int:
        """Look for missing originals in this folder. Returns how many items have theirs again."""
        with self._matching_markings(progress):
            return settings.relink(self.workspace, Path(folder), progress)

    @property
    def workspace(self) -> Workspace:
        """The state behind these calls, for the window and the commands. It is no stable API."""
        if self._open is None:
            raise ReidError(f"{self.path} has been closed.")
        return self._open

    @contextmanager
    def _matching_markings(self, progress: Progress) -> Iterator[None]:
        """Around a call that may bring new photos, or void what was learned from the old."""
        yield
        if not self.workspace.has_window and patterns.is_due(self.workspace):
            patterns.PatternJob(self.workspace).complete(progress)

    def _row(self, key: str) -> int:
        return self.workspace.catalogue.row(as_name(key))

    def _rows(self, keys: Keys) -> Ints:
        return np.array(list(map(self.workspace.catalogue.row, as_names(keys))), dtype=np.int64)

    def _gist(self, step: Step | None) -> Decision | None:
        return history.gist(self.workspace, step) if step else None
