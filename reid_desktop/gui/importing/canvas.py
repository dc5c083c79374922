"""A picture on which a box is drawn, with the mouse or the keys."""

from PySide6.QtCore import QPoint, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPainterPath,
    QPaintEvent,
    QPen,
    QPixmap,
    QTransform,
)
from PySide6.QtWidgets import QWidget

from reid_desktop.domain.items import Box
from reid_desktop.gui.theme import colours

SMALLEST_DRAG = 6
"""Screen pixels. Anything less is a click, which clears the box."""
KEY_STEPS = 100
_SHADE = QColor(0, 0, 0, 130)
_ARROWS: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}


class BoxCanvas(QWidget):
    changed = Signal()

    def __init__(self, image: QImage) -> None:
        super().__init__(focusPolicy=Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("The picture. Arrows move the box, and with Shift resize it")
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setMinimumSize(320, 240)
        self._pixmap = QPixmap.fromImage(image)
        self._area = QRect()
        self._pressed_at = QPointF()

    @property
    def box(self) -> Box | None:
        """In the picture's own pixels. None stands for all of it."""
        area = self._area
        return None if area.isEmpty() else Box(area.x(), area.y(), area.width(), area.height())

    def to_screen(self) -> QTransform:
        picture = self._pixmap.size()
        scale = min(self.width() / picture.width(), self.height() / picture.height())
        margins = (self.size().toSizeF() - picture.toSizeF() * scale) / 2
        return QTransform(scale, 0, 0, scale, margins.width(), margins.height())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed_at = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        dragged = QRectF(self._pressed_at, event.position()).normalized()
        is_click = min(dragged.width(), dragged.height()) < SMALLEST_DRAG
        self._set(QRect() if is_click else self.to_screen().inverted()[0].mapRect(dragged).toRect())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in _ARROWS:
            super().keyPressEvent(event)
            return
        whole = self._pixmap.rect()
        step = QPoint(*_ARROWS[event.key()]) * max(
            1, max(whole.width(), whole.height()) // KEY_STEPS
        )
        if self._area.isEmpty():
            area = QRect(whole.center() / 2, whole.size() / 2)
        elif event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            area = self._area.adjusted(0, 0, step.x(), step.y())
        else:
            area = self._area.translated(step)
        if not area.isEmpty() and whole.contains(area):
            self._set(area)

    def paintEvent(self, event: QPaintEvent) -> None:
        whole = self.to_screen().mapRect(self._pixmap.rect().toRectF())
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), colours.sunken)
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawPixmap(whole, self._pixmap, self._pixmap.rect())
            if self.box:
                area, outside = self.to_screen().mapRect(self._area.toRectF()), QPainterPath()
                outside.addRect(whole)
                outside.addRect(area)
                painter.fillPath(outside, _SHADE)
                painter.setPen(QPen(colours.accent, 2))
                painter.drawRect(area)

    def _set(self, area: QRect) -> None:
        self._area = area & self._pixmap.rect()
        self.update()
        self.changed.emit()
