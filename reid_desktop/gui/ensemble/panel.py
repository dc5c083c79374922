"""The Ensemble tab: what each kind of evidence adds, and the transit times between cameras."""

from collections.abc import Iterable, Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QGridLayout, QProgressBar, QScrollArea, QWidget

from reid_desktop.domain.ensemble import EVIDENCE, METHODS, MIN_IDENTITIES
from reid_desktop.domain.wording import counted
from reid_desktop.gui.results.export import ExportDialog
from reid_desktop.gui.session.bridge import Bridge
from reid_desktop.gui.widgets.actions import Actions, Command
from reid_desktop.gui.widgets.basic import (
    STRETCH,
    EmptyState,
    IconLabel,
    Part,
    accessible,
    button,
    card,
    column,
    label,
    row,
)
from reid_desktop.gui.widgets.progress import JobProgress
from reid_desktop.workflow.learned.ensemble import TrainingReport
from reid_desktop.workflow.reasons import Transits, transits
from reid_desktop.workflow.session import Session
from reid_desktop.workflow.training import AdaptationJob, TrainingJob, TrainingStatus

ROUTES_SHOWN = 60
NOTICEABLE = 0.005
"""A smaller change of mAP is put as none."""


def _table(
    header: Sequence[str], lines: Iterable[Sequence[str | QWidget]], left: int
) -> QGridLayout:
    """The first `left` columns are words, and the rest are figures."""
    table = QGridLayout()
    table.setHorizontalSpacing(20)
    table.setColumnStretch(left - 1, 1)
    for line, cells in enumerate([[label(text, "muted") for text in header], *lines]):
        for place, cell in enumerate(cells):
            side = Qt.AlignmentFlag.AlignRight if place >= left else Qt.AlignmentFlag(0)
            table.addWidget(label(cell) if isinstance(cell, str) else cell, line, place, side)
    return table


class _Sheet(QScrollArea):
    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.viewport().setAutoFillBackground(False)

    def fill(self, parts: Iterable[Part]) -> None:
        content, layout = QWidget(), column(*parts, STRETCH, spacing=12)
        layout.setContentsMargins(0, 0, 12, 0)
        content.setLayout(layout)
        self.setWidget(content)
        content.setAutoFillBackground(False)


def _report_parts(report: TrainingReport) -> tuple[Part, ...]:
    evidence, before = list[list[str | QWidget]](), None
    for kind, accuracy in report.evidence.items():
        name = f"{EVIDENCE[kind]} alone" if before is None else f"+ {EVIDENCE[kind].lower()}"
        bar = accessible(QProgressBar(textVisible=False), name)
        bar.setValue(round(100 * accuracy.map_plain))
        gain = "" if before is None else _gain(accuracy.map_plain - before)
        evidence.append([name, bar, f"{accuracy.rank1:.0%}", f"{accuracy.map_plain:.0%}", gain])
        before = accuracy.map_plain
    methods = (
        [METHODS[method], f"{accuracy.rank1:.1%}", f"{accuracy.map_plain:.1%}"]
        for method, accuracy in report.held_out.items()
    )
    method = (
        f"Tested with {counted(report.held_out['full'].probes, 'probe')} of identities that were "
        "kept out of the training. “Right first” is how often the top candidate was a match; “all "
        "found early” (mAP) is 100% if every match came before every stranger. Only held-out "
        "items were ranked, so the whole gallery is harder."
    )
    return (
        _table(["Ranked by", "", "Right first", "All found early", ""], evidence, left=2),
        label(method, "muted", wrap=True),
        label("Compared with the published methods", "heading"),
        _table(["Method", "Rank-1", "mAP"], methods, left=1),
    )


def _gain(change: float) -> QWidget:
    if abs(change) < NOTICEABLE:
        return label("adds nothing here", "muted")
    points = counted(max(round(100 * abs(change)), 1), "point")
    return label(f"adds {points}", "good") if change > 0 else label(f"costs {points}", "muted")


