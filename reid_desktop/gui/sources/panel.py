"""The Sources tab: what was imported, in a table whose cells can be corrected in place."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QHeaderView,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from reid_desktop.gui.session.bridge import Bridge
from reid_desktop.gui.sources.describe import DescribeDialog
from reid_desktop.gui.widgets.actions import Actions
from reid_desktop.gui.widgets.basic import (
    STRETCH,
    accessible,
    button,
    card,
    column,
    label,
    row,
    tooltip,
)
from reid_desktop.gui.widgets.messages import show_error
from reid_desktop.workflow.corrections import SourceSummary

NAME, CAMERA, START, RATE = range(4)
HEADERS = "Source", "Camera", "Start", "Frames a second", "Items", "Tracks", "Without a time"
WIDTHS = {CAMERA: 200, START: 240, RATE: 140}
ADVICE = (
    "Double-click a camera, a start (such as 2026-04-03 14:30) or a rate to correct it. "
    "Untick a source to take it out of the search. Undo takes any of this back."
)


class SourcesPanel(QWidget):
    def __init__(self, bridge: Bridge, window_commands: Actions) -> None:
        super().__init__()
        self._bridge = bridge
        self._listed: list[SourceSummary] = []
        self.table = _table()
        self.table.itemChanged.connect(self._correct)
        self.describe = button("Describe with another model…", self._describe_again, "refresh")
        buttons = row(*map(window_commands.button, ("import", "clocks")), STRETCH, self.describe)
        self.setLayout(
            column((card((self.table, 1), label(ADVICE, "muted", wrap=True)), 1), buttons)
        )
        self.setFocusProxy(self.table)
        bridge.items_changed.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        if self.isVisible():
            self._bridge.read(lambda session: (session.sources(), session.time_zone), self._show)

    def _show(self, found: tuple[list[SourceSummary], str | None]) -> None:
        self._listed, zone = found
        table = self.table
        table.blockSignals(True)
        table.setRowCount(len(self._listed))
        table.setHorizontalHeaderItem(
            START, QTableWidgetItem(f"Start ({zone})" if zone else "Start")
        )
        for line, summary in enumerate(self._listed):
            for place, cell in enumerate(_cells(summary)):
                table.setItem(line, place, cell)
        table.blockSignals(False)

    def _correct(self, cell: QTableWidgetItem) -> None:
        text = cell.text().strip().removesuffix(" (guessed)")
        field, value = {
            NAME: ("searched", cell.checkState() == Qt.CheckState.Checked),
            CAMERA: ("camera", text),
            START: ("start", text),
            RATE: ("fps", text),
        }[cell.column()]
        name = self._listed[cell.row()].name
        self._bridge.call(lambda s: s.correct_source(name, **{field: value}), on_error=self._refuse)

    def _refuse(self, error: BaseException) -> None:
        self._refresh()
        show_error(self, error)

    def _describe_again(self) -> None:
        DescribeDialog(self._bridge, self).open()


def _table() -> QTableWidget:
    table = accessible(QTableWidget(0, len(HEADERS)), "Sources")
    table.setHorizontalHeaderLabels(HEADERS)
    table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
    table.setTabKeyNavigation(False)
    table.setShowGrid(False)
    table.setWordWrap(False)
    table.verticalHeader().hide()
    header = table.horizontalHeader()
    header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
    header.setDefaultSectionSize(120)
    header.setSectionResizeMode(NAME, QHeaderView.ResizeMode.Stretch)
    for place, width in WIDTHS.items():
        header.resizeSection(place, width)
    return table


def _cells(summary: SourceSummary) -> list[QTableWidgetItem]:
    source = summary.source
    counts = (f"{n:,}" if n else "" for n in (summary.items, summary.tracks, summary.untimed))
    rate = f"{source.fps:g}" if source.fps else ""
    texts = summary.name, summary.camera_text, summary.start_text, rate, *counts
    editable = (CAMERA, START, RATE) if source.kind == "recording" else (CAMERA, START)
    cells = [QTableWidgetItem(text) for text in texts]
    for place, cell in enumerate(cells):
        if place not in editable or not summary.items:
            cell.setFlags(cell.flags() & ~Qt.ItemFlag.ItemIsEditable)
    if summary.items:
        ticked = Qt.CheckState.Checked if source.searched else Qt.CheckState.Unchecked
        cells[NAME].setCheckState(ticked)
    cells[NAME].setToolTip(tooltip(source.path or summary.name))
    return cells
