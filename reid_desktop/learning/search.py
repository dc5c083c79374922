"""Finding the rows worth scoring exactly, at the cost of one pass over the gallery a click."""

from typing import Protocol

import numpy as np

from reid_desktop.domain.actions import Lesson
from reid_desktop.domain.arrays import Floats, Ints, Mask
from reid_desktop.learning.hvil import Metric, Update, draw_lesson
from reid_desktop.learning.ranking import blend, top_rows

CACHE_ERROR = 1e-4
"""More than the float32 caches drift, so the exact best are always on the shortlist."""

PASSES_PER_REBUILD = 24
BLOCK = 8192


class Search(Protocol):
    """Follows a `Metric` as it learns and forgets."""

    def shortlist(self, anchors: Ints, allowed: Mask, count: int) -> Ints:
        """At least `count` allowed rows (that many exist), with the best `count` among them."""

    def lesson(self, probe: int, item: int, others: Mask, *, is_match: bool) -> Lesson | None:
        """What a click teaches. `others` is the gallery less the item and the probe's identity."""


class ExactSearch:
    """Caches gᵀMg, and aᵀMg for each anchor a. One product G·d brings all up to date."""

    def __init__(self, metric: Metric) -> None:
        self._metric, self._vectors = metric, metric.vectors
        self._followed: list[Update] = []
        self._norms: Floats = np.empty(0, dtype=np.float32)
        self._products: dict[int, Floats] = {}

    def shortlist(self, anchors: Ints, allowed: Mask, count: int) -> Ints:
        products = self._products_of(anchors.tolist())
        self._products = dict(zip(anchors.tolist(), products, strict=True))
        gram = np.array([product[anchors] for product in products])
        return top_rows(blend(products, gram, self._norms), allowed, count, CACHE_ERROR)

    def lesson(self, probe: int, item: int, others: Mask, *, is_match: bool) -> Lesson | None:
        if probe not in self._products:
            self._products.clear()
        (product,) = self._products_of([probe])
        distances = product * np.float32(-2)
        distances += self._norms
        distances += self._norms[probe]
        clicked = float(distances[item])
        np.copyto(distances, np.inf, where=~others)
        return draw_lesson(distances, clicked, int(np.count_nonzero(others)) + 1, is_match=is_match)

    def _products_of(self, anchors: list[int]) -> list[Floats]:
        if anchors[0] not in self._products:
            self._products = {row: self._products[row] for row in anchors if row in self._products}
        self._catch_up()
        if missing := [row for row in anchors if row not in self._products]:
            pulled = (self._vectors[missing] @ self._metric.matrix).astype(np.float32)
            # BLAS takes longer for a two-column product than for two matrix-vector products.
            few = len(missing) < 4
            fresh = [self._vectors @ one for one in pulled] if few else pulled @ self._vectors.T
            self._products.update(zip(missing, fresh, strict=True))
        return [self._products[row] for row in anchors]

    def _catch_up(self) -> None:
        history, followed = self._metric.history, self._followed
        shared = min(len(history), len(followed))
        while shared and history[shared - 1] is not followed[shared - 1]:
            shared -= 1
        if not len(self._norms) or len(history) + len(followed) - 2 * shared > PASSES_PER_REBUILD:
            self._rebuild()
        else:
            for update in followed[shared:]:
                self._shift(-update.sign, self._vectors @ update.direction)
            for update in history[shared:]:
                self._follow(update)
        followed[shared:] = history[shared:]

    def _follow(self, update: Update) -> None:
        along = self._vectors @ update.direction
        if update.gain < -0.05 and update.probe in self._products:
            # Mg = Mp − d/|gain|, so the item just confirmed needs no pass of its own.
            self._products[update.item] = self._products[update.probe] + along / update.gain
        self._shift(update.sign, along)

    def _shift(self, sign: float, along: Floats) -> None:
        for row, product in self._products.items():
            product += along * (sign * float(along[row]))
        along *= along
        (np.add if sign > 0 else np.subtract)(self._norms, along, out=self._norms)

    def _rebuild(self) -> None:
        matrix = self._metric.matrix.astype(np.float32)
        is_identity = np.array_equal(matrix, np.eye(len(matrix)))
        self._products.clear()
        self._norms = np.empty(len(self._vectors), dtype=np.float32)
        for first in range(0, len(self._vectors), BLOCK):
            block = self._vectors[first : first + BLOCK]
            pulled = block if is_identity else block @ matrix
            self._norms[first : first + BLOCK] = np.vecdot(pulled, block)
