"""The items that look most like a query: by one pass over the adapted vectors, or by the index."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from reid_desktop.domain.arrays import Floats, Ints, Mask
from reid_desktop.learning.evidence.adaptation import Adaptation
from reid_desktop.learning.hashing.index import TOP, HashIndex, Scan
from reid_desktop.learning.ranking import top_rows

INDEXED = 6
"""The index offers at least this many times the rows that are wanted."""
SAMPLE = 1024

Bias = Callable[[Ints | slice], Floats]
"""What some rows score apart from their looks."""


def offered(index: HashIndex, count: int) -> int:
    """How many rows to take from the index, to find the best `count` among."""
    return max(INDEXED * count, index.size_for(TOP))


class Lookup:
    """For a query with a (d,) part in the working space, and maybe an (a,) part in the adapted."""

    def __init__(
        self,
        adaptation: Adaptation,
        index: HashIndex | None,
        working: Floats,
        adapted: Floats | None = None,
        bias: Bias | None = None,
    ) -> None:
        self._adaptation, self._index = adaptation, index
        self._bias = bias
        self._query, self._aim = adaptation.to_working @ working, working
        if adapted is not None:
            self._query += adapted
            self._aim = working + adaptation.from_working @ adapted

    def best(self, allowed: Mask, count: int) -> Ints:
        """`count` allowed rows, best first."""
        if self._index is None:
            rows = top_rows(self._all_scores, allowed, count)
            scores = self._all_scores[rows]
        else:
            rows = self._index.shortlist(self._scan, offered(self._index, count), allowed)
            scores = self._scores(rows)
        return rows[np.argsort(-scores, kind="stable")[:count]]

    def looks(self, rows: Ints | slice) -> Floats:
        looks: Floats = self._adaptation.vectors[rows] @ self._query
        return looks

    def share_ahead(self, row: int) -> float:
        """About what share of the items lies ahead of this one."""
        sample = slice(None, None, 1 + len(self._adaptation.vectors) // SAMPLE)
        return float(np.mean(self._scores(sample) > self._scores(slice(row, row + 1))))

    @cached_property
    def _all_scores(self) -> Floats:
        return self._scores(slice(None))

    @cached_property
    def _scan(self) -> Scan:
        assert self._index is not None
        return self._index.scan(self._aim)

    def _scores(self, rows: Ints | slice) -> Floats:
        scores = self.looks(rows)
        if self._bias:
            scores += self._bias(rows)
        return scores
