"""Keeping small products on one thread.

BLAS threads wait for each other after every product. While another program keeps a core busy,
that made a click of many small products several times as slow.
"""

from contextlib import ContextDecorator
from functools import cached_property
from threading import Lock
from typing import Any

from threadpoolctl import ThreadpoolController


class _SharedLimit(ContextDecorator):
    """The limit is the whole process's, so the last of its holders lifts it."""

    def __init__(self) -> None:
        self._lock, self._holders = Lock(), 0
        self._usual: list[int] = []

    def __enter__(self) -> None:
        with self._lock:
            if not self._holders:
                # Not `ThreadpoolController.limit`, which takes ten times as long.
                self._usual = [library.get_num_threads() for library in self._libraries]
                for library in self._libraries:
                    library.set_num_threads(1)
            self._holders += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._holders -= 1
            if not self._holders:
                for library, threads in zip(self._libraries, self._usual, strict=True):
                    library.set_num_threads(threads)

    @cached_property
    def _libraries(self) -> list[Any]:
        return list(ThreadpoolController().select(user_api="blas").lib_controllers)


_LIMIT = _SharedLimit()


def one_thread() -> _SharedLimit:
    """For a `with` block, or as a decorator."""
    return _LIMIT
