"""The one interface through which the product asks how alike items are."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from reid_desktop.domain.arrays import Floats, Ints, Mask
from reid_desktop.learning.hvil import Metric
from reid_desktop.learning.ranking import TINY, Ranker, exact_scores
from reid_desktop.learning.search import BLOCK, Search
from reid_desktop.learning.threads import one_thread


class Similarities(NamedTuple):
    """A (k, k) matrix of similarities, held as two (k, d) factors since k may be large."""

    left: Floats
    right: Floats

    def of(self, places: Ints | slice) -> Floats:
        """These (m, k) rows of the matrix."""
        return self.left[places] @ self.right.T


class Scorer(Protocol):
    def rankers(self, searches: Sequence[Ints]) -> Iterator[Ranker]:
        """A ranker for each search: the rows of a probe and of the items confirmed for it."""

    def among(self, groups: Sequence[Ints]) -> Similarities:
        """How alike these groups of rows are, each taken as a whole."""

    def among_vectors(self, vectors: Floats) -> Similarities:
        """The same for (k, d) points of the working space, which need not be items."""


class MetricScorer:
    """Scores by the cosine under HVIL's metric, on the shortlists that `search` finds."""

    def __init__(self, metric: Metric, search: Search) -> None:
        self._metric, self._search = metric, search

    def rankers(self, searches: Sequence[Ints]) -> Iterator[Ranker]:
        return (partial(self._rank, anchors) for anchors in searches)

    def among(self, groups: Sequence[Ints]) -> Similarities:
        vectors = self._metric.vectors
        means = vectors[np.array([rows[0] for rows in groups], np.int64)]
        for place, rows in enumerate(groups):
            if len(rows) > 1:
                means[place] = vectors[rows].mean(axis=0)
        return self.among_vectors(means)

    def among_vectors(self, vectors: Floats) -> Similarities:
        pulled = vectors @ self._metric.matrix.astype(np.float32)
        lengths = np.sqrt(np.maximum(np.vecdot(pulled, vectors), TINY))[:, None]
        return Similarities(pulled / lengths, vectors / lengths)

    def _rank(self, anchors: Ints, allowed: Mask, count: int) -> tuple[Ints, Floats]:
        rows = self._search.shortlist(anchors, allowed, count)
        vectors, matrix = self._metric.vectors, self._metric.matrix
        blocks = np.array_split(rows, 1 + len(rows) // BLOCK)
        with one_thread():
            scores = [exact_scores(matrix, vectors[anchors], vectors[block]) for block in blocks]
        return rows, np.concatenate(scores)
