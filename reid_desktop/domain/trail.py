"""Writes that can be taken back, so that no action needs an undo rule of its own."""

from collections.abc import Callable
from typing import Any, TypeVar

from numpy.typing import ArrayLike, NDArray

K = TypeVar("K")
V = TypeVar("V")

_ABSENT = object()


class Trail:
    """Remembers what each write replaced."""

    def __init__(self) -> None:
        self._replaced: list[tuple[Any, Any, Any]] = []

    def __len__(self) -> int:
        return len(self._replaced)

    def put(self, mapping: dict[K, V], key: K, value: V) -> None:
        self._replaced.append((mapping, key, mapping.get(key, _ABSENT)))
        mapping[key] = value

    def remove(self, mapping: dict[K, V], key: K) -> None:
        if key in mapping:
            self._replaced.append((mapping, key, mapping.pop(key)))

    def assign(self, array: NDArray[Any], rows: int | NDArray[Any], values: ArrayLike) -> None:
        self._replaced.append((array, rows, array[rows]))
        array[rows] = values

    def on_rewind(self, reverse: Callable[[], object]) -> None:
        """For a write whose reverse takes less room than what it replaced."""
        self._replaced.append((None, None, reverse))

    def rewind(self, length: int) -> None:
        """Take back the writes made since the trail had this length."""
        while len(self._replaced) > length:
            target, key, value = self._replaced.pop()
            if target is None:
                value()
            elif value is _ABSENT:
                del target[key]
            else:
                target[key] = value
