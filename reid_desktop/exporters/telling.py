"""How an exporter tells of its work, while it runs and when it is done."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple, TypeVar

from reid_desktop.domain.progress import Progress

T = TypeVar("T")


class Written(NamedTuple):
    summary: str
    notes: tuple[str, ...] = ()
    """What the user should know before passing the export on."""


def watched(things: Iterable[T], stage: str, total: int, progress: Progress) -> Iterator[T]:
    for done, thing in enumerate(things):
        progress(stage, done, total)
        yield thing


def remarks(counts: Mapping[str, int]) -> tuple[str, ...]:
    """A note for each count that is not zero."""
    return tuple(f"{what}: {number:,}." for what, number in counts.items() if number)


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
