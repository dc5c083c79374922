"""Keeping the metric equal to what the verdicts in force teach."""

from functools import partial

import numpy as np

from reid_desktop.domain.actions import Lesson
from reid_desktop.domain.arrays import Arrays, Floats, Ints, Mask
from reid_desktop.domain.ledger import Ledger
from reid_desktop.learning.hashing.index import HashIndex
from reid_desktop.learning.hashing.indexed_search import IndexedSearch
from reid_desktop.learning.hvil import Metric
from reid_desktop.learning.ranking import Ranker, exact_scores
from reid_desktop.learning.search import BLOCK, ExactSearch, Search
from reid_desktop.learning.threads import one_thread
from reid_desktop.workflow.learned.embedding import Embedding


class Learner:
    def __init__(
        self, embedding: Embedding, ledger: Ledger, learned: Arrays | None, start: Floats | None
    ) -> None:
        """`learned` is the metric of this ledger in this embedding, if known: it saves a replay."""
        self.embedding, self._ledger = embedding, ledger
        self._metric = Metric(embedding.vectors, embedding.moments, start)
        self._stale_from: int | None = None if learned else 0
        if learned:
            self._metric.restore(learned)
        self._exact = ExactSearch(self._metric)
        self._quickest: Search = self._exact
        self.index: HashIndex | None = None

    def use_index(self, index: HashIndex | None) -> None:
        self.index = index
        self._quickest = self._exact if index is None else IndexedSearch(self._metric, index)

    def relearn_from(self, number: int) -> None:
        """Note that the verdicts have changed from this one on."""
        self._stale_from = number if self._stale_from is None else min(number, self._stale_from)

    @property
    def metric(self) -> Metric:
        self._catch_up()
        return self._metric

    def lesson(self, probe: int, item: int, others: Mask, *, is_match: bool) -> Lesson | None:
        self._catch_up()
        return self._quickest.lesson(probe, item, others, is_match=is_match)

    def ranker(self, anchors: Ints, *, exact: bool) -> Ranker:
        self._catch_up()
        return partial(self._rank, self._exact if exact else self._quickest, anchors)

    @one_thread()
    def scores(self, anchors: Ints, rows: Ints) -> Floats:
        vectors, matrix = self.embedding.vectors, self.metric.matrix
        blocks = np.array_split(rows, 1 + len(rows) // BLOCK)
        return np.concatenate([exact_scores(matrix, vectors[anchors], vectors[b]) for b in blocks])

    def _rank(
        self, search: Search, anchors: Ints, allowed: Mask, count: int
    ) -> tuple[Ints, Floats]:
        rows = search.shortlist(anchors, allowed, count)
        return rows, self.scores(anchors, rows)

    def _catch_up(self) -> None:
        if self._stale_from is not None:
            with one_thread():
                self._metric.forget_from(self._stale_from)
                for number, _, judge in self._ledger.rulings_from(self._stale_from):
                    self._metric.learn(number, judge)
            self._stale_from = None
