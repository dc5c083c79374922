"""Runs jobs on other threads, and answers on the GUI thread."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QObject, Signal

from reid_desktop.domain.progress import Progress
from reid_desktop.gui.courier import Courier, is_alive
from reid_desktop.gui.jobs import Job

T = TypeVar("T")
OnError = Callable[[BaseException], object]


class Worker(QObject):
    """A failure goes to the request's `on_error`, or else to `failed`, which the window shows."""

    failed = Signal(object)
    job_started = Signal(object)
    said = Signal(str)
    """A line for the status bar."""

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.jobs: list[Job] = []
        self._helpers = ThreadPoolExecutor(thread_name_prefix="job")
        self._courier = Courier(self)
        self._closed = False

    @property
    def idle(self) -> bool:
        return self._courier.idle

    def background(
        self,
        title: str,
        work: Callable[[Progress], T],
        on_result: Callable[[T], object],
        on_error: OnError | None = None,
        pauses_review: bool = False,
    ) -> Job:
        """A job that needs no session."""
        job = self._begin(title, pauses_review)

        def answer(future: Future[T]) -> None:
            job.finished.emit()
            self._answer(future, on_result, on_error)

        self._courier.deliver(self._helpers.submit(work, job.report), answer)
        return job

    def close(self) -> None:
        """Stop the jobs and wait for them. Their results are dropped."""
        self._closed = True
        for job in self.jobs:
            job.cancel()
        self._helpers.shutdown()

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
