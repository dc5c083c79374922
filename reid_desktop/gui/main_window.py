"""The main window, which only puts the menus, the tabs and the status line together."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QWidget

from reid_desktop.gui.actions import Actions
from reid_desktop.gui.commands import window_commands
from reid_desktop.gui.desk import Desk
from reid_desktop.gui.errands import Errands
from reid_desktop.gui.menus import MenuBar
from reid_desktop.gui.messages import show_error
from reid_desktop.gui.preferences import GEOMETRY
from reid_desktop.gui.status import StatusLine
from reid_desktop.gui.tabs import Tab, Tabs
from reid_desktop.gui.welcome import Welcome
from reid_desktop.gui.widgets import STRETCH, column, fit_to_screen, row

if TYPE_CHECKING:
    from reid_desktop.gui.bridge import Bridge
    from reid_desktop.gui.review.panel import ReviewPanel

FIRST_SIZE = QSize(1440, 900)


class MainWindow(QWidget):
    def __init__(self) -> None:
        super().__init__(acceptDrops=True)
        self.desk = Desk(self)
        self.review: ReviewPanel | None = None
        self.tabs = Tabs(
            Tab("Review", self._review_tab),
            Tab("Identities", self._identities_tab, needs_session=True),
            Tab("Ensemble", self._ensemble_tab, needs_session=True),
            Tab("Hashing", self._hashing_tab),
        )
        self.errands = Errands(self)
        self.commands = Actions(self, **window_commands(self))
        self.menus = MenuBar(self.commands, self.errands.open)
        self.status = StatusLine(self.desk)
        history = (self.commands.button(name, "flat", text="") for name in ("undo", "redo"))
        layout = column(
            row(self.menus, *history, STRETCH, self.tabs.bar, spacing=2),
            (self.tabs, 1),
            self.status,
            spacing=4,
        )
        layout.setContentsMargins(8, 2, 8, 2)
        self.setLayout(layout)
        self.desk.switched.connect(self._show_session)
        self.desk.failed.connect(partial(show_error, self))
        self._show_session()
        if not self.restoreGeometry(GEOMETRY.get()):
            fit_to_screen(self, FIRST_SIZE)

    @property
    def bridge(self) -> "Bridge":
        """For what is enabled only while a session is open."""
        assert self.desk.bridge
        return self.desk.bridge

    def review_probe(self, key: str) -> None:
        self.tabs.bar.setCurrentIndex(0)
        if self.review:
            self.review.reviewer.go_to(key)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(self.errands.can_receive(event.mimeData()))

    def dropEvent(self, event: QDropEvent) -> None:
        self.errands.receive(event.mimeData())

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.errands.asks_to_stop_jobs(then=self.close):
            event.ignore()
            return
        GEOMETRY.set(self.saveGeometry())
        self.hide()
        self.desk.close()
        self.tabs.drop_panels()

    def _show_session(self) -> None:
        bridge, self.review = self.desk.bridge, None
        self.setWindowTitle(f"{bridge.path.stem} – ReID Desktop" if bridge else "ReID Desktop")
        self.tabs.restart(has_session=bridge is not None)
        self.menus.follow(self.review)
        self.commands.refresh()
        if bridge:
            bridge.writing.connect(self.commands.refresh)
            bridge.changed.connect(self.commands.refresh)

    def _review_tab(self) -> QWidget:
        if not self.desk.bridge:
            return Welcome(self.commands, self.errands.open)
        from reid_desktop.gui.review.panel import ReviewPanel

        self.review = ReviewPanel(self.bridge, self.commands)
        return self.review

    def _identities_tab(self) -> QWidget:
        from reid_desktop.gui.identities.panel import IdentitiesPanel

        panel = IdentitiesPanel(self.bridge)
        panel.review_requested.connect(self.review_probe)
        return panel

    def _ensemble_tab(self) -> QWidget:
        from reid_desktop.gui.ensemble.panel import EnsemblePanel

        return EnsemblePanel(self.bridge)

    def _hashing_tab(self) -> QWidget:
        from reid_desktop.gui.hashing.panel import HashingPanel

        return HashingPanel(self.desk.bridge)
