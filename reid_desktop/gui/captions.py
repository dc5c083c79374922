"""How items and decisions are worded and marked, the same everywhere."""

from typing import NamedTuple

from reid_desktop.domain.actions import Kind, Outcome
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
OUTCOMES: dict[Outcome, Mark] = {
    "matched": Mark("Matched", "check-bold", "good"),
    "new": Mark("New individual", "plus-thick", "accent"),
    "not-found": Mark("Not found", "minus-thick", "muted"),
    "junk": Mark("Junk", "trash-can", "muted"),
}
PASSED_OVER = Mark("Passed over", "eye-off", "muted")


def short_name(key: str) -> str:
    return key.rpartition("/")[2] or key


def place(item: Item) -> str:
    """The camera, or failing that the item's name."""
    if item.camera is None:
        return short_name(item.key)
    return f"Cam {item.camera}" if item.camera.isdigit() else item.camera


def moment(item: Item, with_date: bool = False) -> str:
    if item.time:
        return f"{item.time:%Y-%m-%d %H:%M:%S}" if with_date else f"{item.time:%d %b %H:%M}"
    return "" if item.frame is None else f"Frame {item.frame}"


def details(item: Item) -> str:
    facts = {"Camera": item.camera, "When": moment(item, with_date=True), "Track": item.track}
    lines = (f"{name}: {value}" for name, value in (facts | item.extra).items() if value)
    return "\n".join([item.key, *lines])
