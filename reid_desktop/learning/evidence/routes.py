"""Reading the usual transit times, and any wrong clock, from the gaps between likely matches."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from reid_desktop.domain.arrays import Floats, Ints

FEWEST_PAIRS = 8
FAR_SECONDS, FAR_FACTOR = 120, 5
"""A gap is suspect beyond both: so many seconds, and so many times the other cameras' usual one."""
SUSPECT_SHARE, AGREEING_SHARE = 0.2, 0.7


class Passages(NamedTuple):
    """m likely matches across cameras, each in both directions."""

    origins: Ints
    goals: Ints
    gaps: Floats
    """Seconds; negative where the goal came first."""


class Usual(NamedTuple):
    origin: int
    goal: int
    quartiles: tuple[float, float, float]
    pairs: int


class Shift(NamedTuple):
    camera: int
    seconds: float
    """By how much its clock is ahead."""
    is_partial: bool
    """Whether some of its times are right, as after a reset."""


def usual_gaps(passages: Passages) -> list[Usual]:
    """Of each route that is travelled enough, the busiest first."""
    origins, goals, gaps = (column[passages.gaps > 0] for column in passages)
    order = np.lexsort((goals, origins))
    turns = np.flatnonzero(np.diff(origins[order]) | np.diff(goals[order])) + 1
    found = []
    for rows in np.split(order, turns):
        if len(rows) >= FEWEST_PAIRS:
            low, middle, high = np.quantile(gaps[rows], [0.25, 0.5, 0.75]).tolist()
            ends = int(origins[rows[0]]), int(goals[rows[0]])
            found.append(Usual(*ends, (low, middle, high), len(rows)))
    return sorted(found, key=lambda usual: -usual.pairs)


def clock_shifts(passages: Passages) -> Iterator[Shift]:
    """The cameras that see people a long, constant time after the others do, or before.

    A camera that is merely far away sees some that long after, and as many that long before. Of
    just two cameras, either may be wrong, and the second is named.
    """
    origins, goals, gaps = passages
    cameras = np.unique(goals)
    for camera in cameras[1:] if len(cameras) == 2 else cameras:
        elsewhere = np.abs(gaps[(origins != camera) & (goals != camera)])
        reach = max(FAR_SECONDS, FAR_FACTOR * np.median(elsewhere) if len(elsewhere) else 0)
        own, others = gaps[goals == camera], origins[goals == camera]
        is_far = np.abs(own) > reach
        if is_far.sum() < max(2 * FEWEST_PAIRS, SUSPECT_SHARE * len(own)):
            continue
        middle = float(np.median(own[is_far]))
        agrees = is_far & (np.abs(own - middle) <= reach)
        witnesses = np.count_nonzero(np.bincount(others[agrees]) >= FEWEST_PAIRS // 2)
        if agrees.sum() >= AGREEING_SHARE * is_far.sum() and witnesses >= min(2, len(cameras) - 1):
            is_partial = bool(np.mean(~is_far) > SUSPECT_SHARE)
            yield Shift(int(camera), float(np.quantile(own[agrees], [0.1, 0.9]).mean()), is_partial)
