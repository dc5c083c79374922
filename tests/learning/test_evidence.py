import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

from reid_desktop.domain.progress import silent
from reid_desktop.learning.axes import unit
from reid_desktop.learning.evidence import neighbours
from reid_desktop.learning.evidence.advice import divider
from reid_desktop.learning.evidence.graph import Graph, Neighbours
from reid_desktop.learning.evidence.routes import Passages, clock_shifts
from reid_desktop.learning.evidence.transit import Pairs, Timeline, Transit
from reid_desktop.learning.evidence.weights import Prior, fit_weights


def by_full_sort(scores, count):
    rows = np.arange(len(scores))
    return Neighbours.best(rows, np.tile(rows, (len(rows), 1)), scores, count)


def symmetric_scores(size):
    halves = np.random.default_rng(size).permutation(size * size).reshape(size, size)
    return (np.triu(halves) + np.triu(halves, 1).T).astype(np.float32) / 100


def test_the_best_neighbours_hold_no_repeat_and_not_the_track_itself():
    tracks, scores = np.array([[5, 0, 7, 5, 2]]), np.array([[3.0, 9, -1, 3, 4]])
    best = Neighbours.best(np.array([0]), tracks, scores, 4)
    assert (best.tracks.tolist(), best.scores.tolist()) == ([[2, 5, 7, 0]], [[4, 3, -1, -1]])


def test_only_mutual_neighbours_are_linked_and_both_ways_alike():
    graph = Graph.of(by_full_sort(symmetric_scores(40), 6))
    links = np.zeros((40, 40))
    np.put_along_axis(links, graph.neighbours, graph.links, axis=1)
    assert links.any()
    np.testing.assert_allclose(links, links.T, rtol=1e-6)


def test_a_walk_agrees_with_powers_of_the_matrix():
    graph = Graph.of(by_full_sort(symmetric_scores(40), 8))
    steps = np.zeros((40, 40))
    np.put_along_axis(steps, graph.neighbours, graph.links / graph.degrees[:, None], axis=1)
    at_once = steps[:, [3, 4]].sum(axis=1)
    barred = np.argsort(at_once)[-2:]
    later = steps @ np.where(np.isin(np.arange(40), [3, 4, *barred]), 0, at_once)
    reach = graph.walk(np.array([3, 4]), barred).at(np.arange(40))
    np.testing.assert_allclose(reach, np.c_[at_once, later], atol=1e-6)


def test_a_newcomer_displaces_the_worst_neighbour_of_those_that_it_is_near():
    scores = symmetric_scores(30)
    scores[29, :3] = scores[:3, 29] = 50, 51, 52
    whole = by_full_sort(scores, 5)
    new = Neighbours(whole.tracks[29:], whole.scores[29:])
    grown = by_full_sort(scores[:29, :29], 5).with_newcomers(new)
    assert grown.tracks[[0, 1, 2, 29]].tolist() == whole.tracks[[0, 1, 2, 29]].tolist()


