"""From reviews to figures, each with its spread over the splits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from reid_desktop.learning.evaluation import Accuracy
from reid_desktop.simulation.review import Review


@dataclass(frozen=True)
class Spread:
    mean: float
    deviation: float | None
    """The standard deviation between splits. None for a single split."""
    splits: list[float]

    @classmethod
    def of(cls, values: Sequence[float]) -> Self:
        deviation = float(np.std(values, ddof=1)) if len(values) > 1 else None
        return cls(float(np.mean(values)), deviation, list(map(float, values)))


@dataclass(frozen=True)
class Ranks:
    """An `Accuracy` over the splits."""

    rank1: Spread
    expected_rank: Spread
    map_plain: Spread
    map_trapezoid: Spread
    cmc: list[float]

    @classmethod
    def of(cls, splits: Sequence[Accuracy | None]) -> Self | None:
        measured = [accuracy for accuracy in splits if accuracy]
        if not measured:
            return None
        return cls(
            rank1=Spread.of([accuracy.rank1 for accuracy in measured]),
            expected_rank=Spread.of([accuracy.expected_rank for accuracy in measured]),
            map_plain=Spread.of([accuracy.map_plain for accuracy in measured]),
            map_trapezoid=Spread.of([accuracy.map_trapezoid for accuracy in measured]),
            cmc=np.mean([accuracy.cmc for accuracy in measured], axis=0).tolist(),
        )


@dataclass(frozen=True)
class Measures:
    """One method's figures. Shares run from 0 to 1; None is what could not be measured."""

    found: Spread | None
    """The share of the probes with a match for which one was found within the pages."""
    images: Spread | None
    """Looked at until the first match, scrolling on past the last page."""
    looked_at: Spread | None
    """Images on the pages, a probe. Probes without a match count too."""
    clicks: Spread | None
    pages: Spread | None
    sightings_found: Spread | None
    sightings_by_page: list[float]
    """The share of the sightings that were confirmed by the end of each page."""
    complete_by_page: list[float]
    """The share of the probes with a match that had all their sightings by then."""
    first_sight: Ranks | None
    after_feedback: Ranks | None
    unseen: Ranks | None
    found_within: list[float]
    """The share of probes matched within 1, 2, … images."""
    rank_by_probe: list[float | None]
    """The geometric mean rank at first sight of each split's first probe, second probe, …"""

    @classmethod
    def of(
        cls, splits: Sequence[Sequence[Review]], unseen: Sequence[Accuracy | None], budget: int
    ) -> Self:
        def ratio(part: Callable[[Review], int], whole: Callable[[Review], int]) -> Spread | None:
            sums = [(sum(map(part, reviews)), sum(map(whole, reviews))) for reviews in splits]
            ratios = [above / below for above, below in sums if below]
            return Spread.of(ratios) if ratios else None

        images = [r.images or np.inf for reviews in splits for r in reviews if r.has_match]
        matched = [review for reviews in splits for review in reviews if review.has_match]
        by_page = np.array([review.found_by_page for review in matched])
        sightings = np.array([[review.sightings] for review in matched])
        return cls(
            found=ratio(lambda r: r.found, lambda r: r.has_match),
            images=ratio(lambda r: r.images or 0, lambda r: r.images is not None),
            looked_at=ratio(lambda r: r.looked_at, lambda _: 1),
            clicks=ratio(lambda r: r.clicks, lambda _: 1),
            pages=ratio(lambda r: r.pages, lambda _: 1),
            sightings_by_page=(by_page.sum(axis=0) / sightings.sum()).tolist(),
            complete_by_page=(by_page == sightings).mean(axis=0).tolist(),
            sightings_found=ratio(lambda r: r.sightings_found, lambda r: r.sightings),
            first_sight=Ranks.of([Accuracy.of(r.first_sight for r in s) for s in splits]),
            after_feedback=Ranks.of([Accuracy.of(r.after_feedback for r in s) for s in splits]),
            unseen=Ranks.of(unseen),
            found_within=np.less_equal.outer(images, range(1, budget + 1)).mean(axis=0).tolist(),
            rank_by_probe=[_typical_rank(reviews) for reviews in zip(*splits, strict=True)],
        )


def _typical_rank(reviews: Sequence[Review]) -> float | None:
    ranks = [review.first_sight[0] for review in reviews if review.has_match]
    return float(np.exp(np.log(ranks).mean())) if ranks else None
