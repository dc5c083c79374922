"""Keeping small products on one thread.

BLAS threads wait for each other after every product. While another program keeps a core busy,
that made a click of many small products several times as slow.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Lock

from threadpoolctl import ThreadpoolController


class _SharedLimit:
    """The limit is the whole process's, so the last of its holders lifts it."""

    def __init__(self) -> None:
        self._lock, self._holders, self._limit = Lock(), 0, ExitStack()
        self._controller: ThreadpoolController | None = None

    @contextmanager
    def hold(self) -> Iterator[None]:
        with self._lock:
            if not self._holders:
                self._controller = self._controller or ThreadpoolController()
                self._limit.enter_context(self._controller.limit(limits=1, user_api="blas"))
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if not self._holders:
                    self._limit.close()


one_thread = _SharedLimit().hold
