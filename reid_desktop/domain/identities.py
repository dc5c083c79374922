"""Which items are one individual: those joined by matches, a track or an imported name."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import count

import numpy as np

from reid_desktop.domain.arrays import Ints
from reid_desktop.domain.trail import Trail


class Identities:
    """A partition of the rows. An identity's label is its lowest row."""

    def __init__(self, tracks: Ints, imported: Ints, trail: Trail) -> None:
        """`tracks` and `imported` hold a code for each row, or -1."""
        self._trail = trail
        self.tracks, self.imported = tracks.copy(), imported.copy()
        self.labels: Ints = np.arange(len(tracks), dtype=np.int32)
        self.grouped = np.zeros(len(tracks), dtype=bool)
        """The rows that are not alone in their identity."""
        self.matched = np.zeros(len(tracks), dtype=bool)
        """The rows in an identity that a person's decision holds together."""
        self._members: dict[int, Ints] = {}
        self._edges: defaultdict[int, dict[int, int]] = defaultdict(dict)
        # Counted down from -2, so that they never meet a code that a later import brings.
        self._fresh_codes = count(-2, -1)
        self._regroup(np.flatnonzero((tracks != -1) | (imported != -1)))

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
        for row in rows[self.matched[rows]].tolist():
            for edge, other in self._edges.get(row, {}).items():
                yield edge, row, other

    def join(self, edge: int, row: int, other: int) -> None:
        self._trail.put(self._edges[row], edge, other)
        self._trail.put(self._edges[other], edge, row)
        members = np.union1d(self.members(row), self.members(other))
        self._trail.remove(self._members, int(max(self.labels[row], self.labels[other])))
        self._form(members, matched=True)

    def unjoin(self, edge: int, row: int, other: int) -> None:
        self._trail.remove(self._edges[row], edge)
        self._trail.remove(self._edges[other], edge)
        self._regroup(self.members(row))

    def detach(self, rows: Ints) -> None:
        """Part these rows from the others of their track or imported name, but not each other."""
        affected = np.unique(self.with_members(rows))
        for codes in (self.tracks, self.imported):
            for code in set(codes[rows].tolist()) - {-1}:
                self._trail.assign(codes, rows[codes[rows] == code], next(self._fresh_codes))
        self._regroup(affected)

    def _form(self, members: Ints, *, matched: bool) -> None:
        self._trail.assign(self.labels, members, members[0])
        self._trail.assign(self.grouped, members, len(members) > 1)
        self._trail.assign(self.matched, members, matched)
        if len(members) > 1:
            self._trail.put(self._members, int(members[0]), members)

    def _regroup(self, rows: Ints) -> None:
        """Work out afresh the identities among `rows`, which are whole identities, ascending."""
        if not len(rows):
            return
        edges = np.array([ends for _, *ends in self.edges(rows)], dtype=np.int64).reshape(-1, 2)
        edges = np.searchsorted(rows, edges)
        pairs = [edges, _chains(self.tracks[rows]), _chains(self.imported[rows])]
        components = _components(len(rows), np.concatenate(pairs))
        matched = set(components[edges[:, 0]].tolist())
        for label in set(self.labels[rows[self.grouped[rows]]].tolist()):
            self._trail.remove(self._members, label)
        order = np.argsort(components, kind="stable")
        starts = np.flatnonzero(np.diff(components[order])) + 1
        for component, members in enumerate(np.split(rows[order], starts)):
            self._form(members, matched=component in matched)


def _chains(codes: Ints) -> Ints:
    """(m, 2) pairs of positions that string together the equal codes other than -1."""
    order = np.argsort(codes, kind="stable")
    pairs = np.column_stack([order[:-1], order[1:]])
    first, second = codes[pairs].T
    chains: Ints = pairs[(first == second) & (first != -1)]
    return chains


def _components(size: int, pairs: Ints) -> Ints:
    # SciPy takes longer to import than most sessions take to open.
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(pairs)), (pairs[:, 0], pairs[:, 1])), shape=(size, size))
    return connected_components(graph, directed=False)[1]
