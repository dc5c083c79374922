"""The one ranker. It weighs looks, neighbours and transit times, on a shortlist of the gallery."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from reid_desktop.domain.actions import Lesson
from reid_desktop.domain.arrays import Floats, Ints, Mask
from reid_desktop.learning.axes import unit
from reid_desktop.learning.evidence.adaptation import (
    LEAST_DEVIATION,
    ODDS_PER_DEVIATION,
    Adaptation,
)
from reid_desktop.learning.evidence.advice import SCREEN
from reid_desktop.learning.evidence.graph import Walk, distinct
from reid_desktop.learning.evidence.terms import TERMS, ExtraEvidence, Term
from reid_desktop.learning.evidence.transit import Transit
from reid_desktop.learning.hashing.index import HashIndex
from reid_desktop.learning.hvil import PAGE, Metric, draw_lesson
from reid_desktop.learning.ranking import TINY, choose_anchors
from reid_desktop.learning.shortlist import Lookup
from reid_desktop.learning.threads import one_thread

FEW = 1200
"""So few allowed rows are all scored."""
SHORTLIST = 3
"""By looks, so many times the rows that are wanted."""
FULL_PAGE = 64
"""Fewer rows than this get the same shortlist, so that they are the top of the same ranking."""
LATE_SHARE = 0.06
"""A shortlist is too short if more of the best than this came from its last quarter."""
NEAR_COPY = 0.1
"""Within this of a cosine of 1, each further step counts for more than the last."""
LENGTHENINGS = 1, 4
CLUSTER = 0.7
"""Smoothed vectors with a higher cosine are mostly made of the same tracks."""
TIMED_ANCHORS = 3
REJECTED = 100
"""Only the latest rejected items count."""
POOLED = 256
BLOCK = 4096

_PLACE = {term.name: place for place, term in enumerate(TERMS)}
_NOTHING = np.empty(0, np.int64)


class Query(NamedTuple):
    """What is known of the individual who is sought."""

    members: Ints
    """The probe's row, then the others of its identity."""
    rejected: Ints = _NOTHING
    """The rows that were passed over or judged different, latest last."""
    fruitless: int = 0
    """How many were passed over since a screen last had a match."""


class Similarities(NamedTuple):
    """A (k, k) matrix of similarities, held as two (k, d) factors since k may be large."""

    left: Floats
    right: Floats

    def of(self, places: Ints | slice) -> Floats:
        """These (m, k) rows of the matrix."""
        return self.left[places] @ self.right.T


@dataclass(frozen=True)
class Scorer:
    """For a session as it is at one moment."""

    adaptation: Adaptation
    metric: Metric
    terms: tuple[Term, ...]
    """`TERMS`, and then those of the extras."""
    weights: Floats
    transit: Transit | None
    reviewed: Mask
    """The items that a person has matched with others."""
    extras: Sequence[ExtraEvidence] = ()
    index: HashIndex | None = None
    exact: bool = False
    """Whether to score every item, and not a shortlist."""
    recent: dict[int, "Search"] = field(default_factory=dict)
    """The latest search with a shortlist, by its probe. The lesson that follows draws on it."""

    def search(self, query: Query) -> "Search":
        return Search(self, query)

    def among(self, groups: Sequence[Ints]) -> Similarities:
        """How alike these groups of rows look, each taken as a whole, from −1 to 1."""
        adapted, working = (_means(v, groups) for v in (self.adaptation.vectors, self.working))
        adapted, (working, pulled) = unit(adapted), self.under_metric(working)
        left, right = np.hstack([pulled, adapted]), np.hstack([working, adapted])
        return Similarities(left / 2, right)

    @one_thread()
    def lesson(self, probe: int, item: int, others: Mask, *, is_match: bool) -> Lesson | None:
        """What a click teaches HVIL. `others` is the gallery less the item and the identity."""
        among = int(np.count_nonzero(others))
        if self.exact or among <= FEW:
            rows = np.flatnonzero(others)
            distances = self.distances(probe, np.append(rows, item))
            clicked = float(distances[-1])
            return draw_lesson(distances[:-1], clicked, among + 1, is_match=is_match, rows=rows)
        if not (search := self.recent.get(probe)):
            search = self.search(Query(np.array([probe])))
            search(others, PAGE)
        return search.lesson(item, others, among, is_match=is_match)

    def distances(self, probe: int, rows: Ints) -> Floats:
        """HVIL's, which are squared."""
        gaps = self.working.take(rows, axis=0) - self.working[probe]
        distances: Floats = np.vecdot(gaps @ self.matrix, gaps)
        return distances

    def nearest(self, vector: Floats, allowed: Mask, count: int) -> Ints:
        """By the metric alone, for a (d,) working vector that need not be an item's."""
        pulled = self.under_metric(vector[None])[1][0]
        rows = Lookup(self.adaptation, self.index, pulled).best(allowed, SHORTLIST * count)
        return rows[np.argsort(self.under_metric(self.working[rows])[0] @ -pulled)[:count]]

    def under_metric(self, vectors: Floats) -> tuple[Floats, Floats]:
        """(m, d) working vectors, centred and of unit length under M; and M times each."""
        centred = vectors - self.adaptation.centre
        pulled = centred @ self.matrix
        shrink = 1 / np.sqrt(np.maximum(np.vecdot(pulled, centred), TINY))[:, None]
        return centred * shrink, pulled * shrink

    @cached_property
    def working(self) -> Floats:
        return np.asarray(self.metric.vectors)

    @cached_property
    def matrix(self) -> Floats:
        return self.metric.matrix.astype(np.float32)

    @cached_property
    def metric_spread(self) -> tuple[float, float]:
        """Under M, about: a centred item's length, and the deviation of strangers' cosines."""
        variances = self._variances
        square = max(float(self.matrix.diagonal() @ variances), TINY)
        deviation = float(variances @ np.square(self.matrix) @ variances) ** 0.5 / square
        return square**0.5, max(deviation, LEAST_DEVIATION)

    @cached_property
    def plain_spread(self) -> tuple[float, float]:
        """The same with no metric."""
        square = max(float(self._variances.sum()), TINY)
        return square**0.5, max(float(np.linalg.norm(self._variances)) / square, LEAST_DEVIATION)

    @cached_property
    def _variances(self) -> Floats:
        variances: Floats = self.metric.moments.diagonal() - self.adaptation.centre**2
        return variances.clip(0).astype(np.float32)

    def weight(self, name: str) -> float:
        return float(self.weights[_PLACE[name]])


