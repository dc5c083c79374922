"""The pool of weak models. Each places the items so that its distance is 1 − a dot product."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from reid_desktop.domain.arrays import Floats, Ints
from reid_desktop.domain.progress import Progress
from reid_desktop.learning.axes import unit
from reid_desktop.learning.ensemble.neighbours import nearest, summed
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
