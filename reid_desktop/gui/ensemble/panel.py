"""The Ensemble tab: training, and how well it did."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QPen, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QGridLayout, QWidget

from reid_desktop.domain.ensemble import METHODS, MIN_IDENTITIES, MatchingMethod
from reid_desktop.domain.wording import counted
from reid_desktop.gui.results.export import ExportDialog
from reid_desktop.gui.session.bridge import Bridge
from reid_desktop.gui.theme import colours
from reid_desktop.gui.widgets.actions import Actions, Command
from reid_desktop.gui.widgets.basic import STRETCH, EmptyState, IconLabel, card, column, label, row
from reid_desktop.gui.widgets.plots import Plot
from reid_desktop.gui.widgets.progress import JobProgress
from reid_desktop.workflow.learned.ensemble import TrainingReport
from reid_desktop.workflow.session import Session
from reid_desktop.workflow.training import TrainingJob, TrainingStatus

if TYPE_CHECKING:
    from pyqtgraph import PlotItem

RANKS = 20
HEIGHT_WITH_PLOT = 380
LINES: dict[MatchingMethod, tuple[str, Qt.PenStyle]] = {
    "start": ("muted", Qt.PenStyle.DotLine),
    "average": ("warning", Qt.PenStyle.DashDotLine),
    "last": ("good", Qt.PenStyle.DashLine),
    "published": ("bad", Qt.PenStyle.DashDotDotLine),
    "full": ("accent", Qt.PenStyle.SolidLine),
}


class Results(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.cells = {method: (label(name), label(), label()) for method, name in METHODS.items()}
        self._note = label(look="muted", wrap=True)
        self._plot = Plot("CMC curves", "Rank", "Probes matched, %")
        table = QGridLayout()
        table.setHorizontalSpacing(24)
        table.setColumnStretch(0, 1)
        header = [label(text, "muted") for text in ("On held-out identities", "Rank-1", "mAP")]
        for line, cells in enumerate([header, *self.cells.values()]):
            for place, cell in enumerate(cells):
                side = Qt.AlignmentFlag.AlignRight if place else Qt.AlignmentFlag.AlignLeft
                table.addWidget(cell, line, place, side)
        self.setLayout(column(table, (self._plot, 1), self._note, spacing=12))

    def resizeEvent(self, event: QResizeEvent) -> None:
        """On a low screen the curves could not be read, and the table says enough."""
        self._plot.setVisible(self.height() >= HEIGHT_WITH_PLOT)

    def show_report(self, report: TrainingReport) -> None:
        for method, accuracy in report.held_out.items():
            adopted = method == report.adopted
            name = f"{METHODS[method]}  ✓ adopted" if adopted else METHODS[method]
            texts = name, f"{accuracy.rank1:.1%}", f"{accuracy.map_plain:.1%}"
            for cell, text in zip(self.cells[method], texts, strict=True):
                cell.setText(text)
                cell.setStyleSheet("font-weight: 600" if adopted else "")
        self._note.setText(
            f"{counted(report.held_out[report.adopted].probes, 'probe')}, ranked among held-out "
            "items only. The figures compare the methods; the whole gallery is harder. "
            "Within a point of mAP, the method that has learned more is adopted."
        )
        self._plot.draw(partial(_draw_curves, report))


def _draw_curves(report: TrainingReport, plot: "PlotItem") -> None:
    plot.addLegend(offset=(-8, -8), labelTextColor=colours.text)
    plot.getAxis("bottom").setTicks([[(rank, str(rank)) for rank in (1, 5, 10, 15, RANKS)]])
    for method, accuracy in report.held_out.items():
        colour, style = LINES[method]
        pen = QPen(getattr(colours, colour), 3 if method == report.adopted else 1.5, style)
        pen.setCosmetic(True)
        shares = [100 * share for share in accuracy.cmc[:RANKS]]
        plot.plot(list(range(1, RANKS + 1)), shares, pen=pen, name=METHODS[method])
    lowest = min(accuracy.rank1 for accuracy in report.held_out.values())
    plot.setYRange(min(100 * lowest, 90), 100)


class Trainer(QWidget):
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


class EnsemblePanel(QWidget):
    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self.trainer = Trainer(bridge)
        self.setLayout(row(card(self.trainer)))
        bridge.changed.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        if self.isVisible():
            self.trainer.refresh()
