"""Removing what each camera adds to all its items: a shift, and a stretch of the main axes."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from reid_desktop.domain.arrays import Floats, Ints
from reid_desktop.learning.axes import power, unit

STRETCHED_AXES = 128
FEWEST_TO_STRETCH = 40
PRIOR_ITEMS = 100
"""A camera's covariance is blended with this many items' worth of the common one."""

TRIAL_ITEMS = 128
CLEARLY_BETTER = 0.02
"""The gain in cosine for which a weaker correction is preferred to a fuller one."""


class _Correction(NamedTuple):
    offset: Floats
    stretch: Floats | None = None

    def apply(self, points: Floats) -> Floats:
        corrected = points - self.offset
        if self.stretch is not None:
            corrected[:, :STRETCHED_AXES] = corrected[:, :STRETCHED_AXES] @ self.stretch
        return corrected


@dataclass(frozen=True)
class CameraBias:
    """Items with no camera count as one more camera."""

    cameras: Ints
    offsets: Floats
    """A row for each of `cameras`, then one for any other camera."""
    stretched: Ints
    stretches: Floats

    @classmethod
    def fit(cls, points: Floats, cameras: Ints) -> Self:
        """To (n, d) points along their principal axes, and (n,) camera codes."""
        codes, groups = np.unique(cameras, return_inverse=True)
        chosen = _choose(points, groups) if len(codes) > 1 else [_Correction(points.mean(axis=0))]
        offsets = np.array([correction.offset for correction in chosen])
        common = np.average(offsets, axis=0, weights=np.bincount(groups))
        stretches = {
            code: c.stretch for code, c in zip(codes, chosen, strict=True) if c.stretch is not None
        }
        side = min(points.shape[1], STRETCHED_AXES)
        return cls(
            codes,
            np.vstack([offsets, common], dtype=np.float32),
            np.array(list(stretches), codes.dtype),
            np.array(list(stretches.values()), np.float32).reshape(-1, side, side),
        )

    def remove(self, points: Floats, cameras: Ints) -> Floats:
        """(m, d) points and (m,) camera codes -> (m, d)."""
        slots = np.where(np.isin(cameras, self.cameras), self.cameras.searchsorted(cameras), -1)
        corrected: Floats = points - self.offsets[slots]
        for camera, stretch in zip(self.stretched, self.stretches, strict=True):
            seen = cameras == camera, slice(STRETCHED_AXES)
            corrected[seen] = corrected[seen] @ stretch
        return corrected


def _choose(points: Floats, groups: Ints) -> list[_Correction]:
    """For each camera, the fullest correction that does not estrange its items from the others'.

    The mean of a camera that saw one person is that person, so taking it away would erase them.
    """
    members = [np.flatnonzero(groups == group) for group in range(groups.max() + 1)]
    total = points.sum(axis=0)
    shifts = [
        _shifts(points[rows], (total - points[rows].sum(axis=0)) / (len(points) - len(rows)))
        for rows in members
    ]
    centred = points - np.array([options[0].offset for options in shifts])[groups]
    leading = centred[:, :STRETCHED_AXES]
    common, placed = leading.T @ leading / len(points), unit(centred)

    chosen = []
    for rows, options in zip(members, shifts, strict=True):
        if len(rows) >= FEWEST_TO_STRETCH:
            options.insert(0, options[0]._replace(stretch=_stretch(leading[rows], common)))
        tried = points[rows[:: 1 + len(rows) // TRIAL_ITEMS]]
        kinship = np.array([_kinship(option.apply(tried), placed, rows) for option in options])
        chosen.append(options[np.argmax(kinship >= kinship.max() - CLEARLY_BETTER)])
    return chosen


def _shifts(points: Floats, elsewhere: Floats) -> list[_Correction]:
    """From nearly the mean of a camera's own points, back to the mean of all the others."""
    fullest = (points.mean(axis=0) - elsewhere) * (1 - 1 / len(points))
    return [_Correction(elsewhere + share * fullest) for share in (1, 0.5, 0)]


def _stretch(centred: Floats, common: Floats) -> Floats:
    """Correlation alignment: whiten by the camera's covariance, then colour by the common one."""
    own = (centred.T @ centred + PRIOR_ITEMS * common) / (len(centred) + PRIOR_ITEMS)
    floor = np.eye(len(common)) * common.diagonal().mean() / 2
    return power(own + floor, -0.5) @ power(common + floor, 0.5)


def _kinship(points: Floats, everything: Floats, own_rows: Ints) -> float:
    """The mean cosine from these points to the nearest item of another camera."""
    cosines = unit(points) @ everything.T
    cosines[:, own_rows] = -1
    return float(cosines.max(axis=1).mean())
