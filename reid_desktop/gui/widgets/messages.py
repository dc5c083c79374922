"""Telling and asking the user. No box blocks the caller: answers come by callback."""

import logging
from collections.abc import Callable
from pathlib import Path

from platformdirs import user_log_path
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox, QWidget

from reid_desktop.domain.errors import Cancelled, ReidError
from reid_desktop.gui.theme import icon

log = logging.getLogger("reid_desktop")


def log_file() -> Path:
    return user_log_path("reid-desktop", appauthor=False) / "errors.log"


def show_error(parent: QWidget, error: BaseException) -> None:
    """Show an expected failure as it is worded; log any other and say where."""
    if isinstance(error, Cancelled):
        return
    if isinstance(error, ReidError):
        text = str(error)
    else:
        log.error("Unexpected error", exc_info=error)
        text = (
            "Something unexpected went wrong. Every verdict that was shown as saved is safe.\n\n"
            f"{type(error).__name__}: {error}\n\nThe details are in {log_file()}"
        )
    # An error in painting comes again with every repaint.
    if all(box.text() != text or box.isHidden() for box in parent.findChildren(QMessageBox)):
        _box(parent, text, "alert-circle-outline", "bad").open()


def inform(parent: QWidget, text: str) -> None:
    _box(parent, text, "information-outline", "accent").open()


def confirm(
    parent: QWidget, question: str, verb: str, on_yes: Callable[[], object], danger: bool = False
) -> None:
    """Ask before acting. With `danger`, Enter cancels."""
    box = _box(parent, question, "help-circle-outline", "bad" if danger else "accent")
    yes = box.addButton(verb, QMessageBox.ButtonRole.AcceptRole)
    yes.setProperty("look", "danger" if danger else "primary")
    yes.style().polish(yes)
    cancel = box.addButton(QMessageBox.StandardButton.Cancel)
    box.setDefaultButton(cancel if danger else yes)
    box.finished.connect(lambda: box.clickedButton() is yes and on_yes())
    box.open()


def _box(parent: QWidget, text: str, icon_name: str, colour: str) -> QMessageBox:
    box = QMessageBox(parent)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.setWindowTitle("ReID Desktop")
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(text)
    box.setIconPixmap(icon(icon_name, colour).pixmap(40))
    return box
