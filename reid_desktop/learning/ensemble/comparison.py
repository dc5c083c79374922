"""Fitting the ensembles, and comparing them on identities that their weak models never saw."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from reid_desktop.domain.arrays import Floats, Ints, Mask
from reid_desktop.domain.ensemble import METHODS, Method
from reid_desktop.domain.progress import Progress
from reid_desktop.learning.axes import unit
from reid_desktop.learning.ensemble.discriminant import Scatter
from reid_desktop.learning.ensemble.evidence import Evidence
from reid_desktop.learning.ensemble.rmel import Pairs, fit_published, fit_ranking
from reid_desktop.learning.ensemble.trial import Trial
from reid_desktop.learning.ensemble.weak_models import (
    AVERAGE,
    CHECKPOINTS,
    LAST,
    MODELS,
    REFITTED,
    SMOOTHED,
    START,
    Views,
    WeakModels,
    checkpoint_roots,
)
from reid_desktop.learning.evaluation import Accuracy, plain_precision
from reid_desktop.learning.hvil import Metric

FOLDS = 3
RIVALS = 48
SHRINKAGES = 2.5, 1.0, 0.3, 0.1
PUBLISHED_NU, RANKING_NU = 1.0, 0.01
RANK1_TOLERANCE = 0.005
MAP_TIE = 0.01
"""A smaller lead on a few hundred probes is chance, and no reason to discard what was learned."""

FULL_POOL = [LAST, *range(REFITTED, MODELS)]
"""The earlier checkpoints add nothing to these, and each costs a pass over the gallery."""

Relearn = Callable[[Ints], Metric]
"""The metric as it would be without any verdict on the identities at these rows."""


class Comparison(NamedTuple):
    weak_models: WeakModels
    factors: dict[Method, Floats]
    """(MODELS, r) each."""
    accuracies: dict[Method, Accuracy]


def compare(
    evidence: Evidence, views: Views, metric: Metric, relearn: Relearn, progress: Progress
) -> Comparison:
    """Hold out each third of the identities in turn; then fit on them all."""
    places = np.flatnonzero(evidence.tested)
    tested, seen = evidence.take(places), views.take(places)
    folds = np.where(evidence.people >= 0, evidence.people % FOLDS, -1)
    thirds, confirmed = [folds == fold for fold in range(FOLDS)], tested.people >= 0
    progress("Refitting the metric", 0, 1)
    scatters = [Scatter.of(views.wide, np.where(held, -1, evidence.people)) for held in thirds]
    shrinkage = _best_shrinkage(scatters, [held[places] for held in thirds], seen.wide, tested)
    trials, published = [], []
    for fold, (held, scatter) in enumerate(zip(thirds, scatters, strict=True)):

        def report(*_: object, fold: int = fold) -> None:
            progress("Testing on held-out identities", fold, FOLDS)

        report()
        roots = checkpoint_roots(relearn(evidence.rows[held]))
        weak = WeakModels(roots, scatter.discriminant(shrinkage))
        placed = weak.place([seen], tested.cameras, tested.tracks, range(MODELS), report)
        trials.append(Trial.of(placed, tested, held[places]))
        published.append(_as_published(placed, tested, confirmed & ~held[places]))
    progress("Fitting the ensemble", 0, 1)
    unseen = _hardest_pairs(trials)
    refitted = Scatter.of(views.wide, evidence.people).discriminant(shrinkage)
    weak = WeakModels(checkpoint_roots(metric), refitted)
    placed = weak.place([seen], tested.cameras, tested.tracks, range(CHECKPOINTS), progress)
    factors = _contenders(_as_published(placed, tested, confirmed), _as_full(unseen))
    return Comparison(weak, factors, _accuracies(trials, unseen, published))


def best_method(accuracies: dict[Method, Accuracy]) -> Method:
    """The highest mAP, unless it costs rank-1. A tie goes to the method that has learned more."""
    floor = accuracies["last"].rank1 - RANK1_TOLERANCE
    preferred: list[Method] = ["full", "last", "published", "average", "start"]
    eligible = [method for method in preferred if accuracies[method].rank1 >= floor]
    highest = max(accuracies[method].map_plain for method in eligible)
    return next(method for method in eligible if accuracies[method].map_plain > highest - MAP_TIE)


def _best_shrinkage(
    scatters: Sequence[Scatter], thirds: Sequence[Mask], vectors: Floats, tested: Evidence
) -> float:
    """Less shrinkage is taken only while it gains more than its standard error."""

    def precisions(shrinkage: float) -> Floats:
        ranks = []
        for scatter, held in zip(scatters, thirds, strict=True):
            placed = [unit(vectors @ scatter.discriminant(shrinkage))]
            ranks += Trial.of(placed, tested, held).ranks(np.ones((1, 1)))
        return np.array([plain_precision(some) for some in ranks])

    best, reached = SHRINKAGES[0], precisions(SHRINKAGES[0])
    for shrinkage in SHRINKAGES[1:]:
        gains = precisions(shrinkage) - reached
        if gains.mean() <= gains.std() / np.sqrt(len(gains)):
            break
        best, reached = shrinkage, reached + gains
    return best


def _accuracies(
    trials: Sequence[Trial], unseen: list[Pairs], published: Sequence[Floats]
) -> dict[Method, Accuracy]:
    """On each third, the full ensemble has the weights that the other two give."""
    rankings: dict[Method, list[Ints]] = {method: [] for method in METHODS}
    for fold, trial in enumerate(trials):
        full = _as_full(unseen[:fold] + unseen[fold + 1 :])
        for method, factor in _contenders(published[fold], full).items():
            rankings[method] += trial.ranks(factor)
    return {method: one for method, ranks in rankings.items() if (one := Accuracy.of(ranks))}


def _as_published(placed: Sequence[Floats], evidence: Evidence, known: Mask) -> Floats:
    """The paper's RMEL: the checkpoints only, on the very identities that taught them."""
    trial = Trial.of(placed[:CHECKPOINTS], evidence, known)
    at_random = np.random.default_rng(0).random(trial.matches.shape)
    pairs = trial.pairs(at_random, min(RIVALS, trial.fewest_strangers))
    return np.eye(MODELS, CHECKPOINTS) @ fit_published(pairs, PUBLISHED_NU)


def _hardest_pairs(trials: Sequence[Trial]) -> list[Pairs]:
    count = min(RIVALS, *(trial.fewest_strangers for trial in trials))
    judges = [LAST, REFITTED, SMOOTHED]
    return [trial.pairs(trial.distances[..., judges].sum(axis=-1), count) for trial in trials]


def _as_full(folds: Sequence[Pairs]) -> Floats:
    pool = np.eye(MODELS)[:, FULL_POOL]
    return pool @ fit_ranking(reduce(Pairs.joined, folds).mapped(pool), RANKING_NU)


def _contenders(published: Floats, full: Floats) -> dict[Method, Floats]:
    start, average, last = (np.eye(MODELS)[:, [model]] for model in (START, AVERAGE, LAST))
    return {"start": start, "average": average, "last": last, "published": published, "full": full}
