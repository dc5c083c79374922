"""Whether the session is learning: the rank at which matches were found, probe by probe."""

from collections.abc import Sequence
from math import ceil, log10
from statistics import geometric_mean

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from reid_desktop.gui.theme import colours
from reid_desktop.gui.widgets.basic import column, label

RECENT = 7
PLOTTED = 200


class LearningPlot(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.chart, self.summary = _Chart(), label(look="muted", wrap=True)
        self.setLayout(
            column(label("Rank of the match", "heading"), self.chart, self.summary, spacing=4)
        )
        self.setToolTip(
            "How far down the first match of each probe was, oldest first.\n"
            f"The line is the geometric mean of the last {RECENT}. It falls as the session learns."
        )

    def show_ranks(self, ranks: Sequence[int]) -> None:
        self.chart.ranks = ranks[-PLOTTED:]
        self.chart.update()
        self.summary.setText(_summary(ranks))


class _Chart(QWidget):
    """Painted by hand: importing a plotting library would stall the first match by a second."""

    def __init__(self) -> None:
        super().__init__(accessibleName="Rank of the match, probe by probe")
        self.ranks: Sequence[int] = ()
        self.setFixedHeight(76)

    def paintEvent(self, event: QPaintEvent) -> None:
        ranks = self.ranks
        decades = ceil(log10(max([10, *ranks])))
        margin = self.fontMetrics().horizontalAdvance(str(10**decades)) + 6
        room = QRectF(self.rect()).adjusted(margin, 8, -4, -8)

        def point(place: float, rank: float) -> QPointF:
            x = room.left() + room.width() * (place + 0.5) / max(len(ranks), RECENT)
            return QPointF(x, room.bottom() - room.height() * log10(rank) / decades)

        with QPainter(self) as painter:
            for rank in (10**decade for decade in range(0, decades + 1, ceil(decades / 3))):
                y = point(0, rank).y()
                painter.setPen(colours.border)
                painter.drawLine(QPointF(room.left(), y), QPointF(room.right(), y))
                painter.setPen(colours.muted)
                right = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
                painter.drawText(QRectF(0, y - 10, margin - 6, 20), right, str(rank))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(colours.muted, 4, c=Qt.PenCapStyle.RoundCap))
            painter.drawPoints([point(*dot) for dot in enumerate(ranks)])
            trend = (geometric_mean(ranks[: place + 1][-RECENT:]) for place in range(len(ranks)))
            painter.setPen(QPen(colours.accent, 2))
            painter.drawPolyline([point(*dot) for dot in enumerate(trend)])


def _summary(ranks: Sequence[int]) -> str:
    if not ranks:
        return "Fills in as you find matches."
    if len(ranks) < 2 * RECENT:
        return f"Typically {_typical(ranks)} so far"
    return f"{_typical(ranks[:RECENT])} at first, {_typical(ranks[-RECENT:])} now"


def _typical(ranks: Sequence[int]) -> str:
    mean = geometric_mean(ranks)
    return f"{mean:.1f}" if mean < 10 else f"{mean:,.0f}"
