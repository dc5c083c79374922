import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reid_desktop.domain.hashing import METHODS
from reid_desktop.learning.hashing import gth


def objective(pair, target, source, weights):
    """The paper's J, written out."""
    total = np.sum(weights * (pair.target - pair.source) ** 2)
    for samples, w, weight in (target, pair.target, 0.1), (source, pair.source, 1.0):
        total += weight * np.sum((np.sign(samples @ w) - samples @ w) ** 2)
    return total


@pytest.fixture
def problem():
    rng = np.random.default_rng(0)
    target, source = rng.normal(size=(30, 10)) / 3, rng.normal(size=(80, 10)) / 3
    pair = gth.Pair(*(gth.random_rotation(10, rng)[:, :4] for _ in range(2)))
    return pair, target, source, rng.random((10, 4))


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    method=st.sampled_from(list(METHODS)),
    count=st.integers(1, 30),
    bits=st.integers(1, 8),
    scale=st.sampled_from([0, 1e-3, 1, 1e3]),
)
def test_projection_is_orthonormal_however_few_or_alike_the_samples(method, count, bits, scale):
    rng = np.random.default_rng(count)
    target, source = scale * rng.normal(size=(count, 8)), scale * rng.normal(size=(20, 8))
    w = gth.learn_projection(method, target, source, bits, rng)
    np.testing.assert_allclose(w.T @ w, np.eye(bits), atol=1e-6)


def test_gradient_is_that_of_the_papers_objective(problem):
    pair, target, source, weights = problem
    subproblem = gth.Domain(target, 0.1).subproblem(pair.target, pair.source, weights)
    numerical = np.zeros((10, 4))
    for entry in np.ndindex(10, 4):
        nudge = np.zeros((10, 4))
        nudge[entry] = 1e-6
        up, down = (
            objective(pair._replace(target=pair.target + step), target, source, weights)
            for step in (nudge, -nudge)
        )
        numerical[entry] = (up - down) / 2e-6
    np.testing.assert_allclose(subproblem.gradient(pair.target), numerical, atol=1e-5)


@pytest.mark.parametrize(
    ("descend", "leaves_subspace"), [(gth.rotate_within, False), (gth.move_subspace, True)]
)
def test_objective_falls_while_the_weights_are_fixed(problem, descend, leaves_subspace):
    start, target, source, weights = problem
    pair, values = start, [objective(start, target, source, weights)]
    for _ in range(10):
        pair = gth.alternate(pair, gth.Domain(target, 0.1), gth.Domain(source, 1), weights, descend)
        values.append(objective(pair, target, source, weights))
    assert np.diff(values).max() < 1e-6
    assert values[-1] < values[0] - 1
    outside = pair.target - start.target @ (start.target.T @ pair.target)
    assert (np.linalg.norm(outside) > 1e-6) == leaves_subspace


def test_robust_weights_follow_the_logistic_and_survive_equal_projections():
    error = np.random.default_rng(0).normal(size=(20, 10))
    z = (np.random.default_rng(1).random(error.shape) * error) ** 2
    expected = 1 / (1 + np.exp(10 * (z / np.percentile(z, 80) - 1)))
    np.testing.assert_allclose(
        gth.robust_weights(error, np.random.default_rng(1)), expected, atol=1e-12
    )
    assert gth.robust_weights(np.zeros((4, 2)), np.random.default_rng(1)).min() > 0.99


def test_a_real_source_beats_noise_when_the_target_is_scarce():
    rng = np.random.default_rng(0)
    mixing = (0.95 ** np.arange(64))[:, None] * gth.random_rotation(64, rng)
    target, source, queries, gallery = (
        rng.normal(size=(count, 64)) @ mixing for count in (10, 500, 100, 2000)
    )
    exact = np.argsort(-queries @ gallery.T)[:, :10]

    def recall(guide):
        w = gth.learn_projection("gth", target, guide, 16, rng)
        shortlists = np.argsort(-(queries @ w) @ np.sign(gallery @ w).T)[:, :100]
        return np.mean([np.isin(*pair) for pair in zip(exact, shortlists, strict=True)])

    assert recall(source) > max(recall(rng.normal(size=source.shape)), recall(None)) + 0.08
