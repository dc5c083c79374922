"""The strips of tiles beside the ranking, and the selection that moves among them."""

from functools import partial

from PySide6.QtCore import QObject, QPoint, Qt, Signal
from PySide6.QtWidgets import QTabBar, QWidget

from reid_desktop.domain.wording import counted
from reid_desktop.gui.captions import VERDICTS
from reid_desktop.gui.session.bridge import Bridge
from reid_desktop.gui.widgets.basic import (
    STRETCH,
    ElidedLabel,
    accessible,
    button,
    column,
    row,
    set_tab_visible,
)
from reid_desktop.gui.widgets.tiles import Tile, TileGrid
from reid_desktop.workflow.page import Page


class Selection(QObject):
    """The tiles that a command is about: the ranking's, or a strip's that the user went to."""

    changed = Signal()
    double_clicked = Signal()
    menu_wanted = Signal(QPoint)

    def __init__(self, ranking: TileGrid, *strips: TileGrid) -> None:
        super().__init__(ranking)
        self._ranking = self._latest = ranking
        for grid in (ranking, *strips):
            grid.selectionModel().selectionChanged.connect(self.changed)
            grid.focused.connect(partial(self._enter, grid))
            grid.doubleClicked.connect(self.double_clicked)
            grid.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
            grid.customContextMenuRequested.connect(partial(self._ask_for_menu, grid))
        for strip in strips:
            strip.model().modelReset.connect(self.changed)

    @property
    def grid(self) -> TileGrid:
        return self._latest if self._latest.selectedIndexes() else self._ranking

    @property
    def keys(self) -> list[str]:
        return self.grid.selected_keys()

    @property
    def foremost(self) -> str | None:
        """The one to show large."""
        keys, current = self.keys, self.grid.current_key()
        return current if current in keys else next(iter(keys), None)

    def return_to_ranking(self) -> None:
        self._ranking.setFocus()
        self._enter(self._ranking)

    def _enter(self, grid: TileGrid) -> None:
        if self._latest not in (grid, self._ranking):
            self._latest.clearSelection()
        self._latest = grid
        self.changed.emit()

    def _ask_for_menu(self, grid: TileGrid, point: QPoint) -> None:
        if grid.selectedIndexes():
            self._enter(grid)
            self.menu_wanted.emit(grid.viewport().mapToGlobal(point))


TABS = {
    "Confirmed": "Matches gather here.",
    "Same track": "",
    "Other verdicts": "Nothing has been ruled out.",
}


class VerdictStrip(QWidget):
    """What has been decided about the probe: its confirmed images, and those ruled out."""

    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self._bridge = bridge
        self._tiles: list[list[Tile]] = [[] for _ in TABS]
        self.tabs = accessible(QTabBar(usesScrollButtons=False), "Verdicts on this probe")
        self.tabs.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        for name in TABS:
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
        tiles = [
            [tile for tile in judged if tile.key in confirmed] + implied,
            list(map(Tile, page.track)),
            [tile for tile in judged if tile.key not in confirmed],
        ]
        if tiles != self._tiles:
            self._tiles = tiles
            self._fill()

    def _fill(self) -> None:
        set_tab_visible(self.tabs, 1, bool(self._tiles[1]))
        for place, (name, tiles) in enumerate(zip(TABS, self._tiles, strict=True)):
            if self._bridge.subject == "animals":
                name = name.replace("track", "encounter")
            self.tabs.setTabText(place, f"{name}  {len(tiles):,}" if tiles else name)
        self.grid.placeholder = list(TABS.values())[self.tabs.currentIndex()]
        self.grid.show_tiles(self._tiles[self.tabs.currentIndex()])


class GroupStrip(QWidget):
    """The images behind a track's or identity's tile. Once opened, it follows the cursor."""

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
