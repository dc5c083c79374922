"""File dialogs that do not block the caller, and start where the last one ended."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QWidget

from reid_desktop.features.files import IMAGE_SUFFIXES, VIDEO_SUFFIXES
from reid_desktop.gui.preferences import LAST_FOLDER

OnChosen = Callable[[Path], object]


def choose_folder(parent: QWidget, title: str, on_chosen: OnChosen) -> None:
    dialog = _dialog(parent, title, on_chosen)
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    dialog.setOption(QFileDialog.Option.ShowDirsOnly)
    dialog.open()


def choose_file(parent: QWidget, title: str, name_filter: str, on_chosen: OnChosen) -> None:
    dialog = _dialog(parent, title, on_chosen)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    dialog.setNameFilter(name_filter)
    dialog.open()


def choose_picture(parent: QWidget, title: str, on_chosen: OnChosen) -> None:
    patterns = " ".join(f"*{suffix}" for suffix in (*IMAGE_SUFFIXES, *VIDEO_SUFFIXES))
    choose_file(parent, title, f"Pictures and videos ({patterns})", on_chosen)


def choose_target(parent: QWidget, title: str, suggested: Path, on_chosen: OnChosen) -> None:
    """A place to write to. Asking before overwriting is left to the caller."""
    dialog = _dialog(parent, title, on_chosen)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
    dialog.setDefaultSuffix(suggested.suffix)
    dialog.selectFile(str(suggested))
    dialog.open()


def _dialog(parent: QWidget, title: str, on_chosen: OnChosen) -> QFileDialog:
    def chosen() -> None:
        path = Path(dialog.selectedFiles()[0])
        LAST_FOLDER.set(str(path.parent))
        on_chosen(path)

    dialog = QFileDialog(parent, title, LAST_FOLDER.get())
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.accepted.connect(chosen)
    return dialog
