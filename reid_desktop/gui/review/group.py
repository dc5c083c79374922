"""The images behind a tile that stands for a track or an identity."""

from PySide6.QtWidgets import QWidget

from reid_desktop.domain.wording import counted
from reid_desktop.gui.session.bridge import Bridge
from reid_desktop.gui.widgets.basic import ElidedLabel, button, column, row
from reid_desktop.gui.widgets.tiles import Tile, TileGrid


class GroupStrip(QWidget):
    """Once opened it stays open, and follows the cursor."""

    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self._bridge = bridge
        self._key: str | None = ""
        self.title = ElidedLabel(look="heading")
        self.grid = TileGrid(bridge, "Images of the selected candidate", side=84)
        self.grid.make_strip()
        close = button("", self.hide, "close", "flat")
        close.setAccessibleName("Collapse")
        self.setLayout(column(row((self.title, 1), close), self.grid, spacing=0))
        self.hide()

    def follow(self, key: str | None) -> None:
        if self.isVisible() and key != self._key:
            self._key = key
            self._bridge.read(
                lambda s: (s.name_of(key), s.confirmed(key)) if key else (None, []), self._show
            )

    def forget(self) -> None:
        """The group may have changed, so the next `follow` reads it again."""
        self._key = ""

    def _show(self, group: tuple[str | None, list[str]]) -> None:
        name, keys = group
        parts = (name, counted(len(keys), "image"), "a verdict covers them all" * (len(keys) > 1))
        self.title.setText(" · ".join(filter(None, parts)))
        self.grid.show_tiles(map(Tile, keys))
