"""The Identities tab, which puts the list, the sheet and the history together."""

from collections.abc import Callable, Collection, Mapping
from functools import partial

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QFocusEvent, QShowEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QComboBox,
    QMenu,
    QSplitter,
    QStackedWidget,
    QWidget,
)

from reid_desktop.domain.wording import counted
from reid_desktop.gui.identities.commands import identity_commands
from reid_desktop.gui.identities.history import History
from reid_desktop.gui.identities.roster import Roster
from reid_desktop.gui.identities.sheet import Sheet
from reid_desktop.gui.session.bridge import Bridge
from reid_desktop.gui.widgets.actions import Actions
from reid_desktop.gui.widgets.basic import STRETCH, EmptyState, accessible, card, column, label, row
from reid_desktop.workflow.review.profiles import Identity
from reid_desktop.workflow.session import Session

ORDERS: Mapping[str, Callable[[Identity], int]] = {
    "By name": lambda _: 0,
    "Most images": lambda identity: -identity.size,
    "Most cameras": lambda identity: -identity.cameras,
}
WIDTHS = [270, 760, 290]


class IdentitiesPanel(QWidget):
    review_requested = Signal(str)

    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self.bridge = bridge
        self._by_name: list[Identity] = []
        self._followed: str | None = None
        """An item whose identity the cursor stays on, however that is renamed or regrouped."""
        self.roster = Roster(bridge, "Identities", several=True)
        self.sheet, self.history = Sheet(bridge), History(bridge)
        self.count = label(look="heading")
        self.order = accessible(QComboBox(), "Order of the identities")
        self.order.addItems(list(ORDERS))
        self.empty = EmptyState(
            "account-multiple-outline",
            "No identities yet",
            "Each match that you confirm in Review makes one, or adds to one. "
            "Tracks and names from an import appear here too.",
        )
        self._middle = QStackedWidget()
        self._middle.addWidget(self.sheet)
        self._middle.addWidget(self.empty)
        self.commands = Actions(self, **identity_commands(self))
        self._arrange()
        self._connect()

    def stay_with(self, keys: Collection[str]) -> None:
        """Before a split or a cut: follow the part that has these keys."""
        self._followed = min(keys)

    def focusInEvent(self, event: QFocusEvent) -> None:
        # With a focus proxy, Tab would skip the controls above the list.
        self.roster.setFocus()

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _arrange(self) -> None:
        made = self.commands.button
        columns = QSplitter(childrenCollapsible=False, handleWidth=8)
        columns.addWidget(card(row(self.count, STRETCH, self.order), self.roster, made("suggest")))
        columns.addWidget(card(self._middle))
        columns.addWidget(card(self.history, made("retract")))
        columns.setStretchFactor(1, 1)
        columns.setSizes(WIDTHS)
        self.sheet.naming.addWidget(made("rename", "flat", text=""))
        changes = map(made, ("note", "merge", "split", "cut"))
        ends = made("erase"), made("review"), made("report", "primary")
        self.setLayout(column((columns, 1), row(*changes, STRETCH, *ends, spacing=6)))

    def _connect(self) -> None:
        self.bridge.changed.connect(self._refresh)
        self.order.currentIndexChanged.connect(self._sort)
        self.roster.moved.connect(self._follow_cursor)
        self.sheet.changed.connect(self._enable)
        self.history.list.selectionModel().selectionChanged.connect(self._enable)
        self.history.list.model().modelReset.connect(self._enable)
        self.sheet.grid.doubleClicked.connect(self.commands["enlarge"].trigger)
        for view, names in (
            (self.roster.list, ("rename", "note", "merge", "-", "report", "erase")),
            (self.sheet.grid, ("enlarge", "review", "-", "split", "cut")),
            (self.history.list, ("retract",)),
        ):
            view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
            menu = self.commands.fill(QMenu(self), names)
            view.customContextMenuRequested.connect(partial(_pop_up, menu, view))
        self._enable()

    def _enable(self) -> None:
        self.commands.refresh()

    def _refresh(self) -> None:
        if self.isVisible():
            self.bridge.read(partial(_overview, self._followed), self._show)
            self.history.refresh()

    def _show(self, found: tuple[list[Identity], str | None, str | None]) -> None:
        self._by_name, asked, first = found
        if asked == self._followed:  # Otherwise the user has moved on meanwhile.
            self._followed = first
        self.count.setText(counted(len(self._by_name), "identity", "identities"))
        self._middle.setCurrentWidget(self.sheet if self._by_name else self.empty)
        self._sort()

    def _sort(self) -> None:
        ordered = sorted(self._by_name, key=ORDERS[self.order.currentText()])
        self.roster.show_identities(ordered, self._followed)

    def _follow_cursor(self) -> None:
        identity = self.roster.list.current()
        self._followed = identity.key if identity else None
        self.sheet.show_identity(identity)
        self.history.follow(self._followed)


def _overview(key: str | None, session: Session) -> tuple[list[Identity], str | None, str | None]:
    """With the key that was asked about, and the first key of its identity."""
    exists = key is not None and session.catalogue.find(key) is not None
    return session.overview(), key, session.confirmed(key)[0] if key and exists else None


def _pop_up(menu: QMenu, view: QAbstractItemView, at: QPoint) -> None:
    menu.popup(view.viewport().mapToGlobal(at))
