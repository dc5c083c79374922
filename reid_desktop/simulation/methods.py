"""The product and its baselines, behind the few calls that the simulated operator makes."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Protocol

import numpy as np

from reid_desktop.domain.actions import Judge, Kind
from reid_desktop.domain.arrays import Floats, Ints, Mask
from reid_desktop.domain.items import Batch, Item
from reid_desktop.learning.axes import principal_axes
from reid_desktop.learning.hvil import Metric, draw_lesson, second_moments
from reid_desktop.learning.ranking import best_of_each, top_rows
from reid_desktop.learning.scorer import Query
from reid_desktop.learning.space.working_space import MAX_DIMENSIONS
from reid_desktop.simulation.trials import Trial
from reid_desktop.storage.catalogue import Catalogue
from reid_desktop.workflow.session import Session


class SearchMethod(Protocol):
    """A search over one trial, whose items it knows by their place in `Trial.rows`."""

    def rank(self, probe: int, top: int) -> list[int]:
        """One item an identity, best first, and those passed over last."""

    def judge(self, probe: int, items: list[int], kind: Kind) -> None: ...

    def pass_over(self, probe: int, items: list[int]) -> None: ...

    def probably_done(self, probe: int) -> bool: ...

    def compare(self, probes: Ints, gallery: Ints) -> Floats:
        """(probes, gallery) scores of catalogue rows outside the trial, by what was learned."""


class Product:
    """A throw-away session. It sees features, cameras and times, but no truth, names or tracks."""

    def __init__(self, catalogue: Catalogue, trial: Trial, *, learns: bool) -> None:
        self._catalogue, self._is_timed = catalogue, trial.is_timed
        self.session = Session.in_memory(self._batch(trial.probes, trial.gallery), learns=learns)

    def rank(self, probe: int, top: int) -> list[int]:
        return [int(candidate.key) for candidate in self.session.rank(str(probe), top)]

    def judge(self, probe: int, items: list[int], kind: Kind) -> None:
        self.session.judge(str(probe), map(str, items), kind, overrule=True)

    def pass_over(self, probe: int, items: list[int]) -> None:
        self.session.pass_over(str(probe), map(str, items))

    def probably_done(self, probe: int) -> bool:
        return self.session.probably_done(str(probe))

    def compare(self, probes: Ints, gallery: Ints) -> Floats:
        """In a session of their own, which starts from this one's model."""
        model = self.session.workspace.model()
        scorer = Session.in_memory(self._batch(probes, gallery), model).workspace.scorer()
        places = np.arange(len(probes) + len(gallery))
        queries = map(Query, places[: len(probes), None])
        return np.array([scorer.search(query).scores(places[len(probes) :]) for query in queries])

    def _batch(self, probes: Ints, gallery: Ints) -> Batch:
        catalogue, rows = self._catalogue, np.concatenate([probes, gallery])
        items = [
            Item(
                str(at),
                "probe" if at < len(probes) else "gallery",
                camera=item.camera,
                time=item.time if self._is_timed else None,
            )
            for at, item in enumerate(map(catalogue.item, rows.tolist()))
        ]
        assert catalogue.kind
        places = range(len(rows))
        return Batch(catalogue.kind, items, places, catalogue.features[rows], [b""] * len(rows))


