"""The corrections in force, laid over items and sources as they were imported."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from datetime import datetime, timedelta
from typing import Any

import numpy as np
from msgspec.structs import replace

from reid_desktop.domain.actions import Action, Correct, Correction, Dispute, Entry, Retract
from reid_desktop.domain.arrays import Ints
from reid_desktop.domain.items import Item, Source
from reid_desktop.domain.log import Event, Step

TEXT_FIELDS = ("camera", "role", "side", "truth")
"""With `time` and the extra columns, what a user can correct in an item."""

EXTRA = "extra."
"""Starts the name of a field that is an extra column."""


class Corrections:
    """The latest correction of each field counts, and an item's own counts before its source's."""

    def __init__(
        self, actions: Iterable[Correction] = (), source_codes: Ints | None = None
    ) -> None:
        self.of_items: dict[str, dict[int, Correct]] = defaultdict(dict)
        """By field and row."""
        self.of_sources: dict[int, dict[str, Any]] = defaultdict(dict)
        """By source code and field, the value."""
        for action in actions:
            if isinstance(action, Correct):
                self.of_items[action.field].update(dict.fromkeys(action.items, action))
            else:
                assert source_codes is not None
                value = _as_time(action.value) if action.field == "start" else action.value
                self.of_sources[int(source_codes[action.row])][action.field] = value
        self.of_items, self.of_sources = dict(self.of_items), dict(self.of_sources)

    def __bool__(self) -> bool:
        return bool(self.of_items or self.of_sources)

    def source(self, imported: Source, code: int) -> Source:
        changes = self.of_sources.get(code, {})
        is_guess = imported.start_is_guess and "start" not in changes
        return replace(imported, **changes, start_is_guess=is_guess)

    def item(self, imported: Item, row: int, source: Source, code: int) -> Item:
        """`source` is the item's, corrected, and `code` its place among the sources."""
        changes: dict[str, Any] = {"source": source}
        if of_source := self.of_sources.get(code):
            if "camera" in of_source:
                changes["camera"] = source.camera
            time = _in_recording(imported, source) if self.is_retimed(code) else imported.time
            changes["time"] = time and time + timedelta(seconds=source.shift)
            if "fps" in of_source and source.fps:
                changes["span"] = _span(imported, source.fps)
        for field, by_row in self.of_items.items():
            if (action := by_row.get(row)) is None:
                continue
            if field.startswith(EXTRA):
                extra = changes.setdefault("extra", dict(imported.extra))
                extra[field.removeprefix(EXTRA)] = action.value or ""
            else:
                changes[field] = _as_time(action.value) if field == "time" else action.value
        return replace(imported, **changes)

    def is_retimed(self, code: int) -> bool:
        return not self.of_sources.get(code, {}).keys().isdisjoint(("start", "fps"))

    def retimed(self, source_codes: Ints) -> list[int]:
        """The rows whose time is not just the imported one, shifted."""
        whole = np.isin(source_codes, list(filter(self.is_retimed, self.of_sources)))
        return [*np.flatnonzero(whole).tolist(), *self.of_items.get("time", ())]

    def has_typed_time(self, row: int) -> bool:
        """Such a time is what the user wants to see, so no clock offset applies to it."""
        action = self.of_items.get("time", {}).get(row)
        return action is not None and not action.from_import


def in_force(entries: Collection[Entry]) -> dict[int, Correction]:
    """The corrections among entries that were not undone, by id, less those that were retracted."""
    retracted = {entry.action.verdict for entry in entries if isinstance(entry.action, Retract)}
    return {
        entry.id: entry.action
        for entry in entries
        if isinstance(entry.action, Correction) and entry.id not in retracted
    }


def rewritten(
    events: Iterable[Event], change: Callable[[Correction], Correction]
) -> Iterator[Event]:
    """The events with each correction changed, also one that is disputed."""

    def changed(action: Action) -> Action:
        if isinstance(action, Dispute) and isinstance(action.claim, Correction):
            return Dispute((claim := change(action.claim)).row, claim)
        return change(action) if isinstance(action, Correction) else action

    for event in events:
        if isinstance(event, Step):
            entries = (replace(entry, action=changed(entry.action)) for entry in event.entries)
            yield replace(event, entries=tuple(entries))
        else:
            yield event


def value_of(item: Item, field: str) -> str | None:
    """As a correction holds it."""
    is_extra = field.startswith(EXTRA)
    value = item.extra.get(field.removeprefix(EXTRA)) if is_extra else getattr(item, field)
    return str(value) if value else None


def elapsed(item: Item, fps: float | None) -> float | None:
    """Seconds from the start of its recording."""
    return (item.frame - 1) / fps if fps and item.frame is not None else item.timestamp


def _in_recording(item: Item, source: Source) -> datetime | None:
    seconds = elapsed(item, source.fps)
    return (
        source.start + timedelta(seconds=seconds) if source.start and seconds is not None else None
    )


def _span(item: Item, fps: float) -> tuple[float, float]:
    frames = memoryview(item.tracker_boxes).cast("i")[::5]
    if not frames or item.frame is None:
        return item.span
    return (min(frames) - item.frame) / fps, (max(frames) - item.frame) / fps


def _as_time(value: object) -> datetime | None:
    return datetime.fromisoformat(str(value)) if value else None
