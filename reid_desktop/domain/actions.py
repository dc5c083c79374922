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
    in_group: bool = False
    """Whether it was given together with others, at one key press."""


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
    replaces: tuple[int, ...] | None = None
    """The ids of the names or numbers that it ends. Format 1 does not say."""


class Number(_Action, frozen=True):
    """Give an automatic name."""

    serial: int
    prefix: str = "ID-"
    digits: int = 4

    @property
    def name(self) -> str:
        return f"{self.prefix}{self.serial:0{self.digits}d}"


class Note(_Action, frozen=True):
    text: str
    replaces: tuple[int, ...] | None = None


class Hand(_Action, frozen=True):
    """Hand a name, number or note to this row, because its identity was parted."""

    label: int


class Detach(_Action, frozen=True):
    """Part items from their tracks and imported names. `row` is one that stays."""

    items: tuple[int, ...]
    frame: int | None = None
    """Where a track was cut."""
    keep_track: tuple[int, ...] = ()
    """The items whose whole track leaves, and so stays what it is."""
    keep_name: tuple[int, ...] | None = None
    """The same for imported names. Format 1 has None, and hands all names and notes to `row`."""


class Check(_Action, frozen=True):
    """This item belongs in its identity, however badly it fits."""


class Link(_Action, frozen=True):
    """Keep two items together after a split took away what joined them."""

    item: int


class Gather(_Action, frozen=True):
    """Make one encounter of this row, these items, and their encounters or tracks."""

    items: tuple[int, ...]


class Correct(_Action, frozen=True):
    """Give a field of these items another value. `row` is one of them."""

    items: tuple[int, ...]
    field: str
    value: str | None
    from_import: bool = False
    """Whether the value comes from importing the items again."""


class CorrectSource(_Action, frozen=True):
    """Give a field of this row's source another value."""

    field: Literal["camera", "start", "fps", "shift", "searched"]
    value: str | float | bool | None


Correction = Correct | CorrectSource

Label = Name | Number | Note
"""What is written on an identity. Its `row` is the item that holds it."""

Claim = Judge | Retract | Name | Finish | Detach | Gather | Correction


class Dispute(_Action, frozen=True):
    """A colleague's decision that contradicts this session. It waits for review."""

    claim: Claim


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
    | Hand
    | Detach
    | Link
    | Check
    | Gather
    | Correction
    | Dispute
    | Settle
)


class Entry(Struct, frozen=True, omit_defaults=True):
    """An action with who took it and when. The id stays the same in every merged copy."""

    id: int
    operator: str
    time: datetime
    action: Action
    filters: str = ""
    """In words, those under which its probe was last ranked."""
    by_time: bool = False
    """Whether times took part in that ranking."""


def rows_of(action: Action) -> tuple[int, ...]:
    match action:
        case Judge() | Link():
            return action.row, action.item
        case PassOver() | Detach() | Gather():
            return action.row, *action.items
        case Correct():
            return action.items
        case Dispute():
            return rows_of(action.claim)
    return (action.row,)


def renumbered(action: Action, new_row: Callable[[int], int]) -> Action | None:
    """The action on other row numbers, where -1 is an item that is gone; None if it is void."""

    def remaining(rows: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(row for row in map(new_row, rows) if row >= 0)

    changes: dict[str, object] = {"row": new_row(action.row)}
    if isinstance(action, Judge | Link):
        changes["item"] = new_row(action.item)
    if isinstance(action, Judge) and action.lesson:
        violator = new_row(action.lesson.violator)
        changes["lesson"] = replace(action.lesson, violator=violator) if violator >= 0 else None
    if isinstance(action, PassOver | Detach | Gather | Correct):
        changes["items"] = remaining(action.items) or -1
    if isinstance(action, Detach):
        changes["keep_track"] = remaining(action.keep_track)
        changes["keep_name"] = action.keep_name and remaining(action.keep_name)
        if changes["row"] == -1:  # They must stay apart from what remains of their track.
            changes["row"] = max(map(new_row, action.items))
    if isinstance(action, Gather | Correct) and changes["row"] == -1:
        changes["row"] = max(map(new_row, action.items))
    if isinstance(action, Dispute):
        claim = renumbered(action.claim, new_row)
        changes["claim"] = claim or -1
        if isinstance(claim, Correct):
            changes["row"] = claim.row
    return None if -1 in changes.values() else replace(action, **changes)
