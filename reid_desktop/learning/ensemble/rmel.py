"""Regularised Metric Ensemble Learning: a pair's distances d under weak models, joined as dᵀWd.

W is kept as LLᵀ, so it is positive semi-definite without any projection. L is called the factor.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from reid_desktop.domain.arrays import Floats

Objective = Callable[[Floats], tuple[float, Floats]]
"""From a (T, r) factor to the loss and its (T, r) gradient."""


class Pairs(NamedTuple):
    """The distances of q probes under T weak models."""

    same: Floats
    """(m, T): to the probes' true matches."""
    different: Floats
    """(q, k, T): to k items of other identities."""

    def mapped(self, matrix: Floats) -> "Pairs":
        return Pairs(self.same @ matrix, self.different @ matrix)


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


def fit_published(pairs: Pairs, nu: float) -> Floats:
    """The (T, T) factor that minimises the paper's objective."""
    # Checkpoints are nearly collinear. L-BFGS converges once their distances are whitened.
    distances = np.vstack([pairs.same, *pairs.different]).astype(np.float64)
    spreads, axes = np.linalg.eigh(distances.T @ distances / len(distances))
    spreads = spreads.clip(max(spreads[-1] * 1e-9, 1e-18))
    whiten: Floats = axes / np.sqrt(spreads)
    white = pairs.mapped(whiten)
    start = np.eye(len(axes)) / np.sqrt(len(axes))
    return whiten @ _minimised(lambda factor: published_loss(factor, white, nu), start)


def _gradient(factor: Floats, pairs: Pairs, by_same: Floats, by_different: Floats) -> Floats:
    """The (T, r) gradient, from the loss's derivative by each pair's dᵀWd."""
    different = pairs.different.reshape(-1, len(factor))
    gradient: Floats = pairs.same.T @ (by_same[:, None] * (pairs.same @ factor))
    gradient += different.T @ (by_different.reshape(-1, 1) * (different @ factor))
    gradient *= 2
    return gradient


def _minimised(objective: Objective, start: Floats) -> Floats:
    def flat(values: Floats) -> tuple[float, Floats]:
        loss, gradient = objective(values.reshape(start.shape))
        return loss, gradient.ravel()

    found = minimize(flat, start.ravel(), jac=True, method="L-BFGS-B", options={"maxiter": 100})
    return found.x.reshape(start.shape)
