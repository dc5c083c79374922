"""Thumbnails by key, decoded off the GUI thread into a cache of bounded size."""

from collections import OrderedDict
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from statistics import median

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QImage, QPixmap

from reid_desktop.gui.captions import FULL_TIME, brief_time_format, moment, shared_start
from reid_desktop.gui.preferences import TILE_COLUMN
from reid_desktop.gui.session.worker import Dispatcher
from reid_desktop.workflow.page import ItemReader

CACHE_BYTES = 128 * 2**20
BATCH = 256
UPRIGHT = 0.5
SHAPE_SAMPLE = 15


class Thumbnails(QObject):
    decoded = Signal()
    """More thumbnails are ready: repaint."""
    reshaped = Signal()

    def __init__(self, catalogue: ItemReader, parent: QObject) -> None:
        super().__init__(parent)
        self.aspect = UPRIGHT
        """Width over height of a typical item, so that tiles suit cars as well as people."""
        self.timed = False
        """Whether items have a time or frame, for which tiles need a second line."""
        self.time_format = FULL_TIME
        self._decoder = ThreadPoolExecutor(1, "thumbnails")
        self._dispatcher = Dispatcher(self)
        self._collect = QTimer(self, singleShot=True, interval=0)
        self._collect.timeout.connect(self._decode_wanted)
        self._cache: OrderedDict[str, QPixmap] = OrderedDict()
        self._wanted: dict[str, None] = {}
        self._busy = False
        self.reset(catalogue)

    @property
    def idle(self) -> bool:
        return self._dispatcher.idle and not self._wanted

    def reset(self, catalogue: ItemReader) -> None:
        self._catalogue = catalogue
        self.site = shared_start(catalogue.cameras_in_use)
        """What the names of all cameras begin with."""
        self.column = TILE_COLUMN.get() if TILE_COLUMN.get() in catalogue.extra_columns else ""
        self._cache.clear()
        self._preloaded: dict[str, QImage] = {}
        self._bytes = 0
        self._dispatcher.deliver(self._decoder.submit(_typical_shape, catalogue), self._reshape)

    def show_column(self, column: str) -> None:
        """Have tiles show this extra column, or with empty text none."""
        TILE_COLUMN.set(column)
        self.column = column
        self.reshaped.emit()

    def get(self, key: str) -> QPixmap | None:
        """None until it is decoded; a null pixmap for an item without an image."""
        if key not in self._cache and (image := self._preloaded.pop(key, None)) is not None:
            self._keep([(key, image)])
        if key not in self._cache:
            self.fetch([key])
            return None
        self._cache.move_to_end(key)
        return self._cache[key]

    def fetch(self, keys: Iterable[str]) -> None:
        self._wanted.update((key, None) for key in keys if key not in self._cache)
        if self._wanted:
            self._collect.start()

    def preload(self, catalogue: ItemReader, keys: Iterable[str]) -> None:
        """On the session's thread: decode what is about to be shown, so no tile flashes empty."""
        if catalogue is self._catalogue:
            missing = (key for key in keys if key not in self._cache)
            self._preloaded = {key: _decode(catalogue, catalogue.find(key)) for key in missing}

    def close(self) -> None:
        self._collect.timeout.disconnect()
        self._decoder.shutdown()

    def _decode_wanted(self) -> None:
        # One batch at a time, newest first, so a fast scroll leaves no queue behind it.
        if self._busy:
            return
        catalogue, keys = self._catalogue, list(self._wanted)[-BATCH:]
        self._wanted.clear()
        self._busy = True

        def keep(future: Future[list[QImage]]) -> None:
            self._busy = False
            if catalogue is self._catalogue:
                self._keep(zip(keys, future.result(), strict=True))
            self._wanted = {key: None for key in self._wanted if key not in self._cache}
            self.fetch([])
            self.decoded.emit()

        images = self._decoder.submit(lambda: [_decode(catalogue, catalogue.find(k)) for k in keys])
        self._dispatcher.deliver(images, keep)

    def _keep(self, images: Iterable[tuple[str, QImage]]) -> None:
        for key, image in images:
            if key not in self._cache:
                self._cache[key] = pixmap = QPixmap.fromImage(image)
                self._bytes += _cost(pixmap)
        while self._bytes > CACHE_BYTES:
            self._bytes -= _cost(self._cache.popitem(last=False)[1])

    def _reshape(self, shape: Future[tuple[float, bool, str]]) -> None:
        if shape.result() != (self.aspect, self.timed, self.time_format):
            self.aspect, self.timed, self.time_format = shape.result()
            self.reshaped.emit()


def _cost(pixmap: QPixmap) -> int:
    return 4 * pixmap.width() * pixmap.height() + 1024


def _decode(catalogue: ItemReader, row: int | None) -> QImage:
    image = QImage()
    if row is not None:
        image.loadFromData(catalogue.thumbnail(row), "JPEG")
    return image


def _typical_shape(catalogue: ItemReader) -> tuple[float, bool, str]:
    rows = range(0, len(catalogue), 1 + len(catalogue) // SHAPE_SAMPLE)
    images = [image for row in rows if not (image := _decode(catalogue, row)).isNull()]
    aspect = median(image.width() / image.height() for image in images) if images else 1.0
    times = catalogue.time_range()
    timed = bool(times) or any(moment(catalogue.item(row)) for row in rows)
    return min(max(aspect, UPRIGHT), 1.5), timed, brief_time_format(*times) if times else FULL_TIME
