"""The linear algebra that the steps of the working space share."""

import numpy as np

from reid_desktop.domain.arrays import Floats
from reid_desktop.learning.ranking import TINY

_SPARE_AXES = 40
_FAINTEST = 1e-5
"""An axis with less than this share of the first one's deviation is float32's rounding."""


def principal_axes(points: Floats, most: int) -> Floats:
    """(n, D) centred points -> (D, d) orthonormal axes, strongest first, with 1 ≤ d ≤ `most`."""
    # Subspace iteration: exact for few points or dimensions, and close for the rest.
    count = min(*points.shape, most + _SPARE_AXES)
    span: Floats = np.random.default_rng(0).standard_normal((points.shape[1], count), np.float32)
    for _ in range(2):
        span = np.linalg.qr(points.T @ _orthogonal(points @ span))[0]
    along = (points @ span).astype(np.float64)
    variances, turn = np.linalg.eigh(along.T @ along)
    kept = np.count_nonzero(variances > _FAINTEST**2 * variances[-1])
    axes: Floats = span @ turn[:, ::-1][:, : np.clip(kept, 1, most)]
    return axes.astype(np.float32)


def power(matrix: Floats, exponent: float) -> Floats:
    """Of a (d, d) positive definite matrix."""
    values, vectors = np.linalg.eigh(matrix)
    powered: Floats = (vectors * np.maximum(values, TINY) ** exponent) @ vectors.T
    return powered.astype(np.float32)


def unit(points: Floats, softness: float = 0.0) -> Floats:
    """(n, d) rows at unit length. Those no longer than `softness` stay well short of it."""
    lengths: Floats = np.sqrt(np.vecdot(points, points) + max(softness**2, TINY))
    return points / lengths[:, None]


def _orthogonal(columns: Floats) -> Floats:
    """Nearly orthonormal columns with the same span, at a tenth of the cost of QR."""
    wide = columns.astype(np.float64)
    gram = wide.T @ wide
    return columns @ power(gram + _FAINTEST**2 * np.trace(gram) * np.eye(len(gram)), -0.5)
