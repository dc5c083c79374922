"""The menu bar, made from the action tables."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QMenu, QMenuBar, QSizePolicy

from reid_desktop.gui import theme
from reid_desktop.gui.preferences import APPEARANCE, recent_sessions
from reid_desktop.gui.widgets.actions import Actions
from reid_desktop.gui.widgets.basic import literal

if TYPE_CHECKING:
    from reid_desktop.gui.review.panel import ReviewPanel

APPEARANCES = {"system": "As the &system", "light": "&Light", "dark": "&Dark"}


class MenuBar(QMenuBar):
    def __init__(self, commands: Actions, open_session: Callable[[Path], object]) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self._commands, self._open_session = commands, open_session
        file, edit = self.addMenu("&File"), self.addMenu("&Edit")
        self._review, self._view = self.addMenu("&Review"), self.addMenu("&View")
        _fill(file, commands, "new from_model open")
        self._recent = file.addMenu("Open &recent")
        self._recent.aboutToShow.connect(self._list_recent)
        _fill(file, commands, "demo - import picture export - merge relink verify - close quit")
        _fill(edit, commands, "undo redo - paste - clocks name")
        _fill(self.addMenu("&Help"), commands, "keys about")
        self._appearance = self._appearance_menu()

    def follow(self, panel: "ReviewPanel | None") -> None:
        """Two of the menus have the commands of the open session's Review tab."""
        review, view = self._review, self._view
        review.clear()
        view.clear()
        _fill(view, self._commands, "Review Identities Ensemble Hashing -")
        if panel:
            commands, filters = panel.commands, panel.candidates.filters
            _fill(review, commands, "match strong-negative look-alike unsure retract -")
            _fill(review, commands, "none bring_back")
            review.addMenu(panel.finish_menu)
            _fill(review, commands, "- next back find search_for -")
            review.addMenu(filters.camera_menu)
            review.addMenu(filters.time_menu)
            _fill(view, commands, "enlarge expand whole_frame - zoom_in zoom_out fit -")
            _fill(view, commands, "larger smaller -")
        _fill(review, self._commands, "- disagreements")
        view.addMenu(self._appearance)

    def _list_recent(self) -> None:
        self._recent.clear()
        for path in recent_sessions():
            self._recent.addAction(literal(str(path)), partial(self._open_session, path))
        if self._recent.isEmpty():
            self._recent.addAction("None yet").setEnabled(False)

    def _appearance_menu(self) -> QMenu:
        menu, group = QMenu("&Appearance", self), QActionGroup(self)
        for appearance, text in APPEARANCES.items():
            action = group.addAction(menu.addAction(text, partial(theme.choose, appearance)))
            action.setCheckable(True)
            action.setChecked(appearance == APPEARANCE.get())
        return menu


def _fill(menu: QMenu, commands: Actions, names: str) -> None:
    commands.fill(menu, names.split())
