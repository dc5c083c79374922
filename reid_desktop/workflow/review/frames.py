"""Who appears side by side in a frame, and so cannot be one individual."""

from collections import defaultdict
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from reid_desktop.domain.arrays import Ints
from reid_desktop.domain.tracks import are_apart, track_boxes
from reid_desktop.storage.catalogue import Catalogue
from reid_desktop.workflow.workspace import View


def beside(view: View, rows: Ints) -> Ints:
    """The items that share a frame with these, or whose tracks do in a frame that was not kept."""
    catalogue = view.catalogue
    found = [catalogue.beside(rows)]
    if len(tracked := rows[catalogue.tracks.codes[rows] >= 0]):
        if catalogue not in _RECORDINGS:
            _RECORDINGS[catalogue] = _Recordings(catalogue)
        recordings = _RECORDINGS[catalogue]
        for place in set(recordings.of_row[tracked].tolist()) - {-1}:
            own = tracked[recordings.of_row[tracked] == place]
            if catalogue.item(int(own[0])).box:
                found.append(recordings.boxes(view, place).beside(own))
    return np.concatenate(found)


class _Boxes(NamedTuple):
    """All that a tracker saw in one recording, by frame."""

    cuts: dict[int, list[int]]
    frames: Ints
    boxes: Ints
    rows: Ints

    def beside(self, rows: Ints) -> Ints:
        own = np.flatnonzero(np.isin(self.rows, rows))
        first, last = (self.frames.searchsorted(self.frames[own], s) for s in ("left", "right"))
        counts = last - first
        others = np.arange(counts.sum()) + np.repeat(last - counts.cumsum(), counts)
        is_apart = are_apart(self.boxes[np.repeat(own, counts)], self.boxes[others])
        return np.unique(self.rows[others[is_apart]])


class _Recordings:
    def __init__(self, catalogue: Catalogue) -> None:
        codes, tracks = catalogue.merged_codes("track")
        places: dict[tuple[str, str], int] = {}
        # Without a sequence, equal frame numbers may be those of different recordings.
        of_track = [places.setdefault(t[:2], len(places)) if t[1] else -1 for t in tracks]
        self._of_track = np.array([*of_track, -1], dtype=np.int32)
        self.of_row: Ints = self._of_track[codes]
        self._read: dict[int, _Boxes] = {}

    def boxes(self, view: View, place: int) -> _Boxes:
        all_cuts = view.ledger.cuts().items()
        cuts = {track: frames for track, frames in all_cuts if self._of_track[track] == place}
        if (known := self._read.get(place)) and known.cuts == cuts:
            return known
        tracks = defaultdict(list)
        for row in np.flatnonzero(self.of_row == place).tolist():
            tracks[int(view.catalogue.tracks.codes[row])].append(row)
        lines = []
        for track, rows in tracks.items():
            boxes, owners = track_boxes(list(map(view.catalogue.item, rows)), cuts.get(track, ()))
            lines.append(np.column_stack([boxes, np.array(rows, np.int32)[owners]]))
        seen = np.concatenate(lines)
        seen = seen[np.argsort(seen[:, 0], kind="stable")]
        read = self._read[place] = _Boxes(cuts, seen[:, 0].copy(), seen[:, 1:5], seen[:, 5].copy())
        return read


_RECORDINGS: WeakKeyDictionary[Catalogue, _Recordings] = WeakKeyDictionary()
