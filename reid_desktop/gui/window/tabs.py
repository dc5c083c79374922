"""The window's tabs. Each is built, and its code imported, when it is first seen."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTabBar, QWidget

from reid_desktop.gui.widgets.basic import accessible, column


class Tab(NamedTuple):
    title: str
    build: Callable[[], QWidget]
    needs_session: bool = False


class Tabs(QWidget):
    """The `bar` is apart from the panels, so that it can share a line with the menus."""

    def __init__(self, *tabs: Tab) -> None:
        super().__init__()
        self._tabs = tabs
        self.panels: dict[int, QWidget] = {}
        self._layout = column()
        self.setLayout(self._layout)
        self.bar = accessible(QTabBar(usesScrollButtons=False), "Tabs")
        self.bar.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        for tab in tabs:
            self.bar.addTab(tab.title)
        self.bar.currentChanged.connect(self._show)

    def restart(self, has_session: bool) -> None:
        self.drop_panels()
        self.bar.clearFocus()
        self.bar.blockSignals(True)
        self.bar.setCurrentIndex(0)
        for place, tab in enumerate(self._tabs):
            self.bar.setTabEnabled(place, has_session or not tab.needs_session)
        self.bar.blockSignals(False)
        self._show(0)

    def drop_panels(self) -> None:
        while self.panels:
            _, panel = self.panels.popitem()
            panel.close()
            panel.deleteLater()

    def _show(self, place: int) -> None:
        stepping_through = self.bar.hasFocus()
        for panel in self.panels.values():
            panel.hide()
        if place not in self.panels:
            self.panels[place] = self._tabs[place].build()
            self._layout.addWidget(self.panels[place])
        self.panels[place].show()
        if not stepping_through:
            self.panels[place].setFocus()
