"""Training that the window begins by itself, and that takes effect between two searches."""

from PySide6.QtCore import QObject, QTimer

from reid_desktop.domain.errors import Cancelled, ReidError
from reid_desktop.gui.session.bridge import Bridge
from reid_desktop.gui.session.worker import Task
from reid_desktop.workflow.training import due_job, is_due

QUIET_MS = 3000
"""It looks whether training is due this long after a change."""
AFTER_CANCEL_MS = 600_000


class BackgroundTraining(QObject):
    def __init__(self, bridge: Bridge) -> None:
        super().__init__(bridge)
        self._bridge = bridge
        self._task: Task | None = None
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._check)
        bridge.changed.connect(self._check_soon)
        bridge.job_started.connect(self._make_way)
        self._check_soon()

    def _check_soon(self) -> None:
        if not self._timer.isActive():
            self._timer.start(QUIET_MS)

    def _check(self) -> None:
        if not self._task and not self._bridge.jobs:
            self._bridge.read(lambda session: is_due(session.workspace), self._start)

    def _start(self, due: bool) -> None:
        if due and not self._task and not self._bridge.jobs:
            self._task = self._bridge.job(
                "Learning from your work", due_job, self._end, self._fail, waits_for_pause=True
            )
            self._task.is_incidental = True

    def _make_way(self, other: Task) -> None:
        """A merge or an erasure would void the result."""
        if self._task in self._bridge.jobs and self._task and other.pauses_review:
            self._task.cancel()

    def _end(self, _: object) -> None:
        self._task = None

    def _fail(self, error: BaseException) -> None:
        self._task = None
        self._timer.start(AFTER_CANCEL_MS)
        if not isinstance(error, Cancelled | ReidError):
            self._bridge.failed.emit(error)
