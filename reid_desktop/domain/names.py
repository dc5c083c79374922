"""What identities are called, and the notes on them."""

import unicodedata
from collections.abc import Sequence
from itertools import count

import numpy as np
from numpy.typing import NDArray

from reid_desktop.domain.arrays import Ints
from reid_desktop.domain.identities import Identities
from reid_desktop.domain.trail import Trail


def automatic_name(serial: int) -> str:
    return f"ID-{serial:04d}"


def folded(name: str) -> str:
    """The form in which two names that a reader would take for one are equal."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


class Names:
    """Names and notes are pinned to a row, so they follow it through merges and retractions."""

    def __init__(
        self,
        identities: Identities,
        imported: Sequence[str],
        tracks: Sequence[str],
        is_new: NDArray[np.bool_],
        trail: Trail,
    ) -> None:
        self._identities, self._imported, self._tracks = identities, imported, tracks
        self._is_new, self._trail = is_new, trail
        self._given: dict[int, tuple[int, str]] = {}
        self._serials: dict[int, int] = {}
        self._notes: dict[int, str] = {}
        self._order = count()
        self._taken = set(map(folded, imported))
        self.highest_serial = 0
        """Undo does not lower it: a name that someone has seen never means anyone else."""

    def of(self, row: int) -> str | None:
        members = self._identities.members(row)
        if chosen := self.chosen(row):
            return chosen
        if self._earns_number(members) and (serials := self._serials_among(members)):
            return automatic_name(min(serials))
        track = self._identities.tracks[row]
        return self._tracks[track] if len(members) > 1 and track >= 0 else None

    def chosen(self, row: int) -> str | None:
        """The name that a person gave, here or before the import. The latest counts."""
        members = self._identities.members(row)
        if given := [self._given[member] for member in members.tolist() if member in self._given]:
            return max(given)[1]
        codes = self._identities.imported[members]
        return self._imported[codes[codes >= 0].min()] if codes.max() >= 0 else None

    def all(self) -> dict[str, Ints]:
        """The members of every identity that has a name, in import order."""
        identities = self._identities
        named = identities.grouped | (identities.imported >= 0) | self._is_new
        named[list(self._given)] = True
        found: dict[str, Ints] = {}
        for label in np.unique(identities.labels[named]).tolist():
            name = wanted = self.of(label) or "Unnamed"
            copies = count(2)
            while name in found:  # A later import or merge can bring a name that is in use.
                name = f"{wanted} ({next(copies)})"
            found[name] = identities.members(label)
        return found

    def note(self, row: int) -> str:
        members = self._identities.members(row).tolist()
        return "\n".join(self._notes[member] for member in members if member in self._notes)

    def needs_number(self, row: int) -> bool:
        members = self._identities.members(row)
        return (
            self._earns_number(members)
            and not self._serials_among(members)
            and not self.chosen(row)
        )

    def free_serial(self) -> int:
        serials = count(self.highest_serial + 1)
        return next(n for n in serials if folded(automatic_name(n)) not in self._taken)

    def give(self, row: int, name: str) -> None:
        self._trail.put(self._given, row, (next(self._order), name))
        self._taken.add(folded(name))

    def number(self, row: int, serial: int) -> None:
        self._trail.put(self._serials, row, serial)
        self.highest_serial = max(self.highest_serial, serial)

    def annotate(self, row: int, text: str) -> None:
        for member in self._identities.members(row).tolist():
            self._trail.remove(self._notes, member)
        if text:
            self._trail.put(self._notes, row, text)

    def pin_to(self, heir: int) -> None:
        """Pin all that names or describes an identity to one row, before it is taken apart."""
        members = self._identities.members(heir)
        given = [self._given[member] for member in members.tolist() if member in self._given]
        serials = self._serials_among(members)
        self.annotate(heir, self.note(heir))
        for member in members.tolist():
            self._trail.remove(self._given, member)
            self._trail.remove(self._serials, member)
        if given:
            self._trail.put(self._given, heir, max(given))
        if serials:
            self._trail.put(self._serials, heir, min(serials))

    def _serials_among(self, members: Ints) -> list[int]:
        return [self._serials[member] for member in members.tolist() if member in self._serials]

    def _earns_number(self, members: Ints) -> bool:
        """Whether a person made this identity; a track as imported goes by its own name."""
        first = members[0]
        is_part = len(members) > 1 and self._identities.tracks[first] < 0
        return bool(self._identities.matched[first] or is_part or self._is_new[members].any())
