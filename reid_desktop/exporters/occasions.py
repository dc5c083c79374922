"""Sampling occasions, as the user chooses them."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from datetime import date, datetime, timedelta
from itertools import count, islice, pairwise, takewhile
from typing import NamedTuple

from dateutil.relativedelta import MO, relativedelta
from natsort import natsorted

from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.items import Item

MAX_OCCASIONS = 5000
CHOICES = (
    "day, week, month, year, a number of days, the name of a column, or periods such as "
    "2026-03-01..2026-03-14,2026-06-01..2026-06-14"
)
Choice = str | int | Sequence[str | tuple[date | str, date | str]]

_DAY = timedelta(days=1)
_CALENDAR = {  # How to go back to where one starts, and how long it lasts.
    "day": (relativedelta(), relativedelta(days=1)),
    "week": (relativedelta(weekday=MO(-1)), relativedelta(weeks=1)),
    "month": (relativedelta(day=1), relativedelta(months=1)),
    "year": (relativedelta(month=1, day=1), relativedelta(years=1)),
}


class Occasions(NamedTuple):
    names: Sequence[str]
    place_of: Callable[[Item], int | None]
    """None for an item that is in no occasion."""


def choose_occasions(choice: Choice | None, items: Sequence[Item]) -> Occasions:
    """Regular occasions run from the first of the items to the last, empty ones included."""
    if not choice:
        raise ReidError(f"Capture histories need occasions: {CHOICES}.")
    if not isinstance(choice, str | int):
        return _of_periods(sorted(map(_period, choice)))
    text = str(choice).strip()
    if any(text in item.extra for item in items):
        return _of_column(text, items)
    if text.lower() in _CALENDAR:
        return _of_periods(_regular(*_CALENDAR[text.lower()], items))
    if text.isdecimal() and 0 < int(text) < 100_000:
        return _of_periods(_regular(relativedelta(), relativedelta(days=int(text)), items))
    return _of_periods(sorted(map(_period, text.split(","))))


def _regular(
    to_start: relativedelta, length: relativedelta, items: Sequence[Item]
) -> list[tuple[date, date]]:
    if not (days := [item.time.date() for item in items if item.time]):
        raise ReidError("No photo has a time; take the occasions from a column instead.")
    first, last = min(days) + to_start, max(days)
    starts = takewhile(lambda start: start <= last, (first + length * n for n in count()))
    return [(start, start + length - _DAY) for start in islice(starts, MAX_OCCASIONS + 1)]


def _period(given: str | tuple[date | str, date | str]) -> tuple[date, date]:
    ends = given.split("..", 1) if isinstance(given, str) else given
    try:
        first, last = (datetime.fromisoformat(str(ends[end]).strip()).date() for end in (0, -1))
    except ValueError:
        raise ReidError(f"Occasions can be {CHOICES}, but not {given!r}.") from None
    if last < first:
        raise ReidError(f"The occasion from {first} to {last} ends before it starts.")
    return first, last


def _of_periods(periods: Sequence[tuple[date, date]]) -> Occasions:
    """Both ends of a period count."""
    for (_, end), (start, _) in pairwise(periods):
        if start <= end:
            raise ReidError(f"Two occasions overlap on {start}.")
    starts = [start for start, _ in periods]

    def place_of(item: Item) -> int | None:
        place = bisect_right(starts, item.time.date()) - 1 if item.time else -1
        return place if item.time and place >= 0 and item.time.date() <= periods[place][1] else None

    names = [str(first) if first == last else f"{first}..{last}" for first, last in periods]
    return Occasions(_not_too_many(names), place_of)


def _of_column(column: str, items: Sequence[Item]) -> Occasions:
    """In time order if each has a time, since 'Autumn' does not come before 'Spring'."""
    names = natsorted({item.extra.get(column, "") for item in items} - {""})
    timed = sorted(((i.time, i.extra.get(column, "")) for i in items if i.time), reverse=True)
    earliest = {name: time for time, name in timed}
    if earliest.keys() >= set(names):
        names.sort(key=earliest.__getitem__)
    places = {name: place for place, name in enumerate(names)}
    return Occasions(_not_too_many(names), lambda item: places.get(item.extra.get(column, "")))


def _not_too_many(names: Sequence[str]) -> Sequence[str]:
    if len(names) > MAX_OCCASIONS:
        raise ReidError(f"That makes more than {MAX_OCCASIONS:,} occasions; choose longer ones.")
    return names
