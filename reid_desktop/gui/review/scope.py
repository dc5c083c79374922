"""The cameras and times to search, which may depend on the probe."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from reid_desktop.domain.items import Item
from reid_desktop.workflow.session import Session

Bound = datetime | timedelta | None
"""A time, a distance from the probe's time, or no limit."""


@dataclass(frozen=True)
class Period:
    name: str
    since: Bound = None
    until: Bound = None


def _around(name: str, distance: timedelta) -> Period:
    return Period(f"Within {name} of the probe", -distance, distance)


ANY_TIME = Period("Any time")
PERIODS = (
    ANY_TIME,
    _around("10 minutes", timedelta(minutes=10)),
    _around("an hour", timedelta(hours=1)),
    _around("a day", timedelta(days=1)),
    Period("Before the probe", until=timedelta()),
    Period("After the probe", since=timedelta()),
)


@dataclass(frozen=True)
class Scope:
    cameras: frozenset[str] = frozenset()
    """Empty for all of them."""
    elsewhere: bool = False
    """Whether to search every camera but the probe's."""
    period: Period = ANY_TIME

    def filters(self, session: Session, probe: Item) -> dict[str, Any]:
        """As `Session.rank` takes them. What the probe has no value for does not filter."""
        cameras = self.cameras or None
        if self.elsewhere and probe.camera is not None:
            cameras = frozenset(session.cameras()) - {probe.camera}
        since, until = (_time(bound, probe) for bound in (self.period.since, self.period.until))
        return {"cameras": cameras, "since": since, "until": until}


def _time(bound: Bound, probe: Item) -> datetime | None:
    if isinstance(bound, timedelta):
        return probe.time + bound if probe.time else None
    return bound
