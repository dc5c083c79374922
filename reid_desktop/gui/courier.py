"""Carries the results of other threads to the GUI thread."""

from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QCoreApplication, QEvent, QObject, Qt, Signal
from shiboken6 import isValid

T = TypeVar("T")


class Courier(QObject):
    _arrived = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._awaited = 0
        self._arrived.connect(self._hand_over, Qt.ConnectionType.QueuedConnection)

    @property
    def idle(self) -> bool:
        return not self._awaited

    def deliver(self, future: Future[T], receiver: Callable[[Future[T]], object]) -> None:
        """Call `receiver` with the future once it is done, and never before this returns."""
        self._awaited += 1
        future.add_done_callback(lambda done: self._arrived.emit(partial(receiver, done)))

    def flush(self) -> None:
        """Hand over now whatever has arrived."""
        QCoreApplication.sendPostedEvents(self, QEvent.Type.MetaCall)

    def _hand_over(self, delivery: Callable[[], object]) -> None:
        self._awaited -= 1
        delivery()


def is_alive(callback: object) -> bool:
    """False for a method of a widget that Qt has deleted in the meantime."""
    return isValid(getattr(callback, "__self__", None))
