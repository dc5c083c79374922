"""An open session's state, and the only ways to change it: a step, undo, redo and a setting."""

import secrets
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from reid_desktop.domain.actions import (
    Action,
    Correction,
    Detach,
    Entry,
    Finish,
    Judge,
    Link,
    Number,
    PassOver,
    Retract,
)
from reid_desktop.domain.arrays import Arrays, Mask
from reid_desktop.domain.corrections import in_force
from reid_desktop.domain.errors import DamagedFile, ReidError
from reid_desktop.domain.holders import numbering
from reid_desktop.domain.ledger import Ledger
from reid_desktop.domain.log import Event, FeedbackLog, Redo, Screen, Setting, Step, Undo
from reid_desktop.domain.subjects import Subject
from reid_desktop.learning.scorer import Scorer
from reid_desktop.storage.catalogue import Catalogue
from reid_desktop.storage.record import Header, Record
from reid_desktop.storage.shard import Shard
from reid_desktop.storage.stores import Store
from reid_desktop.workflow.learned.adapted import Basis
from reid_desktop.workflow.learned.learner import Learned, Learner, Refit
from reid_desktop.workflow.learned.models import model_arrays


class View(ABC):
    """What can be read of a session: from its workspace, or from a snapshot of that."""

    path: Path
    operator: str
    catalogue: Catalogue
    log: FeedbackLog
    ledger: Ledger

    @property
    @abstractmethod
    def learned(self) -> Learned: ...

    def scorer(self, *, exact: bool = False) -> Scorer:
        """`exact` scores every item, and not a shortlist."""
        return self.learned.scorer(self.log, self.ledger, self.catalogue, exact=exact)

    @property
    def uses_times(self) -> bool:
        """The switch. The ranker has transit times only if the items have times too."""
        return bool(self.log.settings.get("uses_times", True))

    def basis(self) -> Basis:
        learned, tracks = self.learned, self.ledger.identities.tracks.copy()
        return Basis(self.catalogue, learned.embedding, learned.ensemble, tracks, self.uses_times)

    def model(self) -> Arrays:
        """What another session can start from."""
        learned = replace(self.learned, patterns=None)  # It will weigh its own against looks.
        scorer = learned.scorer(self.log, self.ledger, self.catalogue, exact=False)
        return model_arrays(self.catalogue.kind, learned.embedding, scorer, learned.ensemble)

    def searchable(self) -> Mask:
        """The gallery and whoever has a name, less the sources that are out of the search."""
        if self.catalogue.in_gallery.all():  # Far quicker, and each click asks twice.
            return self.catalogue.in_gallery.copy()
        return self.catalogue.in_gallery | (self.ledger.names.named() & self.catalogue.searched)

    def _as_record(self, stored: Record) -> Record:
        """The stored record, brought up to date."""
        header = Header(stored.header.epoch)
        metric: Arrays = {}
        if len(self.catalogue):
            embedding, metric = self.learned.embedding, self.learned.metric.to_arrays()
            header = Header(header.epoch, embedding.fitted, embedding.generation)
        return replace(stored, header=header, events=self.log.events.copy(), metric=metric)

    @property
    def subject(self) -> Subject:
        subject: Subject = self.log.settings.get("subject", "people")
        return subject

    def require_items(self) -> None:
        if not len(self.catalogue):
            raise ReidError(f"{self.path} has no items yet; import some first.")


