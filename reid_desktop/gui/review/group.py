"""The images behind a tile that stands for a track or an identity."""

from PySide6.QtWidgets import QWidget

from reid_desktop.gui.bridge import Bridge
from reid_desktop.gui.tiles import Tile, TileGrid
from reid_desktop.gui.widgets import ElidedLabel, button, column, counted, row


class GroupStrip(QWidget):
    """Once opened it stays open, and follows the cursor."""

    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self._bridge = bridge
        self.title = ElidedLabel(look="heading")
        self.grid = TileGrid(bridge, "Images of the selected candidate", side=84)
        self.grid.make_strip()
        close = button("", self.hide, "close", "flat")
        close.setAccessibleName("Collapse")
        self.setLayout(column(row((self.title, 1), close), self.grid, spacing=0))
        self.hide()

    def follow(self, key: str | None) -> None:
        if key is None:
            self.title.clear()
            self.grid.show_tiles([])
        elif self.isVisible():
            self._bridge.read(lambda s: (s.name_of(key), s.confirmed(key)), self._show)

    def _show(self, group: tuple[str | None, list[str]]) -> None:
        name, keys = group
        parts = (name, counted(len(keys), "image"), "a verdict covers them all" * (len(keys) > 1))
        self.title.setText(" · ".join(filter(None, parts)))
        self.grid.show_tiles(map(Tile, keys))
