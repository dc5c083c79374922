"""The ranking, under its filters and the size of its tiles."""

from collections.abc import Iterator

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QSlider, QWidget

from reid_desktop.gui.captions import PASSED_OVER, VERDICTS
from reid_desktop.gui.preferences import TILE_SIDE
from reid_desktop.gui.review.filters import FilterBar
from reid_desktop.gui.review.page import Page
from reid_desktop.gui.review.ranking import RankingGrid
from reid_desktop.gui.review.scope import Scope
from reid_desktop.gui.session.bridge import Bridge
from reid_desktop.gui.widgets.basic import ElidedLabel, IconLabel, row
from reid_desktop.gui.widgets.tiles import Tile

SIDE_STEP = 15


class Candidates(QWidget):
    """The bar above the grid. The panel places the grid itself."""

    running_out = Signal(object)
    """The view is near the end of this page."""

    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self._page: Page | None = None
        self.grid = RankingGrid(bridge)
        self.grid.looked.connect(self._count)
        self.filters = FilterBar(bridge)
        self.counter = ElidedLabel(look="muted")
        self.counter.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self._size = QSlider(Qt.Orientation.Horizontal)
        self._size.setRange(65, 260)
        self._size.setValue(TILE_SIDE.get())
        self._size.setAccessibleName("Tile size")
        self._size.setToolTip("Tile size")
        self._size.setFixedWidth(80)
        self._size.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._size.valueChanged.connect(self.grid.set_side)
        self._size.valueChanged.connect(TILE_SIDE.set)
        tiles = IconLabel("view-grid-outline", "muted", 16)
        self.setLayout(row(self.filters, (self.counter, 1), tiles, self._size))

    def show_page(self, page: Page) -> None:
        earlier, self._page = self._page, page
        tiles = list(_tiles(page, earlier))
        self.grid.placeholder = (
            "No candidate is left for this probe."
            if page.scope == Scope()
            else "No candidate passes the filters."
        )
        if earlier and earlier.probe == page.probe:
            self.grid.rerank(tiles, restart=not page.continues(earlier))
        else:
            self.grid.start(tiles)
        self._count()

    def resize_tiles(self, steps: int) -> None:
        self._size.setValue(self._size.value() + steps * SIDE_STEP)

    def _count(self) -> None:
        if self._page:
            view, total = self.grid.in_view, self._page.total
            span = f"{view.start + 1:,}–{min(view.stop, total):,} of {total:,}"
            self.counter.setText(span if total else "")
            if view.stop + len(view) // 2 >= len(self._page.candidates):
                self.running_out.emit(self._page)


def _tiles(page: Page, earlier: Page | None) -> Iterator[Tile]:
    risen = page.risen_since(earlier) if earlier else set()
    for rank, c in enumerate(page.candidates, 1):
        mark = VERDICTS["unsure"] if c.unsure else PASSED_OVER if c.passed_over else None
        yield Tile(c.key, rank, c.size, mark, c.passed_over, c.key in risen, page.names[c.key])
