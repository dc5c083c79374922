"""Carrying a metric from one working space into another."""

import numpy as np

from reid_desktop.domain.arrays import Floats
from reid_desktop.learning.hvil import second_moments

_RIDGE = 1e-3


def carried_over(matrix: Floats, there: Floats, here: Floats) -> Floats:
    """The (e, e) form of a (d, d) metric, from the same items as (m, d) there and (m, e) here.

    Directions that the other space lacks get the metric's mean weight.
    """
    width = here.shape[1]
    moments = second_moments(here) + _RIDGE / width * np.eye(width)
    left, overlaps, right = np.linalg.svd(
        np.linalg.solve(moments, here.T @ there / len(here)), full_matrices=False
    )
    # Without stretching, the result is positive definite as the metric is.
    turn = left * overlaps.clip(max=1) @ right
    mean = np.trace(matrix) / len(matrix)
    carried: Floats = turn @ (matrix - mean * np.eye(len(matrix))) @ turn.T + mean * np.eye(width)
    return (carried + carried.T) / 2
