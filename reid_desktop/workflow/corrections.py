"""Listing a session's sources, and correcting what was imported."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from typing import Any, get_args

import numpy as np
from msgspec.structs import replace
from natsort import natsorted

from reid_desktop.domain.actions import Correct, Correction, CorrectSource, Dispute, Entry
from reid_desktop.domain.arrays import Ints
from reid_desktop.domain.corrections import EXTRA, TEXT_FIELDS, elapsed, in_force
from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.items import Role, Source
from reid_desktop.domain.subjects import side_named
from reid_desktop.domain.values import as_name, as_time, in_zone, label
from reid_desktop.storage.catalogue import Catalogue
from reid_desktop.workflow.scans import empty_recordings
from reid_desktop.workflow.workspace import Draft, View

Place = tuple[str, int, str]
"""What a correction changes: an item by its row or a source by its code, and the field."""


@dataclass(frozen=True)
class SourceSummary:
    source: Source
    """As corrected."""
    cameras: list[str]
    start: datetime | None
    """A recording's start, or else its earliest time. It is before any camera's clock offset."""
    items: int
    tracks: int
    untimed: int
    """How many of its items have no time."""

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def camera_text(self) -> str:
        return f"{len(self.cameras):,} cameras" if self.cameras[2:] else ", ".join(self.cameras)

    @property
    def start_text(self) -> str:
        guessed = " (guessed)" if self.source.start_is_guess else ""
        return f"{self.start:%Y-%m-%d %H:%M:%S}{guessed}" if self.start else ""


def sources(view: View) -> list[SourceSummary]:
    """In the order of their import, and then the recordings in which nobody was found."""
    catalogue = view.catalogue
    codes = catalogue.source_codes
    groups = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    filled = [_summary(catalogue, *pair) for pair in zip(catalogue.sources, groups, strict=False)]
    return filled + [
        SourceSummary(one, [one.camera or ""], one.start and catalogue.plain(one.start), 0, 0, 0)
        for one in empty_recordings(view.log.settings)
    ]


def correct_items(draft: Draft, rows: Ints, fields: Mapping[str, Any]) -> None:
    """None or empty text makes a field unknown. `extra` maps columns to their text."""
    extra = {EXTRA + as_name(name).strip(): v for name, v in fields.get("extra", {}).items()}
    if EXTRA in extra:
        raise ReidError("An extra column needs a name.")
    own = {field: value for field, value in fields.items() if field != "extra"}
    if unknown := own.keys() - {*TEXT_FIELDS, "time"}:
        known = ", ".join(["time", *TEXT_FIELDS])
        raise ReidError(f"What can be corrected is {known} and extra, not {min(unknown)!r}.")
    items = tuple(np.unique(rows).tolist())
    for field, value in (own | extra).items() if items else ():
        draft.do(Correct(items[0], items, field, _checked(field, value)))


def correct_source(draft: Draft, name: str, fields: Mapping[str, Any]) -> None:
    catalogue = draft.workspace.catalogue
    if unknown := fields.keys() - {"camera", "start", "fps", "searched"}:
        raise ReidError(f"A source has a camera, start, fps and searched, not {min(unknown)!r}.")
    names = [source.name for source in catalogue.sources]
    if name not in names:
        raise ReidError(f"The session has no items from a source called {name!r}.")
    code = names.index(name)
    rows = np.flatnonzero(catalogue.source_codes == code)
    row = int(rows[0])
    if "camera" in fields:
        draft.do(CorrectSource(row, "camera", _checked("camera", fields["camera"])))
    if "searched" in fields:
        draft.do(CorrectSource(row, "searched", bool(fields["searched"])))
    if fields.keys() & {"start", "fps"}:
        _retime(draft, _summary(catalogue, catalogue.sources[code], rows), rows, fields)


def merge_corrections(draft: Draft, theirs: View, as_here: Callable[[Entry], Entry | None]) -> None:
    """Take over the colleague's. Where both sides changed a field unaware, theirs is disputed."""
    ours = draft.workspace
    latest_here, latest_there = _latest(ours), _latest(theirs)
    for id_, action in in_force(theirs.ledger.applied.values()).items():
        standing = [row for row, at in _places(theirs, action) if latest_there[at][0] == id_]
        entry = theirs.ledger.applied[id_]
        if not (here := standing and as_here(replace(entry, action=_only(action, standing)))):
            continue
        assert isinstance(here.action, Correction)
        action = _from_zone(here.action, theirs.catalogue.zone, ours.catalogue.zone)
        free, disputed = list[int](), list[int]()
        for row, at in _places(ours, action):
            own_id, own_value = latest_here.get(at, (id_, None))
            is_rival = own_id not in theirs.ledger.applied and own_value != action.value
            (disputed if is_rival else free).append(row)
        if free:
            draft.add(replace(here, action=_only(action, free)))
        if disputed:  # The entry's id, which marks it as merged, can stand only once.
            dispute = Dispute(disputed[0], _only(action, disputed))
            draft.add(replace(here, id=here.id ^ bool(free), action=dispute))


