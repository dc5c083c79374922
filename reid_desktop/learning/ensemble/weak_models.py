"""The pool of weak models, and scoring by them. Each makes its distance 1 − a dot product."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import eigh

from reid_desktop.domain.arrays import Floats, Ints
from reid_desktop.domain.progress import Progress
from reid_desktop.learning.axes import unit
from reid_desktop.learning.ensemble.neighbours import nearest, summed
from reid_desktop.learning.ensemble.rmel import bilinear
from reid_desktop.learning.hvil import Metric

CHECKPOINTS = 8

# The models by number. The checkpoints of the metric's history lie from START to LAST.
START, LAST = 0, CHECKPOINTS - 1
MODELS = CHECKPOINTS + 6
AVERAGE, REFITTED, SMOOTHED, SMOOTHED_TWICE, HUBNESS, HUBNESS_SMOOTHED = range(LAST + 1, MODELS)


class Views(NamedTuple):
    """Some items, in the working space and in a wider one that keeps more detail."""

    narrow: Floats
    wide: Floats

    def take(self, rows: Ints) -> "Views":
        return Views(self.narrow[rows], self.wide[rows])


class WeakModels(NamedTuple):
    roots: Floats
    """(CHECKPOINTS + 1, d, d): an R with RRᵀ = M for each checkpoint, and for their average."""
    discriminant: Floats

    def place(
        self,
        blocks: Iterable[Views],
        cameras: Ints,
        tracks: Ints,
        models: Sequence[int],
        progress: Progress,
    ) -> list[Floats]:
        """(n, ·) vectors under each of these models, of n items that come a block at a time."""
        parts: dict[int, list[Floats]] = {min(model, REFITTED): [] for model in models}
        for narrow, wide in blocks:
            for model, found in parts.items():
                is_metric = model < REFITTED
                found.append(
                    unit(narrow @ self.roots[model] if is_metric else wide @ self.discriminant)
                )
        placed = {model: np.vstack(parts.pop(model)) for model in list(parts)}
        if max(models) > REFITTED:
            placed |= _among_neighbours(placed[REFITTED], cameras, tracks, progress)
        return [placed[model] for model in models]


def checkpoint_roots(metric: Metric) -> Floats:
    """`WeakModels.roots` for checkpoints spread evenly over the metric's history."""
    ends = np.linspace(0, len(metric.history), CHECKPOINTS).round().astype(int)
    changes = (metric.change(metric.history[first:last]) for first, last in pairwise(ends))
    matrices = list(accumulate(changes, initial=metric.start))
    values, axes = np.linalg.eigh([*matrices, np.mean(matrices, axis=0)])
    roots: Floats = axes * np.sqrt(values.clip(0))[:, None, :]
    return roots.astype(np.float32)


def pair_distances(placed: Sequence[Floats], probes: Ints, gallery: Ints | slice) -> Floats:
    """(probes, gallery, T) distances between these rows, under the T models that placed them."""
    distances = np.empty((len(placed), len(probes), len(placed[0][gallery])), dtype=np.float32)
    for vectors, products in zip(placed, distances, strict=True):
        np.dot(vectors[probes], vectors[gallery].T, out=products)
    return np.moveaxis(np.subtract(1, distances, out=distances), 0, -1)


def _among_neighbours(
    vectors: Floats, cameras: Ints, tracks: Ints, progress: Progress
) -> dict[int, Floats]:
    """A track counts as one item here, or its frames would be one another's only neighbours."""
    _, firsts, nodes = np.unique(tracks, return_index=True, return_inverse=True)
    vectors, placed = unit(summed(vectors, nodes)), {}
    for smoothed, hubness in (SMOOTHED, HUBNESS), (SMOOTHED_TWICE, HUBNESS_SMOOTHED):
        neighbours = nearest(vectors, cameras[firsts], progress)
        vectors = neighbours.smoothed(vectors)
        placed[smoothed] = vectors[nodes]
        # 1 − √(1 − a)·√(1 − b) is close to the mean of a pair's hubness.
        placed[hubness] = np.sqrt(1 - neighbours.hubness())[nodes, None]
    return placed


DIMENSIONS = 128
ENOUGH_IDENTITIES = 256


class Scatter(NamedTuple):
    """How items vary within and between identities: (d, d) each, of trace 1 or nothing."""

    within: Floats
    between: Floats
    freedom: int
    """How many independent differences `within` was estimated from."""

    @classmethod
    def of(cls, vectors: Floats, people: Ints) -> Self:
        """From (n, d) centred vectors and their (n,) identities, or -1."""
        known = vectors[people >= 0]
        _, labels, sizes = np.unique(people[people >= 0], return_inverse=True, return_counts=True)
        means = summed(known, labels)
        means /= sizes[:, None]
        # The next individual may differ in ways that the confirmed ones do not.
        trust = min(1, len(sizes) / ENOUGH_IDENTITIES) / 2
        between = trust * _shape(means) + (1 - trust) * _shape(vectors)
        return cls(_shape(known - means[labels]), between, max(len(labels) - len(sizes), 1))

    def discriminant(self, shrinkage: float) -> Floats:
        """The (d, ≤128) map that tells identities apart. Shrinkage keeps it near the cosine."""
        width = len(self.within)
        prior = shrinkage * np.sqrt(width / self.freedom)
        within = (self.within + prior * np.eye(width) / width) / (1 + prior)
        ratios, axes = eigh(self.between, within)
        ratios = ratios[-DIMENSIONS:].clip(0)
        mapping: Floats = axes[:, -DIMENSIONS:] * np.sqrt(ratios / (1 + ratios))
        return mapping.astype(np.float32)


def _shape(vectors: Floats) -> Floats:
    moments = (vectors.T @ vectors).astype(np.float64)
    return moments / max(float(np.trace(moments)), 1e-12)


_BLOCK_PAIRS = 2**21


class Placement(NamedTuple):
    vectors: Sequence[Floats]
    """(n, ·) under each of T weak models."""
    factor: Floats
    """(T, r)."""

    def scores(self, searches: Iterable[Ints]) -> Iterator[Floats]:
        """(n,) scores for each search's anchors: half their mean score, and half their best."""
        for batch in self._batches(searches):
            distances = pair_distances(self.vectors, np.concatenate(batch), slice(None))
            scores = 1 - np.sqrt(bilinear(distances, self._unit_factor))
            for own in np.split(scores, np.cumsum([len(anchors) for anchors in batch])[:-1]):
                yield own[0] if len(own) == 1 else (own.mean(axis=0) + own.max(axis=0)) / 2

    @property
    def _unit_factor(self) -> Floats:
        """Scaled so that a score reads like a cosine, and for a single metric is one."""
        size = max(float(np.linalg.norm(self.factor.sum(axis=0))), 1e-12)
        return (self.factor / size).astype(np.float32)

    def _batches(self, searches: Iterable[Ints]) -> Iterator[list[Ints]]:
        batch, pairs = [], 0
        for anchors in searches:
            batch.append(anchors)
            pairs += len(anchors) * len(self.vectors[0])
            if pairs >= _BLOCK_PAIRS:
                yield batch
                batch, pairs = [], 0
        if batch:
            yield batch
