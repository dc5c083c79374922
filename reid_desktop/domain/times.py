"""Time zones. A plain time is in the session's zone, and any other is converted to it."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

import numpy as np

from reid_desktop.domain.arrays import Floats
from reid_desktop.domain.errors import ReidError

UNIX = timezone(timedelta(0), "Unix")
"""Marks a Unix time, which counts in UTC but says nothing of where the data comes from."""

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_OFFSET = re.compile(r"(?:UTC|GMT)? ?([+-])(1[0-4]|0?\d)(?::?([0-5]\d))?", re.IGNORECASE)
_QUARTER_HOUR = 900


def zone_named(name: str) -> tzinfo:
    """From 'Europe/Berlin', 'UTC' or '+02:00'. `str` of the zone gives its name back."""
    if offset := _OFFSET.fullmatch(name.strip()):
        sign, hours, minutes = offset.groups()
        return timezone(int(f"{sign}1") * timedelta(hours=int(hours), minutes=int(minutes or 0)))
    spelling = {zone.lower(): zone for zone in zone_names()}
    if found := spelling.get(name.strip().lower().replace(" ", "_")):
        return UTC if found == "UTC" else ZoneInfo(found)
    raise ReidError(f"{name!r} is not a time zone like Europe/Berlin, UTC or +02:00.")


@cache
def zone_names() -> list[str]:
    """Without abbreviations such as EST, which users take to include summer time."""
    return ["UTC", *sorted(n for n in available_timezones() if "/" in n and "Etc/" not in n)]


def seconds(time: datetime, zone: tzinfo | None = None) -> float:
    """Since 1970. Without a zone a plain time counts as UTC, so no machine's own changes it."""
    return (time if time.tzinfo else time.replace(tzinfo=zone or UTC)).timestamp()


def time_at(seconds: float, zone: tzinfo | None) -> datetime:
    """What a clock in the zone showed, as a plain time."""
    return (_EPOCH + timedelta(seconds=seconds)).astimezone(zone or UTC).replace(tzinfo=None)


def plain_to_unix(plain: Floats, zone: tzinfo | None) -> Floats:
    """`seconds(time, zone)` for (n,) plain times, given as `seconds(time)`."""
    if zone is None or not len(plain):
        return plain
    if (fixed := zone.utcoffset(None)) is not None:
        return plain - fixed.total_seconds()
    # Clocks are changed on a quarter of an hour, so few times need looking up.
    quarters, places = np.unique(plain // _QUARTER_HOUR * _QUARTER_HOUR, return_inverse=True)
    ahead = [quarter - seconds(time_at(quarter, None), zone) for quarter in quarters.tolist()]
    unix: Floats = plain - np.array(ahead)[places]
    return unix
