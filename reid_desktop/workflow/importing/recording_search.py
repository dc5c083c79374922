"""The search of one recording: its segments, the tracks that they give, and how far it has come."""

import io
from array import array
from collections.abc import Iterator
from itertools import pairwise
from pathlib import PurePath
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from PIL import Image
from xxhash import xxh32_hexdigest

from reid_desktop.domain.boxes import as_box
from reid_desktop.domain.items import Item, Skipped
from reid_desktop.domain.wording import counted
from reid_desktop.features.detection import Detector
from reid_desktop.features.extraction import PendingItem, SourceImage
from reid_desktop.features.scanning import Scanned, Segment, sampling_interval
from reid_desktop.features.timeline import Timeline
from reid_desktop.features.tracking import Track, Tracker
from reid_desktop.importers.footage import from_source
from reid_desktop.importers.source import Footage, ImportOptions
from reid_desktop.workflow.importing.intake import ImportReport
from reid_desktop.workflow.importing.known_tracks import KnownBoxes
from reid_desktop.workflow.importing.pictures import fingerprint
from reid_desktop.workflow.scans import Place, Scan

SEGMENT_SECONDS = (2, 20)
"""A short recording is cut finer, so that it too keeps every core busy."""
SEGMENTS = 12


class Search(NamedTuple):
    detector: Detector | None
    """None to look for motion."""
    options: ImportOptions

    @property
    def label(self) -> str:
        """For a report: the model's file, and enough of its hash to tell it from any other."""
        detector = self.detector
        return f"{detector.path.name} (SHA-256 {detector.sha256[:12]})" if detector else "motion"

    @property
    def name(self) -> str:
        detector = self.detector
        return f"{detector.sha256[:16]} {detector.subject}" if detector else "motion"


