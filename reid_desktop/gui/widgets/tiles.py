"""A grid of items, each a thumbnail with its camera and time."""

from collections.abc import Iterable, Sequence
from math import sqrt
from typing import NamedTuple

from PySide6.QtCore import (
    QEvent,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    QRect,
    QSize,
    QStringListModel,
    Qt,
    Signal,
)
from PySide6.QtGui import (
    QFocusEvent,
    QHelpEvent,
    QKeyEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
    QShowEvent,
)
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QToolTip

from reid_desktop.gui import captions
from reid_desktop.gui.captions import Mark
from reid_desktop.gui.session.bridge import Bridge
from reid_desktop.gui.theme import colours, icon
from reid_desktop.gui.widgets.basic import tooltip
from reid_desktop.gui.widgets.painting import (
    laid_out,
    paint_icon,
    paint_line,
    paint_mark,
    paint_picture,
    paint_rounded,
)
from reid_desktop.gui.widgets.playback import PLAY_KEY, play

Index = QModelIndex | QPersistentModelIndex
PADDING = 5
MARK = 22
SCROLL_BAR = 10
BY_KEYBOARD = (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason)


class Tile(NamedTuple):
    key: str
    rank: int | None = None
    size: int = 1
    """How many items it stands for, if it is a track or an identity."""
    mark: Mark | None = None
    dimmed: bool = False
    rose: bool = False
    """Whether the last verdict moved it well up the ranking."""
    name: str | None = None
    """Of its identity. It takes the camera's place."""
    divides: bool = False
    """Whether matches are unlikely from this tile on."""


class ThumbnailView(QListView):
    """A list that a delegate paints from thumbnails. Its model holds only the accessible names."""

    typed = Signal(str)

    def __init__(self, bridge: Bridge, name: str) -> None:
        super().__init__(uniformItemSizes=True)
        self.bridge = bridge
        self.placeholder = ""
        self._names = QStringListModel(self)
        self.setModel(self._names)
        self.setAccessibleName(name)
        self.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        bridge.thumbnails.decoded.connect(self.viewport().update)

    def showEvent(self, event: QShowEvent) -> None:
        # The style sheet resets this, and without it all that lies beneath is painted first.
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        super().showEvent(event)

    def keyboardSearch(self, search: str) -> None:
        """Letters are commands here, and must not move the cursor."""
        self.typed.emit(search)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            painter.fillRect(event.rect(), colours.surface)
        super().paintEvent(event)
        if not self._names.rowCount():
            with QPainter(self.viewport()) as painter:
                painter.setPen(colours.muted)
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.viewport().rect(), flags, self.placeholder)

    def viewportEvent(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent):
            return super().viewportEvent(event)
        place = self.indexAt(event.pos()).row()
        text = self._tooltip(place) if place >= 0 else ""
        QToolTip.showText(event.globalPos(), text and tooltip(text), self)
        return True

    def _tooltip(self, place: int) -> str:
        raise NotImplementedError

    def _show_names(self, names: Sequence[str]) -> None:
        self._names.setStringList(names)
        self.executeDelayedItemsLayout()


class TileGrid(ThumbnailView):
    """`side` is that of a square picture; other shapes get the same area."""

    focused = Signal()

    def __init__(self, bridge: Bridge, name: str, side: int = 110, captioned: bool = True) -> None:
        super().__init__(bridge, name)
        self.tiles: Sequence[Tile] = ()
        self._side, self._captioned = side, captioned
        self._painter = _TilePainter(self)
        self.setItemDelegate(self._painter)
        self.setViewMode(QListView.ViewMode.IconMode)
        self.setMovement(QListView.Movement.Static)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.verticalScrollBar().setEnabled(False)
        self.verticalScrollBar().rangeChanged.connect(self._offer_scrolling)
        bridge.thumbnails.reshaped.connect(self._shape)
        self._shape()

    def show_tiles(self, tiles: Iterable[Tile]) -> None:
        """Replace the tiles and clear the selection. The scroll position stays."""
        self.tiles = tuple(tiles)
        self._show_names([tile.key for tile in self.tiles])

    def selected_keys(self) -> list[str]:
        places = sorted(index.row() for index in self.selectedIndexes())
        return [self.tiles[place].key for place in places]

    def current_key(self) -> str | None:
        place = self.currentIndex().row()
        return self.tiles[place].key if place >= 0 else None

    def select(self, keys: Iterable[str], reveal: bool = True) -> None:
        """Select those of the keys that are here, with the cursor on the first."""
        wanted, flag = set(keys), QItemSelectionModel.SelectionFlag
        found = [self._names.index(n) for n, tile in enumerate(self.tiles) if tile.key in wanted]
        if found:
            self.setAutoScroll(reveal)
            self.selectionModel().setCurrentIndex(found[0], flag.ClearAndSelect)
            self.setAutoScroll(True)
        for index in found[1:]:
            self.selectionModel().select(index, flag.Select)

    def tile_rect(self, place: int) -> QRect:
        return self.visualRect(self._names.index(place))

    def set_side(self, side: int) -> None:
        self._side = side
        self._shape()

    def make_strip(self) -> None:
        """One row that scrolls sideways."""
        self.setWrapping(False)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._shape()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.text().upper() == PLAY_KEY:
            play(self.bridge, self, self.current_key())
        else:
            super().keyPressEvent(event)

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        if event.reason() in BY_KEYBOARD and not self.selectedIndexes():
            self.select(tile.key for tile in self.tiles[:1])
        self.focused.emit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._shape()
        super().resizeEvent(event)

    def _tooltip(self, place: int) -> str:
        item = self.bridge.item(self.tiles[place].key)
        return captions.details(item) if item else ""

    def _offer_scrolling(self, least: int, most: int) -> None:
        """The bar keeps its room, or the tiles would change size as it comes and goes."""
        self.verticalScrollBar().setEnabled(most > least)

    def _shape(self) -> None:
        """Size the tiles so that a whole number of them fills the width."""
        aspect = self.bridge.thumbnails.aspect
        width = round(self._side * sqrt(aspect)) + 2 * PADDING
        room = self.viewport().width() - 2
        if self.isWrapping() and room > width:
            width = room // round(room / width)
        thumbnails = self.bridge.thumbnails
        lines = 1 + thumbnails.timed + bool(thumbnails.column) if self._captioned else 0
        self._painter.picture = QSize(width - 2 * PADDING, round((width - 2 * PADDING) / aspect))
        self._painter.lines = lines
        self.setGridSize(self._painter.cell())
        self.verticalScrollBar().setSingleStep(24)
        if not self.isWrapping():
            self.setFixedHeight(self.gridSize().height() + SCROLL_BAR)


