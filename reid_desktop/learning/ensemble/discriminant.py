"""A metric refitted on all confirmed identities at once, in the manner of KISSME and XQDA."""

from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import eigh

from reid_desktop.domain.arrays import Floats, Ints
from reid_desktop.learning.ensemble.neighbours import summed

DIMENSIONS = 128
ENOUGH_IDENTITIES = 256


class Scatter(NamedTuple):
    """How items vary within and between identities: (d, d) each, of trace 1 or nothing."""

    within: Floats
    between: Floats
    freedom: int
    """How many independent differences `within` was estimated from."""

    @classmethod
    def of(cls, vectors: Floats, people: Ints) -> Self:
        """From (n, d) centred vectors and their (n,) identities, or -1."""
        known = vectors[people >= 0]
        _, labels, sizes = np.unique(people[people >= 0], return_inverse=True, return_counts=True)
        means = summed(known, labels)
        means /= sizes[:, None]
        # The next individual may differ in ways that the confirmed ones do not.
        trust = min(1, len(sizes) / ENOUGH_IDENTITIES) / 2
        between = trust * _shape(means) + (1 - trust) * _shape(vectors)
        return cls(_shape(known - means[labels]), between, max(len(labels) - len(sizes), 1))

    def discriminant(self, shrinkage: float) -> Floats:
        """The (d, ≤128) map that tells identities apart. Shrinkage keeps it near the cosine."""
        width = len(self.within)
        prior = shrinkage * np.sqrt(width / self.freedom)
        within = (self.within + prior * np.eye(width) / width) / (1 + prior)
        ratios, axes = eigh(self.between, within)
        ratios = ratios[-DIMENSIONS:].clip(0)
        mapping: Floats = axes[:, -DIMENSIONS:] * np.sqrt(ratios / (1 + ratios))
        return mapping.astype(np.float32)


def _shape(vectors: Floats) -> Floats:
    moments = (vectors.T @ vectors).astype(np.float64)
    return moments / max(float(np.trace(moments)), 1e-12)