class Trainer(QWidget):
    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self._bridge, self._status = bridge, TrainingStatus(confirmed=0)
        self.commands = Actions(
            self,
            train=Command(
                "Train now", self.train, ("T",), "school-outline",
                hint="The window also trains by itself as you work.", enabled=self._can_train,
            ),
            export=Command(
                "Export model…", lambda: ExportDialog(bridge, self, "model").open(),
                icon="export", hint="To start a new session from what this one has learned.",
                enabled=lambda: len(bridge.catalogue) > 0,
            ),
        )  # fmt: skip
        self.progress, self.results = JobProgress(), _Sheet()
        self.state, self._alert = label(look="muted", wrap=True), IconLabel("update", "warning")
        self.empty = EmptyState("school-outline", "", "")
        buttons = self.commands.button("export", "flat"), self.commands.button("train", "primary")
        self.setLayout(
            column(
                row(label("What each kind of evidence adds", "heading"), STRETCH, *buttons),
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
        job = self._bridge.job("Training", TrainingJob, self._announce)
        self.progress.follow(job)
        job.finished.connect(self.commands.refresh)
        self.commands.refresh()

    def _can_train(self) -> bool:
        return self._status.confirmed >= MIN_IDENTITIES and self.progress.isHidden()

    def _announce(self, _: object) -> None:
        self._bridge.said.emit("The ranker is trained and saved.")

    def _show(self, status: TrainingStatus) -> None:
        if status.report and status.report != self._status.report:
            self.results.fill(_report_parts(status.report))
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
    return f"Trained {'in another session, ' * status.from_model}{facts}."


def _invitation(confirmed: int) -> tuple[str, str]:
    if confirmed < MIN_IDENTITIES:
        return (
            f"Match {counted(MIN_IDENTITIES - confirmed, 'more probe')} first",
            "The ranking already uses looks, neighbours and times. Measuring what each adds needs "
            f"{_identities(MIN_IDENTITIES)}, and there {'is' if confirmed == 1 else 'are'} "
            f"{confirmed}.",
        )
    return (
        "Ready to train",
        f"Training adapts the ranking to your {_identities(confirmed)}, and measures what each "
        "kind of evidence adds.",
    )


def _identities(count: int) -> str:
    return counted(count, "confirmed identity", "confirmed identities")


class TransitView(QWidget):
    clocks_requested = Signal()

    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self._bridge = bridge
        self._shown: Transits | None = None
        self.switch = QCheckBox("Use times in the ranking")
        self.switch.setToolTip("Turn this off if you must not assume any route.")
        self.switch.clicked.connect(self._turn)
        self.progress, self.routes = JobProgress(), _Sheet()
        self.warning, self._warnings = label(look="warning", wrap=True), QWidget()
        clocks = button("Set the clocks…", self.clocks_requested.emit)
        self._warnings.setLayout(
            row(IconLabel("clock-alert-outline", "warning"), (self.warning, 1), clocks)
        )
        self._warnings.hide()
        heading = row(label("Transit times", "heading"), STRETCH, self.switch)
        self.setLayout(column(heading, self.progress, self._warnings, (self.routes, 1)))

    def refresh(self) -> None:
        self._bridge.read(lambda s: (s.uses_times, transits(s.workspace)), self._show)

    def _turn(self, wanted: bool) -> None:
        title = f"Adapting {'with' if wanted else 'without'} times"
        job = self._bridge.job(title, lambda space: AdaptationJob(space, wanted), lambda _: None)
        self.progress.follow(job)
        self.switch.setEnabled(False)

    def _show(self, answer: tuple[bool, Transits]) -> None:
        uses_times, found = answer
        if self.progress.isHidden():
            self.switch.setChecked(uses_times)
        self.switch.setEnabled(self.progress.isHidden() and len(self._bridge.catalogue) > 0)
        if found == self._shown:
            return
        self._shown = found
        advice = "The ranking allows for that, but the times in a report would be wrong."
        self.warning.setText(" ".join([*found.warnings, advice]))
        self._warnings.setVisible(bool(found.warnings))
        self.routes.fill(_route_parts(found))


def _route_parts(found: Transits) -> tuple[Part, ...]:
    if found.problem:
        return (label(found.problem, "muted", wrap=True),)
    about = (
        "Learned from the images themselves and from your matches. A usual time moves a "
        "candidate up; an unusual one rules nobody out."
    )
    lines = ([*route[:3], f"{route.pairs:,}"] for route in found.routes[:ROUTES_SHOWN])
    table = _table(["From", "To", "Usually (middle half)", "Pairs"], lines, left=3)
    return label(about, "muted", wrap=True), table


class EnsemblePanel(QWidget):
    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self.trainer, self.transit = Trainer(bridge), TransitView(bridge)
        self.setLayout(row((card(self.trainer), 6), (card(self.transit), 5)))
        bridge.changed.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        if self.isVisible():
            self.trainer.refresh()
            self.transit.refresh()
