"""One button that trains, and how the session's ensemble stands."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from reid_desktop.domain.ensemble import METHODS, MIN_IDENTITIES
from reid_desktop.domain.wording import counted
from reid_desktop.gui.ensemble.results import Results
from reid_desktop.gui.results.export import ExportDialog
from reid_desktop.gui.session.bridge import Bridge
from reid_desktop.gui.widgets.actions import Actions, Command
from reid_desktop.gui.widgets.basic import STRETCH, EmptyState, IconLabel, column, label, row
from reid_desktop.gui.widgets.progress import JobProgress
from reid_desktop.workflow.session import Session
from reid_desktop.workflow.training import TrainingJob, TrainingStatus


class Trainer(QWidget):
    trained = Signal()

    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self._bridge, self._status = bridge, TrainingStatus(confirmed=0)
        self.commands = Actions(
            self,
            train=Command(
                "Train", self.train, ("T",), "school-outline",
                hint="Review can go on meanwhile.", enabled=self._can_train,
            ),
            export=Command(
                "Export model…", lambda: ExportDialog(bridge, self, "model").open(),
                icon="export", hint="To start a new session from what this one has learned.",
                enabled=lambda: len(bridge.catalogue) > 0,
            ),
        )  # fmt: skip
        self.progress, self.results = JobProgress(), Results()
        self.state, self._alert = label(look="muted", wrap=True), IconLabel("update", "warning")
        self.empty = EmptyState("school-outline", "", "")
        buttons = self.commands.button("export", "flat"), self.commands.button("train", "primary")
        self.setLayout(
            column(
                row(label("Automatic matching", "heading"), STRETCH, *buttons),
                self.progress,
                row(self._alert, (self.state, 1)),
                (self.results, 1),
                (self.empty, 1),
            )
        )
        self._show(self._status)

    def refresh(self) -> None:
        self._bridge.read(Session.training_status, self._show)

    def train(self) -> None:
        job = self._bridge.job("Training the ensemble", TrainingJob, self._announce)
        self.progress.follow(job)
        job.finished.connect(self.commands.refresh)
        self.commands.refresh()

    def _can_train(self) -> bool:
        return self._status.confirmed >= MIN_IDENTITIES and self.progress.isHidden()

    def _announce(self, _: object) -> None:
        self._bridge.said.emit("The ensemble is trained and saved.")
        self.trained.emit()

    def _show(self, status: TrainingStatus) -> None:
        if status.report and status.report != self._status.report:
            self.results.show_report(status.report)
        self._status = status
        for part in (self.results, self.state):
            part.setVisible(status.report is not None)
        self.empty.setVisible(status.report is None)
        self._alert.setVisible(status.out_of_date)
        self.state.setText(_state(status))
        self.empty.say(*_invitation(status.confirmed))
        self.commands.refresh()


def _state(status: TrainingStatus) -> str:
    if not (report := status.report):
        return ""
    facts = f"{report.time.astimezone():%d %b %Y %H:%M}, on {_identities(report.identities)}"
    if status.out_of_date:
        return f"Out of date: the verdicts or items have changed since it was trained ({facts})."
    where = "in another session, " if status.from_model else ""
    return f"Trained {where}{facts}. In use: {METHODS[report.adopted]}."


def _invitation(confirmed: int) -> tuple[str, str]:
    if confirmed < MIN_IDENTITIES:
        return (
            f"Match {counted(MIN_IDENTITIES - confirmed, 'more probe')} first",
            f"Training needs at least {_identities(MIN_IDENTITIES)}, and there "
            f"{'is' if confirmed == 1 else 'are'} {confirmed}.",
        )
    return (
        "Ready to train",
        f"Five ways to match automatically are tested on your {_identities(confirmed)}, "
        "and the best is kept.",
    )


def _identities(count: int) -> str:
    return counted(count, "confirmed identity", "confirmed identities")
