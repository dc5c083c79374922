"""Learning from confirmed identities, and testing that on identities that were held out."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from typing import NamedTuple, Self, TypeVar

import numpy as np
from scipy.linalg import eigh

from reid_desktop.domain.arrays import Floats, Ints, Mask
from reid_desktop.domain.ensemble import EVIDENCE, EvidenceKind, MatchingMethod
from reid_desktop.domain.progress import Progress
from reid_desktop.learning.axes import unit
from reid_desktop.learning.ensemble.rmel import Pairs, bilinear, fit_published
from reid_desktop.learning.ensemble.training_set import TrainingSet
from reid_desktop.learning.ensemble.weak_models import (
    AVERAGE,
    CHECKPOINTS,
    LAST,
    START,
    pair_distances,
    place,
)
from reid_desktop.learning.evaluation import Accuracy, match_ranks, plain_precision
from reid_desktop.learning.evidence import transit
from reid_desktop.learning.evidence.adaptation import own_tracks
from reid_desktop.learning.evidence.adapting import (
    DIMENSIONS,
    ENOUGH_IDENTITIES,
    Items,
    adapt,
    summed,
)
from reid_desktop.learning.evidence.terms import ExtraEvidence, Term
from reid_desktop.learning.hvil import Metric
from reid_desktop.learning.scorer import Query, Scorer

FOLDS = 3
MAX_PROBES = 200
RIVALS = 48
SHRINKAGES = 2.5, 1.0, 0.3, 0.1
PUBLISHED_NU = 1.0

K = TypeVar("K")

Relearn = Callable[[Ints], Metric]
"""The metric as it would be without any verdict on the identities at these rows."""


class Comparison(NamedTuple):
    discriminant: Floats
    """(D, D): tells the confirmed identities apart in the wide space."""
    methods: dict[MatchingMethod, Accuracy]
    evidence: dict[EvidenceKind, Accuracy]
    """The ranker with each kind of evidence and all those before it."""


class Trial(NamedTuple):
    """q probes among g items. Held-out items meet only one another."""

    probes: Ints
    gallery: Ints
    matches: Mask
    strangers: Mask

    @classmethod
    def of(cls, items: TrainingSet, among: Mask) -> Self:
        gallery = np.flatnonzero(among)
        probes = np.random.default_rng(0).permutation(gallery)[:MAX_PROBES]
        same = items.people[probes, None] == items.people[gallery]
        apart = items.occasions[probes, None] != items.occasions[gallery]
        return cls(probes, gallery, same & apart, ~same)

    def ranks(self, scores: Floats) -> list[Ints]:
        """Each probe's match ranks, by (q, g) scores."""
        return list(map(match_ranks, scores, self.matches, self.matches | self.strangers))


class Scatter(NamedTuple):
    """How items vary within and between identities: (D, D) each, of trace 1 or nothing."""

    within: Floats
    between: Floats
    freedom: int
    """How many independent differences `within` was estimated from."""

    @classmethod
    def of(cls, vectors: Floats, people: Ints) -> Self:
        """From (n, D) centred vectors and their (n,) identities, or -1."""
        known = vectors[people >= 0]
        _, labels, sizes = np.unique(people[people >= 0], return_inverse=True, return_counts=True)
        means = summed(known, labels)
        means /= sizes[:, None]
        # The next individual may differ in ways that the confirmed ones do not.
        trust = min(1, len(sizes) / ENOUGH_IDENTITIES) / 2
        between = trust * _shape(means) + (1 - trust) * _shape(vectors)
        return cls(_shape(known - means[labels]), between, max(len(labels) - len(sizes), 1))

    def discriminant(self, shrinkage: float) -> Floats:
        """The (D, D) map that tells identities apart, best axes first."""
        width = len(self.within)
        prior = shrinkage * np.sqrt(width / self.freedom)
        within = (self.within + prior * np.eye(width) / width) / (1 + prior)
        ratios, axes = eigh(self.between, within)
        ratios = ratios.clip(0)
        mapping: Floats = (axes * np.sqrt(ratios / (1 + ratios) / width))[:, ::-1]
        return mapping.astype(np.float32)


def _shape(vectors: Floats) -> Floats:
    moments = (vectors.T @ vectors).astype(np.float64)
    return moments / max(float(np.trace(moments)), 1e-12)


def compare(
    items: TrainingSet,
    wide: Floats,
    times: Floats,
    scorer: Scorer,
    relearn: Relearn,
    progress: Progress,
) -> Comparison:
    """Hold out each third of m items' identities in turn; then learn from them all.

    `wide` and `times` are the m items'. `scorer` is the session's, and lends its weights.
    """
    places = np.flatnonzero(items.tested)
    tested, thirds = items.take(places), np.where(items.people >= 0, items.people % FOLDS, -1)
    progress("Learning from the identities", 0, 1)
    scatters = [Scatter.of(wide, np.where(thirds == n, -1, items.people)) for n in range(FOLDS)]
    trials = [Trial.of(tested, thirds[places] == fold) for fold in range(FOLDS)]
    shrinkage = _best_shrinkage(scatters, trials, wide[places])
    methods: defaultdict[MatchingMethod, list[Ints]] = defaultdict(list)
    evidence: defaultdict[EvidenceKind, list[Ints]] = defaultdict(list)
    for fold, (trial, scatter) in enumerate(zip(trials, scatters, strict=True)):

        def report(*_: object, fold: int = fold) -> None:
            progress("Testing on held-out identities", fold, FOLDS)

        report()
        metric = copy(relearn(items.rows[thirds == fold]))
        metric.vectors = metric.vectors[tested.rows]
        taught = Trial.of(tested, (tested.people >= 0) & (thirds[places] != fold))
        for method, scores in _by_checkpoints(metric, trial, taught):
            methods[method] += trial.ranks(scores)
        mapped = wide[places] @ scatter.discriminant(shrinkage)
        ranker = _relearned(scorer, tested, mapped, times[places], metric, taught, report)
        for kind, scores in _by_evidence(ranker, trial):
            evidence[kind] += trial.ranks(scores)
    methods["full"] = list(evidence.values())[-1]
    discriminant = Scatter.of(wide, items.people).discriminant(shrinkage)
    return Comparison(discriminant, _accuracies(methods), _accuracies(evidence))


