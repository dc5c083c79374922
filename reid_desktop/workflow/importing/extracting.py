"""Taking a source's pictures through extraction and into the session."""

from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from contextlib import AbstractContextManager, closing
from functools import partial
from itertools import chain

from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.items import Batch, Skipped
from reid_desktop.domain.progress import Progress
from reid_desktop.features.extraction import (
    Extracted,
    PendingItem,
    Recipe,
    SourceImage,
    check_preset,
    extract,
)
from reid_desktop.importers.source import ParsedSource
from reid_desktop.workflow.importing import workers
from reid_desktop.workflow.importing.intake import Intake
from reid_desktop.workflow.importing.pictures import PictureReader

WORTH_PROCESSES = 2000
"""Items. Fewer are done on threads before processes would have paid for starting."""


class PictureImport:
    def __init__(
        self, source: ParsedSource, recipe: Recipe, intake: Intake, progress: Progress
    ) -> None:
        self._items, self._recipe = source.items, recipe
        self._intake, self._progress = intake, progress
        self._done = 0

    def run(self, scheduler: str | None) -> None:
        self._advance()
        reader = PictureReader(self._is_wanted, self._failed, self._progress)
        jobs = self._with_preset_checked(reader.jobs(enumerate(self._items)))
        work = partial(extract, self._recipe)
        try:
            with (
                self._workers(scheduler) as crew,
                closing(crew.in_order(work, jobs, self._advance)) as results,
            ):
                for result in results:
                    self._take(result)
        except BrokenExecutor as error:
            raise ReidError("A worker process was killed; import again to carry on.") from error
        if reader.copies:
            self._intake.report.notes.append(f"Exact copies of other images: {reader.copies:,}.")

    def _workers(self, scheduler: str | None) -> AbstractContextManager[workers.Workers]:
        if scheduler:
            return workers.cluster(scheduler)
        if self._recipe.model or len(self._items) < WORTH_PROCESSES or workers.cores() == 1:
            return workers.threads()
        return workers.processes()

    def _with_preset_checked(
        self, jobs: Iterator[list[SourceImage]]
    ) -> Iterator[list[SourceImage]]:
        if self._recipe.model and self._intake.is_first and (first := next(jobs, None)):
            check_preset(self._recipe.model, first)
            return chain([first], jobs)
        return jobs

    def _is_wanted(self, entry: PendingItem) -> bool:
        if is_known := self._intake.knows(entry.fingerprint):
            self._intake.count_known(entry.fingerprint)
            self._advance(1)
        return not is_known

    def _take(self, result: Extracted) -> None:
        if result.entries:
            _, items, prints = zip(*result.entries, strict=True)
            kind = self._recipe.kind
            self._intake.take(Batch(kind, items, prints, result.features, result.thumbnails))
        for failure in result.failures:
            self._failed(*failure)
        self._advance(len(result.entries))

    def _failed(self, entry: PendingItem, reason: str) -> None:
        item = entry.item
        name = (
            item.key if not item.path or item.path.name in item.key else f"{item.key} ({item.path})"
        )
        self._intake.report.skipped.append(Skipped(name, reason))
        self._advance(1)

    def _advance(self, count: int = 0) -> None:
        self._done += count
        self._progress("Reading images", self._done, len(self._items))
