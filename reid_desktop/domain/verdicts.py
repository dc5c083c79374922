"""Decisions as users see them, with keys instead of rows."""

from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct

from reid_desktop.domain.actions import Kind
from reid_desktop.domain.errors import ReidError


class Verdict(Struct, frozen=True):
    probe: str
    item: str
    kind: Kind
    operator: str
    time: datetime


class Decision(Struct, frozen=True):
    """A line of the history."""

    id: int
    operator: str
    time: datetime
    what: str
    """A verdict's kind, or one of the other words in the manual's table of decisions."""
    probe: str
    items: tuple[str, ...]
    detail: str
    in_force: bool


class Disagreement(Struct, frozen=True):
    """What a colleague decided, and what stands against it here."""

    claim: Decision
    reason: str
    against: tuple[Verdict, ...]


class Contradiction(ReidError):
    """A verdict that cannot stand with earlier ones. `overrule=True` sets those aside."""

    def __init__(self, message: str, verdicts: Sequence[Verdict] = ()) -> None:
        super().__init__(message)
        self.verdicts = tuple(verdicts)


class NameClash(ReidError):
    """Another identity has this name, or one that differs only in case or spacing."""

    def __init__(self, name: str, key: str) -> None:
        super().__init__(f"Another identity is already called {name!r}; are they one?")
        self.name, self.key = name, key
