"""Where an identity went: its sightings joined into visits, and their place on a timeline."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

from reid_desktop.domain.items import Item

VISIT_GAP = 60
"""Seconds out of sight after which a return to the same camera is a new visit."""

Period = tuple[datetime, datetime]

_MINUTE, _HOUR, _DAY = 60, 3600, 86_400
_TICK_STEPS = [
    *(unit * count for unit in (1, _MINUTE) for count in (1, 2, 5, 10, 15, 30)),
    *(_HOUR * count for count in (1, 2, 3, 6, 12)),
    *(_DAY * count for count in (1, 2, 7, 14, 30, 91, 182, 365)),
]


class Visit(NamedTuple):
    """An identity's unbroken stay on one camera."""

    camera: str | None
    start: datetime | None
    """When its first track began, which is earlier than that track's first item."""
    end: datetime | None
    seconds: float | None
    keys: tuple[str, ...]
    """In time order."""


class Appearance(NamedTuple):
    """An item, with the Unix times of the first and the last box that it stands for."""

    first: float
    last: float
    track: int
    """As it stands after cuts, or -1."""
    item: Item


@dataclass(frozen=True)
class Route:
    references: tuple[str, ...] = ()
    """The keys of pictures that were searched for, and that place the individual nowhere."""
    visits: Sequence[Visit] = ()
    """In time order, and those without a time last."""
    coverage: Mapping[str | None, Sequence[Period]] = field(default_factory=dict)
    """For every camera of the session, when it is known to have recorded."""

    def timed(self) -> list[tuple[int, str | None, Period]]:
        """The number from 1, camera and period of each visit that has a time."""
        numbered = enumerate(self.visits, start=1)
        return [(n, v.camera, (v.start, v.end)) for n, v in numbered if v.start and v.end]

    def axis(self) -> "TimeAxis | None":
        """Around the visits or, if none has a time, over all that was recorded."""
        periods = [period for *_, period in self.timed()]
        periods = periods or [period for lane in self.coverage.values() for period in lane]
        if not periods:
            return None
        start, end = min(start for start, _ in periods), max(end for _, end in periods)
        margin = max((end - start) / 10, timedelta(seconds=5))
        return TimeAxis(start - margin, end + margin)


class TimeAxis(NamedTuple):
    start: datetime
    end: datetime

    def share(self, time: datetime) -> float:
        """From 0 at the start to 1 at the end, and no further."""
        return min(max((time - self.start) / (self.end - self.start), 0), 1)

    def ticks(self, most: int) -> list[tuple[float, str]]:
        """The shares and labels of round times. The first of each day has its date."""
        least = (self.end - self.start).total_seconds() / max(most, 1)
        years = _TICK_STEPS[-1] * math.ceil(least / _TICK_STEPS[-1])
        step = timedelta(seconds=next((step for step in _TICK_STEPS if step >= least), years))
        midnight = datetime.combine(self.start, datetime.min.time())
        clock = "%H:%M:%S" if step.total_seconds() < _MINUTE else "%H:%M"
        ticks, day = [], None
        time = midnight + math.ceil((self.start - midnight) / step) * step
        while time <= self.end:
            pattern = "%Y-%m-%d" if step.days else clock if time.date() == day else f"%d %b {clock}"
            ticks.append((self.share(time), format(time, pattern)))
            time, day = time + step, time.date()
        return ticks


def gaps(periods: Iterable[Period]) -> Iterator[tuple[datetime | None, datetime | None]]:
    """The times outside these periods, which come by their start. None is no limit."""
    since: datetime | None = None
    for start, end in periods:
        if since is None or since < start:
            yield since, start
        since = max(since or end, end)
    yield since, None


def join_visits(
    appearances: Iterable[Appearance], time_at: Callable[[float], datetime]
) -> list[Visit]:
    """Appearances without a time make a visit for each camera and track."""
    timed = []
    untimed: defaultdict[tuple[str | None, int], list[Item]] = defaultdict(list)
    for seen in appearances:
        if math.isnan(seen.first):
            untimed[seen.item.camera, seen.track].append(seen.item)
        else:
            timed.append(seen)
    visits = []
    for stay in _stays(sorted(timed, key=lambda seen: seen.first)):
        first, last = stay[0].first, max(seen.last for seen in stay)
        keys = tuple(seen.item.key for seen in stay)
        seconds = round(last - first, 3)
        visits.append(Visit(stay[0].item.camera, time_at(first), time_at(last), seconds, keys))
    for (camera, _), items in untimed.items():
        items.sort(key=lambda item: item.frame or 0)
        visits.append(Visit(camera, None, None, None, tuple(item.key for item in items)))
    return visits


def _stays(appearances: Sequence[Appearance]) -> list[list[Appearance]]:
    """Being seen on another camera ends a stay, unless the two views overlap in time."""
    stays: list[list[Appearance]] = []
    open_: dict[str | None, tuple[list[Appearance], float]] = {}
    for seen in appearances:
        stay, end = open_.get(seen.item.camera, ([], -math.inf))
        was_elsewhere = any(
            end < other[-1].first and left < seen.first for other, left in open_.values()
        )
        # A track that came as a few images says nothing of the time between them.
        goes_on = bool(stay) and seen.track == stay[-1].track != -1 and seen.first == seen.last
        if was_elsewhere or not (goes_on or seen.first - end <= VISIT_GAP):
            stays.append(stay := [])
        stay.append(seen)
        open_[seen.item.camera] = stay, max(end, seen.last)
    return stays
