"""The Help menu: the keys, taken from the action tables, and the version."""

from collections.abc import Iterable

from PySide6.QtCore import QMargins
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFormLayout, QScrollArea, QWidget

from reid_desktop.gui.widgets.actions import key_name
from reid_desktop.gui.widgets.basic import STRETCH, Dialog, card, column, label, row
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
        self.setLayout(column(scroller, self.buttons("Close", cancel=False), margin=12))
        self.resize(sheet.sizeHint().grownBy(QMargins(20, 36, 20, 36)).boundedTo(window.size()))


def show_about(parent: QWidget) -> None:
    inform(
        parent,
        f"ReID Desktop {__version__}\n\nRe-identification with a person in the loop. "
        "The program ranks, and only a person confirms.\n\n"
        f"Unexpected errors are logged in {log_file()}",
    )


def _keys(actions: Iterable[QAction]) -> dict[str, str]:
    return {
        key_name(action): action.iconText().rstrip("…") for action in actions if key_name(action)
    }


def _table(title: str, keys: dict[str, str]) -> QWidget:
    form = QFormLayout(horizontalSpacing=16, verticalSpacing=5)
    for key, text in keys.items():
        form.addRow(label(key, "heading"), label(text))
    return card(label(title, "muted"), form, STRETCH)
