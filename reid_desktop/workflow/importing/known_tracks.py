"""Whom a session has from a recording already, so that no search doubles them."""

from collections import defaultdict

import numpy as np

from reid_desktop.domain.arrays import Floats
from reid_desktop.domain.boxes import areas, as_box, overlaps, shared_areas
from reid_desktop.domain.items import Item
from reid_desktop.domain.tracks import boxes_of
from reid_desktop.storage.catalogue import Catalogue
from reid_desktop.workflow.importing.erased import is_at_marks


class TrackedRecordings:
    """The items of a session's tracks, by the SHA-256 of the file that they were cut from."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue, self._codes = catalogue, catalogue.tracks[0]
        self._tracks_of: dict[str | None, list[int]] = defaultdict(list)
        for code, row in zip(*np.unique(self._codes, return_index=True), strict=True):
            if code >= 0:
                self._tracks_of[catalogue.item(int(row)).sha256].append(code)

    def items(self, sha256: str) -> list[Item]:
        rows = np.flatnonzero(np.isin(self._codes, self._tracks_of.get(sha256, [])))
        return [self._catalogue.item_as_imported(row) for row in rows.tolist()]


class KnownBoxes:
    """Who has been found in a recording already. With `loosely`, by a detector of another kind."""

    def __init__(self, sha256: str, items: list[Item], erased: set[int], loosely: bool) -> None:
        self._sha256, self._erased = sha256, erased
        rows = np.concatenate([np.empty((0, 5), np.int32), *map(boxes_of, items)])
        rows = rows[np.argsort(rows[:, 0])]
        self._frames, self._loosely = rows[:, 0].copy(), loosely
        self._boxes = np.hstack([rows[:, 1:3], rows[:, 1:3] + rows[:, 3:]])

    def cover(self, frames: list[int], boxes: list[Floats]) -> bool:
        """Whether a new track is that of someone who is known."""
        firsts, lasts = (self._frames.searchsorted(frames, side) for side in ("left", "right"))
        hits = sum(
            self._is_among(box, self._boxes[first:last].astype(float))
            for box, first, last in zip(boxes, firsts, lasts, strict=True)
            if last > first
        )
        return (3 if self._loosely else 2) * hits >= len(boxes)

    def are_erased(self, frames: list[int], boxes: list[Floats]) -> bool:
        places = list(zip(frames, map(as_box, boxes), strict=True)) if self._erased else []
        return is_at_marks(self._sha256, places, self._erased)

    def _is_among(self, box: Floats, known: Floats) -> bool:
        if self._loosely:  # One of them may have a whole group, or only the legs.
            return bool(
                (shared_areas(box, known) >= np.minimum(areas(box), areas(known)) / 2).any()
            )
        return bool((overlaps(box, known) >= 0.5).any())
