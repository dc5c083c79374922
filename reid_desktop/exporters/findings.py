"""What an export is about (identities, sightings, their grounds), and what it tells of itself."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from reid_desktop.domain.actions import Entry, Finish, Judge, Link, Name, Outcome, PassOver, rows_of
from reid_desktop.domain.arrays import Ints
from reid_desktop.domain.items import Item
from reid_desktop.domain.ledger import STATES, Ledger
from reid_desktop.domain.progress import Progress
from reid_desktop.domain.route import Route
from reid_desktop.domain.wording import counted
from reid_desktop.exporters.redaction import Redaction
from reid_desktop.features.files import Unreadable, file_sha256
from reid_desktop.storage.catalogue import Catalogue

Basis = Literal[
    "match", "matched track", "split", "new", "named", "import", "encounter", "track", ""
]

_DECIDED: Mapping[type, Basis] = {Judge: "match", Link: "split", Finish: "new", Name: "named"}


class Written(NamedTuple):
    summary: str
    notes: tuple[str, ...] = ()
    """What the user should know before passing the export on."""


def remarks(counts: Mapping[str, int]) -> tuple[str, ...]:
    """A note for each count that is not zero."""
    return tuple(f"{what}: {number:,}." for what, number in counts.items() if number)


def tally_visits(routes: Mapping[str, Route]) -> str:
    visits = sum(len(route.visits) for route in routes.values())
    return f"{counted(visits, 'visit')} of {counted(len(routes), 'identity', 'identities')}"


class Ground(NamedTuple):
    """Why an item is in its identity, who decided so, and when the first of them did."""

    basis: Basis
    operators: tuple[str, ...] = ()
    time: datetime | None = None


class Sighting(NamedTuple):
    row: int
    identity: str
    item: Item
    """As it may leave the session. The catalogue has its real path."""
    ground: Ground
    outcome: Outcome | None
    note: str


@dataclass(frozen=True)
class Findings:
    catalogue: Catalogue
    ledger: Ledger
    identities: Mapping[str, Ints]
    """The rows of each identity to export. The name '' holds items that are in none."""
    redaction: Redaction
    _hashes: dict[Path, str] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def rows(self) -> Ints:
        return np.concatenate([np.empty(0, np.int64), *self.identities.values()])

    def sightings(self) -> Iterator[Sighting]:
        for name in self.identities:
            yield from self.sightings_of(name)

    def sightings_of(self, name: str) -> Iterator[Sighting]:
        """In time order, and those without a time last."""
        rows = self.identities[name]
        rows = rows[np.argsort(self.catalogue.times[rows], kind="stable")]
        note = self.note(rows[0]) if name else ""
        for row, state in zip(rows.tolist(), self.ledger.states(rows).tolist(), strict=True):
            item = self.redaction.item(row)
            yield Sighting(row, name, item, self.ground(row), STATES[state], note)

    def tally(self) -> str:
        named = sum(map(bool, self.identities))
        return f"{counted(len(self), 'sighting')} of {counted(named, 'identity', 'identities')}"

    def note(self, row: int) -> str:
        return self.redaction.text(self.ledger.names.note(row))

    def is_intact(self, row: int, progress: Progress) -> bool:
        """Whether the item's original is there, with the hash that it was imported with."""
        item = self.catalogue.item(row)
        if item.pasted or not item.path:
            return bool(item.pasted)
        if item.path not in self._hashes:
            try:
                self._hashes[item.path] = file_sha256(item.path, progress)
            except Unreadable:
                self._hashes[item.path] = ""
        return self._hashes[item.path] == item.sha256

    def matches(self, row: int) -> Sequence[Entry]:
        """Those in force that have this item on either side."""
        return self._decisions.get(("match", row), ())

    def decisions_about(self, row: int) -> Sequence[Entry]:
        """The verdicts, retracted or not, and all else from the search for this row's identity."""
        return self._searches.get(int(self.ledger.identities.labels[row]), ())

    @cached_property
    def _searches(self) -> Mapping[int, list[Entry]]:
        found, labels = defaultdict(list), self.ledger.identities.labels
        for entry in self.ledger.applied.values():
            if isinstance(action := entry.action, Judge | PassOver | Finish):
                sides = rows_of(action) if isinstance(action, Judge) else (action.row,)
                for label in {int(labels[side]) for side in sides}:
                    found[label].append(entry)
        return found

    def ground(self, row: int) -> Ground:
        identities = self.ledger.identities
        track = int(identities.tracks[row])
        return (
            self._decided("match", row)
            or self._decided("matched track", track)
            or (Ground("import") if identities.imported[row] >= 0 else None)
            or self._decided("split", row)
            or self._decided("new", row)
            or self._decided("named", row)
            or (Ground("encounter") if identities.in_encounter[row] else None)
            or Ground("track" if track != -1 else "split" if identities.grouped[row] else "")
        )

    def _decided(self, basis: Basis, place: int) -> Ground | None:
        if not (entries := self._decisions.get((basis, place))):
            return None
        operators = tuple(dict.fromkeys(entry.operator for entry in entries))
        return Ground(basis, operators, min(entry.time for entry in entries))

    @cached_property
    def _decisions(self) -> Mapping[tuple[Basis, int], list[Entry]]:
        """The decisions in force that placed items, by basis and row or track."""
        found: defaultdict[tuple[Basis, int], list[Entry]] = defaultdict(list)
        for entry in filter(self._places_items, self.ledger.applied.values()):
            basis = _DECIDED[type(entry.action)]
            for row in rows_of(entry.action):
                found[basis, row].append(entry)
                if basis == "match" and (track := int(self.ledger.identities.tracks[row])) != -1:
                    found["matched track", track].append(entry)
        return found

    def _places_items(self, entry: Entry) -> bool:
        match action := entry.action:
            case Judge(kind="match"):
                return entry.id in self.ledger.rulings
            case Link():
                return self.ledger.identities.same(action.row, action.item)
            case Finish(outcome="new"):
                return self.ledger.finishes[action.row] is action
            case Name():
                return self.ledger.names.chosen(action.row) == action.name
        return False
