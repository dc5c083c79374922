"""Which items are one individual: those joined by matches, a track, an encounter or a name."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import count

import numpy as np

from reid_desktop.domain.arrays import Ints, Mask
from reid_desktop.domain.trail import Trail


class Identities:
    """A partition of the rows. An identity's label is its lowest row."""

    def __init__(self, tracks: Ints, encounters: Ints, imported: Ints, trail: Trail) -> None:
        """The three arrays hold a code for each row, or -1."""
        self._trail = trail
        self.in_encounter: Mask = encounters != -1
        after_tracks = (encounters + tracks.max(initial=0) + 1).astype(tracks.dtype)
        self.tracks = np.where(self.in_encounter, after_tracks, tracks)
        """An encounter is joined, reviewed and parted as a track is, so it has a code here too."""
        self.imported = imported.copy()
        self.labels: Ints = np.arange(len(tracks), dtype=np.int32)
        self.grouped = np.zeros(len(tracks), dtype=bool)
        """The rows that are not alone in their identity."""
        self.matched = np.zeros(len(tracks), dtype=bool)
        """The rows in an identity that a person's decision holds together."""
        self._members: dict[int, Ints] = {}
        self._edges: defaultdict[int, dict[int, int]] = defaultdict(dict)
        self._has_edge = np.zeros(len(tracks), dtype=bool)
        # Counted down from -2, so that they never meet a code that a later import brings.
        self._fresh_codes = count(-2, -1)
        for members in self._components(np.flatnonzero((self.tracks != -1) | (imported != -1))):
            self._form(members)

    def members(self, row: int) -> Ints:
        """The rows of this row's identity, ascending."""
        found = self._members.get(int(self.labels[row]))
        return np.array([row]) if found is None else found

    def size(self, label: int) -> int:
        return len(self._members.get(label, (label,)))

    def track_of(self, row: int) -> Ints:
        """The rows of this row's track as it stands after cuts, or the row alone."""
        members = self.members(row) if self.tracks[row] != -1 else np.array([row])
        return members[np.flatnonzero(self.tracks[members] == self.tracks[row])]

    def with_members(self, rows: Ints) -> Ints:
        """These rows and all that share an identity with one of them."""
        labels = set(self.labels[rows[self.grouped[rows]]].tolist())
        return np.concatenate([rows, *(self._members[label] for label in labels)])

    def groups(self) -> dict[int, Ints]:
        """The identities of two or more, by label."""
        return dict(self._members)

    def same(self, row: int, other: int) -> bool:
        return bool(self.labels[row] == self.labels[other])

    def edges(self, rows: Ints) -> Iterator[tuple[int, int, int]]:
        """(id, row, other row) of every match or link at these rows."""
        for row in rows[self._has_edge[rows]].tolist():
            for edge, other in self._edges[row].items():
                yield edge, row, other

    def join(self, edge: int, row: int, other: int) -> None:
        is_new = not self.same(row, other)
        # The trail gets only the smaller side, or memory would grow with the square of the size.
        smaller = min(map(self.members, (row, other)), key=len)
        self._trail.on_rewind(
            partial(self._part, [smaller]) if is_new else partial(self._unite, [row])
        )
        for end, far in (row, other), (other, row):
            self._trail.put(self._edges[end], edge, far)
            self._trail.assign(self._has_edge, end, True)
        self._unite([row, other] if is_new else [row])

    def unjoin(self, edge: int, row: int, other: int) -> None:
        with self._regrouping(row, ends=(row, other)):
            for end in row, other:
                self._trail.remove(self._edges[end], edge)
                self._trail.assign(self._has_edge, end, bool(self._edges[end]))

    def gather(self, rows: Sequence[int]) -> None:
        """Make one encounter of these rows and their tracks."""
        photos = np.concatenate([self.track_of(row) for row in rows])
        labels = np.unique(self.labels[photos]).tolist()
        if smaller := sorted(map(self.members, labels), key=len)[:-1]:
            self._trail.on_rewind(partial(self._part, smaller))
        self._trail.assign(self.tracks, photos, next(self._fresh_codes))
        self._trail.assign(self.in_encounter, photos, True)
        self._unite(labels)

    def has_match(self, rows: Ints | slice = slice(None)) -> Mask:
        """Whether each row is joined to others. The photos of one encounter are not enough."""
        joined = self.grouped[rows].copy()
        alone = np.flatnonzero(joined & self.in_encounter[rows] & ~self.matched[rows])
        if len(alone):
            is_imported = np.zeros(len(self.labels), dtype=bool)
            is_imported[self.labels[self.imported != -1]] = True
            joined[alone] = is_imported[self.labels[rows][alone]]
        return joined

    def detach(self, from_tracks: Ints, from_names: Ints) -> None:
        """Part rows from the others of their track or imported name, but not from each other."""
        for codes, rows in (self.tracks, from_tracks), (self.imported, from_names):
            for code in set(codes[rows].tolist()) - {-1}:
                leaving = rows[codes[rows] == code]
                with self._regrouping(leaving[0]):
                    self._trail.assign(codes, leaving, next(self._fresh_codes))

    @contextmanager
    def _regrouping(self, row: int, ends: Sequence[int] = ()) -> Iterator[None]:
        """Around a write that may part this row's identity, at most between `ends` if given."""
        firsts = [row]
        self._trail.on_rewind(partial(self._unite, firsts))
        yield
        if alone := [end for end in ends if self._is_alone(end)]:
            parts = [np.array(alone[:1])]
        else:
            parts = sorted(self._components(self.members(row)), key=len)[:-1]
        rest = self._part(parts) if parts else self._unite([row])
        firsts[:] = [int(part[0]) for part in (rest, *parts)]

    def _is_alone(self, row: int) -> bool:
        return not self._has_edge[row] and self.tracks[row] == self.imported[row] == -1

    def _unite(self, rows: Sequence[int]) -> Ints:
        """Make one identity of these rows' identities."""
        parts = [self._members.pop(int(self.labels[row]), np.array([row])) for row in rows]
        # A stable sort merges runs that are sorted already.
        return self._form(np.sort(np.concatenate(parts), kind="stable"))

    def _part(self, parts: Sequence[Ints]) -> Ints:
        """Take these out of the identity that holds them all. Returns what remains of it."""
        members = self._members.pop(int(self.labels[parts[0][0]]))
        for part in parts:
            self._form(part)
        return self._form(np.delete(members, members.searchsorted(np.concatenate(parts))))

    def _form(self, members: Ints) -> Ints:
        self.labels[members] = members[0]
        self.grouped[members] = len(members) > 1
        self.matched[members] = self._has_edge[members].any()
        if len(members) > 1:
            self._members[int(members[0])] = members
        return members

    def _components(self, rows: Ints) -> list[Ints]:
        """The identities among `rows`, worked out afresh. `rows` are whole ones, ascending."""
        if not len(rows):
            return []
        edges = np.array([ends for _, *ends in self.edges(rows)], dtype=np.int64).reshape(-1, 2)
        pairs = [rows.searchsorted(edges), _chains(self.tracks[rows]), _chains(self.imported[rows])]
        components = _connected(len(rows), np.concatenate(pairs))
        order = np.argsort(components, kind="stable")
        starts = np.flatnonzero(np.diff(components[order])) + 1
        # Copies, since a view would keep all of `rows` alive.
        return [part.copy() for part in np.split(rows[order], starts)]


def _chains(codes: Ints) -> Ints:
    """(m, 2) pairs of positions that string together the equal codes other than -1."""
    order = np.argsort(codes, kind="stable")
    pairs = np.column_stack([order[:-1], order[1:]])
    first, second = codes[pairs].T
    chains: Ints = pairs[(first == second) & (first != -1)]
    return chains


def _connected(size: int, pairs: Ints) -> Ints:
    # SciPy takes longer to import than most sessions take to open.
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(pairs)), (pairs[:, 0], pairs[:, 1])), shape=(size, size))
    return connected_components(graph, directed=False)[1]
