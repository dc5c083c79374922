"""Joining the boxes of successive frames into tracks.

A track that mixes two people is worse than a broken one, which review joins with a click. So a
match with a close rival is not made, and pieces are joined later only if their colours agree.
Costs are negative log likelihoods. docs/video.md says on which footage the constants were chosen.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from reid_desktop.domain.arrays import Floats, Ints
from reid_desktop.domain.boxes import centres, sizes
from reid_desktop.features.detection import SURE
from reid_desktop.features.scanning import Detection

LONGEST_SECONDS = 300
"""A track is ended after this, which bounds memory and what a resumed import does again."""
_UNSEEN_SECONDS = 1.0
"""How long a track can be continued box by box."""
_HIDDEN_SECONDS = 4.0
"""How long it can still be joined to a new track."""
_YOUNG_SECONDS = 3.0
"""How long a new track gathers colours before that is decided."""

# Of the motion, in body sizes and seconds.
_BOX_NOISE = 0.06
_FIRST_SPEED = 2.0
_ACCELERATION = 0.15
_SIZE_NOISE = 0.15

_COLOUR_WEIGHT = 30.0
_COST_LIMIT = 9.0
_RIVAL_MARGIN = 1.5
_WEAK_SCORE = 0.65
_CLEAR = 0.8
_SPARE_CROPS = 6


class _Motion:
    """A Kalman filter of constant velocity. Errors are in body sizes, so it suits any distance."""

    def __init__(self, first: Detection) -> None:
        self._time, self._size = first.time, _size(first.box)
        self._state = np.array([centres(first.box), [0, 0]])
        self._covariance = np.diag([_BOX_NOISE, _FIRST_SPEED]) ** 2

    def place(self, time: float) -> Floats:
        centre: Floats = self._state[0] + (time - self._time) * self._state[1]
        return centre

    def cost(self, time: float, boxes: Floats) -> Floats:
        """Of each box's place and size."""
        variance = self._spread(time)[0, 0] + _BOX_NOISE**2
        squared = (((centres(boxes) - self.place(time)) / self._size) ** 2).sum(axis=-1)
        grown = np.log(_size(boxes) / self._size) / _SIZE_NOISE
        cost: Floats = (squared / variance + grown**2) / 2 + np.log(100 * variance)
        return cost

    def update(self, seen: Detection) -> None:
        spread, expected = self._spread(seen.time), self.place(seen.time)
        gain = spread[0] / (spread[0, 0] + _BOX_NOISE**2)
        self._state[0] = expected
        self._state += np.outer(gain, centres(seen.box) - expected)
        self._covariance = spread - np.outer(gain, spread[0])
        self._time, self._size = seen.time, (self._size + _size(seen.box)) / 2

    def _spread(self, time: float) -> Floats:
        t = time - self._time
        step = np.array([[1, t], [0, 1]])
        drift = _ACCELERATION * np.array([[t**3 / 3, t**2 / 2], [t**2 / 2, t]])
        spread: Floats = step @ self._covariance @ step.T + drift
        return spread


class Track:
    """It keeps every box, and only enough detections to choose its `crops` from."""

    def __init__(self, first: Detection, crops: int) -> None:
        self.frames, self.boxes = [first.frame], [first.box]
        self.start = self.end = first.time
        self.motion = _Motion(first)
        self.recent_colours = first.colours
        self.usual_colours = first.colours * first.clear**2
        self.is_young = True
        self._candidates, self._crops = [first] if first.jpeg else [], crops

    def add(self, seen: Detection) -> None:
        self.frames.append(seen.frame)
        self.boxes.append(seen.box)
        self.end = seen.time
        self.motion.update(seen)
        change = 0.3 * seen.clear * (seen.colours - self.recent_colours)
        self.recent_colours = _unit(self.recent_colours + change)
        self.usual_colours = 0.95 * self.usual_colours + seen.colours * seen.clear**2
        self._candidates += [seen] if seen.jpeg else []
        if len(self._candidates) > 2 * _SPARE_CROPS * self._crops:
            self._candidates = _best_spread(self._candidates, _SPARE_CROPS * self._crops)

    def continue_from(self, earlier: "Track") -> None:
        self.frames, self.boxes = earlier.frames + self.frames, earlier.boxes + self.boxes
        self.start = earlier.start
        self.usual_colours = self.usual_colours + earlier.usual_colours
        self._candidates = earlier._candidates + self._candidates

    def crops(self) -> list[Detection]:
        """Spread over its time, and clear of other people if it ever was."""
        clear = [seen for seen in self._candidates if seen.clear >= _CLEAR]
        return _best_spread(clear or self._candidates, self._crops)

    def every_box(self) -> Floats:
        """(n, 5): each frame from its first to its last, with the box interpolated."""
        frames, edges = np.arange(self.frames[0], self.frames[-1] + 1), np.transpose(self.boxes)[:4]
        return np.column_stack([frames, *(np.interp(frames, self.frames, e) for e in edges)])


