"""What the window's own commands do. A dialog is imported only when it is asked for."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication, QInputDialog

from reid_desktop.domain.verdicts import Decision
from reid_desktop.domain.wording import counted
from reid_desktop.features.files import IMAGE_SUFFIXES
from reid_desktop.gui.captions import described
from reid_desktop.gui.choosers import choose_file, choose_folder, choose_picture, choose_target
from reid_desktop.gui.messages import confirm, inform
from reid_desktop.gui.preferences import OPERATOR

if TYPE_CHECKING:
    from reid_desktop.gui.main_window import MainWindow


class Errands:
    def __init__(self, window: "MainWindow") -> None:
        self._window, self._desk = window, window.desk

    def open(self, path: Path) -> None:
        """Open a session, or offer to import whatever else is there."""
        if (path / "session.h5").exists() or path.suffix == ".reid" or not path.exists():
            self.leave(partial(self._desk.open, path))
        else:
            self.import_from(path)

    def ask_to_open(self) -> None:
        choose_folder(self._window, "Open a session (a .reid folder)", self.open)

    def ask_to_create(self, model: Path | None = None) -> None:
        def create(path: Path) -> None:
            self.leave(partial(self._desk.create, path, model=model))

        choose_target(self._window, "New session", Path("Untitled.reid"), create)

    def ask_for_model(self) -> None:
        choose_file(self._window, "Learned model", "Models (*.h5 *.hdf5)", self.ask_to_create)

    def leave(self, then: Callable[[], object]) -> None:
        """Do what ends the open session, once the user has agreed to stop its jobs."""
        if not self.asks_to_stop_jobs(then):
            then()

    def asks_to_stop_jobs(self, then: Callable[[], object]) -> bool:
        """False if there is no job to ask about."""

        def stop() -> None:
            self._desk.close_session()
            then()

        jobs = self._desk.bridge.jobs if self._desk.bridge else []
        if jobs:
            question = f"“{jobs[0].title}” is still running. Your verdicts are saved either way."
            confirm(self._window, question, "Stop it", stop, danger=True)
        return bool(jobs)

    def import_from(self, source: Path | None = None) -> None:
        from reid_desktop.gui.importing.dialog import ImportDialog

        ImportDialog(self._desk, self._window, source).open()

    def search_for(self, picture: Path | QImage) -> None:
        from reid_desktop.gui.importing.probe import open_probe_picture

        open_probe_picture(self._window.bridge, self._window, picture, self._window.review_probe)

    def ask_for_picture(self) -> None:
        choose_picture(self._window, "Probe from a picture", self.search_for)

    def can_receive(self, data: QMimeData) -> bool:
        return data.hasImage() or any(url.isLocalFile() for url in data.urls())

    def receive(self, data: QMimeData) -> None:
        """Take what was dropped or pasted: a session, a picture of a probe, or a source."""
        paths = [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]
        is_picture = paths[0].suffix.lower() in IMAGE_SUFFIXES if paths else data.hasImage()
        if len(paths) > 1:
            inform(self._window, "Drop one thing at a time. For many images, drop their folder.")
        elif is_picture and not self._desk.bridge:
            inform(self._window, "First open the images to search in, then add this picture.")
        elif is_picture:
            self.search_for(paths[0] if paths else QImage(data.imageData()))
        elif paths:
            self.open(paths[0])
        else:
            self._desk.said.emit("There is no picture or file on the clipboard.")

    def paste(self) -> None:
        self.receive(QApplication.clipboard().mimeData() or QMimeData())

    def undo(self) -> None:
        self._window.bridge.call(lambda session: session.undo(), partial(self._stepped, "undo"))

    def redo(self) -> None:
        self._window.bridge.call(lambda session: session.redo(), partial(self._stepped, "redo"))

    def _stepped(self, verb: str, decision: Decision | None) -> None:
        if decision is None:
            self._desk.said.emit(f"There is nothing to {verb}.")
            return
        self._desk.said.emit(f"{verb.capitalize()}ne: {described(decision)}")
        if self._window.review:
            self._window.review.return_to(decision)

    def export(self) -> None:
        from reid_desktop.gui.results.export import ExportDialog

        ExportDialog(self._window.bridge, self._window).open()

    def merge(self) -> None:
        from reid_desktop.gui.results.teamwork import ColleagueDialog

        ColleagueDialog(self._window.bridge, self._window).open()

    def disagreements(self) -> None:
        from reid_desktop.gui.results.disagreements import DisagreementsDialog

        DisagreementsDialog(self._window.bridge, self._window).open()

    def verify(self) -> None:
        from reid_desktop.gui.results.verification import verify_session

        verify_session(self._window.bridge, self._window)

    def set_clocks(self) -> None:
        from reid_desktop.gui.clocks import open_clocks

        open_clocks(self._window.bridge, self._window)

    def relink(self) -> None:
        def look_in(folder: Path) -> None:
            self._window.bridge.pause_for(
                "Relinking",
                lambda session, progress: session.relink(folder, progress=progress),
                tell,
            )

        def tell(mended: int) -> None:
            found = f"Found the originals of {counted(mended, 'item')}."
            inform(self._window, found if mended else "No missing original is in that folder.")

        choose_folder(self._window, "Where are the originals now?", look_in)

    def ask_for_name(self) -> None:
        from reid_desktop.workflow.settings import user_name

        def sign(text: str) -> None:
            OPERATOR.set(name := text.strip() or user_name())
            if self._desk.bridge:
                self._desk.bridge.call(lambda session: setattr(session, "operator", name))

        dialog = QInputDialog(self._window)
        dialog.setWindowTitle("Your name")
        dialog.setLabelText("Decisions from now on are logged and reported under this name:")
        dialog.setTextValue(OPERATOR.get() or user_name())
        dialog.textValueSelected.connect(sign)
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()