def test_cells_find_nearly_all_of_an_identitys_other_items(monkeypatch):
    monkeypatch.setattr(neighbours, "EXHAUSTIVE_UP_TO", 0)
    monkeypatch.setattr(neighbours, "CELL_SIZE", 40)
    rng = np.random.default_rng(0)
    points = rng.normal(size=(1000, 1, 32)) + 0.3 * rng.normal(size=(1000, 4, 32))
    vectors = unit(points.reshape(-1, 32).astype(np.float32))
    found = np.vstack([rows for _, rows in neighbours.nearest_in_blocks(vectors, 4, silent)])
    assert (found // 4 == np.arange(4000)[:, None] // 4).mean() > 0.99


def walkers(shift=0.0, scale=1.0, count=400):
    """Track i is on camera 0, and track count + i on camera 1 about 40 seconds later."""
    rng = np.random.default_rng(0)
    starts = rng.uniform(0, 10_000, count)
    times = scale * np.r_[starts, starts + rng.normal(40, 5, count)] + np.repeat([0, shift], count)
    return Timeline.of(np.arange(2 * count) // count, times, np.arange(2 * count))


@pytest.mark.parametrize(("shift", "scale"), [(0, 1), (3600, 1), (-1.7e9, 1), (0, 3000)])
def test_a_usual_gap_is_evidence_whatever_the_clocks_and_the_time_scale(shift, scale):
    taught, tested = np.arange(200), np.arange(200, 400)
    transit = Transit.fit(walkers(shift, scale), Pairs.of(np.c_[taught, taught + 400]))
    # The gap's density is about 1 / 20 seconds. Of any two tracks, 1 in 400 are such a pair.
    expected = np.log((1 / 20) / (1 / 10_000 + 1 / 20 / 400))
    assert np.median(transit.evidence(tested, tested + 400)) == pytest.approx(expected, abs=0.3)
    assert np.median(transit.evidence(tested + 400, tested)) > 5
    strangers = transit.evidence(tested, np.roll(tested, 1) + 400)
    assert np.log(0.1) - 1e-4 <= strangers.min() <= np.median(strangers) < -1.5
    assert (transit.expected(tested) == tested[:, None] + 400).any(axis=1).mean() > 0.98


def test_pairs_at_random_times_teach_next_to_nothing():
    rows = np.arange(400)
    transit = Transit.fit(walkers(), Pairs.of(np.c_[rows, np.roll(rows, 7) + 400]))
    assert transit.evidence(rows[:, None], rows + 400).std() < 0.15


def test_the_gap_between_tracks_runs_from_the_end_of_one_to_the_start_of_the_other():
    times, tracks = np.array([0, 100, 130, 150, np.nan]), np.array([0, 0, 1, 1, 2])
    gaps = Timeline.of(tracks, times, tracks).gaps(np.array([0, 1, 0]), np.array([1, 0, 2]))
    np.testing.assert_allclose(gaps, [30, -30, np.nan], atol=0.11)


@given(st.data(), st.integers(2, 30))
def test_any_times_and_cameras_give_finite_evidence(data, count):
    def column(values):
        return np.array(data.draw(st.lists(values, min_size=count, max_size=count)))

    times = column(st.sampled_from([np.nan, 0.0, 86400.0, 2.5e11, -6e10]) | st.floats(0, 99))
    timeline, rows = (
        Timeline.of(column(st.integers(-1, 4)), times, np.arange(count)),
        np.arange(count),
    )
    if timeline.tells_tracks_apart():
        transit = Transit.fit(timeline, Pairs.of(np.c_[rows, column(st.integers(0, count - 1))]))
        evidence = transit.evidence(rows[:, None], rows)
        assert np.isfinite(evidence).all()
        assert not evidence[np.isnan(times)].any()
        assert np.isin(transit.expected(rows), rows).all()


@pytest.mark.parametrize(("shift", "away", "found"), [(0, 0, []), (0, 900, []), (900, 0, [900])])
def test_a_wrong_clock_is_told_from_a_camera_that_is_far_away(shift, away, found):
    rng = np.random.default_rng(0)
    first, second = np.array([rng.permutation(4)[:2] for _ in range(600)]).T
    gaps = rng.normal(40, 8, 600) + away * ((first == 2) | (second == 2))
    gaps += shift * ((second == 2) * 1 - (first == 2))
    shifts = list(
        clock_shifts(Passages(np.r_[first, second], np.r_[second, first], np.r_[gaps, -gaps]))
    )
    assert [one.camera for one in shifts] == [2] * len(found)
    assert [one.seconds for one in shifts] == pytest.approx(found, abs=10)


def test_the_weights_are_the_likeliest_within_their_floors():
    rng = np.random.default_rng(0)
    evidence = np.c_[np.ones(500), rng.normal(size=(500, 3))]
    confirmed = evidence @ [-1, 2, -1, -1] + rng.logistic(size=500) > 0
    prior = Prior(np.full(4, 0.5), np.array([0.1, 2, 2, 2]), np.array([-np.inf, 0, 0, -np.inf]))

    def loss(weights):
        misfit = np.log1p(np.exp(np.where(confirmed, -1, 1) * (evidence @ weights))).sum()
        return misfit + prior.precisions @ (weights - 0.5) ** 2 / 2

    expected = minimize(loss, prior.means, bounds=[(low, None) for low in prior.floors]).x
    assert expected[2] == 0
    np.testing.assert_allclose(fit_weights(prior, evidence, confirmed), expected, atol=0.01)


def test_the_divider_is_where_the_next_screen_promises_under_half_a_match():
    shares = np.array([0.9, 0.8, 0.3, *[0.01] * 40])
    scores = np.log(shares / (1 - shares))
    assert divider(scores, is_whole=False) == 3  # From the third: 0.3 + 24 × 0.01.
    assert divider(scores[:20], is_whole=False) is None
    assert divider(scores[:20], is_whole=True) == 2
    assert divider(scores[:0], is_whole=True) == 0
