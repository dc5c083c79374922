"""How a report words times, cameras and decisions."""

from datetime import UTC, datetime

from reid_desktop.domain.actions import Entry, Judge
from reid_desktop.domain.items import Item
from reid_desktop.domain.wording import camera_name


def clock(time: datetime, after: datetime | None = None) -> str:
    """Without the date, if that is the same as before."""
    return (
        f"{time:%H:%M:%S}" if after and after.date() == time.date() else f"{time:%Y-%m-%d %H:%M:%S}"
    )


def in_utc(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"


def signed(entry: Entry) -> str:
    return f"by {entry.operator} on {in_utc(entry.time)}"


def moment(item: Item, after: datetime | None = None) -> str:
    if item.time:
        return clock(item.time, after)
    return "" if item.frame is None else f"Frame {item.frame}"


def period_text(start: datetime, end: datetime) -> str:
    return clock(start) if clock(start) == clock(end) else f"{clock(start)} to {clock(end, start)}"


def camera_text(camera: str | None) -> str:
    return camera_name(camera) if camera else "Camera not known"


def judge_of(entry: Entry) -> Judge:
    assert isinstance(entry.action, Judge)
    return entry.action
