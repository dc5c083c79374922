"""Learning what changes from one view to the next, before there is any verdict."""

import numpy as np

from reid_desktop.domain.arrays import Floats, Ints
from reid_desktop.learning.axes import power, unit

ROUNDS = 3
NEIGHBOURS = 2
SHRINKAGE = 1.5
"""Added to the pairs' covariance, whose mean eigenvalue is 1."""
FEW_PAIRS = 200
"""Fewer pairs than about this add more shrinkage than `SHRINKAGE` does."""

_BLOCK = 512


def mutual_neighbour_whitening(points: Floats, cameras: Ints) -> Floats:
    """(n, d) points -> a (d, d) map that plays down how mutual nearest neighbours differ.

    Such neighbours on two cameras are one person or look-alikes. Either way, what sets them
    apart is mostly light, pose and framing.
    """
    directions, identity = unit(points), np.eye(points.shape[1], dtype=np.float32)
    weights: Floats = identity
    for _ in range(ROUNDS):
        first, second = _mutual_neighbours(unit(points @ weights), cameras)
        gaps = directions[first] - directions[second]
        scatter = gaps.T @ gaps
        if not scatter.any():
            break
        shrinkage = SHRINKAGE + FEW_PAIRS / len(gaps)
        weights = power(scatter / (shrinkage * scatter.diagonal().mean()) + identity, -0.5)
    return weights


def _mutual_neighbours(directions: Floats, cameras: Ints) -> tuple[Ints, Ints]:
    """The pairs of rows in which each is among the other's nearest, on other cameras first."""
    rows = np.arange(len(directions))
    nearest = np.empty((len(rows), NEIGHBOURS), np.int64)
    for block in np.array_split(rows, 1 + len(rows) // _BLOCK):
        cosines, places = directions[block] @ directions.T, np.arange(len(block))
        cosines -= np.float32(2) * ((cameras[block, None] == cameras) & (cameras >= 0))
        cosines[places, block] = -np.inf
        for column in range(NEIGHBOURS):  # A few maxima are found faster than a partition.
            nearest[block, column] = cosines.argmax(axis=1)
            cosines[places, nearest[block, column]] = -np.inf
    first, second = rows.repeat(NEIGHBOURS), nearest.ravel()
    is_mutual = (nearest[second] == first[:, None]).any(axis=1) & (first < second)
    return first[is_mutual], second[is_mutual]
