"""An identity's route, from its items as they stand after cuts and corrections."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from weakref import WeakKeyDictionary

import numpy as np
from natsort import natsorted

from reid_desktop.domain.arrays import Ints
from reid_desktop.domain.items import Item, Source
from reid_desktop.domain.route import Appearance, Period, Route, join_visits
from reid_desktop.domain.tracks import with_own_boxes
from reid_desktop.storage.catalogue import Catalogue
from reid_desktop.workflow.corrections import sources
from reid_desktop.workflow.scans import empty_recordings
from reid_desktop.workflow.workspace import View

Coverage = Mapping[str | None, Sequence[Period]]
_COVERAGE: WeakKeyDictionary[Catalogue, tuple[list[Source], Coverage]] = WeakKeyDictionary()
"""With the recordings that no item tells of, since those change without the catalogue."""


def route_of(view: View, row: int) -> Route:
    catalogue, identities = view.catalogue, view.ledger.identities
    references, appearances = [], []
    for member, item in after_cuts(view, identities.members(row)).items():
        if _is_reference(item, catalogue):
            references.append(item.key)
        elif member not in view.ledger.junk:
            first, last = (catalogue.times[member] + np.array(item.span)).tolist()
            appearances.append(Appearance(first, last, int(identities.tracks[member]), item))
    return Route(tuple(references), join_visits(appearances, catalogue.time_at))


def route_on_cameras(view: View, row: int) -> Route:
    """With when each camera recorded, which takes a look at the whole session."""
    known, empty = _COVERAGE.get(view.catalogue), empty_recordings(view.log.settings)
    if not known or known[0] != empty:
        known = _COVERAGE[view.catalogue] = empty, _coverage(view)
    return replace(route_of(view, row), coverage=known[1])


def _coverage(view: View) -> Coverage:
    """A recording's length if that is known, and otherwise from the first image to the last."""
    catalogue, offsets = view.catalogue, view.log.settings.get("clock_offsets", {})
    periods: dict[str, list[Period]] = {name: [] for name in catalogue.cameras_in_use}
    is_covered = []
    for summary in sources(view):
        camera, start, seconds = summary.source.camera, summary.start, summary.source.duration
        is_covered.append(bool(camera and start and seconds))
        if camera and start and seconds:
            start += timedelta(seconds=offsets.get(camera, 0))
            periods.setdefault(camera, []).append((start, start + timedelta(seconds=seconds)))
        elif camera:
            periods.setdefault(camera, [])
    codes, names = catalogue.cameras
    rest = ~np.array(is_covered, bool)[catalogue.source_codes] & ~np.isnan(catalogue.times)
    rows = np.flatnonzero(rest & (codes >= 0))
    groups = catalogue.source_codes[rows].astype(np.int64) * len(names) + codes[rows]
    order = np.lexsort([catalogue.times[rows], groups])
    for seen in (
        np.split(rows[order], np.flatnonzero(np.diff(groups[order])) + 1) if len(rows) else ()
    ):
        ends = (catalogue.times[seen[at]] + catalogue.item(seen[at]).span[at] for at in (0, -1))
        start, end = map(catalogue.time_at, ends)
        periods[names[codes[seen[0]]]].append((start, end))
    return {name: sorted(periods[name]) for name in natsorted(periods)}


def after_cuts(view: View, rows: Ints) -> dict[int, Item]:
    """These rows' items, each with only the boxes and the span on its own side of any cut."""
    catalogue, tracks = view.catalogue, view.catalogue.tracks.codes
    items = {row: catalogue.item(row) for row in rows.tolist()}
    cuts = view.ledger.cuts()
    for track in cuts.keys() & tracks[rows].tolist():
        whole = np.flatnonzero(tracks == track).tolist()
        parted = with_own_boxes(list(map(catalogue.item, whole)), cuts[track])
        items |= {row: item for row, item in zip(whole, parted, strict=True) if row in items}
    return items


def track_around(view: View, key: str) -> list[Item]:
    """The item, then the others of its track."""
    row = view.catalogue.row(key)
    items = after_cuts(view, view.ledger.identities.track_of(row))
    return [items.pop(row), *items.values()]


def _is_reference(item: Item, catalogue: Catalogue) -> bool:
    """A still to search for is no sighting, unless it is known where and when it was taken."""
    is_placed = item.time and (item.camera or not catalogue.cameras.names)
    return item.role == "probe" and not is_placed and item.track is None
