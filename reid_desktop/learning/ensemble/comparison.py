"""Fitting the ensembles, and comparing them on identities that their weak models never saw."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import NamedTuple, Self

import numpy as np

from reid_desktop.domain.arrays import Floats, Ints, Mask
from reid_desktop.domain.ensemble import METHODS, MatchingMethod
from reid_desktop.domain.progress import Progress
from reid_desktop.learning.axes import unit
from reid_desktop.learning.ensemble.rmel import Pairs, bilinear, fit_published, fit_ranking
from reid_desktop.learning.ensemble.training_set import TrainingSet
from reid_desktop.learning.ensemble.weak_models import (
    AVERAGE,
    CHECKPOINTS,
    LAST,
    MODELS,
    REFITTED,
    SMOOTHED,
    START,
    Scatter,
    Views,
    WeakModels,
    checkpoint_roots,
    pair_distances,
)
from reid_desktop.learning.evaluation import Accuracy, match_ranks, plain_precision
from reid_desktop.learning.hvil import Metric

MAX_PROBES = 400


class Trial(NamedTuple):
    """q probes and g gallery items."""

    distances: Floats
    """(q, g, T), under each weak model."""
    matches: Mask
    strangers: Mask

    @classmethod
    def of(cls, placed: Sequence[Floats], training_set: TrainingSet, among: Mask) -> Self:
        """Held-out items meet only one another: an identity that was trained on is no rival."""
        gallery = np.flatnonzero(among)
        probes = np.random.default_rng(0).permutation(gallery)[:MAX_PROBES]
        same = training_set.people[probes, None] == training_set.people[gallery]
        apart = training_set.occasions[probes, None] != training_set.occasions[gallery]
        return cls(pair_distances(placed, probes, gallery), same & apart, ~same)

    def ranks(self, factor: Floats) -> list[Ints]:
        """Each probe's match ranks, under the ensemble with this (T, r) factor."""
        scores = -bilinear(self.distances, factor.astype(np.float32))
        return list(map(match_ranks, scores, self.matches, self.matches | self.strangers))

    @property
    def fewest_strangers(self) -> int:
        return int(self.strangers.sum(axis=1).min())

    def pairs(self, remoteness: Floats, count: int) -> Pairs:
        """Every true match, and each probe's `count` strangers of least (q, g) remoteness."""
        rivals = np.argpartition(np.where(self.strangers, remoteness, np.inf), count - 1)
        different = np.take_along_axis(self.distances, rivals[:, :count, None], axis=1)
        return Pairs(self.distances[self.matches], np.nonzero(self.matches)[0], different)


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
    factors: dict[MatchingMethod, Floats]
    """(MODELS, r) each."""
    accuracies: dict[MatchingMethod, Accuracy]


def compare(
    training_set: TrainingSet, views: Views, metric: Metric, relearn: Relearn, progress: Progress
) -> Comparison:
    """Hold out each third of the identities in turn; then fit on them all."""
    places = np.flatnonzero(training_set.tested)
    tested, seen = training_set.take(places), views.take(places)
    folds = np.where(training_set.people >= 0, training_set.people % FOLDS, -1)
    thirds, confirmed = [folds == fold for fold in range(FOLDS)], tested.people >= 0
    progress("Refitting the metric", 0, 1)
    scatters = [Scatter.of(views.wide, np.where(held, -1, training_set.people)) for held in thirds]
    shrinkage = _best_shrinkage(scatters, [held[places] for held in thirds], seen.wide, tested)
    trials, published = [], []
    for fold, (held, scatter) in enumerate(zip(thirds, scatters, strict=True)):

        def report(*_: object, fold: int = fold) -> None:
            progress("Testing on held-out identities", fold, FOLDS)

        report()
        roots = checkpoint_roots(relearn(training_set.rows[held]))
        weak = WeakModels(roots, scatter.discriminant(shrinkage))
        placed = weak.place([seen], tested.cameras, tested.tracks, range(MODELS), report)
        trials.append(Trial.of(placed, tested, held[places]))
        published.append(_as_published(placed, tested, confirmed & ~held[places]))
    progress("Fitting the ensemble", 0, 1)
    unseen = _hardest_pairs(trials)
    refitted = Scatter.of(views.wide, training_set.people).discriminant(shrinkage)
    weak = WeakModels(checkpoint_roots(metric), refitted)
    placed = weak.place([seen], tested.cameras, tested.tracks, range(CHECKPOINTS), progress)
    factors = _contenders(_as_published(placed, tested, confirmed), _as_full(unseen))
    return Comparison(weak, factors, _accuracies(trials, unseen, published))


def best_method(accuracies: dict[MatchingMethod, Accuracy]) -> MatchingMethod:
    """The highest mAP, unless it costs rank-1. A tie goes to the method that has learned more."""
    floor = accuracies["last"].rank1 - RANK1_TOLERANCE
    preferred: list[MatchingMethod] = ["full", "last", "published", "average", "start"]
    eligible = [method for method in preferred if accuracies[method].rank1 >= floor]
    highest = max(accuracies[method].map_plain for method in eligible)
    return next(method for method in eligible if accuracies[method].map_plain > highest - MAP_TIE)


def _best_shrinkage(
    scatters: Sequence[Scatter], thirds: Sequence[Mask], vectors: Floats, tested: TrainingSet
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
) -> dict[MatchingMethod, Accuracy]:
    """On each third, the full ensemble has the weights that the other two give."""
    rankings: dict[MatchingMethod, list[Ints]] = {method: [] for method in METHODS}
    for fold, trial in enumerate(trials):
        full = _as_full(unseen[:fold] + unseen[fold + 1 :])
        for method, factor in _contenders(published[fold], full).items():
            rankings[method] += trial.ranks(factor)
    return {method: one for method, ranks in rankings.items() if (one := Accuracy.of(ranks))}


def _as_published(placed: Sequence[Floats], training_set: TrainingSet, known: Mask) -> Floats:
    """The paper's RMEL: the checkpoints only, on the very identities that taught them."""
    trial = Trial.of(placed[:CHECKPOINTS], training_set, known)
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


def _contenders(published: Floats, full: Floats) -> dict[MatchingMethod, Floats]:
    start, average, last = (np.eye(MODELS)[:, [model]] for model in (START, AVERAGE, LAST))
    return {"start": start, "average": average, "last": last, "published": published, "full": full}
