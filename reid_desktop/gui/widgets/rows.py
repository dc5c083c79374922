"""A list whose rows have small pictures and two lines of text, and a decision as such a row."""

from collections.abc import Callable, Mapping, Sequence
from typing import Generic, NamedTuple, TypeVar

from PySide6.QtCore import QRect, QSize, Qt, Signal
from PySide6.QtGui import QFocusEvent, QPainter, QPen
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from reid_desktop.domain.verdicts import Decision, Verdict
from reid_desktop.domain.wording import counted
from reid_desktop.gui.captions import PASSED_OVER, VERDICTS, Mark
from reid_desktop.gui.session.bridge import Bridge
from reid_desktop.gui.theme import colours
from reid_desktop.gui.widgets.painting import paint_line, paint_mark, paint_picture, paint_rounded
from reid_desktop.gui.widgets.tiles import Index, ThumbnailView

T = TypeVar("T")
PADDING = 4
MARK = 16


class Row(NamedTuple):
    keys: Sequence[str]
    title: str
    detail: str
    mark: Mark | None = None
    struck_out: bool = False


class RowList(ThumbnailView, Generic[T]):
    """`describe` is called only for the rows on screen."""

    moved = Signal()
    """The cursor is on another row."""

    def __init__(self, bridge: Bridge, name: str, describe: Callable[[T], Row]) -> None:
        super().__init__(bridge, name)
        self.things: Sequence[T] = ()
        self._describe = describe
        self.setItemDelegate(RowDelegate(bridge, self._row, self))
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.selectionModel().currentChanged.connect(self.moved)

    @property
    def place(self) -> int:
        return self.currentIndex().row()

    def show_things(self, things: Sequence[T], titles: Sequence[str]) -> None:
        """`titles` are for screen readers. The cursor is cleared, and the scroll position stays."""
        self.things = things
        self._show_names(titles)

    def go_to(self, place: int, reveal: bool = True) -> None:
        """To this row, or the last if there are fewer."""
        self.setAutoScroll(reveal)
        self.setCurrentIndex(self._names.index(min(place, len(self.things) - 1)))
        self.setAutoScroll(True)

    def current(self) -> T | None:
        return self.things[self.place] if self.place >= 0 else None

    def selected(self) -> list[T]:
        return [self.things[place] for place in sorted(i.row() for i in self.selectedIndexes())]

    def focusInEvent(self, event: QFocusEvent) -> None:
        if self.place < 0 and event.reason() == Qt.FocusReason.TabFocusReason:
            self.go_to(0)
        super().focusInEvent(event)

    def _tooltip(self, place: int) -> str:
        keys, title, detail, *_ = self._row(place)
        return "\n".join([title, detail, *keys])

    def _row(self, place: int) -> Row:
        return self._describe(self.things[place])


class RowDelegate(QStyledItemDelegate):
    def __init__(self, bridge: Bridge, row_at: Callable[[int], Row], view: QWidget) -> None:
        super().__init__(view)
        self._thumbnails, self._row_at, self._view = bridge.thumbnails, row_at, view
        self._line = view.fontMetrics().height() + 2
        self.row_height = 2 * self._line + 4 * PADDING

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(0, self.row_height)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        row, cell = self._row_at(index.row()), option.rect
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            paint_rounded(painter, cell, colours.selection)
        if option.state & QStyle.StateFlag.State_HasFocus:
            painter.setPen(QPen(colours.accent, 1))
            painter.drawRoundedRect(cell.toRectF().adjusted(0.5, 0.5, -0.5, -0.5), 6, 6)
        painter.setOpacity(0.5 if row.struck_out else 1)
        room = cell.adjusted(PADDING, PADDING, -PADDING, -PADDING)
        size = QSize(round(room.height() * self._thumbnails.aspect), room.height())
        for key in row.keys:
            paint_picture(painter, QRect(room.topLeft(), size), self._thumbnails.get(key))
            room.setLeft(room.left() + size.width() + 2)
        self._paint_text(painter, room.adjusted(PADDING + 2, PADDING, 0, 0), row)
        painter.restore()

    def _paint_text(self, painter: QPainter, room: QRect, row: Row) -> None:
        line = QRect(room.left(), room.top(), room.width(), self._line)
        paint_line(painter, line.translated(0, self._line), row.detail, colours.muted)
        if row.mark:
            paint_mark(painter, QRect(line.left(), line.center().y() - 7, MARK, MARK), row.mark)
            line.setLeft(line.left() + MARK + PADDING)
        font = self._view.font()
        font.setStrikeOut(row.struck_out)
        painter.setFont(font)
        paint_line(painter, line, row.title, colours.text)


_MARKS: Mapping[str, Mark] = {
    **{str(kind): mark for kind, mark in VERDICTS.items()},
    "pass-over": PASSED_OVER,
    "retract": Mark("Taken back", "undo", "muted"),
    "bring-back": Mark("Brought back", "eye", "muted"),
    "finish": Mark("Finished", "flag", "muted"),
    "reopen": Mark("Opened again", "flag-outline", "muted"),
    "rename": Mark("Named", "pencil", "muted"),
    "number": Mark("Numbered", "pound", "muted"),
    "note": Mark("Note", "text", "muted"),
    "split": Mark("Split off", "call-split", "muted"),
    "cut": Mark("Track cut", "content-cut", "muted"),
    "keep-together": Mark("Kept together", "link-variant", "muted"),
    "disagree": Mark("Disagreed", "exclamation-thick", "warning"),
    "settle": Mark("Disagreement settled", "scale-balance", "muted"),
}


def as_decision(verdict: Verdict) -> Decision:
    who = verdict.operator, verdict.time
    return Decision(0, *who, verdict.kind, verdict.probe, (verdict.item,), "", in_force=True)


def title_of(decision: Decision) -> str:
    many = counted(len(decision.items), "image") if len(decision.items) > 1 else ""
    detail = " ".join(decision.detail.split()) or many
    return ": ".join(filter(None, (_MARKS[decision.what].text, detail)))


def row_of(decision: Decision) -> Row:
    return Row(
        (decision.probe, *decision.items[:1]),
        title_of(decision),
        f"{decision.operator} · {decision.time.astimezone():%Y-%m-%d %H:%M}",
        _MARKS[decision.what],
    )
