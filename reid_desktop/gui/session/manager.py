"""Which session is open in the window."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from reid_desktop.domain.errors import NeedsRecovery
from reid_desktop.domain.progress import Progress
from reid_desktop.gui.preferences import OPERATOR, remember_session
from reid_desktop.gui.session.worker import OnError, Worker

if TYPE_CHECKING:
    from reid_desktop.gui.session.bridge import Bridge
    from reid_desktop.workflow.session import Session

Then = Callable[["Bridge"], object]


class SessionManager(Worker):
    """A session that cannot be opened leaves the one before it in place.

    It passes on the failures, jobs and words of its bridge, so the window listens only here.
    """

    switched = Signal()
    """There is another `bridge`, or none."""
    damaged = Signal(object, str)
    """The path of a session that needs `recover`, and the cause."""
    repaired = Signal(str)
    """What was put right in order to open the session."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.bridge: Bridge | None = None

    @property
    def idle(self) -> bool:
        return super().idle and (self.bridge is None or self.bridge.idle)

    def open(self, path: Path) -> None:
        def refused(error: BaseException) -> None:
            if isinstance(error, NeedsRecovery):
                self.damaged.emit(path, error.cause)
            else:
                self.failed.emit(error)

        if self.bridge and not self.bridge.path.exists():
            self.close_session()  # This may be the same one, renamed, and it still has the lock.
        self._load(f"Opening {path.name}", lambda _: path, on_error=refused)

    def recover(self, path: Path) -> None:
        done, operator = list[str](), OPERATOR.get()

        def mend(_: Progress) -> Path:
            from reid_desktop.workflow.session import Session

            done.extend(Session.recover(path, operator=operator))
            return path

        self._load(f"Recovering {path.name}", mend, lambda _: self.repaired.emit("\n\n".join(done)))

    def create(self, path: Path, then: Then | None = None, model: Path | None = None) -> None:
        def make(_: Progress) -> Path:
            from reid_desktop.workflow.session import Session

            Session.create(path, model=model).close()
            return path

        self._load(f"Creating {path.name}", make, then)

    def open_demo(self, folder: Path | None = None, video: bool = False) -> None:
        def make(progress: Progress) -> Path:
            from reid_desktop.demo.create import create_demo, create_video_demo, demo_folder

            create = create_video_demo if video else create_demo
            return create(folder or demo_folder(), progress=progress)

        self._load("Preparing the demo", make)

    def close_session(self) -> None:
        self._switch(None)

    def close(self) -> None:
        super().close()
        self.close_session()

    def _load(
        self,
        title: str,
        find: Callable[[Progress], Path],
        then: Then | None = None,
        on_error: OnError | None = None,
    ) -> None:
        if any(job.pauses_review for job in self.jobs):  # A double click asks twice.
            return
        current, operator = self.bridge and self.bridge.path.resolve(), OPERATOR.get()

        def work(progress: Progress) -> "Session | None":
            from reid_desktop.workflow.session import Session

            path = find(progress)
            return None if path.resolve() == current else Session.open(path, operator=operator)

        def opened(session: "Session | None") -> None:
            from reid_desktop.gui.session.bridge import Bridge

            if session:
                repairs, bridge = session.recoveries.copy(), Bridge(session, self)
                self._switch(bridge)
                if repairs:
                    self.repaired.emit("\n\n".join(repairs))
                if then:
                    then(bridge)

        self.background(title, work, opened, on_error, pauses_review=True)

    def _switch(self, bridge: "Bridge | None") -> None:
        earlier, self.bridge = self.bridge, bridge
        if bridge:
            from reid_desktop.gui.session.training import BackgroundTraining

            BackgroundTraining(bridge)
            remember_session(bridge.path)
            bridge.failed.connect(self.failed)
            bridge.job_started.connect(self.job_started)
            bridge.said.connect(self.said)
        try:
            if earlier:
                earlier.close()
                earlier.deleteLater()
        finally:
            self.switched.emit()
