"""Taking over a colleague's decisions, as one step."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from reid_desktop.domain.actions import (
    DIFFERENT,
    Action,
    Check,
    Detach,
    Dispute,
    Entry,
    Finish,
    Gather,
    Hand,
    Judge,
    Link,
    Name,
    Note,
    Number,
    Retract,
    Settle,
    renumbered,
)
from reid_desktop.domain.corrections import in_force
from reid_desktop.domain.holders import Parting, naming
from reid_desktop.domain.names import Held
from reid_desktop.workflow.corrections import merge_corrections
from reid_desktop.workflow.review import judging
from reid_desktop.workflow.review.disputes import objection
from reid_desktop.workflow.workspace import Draft, View, Workspace


class _NothingNew(Exception):
    """Leaves the step unwritten, so that merging twice changes nothing."""


def merge_decisions(ours: Workspace, theirs: View) -> tuple[int, int]:
    """Returns how many decisions were taken, and how many dispute."""
    try:
        with ours.step(merged=True) as draft:
            _Merge(draft, theirs).run()
            if not draft.entries:
                raise _NothingNew
            kinds = [type(entry.action) for entry in draft.entries]
            return len(kinds) - kinds.count(Dispute) - kinds.count(Hand), kinds.count(Dispute)
    except _NothingNew:
        return 0, 0


class _Decision(NamedTuple):
    """An entry, and for a split or cut those that carried it out. They stand or fall together."""

    entry: Entry
    parts: list[Entry]


class _Merge:
    def __init__(self, draft: Draft, theirs: View) -> None:
        self._draft, self._ours, self._theirs = draft, draft.workspace, theirs
        self._ledger = ledger = draft.workspace.ledger
        self._rows = self._ours.catalogue.rows_with(theirs.catalogue.fingerprints)
        self._their_rows = theirs.catalogue.rows_with(self._ours.catalogue.fingerprints)
        self._corrections = in_force(ledger.applied.values())
        self._undone_here = _made_in(self._ours) - ledger.applied.keys()
        # What the colleague knew of, they changed on purpose.
        self._shared = ledger.applied.keys() & theirs.ledger.applied.keys()
        shared = (ledger.applied[id_].action for id_ in self._shared)
        self._known_finishes = {action for action in shared if isinstance(action, Finish)}
        unknown = (ledger.applied[id_].action for id_ in ledger.applied.keys() - self._shared)
        self._handed_here = {action.label for action in unknown if isinstance(action, Hand)}

    def run(self) -> None:
        for id_ in sorted(_made_in(self._theirs) - self._theirs.ledger.applied.keys()):
            self._withdraw(id_)  # They undid it after an earlier merge.
        hands = []
        for entry, parts in _decisions(self._theirs):
            here = self._as_here(entry)
            if here and isinstance(here.action, Detach):
                if self._take_split(here, here.action, parts):
                    hands += parts
            elif here and self._stands(entry):
                self._take(here)
            elif not parts:
                hands.append(entry)
        # Names and notes come last, when it is known who is who.
        for entry in filter(None, map(self._as_here, hands)):
            if isinstance(entry.action, Hand) and self._still_holds(entry.action):
                self._draft.add(entry)
        for held in sorted(self._theirs.ledger.names.held.values()):
            self._take_label(held)
        merge_corrections(self._draft, self._theirs, self._as_here)

    def _is_new(self, entry: Entry) -> bool:
        return entry.id not in self._ledger.applied and entry.id not in self._undone_here

    def _as_here(self, entry: Entry) -> Entry | None:
        """With this session's rows; None if it is known here, or about an item that is not."""
        action = renumbered(entry.action, lambda row: int(self._rows[row]))
        return replace(entry, action=action) if action and self._is_new(entry) else None

    def _stands(self, entry: Entry) -> bool:
        """Whether it still counts for them. What they passed over is their own affair."""
        ledger = self._theirs.ledger
        match action := entry.action:
            case Judge():
                return entry.id in ledger.rulings
            case Dispute():
                return entry.id in ledger.disputes
            case Finish():
                return ledger.finishes[action.row] is action
        return isinstance(action, Retract | Check | Link | Gather)

    def _take(self, entry: Entry) -> None:
        match action := entry.action:
            case Retract() if not self._is_someone_elses(entry):
                self._withdraw(action.verdict, entry)
                return
            case Link() if objection(self._ours, match := Judge(action.row, action.item, "match")):
                action = Dispute(action.row, match)
            case Finish() if self._ledger.finishes.get(action.row) in self._known_finishes:
                pass
            case Judge() | Retract() | Finish() | Gather() if objection(self._ours, action):
                action = Dispute(action.row, action)
        self._draft.add(replace(entry, action=action))

    def _is_someone_elses(self, entry: Entry) -> bool:
        """Whether it retracts a verdict in force that its author did not give."""
        ruling = isinstance(entry.action, Retract) and self._ledger.rulings.get(
            entry.action.verdict
        )
        return bool(ruling and ruling.entry.operator != entry.operator)

    def _withdraw(self, id_: int, by: Entry | None = None) -> None:
        if id_ in self._ledger.rulings:
            judging.withdraw(self._draft, id_, by)
        elif dispute := self._ledger.disputes.get(id_):
            self._draft.do(Settle(dispute.action.row, id_))
        elif correction := self._corrections.pop(id_, None):
            retract = Retract(correction.row, id_)
            if by:
                self._draft.add(replace(by, action=retract))
            else:
                self._draft.do(retract)
            self._withdraw(id_ ^ 1)  # The part of it that was disputed.

    def _take_split(self, entry: Entry, detach: Detach, parts: Sequence[Entry]) -> bool:
        """All of it, or else none, as one disagreement."""
        steps = [here for part in filter(self._stands, parts) if (here := self._as_here(part))]
        heir = self._held_together(entry, detach, steps)
        if heir is not None or any(map(self._is_someone_elses, steps)):
            claim = detach if heir is None else replace(detach, row=heir)
            self._draft.add(replace(entry, action=Dispute(claim.row, claim)))
            return False
        parting = Parting(self._ledger, detach.row)
        self._draft.add(entry)
        for step in steps:
            if isinstance(step.action, Retract) and step.action.verdict in self._ledger.rulings:
                self._draft.add(step)
            else:
                self._take(step)
        for hand in parting.after_split(detach.row):
            self._draft.do(hand)
        return True

    def _held_together(self, entry: Entry, detach: Detach, steps: Sequence[Entry]) -> int | None:
        """A row that they parted from the split's items, but that would stay with them here."""
        ledger, items = self._ledger, np.array(detach.items)
        rest = np.setdiff1d([detach.row, *ledger.identities.track_of(items[0])], items)
        rest = rest[self._their_rows[rest] >= 0]
        there = self._theirs.ledger.identities.labels
        parted = rest[~np.isin(there[self._their_rows[rest]], there[self._their_rows[items]])]
        ledger.begin_step()
        try:
            for step in entry, *(step for step in steps if not isinstance(step.action, Judge)):
                ledger.apply(step)
            here = ledger.identities.labels
            return next(iter(parted[np.isin(here[parted], here[items])].tolist()), None)
        finally:
            ledger.revert_step()

    def _still_holds(self, hand: Hand) -> bool:
        """Whether that is where they have the label now, and nobody has moved it here."""
        theirs = self._theirs.ledger.names.held.get(hand.label)
        is_ours = hand.label in self._ledger.names.held and hand.label not in self._handed_here
        return bool(is_ours and theirs and self._rows[theirs.row] == hand.row)

    def _take_label(self, held: Held) -> None:
        names, row = self._ledger.names, int(self._rows[held.row])
        entry = self._theirs.ledger.applied[held.id]
        if isinstance(held.label, Number) or row < 0:
            return
        if not self._is_new(entry) or held.id in names.replaced:
            return
        ended = tuple(self._ended_by(held.id))
        action: Action
        if isinstance(held.label, Note):
            is_said = any(n.text == held.text and n.id not in ended for n in names.notes(row))
            action = Note(row, "" if is_said else held.text, ended)
        elif self._has_other_name(row, held, ended):
            action = Dispute(row, Name(row, held.text))
        else:
            ours = naming(self._ledger, row, held.text)
            numbers = [h.id for h in names.on(row, Number) if h.id in (ours.replaces or ())]
            action = Name(row, held.text, (*ended, *numbers))
        self._draft.add(replace(entry, action=action))

    def _ended_by(self, id_: int) -> Iterator[int]:
        """The labels that they replaced on the way to this one."""
        applied, waiting = self._theirs.ledger.applied, [id_]
        while waiting:
            entry = applied.get(waiting.pop())
            if entry and isinstance(entry.action, Name | Note):
                waiting += entry.action.replaces or ()
                yield from entry.action.replaces or ()

    def _has_other_name(self, row: int, theirs: Held, ended: Sequence[int]) -> bool:
        """Whether the identity goes by a name here that the colleague did not know it by."""
        ours, names = self._ledger.names, self._theirs.ledger.names
        known = {held.text for held in names.on(theirs.row, Name)}
        known.update(names.imported(theirs.row))
        title = ours.title(row)
        is_ended = title is not None and title.id in ended
        return not is_ended and ours.chosen(row) not in {None, *known}


def _decisions(view: View) -> Iterator[_Decision]:
    """In the order in which they were taken."""
    applied = view.ledger.applied
    for step in view.log.done:
        found: list[_Decision] = []
        for entry in (applied[logged.id] for logged in step.entries):
            if found and _carries_out(found[-1], entry):
                found[-1].parts.append(entry)
            else:
                found.append(_Decision(entry, []))
        yield from found


def _carries_out(decision: _Decision, entry: Entry) -> bool:
    """A split is logged as a detach, then what it retracts, links and hands, then a verdict."""
    first, parts = decision
    if not isinstance(first.action, Detach) or (parts and isinstance(parts[-1].action, Judge)):
        return False
    match action := entry.action:
        case Judge() if action.kind in DIFFERENT:
            return (action.row in first.action.items) != (action.item in first.action.items)
        case Retract() | Link():
            return entry.operator == first.operator
    return isinstance(action, Hand)


def _made_in(view: View) -> set[int]:
    return {entry.id for step in view.log.steps() if not step.merged for entry in step.entries}
