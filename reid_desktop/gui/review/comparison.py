"""The probe and the selected item, large and side by side."""

from PySide6.QtGui import QCloseEvent, QPixmap, QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QWidget

from reid_desktop.domain.items import Item
from reid_desktop.gui import captions
from reid_desktop.gui.bridge import Bridge
from reid_desktop.gui.review.originals import Original, OriginalLoader
from reid_desktop.gui.review.picture import Picture, Zoom
from reid_desktop.gui.widgets import ElidedLabel, IconLabel, column, row, tooltip


class Comparison(QWidget):
    def __init__(self, bridge: Bridge, second: str = "Selected") -> None:
        super().__init__()
        self._bridge = bridge
        self.zoom = Zoom(self)
        self.probe = Side(bridge, "Probe", self.zoom)
        self.selected = Side(bridge, second, self.zoom)
        self._sides = row((self.probe, 1), (self.selected, 1))
        self.setLayout(self._sides)
        bridge.thumbnails.reshaped.connect(self._arrange)

    def toggle_whole_frame(self) -> None:
        self.zoom.reset()
        for side in (self.probe, self.selected):
            side.toggle_whole_frame()
        self._arrange()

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


class Side(QWidget):
    """Shows an item's thumbnail at once, and its original when that has loaded."""

    def __init__(self, bridge: Bridge, role: str, zoom: Zoom) -> None:
        super().__init__()
        self._bridge, self._role = bridge, role
        self.item: Item | None = None
        self.whole_frame = False
        self.picture = Picture(role, zoom)
        self.title = ElidedLabel(role, "heading")
        self._caption = ElidedLabel(look="muted"), ElidedLabel(look="muted")
        self.warning = IconLabel("link-variant-off", "warning", 16)
        self.warning.hide()
        self.loader = OriginalLoader(self)
        self.loader.loaded.connect(self._show_original)
        self.setLayout(
            column(row(self.title, self.warning), self.picture, *self._caption, spacing=2)
        )
        bridge.thumbnails.decoded.connect(self._fill_in)

    def show_item(self, key: str | None, note: str | None = None) -> None:
        item = self._bridge.item(key) if key else None
        self.title.setText(f"{self._role} · {note}" if note else self._role)
        if item == self.item:
            return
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
        self.loader.want(self.item, self.whole_frame)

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
