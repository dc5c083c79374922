"""When each camera saw an identity: a lane for each camera, and a dot for each sighting."""

from collections.abc import Collection, Sequence

from natsort import natsorted
from PySide6.QtCore import QPointF, QRect, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from reid_desktop.domain.items import Item
from reid_desktop.gui import captions
from reid_desktop.gui.theme import colours
from reid_desktop.gui.widgets.painting import SMOOTH, paint_line

NAMES_WIDTH = 110
DOT = 4


def instant(item: Item) -> float:
    """Orders sightings: by time, or failing that by frame."""
    if item.time:
        return (item.time.replace(tzinfo=None) - item.time.min).total_seconds()
    return item.frame or 0


class Timeline(QWidget):
    picked = Signal(str)

    def __init__(self) -> None:
        super().__init__(accessibleName="Timeline by camera")
        self.lanes: list[str] = []
        self._items: list[Item] = []
        self._marked: Collection[str] = ()
        self._lane = self.fontMetrics().height() + 3

    def show_items(self, items: Sequence[Item]) -> None:
        """Those that have a time or, if none has, those that have a frame number."""
        timed = [item for item in items if item.time]
        self._items = sorted(timed or [i for i in items if i.frame is not None], key=instant)
        self.lanes = natsorted(set(map(_lane_of, self._items)))
        self.setFixedHeight((len(self.lanes) + 1) * self._lane)
        self.update()

    def mark(self, keys: Collection[str]) -> None:
        self._marked = keys
        self.update()

    def dots(self) -> dict[str, QPointF]:
        first, last = instant(self._items[0]), instant(self._items[-1])
        left, width = NAMES_WIDTH + 2 * DOT, self.width() - NAMES_WIDTH - 4 * DOT
        heights = {name: (place + 0.5) * self._lane for place, name in enumerate(self.lanes)}
        return {
            item.key: QPointF(
                left + width * ((instant(item) - first) / (last - first) if last > first else 0),
                heights[_lane_of(item)],
            )
            for item in self._items
        }

    def mousePressEvent(self, event: QMouseEvent) -> None:
        distances = {
            k: (dot - event.position()).manhattanLength() for k, dot in self.dots().items()
        }
        self.picked.emit(min(distances, key=distances.__getitem__))

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._items:
            return
        with QPainter(self) as painter:
            self._paint_lanes(painter)
            painter.setRenderHints(SMOOTH)
            dots = self.dots()
            marked = [dots[key] for key in self._marked if key in dots]
            for points, colour, size in (
                (list(dots.values()), colours.muted, 2 * DOT),
                (marked, colours.accent, 3.5 * DOT),
            ):
                painter.setPen(QPen(colour, size, c=Qt.PenCapStyle.RoundCap))
                painter.drawPoints(points)

    def _paint_lanes(self, painter: QPainter) -> None:
        line = QRect(0, 0, NAMES_WIDTH - DOT, self._lane)
        for name in self.lanes:
            paint_line(painter, line, name, colours.text)
            painter.setPen(colours.border)
            painter.drawLine(NAMES_WIDTH, line.center().y(), self.width(), line.center().y())
            line.translate(0, self._lane)
        axis = QRect(NAMES_WIDTH, line.top(), self.width() - NAMES_WIDTH, self._lane)
        first, last = map(captions.moment, (self._items[0], self._items[-1]))
        paint_line(painter, axis, first, colours.muted)
        if last != first:
            painter.drawText(
                axis, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, last
            )


def _lane_of(item: Item) -> str:
    return "No camera" if item.camera is None else captions.place(item)
