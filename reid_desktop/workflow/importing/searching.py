"""Searching raw recordings: workers look through their segments, and the tracks are formed here."""

import io
import time
from array import array
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from itertools import pairwise
from pathlib import PurePath
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from PIL import Image

from reid_desktop.domain.items import Item, Skipped
from reid_desktop.domain.progress import Progress
from reid_desktop.domain.wording import counted
from reid_desktop.features import workers
from reid_desktop.features.boxes import as_box
from reid_desktop.features.detection import Detector
from reid_desktop.features.extraction import PendingItem, Recipe, SourceImage, check_preset, extract
from reid_desktop.features.files import Unreadable, file_sha256
from reid_desktop.features.scanning import Scanned, Segment, sampling_interval, scan
from reid_desktop.features.timeline import Timeline, read_timeline
from reid_desktop.features.tracking import Track, Tracker
from reid_desktop.importers.footage import from_source
from reid_desktop.importers.source import Footage, ImportOptions
from reid_desktop.workflow.importing.extracting import start_workers
from reid_desktop.workflow.importing.intake import ImportReport, Intake
from reid_desktop.workflow.importing.known_tracks import KnownBoxes, TrackedRecordings
from reid_desktop.workflow.importing.pictures import TASK_ITEMS, fingerprint
from reid_desktop.workflow.scans import Place, Scan

SEGMENT_SECONDS = (2, 20)
"""A short recording is cut finer, so that it too keeps every core busy."""
SEGMENTS = 12
SAVE_SECONDS = 30
"""The most work that a kill can waste, beside the tracks that are under way."""
WAITING_CROPS = 512
_USUAL_BYTES_A_SECOND = 250_000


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


class _Recording:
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
        # What a later search finds belongs to the same source, and shares its corrections.
        self._source = next((item.source for item in items if item.source), None) or replace(
            footage.source(search.options.fps),
            duration=len(timeline.times) / fps
            if (fps := search.options.fps)
            else timeline.duration,
            sha256=sha256,
            detector=search.label,
        )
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
        self.segments = [
            Segment(
                footage.path, (max(start, resumed), stop), interval / self._pace, search.detector
            )
            for start, stop in timeline.segments(max(1, round(seconds * timeline.rate)))
            if stop > resumed
        ]
        self.is_finished = False
        self._tracks_known = self._tracks_erased = self._frames_lost = 0
        self._failures: dict[str, list[tuple[float, float]]] = {}
        self._first_failure = np.inf

    @property
    def scan(self) -> Scan:
        """What to remember once every crop given out so far is stored."""
        name, before = self._search.name, self._before
        stopped = {other: place for other, place in before.stopped.items() if other != name}
        empty = None if self._last_id else replace(self._source, path="")
        if self.is_finished and not self._failures:
            return Scan((*before.finished, name), stopped, self._last_id, empty)
        since = min(self._tracker.open_since / self._pace, self._first_failure)
        place = next(place for place in reversed(self._places) if place.timestamp <= since)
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
                sequence=f"{PurePath(source.name).stem}-{self.sha256[:8]}",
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


