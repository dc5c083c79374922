"""Getting a published model from within a dialog."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from reid_desktop.features.downloads import PUBLISHED, Published, get_model
from reid_desktop.gui.session.worker import Worker
from reid_desktop.gui.widgets.basic import STRETCH, button, column, label, row
from reid_desktop.gui.widgets.file_dialogs import choose_file


class ModelDownload(QWidget):
    """Offers a model that is not on this computer yet. Nothing connects before the click."""

    installed = Signal()

    def __init__(self, worker: Worker) -> None:
        super().__init__()
        self._worker = worker
        self._model: Published | None = None
        self._origin = label(look="muted", wrap=True)
        self.download = button("Download", self._get, "download")
        carried = button("Use a file…", self._choose_file)
        self.setLayout(column(self._origin, row(self.download, carried, STRETCH), spacing=4))

    @property
    def is_needed(self) -> bool:
        return self._model is not None and not self._model.path.is_file()

    def offer(self, name: object) -> None:
        """Anything but the name of a published model withdraws the offer."""
        self._model = model = PUBLISHED.get(str(name))
        if model:
            self._origin.setText(
                f"It comes once from Hugging Face: {model.repository}, {model.megabytes} MB, "
                f"{model.licence}."
            )

    def _choose_file(self) -> None:
        assert self._model
        name = Path(self._model.file)
        choose_file(self, f"Find {name.name}", f"The model (*{name.suffix})", self._get)

    def _get(self, file: Path | None = None) -> None:
        assert self._model
        work = partial(get_model, self._model.name, file)
        self._worker.background(f"Getting {self._model.name}", work, self._done, pauses_review=True)

    def _done(self, _: Path) -> None:
        self.installed.emit()
