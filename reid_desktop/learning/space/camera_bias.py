"""Removing what each camera adds to all its items: a shift, and a stretch of the main axes."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from reid_desktop.domain.arrays import Floats, Ints, Mask
from reid_desktop.learning.axes import power, unit

STRETCHED_AXES = 128
FEWEST_TO_STRETCH = 40
PRIOR_ITEMS = 100
"""A camera's covariance is blended with this many items' worth of the common one."""

NARROW = 0.65
"""A camera with less than this share of the usual variety may have seen only one or two people."""
TRIAL_ITEMS = 128
CLEARLY_BETTER = 0.02
"""The gain in cosine for which a weaker correction is preferred to a fuller one."""
NARROW_CAMERA_ITEMS = 3
"""How many items speak for a camera that saw only one or two people."""


class _Correction(NamedTuple):
    share: float
    """How much of the camera's own mean is taken for its bias."""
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
    def fit(cls, points: Floats, cameras: Ints) -> tuple[Self, Mask]:
        """To (n, d) points along their principal axes, and (n,) camera codes.

        Also returns which points to fit further steps to, so that one person does not sway them.
        """
        codes, groups = np.unique(cameras, return_inverse=True)
        members = [np.flatnonzero(groups == group) for group in range(len(codes))]
        chosen = _choose(points, members)
        informative = np.ones(len(points), np.bool_)
        for rows, correction in zip(members, chosen, strict=True):
            informative[rows[NARROW_CAMERA_ITEMS:]] = correction.share == 1

        offsets = np.array([correction.offset for correction in chosen])
        stretched = np.array([correction.stretch is not None for correction in chosen])
        stretches = [correction.stretch for correction in chosen if correction.stretch is not None]
        side = min(points.shape[1], STRETCHED_AXES)
        return cls(
            codes,
            np.vstack([offsets, offsets[groups[informative]].mean(axis=0)]),
            codes[stretched],
            np.array(stretches, np.float32).reshape(-1, side, side),
        ), informative

    def remove(self, points: Floats, cameras: Ints) -> Floats:
        """(m, d) points and (m,) camera codes -> (m, d)."""
        slots = np.where(np.isin(cameras, self.cameras), self.cameras.searchsorted(cameras), -1)
        corrected: Floats = points - self.offsets[slots]
        for camera, stretch in zip(self.stretched, self.stretches, strict=True):
            seen = cameras == camera, slice(STRETCHED_AXES)
            corrected[seen] = corrected[seen] @ stretch
        return corrected


def _choose(points: Floats, members: list[Ints]) -> list[_Correction]:
    """For each camera, the fullest correction that does not estrange its items from the others'.

    The mean of a camera that saw one person is that person, so taking it away would erase them.
    """
    means = np.array([points[rows].mean(axis=0) for rows in members])
    if len(members) == 1:
        return [_Correction(1, means[0])]
    centred = points.copy()
    for rows, mean in zip(members, means, strict=True):
        centred[rows] -= mean
    sizes = np.array([len(rows) for rows in members])
    variety = np.array([np.square(centred[rows]).sum() for rows in members]) / (sizes - 1).clip(1)
    # A camera's weight in what is common grows with its variety, and only slowly with its size.
    weight = sizes.clip(max=FEWEST_TO_STRETCH) * (variety + 1e-9)
    elsewhere = (weight @ means - weight[:, None] * means) / (weight.sum() - weight[:, None])
    usual = weight @ variety / weight.sum()
    biases = _shrunk(means - elsewhere, usual / sizes, weight) * (sizes > 1)[:, None]
    leading = centred[:, :STRETCHED_AXES]
    common, placed = leading.T @ leading / len(points), unit(centred)

    chosen = []
    for rows, origin, bias, own in zip(members, elsewhere, biases, variety, strict=True):
        options = [
            _Correction(share, (origin + share * bias).astype(np.float32)) for share in (1, 0.5, 0)
        ]
        if len(rows) >= FEWEST_TO_STRETCH:
            options.insert(0, options[0]._replace(stretch=_stretch(leading[rows], common)))
        if own < NARROW * usual:
            # Taken in order of length, so that the order of import plays no part.
            by_length = rows[np.argsort(np.vecdot(centred[rows], centred[rows]))]
            tried = points[by_length[:: 1 + len(rows) // TRIAL_ITEMS]]
            cosines = [_nearest_cross_camera_cosine(o.apply(tried), placed, rows) for o in options]
            options = options[np.argmax(np.array(cosines) >= max(cosines) - CLEARLY_BETTER) :]
        chosen.append(options[0])
    return chosen


def _shrunk(shifts: Floats, noise: Floats, weight: Floats) -> Floats:
    """(c, d) shifts of the cameras' means, less what their (c,) sampling noise explains."""
    signal = max(weight @ (np.vecdot(shifts, shifts) - noise) / weight.sum(), 0) + 1e-9
    shrunk: Floats = shifts * (signal / (signal + noise))[:, None]
    return shrunk


def _stretch(centred: Floats, common: Floats) -> Floats:
    """Correlation alignment: whiten by the camera's covariance, then colour by the common one."""
    own = (centred.T @ centred + PRIOR_ITEMS * common) / (len(centred) + PRIOR_ITEMS)
    floor = np.eye(len(common)) * common.diagonal().mean() / 2
    return power(own + floor, -0.5) @ power(common + floor, 0.5)


def _nearest_cross_camera_cosine(points: Floats, everything: Floats, own_rows: Ints) -> float:
    """The mean cosine from these points to the nearest item of another camera."""
    cosines = unit(points) @ everything.T
    cosines[:, own_rows] = -1
    return float(cosines.max(axis=1).mean())
