"""The working space, where items are compared. It is fitted without labels.

Features are balanced and reduced, freed of each camera's bias, reweighted by self-training and
set on a sphere. docs/accuracy.md measures each step.
"""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

from reid_desktop.domain.arrays import Arrays, Floats, Ints, Matrix
from reid_desktop.learning.axes import principal_axes, unit
from reid_desktop.learning.ranking import TINY
from reid_desktop.learning.space.camera_bias import CameraBias
from reid_desktop.learning.space.whitening import mutual_neighbour_whitening

MAX_DIMENSIONS = 256
SAMPLE_ITEMS = 6000
SAMPLE_VALUES = 20_000_000
OUTLIER = 10
"""Items this many times the usual distance from the centre take no part in the fit."""
SOFTNESS = (0.3, 2.0)
"""From nearly the cosine to nearly Euclidean distance."""
RADIUS = 0.7
"""Items lie on a cap of a sphere, so that a cosine tells their lengths apart too."""

_FARTHEST = 1e6  # Keeps the square of any item's length within float32.


@dataclass(frozen=True)
class Reduction:
    """Gives each block of features the same weight, and keeps the principal axes."""

    mean: Floats
    scales: Floats
    axes: Floats

    @classmethod
    def fit(cls, features: Floats, blocks: tuple[int, ...], dimensions: int) -> Self:
        mean = features.mean(axis=0)
        parts = np.split(features - mean, np.cumsum(blocks)[:-1], axis=1)
        spreads = np.array([np.linalg.norm(part) for part in parts])
        spreads *= np.sqrt(len(blocks) / len(features))
        scales = np.repeat(1 / np.where(spreads > 0, spreads, 1), blocks)
        balanced = ((features - mean) * scales).astype(np.float32)
        return cls(mean, scales, principal_axes(balanced, dimensions))

    def apply(self, features: Floats) -> Floats:
        balanced = (features - self.mean) * self.scales
        points: Floats = balanced.clip(-_FARTHEST, _FARTHEST).astype(np.float32) @ self.axes
        return points


@dataclass(frozen=True)
class WorkingSpace:
    """What was fitted to a session's items, to place any item among them."""

    reduction: Reduction
    bias: CameraBias
    weights: Floats
    softness: Floats

    def project(self, features: Floats, cameras: Ints) -> Floats:
        """(m, D) features and (m,) camera codes -> (m, d) unit rows."""
        cap = unit(self.linear(features, cameras), self.softness.item()) * np.float32(RADIUS)
        return np.column_stack([cap, np.sqrt(1 - np.vecdot(cap, cap))])

    def linear(self, features: Floats, cameras: Ints) -> Floats:
        """(m, d − 1) centred points of mean square length 1: all but the last step."""
        return self.bias.remove(self.reduction.apply(features), cameras) @ self.weights

    def recentred(self, features: Matrix, cameras: Ints) -> Self:
        """The same axes and weights, for other items on other cameras."""
        sample, cameras = _sample(features, cameras)
        reduction = replace(self.reduction, mean=sample.mean(axis=0))
        bias, _ = CameraBias.fit(reduction.apply(sample), cameras)
        return replace(self, reduction=reduction, bias=bias)

    def to_arrays(self) -> Arrays:
        steps = vars(self.reduction) | vars(self.bias)
        return {**steps, "weights": self.weights, "softness": self.softness}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        def step(kind: Any) -> Any:
            return kind(*(arrays[field.name] for field in fields(kind)))

        weights, softness = arrays["weights"], arrays["softness"]
        return cls(step(Reduction), step(CameraBias), weights, softness)


def fit_space(
    features: Matrix, cameras: Ints, blocks: tuple[int, ...], dimensions: int = MAX_DIMENSIONS
) -> WorkingSpace:
    """Fit to (n, D) features and (n,) camera codes, where -1 is unknown."""
    sample, cameras = _sample(features, cameras)
    reduction = Reduction.fit(sample, blocks, dimensions - 1)
    points = reduction.apply(sample)
    bias, informative = CameraBias.fit(points, cameras)
    points = bias.remove(points, cameras)[informative]
    weights = mutual_neighbour_whitening(points, cameras[informative])
    weights /= np.linalg.norm(points @ weights) / len(points) ** 0.5 or 1
    return WorkingSpace(reduction, bias, weights, np.array([_softness(points @ weights)]))


def _sample(features: Matrix, cameras: Ints) -> tuple[Floats, Ints]:
    """Some items in float64, about as many from each camera, and their cameras."""
    size = min(len(cameras), SAMPLE_ITEMS, SAMPLE_VALUES // features.shape[1])
    turns = np.random.default_rng(0).random(len(cameras)) * np.bincount(cameras + 1)[cameras + 1]
    rows = np.sort(np.argpartition(turns, size - 1)[:size])
    sample = np.asarray(features[rows], np.float64)
    reach = np.abs(sample - np.median(sample[:: 1 + size // 100], axis=0)).mean(axis=1)
    is_usual = reach <= (OUTLIER * np.quantile(reach, 0.9) or np.inf)
    return sample[is_usual], cameras[rows][is_usual]


def _softness(points: Floats) -> float:
    """Where lengths vary much they tell as much as directions, so they are kept.

    They do among few dimensions, and where one person has so many images as to be the centre.
    """
    squares = np.vecdot(points, points)
    squares = squares.clip(max=np.quantile(squares, 0.95))
    variation = float(squares.var() / max(squares.mean() ** 2, TINY))
    return float(np.interp(variation, [0.25, 0.55], SOFTNESS))
