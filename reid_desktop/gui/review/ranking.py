"""The grid of candidates, which makes sure that a verdict goes to the tile that was seen.

A re-rank takes milliseconds and a person takes hundreds to notice it. So input that comes
sooner than that after a re-rank is meant for the order before it: the grid puts that order back,
and catches up when the user pauses.
"""

from collections.abc import Collection, Sequence
from math import ceil, inf
from time import monotonic
from typing import NamedTuple

from PySide6.QtCore import QPoint, QRect, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QApplication

from reid_desktop.gui.captions import Mark
from reid_desktop.gui.preferences import TILE_SIDE
from reid_desktop.gui.session.bridge import Bridge
from reid_desktop.gui.theme import colours
from reid_desktop.gui.widgets.actions import REACTION_SECONDS
from reid_desktop.gui.widgets.painting import paint_rounded
from reid_desktop.gui.widgets.tiles import Tile, TileGrid

UNLIKELY = "Unlikely from here"
PAUSE_MS = 700
SLOW_ANSWER_MS = 60
SEEN_SHARE = 0.7
"""How much of a tile's height must be in view for its picture to count as shown."""


def tile_side() -> int:
    """The user's choice, or else what shows three or four rows on this screen."""
    height = QApplication.primaryScreen().availableSize().height()
    return TILE_SIDE.get() or min(max(height // 8 - 6, 94), 160)


class _Sight(NamedTuple):
    tiles: Sequence[Tile]
    selected: list[str]
    scroll: int


class RankingGrid(TileGrid):
    looked = Signal()
    """Other tiles have come into view."""

    def __init__(self, bridge: Bridge) -> None:
        super().__init__(bridge, "Candidates", tile_side())
        self.in_view = range(0)
        self._shown: set[str] = set()
        self._earlier: _Sight | None = None
        self._moved_at = -inf
        self._newest: Sequence[Tile] = ()
        self._restart = self._stepped = False
        self._pause = QTimer(self, singleShot=True, interval=PAUSE_MS)
        self._pause.timeout.connect(self._catch_up)

    @property
    def just_moved(self) -> bool:
        return monotonic() - self._moved_at < REACTION_SECONDS

    def capacity(self) -> int:
        return self._across() * ceil(self.viewport().height() / self.gridSize().height())

    def is_on_group(self) -> bool:
        return any(self.tiles[index.row()].size > 1 for index in self.selectedIndexes())

    def start(self, tiles: Sequence[Tile]) -> None:
        """Show another probe's ranking, to which no earlier sight applies."""
        self._shown.clear()
        self._newest, self._restart = tiles, True
        self._show_newest()
        self._earlier, self._moved_at = None, monotonic()

    def rerank(self, tiles: Sequence[Tile], restart: bool) -> None:
        self._newest = tiles
        self._restart |= restart
        self._catch_up()

    def aimed_keys(self) -> list[str]:
        """What the user saw selected."""
        self._recall()
        return [] if self.just_moved else self.selected_keys()

    def unchosen_keys(self) -> list[str]:
        """What has been shown, down to the end of the view, and has not been set aside."""
        tiles = self.tiles[: self.in_view.stop]
        return [tile.key for tile in tiles if tile.key in self._shown and not tile.dimmed]

    def set_aside(self, keys: Collection[str], mark: Mark) -> None:
        """Mark a decision, which shows if the session is slow to answer."""
        self._pause.stop()
        self.tiles = [
            t._replace(mark=mark, dimmed=True) if t.key in keys else t for t in self.tiles
        ]
        self.viewport().setUpdatesEnabled(False)  # Painting now would only hold the answer up.
        self.clearSelection()
        QTimer.singleShot(SLOW_ANSWER_MS, self, self._resume_painting)

    def step(self) -> None:
        """Move the cursor on to the next tile that is still open."""
        following = self.tiles[self.currentIndex().row() + 1 :]
        self.select([tile.key for tile in following if not tile.dimmed][:1])
        self._stepped = True

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self._take_over()
        super().keyPressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._take_over()
        super().mousePressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.executeDelayedItemsLayout()
        self.scrollTo(self.currentIndex())

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        for place, tile in enumerate(self.tiles):
            if tile.divides:
                self._paint_divider(self.tile_rect(place))
        in_view = self._places_in_view()
        self._shown.update(self.tiles[place].key for place in in_view)
        if in_view != self.in_view:
            self.in_view = in_view
            self.looked.emit()

    def _paint_divider(self, first: QRect) -> None:
        """A step: above this tile and the rest of its row, and below the tiles before it."""
        top, below, width = max(first.top(), 1), first.bottom() + 1, self.viewport().width()
        step = [(first.left(), top), (width, top)]
        if first.left() >= first.width():
            step = [(0, below), (first.left(), below), *step]
        with QPainter(self.viewport()) as painter:
            painter.setPen(QPen(colours.warning, 2, Qt.PenStyle.DashLine))
            painter.drawPolyline([QPoint(*corner) for corner in step])
            font = painter.font()
            font.setPointSizeF(font.pointSizeF() * 0.8)
            painter.setFont(font)
            tag = painter.fontMetrics().boundingRect(UNLIKELY).adjusted(-5, -1, 5, 1)
            tag.moveTopRight(QPoint(width - 4, top))  # Clear of the captions above.
            paint_rounded(painter, tag, colours.warning, 4)
            painter.setPen(colours.surface)
            painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, UNLIKELY)

    def _resume_painting(self) -> None:
        self.viewport().setUpdatesEnabled(True)

    def _across(self) -> int:
        return max(1, self.viewport().width() // self.gridSize().width())

    def _places_in_view(self) -> range:
        cell, top = self.gridSize(), self.verticalScrollBar().value()
        first = int(top / cell.height() + SEEN_SHARE)
        last = max(
            first + 1, int((top + self.viewport().height()) / cell.height() + 1 - SEEN_SHARE)
        )
        return range(len(self.tiles))[first * self._across() : last * self._across()]

    def _take_over(self) -> None:
        """The user moves the cursor, so it stays with its item when the order changes."""
        self._recall()
        self._stepped = False
        if self._pause.isActive():
            self._pause.start()

    def _recall(self) -> None:
        if self._earlier and self.just_moved:
            self.show_tiles(self._earlier.tiles)
            self.select(self._earlier.selected)
            self.verticalScrollBar().setValue(self._earlier.scroll)
            self._earlier, self._moved_at = None, -inf
            self._pause.start()

    def _catch_up(self) -> None:
        if QApplication.activePopupWidget():  # An open menu is about the selection as it is.
            self._pause.start()
            return
        sight = _Sight(self.tiles, self.selected_keys(), self.verticalScrollBar().value())
        self._show_newest()
        reordered = any(a.key != b.key for a, b in zip(sight.tiles, self.tiles, strict=False))
        if reordered and not self.just_moved:
            self._earlier, self._moved_at = sight, monotonic()

    def _show_newest(self) -> None:
        selected, passed = self.selected_keys(), self.tiles[: max(self.currentIndex().row(), 0)]
        self._pause.stop()
        self._resume_painting()
        self.show_tiles(self._newest)
        keys = [tile.key for tile in self.tiles]
        if self._restart:
            self.scrollToTop()
            selected = keys[:1]
        elif self._stepped:
            place = len({tile.key for tile in passed}.intersection(keys))
            selected = keys[place : place + 1] or keys[-1:]
        elif not set(selected).intersection(keys):
            selected = keys[:1]
        self.select(selected, reveal=self._stepped)
        self._restart = self._stepped = False
