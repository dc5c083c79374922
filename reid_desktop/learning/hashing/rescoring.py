"""Scoring a shortlist under the metric, without the d² operations of gᵀMg for all of it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from reid_desktop.domain.arrays import Floats, Ints
from reid_desktop.learning.ranking import TINY

Score = Callable[[Floats, Floats], Floats]
"""From qᵀMg and gᵀMg to a score, higher for better."""

ROUNDING = 1e-5
HEAD = 64
SPARE = 24
"""Scored beyond the number wanted, to learn how far off the guesses are."""
ERROR_MARGIN = 0.25
"""The other rows may be off by this much more, as a share of the leaders' range."""
BLOCK = 256


def cosine(products: Floats, norms: Floats) -> Floats:
    return products / np.sqrt(np.maximum(norms, TINY))


def nearness(products: Floats, norms: Floats) -> Floats:
    """pᵀMp − D(p, g)."""
    return 2 * products - norms


class Estimate(NamedTuple):
    """What d operations a row tell of (m,) rows: the largest qᵀMg, and a guess at gᵀMg."""

    rows: Ints
    products: Floats
    guesses: Floats


class Rescorer:
    """For (n, d) unit vectors around a (d,) centre, and the metric as it is at one moment.

    Past the leading dimensions, which hold most of the spread, a guess takes M for a multiple of I.
    """

    def __init__(self, vectors: Floats, centre: Floats, matrix: Floats) -> None:
        self._vectors, self._centre = vectors, centre[:HEAD]
        self.matrix = matrix.astype(np.float32)
        multiple = self.matrix.diagonal()[len(matrix) // 2 :].mean()
        self._head = self.matrix[:HEAD, :HEAD].copy()
        self._head[np.diag_indices_from(self._head)] -= multiple
        self._slope = 2 * (self.matrix @ centre - multiple * centre)
        self._level = multiple - self._slope @ centre / 2

    def estimate(self, rows: Ints, queries: Floats) -> Estimate:
        """`queries` are (k, d)."""
        products, guesses = np.empty((2, len(rows)), np.float32)
        pulled = queries @ self.matrix
        for first in range(0, len(rows), BLOCK):
            some = slice(first, first + BLOCK)
            block = self._vectors.take(rows[some], axis=0)
            head = block[:, :HEAD] - self._centre
            products[some] = (pulled @ block.T).max(axis=0)
            guesses[some] = np.vecdot(head @ self._head, head) + block @ self._slope
        return Estimate(rows, products, guesses + self._level)

    def scores(self, estimate: Estimate, score: Score, count: int) -> Floats:
        """(m,) exact scores; −∞ where no error like the leaders' would reach the best `count`."""
        rows, products, guesses = estimate
        scores = np.full(len(rows), -np.inf, np.float32)
        leaders, rest = np.split(np.argsort(-score(products, guesses)), [count + SPARE])
        norms = self._norms(rows[leaders])
        scores[leaders] = score(products[leaders], norms)
        if len(rest):
            errors = norms - guesses[leaders]
            margin = ERROR_MARGIN * np.ptp(errors)
            low = score(products, guesses + (errors.min() - margin))
            high = score(products, guesses + (errors.max() + margin))
            bar = np.partition(scores[leaders], -count)[-count] - ROUNDING
            rest = rest[np.maximum(low, high)[rest] >= bar]
            scores[rest] = score(products[rest], self._norms(rows[rest]))
        return scores

    def _norms(self, rows: Ints) -> Floats:
        norms = np.empty(len(rows), np.float32)
        for first in range(0, len(rows), BLOCK):
            block = self._vectors.take(rows[first : first + BLOCK], axis=0)
            norms[first : first + BLOCK] = np.vecdot(block @ self.matrix, block)
        return norms