class Workspace(View):
    def __init__(self, store: Store, operator: str) -> None:
        self.store, self.path, self.operator = store, store.path, operator
        self.learns = True
        self.has_window = False
        """A window matches markings in the background. Without one, each call does so itself."""
        self.shown: Screen | None = None
        """The latest ranking that was handed out for review, until something is decided."""
        self._halfway = False
        self._load()

    def close(self) -> None:
        try:
            if self.store.has_unsaved_changes:
                with suppress(ReidError):  # The journal still has everything.
                    self.save()
        finally:
            self.store.close()

    def restart_from(self, record: Record, shards: list[Shard]) -> None:
        """Replace the session's log and gallery together."""
        self.require_writable()
        index = self.learned.index if len(self.catalogue) else None
        # Should this stop halfway, no later write may pair the old state with the new files.
        self._halfway = True
        try:
            self.store.restart(record, shards)
        except ReidError:
            self._halfway = False
            raise
        self._load()
        self._halfway = False
        if index and shards:  # Its file went with the old items, and it is built again.
            self.learner.use_index(index)

    def _load(self) -> None:
        """Take the state from the store's record, and the events logged after it."""
        record = self.store.record
        self.learner = Learner(self.store)
        self.filters: dict[int, str] = {}
        """By probe, those of its last ranking. Decisions keep them for the report."""
        try:
            self.log = FeedbackLog(record.events)
            self._derive(record)
            for event in self.store.later_events:
                self._follow(event)
        except IndexError as error:
            raise DamagedFile(self.store.path, "its log does not fit its items") from error
        self.store.later_events = []
        self._settle()

    def refresh(self, refit: Refit | None = None) -> None:
        """Take in the items that an import has stored."""
        if len(self.store.shards) != len(self.catalogue.shards) and not self._halfway:
            self._derive(self.record(), refit)
            self._settle()
            self.save()

    def _settle(self) -> None:
        """The adaptation comes last, since it depends on the settings and on cut tracks."""
        self._adjust()
        self.shown = None
        if len(self.catalogue):
            self.learner.adapt(self.basis())

    def _derive(self, record: Record, refit: Refit | None = None) -> None:
        catalogue = Catalogue(self.store.shards)
        ledger = replayed(catalogue, self.log)
        self.learner.follow(catalogue, ledger, record, refit)
        self.catalogue, self.ledger = catalogue, ledger

    @property
    def learned(self) -> Learned:
        self.require_items()
        return self.learner.learned

    def record(self) -> Record:
        return self._as_record(self.store.record)

    def save(self, **parts: Any) -> None:
        """Rewrite session.h5, with these parts of its record replaced."""
        self.require_writable()
        self.store.save(replace(self.record(), **parts))

    def require_writable(self) -> None:
        if self.store.read_only:
            raise ReidError(f"{self.store.path} is open read-only.")
        if self._halfway:
            raise ReidError(f"A change to {self.store.path} was interrupted; close and reopen it.")
        self.store.require_intact()

    @contextmanager
    def step(self, *, merged: bool = False, screen: Screen | None = None) -> Iterator["Draft"]:
        """Actions take effect as they are drafted. At the end all are on disk, or none is left."""
        self.require_writable()
        draft = Draft(self)
        self.ledger.begin_step()
        try:
            yield draft
            draft.name_the_nameless()
            step = Step(
                tuple(draft.entries), merged, screen or self._screen_opened_by(draft.entries)
            )
            self.store.append(step)
        except BaseException:
            self._revert(Step(tuple(draft.entries)))
            raise
        self.log.append(step)
        self.shown = None
        self._adjust_for(step)

    def _screen_opened_by(self, entries: list[Entry]) -> Screen | None:
        shown, actions = self.shown, (entry.action for entry in entries)
        if not shown or not self.learns or self.log.is_reading(shown.probe):
            return None
        answers = any(isinstance(a, Judge | PassOver) and a.row == shown.probe for a in actions)
        return shown if answers else None

    def undo(self) -> Step | None:
        if not self.log.done:
            return None
        self._commit(Undo(self.operator, now()))
        return self.log.undone[-1]

    def redo(self) -> Step | None:
        if not self.log.undone:
            return None
        self._commit(Redo(self.operator, now()))
        return self.log.done[-1]

    def remember(self, name: str, value: object) -> None:
        if self.log.settings.get(name) != value:
            self._commit(Setting(name, value))
            if name in ("clock_offsets", "moves", "time_zone"):
                self._adjust()

    def apply(self, entry: Entry) -> None:
        self.learner.relearn_from(self.ledger.first_affected([entry]))
        self.ledger.apply(entry)

    def _commit(self, event: Event) -> None:
        self.require_writable()
        self.store.append(event)
        self._halfway = True  # After a Ctrl+C here, only the journal is right.
        self._follow(event)
        if isinstance(event, Undo | Redo):
            self._adjust_for((self.log.undone if isinstance(event, Undo) else self.log.done)[-1])
        self._halfway = False

    def _follow(self, event: Event) -> None:
        self.log.append(event)
        if isinstance(event, Undo):
            self._revert(self.log.undone[-1])
        elif isinstance(event, Step | Redo):
            self.ledger.begin_step()
            for entry in self.log.done[-1].entries:
                self.apply(entry)

    def _revert(self, step: Step) -> None:
        self.ledger.revert_step()
        self.learner.relearn_from(self.ledger.first_affected(step.entries))

    def _adjust(self) -> None:
        corrections = list(in_force(self.ledger.applied.values()).values())
        self.catalogue = self.catalogue.adjusted(self.log.settings, corrections)
        self.ledger.names.track_names = self.catalogue.tracks.names

    def _adjust_for(self, step: Step) -> None:
        # Only a merge retracts a correction.
        if step.merged or any(isinstance(entry.action, Correction) for entry in step.entries):
            self._adjust()


class Draft:
    """A step that is being put together."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.entries: list[Entry] = []
        self._regrouped: list[int] = []

    def do(self, action: Action) -> None:
        is_search = isinstance(action, Judge | PassOver | Finish)
        filters = self.workspace.filters.get(action.row, "") if is_search else ""
        by_time = is_search and self.workspace.learner.ranks_by_time
        operator = self.workspace.operator
        self.add(Entry(secrets.randbits(63), operator, now(), action, filters, by_time))

    def add(self, entry: Entry) -> None:
        ledger = self.workspace.ledger
        match action := entry.action:
            case Judge(kind="match") | Link() | Finish():
                self._regrouped.append(action.row)
            case Detach():
                self._regrouped += ledger.identities.members(action.items[0]).tolist()
            case Retract() if action.verdict in ledger.rulings:
                judge = ledger.rulings[action.verdict].judge
                self._regrouped += judge.row, judge.item
        self.entries.append(entry)
        self.workspace.apply(entry)

    def name_the_nameless(self) -> None:
        ledger = self.workspace.ledger
        for label in dict.fromkeys(ledger.identities.labels[self._regrouped].tolist()):
            if ledger.names.needs_number(label):
                self.do(numbering(ledger, label, as_catalogue=self.workspace.subject == "animals"))


def replayed(catalogue: Catalogue, log: FeedbackLog) -> Ledger:
    ledger = Ledger(catalogue.tracks, catalogue.imported_names, catalogue.encounters)
    for step in log.done:
        ledger.apply_step(step)
    ledger.names.highest_serial = highest_serial(log)
    return ledger


def highest_serial(log: FeedbackLog) -> int:
    """The last automatic name ever given, even if it has since been undone or erased."""
    actions = (entry.action for step in log.steps() for entry in step.entries)
    serials = (action.serial for action in actions if isinstance(action, Number))
    return max([int(log.settings.get("highest_serial", 0)), *serials])


def now() -> datetime:
    return datetime.now(UTC)
