"""How items and decisions are worded and marked, the same everywhere."""

import re
from collections.abc import Sequence
from datetime import datetime
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

from reid_desktop.domain.actions import Kind, Outcome
from reid_desktop.domain.verdicts import Decision
from reid_desktop.domain.wording import camera_name
from reid_desktop.features.files import IMAGE_SUFFIXES

if TYPE_CHECKING:  # It brings NumPy, which the first screen does without.
    from reid_desktop.domain.items import Item


class Mark(NamedTuple):
    """A state, told by its icon as well as by its colour."""

    text: str
    icon: str
    colour: str


VERDICTS: dict[Kind, Mark] = {
    "match": Mark("True match", "check-bold", "good"),
    "strong-negative": Mark("Strong negative", "close-thick", "bad"),
    "look-alike": Mark("Look-alike", "approximately-equal", "warning"),
    "unsure": Mark("Unsure", "help", "accent"),
}
VERDICT_KEYS: dict[Kind, tuple[str, str]] = {
    "match": ("M", "The same individual. Teaches the ranking."),
    "strong-negative": ("X", "Clearly someone else. Teaches the ranking."),
    "look-alike": ("L", "Someone else, but similar. Recorded without teaching."),
    "unsure": ("U", "Stays in the ranking, marked for later."),
}
OUTCOMES: dict[Outcome, Mark] = {
    "matched": Mark("Matched", "check-bold", "good"),
    "new": Mark("New individual", "plus-thick", "accent"),
    "not-found": Mark("Not found", "minus-thick", "muted"),
    "junk": Mark("Junk", "trash-can", "muted"),
}
FULL_TIME = "%Y-%m-%d %H:%M:%S"
PASSED_OVER = Mark("Passed over", "eye-off", "muted")


def short_name(key: str) -> str:
    return key.rpartition("/")[2] or key


def stem(key: str) -> str:
    """For where there is no room for a picture's ending."""
    name, _, ending = short_name(key).rpartition(".")
    return name if name and f".{ending.lower()}" in IMAGE_SUFFIXES else short_name(key)


def named(keys: Sequence[str]) -> str:
    return short_name(keys[0]) if len(keys) == 1 else f"{len(keys):,} images"


def described(decision: Decision) -> str:
    what = "passing over" if decision.what == "pass-over" else decision.what.replace("-", " ")
    return ", ".join(filter(None, (what, named(decision.items or [decision.probe]))))


def place(item: "Item") -> str:
    """The camera, or failing that the item's name."""
    if item.camera is None:
        return stem(item.key)
    return camera_name(item.camera)


def shared_start(cameras: Sequence[str]) -> str:
    """The words that all these names begin with, such as their site, which a tile can spare."""
    shared = ""
    for start in accumulate(re.findall(r".*?[\s_/-]", cameras[0]) if len(cameras) > 1 else ()):
        # A bare number would not say what it counts.
        if all(c.startswith(start) and any(map(str.isalpha, c[len(start) :])) for c in cameras):
            shared = start
    return shared


def moment(item: "Item", time_format: str = FULL_TIME) -> str:
    if item.time:
        return format(item.time, time_format)
    return "" if item.frame is None else f"Frame {item.frame}"


def period(since: datetime | None, until: datetime | None) -> str:
    if since and until:
        end = format(until, "%H:%M:%S" if until.date() == since.date() else "%d %b %H:%M:%S")
        return f"{since:%d %b %H:%M:%S}" + f" – {end}" * (until != since)
    if since:
        return f"After {since:%d %b %H:%M:%S}"
    return f"Before {until:%d %b %H:%M:%S}" if until else "Any time"


def two_lines(item: "Item") -> tuple[str, str]:
    """Under a large picture, where a date and time need a line to themselves."""
    camera, name = item.camera and camera_name(item.camera), short_name(item.key)
    if item.side:
        name = f"{item.side.capitalize()} side · {name}"
    if item.time:
        return moment(item), " · ".join(filter(None, (camera, name)))
    return " · ".join(filter(None, (camera, moment(item)))), name


def brief_time_format(first: datetime, last: datetime) -> str:
    """As much as tells the times in this range apart, in the width of a tile."""
    if first.date() == last.date():
        return "%H:%M:%S"
    return "%d %b %H:%M" if first.year == last.year else "%Y-%m-%d"


def details(item: "Item") -> str:
    facts = {"Camera": item.camera, "When": moment(item), "Track": item.track}
    lines = (f"{name}: {value}" for name, value in (facts | item.extra).items() if value)
    return "\n".join([item.key, *lines])
