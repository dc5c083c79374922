"""One large picture, which zooms and pans together with its neighbour."""

from PySide6.QtCore import QObject, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen, QPixmap, QWheelEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from reid_desktop.domain.items import Box
from reid_desktop.gui.painting import SMOOTH, fitted, paint_picture
from reid_desktop.gui.theme import colours

MAX_ZOOM = 16.0
ZOOM_STEP = 1.25
MIDDLE = QPointF(0.5, 0.5)


class Zoom(QObject):
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.scale = 1.0
        self.centre = MIDDLE
        """The point in the middle of the view, as shares of the picture's width and height."""

    def step(self, steps: float, towards: QPointF | None = None) -> None:
        """`towards` is the point of the picture that stays where it is."""
        fixed = self.centre if towards is None else towards
        before, self.scale = self.scale, min(max(self.scale * ZOOM_STEP**steps, 1), MAX_ZOOM)
        self.move_to(fixed + (self.centre - fixed) * (before / self.scale))

    def move_to(self, centre: QPointF) -> None:
        edge = 0.5 / self.scale
        self.centre = QPointF(*(min(max(v, edge), 1 - edge) for v in (centre.x(), centre.y())))
        self.changed.emit()

    def pan(self, right: float, down: float) -> None:
        self.move_to(self.centre + QPointF(right, down) * (0.2 / self.scale))

    def reset(self) -> None:
        self.scale = 1
        self.move_to(MIDDLE)


class Picture(QWidget):
    double_clicked = Signal()

    def __init__(self, name: str, zoom: Zoom) -> None:
        super().__init__(accessibleName=name)
        self.pixmap: QPixmap | None = None
        self._box: Box | None = None
        self._zoom = zoom
        self._grip = QPointF()
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(80, 48)
        zoom.changed.connect(self.update)

    def show_pixmap(self, pixmap: QPixmap | None, box: Box | None = None) -> None:
        self.pixmap, self._box = pixmap, box
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHints(SMOOTH)
            if self._zoom.scale == 1 or not self.pixmap:
                paint_picture(painter, self.rect(), self.pixmap)
            else:
                painter.fillRect(self.rect(), colours.sunken)
                painter.drawPixmap(self._place(), self.pixmap, QRectF(self.pixmap.rect()))
            if self.pixmap and self._box:
                place = self._place()
                scale = place.width() / self.pixmap.width()
                box = QRectF(*(side * scale for side in self._box)).translated(place.topLeft())
                for colour, width in ((Qt.GlobalColor.black, 4), (Qt.GlobalColor.yellow, 2)):
                    painter.setPen(QPen(colour, width))
                    painter.drawRect(box)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._zoom.step(event.angleDelta().y() / 120, self._share(event.position()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._grip = self._share(event.position())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._zoom.move_to(self._zoom.centre + self._grip - self._share(event.position()))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.double_clicked.emit()

    def _place(self) -> QRectF:
        """Where the whole picture lies, which may be far beyond the widget's edges."""
        place = fitted(self.pixmap.size() if self.pixmap else self.size(), self.rect())
        middle, size, centre = place.center(), place.size() * self._zoom.scale, self._zoom.centre
        return QRectF(middle - QPointF(size.width() * centre.x(), size.height() * centre.y()), size)

    def _share(self, point: QPointF) -> QPointF:
        place = self._place()
        offset = point - place.topLeft()
        return QPointF(offset.x() / place.width(), offset.y() / place.height())
