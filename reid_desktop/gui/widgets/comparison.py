"""Two items side by side at full size, which zoom and pan together."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from math import ceil
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QObject, QPointF, QRectF, QSize, Qt, QTimer, Signal
from PySide6.QtGui import (
    QCloseEvent,
    QColor,
    QImage,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPixmap,
    QPolygonF,
    QResizeEvent,
    QTransform,
    QWheelEvent,
)
from PySide6.QtWidgets import QBoxLayout, QSizePolicy, QSlider, QWidget

from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.items import Box, Item
from reid_desktop.gui import captions
from reid_desktop.gui.session.bridge import Bridge
from reid_desktop.gui.session.worker import Dispatcher
from reid_desktop.gui.theme import colours
from reid_desktop.gui.widgets.basic import ElidedLabel, IconLabel, accessible, column, row, tooltip
from reid_desktop.gui.widgets.painting import SMOOTH, paint_picture, scaled

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_ZOOM = 16.0
ZOOM_STEP = 1.25
MIDDLE = QPointF(0.5, 0.5)
RING_RADIUS = 6

Spot = tuple[float, float]
"""In shares of a crop's width and height."""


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


class ImageView(QWidget):
    double_clicked = Signal()

    def __init__(self, name: str, zoom: Zoom) -> None:
        super().__init__(accessibleName=name)
        self.pixmap: QPixmap | None = None
        self._box: Box | None = None
        self.brightness = self.degrees = 0.0
        self.rings: list[tuple[Spot, QColor]] = []
        self._zoom = zoom
        self._grip = QPointF()
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(80, 48)
        zoom.changed.connect(self.update)

    def show_pixmap(self, pixmap: QPixmap | None, box: Box | None = None) -> None:
        self.pixmap, self._box = pixmap, box
        self.update()

    def adjust(self, brightness: float, degrees: float) -> None:
        """Each unit of `brightness` is about one stop, up or down."""
        self.brightness, self.degrees = brightness, degrees
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHints(SMOOTH)
            if not self.pixmap or (self._zoom.scale, self.brightness, self.degrees) == (1, 0, 0):
                paint_picture(painter, self.rect(), self.pixmap)
            else:
                painter.fillRect(self.rect(), colours.sunken)
                self._paint_adjusted(painter, self.pixmap)
            if self.pixmap and self._box:
                outline = self._to_screen().map(QPolygonF(QRectF(*self._box)))
                for colour, width in ((Qt.GlobalColor.black, 4), (Qt.GlobalColor.yellow, 2)):
                    painter.setPen(QPen(colour, width))
                    painter.drawPolygon(outline)
            self._paint_rings(painter)

    def _paint_rings(self, painter: QPainter) -> None:
        crop = QRectF(*self._box) if self._box else QRectF(QPointF(), self._size.toSizeF())
        for (x, y), colour in self.rings if self.pixmap else ():
            spot = crop.topLeft() + QPointF(x * crop.width(), y * crop.height())
            for pen in (QPen(Qt.GlobalColor.black, 4), QPen(colour, 2)):
                painter.setPen(pen)
                painter.drawEllipse(self._to_screen().map(spot), RING_RADIUS, RING_RADIUS)

    def _paint_adjusted(self, painter: QPainter, pixmap: QPixmap) -> None:
        """Blending a picture with itself bends its tones as a gamma does, and clips none."""
        modes = QPainter.CompositionMode
        # Qt aliases when it shrinks by much, and fine stripes would turn into others.
        wanted = self._to_screen().determinant() ** 0.5 * self.devicePixelRatioF()
        shown = scaled(pixmap, pixmap.size() * wanted, 1) if wanted < 0.5 else pixmap
        painter.save()
        painter.setTransform(self._to_screen())
        painter.drawPixmap(pixmap.rect(), shown)
        painter.setCompositionMode(
            modes.CompositionMode_Screen if self.brightness > 0 else modes.CompositionMode_Multiply
        )
        for done in range(ceil(abs(self.brightness))):
            painter.setOpacity(min(abs(self.brightness) - done, 1))
            painter.drawPixmap(pixmap.rect(), shown)
        painter.restore()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._zoom.step(event.angleDelta().y() / 120, self._share(event.position()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._grip = self._share(event.position())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._zoom.move_to(self._zoom.centre + self._grip - self._share(event.position()))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.double_clicked.emit()

    @property
    def _size(self) -> QSize:
        return self.pixmap.size() if self.pixmap else self.size()

    def _to_screen(self) -> QTransform:
        """From the picture's pixels, which may fall far beyond the widget's edges."""
        size, centre, middle = self._size, self._zoom.centre, QRectF(self.rect()).center()
        turned = QTransform().rotate(self.degrees).mapRect(QRectF(QPointF(), size.toSizeF()))
        fit = min(self.width() / turned.width(), self.height() / turned.height())
        return (
            QTransform.fromTranslate(middle.x(), middle.y())
            .rotate(self.degrees)
            .scale(fit * self._zoom.scale, fit * self._zoom.scale)
            .translate(-size.width() * centre.x(), -size.height() * centre.y())
        )

    def _share(self, point: QPointF) -> QPointF:
        pixel = self._to_screen().inverted()[0].map(point)
        return QPointF(pixel.x() / self._size.width(), pixel.y() / self._size.height())


class Adjustments(QWidget):
    """Sliders for a picture's brightness and rotation. They change only what is shown."""

    def __init__(self, picture: ImageView) -> None:
        super().__init__()
        self._picture = picture
        self.brightness = self._slider(f"Brightness: {picture.accessibleName()}", -20, 40, 2, 10)
        self.rotation = self._slider(f"Rotation: {picture.accessibleName()}", -180, 180, 5, 90)
        sun, turn = (IconLabel(name, "muted", 16) for name in ("brightness-6", "rotate-right"))
        self.setLayout(row(sun, self.brightness, turn, self.rotation, spacing=4))

    def reset(self) -> None:
        self.brightness.setValue(0)
        self.rotation.setValue(0)

    def _slider(self, name: str, lowest: int, highest: int, step: int, page: int) -> QSlider:
        slider = QSlider(Qt.Orientation.Horizontal)
        slider.setSingleStep(step)
        slider.setPageStep(page)
        slider.setRange(lowest, highest)
        slider.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        slider.valueChanged.connect(self._apply)
        return accessible(slider, name)

    def _apply(self) -> None:
        self._picture.adjust(self.brightness.value() / 10, self.rotation.value())


DWELL_MS = 60
"""The cursor passes over most tiles, and their thumbnails will do."""


class Original(NamedTuple):
    image: QImage
    problem: str = ""


class OriginalLoader(QObject):
    """Answers only for the item that was asked for last."""

    loaded = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._wanted: tuple[Item, bool, bytes] | None = None
        self._thread = ThreadPoolExecutor(1, "originals")
        self._dispatcher = Dispatcher(self)
        self._dwell = QTimer(self, singleShot=True, interval=DWELL_MS)
        self._dwell.timeout.connect(self._begin)

    def want(self, item: Item | None, whole_frame: bool, tile: bytes) -> None:
        self._wanted = (item, whole_frame, tile) if item and item.path else None
        self._dwell.start()

    def close(self) -> None:
        self._wanted = None
        self._thread.shutdown()

    def _begin(self) -> None:
        wanted = self._wanted

        def load() -> Original | None:
            return _load(*wanted) if wanted and wanted is self._wanted else None

        def answer(future: Future[Original | None]) -> None:
            if wanted is self._wanted:
                self.loaded.emit(future.result())

        if wanted:
            self._dispatcher.deliver(self._thread.submit(load), answer)


def _load(item: Item, whole_frame: bool, tile: bytes) -> Original:
    from reid_desktop.features.files import file_sha256, is_video
    from reid_desktop.features.originals import load_original

    assert item.path
    try:
        # Another picture under the same name must never be taken for the one that is judged.
        is_checked = item.sha256 and not item.pasted and not is_video(item.path)
        if is_checked and file_sha256(item.path) != item.sha256:
            raise ReidError(f"{item.path} has changed since it was imported.")
        image = load_original(item, whole_frame, tile)
    except ReidError as error:
        return Original(QImage(), str(error))
    return Original(as_qimage(image))


def as_qimage(image: "Image") -> QImage:
    """Of an RGB image, on any thread."""
    width, height = image.size
    pixels = QImage(image.tobytes(), width, height, 3 * width, QImage.Format.Format_RGB888)
    return pixels.convertToFormat(QImage.Format.Format_RGB32)


class Comparison(QWidget):
    def __init__(self, bridge: Bridge, second: str = "Selected", first: str = "Probe") -> None:
        super().__init__()
        self._bridge = bridge
        self.zoom = Zoom(self)
        self.probe = ItemView(bridge, first, self.zoom)
        self.selected = ItemView(bridge, second, self.zoom)
        self._sides = row((self.probe, 1), (self.selected, 1))
        self.setLayout(self._sides)
        bridge.thumbnails.reshaped.connect(self._arrange)

    def toggle_whole_frame(self) -> None:
        self.zoom.reset()
        for side in (self.probe, self.selected):
            side.toggle_whole_frame()
        self._arrange()

    def show_points(self, matches: Sequence[tuple[Spot, Spot]]) -> None:
        """The hue runs from the probe's left to its right, which makes a pair easy to find."""
        ordered = sorted(matches)
        hues = [
            QColor.fromHsvF(0.85 * place / len(ordered), 0.9, 1) for place in range(len(ordered))
        ]
        for end, side in enumerate((self.probe, self.selected)):
            if ordered or side.picture.rings:
                side.picture.rings = [(m[end], hue) for m, hue in zip(ordered, hues, strict=True)]
                side.picture.update()

    def toggle_adjustments(self) -> None:
        for side in (self.probe, self.selected):
            side.adjustments.reset()
            side.adjustments.setVisible(side.adjustments.isHidden())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def closeEvent(self, event: QCloseEvent) -> None:
        self.probe.loader.close()
        self.selected.loader.close()

    def _arrange(self) -> None:
        """Wide pictures come out larger one above the other."""
        aspect = 16 / 9 if self.probe.whole_frame else self._bridge.thumbnails.aspect
        stacked = self.width() < 0.8 * aspect * self.height()
        direction = QBoxLayout.Direction
        self._sides.setDirection(direction.TopToBottom if stacked else direction.LeftToRight)


class ItemView(QWidget):
    """Shows an item's thumbnail at once, and its original when that has loaded."""

    def __init__(self, bridge: Bridge, role: str, zoom: Zoom) -> None:
        super().__init__()
        self._bridge, self._role = bridge, role
        self.item: Item | None = None
        self.whole_frame = False
        self.picture = ImageView(role, zoom)
        self.adjustments = Adjustments(self.picture)
        self.adjustments.hide()
        self.title = ElidedLabel(role, "heading")
        self._caption = ElidedLabel(look="muted"), ElidedLabel(look="muted")
        self.warning = IconLabel("link-variant-off", "warning", 16)
        self.warning.hide()
        self.loader = OriginalLoader(self)
        self.loader.loaded.connect(self._show_original)
        heading = row(self.title, self.warning)
        self.setLayout(column(heading, self.picture, self.adjustments, *self._caption, spacing=2))
        bridge.thumbnails.decoded.connect(self._fill_in)

    def show_item(self, key: str | None, note: str | None = None) -> None:
        item = self._bridge.item(key) if key else None
        self.title.setText(f"{self._role} · {note}" if note else self._role)
        if item == self.item:
            return
        if not (item and self.item and item.key == self.item.key):
            self.adjustments.reset()
        self.item = item
        texts = captions.two_lines(item) if item else ("", "")
        for line, text in zip(self._caption, texts, strict=True):
            line.setText(text)
        self.setToolTip(tooltip(captions.details(item)) if item else "")
        self._load()

    def toggle_whole_frame(self) -> None:
        self.whole_frame = not self.whole_frame
        self._load()

    def _load(self) -> None:
        self.picture.show_pixmap(None)
        self._fill_in()
        if not (self.item and self.item.path):
            self.warning.hide()
        catalogue = self._bridge.catalogue
        found = catalogue.find(self.item.key) if self.item else None
        tile = b"" if found is None else catalogue.thumbnail(found)
        self.loader.want(self.item, self.whole_frame, tile)

    def _fill_in(self) -> None:
        if self.item and self.picture.pixmap is None:
            self.picture.show_pixmap(self._bridge.thumbnails.get(self.item.key))

    def _show_original(self, original: Original) -> None:
        advice = "This is its thumbnail. If the folder has moved, use File > Relink."
        self.warning.setToolTip(tooltip(f"{original.problem}\n{advice}"))
        self.warning.setVisible(bool(original.problem))
        if self.item and not original.problem:
            box = self.item.box if self.whole_frame else None
            self.picture.show_pixmap(QPixmap.fromImage(original.image), box)
