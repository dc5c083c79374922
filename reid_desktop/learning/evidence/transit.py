"""Transit times: how much likelier a gap in time is for one individual than for any two tracks.

Each route, an ordered pair of cameras, has a histogram of the gaps between likely matches. Its
bins are the quantiles of the gaps between any two tracks, so chance fills them evenly whatever the
time scale, and a count is a likelihood ratio. A wrong clock only moves the peak.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from reid_desktop.domain.arrays import Floats, Ints, Mask

MAX_CAMERAS = 1000
"""The cameras beyond the busiest count as unknown."""
MAX_ROUTES = 1024
"""The routes beyond the best travelled share the two pooled histograms."""
SAME_CAMERA, OTHER_CAMERA = POOLED = 0, 1
MAX_BINS, ALL_BINS = 4096, 2**19
WIDTHS = 3, 9, 33, 129, 513
"""Of the smoothing kernels, in bins. Held-out pairs choose their blend."""
FLOOR = 0.1
"""The least likelihood ratio, so that an unusual time rules nobody out."""
PRIOR_PAIRS = 3.0
STRIPES = 32
"""Pairs are held out by stripes of time, since those of one individual repeat one another."""
PEAKS, PEAK_TRACKS = 24, 8

_SAMPLE = 256
_DITHER = 0.05
_REACH = 4e9
"""Seconds. Gaps are clipped to this, so that all the routes' bins fit on one axis."""


class Timeline(NamedTuple):
    """Where and when each of t tracks was seen."""

    cameras: Ints
    """Numbered from 1, with 0 for unknown."""
    middles: Floats
    """Seconds; NaN where unknown."""
    halves: Floats
    """Half of each track's duration."""

    @classmethod
    def of(cls, cameras: Ints, times: Floats, tracks: Ints) -> Self:
        """From the (n,) camera codes, seconds and tracks of items."""
        count = int(tracks.max()) + 1
        starts, ends, codes = np.full(count, np.nan), np.full(count, np.nan), np.empty(count, int)
        np.fmin.at(starts, tracks, times)
        np.fmax.at(ends, tracks, times)
        codes[tracks] = cameras + 1
        sizes = np.bincount(codes)
        codes[np.isin(codes, np.argsort(-sizes, kind="stable")[MAX_CAMERAS:])] = 0
        codes = np.unique(np.r_[0, codes], return_inverse=True)[1][1:]
        # Equal times, as dates alone give, would all fall into one bin.
        dither = np.random.default_rng(0).uniform(-_DITHER, _DITHER, count)
        return cls(codes, (starts + ends) / 2 + dither, (ends - starts) / 2)

    def tells_tracks_apart(self) -> bool:
        """Whether two tracks have different times."""
        known = self.middles[np.isfinite(self.middles)]
        return len(known) > 1 and bool(np.ptp(known) > 2 * _DITHER)

    def same_camera(self, first: Ints, second: Ints) -> Mask:
        cameras = self.cameras[first]
        same: Mask = np.where(cameras, cameras, -1) == self.cameras[second]
        return same

    def gaps(self, first: Ints, second: Ints) -> Floats:
        """Seconds from leaving one to entering the other; negative if `second` came first."""
        apart = self.middles[second] - self.middles[first]
        idle = np.abs(apart)
        idle = np.maximum(idle - self.halves[first] - self.halves[second], idle / 100)
        gaps: Floats = np.copysign(np.minimum(idle, _REACH), apart)
        return gaps


class Pairs(NamedTuple):
    """m pairs of tracks that are, or may be, one individual."""

    first: Ints
    second: Ints
    weights: Floats

    @classmethod
    def of(cls, ends: ArrayLike, weight: float = 1.0) -> Self:
        """From (m, 2) tracks."""
        first, second = np.array(ends, np.int32).reshape(-1, 2).T.copy()
        return cls(first, second, np.full(len(first), weight, np.float32))

    def joined(self, other: "Pairs") -> "Pairs":
        return Pairs._make(map(np.concatenate, zip(self, other, strict=True)))

    def timed(self, timeline: Timeline) -> "Pairs":
        """Those with a gap, each in both directions."""
        known = np.isfinite(timeline.gaps(self.first, self.second)) & (self.first != self.second)
        first, second, weights = (column[known] for column in self)
        return Pairs(first, second, weights).joined(Pairs(second, first, weights))


