"""Search through a hash index, so that a click reads a few of the vectors instead of all.

The codes never change as the metric learns: aᵀMg is the product of g with the query Ma, so it is
the query that moves.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from msgspec.structs import replace

from reid_desktop.domain.actions import Lesson
from reid_desktop.domain.arrays import Floats, Ints, Mask
from reid_desktop.learning.hvil import PAGE, Metric, draw_lesson
from reid_desktop.learning.index import HashIndex, Scan, products, sample_rows
from reid_desktop.learning.ranking import TINY, top_rows

Score = Callable[[Floats, Floats], Floats]
"""From qᵀMg and gᵀMg to a score, higher for better."""

ROUNDING = 1e-5
SHORTEST = 512
"""A shorter shortlist would save no time worth having."""
FEW = 2000
"""So few allowed rows are simply all scored."""
LATE_SHARE = 0.05
"""A shortlist is too short if more of the best than this came from its second half."""
SHARED_SCAN = 0.93
"""The cosine to their mean down to which several queries share one scan."""
STALE_SCAN = 0.95
"""The cosine down to which a lesson makes do with the scan for an earlier metric."""
SPARE = 32
"""How many more than the best by qᵀMg are scored, to learn the spread of gᵀMg."""
DEPTH_SAMPLE = 2048
BLOCK = 4096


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

    def shortlist(self, anchors: Ints, allowed: Mask, count: int) -> Ints:
        return self.near(self._vectors[anchors], allowed, count)

    def near(self, anchors: Floats, allowed: Mask, count: int) -> Ints:
        """A shortlist for (k, d) vectors, which need not be items."""
        matrix = self._metric.matrix.astype(np.float32)
        available = int(np.count_nonzero(allowed))
        found = []
        for queries in _bundles(_blended_queries(anchors, matrix)):
            lookup = self._look_up(self._aim(queries.mean(axis=0), matrix))
            size = self.size_for(count)
            if len(anchors) == 1:
                self._around_probe = lookup  # The verdict that follows will want the same scan.
            while True:
                rows = self._draw(lookup, size, allowed, available)
                numerators = products(self._vectors, rows, matrix @ queries.T).max(axis=1)
                scores = self._scores(rows, numerators, _cosine, matrix, count, available)
                best = top_rows(scores, np.ones(len(rows), np.bool_), count, ROUNDING)
                late = np.count_nonzero(best >= len(rows) // 2)
                if len(rows) == available or late <= LATE_SHARE * len(best):
                    break
                size *= 3
            found.append(rows[best])
        return np.unique(np.concatenate(found))

    def lesson(self, probe: int, item: int, others: Mask, *, is_match: bool) -> Lesson | None:
        available = int(np.count_nonzero(others))
        if not available:
            return None
        matrix = self._metric.matrix.astype(np.float32)
        query, clicked = self._vectors[probe] @ matrix, self._vectors[item]
        aim = self._aim(self._vectors[probe], matrix)
        if not self._around_probe or self._around_probe.aim @ aim < STALE_SCAN:
            self._around_probe = self._look_up(aim)
        rows = self._draw(self._around_probe, self.size_for(PAGE), others, available)
        numerators = products(self._vectors, rows, query)
        nearness = float((2 * query - clicked @ matrix) @ clicked)
        # With a typical gᵀMg, a larger product than this puts an item ahead of the clicked one.
        level = (nearness + float(np.vdot(self._metric.matrix, self._metric.moments))) / 2
        ahead = int(np.count_nonzero(numerators > level))
        is_deep = len(rows) < available and ahead > 0.75 * len(rows)
        if is_deep and not is_match:
            return None  # This far down, a page further on is no farther: nothing to push towards.
        count = 1 if is_deep else ahead + (1 if is_match else 2 * PAGE)
        scores = self._scores(rows, numerators, _nearness, matrix, count, available)
        own = float(query @ self._vectors[probe])
        lesson = draw_lesson(
            own - scores, own - nearness, available + 1, is_match=is_match, rows=rows
        )
        if lesson and is_deep:  # A match weighs log k, so an estimate of k will do.
            sampled, sample = self._sample
            share = np.mean((sample @ query > level) & others[sampled])
            return replace(lesson, ahead=min(max(ahead, int(share * len(others))), available))
        return lesson

    def size_for(self, count: int) -> int:
        return max(SHORTEST, self._index.size_for(count))

    @cached_property
    def _sample(self) -> tuple[Ints, Floats]:
        rows = sample_rows(len(self._vectors), DEPTH_SAMPLE)
        return rows, self._vectors[rows]

    def _aim(self, query: Floats, matrix: Floats) -> Floats:
        """The (d,) direction to hash for a query q: halfway from Mq to q.

        Mq alone would order the items by qᵀMg and ignore gᵀMg, which favours those around q.
        """
        centred = _unit(query) - self._index.centre
        return _unit(_unit(centred @ matrix) + _unit(centred))

    def _look_up(self, aim: Floats) -> _Lookup:
        return _Lookup(aim, self._index.scan(aim))

    def _draw(self, lookup: _Lookup, size: int, allowed: Mask, available: int) -> Ints:
        """About `size` allowed rows, best first; or all of them, if that is not many more."""
        if available <= max(FEW, 2 * size):
            return np.flatnonzero(allowed)
        if available > 0.9 * len(allowed):
            if size not in lookup.shortlists:
                lookup.shortlists[size] = self._index.shortlist(lookup.scan, size)
            rows = lookup.shortlists[size]
            if len(rows := rows[allowed[rows]]) > 0.8 * size:
                return rows
        return self._index.shortlist(lookup.scan, size, allowed)

    def _scores(
        self,
        rows: Ints,
        numerators: Floats,
        score: Score,
        matrix: Floats,
        count: int,
        available: int,
    ) -> Floats:
        """(m,) scores; −∞ for rows that no gᵀMg like the leaders' would lift among the best."""
        scores = np.full(len(rows), -np.inf, np.float32)
        leaders, rest = np.split(
            np.argsort(-numerators), [FEW if available <= FEW else count + SPARE]
        )
        norms = _norms(self._vectors, rows[leaders], matrix)
        scores[leaders] = score(numerators[leaders], norms)
        if len(rest):
            extremes = norms.min(keepdims=True), norms.max(keepdims=True)
            hopes = np.maximum(*(score(numerators[rest], norm) for norm in extremes))
            rest = rest[hopes >= np.partition(scores[leaders], -count)[-count] - ROUNDING]
            scores[rest] = score(numerators[rest], _norms(self._vectors, rows[rest], matrix))
        return scores


