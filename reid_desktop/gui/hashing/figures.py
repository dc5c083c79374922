"""An index's size, speed and recall, and the curve of recall against the shortlist."""

from functools import partial
from math import log10
from typing import TYPE_CHECKING

from PySide6.QtCore import QLocale, Qt
from PySide6.QtWidgets import QWidget

from reid_desktop.domain.hashing import METHODS
from reid_desktop.gui.theme import colours
from reid_desktop.gui.widgets.basic import STRETCH, ElidedLabel, column, label, row
from reid_desktop.gui.widgets.plots import Plot
from reid_desktop.workflow.indexing import IndexReport

if TYPE_CHECKING:
    from pyqtgraph import PlotItem

MOST_TICKS = 8


class Figures(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.recipe = ElidedLabel(look="heading")
        self.space, self.speed, self.recall = figures = [label(look="figure") for _ in range(3)]
        self._notes = [label(look="muted") for _ in figures]
        self._plot = Plot("Recall against shortlist", "Items on the shortlist", "Top 50 kept, %")
        pairs = (column(*pair, spacing=0) for pair in zip(figures, self._notes, strict=True))
        facts = column(*pairs, STRETCH, spacing=6)
        self.setLayout(column(self.recipe, (row(facts, (self._plot, 1), spacing=28), 1)))

    def show_report(self, report: IndexReport) -> None:
        guidance = f"guided by {report.source}" if report.source else "no source"
        self.recipe.setText(f"{report.bits} bits · {METHODS[report.method]} · {guidance}")
        units = QLocale.DataSizeFormat.DataSizeSIFormat
        self.space.setText(QLocale.c().formattedDataSize(report.bytes, 1, units))
        self.speed.setText(f"{report.indexed_ms:.1f} ms a search")
        self.recall.setText(f"{report.recall:.1%} kept")
        exact = f"{report.exact_ms:.1f} ms without the index"
        if report.exact_ms <= report.indexed_ms:
            exact += ",\nso this gallery needs none"
        notes = f"for {report.items:,} items", exact, "of the exact top 50 in review"
        for note, text in zip(self._notes, notes, strict=True):
            note.setText(text)
        self._plot.draw(partial(_draw_curve, report))


def _draw_curve(report: IndexReport, plot: "PlotItem") -> None:
    sizes = [size for size, _ in report.curve]
    places, kept = [*map(log10, sizes)], [100 * recall for _, recall in report.curve]
    pen = {"color": colours.accent, "width": 2}
    plot.plot(places, kept, pen=pen, symbolBrush=colours.accent, symbolPen=None, symbolSize=7)
    ticks = [(place, f"{size:,}") for place, size in zip(places, sizes, strict=True)]
    plot.getAxis("bottom").setTicks([ticks[:: 1 + len(ticks) // MOST_TICKS]])
    plot.setYRange(min(90, *kept), 100, padding=0.08)
    if sizes[0] < report.shortlist < sizes[-1]:
        plot.addLine(
            x=log10(report.shortlist),
            pen={"color": colours.muted, "style": Qt.PenStyle.DashLine},
            label=f"Review starts at {report.shortlist:,}",
            labelOpts={"color": colours.muted, "position": 0.15},
        )
