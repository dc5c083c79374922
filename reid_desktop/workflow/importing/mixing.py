"""Keeping apart features that have the same length but come from different models."""

import numpy as np

from reid_desktop.domain.arrays import Floats
from reid_desktop.importers.source import OptionNeeded
from reid_desktop.storage.catalogue import Catalogue, Stacked

SAMPLE_ROWS = 400
LEAST_WIDTH = 32
"""Fewer values may be measurements, in which anything can differ between imports."""
LEAST_ROWS = 50
SCALE_RATIO = 4
AXES = 8


def require_one_model(ours: Catalogue, theirs: Stacked | Floats) -> None:
    if len(ours) and (difference := _plain_difference(ours.features, theirs)):
        doubt = f"These features seem to be another model's than the session's, as {difference}"
        raise OptionNeeded(f"{doubt}. Use a new session, or if the model is the same", "same_model")


def _plain_difference(ours: Stacked, theirs: Stacked | Floats) -> str | None:
    """How (m, D) new features differ from (n, D) known ones, as no other camera would make them."""
    if ours.shape[1] < LEAST_WIDTH:
        return None
    old, new = _sample(ours), _sample(theirs)
    if not (len(old) and len(new)):
        return None
    negative = sorted([(old < 0).mean(), (new < 0).mean()])
    if negative[0] == 0 and negative[1] > 0.25:
        return "only one of the two has negative values"
    lengths = [np.linalg.norm(features, axis=1, keepdims=True) for features in (old, new)]
    short, long = sorted(np.median(length) for length in lengths)
    were_normalised = any(np.allclose(length, 1, atol=0.01) for length in lengths)
    if long > SCALE_RATIO * short and not were_normalised:
        return f"the vectors of one are {long / short:,.0f} times as long"
    if min(len(old), len(new)) >= LEAST_ROWS and _are_unrelated(old / lengths[0], new / lengths[1]):
        return "their columns have nothing in common"
    return None


def _sample(features: Stacked | Floats) -> Floats:
    count = features.shape[0]
    rows = np.linspace(0, count - 1, min(count, SAMPLE_ROWS)).astype(np.int64)
    sample = np.asarray(features[rows], np.float64)
    # A row of few different values, such as zeros for a failure, shows nothing of a model.
    kept: Floats = sample[np.count_nonzero(np.diff(np.sort(sample)), axis=1) >= 8]
    return kept


def _are_unrelated(old: Floats, new: Floats) -> bool:
    """A model keeps its columns' means, or at least its main axes, on other cameras and people."""
    means = [features.mean(axis=0) - features.mean() for features in (old, new)]
    strengths = [float(np.linalg.norm(mean)) for mean in means]
    if min(strengths) < 0.2 or means[0] @ means[1] > 0.15 * strengths[0] * strengths[1]:
        return False
    old, new = old - old.mean(axis=0), new - new.mean(axis=0)
    axes = np.linalg.svd(old[::2], full_matrices=False)[2][:AXES]
    own, shared = (np.square(f @ axes.T).sum() / np.square(f).sum() for f in (old[1::2], new))
    by_chance = AXES / old.shape[1]
    return bool(shared < 1.5 * by_chance and own > 5 * by_chance)
