"""An item's original at full size, loaded off the GUI thread."""

from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QImage

from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.items import Item
from reid_desktop.gui.courier import Courier

DWELL_MS = 60
"""The cursor passes over most tiles, and their thumbnails will do."""


class Original(NamedTuple):
    image: QImage
    problem: str = ""


class OriginalLoader(QObject):
    """Answers only for the item that was asked for last."""

    loaded = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._wanted: tuple[Item, bool] | None = None
        self._thread = ThreadPoolExecutor(1, "originals")
        self._courier = Courier(self)
        self._dwell = QTimer(self, singleShot=True, interval=DWELL_MS)
        self._dwell.timeout.connect(self._begin)

    def want(self, item: Item | None, whole_frame: bool) -> None:
        self._wanted = (item, whole_frame) if item and item.path else None
        self._dwell.start()

    def close(self) -> None:
        self._wanted = None
        self._thread.shutdown()

    def _begin(self) -> None:
        wanted = self._wanted

        def load() -> Original | None:
            return _load(*wanted) if wanted and wanted is self._wanted else None

        def answer(future: Future[Original | None]) -> None:
            if wanted is self._wanted:
                self.loaded.emit(future.result())

        if wanted:
            self._courier.deliver(self._thread.submit(load), answer)


def _load(item: Item, whole_frame: bool) -> Original:
    from reid_desktop.features.files import file_sha256, is_video
    from reid_desktop.features.images import load_original

    assert item.path
    try:
        # Another picture under the same name must never be taken for the one that is judged.
        if item.sha256 and not is_video(item.path) and file_sha256(item.path) != item.sha256:
            raise ReidError(f"{item.path} has changed since it was imported.")
        image = load_original(item, whole_frame)
    except ReidError as error:
        return Original(QImage(), str(error))
    width, height = image.size
    pixels = QImage(image.tobytes(), width, height, 3 * width, QImage.Format.Format_RGB888)
    return Original(pixels.convertToFormat(QImage.Format.Format_RGB32))
