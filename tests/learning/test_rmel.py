import numpy as np
import pytest
from scipy.optimize import approx_fprime

from reid_desktop.learning.ensemble.rmel import (
    Pairs,
    bilinear,
    fit_published,
    published_loss,
)


@pytest.fixture
def pairs():
    """Three weak models: a good one, a fair one, and noise."""
    rng = np.random.default_rng(0)
    same = rng.uniform([0, 0.3, 0.6], [0.6, 0.9, 1.2], (40, 3))
    return Pairs(same, rng.uniform(0.6, 1.2, (20, 7, 3)))


def test_the_ensemble_distance_is_the_bilinear_form():
    # W = [[1, 2], [2, 13]], so d = (1, 2) gives 1 + 2·2·2 + 13·4.
    assert bilinear(np.array([[1.0, 2.0]]), np.array([[1.0, 0.0], [2.0, 3.0]])) == [61]


def test_gradients_agree_with_finite_differences(pairs):
    factor = np.random.default_rng(1).normal(size=(3, 2))
    numerical = approx_fprime(
        factor.ravel(), lambda at: published_loss(at.reshape(3, 2), pairs, 0.3)[0]
    )
    assert published_loss(factor, pairs, 0.3)[1].ravel() == pytest.approx(numerical, abs=1e-5)


@pytest.mark.parametrize("nu", [0, 1, 5])
def test_the_optimum_is_that_of_the_papers_projected_gradient_descent(pairs, nu):
    distances = np.vstack([pairs.same, *pairs.different])
    is_same = np.arange(len(distances)) < len(pairs.same)
    weights = np.eye(3)
    for _ in range(20_000):
        joined = ((distances @ weights) * distances).sum(axis=1)
        slopes = (2 * (joined - ~is_same) + nu * is_same) / len(distances)
        values, axes = np.linalg.eigh(weights - 0.12 * (distances.T * slopes) @ distances)
        weights = axes * values.clip(0) @ axes.T
    factor = fit_published(pairs, nu)
    assert factor @ factor.T == pytest.approx(weights, abs=5e-3)
