"""The one way from the window to the session, which a single worker thread owns."""

from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from itertools import count
from typing import TypeVar

from PySide6.QtCore import QObject, Signal

from reid_desktop.domain.errors import Cancelled
from reid_desktop.domain.items import Item
from reid_desktop.domain.progress import Progress
from reid_desktop.gui.courier import Courier, is_alive
from reid_desktop.gui.jobs import Job
from reid_desktop.gui.thumbnails import Thumbnails
from reid_desktop.workflow.session import Session
from reid_desktop.workflow.snapshot import Snapshot

T = TypeVar("T")
OnError = Callable[[BaseException], object]


class Bridge(QObject):
    """Requests run in the order in which they were made, and answer on the GUI thread.

    A failure goes to the request's `on_error`, or else to `failed`, which the window shows.
    """

    changed = Signal()
    """Something was written. Panels read again."""
    items_changed = Signal()
    """There is a new `catalogue`, after an import, a merge or an erasure. `changed` follows."""
    failed = Signal(object)
    job_started = Signal(object)

    def __init__(self, session: Session, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.path = session.path
        self.catalogue = session.catalogue
        self.thumbnails = Thumbnails(self.catalogue, self)
        self.jobs: list[Job] = []
        self._session = session
        self._owner = ThreadPoolExecutor(1, "session")
        self._helpers = ThreadPoolExecutor(thread_name_prefix="job")
        self._courier = Courier(self)
        self._numbers = count()
        self._newest_read: dict[Hashable, int] = {}
        self._closed = False

    @property
    def idle(self) -> bool:
        return self._courier.idle and self.thumbnails.idle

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

        self._courier.deliver(self._owner.submit(work), answer)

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
                catalogue = self._session.catalogue

        def answer(future: Future[T]) -> None:
            if catalogue is not self.catalogue:
                self.catalogue = catalogue
                self.thumbnails.reset(catalogue)
                self.items_changed.emit()
            self._answer(future, on_result, on_error)
            if not self._closed:
                self.changed.emit()

        self._courier.deliver(self._owner.submit(work), answer)

    def job(
        self,
        title: str,
        work: Callable[[Snapshot, Progress], T],
        on_result: Callable[[T], object],
        on_error: OnError | None = None,
    ) -> Job:
        """Work from a snapshot while review goes on. `on_result` may `call` to keep the result."""
        snapshot = self._owner.submit(self._session.snapshot)
        return self.background(
            title, lambda progress: work(snapshot.result(), progress), on_result, on_error
        )

    def background(
        self,
        title: str,
        work: Callable[[Progress], T],
        on_result: Callable[[T], object],
        on_error: OnError | None = None,
    ) -> Job:
        """A job that needs nothing from the session."""
        job = self._begin(title, pauses_review=False)

        def answer(future: Future[T]) -> None:
            job.finished.emit()
            self._answer(future, on_result, on_error)

        self._courier.deliver(self._helpers.submit(work, job.report), answer)
        return job

    def pause_for(
        self,
        title: str,
        change: Callable[[Session, Progress], T],
        on_result: Callable[[T], object] | None = None,
        on_error: OnError | None = None,
    ) -> Job:
        """A long change, such as a merge, behind a modal progress dialog."""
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
        self._closed = True
        self._newest_read.clear()
        for job in self.jobs:
            job.cancel()
        self._helpers.shutdown()
        self.thumbnails.close()
        self._owner.shutdown()
        self._courier.flush()
        self._session.close()

    def _begin(self, title: str, pauses_review: bool) -> Job:
        job = Job(title, pauses_review, self)
        self.jobs.append(job)
        job.finished.connect(partial(self.jobs.remove, job))
        self.job_started.emit(job)
        return job

    def _answer(
        self, future: Future[T], on_result: Callable[[T], object] | None, on_error: OnError | None
    ) -> None:
        error = future.exception()
        if error is None:
            if on_result and self._is_listening(on_result):
                on_result(future.result())
        elif on_error and self._is_listening(on_error):
            on_error(error)
        else:
            self.failed.emit(error)

    def _is_listening(self, callback: object) -> bool:
        return not self._closed and is_alive(callback)
