"""The menu bar and the Help menu's dialogs, made from the action tables."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QMargins
from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import QFormLayout, QMenu, QMenuBar, QScrollArea, QSizePolicy, QWidget

from reid_desktop.gui import theme
from reid_desktop.gui.preferences import APPEARANCE, recent_sessions
from reid_desktop.gui.widgets.actions import Actions, key_name
from reid_desktop.gui.widgets.basic import STRETCH, Dialog, card, label, literal, row
from reid_desktop.gui.widgets.messages import inform, log_file
from reid_desktop.version import __version__

MOVES = {"Arrows": "Move among the tiles", "Shift+Arrows": "Select several"}


class ShortcutsDialog(Dialog):
    def __init__(self, window: QWidget, actions: dict[str, list[QAction]]) -> None:
        super().__init__(window, "Keyboard shortcuts")
        groups = {title: keys for title, group in actions.items() if (keys := _keys(group))}
        if "Look" in groups:
            groups["Look"] = MOVES | groups["Look"]
        sheet = QWidget()
        sheet.setLayout(row(*(_table(title, keys) for title, keys in groups.items())))
        scroller = QScrollArea(widgetResizable=True)
        scroller.setWidget(sheet)
        self.lay_out(scroller, self.buttons("Close", cancel=False))
        self.resize(sheet.sizeHint().grownBy(QMargins(20, 36, 20, 36)).boundedTo(window.size()))


def show_about(parent: QWidget) -> None:
    inform(
        parent,
        f"ReID Desktop {__version__}\n\nRe-identification with a person in the loop. "
        "The program ranks, and only a person confirms.\n\n"
        f"Unexpected errors are logged in {log_file()}",
    )


def _keys(actions: Iterable[QAction]) -> dict[str, str]:
    texts = defaultdict(list)  # A key may do one thing in a list, and another in a grid.
    for action in filter(key_name, actions):
        texts[key_name(action)].append(action.iconText().rstrip("…"))
    return {key: ", or ".join(dict.fromkeys(each)) for key, each in texts.items()}


def _table(title: str, keys: dict[str, str]) -> QWidget:
    form = QFormLayout(horizontalSpacing=16, verticalSpacing=5)
    for key, text in keys.items():
        form.addRow(label(key, "heading"), label(text))
    return card(label(title, "muted"), form, STRETCH)


if TYPE_CHECKING:
    from reid_desktop.gui.review.panel import ReviewPanel

APPEARANCES = {"system": "As the &system", "light": "&Light", "dark": "&Dark"}


class MenuBar(QMenuBar):
    def __init__(
        self, commands: Actions, tabs: list[str], open_session: Callable[[Path], object]
    ) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self._commands, self._tabs, self._open_session = commands, tabs, open_session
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
        self._commands.fill(view, [*self._tabs, "-"])
        if panel:
            commands, filters = panel.commands, panel.candidates.filters
            _fill(review, commands, "match strong-negative look-alike unsure retract -")
            _fill(review, commands, "none bring_back")
            review.addMenu(panel.finish_menu)
            _fill(review, commands, "- next back find search_for - correct correct_probe -")
            review.addMenu(panel.animal_menu)
            review.addAction(filters.named_only)
            review.addMenu(filters.camera_menu)
            review.addMenu(filters.time_menu)
            review.addMenu(filters.column_menu)
            _fill(view, commands, "enlarge expand whole_frame adjust - zoom_in zoom_out fit -")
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
