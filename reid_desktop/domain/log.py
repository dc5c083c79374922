"""The feedback log: append-only, and the truth from which everything else derives."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from typing import Any

from msgspec import Struct

from reid_desktop.domain.actions import Entry, Finish, PassOver


class _Event(Struct, frozen=True, tag=str.lower, omit_defaults=True):
    pass


class Screen(Struct, frozen=True):
    """The top of a ranking as it was shown. What was then decided on it teaches the weights."""

    probe: int
    items: tuple[int, ...]
    terms: tuple[str, ...]
    evidence: bytes
    """A row an item and a column a term, as little-endian float16."""

    def renumbered(self, new_row: Callable[[int], int]) -> "Screen | None":
        """On other row numbers, where -1 is an item that is gone; None if it is void."""
        if new_row(self.probe) < 0:
            return None
        rows, width = list(map(new_row, self.items)), 2 * len(self.terms)
        kept = (self.evidence[at * width :][:width] for at, row in enumerate(rows) if row >= 0)
        items = tuple(row for row in rows if row >= 0)
        return Screen(new_row(self.probe), items, self.terms, b"".join(kept))


class Step(_Event, frozen=True):
    """What one call decided, and so what one undo takes back."""

    entries: tuple[Entry, ...]
    merged: bool = False
    """Whether the entries came from a colleague's session."""
    screen: Screen | None = None
    """What was on show, if this is the first decision about it."""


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
        self.screens: list[int] = []
        """The places in `done` of the steps that have a screen."""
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
                self._do(event)
                self.undone.clear()
            case Undo():
                self.undone.append(self.done.pop())
                if self.undone[-1].screen:
                    self.screens.pop()
            case Redo():
                self._do(self.undone.pop())
            case Setting():
                self.settings[event.name] = event.value

    def is_reading(self, probe: int) -> bool:
        """Whether the latest screen is this probe's, and has not been passed over or left."""
        steps = self.done[self.screens[-1] :] if self.screens else []
        if not steps or not steps[0].screen or steps[0].screen.probe != probe:
            return False
        actions = (entry.action for step in steps for entry in step.entries)
        return not any(isinstance(action, PassOver | Finish) for action in actions)

    def _do(self, step: Step) -> None:
        if step.screen:
            self.screens.append(len(self.done))
        self.done.append(step)
