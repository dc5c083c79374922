"""A probe from a picture that was dropped, pasted or opened, or from any frame of a video."""

from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

from PIL import Image
from PySide6.QtCore import QBuffer, QPoint, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QImage,
    QImageWriter,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPainterPath,
    QPaintEvent,
    QPen,
    QPixmap,
    QTransform,
)
from PySide6.QtWidgets import QLayout, QSlider, QWidget

from reid_desktop.domain.arrays import Floats
from reid_desktop.domain.items import Box
from reid_desktop.features.files import is_video
from reid_desktop.features.images import load_image
from reid_desktop.gui.importing.fields import Text
from reid_desktop.gui.session.bridge import Bridge
from reid_desktop.gui.theme import colours
from reid_desktop.gui.widgets.basic import STRETCH, Dialog, accessible, label, row
from reid_desktop.workflow.importing.importing import ProbeImportJob
from reid_desktop.workflow.workspace import Workspace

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
    """A picture on which a box is drawn, with the mouse or the keys."""

    changed = Signal()

    def __init__(self, image: QImage) -> None:
        super().__init__(focusPolicy=Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("The picture. Arrows move the box, and with Shift resize it")
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setMinimumSize(320, 240)
        self._pixmap = QPixmap.fromImage(image)
        self._area = QRect()
        self._pressed_at = QPointF()
        self.outlines: list[Box] = []
        """Boxes that are there already."""

    @property
    def box(self) -> Box | None:
        """In the picture's own pixels. None stands for all of it."""
        area = self._area
        return None if area.isEmpty() else Box(area.x(), area.y(), area.width(), area.height())

    @box.setter
    def box(self, box: Box | None) -> None:
        self._set(QRect(*box) if box else QRect())

    def show_image(self, image: QImage) -> None:
        self._pixmap = QPixmap.fromImage(image)
        self._set(self._area)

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
            painter.setPen(QPen(Qt.GlobalColor.yellow, 2))
            for outline in self.outlines:
                painter.drawRect(self.to_screen().mapRect(QRectF(*outline)))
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


OnAdded = Callable[[str], object]


def open_probe_picture(
    bridge: Bridge, parent: QWidget, picture: Path | QImage, on_added: OnAdded, at: float = 0
) -> None:
    """Ask for a box, add it as a probe, and answer with its key. A video opens `at` a second."""
    if isinstance(picture, QImage):
        ProbeDialog(bridge, parent, picture, None, on_added).open()
        return
    if is_video(picture):
        bridge.background(
            f"Opening {picture.name}",
            lambda _: _frame(picture, at),
            lambda frame: FrameDialog(bridge, parent, frame, picture, on_added).open(),
        )
        return
    bridge.background(
        f"Opening {picture.name}",
        lambda _: _as_qimage(load_image(picture)),
        lambda image: ProbeDialog(bridge, parent, image, picture, on_added).open(),
    )


class ProbeDialog(Dialog):
    """`path` is None for a picture that was pasted."""

    def __init__(
        self,
        bridge: Bridge,
        parent: QWidget,
        image: QImage,
        path: Path | None,
        on_added: OnAdded,
        *below: QLayout,
    ) -> None:
        super().__init__(parent, "Search for someone in a picture")
        self._bridge, self._image, self._path, self._on_added = bridge, image, path, on_added
        self._at: float | None = None
        self.canvas = BoxCanvas(image)
        self.canvas.changed.connect(self._describe_box)
        self.camera = Text("Camera", "If known")
        self._size = label(look="muted")
        advice = "Arrow keys move the box; with Shift they resize it."
        if path is None:
            advice += " The picture will be kept in the session."
        self.lay_out(
            label("Drag a tight box around who you are looking for", "heading"),
            label(advice, "muted", wrap=True),
            (self.canvas, 1),
            *below,
            row(label("Camera"), self.camera, self._size, STRETCH, self.buttons("Search")),
        )
        self.resize(860, 620)
        self._describe_box()
        self.canvas.setFocus()
        self.accepted.connect(self._add)

    def _describe_box(self) -> None:
        box = self.canvas.box
        self._size.setText(f"{box.width} × {box.height} pixels" if box else "The whole picture")

    def _add(self) -> None:
        path, image = self._path, self._image
        box, camera, at = self.canvas.box, self.camera.value, self._at

        def prepare(workspace: Workspace) -> ProbeImportJob:
            return ProbeImportJob(workspace, path or _as_png(image), box, camera, at)

        self._bridge.job("Adding the probe", prepare, self._on_added)


class _Frame(NamedTuple):
    image: QImage
    timestamp: float
    times: Floats
    """Of all the video's frames."""


class FrameDialog(ProbeDialog):
    """The same for a video, with a slider to find the frame."""

    def __init__(
        self, bridge: Bridge, parent: QWidget, first: _Frame, path: Path, on_added: OnAdded
    ) -> None:
        slider = QSlider(Qt.Orientation.Horizontal)
        slider.setMaximum(len(first.times) - 1)
        position = label(look="muted")
        below = row((accessible(slider, "Frame"), 1), position)
        super().__init__(bridge, parent, first.image, path, on_added, below)
        self.slider, self._position, self._video, self._times = slider, position, path, first.times
        self.camera.edit.setPlaceholderText("The recording's")
        self._is_loading = False
        self._asked = int(first.times.searchsorted(first.timestamp))
        slider.setValue(self._asked)
        self._show(first)
        slider.valueChanged.connect(self._load)

    def _load(self) -> None:
        """One frame at a time, so that a drag leaves no queue behind it."""
        if not self._is_loading and self._asked != self.slider.value():
            self._asked, self._is_loading = self.slider.value(), True
            path, seconds = self._video, float(self._times[self._asked])
            self._bridge.background(
                "Finding the frame", lambda _: _frame(path, seconds), self._show
            )

    def _show(self, frame: _Frame) -> None:
        self._at, self._is_loading = frame.timestamp, False
        self.canvas.show_image(frame.image)
        self._position.setText(
            f"{timedelta(seconds=int(frame.timestamp))}.{frame.timestamp % 1 * 100:02.0f}"
        )
        self._load()


def _frame(path: Path, seconds: float) -> _Frame:
    from reid_desktop.features.video import Video

    with Video(path) as video:
        frame = video.at(seconds)
        return _Frame(_as_qimage(frame.image()), frame.timestamp, video.timeline.times)


def _as_qimage(image: Image.Image) -> QImage:
    """Of pixels as an import decodes them, so that the box means the same."""
    pixels = image.tobytes()
    return QImage(pixels, *image.size, 3 * image.width, QImage.Format.Format_RGB888).copy()


def _as_png(image: QImage) -> bytes:
    """A pasted picture is evidence like any other, so it needs an original."""
    file = QBuffer()
    QImageWriter(file, b"png").write(image)
    return bytes(file.data().data())
