"""Adapting to a session's items without labels.

Tracks that are mutual neighbours, by looks and time together, stand in for matches. A discriminant
fitted to them finds better neighbours, and those a better discriminant.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh
from scipy.sparse import csr_array

from reid_desktop.domain.arrays import Floats, Ints
from reid_desktop.domain.progress import Progress
from reid_desktop.learning.axes import unit
from reid_desktop.learning.evidence.adaptation import (
    LEAST_DEVIATION,
    ODDS_PER_DEVIATION,
    Adaptation,
    chance_deviations,
)
from reid_desktop.learning.evidence.graph import NEIGHBOURS, Graph, Neighbours
from reid_desktop.learning.evidence.neighbours import nearest, nearest_in_blocks, products
from reid_desktop.learning.evidence.transit import Pairs, Timeline, Transit

FIRST_DIMENSIONS, DIMENSIONS = 256, 128
ROUNDS = 2
CORE = 20_000
"""The discriminant is fitted to at most this many tracks: some, and their neighbours."""
CANDIDATES = 96
"""The nearest by looks, among which time and camera choose a track's neighbours."""
SAME_CAMERA = 2.5
"""Log odds against a neighbour on the same camera, where strangers share light and background."""
TIME_WEIGHT = 1.5
SHRINKAGE, SHRINKAGE_OF_FEW = 0.35, 2.0
"""The second is multiplied by the dimensions a track."""
LENDING = 3.0
"""How much a track takes on of the looks of those that it is linked to."""
PAIRED, PAIR_WEIGHT = 5, 1 / 8
"""Mutual neighbours this near teach the transit times, each worth this share of a match."""
SPARSE, DENSE = 0.3, 0.75
"""By how many deviations the third to eighth neighbours beat chance, at density 0 and 1."""
VARIED_LENGTHS = 0.15
"""Lengths vary more among few dimensions, and where one individual is most of the items."""
ENOUGH_IDENTITIES = 256
TRAINED_SHRINKAGE = 0.8
"""Added with that many, since a trained space is the better one to lean towards."""

_BLOCK = 2048


class Items(NamedTuple):
    """What there is to adapt to, for n items."""

    wide: Callable[[Ints], Floats]
    """From rows to their (m, D) centred vectors, leading axes first. All may not fit in memory."""
    working: Floats
    cameras: Ints
    times: Floats
    """Seconds; NaN where unknown, or not to be used."""
    tracks: Ints
    """From `own_tracks`."""
    identities: int = 0
    """How many confirmed identities the wide space was trained on."""


