import numpy as np
import pytest
from scipy.optimize import approx_fprime

from reid_desktop.learning.ensemble.comparison import best_method
from reid_desktop.learning.ensemble.rmel import (
    Pairs,
    bilinear,
    fit_published,
    fit_ranking,
    published_loss,
    ranking_loss,
)
from reid_desktop.learning.evaluation import Accuracy


@pytest.fixture
def pairs():
    """Three weak models: a good one, a fair one, and noise."""
    rng = np.random.default_rng(0)
    same = rng.uniform([0, 0.3, 0.6], [0.6, 0.9, 1.2], (40, 3))
    return Pairs(same, np.arange(40) % 20, rng.uniform(0.6, 1.2, (20, 7, 3)))


def test_the_ensemble_distance_is_the_bilinear_form():
    # W = [[1, 2], [2, 13]], so d = (1, 2) gives 1 + 2·2·2 + 13·4.
    assert bilinear(np.array([[1.0, 2.0]]), np.array([[1.0, 0.0], [2.0, 3.0]])) == [61]


@pytest.mark.parametrize("loss", [published_loss, ranking_loss])
def test_gradients_agree_with_finite_differences(loss, pairs):
    factor = np.random.default_rng(1).normal(size=(3, 2))
    numerical = approx_fprime(factor.ravel(), lambda at: loss(at.reshape(3, 2), pairs, 0.3)[0])
    assert loss(factor, pairs, 0.3)[1].ravel() == pytest.approx(numerical, abs=1e-5)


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


def test_the_ranking_loss_trusts_the_weak_model_that_ranks_well(pairs):
    good, fair, noise = np.linalg.norm(fit_ranking(pairs, 0.01), axis=1)
    assert good > 10 * max(fair, noise)


@pytest.mark.parametrize(
    ("full", "adopted"),
    [((0.70, 0.9), "full"), ((0.697, 0.9), "full"), ((0.69, 0.9), "last"), ((0.9, 0.4), "last")],
)
def test_the_best_map_is_adopted_unless_it_costs_half_a_point_of_rank_1(full, adopted):
    figures = dict.fromkeys(["start", "average", "published"], (0.6, 0.3))
    figures |= {"last": (0.7, 0.5), "full": full}
    accuracies = {name: Accuracy(9, (r1,), 1, map_, map_) for name, (r1, map_) in figures.items()}
    assert best_method(accuracies) == adopted


@pytest.mark.parametrize(("start", "adopted"), [(0.505, "last"), (0.52, "start")])
def test_the_verdicts_are_set_aside_only_for_a_clear_lead(start, adopted):
    figures = {"start": start, "average": 0.3, "published": 0.3, "last": 0.5, "full": 0.3}
    accuracies = {name: Accuracy(9, (0.7,), 1, map_, map_) for name, map_ in figures.items()}
    assert best_method(accuracies) == adopted