def _best_shrinkage(scatters: Sequence[Scatter], trials: Sequence[Trial], wide: Floats) -> float:
    """Less shrinkage is taken only while it gains more than its standard error."""

    def precisions(shrinkage: float) -> Floats:
        ranks = []
        for scatter, trial in zip(scatters, trials, strict=True):
            gallery = unit(wide[trial.gallery] @ scatter.discriminant(shrinkage)[:, :DIMENSIONS])
            ranks += trial.ranks(gallery[trial.gallery.searchsorted(trial.probes)] @ gallery.T)
        return np.array([plain_precision(some) for some in ranks])

    best, reached = SHRINKAGES[0], precisions(SHRINKAGES[0])
    for shrinkage in SHRINKAGES[1:]:
        gains = precisions(shrinkage) - reached
        if gains.mean() <= gains.std() / np.sqrt(len(gains)):
            break
        best, reached = shrinkage, reached + gains
    return best


def _by_checkpoints(
    metric: Metric, trial: Trial, taught: Trial
) -> Iterator[tuple[MatchingMethod, Floats]]:
    """The paper's RMEL is fitted as published: on the very identities that taught the metric."""
    placed = place(metric, metric.vectors)
    distances = pair_distances(placed, trial.probes, trial.gallery)
    yield "start", -distances[..., START]
    yield "average", -distances[..., AVERAGE]
    yield "last", -distances[..., LAST]
    seen = pair_distances(placed[:CHECKPOINTS], taught.probes, taught.gallery)
    at_random = np.random.default_rng(0).random(taught.strangers.shape) + ~taught.strangers
    rivals = np.argsort(at_random)[:, : min(RIVALS, taught.strangers.sum(axis=1).min())]
    pairs = Pairs(seen[taught.matches], np.take_along_axis(seen, rivals[..., None], axis=1))
    yield "published", -bilinear(distances[..., :CHECKPOINTS], fit_published(pairs, PUBLISHED_NU))


def _relearned(
    scorer: Scorer,
    items: TrainingSet,
    wide: Floats,
    times: Floats,
    metric: Metric,
    taught: Trial,
    progress: Progress,
) -> Scorer:
    """A scorer for these items alone, which knows only the identities in `taught`."""
    tracks = own_tracks(items.tracks)
    identities = len(np.unique(items.people[taught.gallery]))
    given = Items(wide.__getitem__, metric.vectors, items.cameras, times, tracks, identities)
    adaptation = adapt(given, progress, rounds=1)
    known = taught.gallery[np.argsort(items.people[taught.gallery], kind="stable")]
    ends = np.c_[known[:-1], known[1:]][np.diff(items.people[known]) == 0]
    pairs = adaptation.pairs.joined(transit.Pairs.of(tracks[ends]))
    return Scorer(
        adaptation,
        metric,
        scorer.terms,
        scorer.weights,
        adaptation.transit and adaptation.transit.refitted(pairs),
        np.zeros(len(tracks), np.bool_),
        [_Renumbered(extra, items.rows) for extra in scorer.extras],
    )


def _by_evidence(scorer: Scorer, trial: Trial) -> Iterator[tuple[EvidenceKind, Floats]]:
    searches = (scorer.search(Query(probe)) for probe in trial.probes[:, None])
    values = np.array([search.evidence(trial.gallery) for search in searches])
    kinds, scores = [term.kind for term in scorer.terms], np.zeros(trial.matches.shape)
    for kind in EVIDENCE:
        if kind in kinds and (kind != "time" or scorer.transit):
            scores = scores + values @ (scorer.weights * [one == kind for one in kinds])
            yield kind, scores


def _accuracies(rankings: dict[K, list[Ints]]) -> dict[K, Accuracy]:
    return {name: one for name, ranks in rankings.items() if (one := Accuracy.of(ranks))}


@dataclass(frozen=True)
class _Renumbered:
    """Evidence about a session's rows, for a scorer that knows only some of them."""

    whole: ExtraEvidence
    rows: Ints

    @property
    def term(self) -> Term:
        return self.whole.term

    def shortlist(self, members: Ints) -> Ints:
        return np.flatnonzero(np.isin(self.rows, self.whole.shortlist(self.rows[members])))

    def values(self, members: Ints, rows: Ints) -> Floats:
        return self.whole.values(self.rows[members], self.rows[rows])