class Tracker:
    """For frames of this width and height, about `interval` seconds apart."""

    def __init__(self, size: tuple[int, int], interval: float, crops: int) -> None:
        self._size, self._crops = size, crops
        self._unseen = max(_UNSEEN_SECONDS, 2.5 * interval)
        self._is_time_lapse = interval > 0.6
        self._tracks: list[Track] = []

    @property
    def open_since(self) -> float:
        """The start of the oldest track that has not been given out yet."""
        return min((track.start for track in self._tracks), default=np.inf)

    def step(self, time: float, seen: Sequence[Detection]) -> list[Track]:
        """Take one frame's detections, and give out the tracks that are over."""
        over = self._over_at(time)
        live = [track for track in self._tracks if time - track.end <= self._unseen]
        new = {place for place, one in enumerate(seen) if one.box[4] >= SURE}
        if live and seen:
            boxes = np.array([one.box for one in seen])
            alike = np.inner([t.recent_colours for t in live], [one.colours for one in seen])
            moves = np.array([track.motion.cost(time, boxes) for track in live])
            for row, column, is_clear in _assignment(moves + _COLOUR_WEIGHT * (1 - alike)):
                new.discard(column)
                if is_clear:
                    live[row].add(seen[column])
        self._tracks += [Track(seen[place], self._crops) for place in sorted(new)]
        return over

    def finish(self) -> list[Track]:
        return self._over_at(np.inf)

    def _over_at(self, time: float) -> list[Track]:
        self._join_pieces(time)
        patience = max(_HIDDEN_SECONDS + _YOUNG_SECONDS, self._unseen)
        over = [
            track
            for track in self._tracks
            if time - track.end > patience or track.end - track.start >= LONGEST_SECONDS
        ]
        self._tracks = [track for track in self._tracks if track not in over]
        return [track for track in over if self._is_someone(track) and track.crops()]

    def _join_pieces(self, time: float) -> None:
        young, tracks = [track for track in self._tracks if track.is_young], self._tracks.copy()
        if not (due := [track for track in young if time - track.start >= _YOUNG_SECONDS]):
            return
        costs = np.array([[self._joining_cost(old, new) for new in young] for old in tracks])
        for row, column, is_clear in sorted(_assignment(costs), key=lambda pair: pair[1]):
            if is_clear and young[column] in due:
                young[column].continue_from(tracks[row])
                self._tracks.remove(tracks[row])
        for track in due:
            track.is_young = False

    def _joining_cost(self, old: Track, new: Track) -> float:
        if not 0 < new.start - old.end <= _HIDDEN_SECONDS:
            return np.inf
        place = old.motion.place(new.start)
        if (place < 0).any() or (place > self._size).any():  # One walked out, and another in.
            return np.inf
        unlike = 1 - _unit(old.usual_colours) @ _unit(new.usual_colours)
        # After a gap the motion says less, and colours gathered over many frames say more.
        return float(old.motion.cost(new.start, new.boxes[0]) / 2 + 4 / 3 * _COLOUR_WEIGHT * unlike)

    def _is_someone(self, track: Track) -> bool:
        """A weak detection that is brief or never moves is a sign, a bin or a shadow."""
        boxes = np.array(track.boxes)
        moves = np.ptp(centres(boxes), axis=0).max() > np.median(_size(boxes)) / 4
        is_sure = np.median(boxes[:, 4]) >= _WEAK_SCORE
        is_repeated = len(boxes) > 1 or self._is_time_lapse
        return bool((is_sure and is_repeated) or (moves and len(boxes) > 3))


def _assignment(costs: Floats) -> Iterator[tuple[int, int, bool]]:
    """The best pairs below the limit, each with whether no rival for its column comes near."""
    capped = np.minimum(costs, _COST_LIMIT)
    best = _cheapest_pairs(capped)
    suitors = (costs < _COST_LIMIT).sum(axis=0)
    for row, column in np.transpose(best).tolist():
        if costs[row, column] < _COST_LIMIT:
            is_clear = suitors[column] == 1 or not _has_rival(
                capped, row, column, capped[best].sum()
            )
            yield row, column, is_clear


def _has_rival(capped: Floats, row: int, column: int, best: float) -> bool:
    without = capped.copy()
    without[row, column] = _COST_LIMIT
    rows, columns = _cheapest_pairs(without)
    costs = without[rows, columns]
    return bool(
        costs.sum() - best < _RIVAL_MARGIN and (costs[columns == column] < _COST_LIMIT).any()
    )


def _cheapest_pairs(costs: Floats) -> tuple[Ints, Ints]:
    from scipy.optimize import linear_sum_assignment  # Slow to load: let the workers start first.

    return linear_sum_assignment(costs)


def _best_spread(detections: list[Detection], most: int) -> list[Detection]:
    """The surest and clearest of each equal part of their time."""
    if len(detections) <= most:
        return detections
    first, frames = detections[0].frame, detections[-1].frame - detections[0].frame + 1
    parts = groupby(detections, lambda seen: (seen.frame - first) * most // frames)
    return [max(part, key=lambda seen: seen.clear * seen.box[4]) for _, part in parts]


def _size(boxes: Floats) -> Floats:
    longer: Floats = sizes(boxes).max(axis=-1)
    return longer


def _unit(vector: Floats) -> Floats:
    return vector / (float(np.linalg.norm(vector)) + 1e-9)
