"""Ranking confirmed items against one another, to score weak models and to train on them."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from reid_desktop.domain.arrays import Floats, Ints, Mask
from reid_desktop.learning.ensemble.evidence import Evidence
from reid_desktop.learning.ensemble.rmel import Pairs, bilinear
from reid_desktop.learning.ensemble.weak_models import pair_distances
from reid_desktop.learning.evaluation import match_ranks

MAX_PROBES = 400


class Trial(NamedTuple):
    """q probes and g gallery items."""

    distances: Floats
    """(q, g, T), under each weak model."""
    matches: Mask
    strangers: Mask

    @classmethod
    def of(cls, placed: Sequence[Floats], evidence: Evidence, among: Mask) -> Self:
        """Held-out items meet only one another: an identity that was trained on is no rival."""
        gallery = np.flatnonzero(among)
        probes = np.random.default_rng(0).permutation(gallery)[:MAX_PROBES]
        same = evidence.people[probes, None] == evidence.people[gallery]
        apart = evidence.occasions[probes, None] != evidence.occasions[gallery]
        return cls(pair_distances(placed, probes, gallery), same & apart, ~same)

    def ranks(self, factor: Floats) -> list[Ints]:
        """Each probe's match ranks, under the ensemble with this (T, r) factor."""
        scores = -bilinear(self.distances, factor.astype(np.float32))
        return list(map(match_ranks, scores, self.matches, self.matches | self.strangers))

    @property
    def fewest_strangers(self) -> int:
        return int(self.strangers.sum(axis=1).min())

    def pairs(self, remoteness: Floats, count: int) -> Pairs:
        """Every true match, and each probe's `count` strangers of least (q, g) remoteness."""
        rivals = np.argpartition(np.where(self.strangers, remoteness, np.inf), count - 1)
        different = np.take_along_axis(self.distances, rivals[:, :count, None], axis=1)
        return Pairs(self.distances[self.matches], np.nonzero(self.matches)[0], different)
