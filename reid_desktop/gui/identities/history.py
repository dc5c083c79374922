"""Who decided what and when, latest first."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTabBar, QWidget

from reid_desktop.domain.verdicts import Decision
from reid_desktop.gui.captions import VERDICTS
from reid_desktop.gui.session.bridge import Bridge
from reid_desktop.gui.widgets.basic import accessible, column
from reid_desktop.gui.widgets.rows import Row, RowList, as_decision, row_of, title_of
from reid_desktop.workflow.session import Session

FIRST_PAGE = 200


class History(QWidget):
    """The verdicts on one identity, or the whole log, which grows as it is scrolled."""

    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self._bridge = bridge
        self._about: str | None = None
        self._wanted = FIRST_PAGE
        self.scope = accessible(QTabBar(usesScrollButtons=False), "What the history shows")
        self.scope.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.scope.addTab("Its verdicts")
        self.scope.addTab("Whole history")
        self.scope.currentChanged.connect(self._change_scope)
        self.list = RowList[Decision](bridge, "History", _row)
        self.list.verticalScrollBar().valueChanged.connect(self._grow)
        self.setLayout(column(self.scope, self.list, spacing=6))

    def follow(self, key: str | None) -> None:
        self._about = key
        if not self.scope.currentIndex():
            self.refresh()

    def refresh(self) -> None:
        if self.scope.currentIndex():
            wanted = self._wanted
            self._bridge.read(lambda session: session.history(wanted), self._show)
        else:
            self._bridge.read(partial(_verdicts_on, self._about), self._show)

    def retractable(self) -> Decision | None:
        return next((d for d in self.list.selected() if d.in_force and d.what in VERDICTS), None)

    def _change_scope(self) -> None:
        self._wanted = FIRST_PAGE
        self.list.scrollToTop()
        self.refresh()

    def _grow(self, position: int) -> None:
        at_end = position == self.list.verticalScrollBar().maximum()
        if at_end and len(self.list.things) == self._wanted:
            self._wanted *= 2
            self.refresh()

    def _show(self, decisions: list[Decision]) -> None:
        current = self.list.current()
        self.list.placeholder = (
            "No decision yet." if self.scope.currentIndex() else "No verdict yet."
        )
        self.list.show_things(decisions, list(map(title_of, decisions)))
        # The cursor never slides to a neighbour, which a second key press would then retract.
        if current in decisions:
            self.list.go_to(decisions.index(current), reveal=False)


def _verdicts_on(key: str | None, session: Session) -> list[Decision]:
    if key is None or session.workspace.catalogue.find(key) is None:
        return []
    return [as_decision(verdict) for verdict in reversed(session.verdicts(about=key))]


def _row(decision: Decision) -> Row:
    return row_of(decision)._replace(struck_out=not decision.in_force)
