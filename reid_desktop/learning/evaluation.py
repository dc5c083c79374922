"""Accuracy of rankings against truth labels: CMC, expected rank and both kinds of mAP."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from reid_desktop.domain.arrays import Floats, Ints, Mask

CMC_RANKS = 50


@dataclass(frozen=True)
class Accuracy:
    """Means over the probes that have a match. Shares run from 0 to 1, ranks from 1."""

    probes: int
    cmc: tuple[float, ...]
    """The share of probes with a match among the first 1, 2, … `CMC_RANKS` items."""
    expected_rank: float
    """The mean rank of the first match."""
    map_plain: float
    map_trapezoid: float

    @property
    def rank1(self) -> float:
        return self.cmc[0]

    @classmethod
    def of(cls, rankings: Iterable[Ints]) -> Self | None:
        """From each probe's ascending match ranks. None if no probe has a match."""
        matched = [ranks for ranks in rankings if len(ranks)]
        if not matched:
            return None
        first = np.array([ranks[0] for ranks in matched])
        return cls(
            probes=len(matched),
            cmc=tuple((first[:, None] <= np.arange(1, CMC_RANKS + 1)).mean(0).tolist()),
            expected_rank=float(first.mean()),
            map_plain=float(np.mean([plain_precision(ranks) for ranks in matched])),
            map_trapezoid=float(np.mean([trapezoid_precision(ranks) for ranks in matched])),
        )


def plain_precision(ranks: Ints) -> float:
    """Average precision of (n,) ascending match ranks, as torchreid and fast-reid compute it."""
    return float(np.mean(np.arange(1, len(ranks) + 1) / ranks))


def trapezoid_precision(ranks: Ints) -> float:
    """Average precision of (n,) ascending match ranks, as Market-1501's own script does."""
    before = np.where(ranks == 1, 1, np.arange(len(ranks)) / np.maximum(ranks - 1, 1))
    return (plain_precision(ranks) + float(before.mean())) / 2


def match_ranks(scores: Floats, matches: Mask, counted: Mask) -> Ints:
    """Ascending ranks of the matches among the counted items; all (n,), higher scores first.

    A match ranks behind the wrong items that tie with it, so equal scores never flatter.
    """
    wrong = np.sort(-scores[counted & ~matches])
    right = np.sort(-scores[counted & matches])
    return np.searchsorted(wrong, right, side="right") + np.arange(1, len(right) + 1)


def evaluate(
    scores: Iterable[Floats],
    probe_people: Ints,
    probe_cameras: Ints,
    gallery_people: Ints,
    gallery_cameras: Ints,
) -> Accuracy | None:
    """Accuracy of (probes, gallery) scores, which may come a row at a time, by Market's rules.

    Items of the probe's person on the probe's camera are dropped. A negative person is a
    distractor, who matches nobody; a negative camera is unknown, and equal to no other.
    Junk is for the caller to leave out.
    """

    def ranks(row: Floats, person: int, camera: int) -> Ints:
        same = (gallery_people == person) & (person >= 0)
        return match_ranks(row, same, ~(same & (gallery_cameras == camera) & (camera >= 0)))

    return Accuracy.of(map(ranks, scores, probe_people, probe_cameras))
