"""The one way to run a long job: prepare, run from a snapshot on any thread, commit."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import Future
from functools import cached_property
from threading import get_ident
from typing import ClassVar, Generic, TypeVar

from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.ledger import Ledger
from reid_desktop.domain.log import FeedbackLog
from reid_desktop.domain.progress import Progress, silent
from reid_desktop.storage.catalogue import Catalogue
from reid_desktop.storage.record import Record
from reid_desktop.workflow.learned.adapted import Basis
from reid_desktop.workflow.learned.embedding import Embedding
from reid_desktop.workflow.learned.ensemble import Ensemble
from reid_desktop.workflow.learned.learner import Learned
from reid_desktop.workflow.workspace import View, Workspace, replayed

T = TypeVar("T")


class Snapshot(View):
    """A session as it stood at one moment. It shares nothing that review goes on to change."""

    def __init__(self, workspace: Workspace) -> None:
        self.path, self.operator = workspace.store.path, workspace.operator
        self.catalogue, self._has_window = workspace.catalogue, workspace.has_window
        self._stored, self._events = workspace.store.record, workspace.log.events.copy()
        self._learned = workspace.learned.copy() if len(self.catalogue) else None

    @property
    def epoch(self) -> int:
        return self._stored.header.epoch

    @property
    def learned(self) -> Learned:
        self.require_items()
        assert self._learned
        return self._learned

    def basis_with(self, grown: Catalogue, embedding: Embedding) -> Basis:
        """The basis of the adaptation once an import has added to the items."""
        grown, ensemble = grown.adjusted(self.log.settings), Ensemble.of(self._stored)
        tracks = self.ledger.identities.tracks
        return Basis(grown, embedding, ensemble, tracks, self.uses_times, self._has_window)

    # The rest is worked out by whichever thread first needs it, so that review need not wait.

    @cached_property
    def log(self) -> FeedbackLog:  # type: ignore[override]
        return FeedbackLog(self._events)

    @cached_property
    def ledger(self) -> Ledger:  # type: ignore[override]
        return replayed(self.catalogue, self.log)

    @cached_property
    def record(self) -> Record:
        return self._as_record(self._stored)


class Job(ABC, Generic[T]):
    """Made on the session's thread, `run` on any, and then always committed on the session's.

    One rule says when a job is stale: an erasure since its snapshot stops it and voids its result,
    which may hold the erased person. Verdicts given meanwhile void nothing.
    """

    changes_session: ClassVar[bool] = True

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._thread = workspace, get_ident()
        self.snapshot = Snapshot(workspace)
        self._outcome: Future[T] = Future()
        self.beside_review: Callable[[Callable[[], None]], None] | None = None
        """From whoever runs it on another thread: makes a change on the session's, and waits."""

    def run(self, progress: Progress = silent) -> None:
        """Whatever stops the work is raised by `commit`, which must first tidy up."""

        def watched(stage: str, done: int, total: int) -> None:
            self._require_current()
            progress(stage, done, total)

        try:
            self._outcome.set_result(self._work(watched))
        except BaseException as error:
            self._outcome.set_exception(error)

    def commit(self) -> T:
        try:
            result = self._outcome.result(timeout=0)
            self._require_current()
            if self._workspace.store.was_erased_since_opening():
                raise ReidError(f"An identity was erased from {self.snapshot.path}; open it again.")
            self._keep(result)
            return result
        finally:
            self._release()

    def complete(self, progress: Progress = silent) -> T:
        """Run and commit, both on the session's thread."""
        self.run(progress)
        return self.commit()

    @abstractmethod
    def _work(self, progress: Progress) -> T:
        """The long part. It reads the snapshot, and never the workspace."""

    def _meanwhile(self, change: Callable[[], None]) -> None:
        """From `_work`: make part of the result count before the end."""
        if self.beside_review:
            self.beside_review(change)
        elif get_ident() == self._thread:
            change()

    def _keep(self, result: T) -> None:
        """Make the result count."""

    def _release(self) -> None:
        """Tidy up, however the job ended."""

    def _require_current(self) -> None:
        if self._workspace.store.record.header.epoch != self.snapshot.epoch:
            raise ReidError("An identity was erased meanwhile; start again without it.")


class Query(Job[T]):
    """A job that only reads."""

    changes_session = False

    def __init__(self, workspace: Workspace, ask: Callable[[Snapshot, Progress], T]) -> None:
        super().__init__(workspace)
        self._ask = ask

    def _work(self, progress: Progress) -> T:
        return self._ask(self.snapshot, progress)
