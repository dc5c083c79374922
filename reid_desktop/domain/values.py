"""Names and times, from whatever a program or an array holds them as."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta, timezone, tzinfo
from numbers import Real
from unicodedata import normalize

import numpy as np

from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.times import UNIX

_NO_IDENTITY = {
    *("unknown", "unidentified", "unassigned", "unlabeled", "unlabelled", "new_whale", "____"),
    *("n/a", "#n/a", "nan", "null", "none", "?", "-", "-1", "-1.0"),
}


def as_name(cell: object) -> str:
    """Names are text, and camera 3.0 is camera 3. None and NaN say 'unknown', and give ''."""
    if isinstance(cell, float | np.floating):
        return "" if np.isnan(cell) else str(int(cell) if float(cell).is_integer() else cell)
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    return "" if cell is None else str(cell)


def as_names(given: object) -> list[str]:
    """One name, or several."""
    if isinstance(given, str | bytes) or not isinstance(given, Iterable):
        return [as_name(given)]
    return list(map(as_name, given))


def label(text: str) -> str | None:
    """A name as it is compared: macOS writes an accent as a character of its own."""
    return normalize("NFC", text.strip()) or None


def identity_named(text: str) -> str | None:
    """None for the words with which catalogues and programs say that they do not know."""
    return None if text.strip().casefold() in _NO_IDENTITY else label(text)


def as_time(cell: object, failure: str) -> datetime | None:
    """From an object, Unix seconds or ISO text. `failure` starts the message if it is none."""
    if isinstance(cell, np.datetime64):
        cell = cell.astype("datetime64[us]").item()
    if cell is None or cell == "" or cell != cell:  # NaN and NaT differ from themselves.
        return None
    with suppress(ValueError, OverflowError, OSError):
        if isinstance(cell, datetime):
            return storable(datetime.combine(cell.date(), cell.timetz()))
        if isinstance(cell, Real):
            return storable(datetime.fromtimestamp(float(cell), UNIX))
        return storable(datetime.fromisoformat(as_name(cell)))
    raise ReidError(f"{failure}: the time {as_name(cell)!r} is not a date like 2026-04-03 14:30.")


def in_zone(time: datetime, zone: tzinfo | None) -> datetime:
    """A plain time with the offset that it has in this zone."""
    return time if time.tzinfo else storable(time.replace(tzinfo=zone))


def storable(time: datetime) -> datetime:
    """With a fixed offset for its zone. Raises ValueError if not every zone could show it."""
    if not 1000 < time.year < 9000:
        raise ValueError(f"the year {time.year} cannot be right")
    offset = time.utcoffset()
    if offset is None or time.tzinfo is UNIX:
        return time
    if abs(offset) >= timedelta(hours=15):
        raise ValueError(f"the zone of {time} cannot be right")
    return time.astimezone(timezone(timedelta(minutes=offset // timedelta(minutes=1))))
