import numpy as np
import pytest

from reid_desktop.learning.patterns.evidence import PatternEvidence, fit_trust
from reid_desktop.learning.patterns.links import STRENGTHS, USUAL_ODDS, Shortlists, fit_odds, link
from reid_desktop.learning.patterns.matching import Points, match
from reid_desktop.learning.patterns.model import Example, fit

ANIMALS, SIZE = 100, 200
LABELS, OCCASIONS, NAMED = np.arange(SIZE) // 2, np.arange(SIZE), np.ones(SIZE, bool)
NO_SIDES = np.zeros(SIZE, np.int8)


def links(boost):
    """Each photo has chance matches with 30 others, and if boosted one with its animal's other."""
    rng = np.random.default_rng(0)
    rows = np.array([(row + 1 + rng.permutation(SIZE - 1)[:30]) % SIZE for row in range(SIZE)])
    scores = rng.lognormal(0, 0.4, rows.shape)
    if boost:
        rows[:, 0], scores[:, 0] = np.arange(SIZE) ^ 1, boost * scores[:, 0]
    return link(Shortlists(rows, scores), LABELS, NAMED)


def test_only_matches_that_agree_on_one_transform_count():
    rng = np.random.default_rng(0)
    frames = np.column_stack([rng.uniform(0, 400, (40, 2)), np.full(40, 3), np.zeros(40)])
    moved = np.column_stack([-2 * frames[:, 1], 2 * frames[:, 0], np.full((40, 2), (6, 90))])
    moved[30:35, :2] += 500
    moved[35:, 3] = 200
    found = match(*(Points(f, np.eye(40), np.full(40, 0.5)) for f in (frames, moved)))
    assert found.first.tolist() == found.second.tolist() == list(range(30))
    assert found.score == pytest.approx(15)


def test_links_fade_where_the_names_show_them_to_be_chance():
    telling, idle = (fit_odds(links(b), NAMED, LABELS, OCCASIONS, NO_SIDES) for b in (8, 0))
    assert telling[0] < -1 < 5 < telling[-2]
    assert abs(idle[:3]).max() < 0.6
    assert (np.diff(idle) > 0).all()


def test_without_names_links_have_their_usual_odds():
    odds = fit_odds(links(8), ~NAMED, LABELS, OCCASIONS, NO_SIDES)
    np.testing.assert_allclose(odds, USUAL_ODDS)


def test_looks_keep_their_weight_only_where_they_tell_animals_apart():
    rng = np.random.default_rng(0)
    noise, coats = rng.normal(size=(SIZE, 16)), rng.normal(size=(ANIMALS, 16))[LABELS]
    evidence = PatternEvidence(links(0), np.zeros(len(STRENGTHS)), LABELS, NO_SIDES)
    assert fit_trust(evidence, noise, NAMED, OCCASIONS) == pytest.approx(0.2)
    assert fit_trust(evidence, noise + 2 * coats, NAMED, OCCASIONS) == 1


def test_a_left_flank_is_no_evidence_against_a_right_one():
    chain = Shortlists(np.array([[1], [2], [3], [2]]), np.ones((4, 1)))
    labels, sides = np.arange(4), np.array([1, 2, 1, 2])
    evidence = PatternEvidence(link(chain, labels, NAMED[:4]), USUAL_ODDS, labels, sides)
    assert evidence.values(np.array([0]), np.array([1, 2, 3])).tolist() == [0, USUAL_ODDS[0], 0]


def test_a_few_pairs_of_one_scene_do_not_teach_that_the_ground_is_useful():
    rng = np.random.default_rng(0)
    frames = np.column_stack([rng.uniform(0, 400, (700, 2)), np.full((700, 2), (3, 0))])
    is_coat = np.arange(700) < 200
    examples = {}
    for pair in range(10):
        first, second = rng.normal(size=(2, 700, 128))
        shared = slice(200, 700) if pair < 2 else slice(15)
        second[shared] = first[shared]
        for row, descriptors in (2 * pair, first), (2 * pair + 1, second):
            examples[row] = Example(frames, 2.0 * is_coat[:, None] - 1, descriptors)
    model = fit(examples, [(2 * pair, 2 * pair + 1) for pair in range(10)])
    assert is_coat[model.choose(examples[0].surroundings)[:200]].all()
