"""Learning the terms' weights from the screens that were read, by logistic regression."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from reid_desktop.domain.arrays import Floats, Mask
from reid_desktop.learning.evidence.terms import Term

NEWTON_STEPS = 20


class Prior(NamedTuple):
    """A normal distribution of the (T,) weights, cut off below."""

    means: Floats
    precisions: Floats
    floors: Floats

    @classmethod
    def of(cls, terms: Sequence[Term], density: float) -> Self:
        sparse, dense, leeway, least = np.array([term[2:] for term in terms]).T
        return cls(np.maximum(sparse + density * (dense - sparse), least), leeway**-2.0, least)


def likelihood(scores: Floats) -> Floats:
    """From log odds to the share of such candidates that were confirmed."""
    shares: Floats = (1 + np.tanh(scores / 2)) / 2
    return shares


def fit_weights(prior: Prior, evidence: Floats, confirmed: Mask) -> Floats:
    """The likeliest (T,) weights, given the (m, T) evidence of m tiles and which were confirmed."""
    evidence = evidence.astype(np.float64)

    def loss(weights: Floats) -> float:
        scores, moved = evidence @ weights, weights - prior.means
        misfit = np.logaddexp(0, scores).sum() - scores @ confirmed
        return float(misfit + prior.precisions @ moved**2 / 2)

    weights, lowest = prior.means, loss(prior.means)
    for _ in range(NEWTON_STEPS):
        shares = likelihood(evidence @ weights)
        slope = (shares - confirmed) @ evidence + prior.precisions * (weights - prior.means)
        curvature = (evidence.T * (shares * (1 - shares))) @ evidence + np.diag(prior.precisions)
        free = np.flatnonzero((weights > prior.floors) | (slope < 0))
        step = np.zeros_like(weights)
        step[free] = np.linalg.solve(curvature[np.ix_(free, free)], slope[free])
        while np.abs(step).max() > 1e-3:
            tried = np.maximum(weights - step, prior.floors)
            if (reached := loss(tried)) <= lowest:
                weights, lowest = tried, reached
                break
            step /= 2
        else:
            break
    return weights
