"""Searching raw recordings on all workers, and storing what is found as it comes."""

import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial

from reid_desktop.domain.items import Item, Skipped
from reid_desktop.domain.progress import Progress
from reid_desktop.features import workers
from reid_desktop.features.extraction import Recipe, SourceImage, check_preset, extract
from reid_desktop.features.files import Unreadable, file_sha256
from reid_desktop.features.scanning import Scanned, Segment, scan
from reid_desktop.features.timeline import read_timeline
from reid_desktop.importers.source import Footage
from reid_desktop.workflow.importing.extracting import start_workers
from reid_desktop.workflow.importing.intake import Intake
from reid_desktop.workflow.importing.known_tracks import TrackedRecordings
from reid_desktop.workflow.importing.pictures import TASK_ITEMS
from reid_desktop.workflow.importing.recording_search import RecordingSearch, Search
from reid_desktop.workflow.scans import Scan

SAVE_SECONDS = 30
"""The most work that a kill can waste, beside the tracks that are under way."""
WAITING_CROPS = 512
_USUAL_BYTES_A_SECOND = 250_000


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
            ahead: deque[tuple[RecordingSearch, Segment]] = deque()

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

    def _open(self, footage: Footage, report: Callable[..., None]) -> RecordingSearch | None:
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
                recording = RecordingSearch(
                    footage, sha256, timeline, self._search, before, items, self._intake.erased
                )
                searched = recording.segments[0].period[0] / timeline.duration
                self._done += searched * _seconds(footage)
                return recording
        except Unreadable as error:
            outcome.skipped.append(Skipped(footage.name, error.reason))
        self._done += _seconds(footage)
        return None

    def _take(self, recording: RecordingSearch, segment: Segment, scanned: Scanned) -> None:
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
        unsaved, self._unsaved = self._unsaved, {}  # If the write fails, they are found again.
        self._intake.write()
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
