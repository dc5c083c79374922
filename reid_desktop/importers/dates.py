"""Times as people type them. The order of day and month is settled by evidence, or asked."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime
from pathlib import Path
from typing import get_args

from dateutil import parser

from reid_desktop.domain.times import UNIX
from reid_desktop.domain.values import storable
from reid_desktop.importers.source import DateOrder, OptionNeeded

_ORDERS: tuple[DateOrder, ...] = get_args(DateOrder)
_YEAR_FIRST = re.compile(r"(?<!\d)(\d{4})[-/.:年] ?(\d\d?)[-/.:月] ?(\d\d?)(?!\d)日?")
_ANY_ORDER = re.compile(r"(?<![\d:])(\d\d?)[-/. ] ?(\d\d?)[-/. ] ?(\d{4}|\d\d)(?![\d:])")
_UNIX_TIME = re.compile(r"(?P<seconds>1\d{9}(\.\d+)?)|(?P<milliseconds>1\d{12})")
_BARE_NUMBER = re.compile(r"(?!(19|20)\d{6}(\d{6})?$)-?\d+([.,]\d+)?")
_CLOCK = re.compile(r"\d:\d\d")


def settle_order(texts: Iterable[str], path: Path) -> DateOrder:
    """The one order in which every date of a column is a real date."""
    possible = set(_ORDERS)
    doubtful = None
    for text in texts:
        readings = _readings(text)
        if not readings:
            continue
        possible &= readings.keys()
        if not possible:
            question = f"The dates in {path} are not all in one order (see {text!r})"
            raise OptionNeeded(question, "date_order", _ORDERS)
        if len({readings[order] for order in possible}) > 1:
            doubtful = doubtful or text
    choices = [order for order in _ORDERS if order in possible]
    if doubtful and len(choices) > 1:
        question = f"The date {doubtful!r} in {path} can be read in more than one order"
        raise OptionNeeded(question, "date_order", choices)
    return choices[0]


def parse_time(text: str, order: DateOrder) -> datetime:
    """A time with its zone, if it names one. Raises ValueError rather than fill in a gap."""
    if unix := _UNIX_TIME.fullmatch(text):
        return datetime.fromtimestamp(float(text) / (1 if unix["seconds"] else 1000), UNIX)
    if _BARE_NUMBER.fullmatch(text):
        raise ValueError(f"the time {text!r} is a bare number; format its column as a date")
    try:
        return storable(_parse(_with_iso_date(text, order)))
    except (ValueError, OverflowError, KeyError) as error:
        raise ValueError(f"the time {text!r} is not a date like 2026-04-03 14:30:00") from error


def tells_time(text: str) -> bool:
    """Whether this is a date in any order, or the clock time that goes with one."""
    with suppress(ValueError):
        return bool(":" in text[:3] or _readings(text) or parse_time(text, "year-first"))
    return False


def is_date(text: str) -> bool:
    """Whether this plainly starts with a year, a month and a day, in any order."""
    return bool(_YEAR_FIRST.match(text) or (_ANY_ORDER.match(text) and _readings(text)))


def _readings(text: str) -> dict[DateOrder, date]:
    found = None if _YEAR_FIRST.search(text) else _ANY_ORDER.search(text)
    if not found:
        return {}
    a, b, c = found.groups()
    fields = dict(zip(_ORDERS, [(c, b, a), (c, a, b), (a, b, c)], strict=True))
    readings = {}
    for order, (year, month, day) in fields.items():
        with suppress(ValueError):
            pattern = "%Y %m %d" if len(year) == 4 else "%y %m %d"
            readings[order] = datetime.strptime(f"{year} {month} {day}", pattern).date()
    return readings


def _with_iso_date(text: str, order: DateOrder) -> str:
    if found := _YEAR_FIRST.search(text):
        day = date(*map(int, found.groups()))
    elif found := _ANY_ORDER.search(text):
        day = _readings(text)[order]
    else:
        return text
    clock = f"{text[: found.start()]} {text[found.end() :]}".strip(" ,T_")
    if not clock:
        return day.isoformat()
    if not _CLOCK.search(clock):
        raise ValueError(clock)
    return f"{day} {clock}"


def _parse(text: str) -> datetime:
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    # dateutil takes whatever is missing from its default, so two defaults show a gap.
    first, second = (
        parser.parse(text, default=default, tzinfos=_offset_only)
        for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
    )
    if first != second:
        raise ValueError(text)
    return first


def _offset_only(name: str | None, offset: int | None) -> int | None:
    if name and offset is None:  # CST and IST each name several zones.
        raise ValueError(name)
    return offset
