import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize, minimize_scalar

from reid_desktop.domain.actions import Judge, Lesson
from reid_desktop.learning.hvil import (
    LEARNING_RATE,
    MARGIN,
    Metric,
    draw_lesson,
    rank_weight,
    second_moments,
    updated_distance,
)
from reid_desktop.learning.ranking import top_rows


def unit_vectors(count, width, seed=0):
    points = np.random.default_rng(seed).normal(size=(count, width))
    return (points / np.linalg.norm(points, axis=1, keepdims=True)).astype(np.float32)


def dense_distances(metric, probe):
    gaps = metric.vectors[probe].astype(float) - metric.vectors
    return np.einsum("ij,jk,ik->i", gaps, metric.matrix, gaps)


def click(metric, number, probe, item, kind):
    distances = dense_distances(metric, probe)
    clicked, distances[[probe, item]] = distances[item], np.inf
    lesson = draw_lesson(distances, clicked, len(distances) - 1, is_match=kind == "match")
    metric.learn(number, Judge(probe, item, kind, lesson))


@pytest.mark.parametrize(
    ("ahead", "is_match", "weight"),
    [
        (0, True, 0),
        (3, True, 11 / 6),
        (500, True, sum(1 / rank for rank in range(1, 501))),
        (1, False, 1),
        (501, False, 0.5),
    ],
)
def test_the_loss_is_weighted_by_rank(ahead, is_match, weight):
    assert rank_weight(ahead, 1001, is_match=is_match) == pytest.approx(weight, abs=1e-9)


@pytest.mark.parametrize(
    ("kind", "item", "violator"), [("match", 20, 1), ("strong-negative", 2, 9)]
)
def test_the_update_minimises_its_objective(kind, item, violator):
    vectors = unit_vectors(30, 4)
    vectors = vectors[np.argsort(-vectors @ vectors[0])]
    metric = Metric(vectors, second_moments(vectors))
    gap = (vectors[0] - vectors[item]).astype(float)
    target = np.sum((vectors[0] - vectors[violator]) ** 2) - (MARGIN if kind == "match" else 0)
    loss = sum(1 / rank for rank in range(1, item)) if kind == "match" else 1

    def objective(flat):
        matrix = flat.reshape(4, 4) @ flat.reshape(4, 4).T
        divergence = np.trace(matrix) - np.linalg.slogdet(matrix)[1] - 4
        return divergence + LEARNING_RATE * loss / 2 * (gap @ matrix @ gap - target) ** 2

    root = minimize(objective, np.eye(4).ravel(), tol=1e-12).x.reshape(4, 4)
    metric.learn(0, Judge(0, item, kind, Lesson(item - 1, 29, violator)))
    assert metric.history
    np.testing.assert_allclose(metric.matrix, root @ root.T, atol=1e-5)


@given(st.floats(1e-8, 10), st.floats(-0.2, 10), st.floats(1e-6, 100))
def test_the_new_distance_lies_between_the_old_and_the_target(distance, target, weight):
    low, high = sorted([distance, max(target, 0)])
    assert low * (1 - 1e-9) <= updated_distance(distance, target, weight) <= high * (1 + 1e-9)


def test_a_strong_negative_is_pushed_a_page_down_and_not_past_the_farthest():
    distances = np.arange(1000.0)
    distances[7] = np.inf
    assert draw_lesson(distances, 7.0, 1000, is_match=False) == Lesson(7, 1000, violator=57)
    assert draw_lesson(distances, 7.0, 1000, is_match=True) == Lesson(7, 1000, violator=0)


def test_duplicates_teach_nothing():
    vectors = unit_vectors(10, 4)
    vectors[1] = vectors[0]
    metric = Metric(vectors, second_moments(vectors))
    click(metric, 0, 0, 1, "strong-negative")
    np.testing.assert_array_equal(metric.matrix, np.eye(4))


@pytest.mark.parametrize("kinds", [["match"], ["strong-negative"], ["match", "strong-negative"]])
def test_exact_undo_survives_senseless_verdicts(kinds):
    vectors, rng = unit_vectors(200, 8), np.random.default_rng(1)
    metric = Metric(vectors, second_moments(vectors))
    for number in range(3000):
        if number == 1000:
            earlier = metric.matrix.copy()
        probe, item = rng.choice(200, 2, replace=False).tolist()
        click(metric, number, probe, item, rng.choice(kinds))
    assert np.linalg.eigvalsh(metric.matrix).min() > 0
    metric.forget_from(1000)
    np.testing.assert_array_equal(metric.matrix, earlier)


@given(st.integers(0, 99), st.integers(1, 60), st.floats(0.001, 1))
def test_top_rows_agrees_with_a_full_sort(seed, count, share):
    rng = np.random.default_rng(seed)
    scores, allowed = rng.normal(size=20_000), rng.random(20_000) < share
    expected = [row for row in np.argsort(-scores) if allowed[row]][:count]
    assert top_rows(scores, allowed, count).tolist() == sorted(expected)


@pytest.mark.parametrize(("width", "scale"), [(40, 1), (160, 1 / 4), (640, 1 / 16)])
def test_a_match_takes_a_smaller_step_among_many_dimensions(width, scale):
    vectors = np.eye(width, dtype=np.float32)[:3]
    vectors[2] = 0.5 * vectors[0] + 0.75**0.5 * vectors[2]
    metric = Metric(vectors, second_moments(vectors))
    metric.learn(0, Judge(0, 1, "match", Lesson(ahead=1, among=3, violator=2)))
    # The match is at distance 2 and the violator at 1; one item ahead is a loss of 1.
    target, weight = 1 - 0.3 * scale, 3 * scale**0.5
    expected = minimize_scalar(
        lambda new: new / 2 - np.log(new / 2) + weight / 2 * (new - target) ** 2, bounds=(0.1, 2)
    )
    assert dense_distances(metric, 0)[1] == pytest.approx(expected.x, abs=1e-4)
