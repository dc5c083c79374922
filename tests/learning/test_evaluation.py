import numpy as np
import pytest

from reid_desktop.learning.evaluation import Accuracy, evaluate


@pytest.mark.parametrize(
    ("ranks", "plain", "trapezoid"),
    [([2], 0.5, 0.25), ([1, 3], 0.833333, 0.791667), ([1, 2, 4, 7], 0.830357, 0.811012)],
)
def test_both_kinds_of_average_precision(ranks, plain, trapezoid):
    accuracy = Accuracy.of([np.array(ranks)])
    assert (accuracy.map_plain, accuracy.map_trapezoid) == pytest.approx((plain, trapezoid), 1e-5)


def test_probes_without_a_match_do_not_count():
    accuracy = Accuracy.of([np.array([1]), np.array([]), np.array([3, 9])])
    assert (accuracy.probes, accuracy.cmc[:3], accuracy.expected_rank) == (2, (0.5, 0.5, 1), 2)
    assert Accuracy.of([np.array([])]) is None


def test_the_probes_own_camera_is_dropped_and_ties_do_not_flatter():
    people, cameras = np.array([5, 6, 5, -1]), np.array([0, 0, 1, 1])
    accuracy = evaluate([np.array([9.0, 8, 7, 7])], np.array([5]), np.array([0]), people, cameras)
    assert accuracy.expected_rank == 3
