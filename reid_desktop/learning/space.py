"""The working space: features balanced, reduced, freed of each camera's bias, at unit length."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from reid_desktop.domain.arrays import Arrays, Floats, Ints, Matrix

MAX_DIMENSIONS = 256
_SAMPLE = 2000


@dataclass(frozen=True)
class WorkingSpace:
    """What was fitted to a session's items, to place any item among them."""

    mean: Floats
    scales: Floats
    axes: Floats
    offsets: Floats
    lift: Floats

    def project(self, features: Floats, cameras: Ints) -> Floats:
        """(m, D) features and (m,) camera codes -> (m, d) unit rows."""
        points = ((features - self.mean) * self.scales).astype(np.float32) @ self.axes
        points -= self.offsets[np.where(cameras < len(self.offsets) - 1, cameras, -1)]
        points = np.hstack([points, np.full((len(points), 1), self.lift)])
        unit: Floats = points / np.linalg.norm(points, axis=1, keepdims=True)
        return unit.astype(np.float32)

    def to_arrays(self) -> Arrays:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(**{field.name: arrays[field.name] for field in fields(cls)})


def fit_space(features: Matrix, cameras: Ints, blocks: tuple[int, ...]) -> WorkingSpace:
    """Fit to (n, D) features and (n,) camera codes, where -1 is unknown."""
    count = features.shape[0]
    rows = np.sort(np.random.default_rng(0).choice(count, min(count, _SAMPLE), replace=False))
    sample = np.asarray(features[rows], np.float64)
    mean = sample.mean(0)
    sample -= mean
    parts = np.split(sample, np.cumsum(blocks)[:-1], axis=1)
    spreads = [np.linalg.norm(part) * np.sqrt(len(blocks) / len(rows)) or 1.0 for part in parts]
    scales = np.repeat(1 / np.array(spreads), blocks)
    points = (sample * scales).astype(np.float32)
    axes = np.linalg.svd(points, full_matrices=False)[2][: MAX_DIMENSIONS - 1].T
    offsets = np.zeros((cameras.max() + 2, axes.shape[1]), np.float32)
    for camera in np.unique(cameras[rows][cameras[rows] >= 0]):
        seen = points[cameras[rows] == camera] @ axes
        if len(seen) >= 30:
            offsets[camera] = seen.sum(0) / (len(seen) + 20)
    lift = np.array([0.05 if min(axes.shape) > 16 else 3.0])
    return WorkingSpace(mean, scales, np.ascontiguousarray(axes), offsets, lift)