class RecordingSearch:
    """One recording on its way from segments to items."""

    def __init__(
        self,
        footage: Footage,
        sha256: str,
        timeline: Timeline,
        search: Search,
        before: Scan,
        items: list[Item],
        erased: set[int],
    ) -> None:
        self.footage, self.sha256, self.timeline = footage, sha256, timeline
        self._search, self._before = search, before
        fps = search.options.fps
        duration = len(timeline.times) / fps if fps else timeline.duration
        new = replace(footage.source(fps), duration=duration, sha256=sha256, detector=search.label)
        # What a later search finds belongs to the same source, and shares its corrections.
        self._source = next((item.source for item in items if item.source), new)
        # Each detector counts from 1, so a colleague's track 1 from another is someone else.
        run = xxh32_hexdigest(f"{sha256} {search.name}".encode())
        own = (item.sequence for item in items if item.source and item.source.detector)
        self._sequence = next(own, f"{PurePath(self._source.name).stem}-{run}")
        rate = self._source.fps or timeline.rate
        self._pace, interval = timeline.rate / rate, sampling_interval(rate)
        self._tracker = Tracker(timeline.size, interval, search.options.per_track)
        others = before.searches - {search.name}
        self._known = KnownBoxes(sha256, items, erased, loosely=bool(others) or not search.detector)
        ids = [int(item.track) for item in items if item.track and item.track.isdecimal()]
        self._last_id = max([before.tracks, *ids])
        self._places = [before.stopped.get(search.name, Place())]
        self._timestamps = array("d")
        """Of the frames since the first of those places."""
        resumed = self._places[0].timestamp
        seconds = np.clip(timeline.duration / SEGMENTS, *SEGMENT_SECONDS)
        periods = timeline.segments(max(1, round(seconds * timeline.rate)))
        left = [(max(start, resumed), stop) for start, stop in periods if stop > resumed]
        interval /= self._pace
        self.segments = [Segment(footage.path, one, interval, search.detector) for one in left]
        self.is_finished = False
        self._tracks_known = self._tracks_erased = self._frames_lost = 0
        self._failures: dict[str, list[tuple[float, float]]] = {}
        self._first_failure = np.inf

    @property
    def scan(self) -> Scan:
        """What to remember once every crop given out so far is stored."""
        name, before = self._search.name, self._before
        stopped = {other: place for other, place in before.stopped.items() if other != name}
        if self.is_finished and not self._failures:
            empty = None if self._last_id else replace(self._source, path="")
            return Scan((*before.finished, name), stopped, self._last_id, empty)
        since = min(self._tracker.open_since / self._pace, self._first_failure)
        place = next(place for place in reversed(self._places) if place.timestamp <= since)
        empty = None if self._last_id else before.empty
        return Scan(before.finished, stopped | {name: place}, self._last_id, empty)

    def follow(self, period: tuple[float, float], scanned: Scanned) -> list[SourceImage]:
        """The crops of the tracks that end in this segment, which must be the next."""
        times, frames_before = self.timeline.times, self._places[-1].frames_before
        expected = times[slice(*times.searchsorted(period))]
        self._timestamps.extend(expected if scanned.failure else scanned.timestamps)
        if scanned.failure:
            self._failures.setdefault(scanned.failure, []).append(period)
            self._first_failure = min(self._first_failure, period[0])
        else:
            self._frames_lost += len(expected) - len(scanned.timestamps)
        tracks = []
        for place, found in scanned.samples.items():
            frame, now = frames_before + place + 1, scanned.timestamps[place] * self._pace
            tracks += self._tracker.step(now, [d._replace(frame=frame, time=now) for d in found])
        is_last = period[1] == np.inf
        tracks += self._tracker.finish() if is_last else []
        new = [track for track in tracks if not self._known.cover(track.frames, track.boxes)]
        self._tracks_known += len(tracks) - len(new)
        wanted = [track for track in new if not self._known.are_erased(track.frames, track.boxes)]
        self._tracks_erased += len(new) - len(wanted)
        crops = [crop for track in wanted for crop in self._crops(track)]
        self._places.append(Place(period[1], self._places[0].frames_before + len(self._timestamps)))
        self.is_finished = is_last
        return crops

    def tell(self, report: ImportReport) -> None:
        name = self.footage.name
        for reason, periods in self._failures.items():
            seconds = sum(min(stop, self.timeline.duration) - start for start, stop in periods)
            place = f"{seconds:,.0f} seconds of {name}, from second {periods[0][0]:,.0f} on"
            report.skipped.append(Skipped(place, reason))
        if self._frames_lost > 0:
            report.notes.append(f"{name} is damaged: {counted(self._frames_lost, 'frame')} lost.")
        if self._tracks_known and self._search.name not in self._before.stopped:
            known = counted(self._tracks_known, "track")
            report.notes.append(f"{name}: the session had {known} already, from another detector.")
        if self._tracks_erased:
            erased = counted(self._tracks_erased, "track")
            report.notes.append(f"{name}: left out {erased} of people who were erased.")
        if not self._last_id and not self._failures:
            report.notes.append(f"Nobody was found in {name}.")

    def _crops(self, track: Track) -> Iterator[SourceImage]:
        """Each stands for the boxes up to halfway to the next."""
        self._last_id += 1
        footage, crops, rows = self.footage, track.crops(), track.every_box().round()
        rows[:, 3:] -= rows[:, 1:3]
        first = track.frames[0] - self._places[0].frames_before - 1
        timestamps = np.array(self._timestamps[first : first + len(rows)], "<f8")
        source, label = self._source, self._search.label
        seconds = (rows[:, 0] - 1) / source.fps if source.fps else timestamps
        places = [crop.frame - track.frames[0] for crop in crops]
        edges = [0, *((a + b) // 2 + 1 for a, b in pairwise(places)), len(rows)]
        for crop, place, (start, stop) in zip(crops, places, pairwise(edges), strict=True):
            own = float(seconds[place])
            item = Item(
                key=f"{source.name}/track-{self._last_id}/frame-{crop.frame}",
                role=self._search.options.role or "both",
                path=footage.path,
                sequence=self._sequence,
                track=str(self._last_id),
                frame=crop.frame,
                box=as_box(crop.box),
                extra={} if source.detector == label else {"detector": label},
                sha256=self.sha256,
                tracker_boxes=rows[start:stop].astype("<i4").tobytes(),
                timestamp=float(timestamps[place]),
                tracker_times=timestamps[start:stop].tobytes(),
                span=(float(seconds[start]) - own, float(seconds[stop - 1]) - own),
            )
            pending = PendingItem(0, from_source(item, source), fingerprint(item))
            yield SourceImage(Image.open(io.BytesIO(crop.jpeg)), [pending])
