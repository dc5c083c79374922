"""The first screen: try the demo, open images, or go back to a session."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QFocusEvent
from PySide6.QtSvgWidgets import QSvgWidget
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QPushButton, QWidget

from reid_desktop.gui.preferences import recent_sessions
from reid_desktop.gui.theme import icon
from reid_desktop.gui.widgets.actions import Actions
from reid_desktop.gui.widgets.basic import STRETCH, IconLabel, accessible, card, column, label, row
from reid_desktop.resources import resource

WIDTH = 780
RECENT_SHOWN = 4
CHOICES = {
    "demo": ("Try the demo", "play-circle-outline"),
    "import": ("Open video or images", "folder-image"),
    "open": ("Open a session", "folder-open-outline"),
}


class Welcome(QWidget):
    def __init__(self, commands: Actions, open_session: Callable[[Path], object]) -> None:
        super().__init__()
        logo = QSvgWidget(str(resource("icon.svg")))
        logo.setFixedSize(64, 64)
        motto = label(
            "The program ranks, you confirm, and it learns. Nothing leaves this computer.", "muted"
        )
        heading = column(STRETCH, label("ReID Desktop", "title"), motto, STRETCH, spacing=0)
        self.choices = {name: _choice(*look, commands[name]) for name, look in CHOICES.items()}
        self.recent = _recent_list(open_session)
        recent = card(label("Recent sessions", "heading"), self.recent, spacing=4)
        content = QWidget(maximumWidth=WIDTH)
        content.setLayout(
            column(
                row(logo, (heading, 1), spacing=14),
                row(*((choice, 1) for choice in self.choices.values()), spacing=12),
                recent,
                row(
                    IconLabel("tray-arrow-down", "muted"),
                    label(
                        "You can also drop a folder, a file or a session on this window.", "muted"
                    ),
                    STRETCH,
                ),
                spacing=16,
            )
        )
        recent.setVisible(self.recent.count() > 0)
        self.setLayout(column(STRETCH, row(STRETCH, (content, 100), STRETCH), STRETCH, margin=8))

    def focusInEvent(self, event: QFocusEvent) -> None:
        # With a focus proxy, Tab would skip the choices that come before it.
        (self.recent if self.recent.count() else self.choices["demo"]).setFocus()


def _choice(title: str, icon_name: str, action: QAction) -> QPushButton:
    choice = accessible(QPushButton(autoDefault=True), title)
    choice.setMinimumHeight(128)
    choice.setProperty("look", "choice")
    hint = label(action.whatsThis(), "muted", wrap=True)
    parts = IconLabel(icon_name, "accent", 30), label(title, "heading"), hint, STRETCH
    choice.setLayout(column(*parts, margin=14, spacing=4))
    choice.clicked.connect(action.trigger)
    return choice


def _recent_list(open_session: Callable[[Path], object]) -> QListWidget:
    paths = recent_sessions()[:RECENT_SHOWN]
    recent = accessible(QListWidget(), "Recent sessions")
    recent.setTextElideMode(Qt.TextElideMode.ElideMiddle)
    recent.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    recent.setCursor(Qt.CursorShape.PointingHandCursor)
    height = recent.fontMetrics().height() + 12
    for path in paths:
        entry = QListWidgetItem(
            icon("history", "muted"), f"{path.stem}   —   {path.parent}", recent
        )
        entry.setSizeHint(QSize(0, height))
    recent.setFixedHeight(len(paths) * height + 2)
    recent.setCurrentRow(0)
    for chosen in (recent.clicked, recent.activated):
        chosen.connect(lambda index: open_session(paths[index.row()]))
    return recent
