"""Runs jobs on other threads, and answers on the GUI thread."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from threading import Event
from time import monotonic
from typing import TypeVar

from PySide6.QtCore import QCoreApplication, QEvent, QObject, Qt, Signal
from shiboken6 import isValid

from reid_desktop.domain.errors import Cancelled
from reid_desktop.domain.progress import Progress

T = TypeVar("T")
OnError = Callable[[BaseException], object]
REPORT_INTERVAL = 0.05


class Dispatcher(QObject):
    """Carries the results of other threads to the GUI thread."""

    _arrived = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._awaited = 0
        self._arrived.connect(self._hand_over, Qt.ConnectionType.QueuedConnection)

    @property
    def idle(self) -> bool:
        return not self._awaited

    def deliver(self, future: Future[T], receiver: Callable[[Future[T]], object]) -> None:
        """Call `receiver` with the future once it is done, and never before this returns."""
        self._awaited += 1
        future.add_done_callback(lambda done: self._arrived.emit(partial(receiver, done)))

    def flush(self) -> None:
        """Hand over now whatever has arrived."""
        QCoreApplication.sendPostedEvents(self, QEvent.Type.MetaCall)

    def _hand_over(self, delivery: Callable[[], object]) -> None:
        self._awaited -= 1
        delivery()


def is_alive(callback: object) -> bool:
    """False for a method of a widget that Qt has deleted in the meantime."""
    return isValid(getattr(callback, "__self__", None))


class Task(QObject):
    """Long work as the window sees it: a title, progress and a way to stop."""

    progressed = Signal(str, object, object)
    finished = Signal()
    """However it ended."""

    def __init__(self, title: str, pauses_review: bool, parent: QObject) -> None:
        super().__init__(parent)
        self.title = title
        self.pauses_review = pauses_review
        self.is_incidental = False
        """Whether the window began it unasked, so that it is stopped unasked too."""
        self._cancelled = Event()
        self._stage = ""
        self._reported_at = 0.0

    def cancel(self) -> None:
        self._cancelled.set()

    def report(self, stage: str, done: int, total: int) -> None:
        """The job's `Progress`, called on its own thread."""
        if self._cancelled.is_set():
            raise Cancelled
        if stage != self._stage or monotonic() - self._reported_at > REPORT_INTERVAL:
            self._stage, self._reported_at = stage, monotonic()
            self.progressed.emit(stage, done, total)


class Worker(QObject):
    """A failure goes to the request's `on_error`, or else to `failed`, which the window shows."""

    failed = Signal(object)
    job_started = Signal(object)
    said = Signal(str)
    """A line for the status bar."""

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.jobs: list[Task] = []
        self._helpers = ThreadPoolExecutor(thread_name_prefix="job")
        self._dispatcher = Dispatcher(self)
        self._closed = False

    @property
    def idle(self) -> bool:
        return self._dispatcher.idle

    def background(
        self,
        title: str,
        work: Callable[[Progress], T],
        on_result: Callable[[T], object],
        on_error: OnError | None = None,
        pauses_review: bool = False,
    ) -> Task:
        """A job that needs no session."""
        job = self._begin(title, pauses_review)

        def answer(future: Future[T]) -> None:
            job.finished.emit()
            self._answer(future, on_result, on_error)

        self._dispatcher.deliver(self._helpers.submit(work, job.report), answer)
        return job

    def close(self) -> None:
        """Stop the jobs and wait for them. Their results are dropped."""
        self._closed = True
        for job in self.jobs:
            job.cancel()
        self._helpers.shutdown()

    def _begin(self, title: str, pauses_review: bool) -> Task:
        job = Task(title, pauses_review, self)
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
