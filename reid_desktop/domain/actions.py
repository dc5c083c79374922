"""What a person can decide. Items are named by their row, which is their place in import order."""

from collections.abc import Callable
from datetime import datetime
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

Kind = Literal["match", "strong-negative", "look-alike", "unsure"]
Outcome = Literal["matched", "new", "not-found", "junk"]

DIFFERENT: tuple[Kind, ...] = ("strong-negative", "look-alike")
TEACHING: tuple[Kind, ...] = ("match", "strong-negative")


class Lesson(Struct, frozen=True):
    """What an HVIL update took from the gallery, so that replaying it needs no search."""

    ahead: int
    among: int
    violator: int


class _Action(Struct, frozen=True, tag=str.lower, omit_defaults=True):
    row: int


class Judge(_Action, frozen=True):
    """A verdict on the probe `row` and an item."""

    item: int
    kind: Kind
    lesson: Lesson | None = None
    position: int | None = None
    """How many candidates the person had looked at, this one included."""


class Retract(_Action, frozen=True):
    verdict: int


class PassOver(_Action, frozen=True):
    items: tuple[int, ...]


class BringBack(_Action, frozen=True):
    """Forget what was passed over for this probe."""


class Finish(_Action, frozen=True):
    """End a probe, or with no outcome open it again."""

    outcome: Outcome | None
    looked_at: int = 0


class Name(_Action, frozen=True):
    name: str


class Number(_Action, frozen=True):
    """Give an automatic name."""

    serial: int


class Note(_Action, frozen=True):
    text: str


class Detach(_Action, frozen=True):
    """Part items from their tracks and imported names. Names and notes stay with `row`."""

    items: tuple[int, ...]
    frame: int | None = None
    """Where a track was cut."""


class Link(_Action, frozen=True):
    """Keep two items together after a split took away what joined them."""

    item: int


class Dispute(_Action, frozen=True):
    """A colleague's decision that contradicts this session. It waits for review."""

    claim: Judge | Retract | Name | Finish


class Settle(_Action, frozen=True):
    dispute: int


Action = (
    Judge
    | Retract
    | PassOver
    | BringBack
    | Finish
    | Name
    | Number
    | Note
    | Detach
    | Link
    | Dispute
    | Settle
)


class Entry(Struct, frozen=True):
    """An action with who took it and when. The id stays the same in every merged copy."""

    id: int
    operator: str
    time: datetime
    action: Action


def rows_of(action: Action) -> tuple[int, ...]:
    match action:
        case Judge() | Link():
            return action.row, action.item
        case PassOver() | Detach():
            return action.row, *action.items
        case Dispute():
            return rows_of(action.claim)
    return (action.row,)


def renumbered(action: Action, new_row: Callable[[int], int]) -> Action | None:
    """The action on other row numbers, where -1 is an item that is gone; None if it is void."""
    changes: dict[str, object] = {"row": new_row(action.row)}
    if isinstance(action, Judge | Link):
        changes["item"] = new_row(action.item)
    if isinstance(action, Judge) and action.lesson:
        violator = new_row(action.lesson.violator)
        changes["lesson"] = replace(action.lesson, violator=violator) if violator >= 0 else None
    if isinstance(action, PassOver | Detach):
        items = tuple(row for row in map(new_row, action.items) if row >= 0)
        if not items:
            return None
        changes["items"] = items
        if isinstance(action, Detach) and changes["row"] == -1:
            changes["row"] = items[0]  # They must stay apart from what remains of their track.
    if isinstance(action, Dispute):
        changes["claim"] = renumbered(action.claim, new_row) or -1
    return None if -1 in changes.values() else replace(action, **changes)
