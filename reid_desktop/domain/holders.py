"""Which row holds a new name or note, and where each goes when an identity is parted.

None of it depends on the item that was selected when the text was typed.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from reid_desktop.domain.actions import Hand, Name, Note, Number
from reid_desktop.domain.arrays import Ints
from reid_desktop.domain.ledger import Ledger
from reid_desktop.domain.names import Held, folded


def naming(ledger: Ledger, row: int, name: str) -> Name:
    """It replaces the current name, unless it takes up a retired one, which retires that."""
    names, members = ledger.names, ledger.identities.members(row)
    same = [held for held in names.on(row, Name) if folded(held.text) == folded(name)]
    if same:
        return Name(same[-1].row, name, (same[-1].id,))
    for member in members[ledger.identities.imported[members] >= 0].tolist():
        if names.as_imported(member) == name and name in names.retired(row):
            return Name(member, name, ())
    title = names.title(row)
    return Name(_holder(ledger, row), name, (title.id,) if title else ())


def numbering(ledger: Ledger, row: int, *, as_catalogue: bool) -> Number:
    return ledger.names.next_number(_holder(ledger, row), as_catalogue=as_catalogue)


def noting(ledger: Ledger, row: int, text: str) -> Note:
    """Lines added to the notes of merged identities leave each its own, to take back in a split."""
    notes, before = ledger.names.notes(row), ledger.names.note(row)
    if before and text.startswith(f"{before}\n") and len({held.row for held in notes}) > 1:
        return Note(notes[-1].row, text.removeprefix(f"{before}\n"), ())
    holder = notes[0].row if len(notes) == 1 and before else _holder(ledger, row)
    return Note(holder, text, tuple(held.id for held in notes))


def _holder(ledger: Ledger, row: int) -> int:
    """The row that holds the identity's name, or would."""
    members, codes = ledger.identities.members(row), ledger.identities.imported
    if title := ledger.names.title(row):
        return title.row
    if len(imported := members[codes[members] >= 0]):
        return int(imported[codes[imported].argmin()])
    for _, _, match in ledger.holding_together(row)[:1]:
        # The probe is who was looked for. A note on its track stays that track's own, though.
        is_noted = any(held.row == match.row for held in ledger.names.notes(row))
        return match.item if is_noted and ledger.identities.tracks[match.row] != -1 else match.row
    return int(members[0])


class _Holder(NamedTuple):
    row: int
    labels: Sequence[Held]
    bearers: Ints
    is_imported: bool

    @property
    def has_name(self) -> bool:
        return self.is_imported or any(not isinstance(held.label, Note) for held in self.labels)


class Parting:
    """An identity's labels as they stand before it may be parted."""

    def __init__(self, ledger: Ledger, row: int) -> None:
        self._identities = identities = ledger.identities
        by_row = defaultdict(list)
        for held in ledger.names.on(row):
            by_row[held.row].append(held)
        self._holders = [
            _Holder(holder, labels, ledger.names.bearers(holder), identities.imported[holder] >= 0)
            for holder, labels in by_row.items()
        ]

    def after_split(self, heir: int) -> list[Hand]:
        """The rest keep everything, but for what came with those who leave and can be spared."""
        labels, imported = self._identities.labels, self._identities.imported
        rest = self._identities.members(heir)
        stay = [h for h in self._holders if (labels[h.bearers] == labels[heir]).any()]
        rest_has_name = (imported[rest] >= 0).any() or any(holder.has_name for holder in stay)
        hands = []
        for holder in self._holders:
            if holder.is_imported:
                hands += _handed(holder, holder.bearers[imported[holder.bearers] >= 0])
            elif len(staying := holder.bearers[labels[holder.bearers] == labels[heir]]):
                hands += _handed(holder, staying)
            elif not rest_has_name:
                hands += _handed(holder, rest)
        return hands

    def after_retraction(self) -> list[Hand]:
        """Each label goes with most of its bearers, or else with the larger part."""
        labels, size = self._identities.labels, self._identities.size
        hands = []
        for holder in self._holders:
            parts, counts = np.unique(labels[holder.bearers], return_counts=True)
            merits = (
                (count, size(part), part == labels[holder.row], part)
                for part, count in zip(parts.tolist(), counts.tolist(), strict=True)
            )
            hands += _handed(holder, holder.bearers[labels[holder.bearers] == max(merits)[-1]])
        return hands


def _handed(holder: _Holder, rows: Ints) -> list[Hand]:
    if holder.row in rows or not len(rows):
        return []
    return [Hand(int(rows[0]), held.id) for held in holder.labels]
