"""Search through a hash index, so that a click reads a few of the vectors instead of all.

The codes never change as the metric learns: aᵀMg is the product of g with the query Ma, so it is
the query that moves.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from reid_desktop.domain.actions import Lesson
from reid_desktop.domain.arrays import Floats, Ints, Mask
from reid_desktop.learning.hashing.index import HashIndex, Scan, sample_rows
from reid_desktop.learning.hvil import PAGE, Metric, Update, draw_lesson
from reid_desktop.learning.ranking import TINY, top_rows
from reid_desktop.learning.threads import one_thread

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


SHORTEST = 512
"""A shorter shortlist would save no time worth having."""
FEW = 2000
"""So few allowed rows are simply all scored."""
LATE_SHARE = 0.05
"""A shortlist is too short if more of the best than this came from its second half."""
PULL = 1.5
SHARED_SCAN = 0.88
"""The cosine to their mean down to which several queries share one scan."""
STALE_SCAN = 0.95
"""The cosine down to which a lesson makes do with the scan for an earlier metric."""
DEEP = 0.6
"""With this share of a shortlist ahead of an item, many more are ahead of it elsewhere."""
DEPTH_SAMPLE = 2048


@dataclass
class _Lookup:
    """The scan for one unit query, and the unfiltered shortlists drawn from it."""

    aim: Floats
    scan: Scan
    shortlists: dict[int, Ints] = field(default_factory=dict)


class IndexedSearch:
    """A `Search` whose shortlists depend on the metric alone, never on earlier searches."""

    def __init__(self, metric: Metric, index: HashIndex) -> None:
        self._metric, self._index = metric, index
        self._vectors = np.asarray(metric.vectors)
        self._around_probe: _Lookup | None = None
        self._last_rescorer: tuple[Update | None, Rescorer] | None = None

    def shortlist(self, anchors: Ints, allowed: Mask, count: int) -> Ints:
        return self.near(self._vectors[anchors], allowed, count)

    @one_thread()
    def near(self, anchors: Floats, allowed: Mask, count: int) -> Ints:
        """A shortlist for (k, d) vectors, which need not be items."""
        rescorer, found = self._rescorer(), []
        queries = _blended_queries(anchors, rescorer.matrix)
        centred = _unit(queries) - self._index.centre
        for bundle in _bundles(centred, np.arange(len(queries))):
            lookup = self._look_up(aim_of(centred[bundle].mean(axis=0), rescorer.matrix))
            if len(anchors) == 1:
                self._around_probe = lookup  # The verdict that follows will want the same scan.
            found.append(self._best(lookup, rescorer, queries[bundle], allowed, count))
        return np.unique(np.concatenate(found))

    @one_thread()
    def lesson(self, probe: int, item: int, others: Mask, *, is_match: bool) -> Lesson | None:
        available = int(np.count_nonzero(others))
        if not available:
            return None
        rescorer, query = self._rescorer(), self._vectors[probe]
        aim = aim_of(query - self._index.centre, rescorer.matrix)
        if not self._around_probe or self._around_probe.aim @ aim < STALE_SCAN:
            self._around_probe = self._look_up(aim)
        rows = self._draw(self._around_probe, self.size_for(PAGE), others, available)
        estimate = rescorer.estimate(rows, query[None])
        pulled, clicked = query @ rescorer.matrix, self._vectors[item]
        level = float((2 * pulled - clicked @ rescorer.matrix) @ clicked)
        ahead = int(np.count_nonzero(nearness(estimate.products, estimate.guesses) > level))
        is_deep = len(rows) < available and ahead > DEEP * len(rows)
        if is_deep and not is_match:
            return None  # This far down, a page further on is no farther: nothing to push towards.
        count = 1 if is_deep else ahead + (1 if is_match else PAGE)
        own = float(pulled @ query)
        distances = own - rescorer.scores(
            estimate, nearness, count if available > FEW else available
        )
        lesson = draw_lesson(distances, own - level, available + 1, is_match=is_match, rows=rows)
        if lesson and is_deep:  # A match weighs log k, so an estimate of k will do.
            sampled, sample = self._sample
            typical = np.array(np.vdot(self._metric.matrix, self._metric.moments))
            share = np.mean((nearness(sample @ pulled, typical) > level) & others[sampled])
            return replace(lesson, ahead=min(max(ahead, int(share * len(others))), available))
        return lesson

    def size_for(self, count: int) -> int:
        return max(SHORTEST, self._index.size_for(count))

    @cached_property
    def _sample(self) -> tuple[Ints, Floats]:
        rows = sample_rows(len(self._vectors), DEPTH_SAMPLE)
        return rows, self._vectors[rows]

    def _rescorer(self) -> Rescorer:
        metric = self._metric
        latest = metric.history[-1] if metric.history else None
        if not self._last_rescorer or self._last_rescorer[0] is not latest:
            self._last_rescorer = latest, Rescorer(self._vectors, self._index.centre, metric.matrix)
        return self._last_rescorer[1]

    def _best(
        self, lookup: _Lookup, rescorer: Rescorer, queries: Floats, allowed: Mask, count: int
    ) -> Ints:
        """Lengthen the shortlist until its second half adds next to nothing."""
        available = int(np.count_nonzero(allowed))
        size, tolerated = self.size_for(count), LATE_SHARE
        while True:
            rows = self._draw(lookup, size, allowed, available)
            estimate = rescorer.estimate(rows, queries)
            scores = rescorer.scores(estimate, cosine, count if available > FEW else available)
            best = top_rows(scores, np.ones(len(rows), np.bool_), count, ROUNDING)
            if len(rows) == available or np.mean(best >= len(rows) // 2) <= tolerated:
                return rows[best]
            # Where the measured recall was too hopeful, the stragglers thin out slowly too.
            size, tolerated = 3 * size, LATE_SHARE / 2

    def _look_up(self, aim: Floats) -> _Lookup:
        return _Lookup(aim, self._index.scan(aim))

    def _draw(self, lookup: _Lookup, size: int, allowed: Mask, available: int) -> Ints:
        """About `size` allowed rows, best first; or all of them, if that is not many more."""
        if takes_all(size, available):
            return np.flatnonzero(allowed)
        if available > 0.9 * len(allowed):
            if size not in lookup.shortlists:
                lookup.shortlists[size] = self._index.shortlist(lookup.scan, size)
            rows = lookup.shortlists[size]
            if len(rows := rows[allowed[rows]]) > 0.8 * size:
                return rows
        return self._index.shortlist(lookup.scan, size, allowed)


def takes_all(size: int, available: int) -> bool:
    """Whether a shortlist of this size would leave out too few rows to be worth drawing."""
    return available <= max(FEW, 2 * size)


def _blended_queries(anchors: Floats, matrix: Floats) -> Floats:
    """(k, d) anchors -> (k, d) queries q such that `ranking.blend` is max qᵀMg / √(gᵀMg)."""
    singles = anchors / np.sqrt(np.maximum(np.vecdot(anchors @ matrix, anchors), TINY))[:, None]
    total = singles.sum(axis=0)
    queries: Floats = (singles + total / max(float(total @ matrix @ total), TINY) ** 0.5) / 2
    return queries


def aim_of(centred: Floats, matrix: Floats) -> Floats:
    """The (d,) direction to hash for a query q: most of the way from q to Mq.

    Mq alone would order the items by qᵀMg and ignore gᵀMg, which favours those around q.
    """
    return _unit(PULL * _unit(centred @ matrix) + _unit(centred))


def _bundles(centred: Floats, places: Ints) -> list[Ints]:
    """Split these of (k, d) queries into groups that each lie close to their own mean."""
    directions = _unit(centred[places])
    closeness = directions @ _unit(centred[places].mean(axis=0))
    if len(places) == 1 or closeness.min() >= SHARED_SCAN:
        return [places]
    apart = directions @ directions[closeness.argmin()] > closeness
    if apart.all() or not apart.any():
        apart = np.arange(len(places)) == 0
    return _bundles(centred, places[apart]) + _bundles(centred, places[~apart])


def _unit(vectors: Floats) -> Floats:
    unit: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), TINY)
    return unit
