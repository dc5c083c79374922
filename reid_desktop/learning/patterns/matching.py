"""Matching the local points of two photos, after HotSpotter (Crall et al., 2013)."""

from typing import NamedTuple

import numpy as np

from reid_desktop.domain.arrays import Floats, Ints, Mask

HYPOTHESES = 40
TOLERANCE = 10
"""Pixels by which a point may miss its place."""
BENDING = 0.15
"""The further from the point that proposed a transform, the more it may miss: bodies bend."""
MAX_TURN_OR_ZOOM = 0.5
"""Radians and log scale by which a point's own frame may differ from the transform."""


class Points(NamedTuple):
    frames: Floats
    """(n, 4): x, y and size in pixels, and the angle in degrees."""
    descriptors: Floats
    """(n, d) unit rows."""
    radii: Floats
    """(n,) the distance at which other photos' points begin. A match counts by how much nearer it
    is, so a point that every animal has counts for little."""


class Matches(NamedTuple):
    first: Ints
    second: Ints
    weights: Floats

    @property
    def score(self) -> float:
        return float(self.weights.sum())


def match(first: Points, second: Points) -> Matches:
    """The pairs of points that are each other's nearest, and that agree on where the body lies."""
    if not len(first.frames) or not len(second.frames):
        return Matches(np.empty(0, int), np.empty(0, int), np.empty(0))
    cosines = first.descriptors @ second.descriptors.T
    nearest = cosines.argmax(axis=1)
    best = cosines[np.arange(len(nearest)), nearest]
    margins = (first.radii + second.radii[nearest]) / 2 - distances(best)
    ours = np.flatnonzero((best == cosines.max(axis=0)[nearest]) & (margins > 0))
    theirs, weights = nearest[ours], margins[ours]
    agree = _consistent(first.frames[ours], second.frames[theirs], weights)
    return Matches(ours[agree], theirs[agree], weights[agree])


def distances(cosines: Floats) -> Floats:
    """Between unit vectors."""
    return np.sqrt(np.maximum(2 - 2 * cosines, 0))


def _consistent(first: Floats, second: Floats, weights: Floats) -> Mask:
    """Each strong pair of (m, 4) frames proposes a similarity transform. The heaviest following
    wins. Places are complex numbers, so that one product both scales and turns them."""
    if not len(weights):
        return np.zeros(0, bool)
    here, there = (frames[:, 0] + 1j * frames[:, 1] for frames in (first, second))
    change = second[:, 2] / first[:, 2] * np.exp(1j * np.radians(second[:, 3] - first[:, 3]))
    leaders = np.argsort(-weights)[:HYPOTHESES, None]
    offsets = here - here[leaders]
    misses = abs(offsets * change[leaders] + there[leaders] - there)
    follows = misses < TOLERANCE + BENDING * abs(offsets)
    follows &= abs(change - change[leaders]) < MAX_TURN_OR_ZOOM * abs(change[leaders])
    best: Mask = follows[np.argmax(follows @ weights)]
    return best
