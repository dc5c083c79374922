"""How long jobs report, and how they are stopped."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

Progress = Callable[[str, int, int], None]
"""Called with (stage, done, total). It stops the job by raising `Cancelled`."""


def silent(stage: str, done: int, total: int) -> None:
    """The progress of a job that nobody watches."""


def watched(things: Iterable[T], stage: str, total: int, progress: Progress) -> Iterator[T]:
    """The things, with progress reported before each."""
    for done, thing in enumerate(things):
        progress(stage, done, total)
        yield thing
