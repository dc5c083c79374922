"""Human Verification Incremental Learning: one closed-form update of the metric a verdict."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from reid_desktop.domain.actions import Judge, Lesson
from reid_desktop.domain.arrays import Arrays, Floats, Ints

LEARNING_RATE = 3.0
MARGIN = 0.3
FEW_DIMENSIONS = 40
"""With more than these the rate and the margin shrink, as there is more to overfit."""

PAGE = 50
REPEATS_COUNTED = 30

# Directions are rounded to multiples of 2⁻²⁰. Their outer products then add up in float64 with no
# rounding at all, so undo is exact and every past metric is a prefix sum of the history.
GRID = 2.0**-20
LARGEST_DIAGONAL = 128.0
"""Keeps those sums within float64's 53 bits, and the directions within float32's 24."""


class Update(NamedTuple):
    """M ← M + sign(gain)·ddᵀ, where the direction d is |gain|·M(probe − item)."""

    number: int
    probe: int
    item: int
    gain: float
    direction: Floats

    @property
    def sign(self) -> float:
        return math.copysign(1, self.gain)


def rank_weight(ahead: int, among: int, *, is_match: bool) -> float:
    """The paper's loss L: large for a match far down the ranking, or a negative near the top."""
    if not is_match:
        return (among - ahead) / (among - 1) if among > 1 else 0.0
    if ahead < 100:
        return sum(1 / rank for rank in range(1, ahead + 1))
    return math.log(ahead) + np.euler_gamma + 1 / (2 * ahead) - 1 / (12 * ahead**2)


def updated_distance(distance: float, target: float, weight: float) -> float:
    """The D′ that minimises the LogDet divergence plus (weight/2)·(D′ − target)²."""
    b = weight * target * distance - 1
    root = math.sqrt(b * b + 4 * weight * distance**2)
    return 2 * distance / (root - b) if b < 0 else (b + root) / (2 * weight * distance)


def draw_lesson(
    distances: Floats, clicked: float, among: int, *, is_match: bool, rows: Ints | None = None
) -> Lesson | None:
    """The lesson of a click at distance `clicked`, given the (m,) distances of the other items.

    Items that do not count are at infinity. `rows` names the items where they are a shortlist.
    """
    others = min(among - 1, len(distances))
    if others < 1:
        return None
    ahead = int(np.count_nonzero(distances < clicked * (1 - 1e-5)))
    if is_match:
        violator = int(np.argmin(distances))
    else:
        # The paper's violator, the farthest item, blows the metric up; in a small gallery a whole
        # page further down would be that item.
        place = min(ahead + max(1, min(PAGE, among // 10)), others) - 1
        violator = int(np.argmax(distances == np.partition(distances, place)[place]))
    return Lesson(ahead, among, violator if rows is None else int(rows[violator]))


class Metric:
    """The matrix M of D(p, g) = (p − g)ᵀM(p − g), with the history that made it."""

    def __init__(self, vectors: Floats, moments: Floats, start: Floats | None = None) -> None:
        """`vectors` are the (n, d) working vectors and `moments` their (d, d) mean of ggᵀ."""
        self.vectors, self.moments = vectors, moments
        self.start = np.eye(len(moments)) if start is None else _rounded(start, GRID**2)
        self.matrix = self.start.copy()
        self.history: list[Update] = []

    def copy(self) -> "Metric":
        twin = Metric(self.vectors, self.moments, self.start)
        twin.matrix, twin.history = self.matrix.copy(), self.history.copy()
        return twin

    def learn(self, number: int, judge: Judge) -> None:
        """Update the metric by the verdict with this number, if it has anything to teach."""
        if judge.lesson is None:
            return
        is_match = judge.kind == "match"
        probe, item, violator = self.vectors[[judge.row, judge.item, judge.lesson.violator]]
        gaps = np.array([probe - item, probe - violator], dtype=np.float64)
        pulled = gaps @ self.matrix
        raw_distance, raw_target = (pulled * gaps).sum(axis=1).tolist()
        # Matches shrink M, so distances are measured against the mean of gᵀMg.
        scale = float(np.vdot(self.matrix, self.moments))
        loss = rank_weight(judge.lesson.ahead, judge.lesson.among, is_match=is_match)
        if not loss or raw_distance <= 1e-9 * scale:
            return
        step_scale = min(1, FEW_DIMENSIONS / len(self.matrix))
        margin = MARGIN * step_scale * is_match
        distance, target = raw_distance / scale, raw_target / scale - margin
        if distance <= target if is_match else distance >= target:
            return
        weight = (
            LEARNING_RATE * step_scale**0.5 * loss * (self._novelty(judge.row) if is_match else 1)
        )
        step = weight * (updated_distance(distance, target, weight) - target)
        step /= max(scale, 1)  # Or a push on a grown metric could make it indefinite.
        coefficient = -step / (1 + step * raw_distance)
        gain = math.copysign(math.sqrt(abs(coefficient)), coefficient)
        direction = _rounded(abs(gain) * pulled[0], GRID)
        if gain < 0 or (self.matrix.diagonal() + direction**2).max() <= LARGEST_DIAGONAL:
            update = Update(number, judge.row, judge.item, gain, direction.astype(np.float32))
            self.history.append(update)
            self.matrix += np.outer(update.sign * direction, direction)

    def _novelty(self, probe: int) -> float:
        """A probe's further matches repeat its first lesson; at full weight they overfit to it."""
        recent = self.history[-REPEATS_COUNTED:]
        return 1 / (1 + sum(update.probe == probe and update.gain < 0 for update in recent)) ** 2

    def forget_from(self, number: int) -> None:
        """Take back, exactly, what this verdict and all later ones taught."""
        forgotten = []
        while self.history and self.history[-1].number >= number:
            forgotten.append(self.history.pop())
        if forgotten:
            self.matrix -= self.change(forgotten)

    def change(self, updates: Iterable[Update]) -> Floats:
        """The (d, d) sum of these updates."""
        total = np.zeros_like(self.matrix)
        updates = list(updates)
        for first in range(0, len(updates), 4096):
            some = updates[first : first + 4096]
            directions = np.array([update.direction for update in some], dtype=np.float64)
            total += (directions.T * [update.sign for update in some]) @ directions
        return total

    def to_arrays(self) -> Arrays:
        history = self.history
        directions = np.array([update.direction for update in history], dtype=np.float32)
        return {
            "matrix": self.matrix.copy(),
            "verdicts": np.array([update[:3] for update in history], np.int64).reshape(-1, 3),
            "gains": np.array([update.gain for update in history], np.float64),
            "directions": directions.reshape(-1, len(self.matrix)),
        }

    def restore(self, arrays: Arrays) -> None:
        self.matrix = np.array(arrays["matrix"])
        columns = arrays["verdicts"].tolist(), arrays["gains"].tolist(), arrays["directions"]
        self.history = [
            Update(number, probe, item, gain, direction)
            for (number, probe, item), gain, direction in zip(*columns, strict=True)
        ]


def second_moments(vectors: Floats) -> Floats:
    """The (d, d) mean of ggᵀ, over (n, d) vectors."""
    sample = np.asarray(vectors, dtype=np.float64)
    return sample.T @ sample / len(sample)


def _rounded(values: Floats, grid: float) -> Floats:
    return np.round(np.asarray(values, dtype=np.float64) / grid) * grid
