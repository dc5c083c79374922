"""The filters by camera, time and extra column, as menus on buttons."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial

from natsort import natsorted
from PySide6.QtCore import QDateTime, Qt, QTimeZone, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QDateTimeEdit, QFormLayout, QMenu, QWidget

from reid_desktop.domain.wording import counted
from reid_desktop.gui.session.bridge import Bridge
from reid_desktop.gui.widgets.basic import Dialog, button, literal, menu_button, row
from reid_desktop.workflow.page import ANY_TIME, Period, Scope
from reid_desktop.workflow.session import Session

LONGEST_NAME = 24
MOST_TEXTS = 40
TimeRange = tuple[datetime, datetime]
PERIODS = (
    ANY_TIME,
    Period("Within 10 minutes of the probe", timedelta(minutes=-10), timedelta(minutes=10)),
    Period("Within an hour of the probe", timedelta(hours=-1), timedelta(hours=1)),
    Period("Within a day of the probe", timedelta(days=-1), timedelta(days=1)),
    Period("Before the probe", until=timedelta()),
    Period("After the probe", since=timedelta()),
)


class FilterBar(QWidget):
    changed = Signal(object)

    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self._bridge = bridge
        self._scope = Scope()
        self._times: TimeRange | None = None
        self.camera_menu, self.time_menu = QMenu("&Cameras", self), QMenu("&Time", self)
        self.camera_menu.aboutToShow.connect(self._list_cameras)
        self.time_menu.aboutToShow.connect(self._list_periods)
        self._cameras = menu_button("Camera filter", self.camera_menu, "cctv")
        self._period = menu_button("Time filter", self.time_menu, "clock-outline")
        self.column_menu = QMenu("C&olumns", self)
        self.column_menu.aboutToShow.connect(self._list_columns)
        self._columns = menu_button("Extra columns", self.column_menu, "table-column")
        self._columns.setToolTip("Filter by an extra column, or show one on the tiles")
        self.named_only = QAction("&Named individuals only", self, checkable=True)
        self.named_only.triggered.connect(self._keep_to_named)
        self._named = button("Named only", self.named_only.trigger, "tag-outline")
        self._named.setToolTip("Keeps photos that have no name yet out of the grid")
        self._named.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setLayout(row(self._named, self._cameras, self._period, self._columns, spacing=6))
        self._describe()
        bridge.items_changed.connect(self._survey)
        self._survey()

    def clear(self) -> None:
        self.choose(Scope())

    def compare_with(self, probe: str, key: str) -> None:
        """For this probe, show only the identity of that key."""
        self.choose(replace(self._scope, only=(probe, key)))

    def stop_comparing(self) -> None:
        if self._scope.only:
            self.choose(replace(self._scope, only=None))

    def _keep_to_named(self, is_on: bool) -> None:
        self.choose(replace(self._scope, named_only=is_on))

    def _survey(self) -> None:
        self._bridge.read(Session.time_range, self._offer)

    def _offer(self, times: TimeRange | None) -> None:
        self._times = times
        self._named.setVisible(self._bridge.subject == "animals")
        self.camera_menu.setEnabled(bool(self._bridge.catalogue.cameras_in_use))
        self.time_menu.setEnabled(bool(times))
        self.column_menu.setEnabled(bool(self._bridge.catalogue.extra_columns))
        self._columns.setVisible(self.column_menu.isEnabled())
        self._cameras.setVisible(self.camera_menu.isEnabled())
        self._period.setVisible(self.time_menu.isEnabled())

    def _list_cameras(self) -> None:
        menu, everywhere = (
            self.camera_menu,
            replace(self._scope, cameras=frozenset(), elsewhere=False),
        )
        menu.clear()
        self._option(menu, "&All cameras", everywhere)
        self._option(menu, "All &but the probe's", replace(everywhere, elsewhere=True))
        menu.addSeparator()
        for name in natsorted(self._bridge.catalogue.cameras_in_use):
            toggled = replace(everywhere, cameras=self._scope.cameras ^ {name})
            self._option(menu, literal(name), toggled, ticked=name in self._scope.cameras)

    def _list_periods(self) -> None:
        self.time_menu.clear()
        for period in PERIODS:
            self._option(self.time_menu, period.name, replace(self._scope, period=period))
        self.time_menu.addSeparator()
        self.time_menu.addAction("&Between…", self._ask_for_period)

    def _list_columns(self) -> None:
        menu = self.column_menu
        for old in menu.findChildren(QMenu):
            old.deleteLater()
        menu.clear()
        self._option(menu, "&Any", replace(self._scope, extra=frozenset()))
        menu.addSeparator()
        for column in self._bridge.catalogue.extra_columns:
            texts = menu.addMenu(literal(column))
            texts.aboutToShow.connect(partial(self._list_texts, texts, column))

    def _list_texts(self, menu: QMenu, column: str) -> None:
        menu.clear()
        thumbnails, chosen = self._bridge.thumbnails, self._scope.extra
        is_shown = thumbnails.column == column
        show = menu.addAction(
            "&Show on tiles", lambda: thumbnails.show_column("" if is_shown else column)
        )
        show.setCheckable(True)
        show.setChecked(is_shown)
        menu.addSeparator()
        for text in natsorted(self._bridge.catalogue.extra(column).commonest(MOST_TEXTS)):
            toggled = replace(self._scope, extra=chosen ^ {(column, text)})
            self._option(menu, literal(text[:80]), toggled, ticked=(column, text) in chosen)

    def _option(self, menu: QMenu, text: str, scope: Scope, ticked: bool = False) -> None:
        action = menu.addAction(text, partial(self.choose, scope))
        action.setCheckable(True)
        action.setChecked(ticked or scope == self._scope)

    def _ask_for_period(self) -> None:
        since, until = self._scope.period.since, self._scope.period.until
        chosen = isinstance(since, datetime) and isinstance(until, datetime) and (since, until)
        if times := chosen or self._times:
            PeriodDialog(self, times, lambda p: self.choose(replace(self._scope, period=p))).open()

    def choose(self, scope: Scope) -> None:
        self._scope = scope
        self._describe()
        self.changed.emit(scope)

    def _describe(self) -> None:
        cameras, period = self._scope.cameras, self._scope.period
        text = "Other cameras" if self._scope.elsewhere else "All cameras"
        if cameras:
            is_one = len(cameras) == 1 and len(min(cameras)) <= LONGEST_NAME
            text = f"Only {literal(min(cameras))}" if is_one else counted(len(cameras), "camera")
        self._cameras.setText(text)
        self._period.setText(period.name.removesuffix(" of the probe"))
        _light_up(self._cameras, bool(cameras) or self._scope.elsewhere)
        self.named_only.setChecked(self._scope.named_only)
        _light_up(self._named, self._scope.named_only)
        _light_up(self._period, period != ANY_TIME)
        self._columns.setText(literal(", ".join(sorted(t for _, t in self._scope.extra))[:12]))
        _light_up(self._columns, bool(self._scope.extra))


class PeriodDialog(Dialog):
    def __init__(
        self, parent: QWidget, times: TimeRange, on_chosen: Callable[[Period], object]
    ) -> None:
        super().__init__(parent, "Search between")
        self.since, self.until = map(_time_field, times)
        self._zone = times[0].tzinfo
        form = QFormLayout()
        form.addRow("&From", self.since)
        form.addRow("&To", self.until)
        self.lay_out(form, self.buttons("Filter"))
        self.accepted.connect(lambda: on_chosen(self._period()))

    def _period(self) -> Period:
        since, until = sorted(
            datetime.fromisoformat(field.text()).replace(tzinfo=self._zone)
            for field in (self.since, self.until)
        )
        end = f"{until:%H:%M}" if until.date() == since.date() else f"{until:%d %b}"
        whole_second = timedelta(microseconds=999_999)
        return Period(f"{since:%d %b %H:%M} – {end}", since, until + whole_second)


def _light_up(button: QWidget, is_filtering: bool) -> None:
    button.setProperty("lit", is_filtering)
    button.style().polish(button)


def _time_field(time: datetime) -> QDateTimeEdit:
    field = QDateTimeEdit(displayFormat="yyyy-MM-dd HH:mm:ss", calendarPopup=True)
    field.setTimeZone(QTimeZone.utc())  # The cameras' clocks know nothing of local summer time.
    field.setDateTime(QDateTime.fromString(f"{time:%Y-%m-%dT%H:%M:%S}Z", Qt.DateFormat.ISODate))
    return field
