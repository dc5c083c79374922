"""Scoring a whole gallery by an ensemble, a few probes at a time."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from reid_desktop.domain.arrays import Floats, Ints
from reid_desktop.learning.ensemble.rmel import bilinear
from reid_desktop.learning.ensemble.weak_models import pair_distances

_BLOCK_PAIRS = 2**21


class Placement(NamedTuple):
    vectors: Sequence[Floats]
    """(n, ·) under each of T weak models."""
    factor: Floats
    """(T, r)."""

    def scores(self, searches: Iterable[Ints]) -> Iterator[Floats]:
        """(n,) scores for each search's anchors: half their mean score, and half their best."""
        for batch in self._batches(searches):
            distances = pair_distances(self.vectors, np.concatenate(batch), slice(None))
            scores = 1 - np.sqrt(bilinear(distances, self._unit_factor))
            for own in np.split(scores, np.cumsum([len(anchors) for anchors in batch])[:-1]):
                yield own[0] if len(own) == 1 else (own.mean(axis=0) + own.max(axis=0)) / 2

    @property
    def _unit_factor(self) -> Floats:
        """Scaled so that a score reads like a cosine, and for a single metric is one."""
        size = max(float(np.linalg.norm(self.factor.sum(axis=0))), 1e-12)
        return (self.factor / size).astype(np.float32)

    def _batches(self, searches: Iterable[Ints]) -> Iterator[list[Ints]]:
        batch, pairs = [], 0
        for anchors in searches:
            batch.append(anchors)
            pairs += len(anchors) * len(self.vectors[0])
            if pairs >= _BLOCK_PAIRS:
                yield batch
                batch, pairs = [], 0
        if batch:
            yield batch
