"""The window's tabs. Each is built, and its code imported, when it is first seen."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QTabBar, QWidget

from reid_desktop.gui.widgets.actions import Command
from reid_desktop.gui.widgets.basic import (
    ElidedLabel,
    accessible,
    column,
    menu_button,
    row,
    set_tab_visible,
)


class Tab(NamedTuple):
    title: str
    purpose: str
    """One line, shown beside the menus."""
    build: Callable[[], QWidget]
    needs_session: bool = False
    specialist: bool = False
    """Whether it stays under More until it is asked for, since most work never needs it."""


class Tabs(QWidget):
    """The `heading` is apart from the panels, so that it can share a line with the menus."""

    def __init__(self, *tabs: Tab) -> None:
        super().__init__()
        self._tabs, self._has_session = tabs, False
        self.panels: dict[int, QWidget] = {}
        self._layout = column()
        self.setLayout(self._layout)
        self.bar = accessible(QTabBar(usesScrollButtons=False), "Tabs")
        self.bar.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.purpose = ElidedLabel(look="muted")
        self.purpose.cut = Qt.TextElideMode.ElideRight
        self.purpose.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.more_menu = QMenu(self)
        self._more = menu_button("More", self.more_menu)
        self._more.setProperty("look", "more")
        self.heading = row((self.purpose, 1), self.bar, self._more, spacing=2)
        for tab in tabs:
            self.bar.addTab(tab.title)
        self.more_menu.aboutToShow.connect(self._list_hidden)
        self.bar.currentChanged.connect(self._show)

    def restart(self, has_session: bool) -> None:
        self._has_session = has_session
        self.drop_panels()
        self.bar.clearFocus()
        self.bar.blockSignals(True)
        self.bar.setCurrentIndex(0)
        for place, tab in enumerate(self._tabs):
            self.bar.setTabEnabled(place, has_session or not tab.needs_session)
            set_tab_visible(self.bar, place, not tab.specialist)
        self.bar.blockSignals(False)
        self._show(0)

    def go_to(self, place: int) -> None:
        set_tab_visible(self.bar, place, True)
        self.bar.setCurrentIndex(place)

    def commands(self) -> dict[str, Command]:
        return {
            tab.title: Command(
                f"{tab.title} tab",
                partial(self.go_to, place),
                (f"Ctrl+{place + 1}",),
                enabled=partial(self.bar.isTabEnabled, place),
            )
            for place, tab in enumerate(self._tabs)
        }

    def _list_hidden(self) -> None:
        self.more_menu.clear()
        for place, tab in enumerate(self._tabs):
            if not self.bar.isTabVisible(place):
                text = f"{tab.title} – {tab.purpose}"
                action = self.more_menu.addAction(text, partial(self.go_to, place))
                action.setEnabled(self.bar.isTabEnabled(place))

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
        self.purpose.setText(self._tabs[place].purpose * (self._has_session or place > 0))
        self._more.setHidden(all(map(self.bar.isTabVisible, range(self.bar.count()))))
        if not stepping_through:
            self.panels[place].setFocus()
