"""Finding the photos whose points match a photo's: votes for a shortlist, which is then matched."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from reid_desktop.domain.arrays import Floats, Ints, Mask
from reid_desktop.learning.patterns.matching import Points, match
from reid_desktop.learning.patterns.model import KEPT, WIDTH

INDEXED_WIDTH = 48
NEIGHBOURS = 10
PROBED_LISTS = 4
SHORTLIST = 60
KNOWN_PLACES = 45
"""Of the shortlist."""
_SCALE = 127


class PointTable(NamedTuple):
    """The points of n photos, in 53 KB each."""

    counts: Ints
    sizes: Ints
    """(n, 2): the width and height to which each crop was scaled; 0 until it has been read."""
    geometry: NDArray[np.float16]
    """(n, KEPT, 5): each point's frame and radius."""
    descriptors: NDArray[np.int8]
    """(n, KEPT, WIDTH)."""

    @classmethod
    def blank(cls, size: int) -> Self:
        geometry = np.zeros((size, KEPT, 5), np.float16)
        descriptors = np.zeros((size, KEPT, WIDTH), np.int8)
        return cls(np.zeros(size, np.int16), np.zeros((size, 2), np.int16), geometry, descriptors)

    @property
    def was_read(self) -> Ints:
        return np.flatnonzero(self.sizes[:, 0])

    def put(self, row: int, size: tuple[int, int], points: Points) -> None:
        self.sizes[row] = size
        self.counts[row] = count = len(points.frames)
        self.geometry[row, :count] = np.column_stack([points.frames, points.radii])
        self.descriptors[row, :count] = np.rint(points.descriptors * _SCALE)

    def points(self, row: int) -> Points:
        geometry = self.geometry[row, : self.counts[row]].astype(np.float32)
        descriptors = self.descriptors[row, : self.counts[row]] / np.float32(_SCALE)
        return Points(geometry[:, :4], descriptors, geometry[:, 4])


class PointIndex:
    """An inverted file of every point of a table, which must have some. Any thread may search."""

    def __init__(self, table: PointTable) -> None:
        import faiss

        self._table = table
        rows = np.flatnonzero(table.counts)
        lists = 1 + int(table.counts.sum() ** 0.5 / 2)
        self._index = faiss.index_factory(INDEXED_WIDTH, f"IVF{lists},SQ8")
        clustering = faiss.extract_index_ivf(self._index).cp
        clustering.niter, clustering.min_points_per_centroid = 5, 1
        sample = np.random.default_rng(0).permutation(rows)
        enough = np.searchsorted(np.cumsum(table.counts[sample]), 40 * lists) + 1
        self._index.train(self._vectors(sample[:enough]))
        for part in np.array_split(rows, 1 + len(rows) // 200):
            self._index.add_with_ids(self._vectors(part), np.repeat(part, table.counts[part]))

    def matches(self, row: int, own: Ints, is_known: Mask) -> tuple[Ints, Floats]:
        """The likeliest rows, but for its `own`, and their scores. The known animals are searched
        apart from the rest, or a season's bursts of nearly equal photos would take every vote."""
        known, rest = (self._voted_for(row, own, among) for among in (is_known, ~is_known))
        rows = np.concatenate([known[:KNOWN_PLACES], rest, known[KNOWN_PLACES:]])[:SHORTLIST]
        points = self._table.points(row)
        return rows, np.array([match(points, self._table.points(other)).score for other in rows])

    def _voted_for(self, row: int, own: Ints, among: Mask) -> Ints:
        """Each point votes for its neighbours' photos, by their lead over the last of them."""
        import faiss

        allowed = among.copy()
        allowed[own] = False
        if not allowed.any():
            return own[:0]
        bits = np.packbits(allowed, bitorder="little")
        selector = faiss.IDSelectorBitmap(len(bits), faiss.swig_ptr(bits))
        options = faiss.SearchParametersIVF()
        options.sel, options.nprobe = selector, PROBED_LISTS
        squares, rows = self._index.search(self._vectors([row]), NEIGHBOURS, params=options)
        found = rows >= 0
        lengths = np.sqrt(np.where(found, squares, 0).clip(min=0))
        margins = lengths.max(axis=1, keepdims=True) - lengths + 1e-6
        votes = np.bincount(rows[found], margins[found])
        return np.argsort(-votes, kind="stable")[: np.count_nonzero(votes)]

    def _vectors(self, rows: Ints | Sequence[int]) -> Floats:
        parts = [self._table.points(row).descriptors[:, :INDEXED_WIDTH] for row in rows]
        return np.concatenate(parts)