def _latest(view: View) -> dict[Place, tuple[int, object]]:
    """The id and the value of the correction that counts."""
    return {
        at: (id_, action.value)
        for id_, action in in_force(view.ledger.applied.values()).items()
        for _, at in _places(view, action)
    }


def _from_zone(action: Correction, theirs: tzinfo | None, ours: tzinfo | None) -> Correction:
    """A time that was typed in another zone keeps its moment."""
    if action.field not in ("time", "start") or not action.value or theirs == ours:
        return action
    return replace(action, value=str(in_zone(datetime.fromisoformat(str(action.value)), theirs)))


def _places(view: View, action: Correction) -> list[tuple[int, Place]]:
    if isinstance(action, Correct):
        return [(row, ("item", row, action.field)) for row in action.items]
    return [(action.row, ("source", int(view.catalogue.source_codes[action.row]), action.field))]


def _only(action: Correction, rows: list[int]) -> Correction:
    return (
        replace(action, row=rows[0], items=tuple(rows)) if isinstance(action, Correct) else action
    )


def _retime(draft: Draft, now: SourceSummary, rows: Ints, fields: Mapping[str, Any]) -> None:
    catalogue, row, source = draft.workspace.catalogue, int(rows[0]), now.source
    start, fps = as_time(fields.get("start", source.start), "Cannot set the start"), source.fps
    if "fps" in fields:
        fps = _number(fields["fps"])
        if source.kind != "recording" or not 0.001 <= fps <= 100_000:
            raise ReidError("A frame rate is for a recording, and must be above 0.")
        draft.do(CorrectSource(row, "fps", fps))
    text = str(start) if start else None
    if source.kind == "recording" and elapsed(catalogue.item(row), fps) is not None:
        if "start" in fields:
            draft.do(CorrectSource(row, "start", text))
        elif now.start and not source.start:
            raise ReidError(f"The start of {source.name} is not known; give it with the rate.")
        if source.shift:
            draft.do(CorrectSource(row, "shift", 0.0))
    elif start and now.start:
        later = catalogue.plain(start) - now.start
        draft.do(CorrectSource(row, "shift", source.shift + later.total_seconds()))
    elif start and source.kind == "recording":
        raise ReidError(f"{source.name} has no frame rate to count times by; give that too.")
    else:
        correct_items(draft, rows, {"time": start})


def _summary(catalogue: Catalogue, source: Source, rows: Ints) -> SourceSummary:
    codes, names = catalogue.cameras
    cameras = natsorted(names[code] for code in np.unique(codes[rows]).tolist() if code >= 0)
    times = catalogue.times[rows]
    untimed = int(np.isnan(times).sum())
    start = source.start and catalogue.plain(source.start + timedelta(seconds=source.shift))
    if not start and untimed < len(rows):
        row = int(rows[np.nanargmin(times)])
        first = catalogue.item(row)
        start = first.time and first.time - timedelta(seconds=catalogue.clock_offset(first, row))
    tracks = int(np.count_nonzero(np.unique(catalogue.tracks.codes[rows]) >= 0))
    return SourceSummary(source, cameras, start, len(rows), tracks, untimed)


def _number(value: object) -> float:
    try:
        return float(str(value).replace(",", "."))
    except ValueError:
        return 0


def _checked(field: str, value: object) -> str | None:
    if field == "time":
        time = as_time(value, "Cannot correct the time")
        return str(time) if time else None
    if field == "role" and value not in get_args(Role):
        raise ReidError(f"A role is one of {', '.join(get_args(Role))}, not {value!r}.")
    if field == "side" and value and not (value := side_named(as_name(value))):
        raise ReidError("A side is left or right.")
    return label(as_name(value))
