"""What identities are called, and the notes on them.

Each name, number and note is a label that one row holds. The log says which labels a new one
replaces and to which row one is handed, so no replay, merge or erasure has to guess.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import count
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from reid_desktop.domain.actions import Detach, Entry, Hand, Label, Name, Note, Number
from reid_desktop.domain.arrays import Ints, Mask
from reid_desktop.domain.identities import Identities
from reid_desktop.domain.trail import Trail

UNNAMED = "Unnamed"
_NUMBERED = re.compile(r"(.*?)([0-9]{1,9})")


def folded(name: str) -> str:
    """The form in which two names that a reader would take for one are equal."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


class Held(NamedTuple):
    """A label in force."""

    order: int
    id: int
    row: int
    label: Label

    @property
    def text(self) -> str:
        return self.label.text if isinstance(self.label, Note) else self.label.name


class Names:
    def __init__(
        self,
        identities: Identities,
        imported: Sequence[str],
        tracks: Sequence[str],
        is_new: Mask,
        trail: Trail,
    ) -> None:
        self._identities, self._imported, self.track_names = identities, imported, tracks
        self._is_new, self._trail = is_new, trail
        self.held: dict[int, Held] = {}
        """By the id of the entry that wrote it."""
        self.replaced: dict[int, int] = {}
        """The id of each label that was replaced, and of what replaced it."""
        self._on_row: defaultdict[int, dict[int, None]] = defaultdict(dict)
        self._called: defaultdict[str, dict[int, None]] = defaultdict(dict)
        self._holds = np.zeros(len(is_new), dtype=bool)
        self._holds_name = np.zeros(len(is_new), dtype=bool)
        self._bearers: dict[int, Ints] = {}
        self._order = count()
        self.highest_serial = 0
        """Undo does not lower it: a name that someone has seen never means anyone else."""

    def of(self, row: int) -> str | None:
        """No two identities have the same."""
        name = self._wanted(row)
        if name and self._may_be_shared(name):
            return next(n for n, rows in self.all().items() if self._identities.same(row, rows[0]))
        return name

    def all(self) -> dict[str, Ints]:
        """The members of every identity that has a name, in import order."""
        labels = np.unique(self._identities.labels[self.named()]).tolist()
        wanted = [self._wanted(label) or UNNAMED for label in labels]
        taken, found = set(wanted), dict[str, Ints]()
        for label, name in zip(labels, wanted, strict=True):
            if name in found:  # A later import or merge can bring a name that is in use.
                copies = (f"{name} ({copy})" for copy in count(2))
                taken.add(unique := next(copy for copy in copies if copy not in taken))
                found[unique] = self._identities.members(label)
            else:
                found[name] = self._identities.members(label)
        return found

    def named(self) -> Mask:
        """The rows whose identity has a name. A track has its own, and an encounter has none."""
        identities = self._identities
        if identities.in_encounter.any():
            return self.individuals() | (identities.grouped & ~identities.in_encounter)
        return identities.grouped | self._is_new | self._holds_name | (identities.imported >= 0)

    def individuals(self) -> Mask:
        """The rows whose identity a person has named or made, here or before the import."""
        identities = self._identities
        marks = identities.matched | self._is_new | self._holds_name | (identities.imported >= 0)
        marks |= identities.grouped & self._are_parts(slice(None))
        is_individual = np.zeros_like(marks)
        is_individual[identities.labels[marks]] = True
        return is_individual[identities.labels]

    def chosen(self, row: int) -> str | None:
        """The name that a person gave, here or before the import. The latest counts."""
        if names := self.on(row, Name):
            return names[-1].text
        return next(iter(self.imported(row)), None)

    def imported(self, row: int) -> list[str]:
        """The names under which the identity's items were imported, the earliest first."""
        return [self._imported[code] for code in self._imported_codes(row)]

    def as_imported(self, row: int) -> str | None:
        """The name that this item was imported under, unless it has been parted from it."""
        code = self._identities.imported[row]
        return self._imported[code] if code >= 0 else None

    def is_own(self, row: int) -> bool:
        """Whether the identity has a name that is more than its track's."""
        return bool(self.chosen(row) or self.title(row))

    def title(self, row: int) -> Held | None:
        """The label that the identity goes by. An imported name or a track's is none."""
        if names := self.on(row, Name):
            return names[-1]
        if self._imported_codes(row) or not self._earns_number(row):
            return None
        return min(self.on(row, Number), key=lambda held: (len(held.text), held.text), default=None)

    def retired(self, row: int) -> list[str]:
        """The names of those that were merged into this identity. They still find it."""
        if not self._identities.grouped[row]:
            return []
        labels = self.on(row, Name) + self.on(row, Number)
        renamed = {self._identities.imported[h.row] for h in labels if isinstance(h.label, Name)}
        imported = [self._imported[c] for c in self._imported_codes(row) if c not in renamed]
        current = self._wanted(row)
        return [n for n in dict.fromkeys([*imported, *(h.text for h in labels)]) if n != current]

    def note(self, row: int) -> str:
        return "\n".join(held.text for held in self.notes(row) if held.text)

    def notes(self, row: int) -> list[Held]:
        """One for each merged identity that had one, in the order in which they are shown."""
        return sorted(self.on(row, Note), key=lambda held: held.row)

    def on(self, row: int, kind: type = object) -> list[Held]:
        """The labels of this row's identity, oldest first."""
        members = self._identities.members(row)
        ids = (id_ for each in members[self._holds[members]].tolist() for id_ in self._on_row[each])
        return sorted(held for id_ in ids if isinstance((held := self.held[id_]).label, kind))

    def bearers(self, holder: int) -> Ints:
        """The items for which a row's labels were written, as far as they are still with it."""
        members, codes = self._identities.members(holder), self._identities.imported
        if codes[holder] >= 0:
            return members[np.flatnonzero(codes[members] == codes[holder])]
        return np.intersect1d(self._bearers[holder], members, assume_unique=True)

    def needs_number(self, row: int) -> bool:
        return self._earns_number(row) and not self.is_own(row)

    def next_number(self, row: int, *, as_catalogue: bool) -> Number:
        """With `as_catalogue`, it carries on the series that most names belong to, if any."""
        last = (as_catalogue and self._last_in_series(row)) or Number(row, 0)
        serials = count(max(self.highest_serial, last.serial) + 1)
        numbers = (replace(last, serial=serial) for serial in serials)
        return next(number for number in numbers if not self._was_ever_used(number.name))

    def _last_in_series(self, row: int) -> Number | None:
        given = (held.text for held in self.held.values() if isinstance(held.label, Name))
        names, series = [*self._imported, *given], defaultdict(list)
        for found in filter(None, map(_NUMBERED.fullmatch, names)):
            series[found[1]].append(found[2])
        if 2 * sum(map(len, series.values())) <= len(names):
            return None
        prefix, numbers = max(series.items(), key=lambda pair: len(pair[1]))
        return Number(row, max(map(int, numbers)), prefix, min(map(len, numbers)))

    def write(self, id_: int, label: Label) -> None:
        keeps_bearers = isinstance(label, Note) and self._holds[label.row]
        if isinstance(label, Number):
            self.highest_serial = max(self.highest_serial, label.serial)
        else:
            for old in label.replaces or ():
                self._trail.put(self.replaced, old, id_)
                self._take(old)
        if not keeps_bearers:
            self._trail.put(self._bearers, label.row, self._unclaimed(label.row))
        self._put(Held(next(self._order), id_, label.row, label))

    def hand(self, id_: int, row: int) -> None:
        if not (held := self._take(id_)):
            return
        if not self._holds[row]:
            members = self._identities.members(row)
            bearers = np.intersect1d(self._bearers[held.row], members, assume_unique=True)
            self._trail.put(self._bearers, row, bearers if row in bearers else members)
        # Notes that come to one row are shown in the order in which they came.
        order = next(self._order) if isinstance(held.label, Note) else held.order
        self._put(held._replace(row=row, order=order))

    def spelled_out(self, entry: Entry) -> list[Entry]:
        """The entry, with what format 1 left to be understood from the state that it met."""
        match action := entry.action:
            case Name(replaces=None):
                ended = [held for held in self.on(action.row, Name) if held.row == action.row]
            case Note(replaces=None):
                ended = self.notes(action.row)
            case Detach(row=heir, keep_name=None):
                labels = self.on(heir, Name) + self.on(heir, Number) + self.notes(heir)
                ids = [held.id for held in labels]
                hands = (replace(entry, id=entry.id ^ id_, action=Hand(heir, id_)) for id_ in ids)
                return [replace(entry, action=replace(action, keep_name=())), *hands]
            case _:
                return [entry]
        return [replace(entry, action=replace(action, replaces=tuple(held.id for held in ended)))]

    def _put(self, held: Held) -> None:
        self._trail.put(self.held, held.id, held)
        self._trail.put(self._on_row[held.row], held.id, None)
        if not isinstance(held.label, Note):
            self._trail.put(self._called[folded(held.text)], held.id, None)
        self._mark(held.row)

    def _take(self, id_: int) -> Held | None:
        if held := self.held.get(id_):
            self._trail.remove(self.held, id_)
            self._trail.remove(self._on_row[held.row], id_)
            self._trail.remove(self._called.get(folded(held.text), {}), id_)
            self._mark(held.row)
        return held

    def _mark(self, row: int) -> None:
        labels = [self.held[id_].label for id_ in self._on_row[row]]
        self._trail.assign(self._holds, row, bool(labels))
        self._trail.assign(self._holds_name, row, any(isinstance(one, Name) for one in labels))

    def _unclaimed(self, row: int) -> Ints:
        """The members of this row's identity, less those who bear a retired name."""
        members, codes = self._identities.members(row), self._identities.imported
        holders = {held.row for held in self.on(row) if not isinstance(held.label, Note)} - {row}
        claimed = [members[codes[members] >= 0], *map(self.bearers, holders)]
        free = members[~np.isin(members, np.concatenate(claimed))]
        return free if row in free and len(free) < len(members) else members

    def _wanted(self, row: int) -> str | None:
        if chosen := self.chosen(row):
            return chosen
        if title := self.title(row):
            return title.text
        if not self._identities.grouped[row] or self._identities.in_encounter[row]:
            return UNNAMED if self._earns_number(row) else None
        track = self._identities.tracks[self._identities.labels[row]]
        return self.track_names[track] if 0 <= track < len(self.track_names) else UNNAMED

    def _may_be_shared(self, name: str) -> bool:
        sources = len(self._called.get(folded(name), ())) + self._from_imports[folded(name)]
        return sources > 1 or name == UNNAMED

    def _was_ever_used(self, name: str) -> bool:
        return folded(name) in self._called or folded(name) in self._from_imports

    @cached_property
    def _from_imports(self) -> Counter[str]:
        return Counter(map(folded, [*self._imported, *self.track_names]))

    def _imported_codes(self, row: int) -> list[int]:
        codes = self._identities.imported[self._identities.members(row)]
        return sorted(set(codes[codes >= 0].tolist()))

    def _are_parts(self, rows: Ints | slice) -> Mask:
        """Of rows in a group: whether they were parted from a track or an imported name."""
        identities = self._identities
        off_name, off_track = identities.imported[rows] < -1, identities.tracks[rows] < 0
        return np.where(identities.in_encounter[rows], off_name, off_track)

    def _earns_number(self, row: int) -> bool:
        """Whether a person made this identity; a track as imported goes by its own name."""
        members = self._identities.members(row)
        is_part = len(members) > 1 and self._are_parts(members[:1])[0]
        return bool(self._identities.matched[row] or is_part or self._is_new[members].any())