def _cosine(numerators: Floats, norms: Floats) -> Floats:
    return numerators / np.sqrt(np.maximum(norms, TINY))


def _nearness(numerators: Floats, norms: Floats) -> Floats:
    """pᵀMp − D(p, g)."""
    return 2 * numerators - norms


def _norms(vectors: Floats, rows: Ints, matrix: Floats) -> Floats:
    """(m,) gᵀMg, which costs d times as much as a product with the query."""
    norms = np.empty(len(rows), np.float32)
    for first in range(0, len(rows), BLOCK):
        block = vectors.take(rows[first : first + BLOCK], axis=0)
        norms[first : first + BLOCK] = np.vecdot(block @ matrix, block)
    return norms


def _blended_queries(anchors: Floats, matrix: Floats) -> Floats:
    """(k, d) anchors -> (k, d) queries q such that `ranking.blend` is max qᵀMg / √(gᵀMg)."""
    singles = anchors / np.sqrt(np.maximum(np.vecdot(anchors @ matrix, anchors), TINY))[:, None]
    total = singles.sum(axis=0)
    queries: Floats = (singles + total / max(float(total @ matrix @ total), TINY) ** 0.5) / 2
    return queries


def _bundles(queries: Floats) -> list[Floats]:
    """Split (k, d) queries into groups that each lie close to their own mean."""
    directions = _unit(queries)
    closeness = directions @ _unit(queries.mean(axis=0))
    if len(queries) == 1 or closeness.min() >= SHARED_SCAN:
        return [queries]
    apart = directions @ directions[closeness.argmin()] > closeness
    if apart.all() or not apart.any():
        apart = np.arange(len(queries)) == 0
    return _bundles(queries[apart]) + _bundles(queries[~apart])


def _unit(vectors: Floats) -> Floats:
    unit: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), TINY)
    return unit
