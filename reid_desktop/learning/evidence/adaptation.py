"""What the ranker knows of a session's items before any verdict. `adapting` works it out."""

from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist
from typing import Self

import numpy as np

from reid_desktop.domain.arrays import Arrays, Floats, Ints
from reid_desktop.learning.evidence.graph import Graph
from reid_desktop.learning.evidence.transit import Pairs, Timeline, Transit

ODDS_PER_DEVIATION = 3.0
"""Puts a cosine, in deviations of strangers' cosines, on the scale of log odds."""
LEAST_DEVIATION = 0.02


@dataclass(frozen=True)
class Adaptation:
    """For n items in t tracks. An item without a track has one to itself."""

    discriminant: Floats
    """(D, a): from the wide space to the adapted one."""
    vectors: Floats
    """(n, a) unit rows."""
    deviation: float
    """Of the cosines between strangers."""
    to_working: Floats
    """(a, d): the linear map that comes nearest to the centred working vectors."""
    from_working: Floats
    """(d, a): the same, the other way."""
    centre: Floats
    """(d,) mean of the working vectors."""
    typical_length: float
    """Of a centred working vector; 0 where lengths hardly vary, and so tell nothing."""
    tracks: Ints
    """(n,) numbered from 0 in order of first appearance."""
    timeline: Timeline
    graph: Graph
    smoothed: Floats
    """(t, a) unit rows in float16: each track joined by those that it is linked to."""
    density: float
    """From 0, where individuals seem to have an image or two each, to 1, where they have many."""
    training: float
    """From 0 to 1: how much the space was trained on confirmed identities."""
    pairs: Pairs
    """Likely matches by looks alone, from which the transit times were learned."""
    transit: Transit | None

    @cached_property
    def chance(self) -> float:
        """In deviations: how like an item its fifth nearest stranger is."""
        return chance_deviations(5, len(self.graph.degrees))

    @cached_property
    def usual_best(self) -> float:
        """The score of a typical track's best neighbour."""
        return float(np.median(self.graph.scores[:: 1 + len(self.graph.scores) // 4000, 0]))

    @cached_property
    def separation(self) -> float:
        """From 0 to 1: how far the best neighbours stand above chance, and so must be matches."""
        lead = self.usual_best / ODDS_PER_DEVIATION - self.chance
        return float(np.interp(lead, [1.5, 3.5], [0, 1]))

    @cached_property
    def link_trust(self) -> float:
        """From 1 to 2.5: links are surer where times have chosen them, or trained looks."""
        if not self.transit or not len(self.pairs.first):
            return 1 + self.training
        some = slice(None, None, 1 + len(self.pairs.first) // 2000)
        evidence = self.transit.evidence(self.pairs.first[some], self.pairs.second[some])
        return float(np.interp(evidence.mean(), [0.5, 2.5], [1 + self.training, 2.5]))

    @cached_property
    def standing(self) -> Floats:
        """(n, 2): each item's hubness, and the logarithm of its degree."""
        standing: Floats = np.c_[self.graph.hubness, np.log(self.graph.degrees)][self.tracks]
        return standing

    @cached_property
    def cameras(self) -> Ints:
        """(n,) as the timeline has them; but 0 for an item that lacks the time that others have."""
        is_untimed = np.isnan(self.timeline.middles) & (self.transit is not None)
        return np.where(is_untimed, 0, self.timeline.cameras)[self.tracks]

    @cached_property
    def camera_count(self) -> int:
        return int(self.timeline.cameras.max()) + 1

    def rows_of(self, tracks: Ints) -> Ints:
        """All the items of these tracks."""
        if len(self.tracks) == len(self.graph.degrees):
            return tracks
        rows, starts = self._by_track
        sizes = starts[tracks + 1] - starts[tracks]
        shifts = starts[tracks] - (np.cumsum(sizes) - sizes)
        found: Ints = rows[shifts.repeat(sizes) + np.arange(sizes.sum())]
        return found

    def first_rows(self, tracks: Ints) -> Ints:
        if len(self.tracks) == len(self.graph.degrees):
            return tracks
        rows, starts = self._by_track
        return rows[starts[tracks]]

    @cached_property
    def _by_track(self) -> tuple[Ints, Ints]:
        starts = np.r_[0, np.cumsum(np.bincount(self.tracks))]
        return np.argsort(self.tracks, kind="stable"), starts

    def to_arrays(self) -> Arrays:
        arrays = {name: np.asarray(getattr(self, name)) for name in (*_ARRAYS, *_NUMBERS)}
        arrays |= self.timeline._asdict() | self.graph._asdict() | self.pairs._asdict()
        if self.transit:
            arrays |= {name: getattr(self.transit, name) for name in _TRANSIT}
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        def some(names: tuple[str, ...]) -> list[Floats]:
            return [np.asarray(arrays[name]) for name in names]  # A memmap is slow to index.

        timeline = Timeline._make(some(Timeline._fields))
        return cls(
            **dict(zip(_ARRAYS, some(_ARRAYS), strict=True)),  # type: ignore[arg-type]
            **{name: float(arrays[name]) for name in _NUMBERS},  # type: ignore[arg-type]
            timeline=timeline,
            graph=Graph._make(some(Graph._fields)),
            pairs=Pairs._make(some(Pairs._fields)),
            transit=Transit(timeline, *some(_TRANSIT)) if "routes" in arrays else None,  # type: ignore[arg-type]
        )


_ARRAYS = "discriminant", "vectors", "to_working", "from_working", "centre", "tracks", "smoothed"
_NUMBERS = "deviation", "typical_length", "density", "training"
_TRANSIT = "routes", "edges", "log_ratios"


def chance_deviations(rank: int, among: int) -> float:
    """How far above their mean the `rank`-th highest of so many normal values usually lies."""
    return -NormalDist().inv_cdf(min((rank - 0.4) / among, 0.5))


def own_tracks(codes: Ints) -> Ints:
    """(n,) tracks numbered in order of first appearance, from codes in which -1 is no track."""
    firsts, tracked = np.arange(len(codes)), np.flatnonzero(codes != -1)
    _, starts, numbers = np.unique(codes[tracked], return_index=True, return_inverse=True)
    firsts[tracked] = tracked[starts][numbers]
    tracks: Ints = np.cumsum(firsts == np.arange(len(codes)), dtype=np.int32)[firsts] - 1
    return tracks
