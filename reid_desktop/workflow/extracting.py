"""Taking a source's pictures through extraction and into the session."""

from concurrent.futures import BrokenExecutor
from contextlib import AbstractContextManager, closing
from functools import partial
from itertools import chain

from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.items import Batch, Skipped
from reid_desktop.domain.progress import Progress
from reid_desktop.features.extraction import Entry, Recipe, check_preset, extract
from reid_desktop.importers.source import Source
from reid_desktop.workflow import workers
from reid_desktop.workflow.intake import Intake
from reid_desktop.workflow.pictures import PictureReader

WORTH_PROCESSES = 2000
"""Items. Fewer are done on threads before processes would have paid for starting."""


def import_pictures(
    source: Source, recipe: Recipe, intake: Intake, scheduler: str | None, progress: Progress
) -> None:
    total, done, kind = len(source.items), 0, recipe.kind

    def advance(count: int = 0) -> None:
        nonlocal done
        done += count
        progress("Reading images", done, total)

    def is_wanted(entry: Entry) -> bool:
        if is_known := intake.knows(entry.fingerprint):
            intake.count_known(entry.fingerprint)
            advance(1)
        return not is_known

    def failed(entry: Entry, reason: str) -> None:
        intake.report.skipped.append(Skipped(entry.item.key, reason))
        advance(1)

    reader = PictureReader(is_wanted, failed, progress)
    jobs = reader.jobs(enumerate(source.items))
    advance()
    if recipe.model and intake.is_first and (first := next(jobs, None)):
        check_preset(recipe.model, first)
        jobs = chain([first], jobs)
    try:
        with (
            _workers(recipe, total, scheduler) as crew,
            closing(crew.in_order(partial(extract, recipe), jobs, advance)) as results,
        ):
            for result in results:
                for failure in result.failures:
                    failed(*failure)
                if result.entries:
                    _, items, prints = zip(*result.entries, strict=True)
                    intake.take(Batch(kind, items, prints, result.features, result.thumbnails))
                advance(len(result.entries))
    except BrokenExecutor as error:
        raise ReidError("A worker process was killed; import again to carry on.") from error
    if reader.copies:
        intake.report.notes.append(f"Exact copies of other images here: {reader.copies:,}.")


def _workers(
    recipe: Recipe, items: int, scheduler: str | None
) -> AbstractContextManager[workers.Workers]:
    if scheduler:
        return workers.cluster(scheduler)
    if recipe.model or items < WORTH_PROCESSES or workers.cores() == 1:
        return workers.threads()
    return workers.processes()
