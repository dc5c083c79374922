"""A metric refitted on all confirmed identities at once, in the manner of KISSME and XQDA."""

import numpy as np
from scipy.linalg import eigh

from reid_desktop.domain.arrays import Floats, Ints
from reid_desktop.learning.neighbours import summed

DIMENSIONS = 128
ENOUGH_IDENTITIES = 256


def fit_discriminant(vectors: Floats, people: Ints) -> Floats:
    """The (d, ≤128) map that tells people apart, from (n, d) vectors and (n,) labels or -1."""
    width = vectors.shape[1]
    known = vectors[people >= 0]
    _, labels, sizes = np.unique(people[people >= 0], return_inverse=True, return_counts=True)
    means = summed(known, labels) / sizes[:, None].astype(np.float32)
    known -= means[labels]
    freedom = max(len(labels) - len(sizes), 1)
    within = (known.T @ known).astype(np.float64) / freedom
    # Both estimates lean on a prior as far as their samples are few. With little confirmed, the
    # result is close to the plain cosine, and still serves individuals that it has not seen.
    noise = max(np.trace(within), 1e-6) / width
    within += noise * np.sqrt(width / freedom) * np.eye(width)
    between, overall = means.T @ means / len(means), vectors.T @ vectors / len(vectors)
    trust = min(1, len(sizes) / ENOUGH_IDENTITIES)
    between = trust * between + (1 - trust) * np.trace(between) * overall
    ratios, axes = eigh(between, within)
    ratios = ratios[-DIMENSIONS:].clip(0)
    mapping: Floats = axes[:, -DIMENSIONS:] * (ratios / (1 + ratios)) ** 0.75
    return mapping.astype(np.float32)
