"""The log as it would be without one identity. Everyone else keeps their names and notes."""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from reid_desktop.domain.actions import (
    Action,
    Dispute,
    Entry,
    Hand,
    Label,
    Name,
    Note,
    Retract,
    Settle,
    renumbered,
)
from reid_desktop.domain.arrays import Mask
from reid_desktop.domain.ledger import Ledger
from reid_desktop.domain.log import Event, FeedbackLog, Redo, Step, Undo
from reid_desktop.domain.names import folded


class LogErasure:
    def __init__(self, log: FeedbackLog, blank: Ledger, erased: Mask, imported: set[str]) -> None:
        """`blank` is a ledger to replay the log in, and `imported` the erased items' names."""
        self._ledger, self._erased = blank, erased
        self._new_rows = np.where(erased, -1, np.cumsum(~erased) - 1)
        self._written_on_them: set[int] = set()
        self._events = list(self._spelled_out(log))
        steps = (event for event in self._events if isinstance(event, Step))
        self._actions = {entry.id: entry.action for step in steps for entry in step.entries}
        self._holders: dict[int, int] = {}
        """The last row to hold each label that was not undone."""
        for id_, entry in blank.applied.items():
            if isinstance(entry.action, Label | Hand):
                label = entry.action.label if isinstance(entry.action, Hand) else id_
                self._holders[label] = entry.action.row
        self._gone = set(filter(self._is_theirs, self._actions))
        in_use = {folded(name) for name in self._names_of_others()}
        called = imported | {name for id_ in self._gone if (name := self._name_in(id_))}
        self.names = {name for name in called if folded(name) not in in_use}
        """Whatever they were ever called, and nobody else is now."""
        theirs = set(map(folded, self.names))
        self._gone |= {id_ for id_ in self._actions if folded(self._name_in(id_)) in theirs}

    def events(self) -> Iterator[Event]:
        """Without the settings."""
        for event in self._events:
            if isinstance(event, Step):  # Even if now empty, or each later undo would be one off.
                entries = tuple(filter(None, map(self._entry, event.entries)))
                screen = event.screen and event.screen.renumbered(self.new_row)
                yield replace(event, entries=entries, screen=screen)
            else:
                yield event

    def new_row(self, row: int) -> int:
        """-1 for a row that is erased."""
        return int(self._new_rows[row])

    def _spelled_out(self, log: FeedbackLog) -> Iterator[Event]:
        ledger, replay = self._ledger, FeedbackLog()
        for event in log.events:
            replay.append(event)
            if isinstance(event, Step):
                ledger.begin_step()
                entries = [each for entry in event.entries for each in self._applied(entry)]
                yield replace(event, entries=tuple(entries))
            elif isinstance(event, Undo):
                ledger.revert_step()
                yield event
            elif isinstance(event, Redo):
                ledger.apply_step(replay.done[-1])
                yield event

    def _applied(self, entry: Entry) -> list[Entry]:
        entries = self._ledger.names.spelled_out(entry)
        self._ledger.apply(entry)
        is_label = isinstance(entry.action, Label)
        if is_label and self._erased[self._ledger.identities.members(entry.action.row)].any():
            self._written_on_them.add(entry.id)
        return entries

    def _is_theirs(self, id_: int) -> bool:
        action = self._actions[id_]
        if isinstance(action, Hand):
            return False
        if not isinstance(action, Label):
            return renumbered(action, self.new_row) is None
        if id_ not in self._holders:
            return id_ in self._written_on_them
        # What a merged identity's note replaced may have been either's own.
        return any(self._erased[self._holders[self._latest(id_, own)]] for own in (True, False))

    def _latest(self, id_: int, on_one_row: bool = False) -> int:
        """The label that has taken this one's place."""
        while (later := self._ledger.names.replaced.get(id_)) is not None:
            if on_one_row and self._holders.get(id_) != self._actions[later].row:
                break
            id_ = later
        return id_

    def _name_in(self, id_: int) -> str:
        action = self._actions[id_]
        said = action.claim if isinstance(action, Dispute) else action
        return said.name if isinstance(said, Name) else ""

    def _names_of_others(self) -> Iterator[str]:
        names = self._ledger.names
        for name, members in names.all().items():
            if not self._erased[members[0]]:
                yield from (name, *names.imported(members[0]))
        yield from (self._name_in(id_) for id_ in names.held.keys() - self._gone)

    def _entry(self, entry: Entry) -> Entry | None:
        action: Action | None = entry.action
        about = entry.id
        match action:
            case Hand(label=about) | Retract(verdict=about) | Settle(dispute=about):
                pass
            case Name() | Note():
                action = replace(action, replaces=tuple(self._without_gone(action)))
        assert action
        if about in self._gone:
            return None
        if isinstance(action, Label | Hand) and self._erased[action.row] and about in self._holders:
            action = replace(action, row=self._holders[self._latest(about)])
        action = renumbered(action, self.new_row)
        return replace(entry, action=action) if action else None

    def _without_gone(self, label: Name | Note) -> Iterator[int]:
        """What an erased label replaced stays replaced."""
        waiting = list(label.replaces or ())
        while waiting:
            if (id_ := waiting.pop()) not in self._gone:
                yield id_
            elif isinstance(gone := self._actions[id_], Name | Note):
                waiting += gone.replaces or ()
