"""Names and times, from whatever a program or an array holds them as."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from numbers import Real

import numpy as np

from reid_desktop.domain.errors import ReidError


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


def as_time(cell: object, failure: str) -> datetime | None:
    """From an object, Unix seconds or ISO text. `failure` starts the message if it is none."""
    if isinstance(cell, np.datetime64):
        cell = cell.astype("datetime64[us]").item()
    if cell is None or cell == "" or cell != cell:  # NaN and NaT differ from themselves.
        return None
    with suppress(ValueError, OverflowError, OSError):
        if isinstance(cell, datetime):
            return without_zone(datetime.combine(cell.date(), cell.timetz()))
        if isinstance(cell, Real):
            return without_zone(datetime.fromtimestamp(float(cell), UTC))
        return without_zone(datetime.fromisoformat(as_name(cell)))
    raise ReidError(f"{failure}: the time {as_name(cell)!r} is not a date like 2026-04-03 14:30.")


def without_zone(time: datetime) -> datetime:
    """Sessions compare times without zones, so one that has a zone is stored as UTC."""
    return time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time
