"""RMEL's weak models: checkpoints of the metric. Each makes its distance 1 − a dot product."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np

from reid_desktop.domain.arrays import Floats, Ints
from reid_desktop.learning.axes import power, unit
from reid_desktop.learning.hvil import Metric

CHECKPOINTS = 8
START, LAST, AVERAGE = 0, CHECKPOINTS - 1, CHECKPOINTS


def place(metric: Metric, vectors: Floats) -> list[Floats]:
    """(m, d) vectors under checkpoints spread over the metric's history, and under their mean."""
    ends = np.linspace(0, len(metric.history), CHECKPOINTS).round().astype(int)
    changes = (metric.change(metric.history[first:last]) for first, last in pairwise(ends))
    matrices = list(accumulate(changes, initial=metric.start))
    return [unit(vectors @ power(one, 0.5)) for one in (*matrices, np.mean(matrices, axis=0))]


def pair_distances(placed: Sequence[Floats], probes: Ints, gallery: Ints) -> Floats:
    """(probes, gallery, T) distances between these rows, under the T models that placed them."""
    return np.stack([1 - vectors[probes] @ vectors[gallery].T for vectors in placed], axis=-1)