class _TilePainter(QStyledItemDelegate):
    def __init__(self, grid: TileGrid) -> None:
        super().__init__(grid)
        self._grid = grid
        self._font = grid.font()
        self._font.setPointSizeF(self._font.pointSizeF() * 0.88)
        self._line = grid.fontMetrics().height() - 2
        self.picture = QSize()
        self.lines = 0

    def cell(self) -> QSize:
        return self.picture + QSize(2 * PADDING, 2 * PADDING + self.lines * self._line)

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return self.cell()

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        tile, cell = self._grid.tiles[index.row()], option.rect
        room = QRect(cell.x() + PADDING, cell.y() + PADDING, *self.picture.toTuple())
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            self._paint_selection(painter, cell)
        painter.setFont(self._font)
        painter.setOpacity(0.4 if tile.dimmed else 1)
        picture = self._grid.bridge.thumbnails.get(tile.key)
        paint_picture(painter, room, picture)
        if picture is not None and picture.isNull():
            foot = room.adjusted(3, room.height() - self._line - 3, -3, 0)
            paint_line(painter, foot, captions.short_name(tile.key), colours.muted)
        painter.setOpacity(1)
        if self.lines:
            self._paint_caption(painter, room, tile)
        if tile.mark:
            side = min(MARK, room.width() // 3 + 2)
            paint_mark(
                painter, QRect(room.right() - side - 1, room.top() + 2, side, side), tile.mark
            )
        if tile.rank:
            self._paint_rank(painter, room, tile)
        if tile.size > 1:
            self._paint_size(painter, room, tile.size)
        painter.restore()

    def _paint_selection(self, painter: QPainter, cell: QRect) -> None:
        paint_rounded(painter, cell, colours.selection)
        painter.setPen(QPen(colours.accent if self._grid.hasFocus() else colours.disabled, 2))
        painter.drawRoundedRect(cell.adjusted(1, 1, -1, -1), 5, 5)

    def _paint_caption(self, painter: QPainter, room: QRect, tile: Tile) -> None:
        item = self._grid.bridge.item(tile.key)
        if item is None:
            return
        line = QRect(room.left(), room.bottom() + 3, room.width(), self._line)
        if column := self._grid.bridge.thumbnails.column:
            last = line.translated(0, (self.lines - 1) * self._line).adjusted(0, 0, PADDING, 0)
            paint_line(painter, last, item.extra.get(column, ""), colours.accent)
        if self._grid.bridge.thumbnails.timed:
            moment = captions.moment(item, self._grid.bridge.thumbnails.time_format)
            below = line.translated(0, self._line).adjusted(0, 0, PADDING, 0)
            paint_line(painter, below, moment, colours.muted)
        text = tile.name or captions.place(item).removeprefix(self._grid.bridge.thumbnails.site)
        paint_line(painter, line.adjusted(0, 0, PADDING, 0), text, colours.text)

    def _paint_rank(self, painter: QPainter, room: QRect, tile: Tile) -> None:
        """On the picture, so that the camera's name has the whole width below it."""
        text = f"{tile.rank}↑" if tile.rose else str(tile.rank)
        line = laid_out(text, self._font, room.width())
        tag = QRect(room.left(), room.top(), int(line.size().width()) + 6, self._line)
        painter.fillRect(tag, colours.accent if tile.rose else colours.surface)
        painter.setPen(colours.on_accent if tile.rose else colours.accent)
        painter.drawStaticText(tag.x() + 3, tag.y(), line)

    def _paint_size(self, painter: QPainter, room: QRect, size: int) -> None:
        text = f"{size:,}"
        pill = QRect(0, 0, 26 + painter.fontMetrics().horizontalAdvance(text), 18)
        pill.moveTopLeft(room.bottomLeft())
        pill.translate(3, -20)
        paint_rounded(painter, pill, colours.surface, 9)
        left = QRect(pill.x() + 5, pill.y() + 2, 14, 14)
        paint_icon(painter, left, icon("image-multiple-outline"))
        paint_line(painter, pill.adjusted(21, 0, 0, 0), text, colours.text)
