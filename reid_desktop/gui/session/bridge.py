"""The one way from the window to the session, which a single worker thread owns."""

from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from itertools import count
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Signal

from reid_desktop.domain.errors import Cancelled
from reid_desktop.domain.items import Item
from reid_desktop.domain.progress import Progress
from reid_desktop.gui.session.thumbnails import Thumbnails
from reid_desktop.gui.session.worker import OnError, Task, Worker
from reid_desktop.workflow.jobs import Job, Query, Snapshot
from reid_desktop.workflow.session import Session
from reid_desktop.workflow.workspace import Workspace

T = TypeVar("T")


class Bridge(Worker):
    """Requests run in the order in which they were made, and answer on the GUI thread."""

    changed = Signal()
    """Something was written. Panels read again."""
    items_changed = Signal()
    """There is a new `catalogue`, after an import, a merge or an erasure. `changed` follows."""
    frame_chosen = Signal(object, float)
    """A video, and the second of a frame in which the user wants to box a probe."""
    writing = Signal()
    """A change is queued, and counts in `unsaved` until `changed`. A read from now on sees it."""
    result_waiting = Signal()
    """A job has ended whose result takes effect at the next `pause`."""
    _job_changed_session = Signal()

    def __init__(self, session: Session, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.path = session.path
        self.catalogue = session.workspace.catalogue
        self.thumbnails = Thumbnails(self.catalogue, self)
        self.unsaved = 0
        self.subject = session.subject
        self._session = session
        session.workspace.has_window = True
        self._recoveries_told = len(session.recoveries)
        self._note_history()
        self._owner = ThreadPoolExecutor(1, "session")
        self._numbers = count()
        self._uncommitted: set[Job[Any]] = set()
        self._at_next_pause: list[Callable[[], None]] = []
        self._newest_read: dict[Hashable, int] = {}
        self._job_changed_session.connect(self._announce)

    @property
    def idle(self) -> bool:
        return super().idle and self.thumbnails.idle

    def item(self, key: str) -> Item | None:
        """At once, for painting. None if it has just been erased."""
        row = self.catalogue.find(key)
        return None if row is None else self.catalogue.item(row)

    def read(
        self,
        ask: Callable[[Session], T],
        on_result: Callable[[T], object],
        on_error: OnError | None = None,
    ) -> None:
        """Ask without changing anything. A newer read for the same `on_result` replaces this."""
        if self._closed:  # A panel's timer may outlive its session.
            return
        number = self._newest_read[on_result] = next(self._numbers)

        def is_newest() -> bool:
            return self._newest_read.get(on_result) == number

        def work() -> T:
            if not is_newest():
                raise Cancelled
            return ask(self._session)

        def answer(future: Future[T]) -> None:
            if is_newest():
                del self._newest_read[on_result]
                self._answer(future, on_result, on_error)

        self._dispatcher.deliver(self._owner.submit(work), answer)

    def call(
        self,
        change: Callable[[Session], T],
        on_result: Callable[[T], object] | None = None,
        on_error: OnError | None = None,
    ) -> None:
        """Change the session. This is never dropped, even if the window closes first."""
        catalogue = self.catalogue

        def work() -> T:
            nonlocal catalogue
            try:
                return change(self._session)
            finally:
                catalogue, self.subject = self._session.workspace.catalogue, self._session.subject
                self._note_history()

        def answer(future: Future[T]) -> None:
            self.unsaved -= 1
            if catalogue is not self.catalogue and not self._closed:
                self.catalogue = catalogue
                self.thumbnails.reset(catalogue)
                self.items_changed.emit()
            self._answer(future, on_result, on_error)
            if not self._closed:
                self._tell_recoveries()
                self.changed.emit()

        self.unsaved += 1
        self._dispatcher.deliver(self._owner.submit(work), answer)
        self.writing.emit()

    def job(
        self,
        title: str,
        prepare: Callable[[Workspace], Job[T]],
        on_result: Callable[[T], object],
        on_error: OnError | None = None,
        *,
        waits_for_pause: bool = False,
    ) -> Task:
        """Run a job while review goes on. Only its start and its end take the session's thread."""
        prepared = self._owner.submit(prepare, self._session.workspace)

        def run(progress: Progress) -> Job[T]:
            job = prepared.result()
            self._uncommitted.add(job)
            job.beside_review = self._change_for_job
            job.run(progress)
            return job

        def commit(job: Job[T]) -> None:
            self._uncommitted.remove(job)
            if job.changes_session:
                self.call(lambda _: job.commit(), on_result, on_error)
            else:
                answer = partial(self._answer, on_result=on_result, on_error=on_error)
                self._dispatcher.deliver(self._owner.submit(job.commit), answer)

        def hold(job: Job[T]) -> None:
            self._at_next_pause.append(partial(commit, job))
            self.result_waiting.emit()

        return self.background(title, run, hold if waits_for_pause else commit, on_error)

    def pause(self) -> None:
        """The user is between two searches, so the ranker may change."""
        while self._at_next_pause:
            self._at_next_pause.pop(0)()

    def _change_for_job(self, change: Callable[[], None]) -> None:
        """On a job's thread. It must not wait for the GUI thread, which may be waiting for it."""
        self._owner.submit(change).result()
        self._job_changed_session.emit()

    def _announce(self) -> None:
        if not self._closed:
            self.call(lambda _: None)

    def query(
        self,
        title: str,
        ask: Callable[[Snapshot, Progress], T],
        on_result: Callable[[T], object],
        on_error: OnError | None = None,
    ) -> Task:
        """A job that only reads."""
        return self.job(title, lambda workspace: Query(workspace, ask), on_result, on_error)

    def pause_for(
        self,
        title: str,
        change: Callable[[Session, Progress], T],
        on_result: Callable[[T], object] | None = None,
        on_error: OnError | None = None,
    ) -> Task:
        """A long change, such as a merge, behind a modal progress dialog."""
        self.pause()
        job = self._begin(title, pauses_review=True)

        def work(session: Session) -> T:
            try:
                return change(session, job.report)
            finally:
                job.finished.emit()

        self.call(work, on_result, on_error)
        return job

    def close(self) -> None:
        """Stop the jobs, finish the writes that are waiting, and close the session."""
        if self._closed:
            return
        super().close()
        for job in self._uncommitted:
            self._owner.submit(job.commit)
        self._newest_read.clear()
        self.thumbnails.close()
        self._owner.shutdown()
        self._dispatcher.flush()
        self._session.close()

    def _note_history(self) -> None:
        log = self._session.workspace.log
        self.can_undo, self.can_redo = bool(log.done), bool(log.undone)

    def _tell_recoveries(self) -> None:
        """Such as a file that a sync tool replaced, and that the last write put back."""
        if untold := self._session.recoveries[self._recoveries_told :]:
            self._recoveries_told += len(untold)
            self.said.emit(" ".join(untold))
