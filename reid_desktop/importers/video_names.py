"""What the name of a recording suggests of its camera and its start."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import PurePosixPath

from reid_desktop.domain.times import UNIX

_YEAR_FIRST = r"(?P<year>20\d\d)[-_./]?(?P<month>[01]\d)[-_./]?(?P<day>[0-3]\d)"
_YEAR_LAST = r"(?P<day>\d\d?)(?P<mark>[-_.])(?P<month>\d\d?)[-_.](?P<year>20\d\d)"
_CLOCK = (
    r"(?:[-_ T/.,]{0,3}| at |/\D*(?:\d+/\D*)*?)(?P<hour>\d\d|\d(?=\D))[-_.:h]?(?P<minute>\d\d)"
    r"(?:[-_.:m]?(?P<second>\d\d)(?:s|\.?\d{3})?)?(?!\d)"
    r"(?:\s?(?P<half>[AP]M)(?![a-z]))?(?P<zone>Z(?![a-z])|\+\d\d:?\d\d)?"
)
_TIMES = [re.compile(rf"(?<!\d){date}{_CLOCK}", re.I) for date in (_YEAR_FIRST, _YEAR_LAST)]
_UNIX_TIME = re.compile(r"(?<!\d)(1[3-9]\d{8})(?:\d{3}|\.\d+)?(?!\d)")
_DATES = [re.compile(rf"(?<!\d){date}(?!\d)") for date in (_YEAR_FIRST, _YEAR_LAST)]
_CHANNEL = re.compile(r"(?<![a-z])(?:ch|channel|cam|camera|c|d)[-_ ]?\d{1,3}(?!\d)", re.I)
_SAYS_NOTHING = re.compile(
    r"(?<![a-z])(?:vid|videos?|img|mov|mvi|pxl|dscf?|gopr|clips?|rec|recordings?|exports?|part"
    r"|file|main|dav|dcim|footage)(?:[-_ ]?\d+)?(?![a-z])|\[.*\]|\(\d+\)|\d\d\.\d\d\.\d\d"
    r"|[-_ ]0\d\d+$|^\d{3,}[a-z_]*$",
    re.I,
)


def guess_start(name: str, date_order: str | None) -> datetime | None:
    """From a relative path, whose folders may hold the date. The first of two times is taken."""
    stem = str(PurePosixPath(name).with_suffix(""))
    for text in (PurePosixPath(stem).name, stem):
        for pattern in _TIMES:
            for match in pattern.finditer(text):
                if len(readings := set(_readings(match, date_order))) == 1:
                    return readings.pop()
    unix = _UNIX_TIME.search(stem)
    return datetime.fromtimestamp(int(unix[1]), UNIX) if unix else None


def guess_camera(name: str) -> str | None:
    """A channel in the file's name, or else its folder, or else what the name says beside times."""
    path = PurePosixPath(name)
    own, *folders = map(_without_times, (path.stem, *reversed(path.parent.parts)))
    folder = next((name for name in folders if name and not name.isdigit()), None)
    return own if _CHANNEL.search(own) else folder or own or None


def _readings(match: re.Match[str], date_order: str | None) -> Iterator[datetime]:
    parts = match.groupdict()
    day, month, hour = int(parts["day"]), int(parts["month"]), int(parts["hour"])
    if half := parts["half"]:
        hour = hour % 12 + 12 * (half.upper() == "PM")
    orders = {"day-first": (month, day), "month-first": (day, month)}
    # Only those who put the day first write a date with dots.
    order = date_order if "mark" in parts else "day-first"
    order = order or ("day-first" if parts["mark"] == "." else None)
    for month, day in [orders[order]] if order in orders else orders.values():
        clock = f"{hour:02}:{parts['minute']}:{parts['second'] or '00'}{parts['zone'] or ''}"
        with suppress(ValueError):
            time = datetime.fromisoformat(f"{parts['year']}-{month:02}-{day:02}T{clock.upper()}")
            # A recorder writes Z wherever it stands.
            yield time.replace(tzinfo=UNIX) if clock.upper().endswith("Z") else time


def _without_times(text: str) -> str:
    for pattern in (*_TIMES, _UNIX_TIME, *_DATES, _SAYS_NOTHING):
        text = pattern.sub(" ", text)
    return " ".join(re.sub(r"(?<![^\W_])[-_.]+|[-_.]+(?![^\W_])", " ", text).split())
