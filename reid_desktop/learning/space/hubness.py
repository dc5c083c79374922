"""Keeping common looks from turning up in everyone's search."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from reid_desktop.domain.arrays import Floats

LANDMARKS = 1000
ONE_IN = 100
"""An item's room is its distance to the nearest hundredth of the landmarks."""
STRENGTH = 0.33
RADIUS = 0.7
WIDEST_SWING = 1.2
"""Keeps a person with hundreds of images, a crowd by themselves, close to their other images."""

_BLOCK = 2048


@dataclass(frozen=True)
class Hubness:
    """Local scaling that leaves plain vectors, so that a search is still one product.

    Items go on a ring around the pole of a sphere. The ring is wider for those in a crowd,
    which lengthens all their distances.
    """

    landmarks: Floats
    usual_room: Floats

    @classmethod
    def fit(cls, points: Floats) -> Self:
        landmarks = points[np.random.default_rng(0).permutation(len(points))[:LANDMARKS]]
        if len(landmarks) < 2 * ONE_IN:
            return cls(landmarks[:0], np.ones(1, np.float32))
        return cls(landmarks, np.median(_room(landmarks, landmarks), keepdims=True))

    def lift(self, points: Floats) -> Floats:
        """(m, d) points no longer than 1 -> (m, d + 1) unit rows."""
        ring = points * np.float32(RADIUS)
        if len(self.landmarks):
            swing = (self.usual_room / _room(points, self.landmarks)) ** STRENGTH
            ring *= swing.clip(1 / WIDEST_SWING, WIDEST_SWING)[:, None]
        return np.column_stack([ring, np.sqrt(1 - np.vecdot(ring, ring))])


def _room(points: Floats, landmarks: Floats) -> Floats:
    """(m,) squared distances."""
    place, norms = len(landmarks) // ONE_IN, np.vecdot(landmarks, landmarks)
    room: Floats = np.vecdot(points, points)
    for first in range(0, len(points), _BLOCK):
        distances = points[first : first + _BLOCK] @ (-2 * landmarks.T)
        distances += norms
        distances.partition(place, axis=1)
        room[first : first + _BLOCK] += distances[:, place]
    return room.clip(min=1e-4)  # Below that is rounding, which must not tell duplicates apart.
