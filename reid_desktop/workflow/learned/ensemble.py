"""A trained ensemble as it is stored, and where it places a session's items."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from reid_desktop.domain.arrays import Arrays, Floats, Ints, Mask
from reid_desktop.domain.ensemble import METHODS, MatchingMethod
from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.progress import Progress, silent
from reid_desktop.learning.evaluation import Accuracy
from reid_desktop.learning.hvil import Metric
from reid_desktop.learning.ranking import Ranker, top_rows
from reid_desktop.learning.scorer import MetricScorer
from reid_desktop.learning.search import Search
from reid_desktop.learning.space.working_space import WorkingSpace
from reid_desktop.storage.array_file import checksum, from_json_array, within
from reid_desktop.storage.catalogue import Catalogue
from reid_desktop.storage.record import Record
from reid_desktop.workflow.learned.embedding import Embedding

if TYPE_CHECKING:
    from reid_desktop.learning.ensemble.weak_models import Placement

MAX_ITEMS = 2_000_000
"""Placed under the full ensemble, an item takes up to 2.6 KB of memory."""

_BLOCK_VALUES = 2**21


@dataclass(frozen=True)
class TrainingReport:
    time: datetime
    identities: int
    """How many confirmed identities it was trained on."""
    adopted: MatchingMethod
    held_out: dict[MatchingMethod, Accuracy]

    def __str__(self) -> str:
        lines = (
            f"{METHODS[method]:<20}{accuracy.rank1:>8.1%}{accuracy.map_plain:>8.1%}"
            + ("  adopted" if method == self.adopted else "")
            for method, accuracy in self.held_out.items()
        )
        title = f"Trained on {self.identities:,} confirmed identities. On those held out:"
        return "\n".join([title, f"{'Rank-1':>28}{'mAP':>8}", *lines])


class Ensemble:
    """It carries its own working spaces, so it outlives a refit and can serve another session."""

    def __init__(self, arrays: Arrays, method: MatchingMethod | None = None) -> None:
        """It ranks by `method`, or else by the one that training adopted."""
        self.arrays, self._method = arrays, method
        self._placed: tuple[tuple[int, int], Placement] | None = None

    @classmethod
    def of(cls, record: Record) -> "Ensemble | None":
        """The session's own, or else that of the model from which it was started."""
        arrays = record.ensemble or within("ensemble", record.model)
        return cls(arrays) if arrays else None

    @cached_property
    def report(self) -> TrainingReport:
        return from_json_array(self.arrays["report"], TrainingReport)

    def placement(
        self, catalogue: Catalogue, embedding: Embedding, tracks: Ints, progress: Progress = silent
    ) -> "Placement":
        """Kept until the items or their tracks change. Any thread may ask."""
        key, placed = (embedding.generation, checksum(tracks)), self._placed
        if not placed or placed[0] != key:
            placed = self._placed = key, self._place(catalogue, embedding, tracks, progress)
        return placed[1]

    def _place(
        self, catalogue: Catalogue, embedding: Embedding, tracks: Ints, progress: Progress
    ) -> "Placement":
        # SciPy takes longer to import than most sessions take to open.
        from reid_desktop.learning.ensemble.weak_models import Placement, Views, WeakModels

        require_size(catalogue)
        cameras = catalogue.cameras.codes
        factor = self.arrays[f"factors/{self._method or self.report.adopted}"]
        is_at_home = int(self.arrays["generation"]) == embedding.generation
        narrow, wide = (
            WorkingSpace.from_arrays(within(name, self.arrays)) for name in ("narrow", "wide")
        )
        if not is_at_home:
            narrow, wide = (one.recentred(catalogue.features, cameras) for one in (narrow, wide))

        def blocks() -> Iterator[Views]:
            for rows in in_blocks(catalogue, catalogue.rows()):
                progress("Placing the items", int(rows[0]), len(catalogue))
                seen = catalogue.features[rows], cameras[rows]
                usual = embedding.vectors[rows] if is_at_home else narrow.project(*seen)
                yield Views(usual, wide.linear(*seen))

        weak = WeakModels(self.arrays["roots"], self.arrays["discriminant"])
        used = np.flatnonzero(factor.any(axis=1))
        placed = weak.place(blocks(), cameras, own_tracks(tracks), used.tolist(), progress)
        return Placement(placed, factor[used])


class EnsembleScorer(MetricScorer):
    """Ranks by a trained ensemble."""

    def __init__(self, metric: Metric, search: Search, placement: "Placement") -> None:
        super().__init__(metric, search)
        self._placement = placement

    def rankers(self, searches: Sequence[Ints]) -> Iterator[Ranker]:
        return (partial(_best, scores) for scores in self._placement.scores(searches))


def _best(scores: Floats, allowed: Mask, count: int) -> tuple[Ints, Floats]:
    rows = top_rows(scores, allowed, count)
    return rows, scores[rows]


def in_blocks(catalogue: Catalogue, rows: Ints) -> list[Ints]:
    """So that no more than a few megabytes of features are read at a time."""
    return np.array_split(rows, 1 + len(rows) * catalogue.features.shape[1] // _BLOCK_VALUES)


def own_tracks(tracks: Ints) -> Ints:
    """(n,) codes below n, in which an item without a track has one to itself."""
    apart = np.where(tracks == -1, tracks.max(initial=0) + 1 + np.arange(len(tracks)), tracks)
    return np.unique(apart, return_inverse=True)[1]


def require_size(catalogue: Catalogue) -> None:
    if len(catalogue) > MAX_ITEMS:
        raise ReidError(
            f"An ensemble serves at most {MAX_ITEMS:,} items, and the session has "
            f"{len(catalogue):,}."
        )
