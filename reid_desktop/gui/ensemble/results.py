"""How the methods did on held-out identities: a table and their CMC curves."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QPen, QResizeEvent
from PySide6.QtWidgets import QGridLayout, QWidget

from reid_desktop.domain.ensemble import METHODS, Method
from reid_desktop.domain.wording import counted
from reid_desktop.gui.theme import colours
from reid_desktop.gui.widgets.basic import column, label
from reid_desktop.gui.widgets.plots import Plot
from reid_desktop.workflow.learned.ensemble import TrainingReport

if TYPE_CHECKING:
    from pyqtgraph import PlotItem

RANKS = 20
HEIGHT_WITH_PLOT = 380
LINES: dict[Method, tuple[str, Qt.PenStyle]] = {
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
