"""What has been decided about the probe: its confirmed images, and those ruled out."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTabBar, QWidget

from reid_desktop.gui.captions import VERDICTS
from reid_desktop.gui.review.page import Page
from reid_desktop.gui.session.bridge import Bridge
from reid_desktop.gui.widgets.basic import STRETCH, accessible, column, row
from reid_desktop.gui.widgets.tiles import Tile, TileGrid

SHELVES = {"Confirmed": "Matches gather here.", "Other verdicts": "Nothing has been ruled out."}


class Tray(QWidget):
    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self._shelves: list[list[Tile]] = [[] for _ in SHELVES]
        self.tabs = accessible(QTabBar(usesScrollButtons=False), "Verdicts on this probe")
        self.tabs.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        for name in SHELVES:
            self.tabs.addTab(name)
        self.tabs.currentChanged.connect(self._fill)
        self.grid = TileGrid(bridge, "Judged images", side=62, captioned=False)
        self.grid.make_strip()
        self.setLayout(column(row(self.tabs, STRETCH), self.grid, spacing=2))
        self._fill()

    def show_page(self, page: Page) -> None:
        """The latest verdicts come first, and what follows from them last."""
        confirmed = dict.fromkeys(page.confirmed)
        judged = [Tile(k, mark=VERDICTS[v.kind]) for k, v in reversed(page.verdicts.items())]
        implied = [Tile(key) for key in confirmed if key not in page.verdicts]
        shelves = [
            [tile for tile in judged if tile.key in confirmed] + implied,
            [tile for tile in judged if tile.key not in confirmed],
        ]
        if shelves != self._shelves:
            self._shelves = shelves
            self._fill()

    def _fill(self) -> None:
        for place, (name, tiles) in enumerate(zip(SHELVES, self._shelves, strict=True)):
            self.tabs.setTabText(place, f"{name}  {len(tiles):,}" if tiles else name)
        self.grid.placeholder = list(SHELVES.values())[self.tabs.currentIndex()]
        self.grid.show_tiles(self._shelves[self.tabs.currentIndex()])
