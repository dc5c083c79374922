"""Fitting the ensembles, and comparing them on identities that their weak models never saw."""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from reid_desktop.domain.arrays import Floats, Ints, Mask
from reid_desktop.domain.ensemble import METHODS, Method
from reid_desktop.domain.progress import Progress
from reid_desktop.learning.discriminant import fit_discriminant
from reid_desktop.learning.evaluation import Accuracy, match_ranks
from reid_desktop.learning.evidence import Evidence
from reid_desktop.learning.hvil import Metric
from reid_desktop.learning.rmel import Pairs, bilinear, fit_published, fit_ranking
from reid_desktop.learning.weak_models import (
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
    pair_distances,
)

FOLDS = 3
PROBES_PER_FOLD = 400
RIVALS = 48
PUBLISHED_NU, RANKING_NU = 1.0, 0.01
RANK1_TOLERANCE = 0.005

FULL_POOL = [START, LAST, *range(REFITTED, MODELS)]
"""The checkpoints in between add nothing to these, and each costs a pass over the gallery."""

Relearn = Callable[[Ints], Metric]
"""The metric as it would be without any verdict on the items at these rows."""


class Comparison(NamedTuple):
    weak_models: WeakModels
    factors: dict[Method, Floats]
    """(MODELS, r) each."""
    accuracies: dict[Method, Accuracy]


class _Trial(NamedTuple):
    """q probes, ranked against g confirmed items."""

    distances: Floats
    """(q, g, T), under each weak model."""
    matches: Mask
    strangers: Mask

    @classmethod
    def of(
        cls, placed: Sequence[Floats], evidence: Evidence, asking: Mask, offered: Mask
    ) -> "_Trial":
        probes = np.random.default_rng(0).permutation(np.flatnonzero(asking))[:PROBES_PER_FOLD]
        gallery = np.flatnonzero(offered)
        same = evidence.people[probes, None] == evidence.people[gallery]
        apart = evidence.occasions[probes, None] != evidence.occasions[gallery]
        return cls(pair_distances(placed, probes, gallery), same & apart, ~same)

    def ranks(self, factor: Floats) -> Iterator[Ints]:
        scores = -bilinear(self.distances, factor.astype(np.float32))
        return map(match_ranks, scores, self.matches, self.matches | self.strangers)

    @property
    def fewest_strangers(self) -> int:
        return int(self.strangers.sum(axis=1).min())

    def pairs(self, remoteness: Floats, count: int) -> Pairs:
        """Every true match, and each probe's `count` strangers of least (q, g) remoteness."""
        rivals = np.argpartition(np.where(self.strangers, remoteness, np.inf), count - 1)
        different = np.take_along_axis(self.distances, rivals[:, :count, None], axis=1)
        return Pairs(self.distances[self.matches], np.nonzero(self.matches)[0], different)


def compare(
    evidence: Evidence, views: Views, metric: Metric, relearn: Relearn, progress: Progress
) -> Comparison:
    """Hold out each third of the identities in turn; then fit on them all."""
    places = np.flatnonzero(evidence.tested)
    tested, seen = evidence.take(places), [views.take(places)]
    confirmed = tested.people >= 0
    trials, published = [], []
    for fold in range(FOLDS):

        def report(*_: object, fold: int = fold) -> None:
            progress("Testing on held-out identities", fold, FOLDS)

        report()
        held = (evidence.people >= 0) & (evidence.people % FOLDS == fold)
        weak = WeakModels(
            checkpoint_roots(relearn(evidence.rows[held])),
            fit_discriminant(views.wide, np.where(held, -1, evidence.people)),
        )
        placed = weak.place(seen, tested.cameras, tested.tracks, range(MODELS), report)
        trials.append(_Trial.of(placed, tested, held[places], confirmed))
        published.append(_as_published(placed, tested, confirmed & ~held[places]))
    progress("Fitting the ensemble", 0, 1)
    unseen = _hardest_pairs(trials)
    rankings: dict[Method, list[Ints]] = {method: [] for method in METHODS}
    for fold, trial in enumerate(trials):
        full = _as_full(unseen[:fold] + unseen[fold + 1 :])
        for method, factor in _contenders(published[fold], full).items():
            rankings[method] += trial.ranks(factor)
    weak = WeakModels(checkpoint_roots(metric), fit_discriminant(views.wide, evidence.people))
    placed = weak.place(seen, tested.cameras, tested.tracks, range(CHECKPOINTS), progress)
    factors = _contenders(_as_published(placed, tested, confirmed), _as_full(unseen))
    measured = {method: Accuracy.of(ranks) for method, ranks in rankings.items()}
    return Comparison(weak, factors, {method: one for method, one in measured.items() if one})


def best_method(accuracies: dict[Method, Accuracy]) -> Method:
    """The highest mAP, unless it costs rank-1. A tie goes to the method that has learned more."""
    floor = accuracies["last"].rank1 - RANK1_TOLERANCE
    preferred: list[Method] = ["full", "last", "published", "average", "start"]
    eligible = (method for method in preferred if accuracies[method].rank1 >= floor)
    return max(eligible, key=lambda method: accuracies[method].map_plain)


def _as_published(placed: Sequence[Floats], evidence: Evidence, known: Mask) -> Floats:
    """The paper's RMEL: the checkpoints only, on the very identities that taught them."""
    trial = _Trial.of(placed[:CHECKPOINTS], evidence, known, known)
    at_random = np.random.default_rng(0).random(trial.matches.shape)
    pairs = trial.pairs(at_random, min(RIVALS, trial.fewest_strangers))
    return np.eye(MODELS, CHECKPOINTS) @ fit_published(pairs, PUBLISHED_NU)


def _hardest_pairs(trials: Sequence[_Trial]) -> list[Pairs]:
    count = min(RIVALS, *(trial.fewest_strangers for trial in trials))
    judges = [LAST, REFITTED, SMOOTHED]
    return [trial.pairs(trial.distances[..., judges].sum(axis=-1), count) for trial in trials]


def _as_full(folds: Sequence[Pairs]) -> Floats:
    pool = np.eye(MODELS)[:, FULL_POOL]
    return pool @ fit_ranking(reduce(Pairs.joined, folds).mapped(pool), RANKING_NU)


def _contenders(published: Floats, full: Floats) -> dict[Method, Floats]:
    start, average, last = (np.eye(MODELS)[:, [model]] for model in (START, AVERAGE, LAST))
    return {"start": start, "average": average, "last": last, "published": published, "full": full}