class FootageImport:
    """`saved` hears of scans once all that they stand for is stored, and whether more will come."""

    def __init__(
        self,
        search: Search,
        recipe: Recipe,
        intake: Intake,
        scans: Mapping[str, Scan],
        saved: Callable[[dict[str, Scan], bool], None],
    ) -> None:
        self._search, self._recipe, self._intake = search, recipe, intake
        self._scans, self._saved = scans, saved
        self._tracked = TrackedRecordings(intake.before)
        self._waiting: list[SourceImage] = []
        self._unsaved: dict[str, Scan] = {}
        self._is_first = intake.is_first
        self._names_by_hash: dict[str, str] = {}
        self._done = 0.0

    def run(self, footage: Sequence[Footage], progress: Progress) -> None:
        total = round(sum(map(_seconds, footage)))

        def report(*_: object) -> None:
            progress("Searching the recordings (seconds)", min(round(self._done), total), total)

        report()
        runs_a_model = bool(self._search.detector)
        with start_workers(self._search.options.scheduler, runs_a_model, report) as (_, bulk):
            ahead: deque[tuple[_Recording, Segment]] = deque()

            def segments() -> Iterator[Segment]:
                for recording in filter(None, (self._open(one, report) for one in footage)):
                    for segment in recording.segments:
                        ahead.append((recording, segment))
                        yield segment

            crashed = [Scanned(failure=workers.CRASHES_THE_DECODER)]
            started = last_save = time.monotonic()
            try:
                with closing(bulk.in_order(scan, segments(), lambda _: crashed)) as results:
                    for scanned in results:
                        recording, segment = ahead.popleft()
                        self._take(recording, segment, scanned)
                        # The first recordings are handed over at once, and then ever less often.
                        patience = min(last_save - started, SAVE_SECONDS)
                        wait = patience if recording.is_finished else SAVE_SECONDS
                        if time.monotonic() - last_save >= wait:
                            self._save(goes_on=True)
                            last_save = time.monotonic()
                        report()
            finally:
                self._save(goes_on=False)

    def _open(self, footage: Footage, report: Callable[..., None]) -> _Recording | None:
        """None if there is nothing to do in it."""
        outcome = self._intake.report
        try:
            sha256 = file_sha256(footage.path, report)
            before, items = self._scans.get(sha256, Scan()), self._tracked.items(sha256)
            if (first := self._names_by_hash.setdefault(sha256, footage.name)) != footage.name:
                raise Unreadable(footage.path, f"it is a copy of {first}")
            outcome.known += len(items)
            outcome.notes += _ignored_changes(footage, items)
            # What only moves, after a model has looked, is shadows and pieces of people.
            is_motion = self._search.detector is None
            if self._search.name not in before.finished and not (is_motion and before.finished):
                with workers.local(report) as local:  # The others have segments waiting.
                    timeline = local.decode(footage.path, read_timeline, footage.path)
                recording = _Recording(
                    footage, sha256, timeline, self._search, before, items, self._intake.erased
                )
                self._done += (
                    _seconds(footage) * recording.segments[0].period[0] / timeline.duration
                )
                return recording
        except Unreadable as error:
            if error.path != footage.path:
                raise
            outcome.skipped.append(Skipped(footage.name, error.reason))
        self._done += _seconds(footage)
        return None

    def _take(self, recording: _Recording, segment: Segment, scanned: Scanned) -> None:
        start, stop = segment.period[0], min(segment.period[1], recording.timeline.duration)
        self._waiting += recording.follow(segment.period, scanned)
        self._unsaved[recording.sha256] = recording.scan
        self._done += _seconds(recording.footage) * (stop - start) / recording.timeline.duration
        if len(self._waiting) >= WAITING_CROPS:
            self._describe()
        if recording.is_finished:
            recording.tell(self._intake.report)

    def _describe(self) -> None:
        """On threads: the crops are sound, and the workers' queue is full of segments."""
        crops, unsaved, recipe = self._waiting, self._unsaved, self._recipe
        self._waiting, self._unsaved = [], {}  # If this is interrupted, they are found again.
        tasks = [crops[first : first + TASK_ITEMS] for first in range(0, len(crops), TASK_ITEMS)]
        if tasks and recipe.model and self._is_first:
            check_preset(recipe.model, tasks[0])
            self._is_first = False
        with ThreadPoolExecutor(workers.cores()) as threads:
            described = list(threads.map(partial(extract, recipe), tasks))
        for result in described:
            self._intake.take(result.batch(recipe.kind))
        self._unsaved = unsaved

    def _save(self, goes_on: bool) -> None:
        self._describe()
        self._intake.write()
        unsaved, self._unsaved = self._unsaved, {}
        self._saved(unsaved, goes_on)


def _ignored_changes(footage: Footage, items: list[Item]) -> Iterator[str]:
    if items and (source := items[0].source):
        moved = not footage.camera_is_guess and footage.camera != source.camera
        retimed = not footage.start_guessed_from and footage.start not in (None, source.start)
        if moved or retimed:
            yield f"{source.name} keeps its camera and start; correct them in the list of sources."


def _seconds(footage: Footage) -> float:
    """For the progress bar. A raw stream does not say how long it is."""
    with suppress(OSError):
        return footage.duration or footage.path.stat().st_size / _USUAL_BYTES_A_SECOND
    return 0
