"""Regularised Metric Ensemble Learning: a pair's distances d under weak models, joined as dᵀWd.

W is kept as LLᵀ, so it is positive semi-definite without any projection. L is called the factor.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logsumexp

from reid_desktop.domain.arrays import Floats, Ints

RANKING_COLUMNS = 2

Objective = Callable[[Floats], tuple[float, Floats]]
"""From a (T, r) factor to the loss and its (T, r) gradient."""


class Pairs(NamedTuple):
    """The distances of q probes under T weak models."""

    same: Floats
    """(m, T): to the probes' true matches."""
    probes: Ints
    """(m,): the probe of each true match."""
    different: Floats
    """(q, k, T): to k items of other identities."""

    def mapped(self, matrix: Floats) -> "Pairs":
        return Pairs(self.same @ matrix, self.probes, self.different @ matrix)

    def joined(self, other: "Pairs") -> "Pairs":
        shifted = other._replace(probes=other.probes + len(self.different))
        return Pairs._make(map(np.concatenate, zip(self, shifted, strict=True)))


def bilinear(distances: Floats, factor: Floats) -> Floats:
    """dᵀLLᵀd for (…, T) distances and a (T, r) factor."""
    mixed = distances.reshape(-1, len(factor)) @ factor
    joined: Floats = np.einsum("ij,ij->i", mixed, mixed)
    return joined.reshape(distances.shape[:-1])


def published_loss(factor: Floats, pairs: Pairs, nu: float) -> tuple[float, Floats]:
    """The paper's Σ(dᵀWd − y)² + ν·Σ_same dᵀWd per pair, and its (T, r) gradient."""
    same, error = bilinear(pairs.same, factor), bilinear(pairs.different, factor) - 1
    count = same.size + error.size
    loss = (same**2).sum() + (error**2).sum() + nu * same.sum()
    return float(loss) / count, _gradient(factor, pairs, 2 * same + nu, 2 * error) / count


def ranking_loss(factor: Floats, pairs: Pairs, nu: float) -> tuple[float, Floats]:
    """Soft counts of misses plus ν·dᵀWd of true matches, a probe, and the (T, r) gradient.

    One count asks whether each true match beats the strangers, as mAP does; the other whether any
    does, as rank-1 does. Both are bounded, so a mistaken match cannot pull far. They would sharpen
    without end, which the true-match regulariser prevents.
    """
    same, different = bilinear(pairs.same, factor), bilinear(pairs.different, factor)
    probes, count = pairs.probes, len(different)
    rivals, matches = logsumexp(-different, axis=1), np.full(count, -np.inf)
    np.logaddexp.at(matches, probes, -same)
    missed, all_missed = expit(rivals[probes] + same), expit(rivals - matches)
    shares = 1 / np.bincount(probes)[probes]
    loss = shares @ (missed + nu * same) + all_missed.sum()
    slopes = shares * missed * (1 - missed)
    slopes += (all_missed * (1 - all_missed))[probes] * np.exp(-same - matches[probes])
    pushes = np.exp(-different - rivals[:, None])
    pushes *= np.bincount(probes, slopes, count)[:, None]
    return float(loss) / count, _gradient(factor, pairs, slopes + nu * shares, -pushes) / count


def fit_published(pairs: Pairs, nu: float) -> Floats:
    """The (T, T) factor that minimises the paper's objective."""
    # Checkpoints are nearly collinear. L-BFGS converges once their distances are whitened.
    distances = np.vstack([pairs.same, *pairs.different]).astype(np.float64)
    spreads, axes = np.linalg.eigh(distances.T @ distances / len(distances))
    spreads = spreads.clip(max(spreads[-1] * 1e-9, 1e-18))
    whiten: Floats = axes / np.sqrt(spreads)
    white = pairs.mapped(whiten)
    start = np.eye(len(axes)) / np.sqrt(len(axes))
    return whiten @ _minimised(lambda factor: published_loss(factor, white, nu), start, None)


def fit_ranking(pairs: Pairs, nu: float) -> Floats:
    """The (T, r) factor that ranks true matches first.

    No entry is negative, so a pair that every weak model finds farther is never ranked nearer.
    """
    scale = pairs.different.mean(axis=(0, 1), dtype=np.float64).clip(1e-9)
    scaled = pairs.mapped(np.diag(1 / scale))
    start = np.random.default_rng(0).uniform(1, 3, (len(scale), RANKING_COLUMNS)) / len(scale)
    factor = _minimised(lambda factor: ranking_loss(factor, scaled, nu), start, 0)
    # Where nothing tells the identities apart, the regulariser alone leaves nothing.
    unscaled: Floats = (factor if factor.any() else start) / scale[:, None]
    return unscaled


def _gradient(factor: Floats, pairs: Pairs, by_same: Floats, by_different: Floats) -> Floats:
    """The (T, r) gradient, from the loss's derivative by each pair's dᵀWd."""
    different = pairs.different.reshape(-1, len(factor))
    gradient: Floats = pairs.same.T @ (by_same[:, None] * (pairs.same @ factor))
    gradient += different.T @ (by_different.reshape(-1, 1) * (different @ factor))
    gradient *= 2
    return gradient


def _minimised(objective: Objective, start: Floats, lowest: float | None) -> Floats:
    def flat(values: Floats) -> tuple[float, Floats]:
        loss, gradient = objective(values.reshape(start.shape))
        return loss, gradient.ravel()

    bounds = [(lowest, None)] * start.size
    found = minimize(
        flat, start.ravel(), jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": 100}
    )
    return found.x.reshape(start.shape)
