"""How a source that is imported again differs from the items that the session has of it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from reid_desktop.domain.actions import Correct, Detach, Link
from reid_desktop.domain.arrays import Ints
from reid_desktop.domain.corrections import EXTRA, TEXT_FIELDS, value_of
from reid_desktop.domain.holders import naming
from reid_desktop.domain.items import Item
from reid_desktop.workflow.review import judging
from reid_desktop.workflow.workspace import Draft, View


@dataclass(frozen=True)
class Difference:
    key: str
    field: str
    """Such as `camera`, or `extra.sex` for an extra column."""
    old: str | None
    new: str | None

    def __str__(self) -> str:
        old, new = (value or "unknown" for value in (self.old, self.new))
        return f"{self.key}: {self.field.removeprefix(EXTRA)} {old} → {new}"


def listed(differences: Sequence[Difference], most: int) -> list[str]:
    more = len(differences) - most
    return [*map(str, differences[:most]), *[f"And {more:,} more differences."] * (more > 0)]


class Comparison:
    """`stated` are the fields that the source has, so that an empty one means unknown."""

    def __init__(self, view: View, stated: Collection[str]) -> None:
        self._view, self._stated = view, stated
        self.differences: list[Difference] = []
        self._other_tracks = self._other_recordings = 0

    def compare(self, row: int, new: Item) -> None:
        """What the source said before is no difference, so a correction made here stands."""
        catalogue = self._view.catalogue
        imported, corrected = catalogue.item_as_imported(row), catalogue.corrections.of_items
        if new.source and new.source.kind == "recording":
            self._other_recordings += bool(
                new.camera != imported.camera or (new.time and new.time != imported.time)
            )
            return
        self._other_tracks += "track" in self._stated and new.track != imported.track
        for field in self._fields(new):
            value, latest = value_of(new, field), corrected.get(field, {}).get(row)
            before = latest.value if latest and latest.from_import else value_of(imported, field)
            if value != before and not self._stands(row, new, field):
                self.differences.append(
                    Difference(imported.key, field, self._now(row, field), value)
                )

    def notes(self) -> Iterator[str]:
        if items := len({difference.key for difference in self.differences}):
            yield f"Known items that differ from what this source now says: {items:,}."
        if self._other_tracks:
            advice = "split or merge identities to change that"
            yield f"Known items that now have another track: {self._other_tracks:,}; {advice}."
        if self._other_recordings:
            yield "A known recording keeps its camera and start; correct those in its source."

    def _fields(self, new: Item) -> Iterator[str]:
        for field in (*TEXT_FIELDS, "identity"):
            if field in self._stated or (field != "role" and getattr(new, field)):
                yield field
        if new.time:  # Without one in the table, a photo has its own.
            yield "time"
        yield from (EXTRA + name for name in new.extra)

    def _stands(self, row: int, new: Item, field: str) -> bool:
        catalogue = self._view.catalogue
        if field == "time" and new.time:
            return catalogue.plain(new.time) == catalogue.item(row).time
        return value_of(new, field) == self._now(row, field)

    def _now(self, row: int, field: str) -> str | None:
        if field == "identity":
            return self._view.ledger.names.chosen(row)
        return value_of(self._view.catalogue.item(row), field)


def apply_differences(draft: Draft, differences: Iterable[Difference]) -> list[str]:
    """Returns a note for each identity that could not be put together."""
    row_of = draft.workspace.catalogue.row
    rows: dict[tuple[str, str | None], list[int]] = defaultdict(list)
    for difference in differences:
        rows[difference.field, difference.new].append(row_of(difference.key))
    for (field, value), items in rows.items():
        draft.do(Correct(min(items), tuple(sorted(items)), field, value, from_import=True))
    moving = {
        name: np.unique(items) for (field, name), items in rows.items() if field == "identity"
    }
    for name, part in moving.items():
        for leaving in [part] if name else np.split(part, len(part)):
            _leave(draft, leaving)
    everyone = np.concatenate([np.empty(0, np.int64), *moving.values()])
    names = draft.workspace.ledger.names.all() if moving else {}
    staying = {name: rows for name, rows in names.items() if not np.isin(rows, everyone).any()}
    joins = ((name, part, staying.get(name, part)) for name, part in moving.items() if name)
    return [note for join in joins for note in _join(draft, *join)]


def _leave(draft: Draft, rows: Ints) -> None:
    """Part the rows from whoever else is in their identities, and from their imported name."""
    identities = draft.workspace.ledger.identities
    labels = identities.labels[rows]
    for part in (rows[labels == label] for label in np.unique(labels)):
        if len(rest := np.setdiff1d(identities.members(int(part[0])), part)):
            judging.separate(draft, part, heir=int(rest[0]))
        if (identities.imported[part] >= 0).any():
            tracked = tuple(part[identities.tracks[part] >= 0].tolist())
            draft.do(Detach(int(part[0]), tuple(part.tolist()), None, tracked, ()))


def _join(draft: Draft, name: str, rows: Ints, target: Ints) -> Iterator[str]:
    workspace, anchor = draft.workspace, int(target[0])
    for row in rows.tolist():
        if conflict := judging.contradiction(workspace, anchor, row, "match"):
            yield f"Not joined as {name!r}: {conflict}"
        elif not workspace.ledger.identities.same(anchor, row):
            draft.do(Link(anchor, row))
    if workspace.ledger.names.chosen(anchor) != name:
        draft.do(naming(workspace.ledger, anchor, name))