@dataclass(frozen=True)
class Transit:
    timeline: Timeline
    routes: Ints
    """(cameras, cameras): each route's histogram, of r."""
    edges: Floats
    """(r, bins): the gap at which each bin starts."""
    log_ratios: Floats
    """(r, bins)."""

    @classmethod
    def fit(cls, timeline: Timeline, pairs: Pairs) -> Self:
        timed = np.flatnonzero(np.isfinite(timeline.middles))
        timed = timed[np.lexsort((timeline.middles[timed], timeline.cameras[timed]))]
        sizes = np.bincount(timeline.cameras[timed], minlength=timeline.cameras.max() + 1)
        travelled = np.where(np.outer(sizes, sizes) > 1, 0.0, -np.inf)
        first, second, weights = pairs.timed(timeline)
        np.add.at(travelled, (timeline.cameras[first], timeline.cameras[second]), weights)
        best = np.argsort(-travelled, axis=None, kind="stable")[:MAX_ROUTES]
        origins, goals = np.divmod(best[np.isfinite(travelled.flat[best])], len(sizes))
        routes = np.where(np.eye(len(sizes)), SAME_CAMERA, OTHER_CAMERA).astype(np.int16)
        routes[origins, goals] = len(POOLED) + np.arange(len(origins))

        on_camera = np.split(timed, np.cumsum(sizes)[:-1])
        random = np.random.default_rng(0)
        anyone, other = random.choice(timed, (2, _SAMPLE**2))
        cameras = timeline.cameras[anyone]
        beside = timed[(np.cumsum(sizes) - sizes)[cameras] + random.integers(sizes[cameras])]
        chance = [timeline.gaps(anyone, beside), timeline.gaps(anyone, other)]
        bins = int(np.clip(4 * sizes.max(), 64, min(MAX_BINS, ALL_BINS // (len(origins) + 2))))
        edges = [_quantiles(gaps, bins) for gaps in chance] + [
            _quantiles(timeline.gaps(_some(on_camera[a])[:, None], _some(on_camera[b], 1)), bins)
            for a, b in zip(origins, goals, strict=True)
        ]
        return cls(timeline, routes, np.array(edges), np.empty(0)).refitted(pairs)

    def refitted(self, pairs: Pairs) -> Self:
        """The same routes and bins, filled from these pairs."""
        first, second, weights = pairs.timed(self.timeline)
        gaps, cameras = self.timeline.gaps(first, second), self.timeline.cameras
        routes = self.routes[cameras[first], cameras[second]]
        pools = np.where(cameras[first] == cameras[second], SAME_CAMERA, OTHER_CAMERA)
        earlier = self.timeline.middles[np.minimum(first, second)]
        folds = np.argsort(np.argsort(earlier)) * STRIPES // max(len(earlier), 1) % 2
        pool_of = np.full(len(self.edges), OTHER_CAMERA)
        pool_of[self.routes.diagonal()] = pool_of[SAME_CAMERA] = SAME_CAMERA
        own, pooled = self._bins(routes, gaps), self._bins(pools, gaps)
        counted = np.r_[pooled, np.where(own == pooled, -1, own)]
        counts = np.zeros((2, self.edges.size + 1), np.float32)
        np.add.at(counts, (np.tile(folds, 2), counted), np.tile(weights, 2))
        counts = counts[:, :-1].reshape(2, *self.edges.shape)

        smoothed = np.array([_smoothed(counts, width) for width in WIDTHS])
        middles = (self.edges + np.c_[self.edges[:, 1:], self.edges[:, -1]]) / 2
        in_pool = self._bins(pool_of[:, None], middles)
        held_out = _estimates(smoothed, in_pool).reshape(-1, 2, self.edges.size)[:, 1 - folds, own]
        blends = np.array([_blend(held_out[:, pools == p], weights[pools == p]) for p in POOLED])
        estimates = _estimates(smoothed.sum(axis=1, keepdims=True), in_pool)[:, 0]
        ratios = np.einsum("rk,krb->rb", blends[pool_of], estimates)
        return replace(self, log_ratios=np.log(FLOOR + (1 - FLOOR) * ratios, dtype=np.float32))

    def evidence(self, first: Ints, second: Ints) -> Floats:
        """Log likelihood ratios for tracks that broadcast together; 0 where a time is unknown."""
        cameras, gaps = self.timeline.cameras, self.timeline.gaps(first, second)
        bins = self._bins(self.routes[cameras[first], cameras[second]], gaps)
        return np.where(np.isnan(gaps), np.float32(0), self.log_ratios.ravel()[bins])

    def usual_evidence(self, camera: int) -> Floats:
        """(cameras,): what most tracks on each have, for one on this camera. 0 for the unknown."""
        evidence: Floats = self._medians[self.routes[camera]]
        evidence[0] = 0
        return evidence

    def expected(self, tracks: Ints) -> Ints:
        """(m,) tracks -> (m, PEAKS · PEAK_TRACKS) others, seen where and when they would be."""
        (goals, gaps), (order, keys) = self._peaks, self._by_camera_and_time
        cameras, middles = self.timeline.cameras[tracks], self.timeline.middles[tracks]
        gaps = gaps[cameras] + np.sign(gaps[cameras]) * 2 * self.timeline.halves[tracks, None]
        places = keys.searchsorted(_keys(goals[cameras], middles[:, None] + gaps))
        around = places[..., None] + np.arange(PEAK_TRACKS) - PEAK_TRACKS // 2
        return order.take(around.reshape(len(tracks), -1), mode="clip")

    def _bins(self, routes: Ints, gaps: Floats) -> Ints:
        """Places in the flattened histograms."""
        return self._axis.searchsorted(_keys(routes, gaps), "right") - 1

    @cached_property
    def _medians(self) -> Floats:
        medians: Floats = np.median(self.log_ratios[:, ::16], axis=1)
        return medians

    @cached_property
    def _axis(self) -> Floats:
        edges = self.edges.copy()
        edges[:, 0] = -_REACH
        return _keys(np.arange(len(edges))[:, None], edges).ravel()

    @cached_property
    def _by_camera_and_time(self) -> tuple[Ints, Floats]:
        keys = _keys(self.timeline.cameras, self.timeline.middles)
        order = np.argsort(keys, kind="stable")
        return order, keys[order]

    @cached_property
    def _peaks(self) -> tuple[Ints, Floats]:
        """From each camera, (cameras, PEAKS) goals and gaps, about `PEAK_TRACKS` tracks apart."""
        bins, sizes = self.edges.shape[1], np.bincount(self.timeline.cameras)
        goals, gaps = np.zeros((len(sizes), PEAKS), int), np.zeros((len(sizes), PEAKS))
        steps = (bins * PEAK_TRACKS / sizes.clip(1)).clip(1, bins).astype(int)
        for camera, routes in enumerate(self.routes):
            near = np.union1d(np.flatnonzero(routes >= len(POOLED)), camera)
            places = [_local_peaks(self.log_ratios[routes[goal]], steps[goal]) for goal in near]
            goal, place = near.repeat(list(map(len, places))), np.concatenate(places)
            best = np.resize(np.argsort(-self.log_ratios[routes[goal], place])[:PEAKS], PEAKS)
            goals[camera], gaps[camera] = goal[best], self.edges[routes[goal[best]], place[best]]
        return goals, gaps


def _local_peaks(values: Floats, step: int) -> Ints:
    """The place of the highest of each `step` values."""
    starts = np.arange(0, len(values), step)
    runs = values.take(starts[:, None] + np.arange(step), mode="clip")
    places: Ints = starts + runs.argmax(axis=1)
    return places


def _keys(groups: Ints, seconds: Floats) -> Floats:
    """Numbers that sort by group and then by time."""
    return groups * (4 * _REACH) + seconds


def _some(tracks: Ints, seed: int = 0) -> Ints:
    """A sample, spread evenly over these tracks."""
    if len(tracks) <= _SAMPLE:
        return tracks
    places = np.arange(_SAMPLE) + np.random.default_rng(seed).random(_SAMPLE)
    sample: Ints = tracks[(places * len(tracks) / _SAMPLE).astype(int)]
    return sample


def _quantiles(gaps: Floats, bins: int) -> Floats:
    gaps = np.sort(gaps[gaps != 0]) if gaps.any() else np.zeros(1)  # 0 is a track with itself.
    return np.interp(np.arange(bins) * len(gaps) / bins, np.arange(len(gaps)), gaps)


def _smoothed(counts: Floats, width: int) -> Floats:
    """Along the last axis, by a triangular kernel."""
    from scipy.ndimage import uniform_filter1d

    return uniform_filter1d(uniform_filter1d(counts, width), width).clip(0)


def _estimates(smoothed: Floats, in_pool: Ints) -> Floats:
    """(k, f, r, bins) smoothed counts -> (2k + 1, f, r, bins) likelihood ratios.

    They are each route's own, its pool's, and chance. A route with few pairs leans on its pool.
    """
    bins = smoothed.shape[-1]
    totals = smoothed.sum(axis=-1, keepdims=True)
    plain = (smoothed * bins + PRIOR_PAIRS) / (totals + PRIOR_PAIRS)
    pooled = plain.reshape(*plain.shape[:2], -1)[..., in_pool]
    pooled /= pooled.mean(axis=-1, keepdims=True)
    own = (smoothed * bins + PRIOR_PAIRS * pooled) / (totals + PRIOR_PAIRS)
    return np.concatenate([own, pooled, np.ones_like(own[:1])])


def _blend(ratios: Floats, weights: Floats) -> Floats:
    """The (k,) mixture of (k, m) ratios that makes m weighted pairs likeliest, found by EM."""
    shares = np.full(len(ratios), 1 / len(ratios), np.float32)
    for _ in range(20):
        claimed = shares * (ratios @ (weights / (shares @ ratios))) + PRIOR_PAIRS / len(ratios)
        shares = claimed / claimed.sum()
    return shares