class PlainL2:
    """Euclidean distance on the features as they were imported.

    It pages and groups confirmed identities as the product does, so only the order differs.
    """

    def __init__(self, catalogue: Catalogue, trial: Trial) -> None:
        self._catalogue = catalogue
        features = catalogue.features[trial.rows].astype(np.float64)
        self._mean = features.mean(axis=0)
        self._spread = float(np.sqrt(features.var(axis=0).sum())) or 1.0
        self._vectors = self._scaled(features)
        self._norms = np.vecdot(self._vectors, self._vectors)
        self._in_gallery = np.arange(len(features)) >= len(trial.probes)
        self._labels = np.arange(len(features))
        self._judged: dict[tuple[int, Kind], list[int]] = defaultdict(list)
        self._passed: dict[int, list[int]] = defaultdict(list)

    def rank(self, probe: int, top: int) -> list[int]:
        scores = -self._distances(self._query(probe))
        scores[self._with_members(self._passed[probe])] -= np.ptp(scores) + 1
        decided = self._with_members([probe, *self._judged[probe, "strong-negative"]])

        def ranker(allowed: Mask, count: int) -> tuple[Ints, Floats]:
            rows = top_rows(scores, allowed, count)
            return rows, scores[rows]

        rows, _ = best_of_each(ranker, self._labels, self._in_gallery & ~decided, top)
        return list(map(int, rows))

    def judge(self, probe: int, items: list[int], kind: Kind) -> None:
        self._judged[probe, kind] += items
        if kind == "match":
            self._labels[self._with_members(items)] = self._labels[probe]

    def pass_over(self, probe: int, items: list[int]) -> None:
        self._passed[probe] += items

    def probably_done(self, probe: int) -> bool:
        return False

    def compare(self, probes: Ints, gallery: Ints) -> Floats:
        first, second = self._placed(probes), self._placed(gallery)
        pulled = self._pull(second)
        scores: Floats = 2 * first @ pulled.T - np.vecdot(pulled, second)
        return scores

    def _placed(self, rows: Ints) -> Floats:
        return self._scaled(self._catalogue.features[rows])

    def _scaled(self, features: Floats) -> Floats:
        """Centred and scaled as a whole, which changes no order and keeps float32 precise."""
        return np.asarray((features - self._mean) / self._spread, np.float32)

    def _query(self, probe: int) -> Floats:
        query: Floats = self._vectors[probe]
        return query

    def _pull(self, vectors: Floats) -> Floats:
        """Multiply by the metric."""
        return vectors

    def _distances(self, query: Floats) -> Floats:
        pulled = self._pull(query)
        distances: Floats = self._norms - 2 * (self._vectors @ pulled) + query @ pulled
        return distances.astype(np.float64)

    def _with_members(self, items: list[int]) -> Mask:
        return np.isin(self._labels, self._labels[items])


class Rocchio(PlainL2):
    """Moves each probe towards its matches and away from its strong negatives."""

    WEIGHTS: tuple[tuple[Kind, float], ...] = (("match", 0.75), ("strong-negative", -0.15))

    def _query(self, probe: int) -> Floats:
        query, total = super()._query(probe).copy(), 1.0
        for kind, weight in self.WEIGHTS:
            if items := self._judged[probe, kind]:
                query += weight * self._vectors[items].mean(axis=0)
                total += weight
        query /= total
        return query


class PlainHvil(PlainL2):
    """The product's HVIL update alone, on the leading principal axes of the plain features."""

    def __init__(self, catalogue: Catalogue, trial: Trial) -> None:
        super().__init__(catalogue, trial)
        self._axes = principal_axes(self._vectors, MAX_DIMENSIONS)
        self._vectors = self._vectors @ self._axes
        self._norms = np.vecdot(self._vectors, self._vectors)
        self._metric = Metric(self._vectors, second_moments(self._vectors))

    def judge(self, probe: int, items: list[int], kind: Kind) -> None:
        for item in items:
            self._learn(probe, item, kind)
            super().judge(probe, [item], kind)

    def _learn(self, probe: int, item: int, kind: Kind) -> None:
        others = self._in_gallery & ~self._with_members([probe])
        others[item] = False
        distances = self._distances(self._vectors[probe])
        lesson = draw_lesson(
            np.where(others, distances, np.inf),
            distances[item],
            int(others.sum()) + 1,
            is_match=kind == "match",
        )
        number = len(self._metric.history)
        self._metric.learn(number, Judge(probe, item, kind, lesson))
        for update in self._metric.history[number:]:
            self._norms += update.sign * (self._vectors @ update.direction) ** 2

    def _placed(self, rows: Ints) -> Floats:
        return super()._placed(rows) @ self._axes

    def _pull(self, vectors: Floats) -> Floats:
        return (vectors @ self._metric.matrix).astype(np.float32)


Maker = Callable[[Catalogue, Trial], SearchMethod]

MAKERS: dict[str, Maker] = {
    "l2": PlainL2,
    "rocchio": Rocchio,
    "hvil": PlainHvil,
    "learning-off": partial(Product, learns=False),
    "product": partial(Product, learns=True),
}
