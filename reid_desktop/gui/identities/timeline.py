"""An identity's route against time. A click finds a sighting, or searches where there is none."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

from PySide6.QtCore import QEvent, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from reid_desktop.domain.items import Item
from reid_desktop.domain.route import Route, TimeAxis, gaps
from reid_desktop.domain.wording import camera_name
from reid_desktop.gui import captions
from reid_desktop.gui.theme import colours
from reid_desktop.gui.widgets.basic import ENTER_KEYS, tooltip
from reid_desktop.gui.widgets.painting import SMOOTH, paint_line, paint_rounded
from reid_desktop.workflow.page import Period, Scope

NAMES_WIDTH, RIGHT_MARGIN, TICK_ROOM = 110, 8, 110
BAR, NARROWEST_BAR = 10, 6
ROUTE_LANE = "All cameras"


def instant(item: Item) -> float:
    """Orders sightings: by time, or failing that by frame."""
    if item.time:
        return (item.time.replace(tzinfo=None) - item.time.min).total_seconds()
    return item.frame or 0


class Target(NamedTuple):
    """A part of a lane: a visit with its keys, or else a gap with the scope that searches it."""

    rect: QRectF
    text: str
    keys: Sequence[str] = ()
    scope: Scope | None = None


class Timeline(QWidget):
    picked = Signal(object)
    """The keys of a visit."""
    search_wanted = Signal(object)

    def __init__(self) -> None:
        super().__init__(accessibleName="Timeline by camera", mouseTracking=True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.lanes: list[str | None] = []
        """The cameras, below the lane for all of them."""
        self._route = Route()
        self._axis: TimeAxis | None = None
        self._marked: Collection[str] = ()
        self._aimed: Target | None = None
        self._lane = self.fontMetrics().height() + 2

    def show_route(self, route: Route) -> None:
        self._route, self._axis, self._aimed = route, route.axis(), None
        visited = (camera for _, camera, _ in route.timed())
        self.lanes = list(dict.fromkeys([*route.coverage, *visited])) if self._axis else []
        self.setFixedHeight((len(self.lanes) + 2) * self._lane)
        self.update()

    def mark(self, keys: Collection[str]) -> None:
        self._marked = set(keys)
        self.update()

    def targets(self) -> list[Target]:
        """Lane by lane, and in each the visits before the gaps."""
        timed = self._route.timed()
        found = list(self._lane_targets(0, None, timed)) if self.lanes else []
        for place, camera in enumerate(self.lanes, start=1):
            here = [visit for visit in timed if visit[1] == camera]
            found += self._lane_targets(place, camera, here)
        return found

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._aim(self._target_at(event.position()))

    def leaveEvent(self, event: QEvent) -> None:
        self._aim(None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._choose(self._target_at(event.position()))

    def focusInEvent(self, event: QFocusEvent) -> None:
        self._aim(next(iter(self.targets()), None))

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._aim(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        targets = sorted(self.targets(), key=lambda t: (t.rect.top(), t.rect.center().x()))
        by = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}.get(Qt.Key(event.key()))
        if by and targets:
            place = targets.index(self._aimed) if self._aimed in targets else 0
            self._aim(targets[(place + by) % len(targets)])
        elif event.key() in ENTER_KEYS:
            self._choose(self._aimed)
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._axis:
            return
        with QPainter(self) as painter:
            if self._aimed:
                paint_rounded(painter, self._aimed.rect.toRect(), colours.selection, 3)
            self._paint_lanes(painter, self._axis)
            self._paint_route(painter)
            if self._aimed and self._aimed.scope and self._aimed.rect.width() > TICK_ROOM:
                painter.setPen(colours.accent)
                painter.drawText(self._aimed.rect, Qt.AlignmentFlag.AlignCenter, "Search here")

    def _lane_targets(
        self,
        place: int,
        camera: str | None,
        visits: Sequence[tuple[int, str | None, tuple[datetime, datetime]]],
    ) -> Iterator[Target]:
        def rect(start: datetime | None, end: datetime | None) -> QRectF:
            left = self._x(start) if start else NAMES_WIDTH * bool(visits)
            width = (self._x(end) if end else self.width() - RIGHT_MARGIN) - left
            extra = max(NARROWEST_BAR - width, 0)
            return QRectF(left - extra / 2, place * self._lane, width + extra, self._lane)

        for number, own, (start, end) in visits:
            text = f"Visit {number}: {_name(own)}, {captions.period(start, end)}"
            yield Target(rect(start, end), text, self._route.visits[number - 1].keys)
        if camera or not place:
            cameras = frozenset([camera] if camera else ())
            for since, until in gaps([period for *_, period in visits]):
                period = Period(captions.period(since, until), since, until)
                text = f"Search {_name(camera) if camera else 'all cameras'}: {period.name}"
                yield Target(rect(since, until), text, scope=Scope(cameras, period=period))

    def _target_at(self, point: QPointF) -> Target | None:
        return next((target for target in self.targets() if target.rect.contains(point)), None)

    def _aim(self, target: Target | None) -> None:
        self._aimed = target
        self.setToolTip(tooltip(target.text) if target else "")
        self.setAccessibleDescription(target.text if target else "")
        self.setCursor(Qt.CursorShape.PointingHandCursor if target else Qt.CursorShape.ArrowCursor)
        self.update()

    def _choose(self, target: Target | None) -> None:
        if target and target.scope:
            self.search_wanted.emit(target.scope)
        elif target:
            self.picked.emit(target.keys)

    def _x(self, time: datetime) -> float:
        assert self._axis
        return NAMES_WIDTH + self._axis.share(time) * (self.width() - NAMES_WIDTH - RIGHT_MARGIN)

    def _y(self, camera: str | None) -> float:
        return (self.lanes.index(camera) + 1.5) * self._lane

    def _paint_lanes(self, painter: QPainter, axis: TimeAxis) -> None:
        room, bottom = self.width() - NAMES_WIDTH - RIGHT_MARGIN, self.height() - self._lane
        for share, text in axis.ticks(room // TICK_ROOM):
            x, width = round(NAMES_WIDTH + share * room), self.fontMetrics().horizontalAdvance(text)
            painter.setPen(colours.sunken)
            painter.drawLine(x, 0, x, bottom)
            left = min(x - width // 2, self.width() - width - 2)
            paint_line(painter, QRect(left, bottom, width + 2, self._lane), text, colours.muted)
        line = QRect(0, 0, NAMES_WIDTH - NARROWEST_BAR, self._lane)
        paint_line(painter, line, ROUTE_LANE, colours.muted)
        visited = {visit.camera for visit in self._route.visits}
        for camera in self.lanes:
            line.translate(0, self._lane)
            paint_line(
                painter, line, _name(camera), colours.text if camera in visited else colours.muted
            )
            y = self._y(camera)
            painter.setPen(QPen(colours.border, 3, c=Qt.PenCapStyle.FlatCap))
            for start, end in self._route.coverage.get(camera, ()):
                painter.drawLine(QPointF(self._x(start), y), QPointF(self._x(end), y))

    def _paint_route(self, painter: QPainter) -> None:
        painter.setRenderHints(SMOOTH)
        painter.setPen(QPen(colours.muted, 1, Qt.PenStyle.DashLine))
        for (_, left, (_, end)), (_, reached, (start, _)) in pairwise(self._route.timed()):
            leaving = QPointF(self._x(min(end, start)), self._y(left))
            painter.drawLine(leaving, QPointF(self._x(start), self._y(reached)))
        inset = (self._lane - BAR) / 2
        for rect, _, keys, _ in self.targets():
            if keys:
                colour = (
                    colours.accent if any(key in self._marked for key in keys) else colours.muted
                )
                paint_rounded(painter, rect.adjusted(0, inset, 0, -inset).toRect(), colour, 3)


def _name(camera: str | None) -> str:
    return camera_name(camera) if camera else "No camera"
