"""Taking a source's pictures through extraction and into the session."""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager, nullcontext
from functools import partial
from itertools import chain

from reid_desktop.domain.items import Skipped
from reid_desktop.domain.progress import Progress
from reid_desktop.features import workers
from reid_desktop.features.extraction import (
    Extracted,
    Failure,
    PendingItem,
    Recipe,
    SourceImage,
    check_preset,
    extract,
)
from reid_desktop.features.network import accelerators
from reid_desktop.features.workers import CRASHES_THE_DECODER, Workers
from reid_desktop.importers.source import ParsedSource
from reid_desktop.workflow.importing.intake import Intake
from reid_desktop.workflow.importing.pictures import PictureReader

ACCELERATED_WORKERS = 2
"""Each holds a copy of the model, and a graphics card has little memory."""


@contextmanager
def start_workers(
    scheduler: str | None, runs_a_model: bool, waiting: Callable[[], None]
) -> Iterator[tuple[Workers, Workers]]:
    """Those of this machine, and those that do the bulk of the work, which may be the same."""
    most = ACCELERATED_WORKERS if runs_a_model and accelerators() else None
    with (
        workers.local(waiting, most) as local,
        workers.cluster(scheduler, waiting) if scheduler else nullcontext(local) as bulk,
    ):
        yield local, bulk


def extract_all(
    recipe: Recipe, tasks: Iterable[list[SourceImage]], crew: Workers
) -> Generator[Extracted]:
    """A task that crashes its worker is done again file by file, to find the one to leave out."""

    def crashed(task: list[SourceImage]) -> Iterable[Extracted]:
        if len(task) > 1:
            return extract_all(recipe, ([image] for image in task), crew)
        return [Extracted(failures=[Failure(e, CRASHES_THE_DECODER) for e in task[0].entries])]

    return crew.in_order(partial(extract, recipe), tasks, crashed)


class PictureImport:
    def __init__(
        self, source: ParsedSource, recipe: Recipe, intake: Intake, progress: Progress
    ) -> None:
        self._items, self._recipe = source.items, recipe
        self._intake, self._progress = intake, progress
        self._done = 0

    def run(self, scheduler: str | None) -> None:
        self._advance()
        runs_a_model = bool(self._recipe.model or self._recipe.detector)
        with start_workers(scheduler, runs_a_model, self._advance) as (local, bulk):
            reader = PictureReader(self._is_wanted, self._failed, self._progress, local)
            tasks = self._with_preset_checked(reader.tasks(enumerate(self._items)), local)
            with closing(extract_all(self._recipe, tasks, bulk)) as results:
                for result in results:
                    self._take(result)
        if reader.copies:
            self._intake.report.notes.append(f"Exact copies of other images: {reader.copies:,}.")

    def _with_preset_checked(
        self, tasks: Iterator[list[SourceImage]], local: Workers
    ) -> Iterator[list[SourceImage]]:
        if self._recipe.model and self._intake.is_first and (first := next(tasks, None)):
            list(local.in_order(partial(check_preset, self._recipe.model), [first], lambda _: []))
            return chain([first], tasks)
        return tasks

    def _is_wanted(self, entry: PendingItem) -> bool:
        if is_known := self._intake.knows(entry.fingerprint):
            self._intake.count_known(entry.fingerprint, entry.item)
            self._advance(1)
        return not is_known

    def _take(self, result: Extracted) -> None:
        if result.entries:
            self._intake.take(result.batch(self._recipe.kind))
        for failure in result.failures:
            self._failed(*failure)
        self._advance(len({entry.row for entry in result.entries}))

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