def adapt(items: Items, progress: Progress, rounds: int = ROUNDS) -> Adaptation:
    timeline = Timeline.of(items.cameras, items.times, items.tracks)
    density, core = _survey(_by_track(items.working, items.tracks))
    rows = np.flatnonzero(np.isin(items.tracks, core))
    wide = _by_track(_mapped(items, rows, None, progress), core.searchsorted(items.tracks[rows]))
    local = Timeline._make(column[core] for column in timeline)
    training = min(items.identities / ENOUGH_IDENTITIES, 1.0)
    shrinkage = SHRINKAGE + SHRINKAGE_OF_FEW * wide.shape[1] / len(wide)
    shrinkage += TRAINED_SHRINKAGE * training
    discriminant, pairs = _self_trained(wide, local, shrinkage, rounds, progress)
    del wide

    vectors = _mapped(items, np.arange(len(items.tracks)), discriminant, progress)
    transit = _transit(timeline, Pairs(core[pairs.first], core[pairs.second], pairs.weights))
    points = _by_track(vectors, items.tracks)
    deviation = _deviation(points)
    neighbours, pairs = _search(points, deviation, timeline, transit, progress)
    graph = Graph.of(neighbours)
    sample = slice(None, None, 1 + len(vectors) // 8000)
    centre = items.working[sample].mean(axis=0)
    centred = items.working[sample] - centre
    lengths = np.linalg.norm(centred, axis=1)
    return Adaptation(
        discriminant,
        vectors,
        deviation,
        _linear_map(vectors[sample], centred),
        _linear_map(centred, vectors[sample]),
        centre,
        float(lengths.mean()) if lengths.std() > VARIED_LENGTHS * lengths.mean() else 0.0,
        items.tracks,
        timeline,
        graph,
        _smoothed(points, graph),
        density,
        training,
        pairs,
        transit and transit.refitted(pairs),
    )


def sketch(working: Floats, cameras: Ints, tracks: Ints) -> Adaptation:
    """To review with while a large gallery is adapted: the leading working axes, and no links."""
    sample = working[:: 1 + len(working) // 8000]
    centre, axes = sample.mean(axis=0), np.eye(working.shape[1], dtype=np.float32)[:, :DIMENSIONS]
    vectors = np.empty((len(working), axes.shape[1]), np.float32)
    for first in range(0, len(working), _BLOCK):
        some = slice(first, first + _BLOCK)
        vectors[some] = unit((working[some] - centre)[:, :DIMENSIONS])
    timeline = Timeline.of(cameras, np.full(len(cameras), np.nan), tracks)
    alone = np.arange(len(timeline.cameras), dtype=np.int32)[:, None]
    graph = Graph.of(Neighbours(alone, np.zeros(alone.shape, np.float32)))
    length = float(np.linalg.norm(sample - centre, axis=1).mean())
    return Adaptation(
        axes, vectors, _deviation(vectors), axes.T * length, axes / length, centre, 0.0,
        tracks, timeline, graph, _smoothed(_by_track(vectors, tracks), graph), 0.0,
        0.0, Pairs.of([]), None,
    )  # fmt: skip


def extend(earlier: Adaptation, items: Items, progress: Progress) -> Adaptation:
    """Place a few more items among the earlier ones, which keep their tracks and their vectors."""
    known, known_tracks = len(earlier.tracks), len(earlier.graph.degrees)
    new = np.arange(known, len(items.tracks))
    new_tracks = known_tracks + np.unique(items.tracks[new], return_inverse=True)[1]
    tracks = np.r_[earlier.tracks, new_tracks].astype(np.int32)
    vectors = np.vstack([earlier.vectors, _mapped(items, new, earlier.discriminant, progress)])
    timeline = Timeline.of(items.cameras, items.times, tracks)
    transit = _transit(timeline, earlier.pairs)
    points = _by_track(vectors, tracks)
    found, _ = _search(points, earlier.deviation, timeline, transit, progress, known_tracks)
    graph = Graph.of(Neighbours(*earlier.graph[:2]).with_newcomers(found))
    return replace(
        earlier,
        vectors=vectors,
        tracks=tracks,
        timeline=timeline,
        graph=graph,
        smoothed=_smoothed(points, graph),
        transit=transit,
    )


def _survey(working: Floats) -> tuple[float, Ints]:
    """The density of (t, d) unit vectors, and which of them are the core, ascending."""
    size = len(working)
    seeds = np.random.default_rng(0).permutation(size)[: CORE // NEIGHBOURS]
    cosines, found = nearest(working[seeds], working, NEIGHBOURS)
    core = np.arange(size) if size <= CORE else np.unique(found)
    if size < NEIGHBOURS:
        return 0.0, core
    strangers = working[seeds] @ working[:: 1 + size // 2000].T
    near = (cosines[:, 3:9] - strangers.mean()) / max(strangers.std(), LEAST_DEVIATION / 10)
    excess = np.median(near - [chance_deviations(rank, size) for rank in range(3, 9)])
    return float(np.interp(excess, [SPARSE, DENSE], [0, 1])), core


def _self_trained(
    wide: Floats, timeline: Timeline, shrinkage: float, rounds: int, progress: Progress
) -> tuple[Floats, Pairs]:
    """The discriminant of (t, D) unit vectors, and the likely matches that its last round had."""
    points, cameras = unit(wide[:, :FIRST_DIMENSIONS]), timeline.cameras
    total = (wide.T @ wide).astype(np.float64)
    for remaining in reversed(range(rounds)):
        # Pairs by looks alone, so that time does not confirm itself.
        nearby = list(nearest_in_blocks(points, CANDIDATES, progress))
        pairs = _likely_matches([_closest(points, *block, cameras) for block in nearby], cameras)
        transit, deviation = _transit(timeline, pairs), _deviation(points)
        scored = [_scored(points, *block, deviation, timeline, transit) for block in nearby]
        graph = Graph.of(Neighbours.stacked(scored))
        across = cameras[:, None] != cameras[graph.neighbours]
        links = _matrix(graph, np.sqrt(graph.links) * across + graph.links / 10)
        discriminant = _discriminant(wide, total, links, shrinkage)
        if remaining:
            points = unit(wide @ discriminant)
            graph = Graph.of(_search(points, _deviation(points), timeline, transit, progress)[0])
            points = _smoothed(points, graph).astype(np.float32)
    return discriminant, pairs


def _discriminant(wide: Floats, total: Floats, links: csr_array, shrinkage: float) -> Floats:
    """The (D, ≤128) map that keeps linked tracks together and all others apart."""
    size, width = wide.shape
    within = wide.T @ (wide * links.sum(axis=1)[:, None] - links @ wide)
    within = within / max(np.trace(within), 1e-9) + shrinkage / width * np.eye(width)
    kept = max(width - DIMENSIONS, 0), width - 1
    ratios, axes = eigh(total / size, within / (1 + shrinkage), subset_by_index=kept)
    mapping: Floats = axes * np.sqrt(ratios.clip(0) / (1 + ratios))
    return np.ascontiguousarray(mapping, np.float32)


def _search(
    points: Floats,
    deviation: float,
    timeline: Timeline,
    transit: Transit | None,
    progress: Progress,
    first: int = 0,
) -> tuple[Neighbours, Pairs]:
    """The neighbours of the tracks from `first` on and, if that is all, the likely matches."""
    scored, closest = [], []
    for block in nearest_in_blocks(points, CANDIDATES, progress, first):
        scored.append(_scored(points, *block, deviation, timeline, transit))
        if transit and not first:
            closest.append(_closest(points, *block, timeline.cameras))
    return Neighbours.stacked(scored), _likely_matches(closest, timeline.cameras)


def _scored(
    points: Floats,
    own: Ints,
    others: Ints,
    deviation: float,
    timeline: Timeline,
    transit: Transit | None,
) -> Neighbours:
    """The best neighbours of (m,) tracks, among (m, c) others and those that time suggests."""
    if transit:
        others = np.hstack([others, transit.expected(own)])
    scores = products(points, own, others) * np.float32(ODDS_PER_DEVIATION / deviation)
    scores -= np.float32(SAME_CAMERA) * timeline.same_camera(own[:, None], others)
    if transit:
        scores += np.float32(TIME_WEIGHT) * transit.evidence(own[:, None], others)
    return Neighbours.best(own, others, scores, NEIGHBOURS)


def _closest(points: Floats, own: Ints, others: Ints, cameras: Ints) -> list[Neighbours]:
    """By looks alone: the closest of all, and the closest on other cameras."""
    cosines = products(points, own, others)
    elsewhere = np.where(cameras[own, None] == cameras[others], -np.inf, cosines)
    return [Neighbours.best(own, others, scores, PAIRED) for scores in (cosines, elsewhere)]


def _likely_matches(closest: list[list[Neighbours]], cameras: Ints) -> Pairs:
    pairs = Pairs.of([])
    for parts, is_across in zip(zip(*closest, strict=True), (False, True), strict=False):
        neighbours = Neighbours.stacked(list(parts))
        first, column = np.nonzero(neighbours.returned(np.ones_like(neighbours.scores)))
        second = neighbours.tracks[first, column]
        kept = (first < second) & ((cameras[first] != cameras[second]) == is_across)
        pairs = pairs.joined(Pairs.of(np.c_[first, second][kept], PAIR_WEIGHT))
    return pairs


def _transit(timeline: Timeline, pairs: Pairs) -> Transit | None:
    return Transit.fit(timeline, pairs) if timeline.tells_tracks_apart() else None


def _mapped(items: Items, rows: Ints, mapping: Floats | None, progress: Progress) -> Floats:
    """These items' wide vectors, or their products with a map, at unit length."""
    width = (items.wide(rows[:1]) if mapping is None else mapping).shape[1]
    found = np.empty((len(rows), width), np.float32)
    for first in range(0, len(rows), _BLOCK):
        progress("Adapting to the items", first, len(rows))
        wide = items.wide(rows[first : first + _BLOCK])
        found[first : first + _BLOCK] = unit(wide if mapping is None else wide @ mapping)
    return found


def _by_track(vectors: Floats, tracks: Ints) -> Floats:
    """A track counts as one item, or its frames would be one another's only neighbours."""
    if tracks[-1] == len(tracks) - 1:
        return np.asarray(vectors)
    return unit(summed(vectors, tracks))


def summed(vectors: Floats, groups: Ints) -> Floats:
    """The (g, d) sums of (n, d) rows, by (n,) groups numbered from 0."""
    ones = np.ones(len(groups), dtype=np.float32)
    return csr_array((ones, (groups, np.arange(len(groups))))) @ vectors


def _smoothed(points: Floats, graph: Graph) -> Floats:
    links, smoothed = _matrix(graph, graph.links), np.empty(points.shape, np.float16)
    for first in range(0, len(points), 16 * _BLOCK):
        some = slice(first, first + 16 * _BLOCK)
        smoothed[some] = unit(points[some] + LENDING * (links[some] @ points))
    return smoothed


def _matrix(graph: Graph, weights: Floats) -> csr_array:
    size, count = graph.neighbours.shape
    starts = np.arange(size + 1) * count
    return csr_array((weights.flatten(), graph.neighbours.flatten(), starts), (size, size))


def _deviation(points: Floats) -> float:
    """Of the cosines between different ones of (t, d) centred unit vectors."""
    sample = points[:: 1 + len(points) // CORE]
    squares = np.square(sample.T @ sample).sum() - np.square(np.vecdot(sample, sample)).sum()
    variance = max(float(squares), 0) / max(len(sample) * (len(sample) - 1), 1)
    return max(float(np.sqrt(variance)), LEAST_DEVIATION)


def _linear_map(source: Floats, goal: Floats) -> Floats:
    moments = source.T @ source
    ridge = (1e-3 * moments.diagonal().mean() + 1e-9) * np.eye(len(moments))
    return np.linalg.solve(moments + ridge, source.T @ goal).astype(np.float32)
