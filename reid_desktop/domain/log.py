"""The feedback log: append-only, and the truth from which everything else derives."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

from msgspec import Struct

from reid_desktop.domain.actions import Entry


class _Event(Struct, frozen=True, tag=str.lower, omit_defaults=True):
    pass


class Step(_Event, frozen=True):
    """What one call decided, and so what one undo takes back."""

    entries: tuple[Entry, ...]
    merged: bool = False
    """Whether the entries came from a colleague's session."""


class Undo(_Event, frozen=True):
    operator: str
    time: datetime


class Redo(_Event, frozen=True):
    operator: str
    time: datetime


class Setting(_Event, frozen=True):
    """Something to remember that is no decision, so undo leaves it alone."""

    name: str
    value: Any


Event = Step | Undo | Redo | Setting


class FeedbackLog:
    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.events: list[Event] = []
        self.done: list[Step] = []
        self.undone: list[Step] = []
        self.settings: dict[str, Any] = {}
        for event in events:
            self.append(event)

    def steps(self) -> Iterator[Step]:
        """Every step that was ever taken, undone or not."""
        return (event for event in self.events if isinstance(event, Step))

    def append(self, event: Event) -> None:
        self.events.append(event)
        match event:
            case Step():
                self.done.append(event)
                self.undone.clear()
            case Undo():
                self.undone.append(self.done.pop())
            case Redo():
                self.done.append(self.undone.pop())
            case Setting():
                self.settings[event.name] = event.value