class Search:
    """One query's evidence and scores. A score is log odds, as on the screens read so far."""

    @one_thread()
    def __init__(self, scorer: Scorer, query: Query) -> None:
        self._scorer, self._query = scorer, query
        adaptation, members = scorer.adaptation, choose_anchors(query.members, POOLED)
        self.anchors = anchors = choose_anchors(members)
        own = distinct(adaptation.tracks[members])
        rejected = query.rejected[-REJECTED:]
        barred = distinct(adaptation.tracks[rejected])
        self._own, self._anchor_tracks = own, distinct(adaptation.tracks[anchors])
        self._linked = adaptation.graph.walk(own, barred)
        self._linked_to_rejected = (
            adaptation.graph.walk(barred, own) if len(barred) else Walk(barred, np.empty(0))
        )

        mean = unit(adaptation.vectors[members].sum(axis=0, keepdims=True))
        disliked = adaptation.vectors[rejected].sum(axis=0, keepdims=True) / (len(rejected) + 10)
        self._adapted = np.vstack([mean, disliked, adaptation.vectors[anchors]])
        self._smoothed = unit(adaptation.smoothed[own].sum(0, np.float32, keepdims=True))[0]
        singles, pulled = scorer.under_metric(scorer.working[anchors])
        total = pulled.sum(axis=0)
        total /= np.sqrt(max(float(total @ singles.sum(axis=0)), TINY))
        plain = unit(unit(singles).sum(axis=0, keepdims=True))
        self._pulled = np.vstack([plain, total, pulled])
        self._adapted_gain = ODDS_PER_DEVIATION / adaptation.deviation
        self._metric_gain = ODDS_PER_DEVIATION / scorer.metric_spread[1]
        self._plain_gain = ODDS_PER_DEVIATION / scorer.plain_spread[1]
        self._under_metric: tuple[Floats, Floats] = np.empty(0), np.empty(0)
        self._scored: tuple[Ints, Floats] = _NOTHING, np.empty((len(scorer.weights), 0))

    def __call__(self, allowed: Mask, count: int) -> tuple[Ints, Floats]:
        """A `Ranker`."""
        available, size = int(np.count_nonzero(allowed)), SHORTLIST * max(count, FULL_PAGE)
        # Further down a ranking the scores lie closer, so looks alone tell them apart less well.
        size += min(len(self._query.rejected), FEW)
        recent = self._scorer.recent
        recent.clear()
        for longer in LENGTHENINGS:
            if self._scorer.exact or available <= max(FEW, 2 * size * longer):
                rows = np.flatnonzero(allowed)
                return rows, self.scores(rows)
            by_looks = self._lookup.best(allowed, size * longer)
            suggested = self._suggested[allowed[self._suggested]]
            rows = distinct(np.concatenate([by_looks, suggested]))
            scores = self.scores(rows)
            is_late = np.zeros(len(rows), np.bool_)
            is_late[rows.searchsorted(by_looks[3 * len(by_looks) // 4 :])] = True
            is_late[rows.searchsorted(suggested)] = False
            if is_late[np.argsort(-scores)[: size // SHORTLIST]].mean() <= LATE_SHARE:
                break
        recent[int(self.anchors[0])] = self
        return rows, scores

    def among_neighbours(self, allowed: Mask, count: int) -> tuple[Ints, Floats]:
        """A `Ranker` for the few best, which spares a pass over the gallery where it can."""
        rows = distinct(self._suggested[allowed[self._suggested]])
        if len(rows) < count or len(allowed) <= FEW:
            return self(allowed, count)
        return rows, self.scores(rows)

    def lesson(self, item: int, others: Mask, among: int, *, is_match: bool) -> Lesson | None:
        """From the rows that were scored last, whose distances came with their evidence."""
        scorer, probe, rows = self._scorer, int(self.anchors[0]), self._scored[0]
        cosines, lengths = self._under_metric
        centred = scorer.working[[probe, item]] - scorer.adaptation.centre
        gram = centred @ scorer.matrix @ centred.T
        distances = gram[0, 0] + lengths**2 - 2 * np.sqrt(gram[0, 0]) * lengths * cosines
        clicked, kept = float(gram[0, 0] + gram[1, 1] - 2 * gram[0, 1]), others[rows]
        lesson = draw_lesson(
            distances[kept], clicked, among + 1, is_match=is_match, rows=rows[kept]
        )
        if not lesson or lesson.ahead < kept.sum() - PAGE:
            return lesson
        # So far down, a page further on is no farther. A match weighs log k: an estimate will do.
        ahead = max(lesson.ahead, int(self._lookup.share_ahead(item) * among))
        return Lesson(ahead, lesson.among, lesson.violator) if is_match else None

    def scores(self, rows: Ints) -> Floats:
        scores = np.empty(len(rows))
        for first in range(0, len(rows), BLOCK):
            some = rows[first : first + BLOCK]
            evidence, self._under_metric = self._evidence(some)
            self._scored = some, evidence
            scores[first : first + BLOCK] = self._scorer.weights @ evidence
        # The last bits depend on an item's place in a product, and must not order equal items.
        return scores.round(3)

    def evidence(self, rows: Ints) -> Floats:
        """(m, T): the value of each term for these rows."""
        scored, evidence = self._scored
        places = scored.searchsorted(rows)
        if (places < len(scored)).all() and (scored[places] == rows).all():
            return evidence[:, places].T
        return self._evidence(rows)[0].T

    @cached_property
    def _lookup(self) -> Lookup:
        """The terms that are products with an item's vectors, as one query."""
        scorer, weight = self._scorer, self._scorer.weight
        working = self._pulled[1] * (weight("metric") * self._metric_gain / scorer.metric_spread[0])
        working += self._pulled[0] * (
            weight("unlearned") * self._plain_gain / scorer.plain_spread[0]
        )
        trust = scorer.adaptation.link_trust
        adapted = self._adapted[0] * (weight("mean") + weight("nearest"))
        adapted += (self._smoothed - self._adapted[0]) * (trust * weight("smoothed") / 2)
        adapted += self._adapted[1] * weight("like rejected")
        adapted *= self._adapted_gain
        return Lookup(scorer.adaptation, scorer.index, working, adapted, self._bias)

    def _bias(self, rows: Ints | slice) -> Floats:
        """The terms that depend on an item and its camera alone, weighed."""
        scorer, adaptation = self._scorer, self._scorer.adaptation
        own = adaptation.cameras[self.anchors]
        by_camera = np.bincount(own, minlength=adaptation.camera_count) / len(own)
        by_camera[0] = 0
        by_camera *= scorer.weight("camera")
        if scorer.transit and own[0]:
            by_camera += scorer.weight("transit") * scorer.transit.usual_evidence(own[0])
        weights = np.array([scorer.weight("hubness"), scorer.weight("degree")], np.float32)
        bias: Floats = by_camera.astype(np.float32).take(adaptation.cameras[rows])
        bias += adaptation.standing[rows] @ weights
        return bias

    @cached_property
    def _suggested(self) -> Ints:
        """The rows that links, times and the extras speak for."""
        scorer, (linked, reach) = self._scorer, self._linked
        strongest = linked[np.argsort(-reach.sum(axis=1), kind="stable")[:FULL_PAGE]]
        tracks = [strongest, scorer.adaptation.graph.neighbours[self._anchor_tracks].ravel()]
        if scorer.transit:
            timed = self._anchor_tracks[:TIMED_ANCHORS]
            expected = distinct(scorer.transit.expected(timed).ravel())
            odds = scorer.transit.evidence(timed[:, None], expected).max(axis=0)
            odds *= scorer.weight("transit")
            odds += self._lookup.looks(scorer.adaptation.first_rows(expected))
            tracks.append(expected[np.argsort(-odds)[:FULL_PAGE]])
        extra = (evidence.shortlist(self._query.members) for evidence in scorer.extras)
        return np.concatenate([scorer.adaptation.rows_of(np.concatenate(tracks)), *extra])

    @one_thread()
    def _evidence(self, rows: Ints) -> tuple[Floats, tuple[Floats, Floats]]:
        """(T, m); and under M, the rows' (m,) cosines to the probe and their lengths."""
        scorer, adaptation, anchors = self._scorer, self._scorer.adaptation, self._anchor_tracks
        graph, tracks = adaptation.graph, adaptation.tracks[rows]
        chance = ODDS_PER_DEVIATION * adaptation.chance

        centred = scorer.working.take(rows, axis=0)
        centred -= adaptation.centre
        lengths = np.sqrt(np.maximum(np.vecdot(centred @ scorer.matrix, centred), TINY))
        products = self._pulled @ centred.T
        cosines = products[1:] / lengths
        unlearned = products[0] / np.sqrt(np.maximum(np.vecdot(centred, centred), TINY))
        adapted = self._adapted @ adaptation.vectors.take(rows, axis=0).T
        closest = cosines[1:].max(axis=0)
        alike = np.array(
            [(cosines[0] + closest) / 2, adapted[0], adapted[2:].max(axis=0), closest, unlearned]
        )
        if adaptation.typical_length:
            alike = self._heeding_lengths(alike, centred)
        metric, (mean, nearest) = alike[0] * self._metric_gain, alike[1:3] * self._adapted_gain
        transit = np.zeros(len(rows), np.float32)
        if scorer.transit:
            transit = np.log(np.exp(scorer.transit.evidence(anchors[:, None], tracks)).mean(axis=0))
        smoothed = adaptation.smoothed.take(tracks, axis=0).astype(np.float32) @ self._smoothed
        trusted = self._adapted_gain * adaptation.link_trust
        at_once, later = self._linked.at(tracks).T
        values = {
            "base": 1,
            "matches": np.log(len(self._own)),
            "fruitless": np.log1p(self._query.fruitless / SCREEN),
            "probe hubness": graph.hubness[anchors].mean(),
            "reviewed": scorer.reviewed[rows],
            "metric": metric - chance,
            "unlearned": alike[4] * self._plain_gain - chance,
            "mean": mean - chance,
            "nearest": nearest - chance,
            "near copy": -np.log(((1 - alike[3]) / NEAR_COPY).clip(1e-3, 1)),
            "hubness": graph.hubness[tracks],
            "camera": adaptation.timeline.same_camera(anchors[:, None], tracks).mean(axis=0),
            "like rejected": adapted[1] * self._adapted_gain,
            "smoothed": (smoothed - adapted[0]) * trusted,
            "same cluster": np.maximum(smoothed - CLUSTER, 0) * trusted,
            "linked": 4 * np.sqrt(at_once + later),
            "linked through others": 4 * later,
            "linked to rejected": np.log1p(50 * self._linked_to_rejected.at(tracks).sum(axis=1)),
            "degree": np.log(graph.degrees[tracks]),
            "behind the best": np.maximum(graph.scores[anchors, 0].mean() - nearest - transit, 0),
            "short of a match": adaptation.separation
            * np.maximum(adaptation.usual_best - nearest - transit, 0),
            "transit": transit,
        }
        evidence = np.empty((len(scorer.weights), len(rows)), np.float32)
        for name, value in values.items():
            evidence[_PLACE[name]] = value
        for place, extra in enumerate(scorer.extras, len(TERMS)):
            evidence[place] = extra.values(self._query.members, rows)
        return evidence, (cosines[1], lengths)

    def _heeding_lengths(self, cosines: Floats, centred: Floats) -> Floats:
        """One less half the squared distance, which is the cosine if both lengths are typical."""
        adaptation = self._scorer.adaptation
        anchors = self._scorer.working[self.anchors] - adaptation.centre
        own, other = (
            np.linalg.norm(vectors, axis=1) / adaptation.typical_length
            for vectors in (anchors, centred)
        )
        alike: Floats = 1 + own.mean() * other * cosines - (own.mean() ** 2 + other**2) / 2
        return alike


def _means(vectors: Floats, groups: Sequence[Ints]) -> Floats:
    means: Floats = vectors[np.array([rows[0] for rows in groups], np.int64)]
    for place, rows in enumerate(groups):
        if len(rows) > 1:
            means[place] = vectors[rows].mean(axis=0)
    return means
