"""`reid-desktop import`."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from reid_desktop.cli.common import (
    json_option,
    open_session,
    pairs,
    print_json,
    progress_bar,
    questions_as_flags,
    session_argument,
)
from reid_desktop.domain.errors import ReidError

if TYPE_CHECKING:
    from reid_desktop.domain.items import Skipped
    from reid_desktop.workflow.importing.differences import Difference
    from reid_desktop.workflow.session import Session

SKIPPED_SHOWN = 50
_FORMATS = ["folder", "image", "market", "veri", "msmt17", "manifest", "mot", "aicity"]
_FORMATS += ["yolo", "megadetector", "coco", "camtrap", "features", "video"]


def _recordings(
    context: click.Context, option: click.Parameter, rows: list[tuple[str, str, str]]
) -> dict[str, dict[str, str]]:
    return {
        Path(name).as_posix(): {k: v for k, v in (("camera", camera), ("start", start)) if v}
        for name, camera, start in rows
    }


@click.command("import")
@session_argument
@click.argument("source", type=Path)
@click.option("--preview", is_flag=True, help="Show what is understood, and write nothing.")
@click.option("--format", type=click.Choice(_FORMATS), help="If it is not recognised rightly.")
@click.option("--role", type=click.Choice(["probe", "gallery", "both"]), help="Of all the items.")
@click.option("--camera", help="Of all the items.")
@click.option(
    "--folders", type=click.Choice(["identity", "camera", "encounter"]), help="What subfolders are."
)
@click.option(
    "--encounter-gap", type=float, metavar="MINUTES", help="A longer pause starts a new encounter."
)
@click.option(
    "--split",
    "splits",
    type=click.Choice(["query", "test", "train"]),
    multiple=True,
    help="Take only this part of a data set. May be repeated.",
)
@click.option("--box", type=int, nargs=4, metavar="X Y W H", help="Cut this from a single image.")
@click.option(
    "--column",
    "columns",
    multiple=True,
    callback=pairs,
    metavar="FIELD=HEADER",
    help="Which column of a table fills a field. May be repeated.",
)
@click.option("--sheet", help="Of an Excel workbook that has several.")
@click.option("--box-format", type=click.Choice(["sizes", "corners", "centres"]))
@click.option("--class", "classes", multiple=True, help="Take only this class. May be repeated.")
@click.option("--min-score", type=float, help="Leave out boxes with a lower score.")
@click.option("--date-order", type=click.Choice(["day-first", "month-first", "year-first"]))
@click.option("--time-zone", help="Set the session's, such as Europe/Berlin or +02:00.")
@click.option("--encoding", help="Of a text file that is not Unicode, such as cp1252.")
@click.option("--images", type=Path, help="The folder that relative paths start from.")
@click.option("--frames", type=Path, help="A tracker's video or folder of frames.")
@click.option("--first-frame", type=click.IntRange(0, 1), help="What the tracker counts from.")
@click.option("--per-track", type=int, default=5, show_default=True, help="Crops kept a track.")
@click.option("--start", metavar="TIME", help="Of frame 1, such as '2026-04-03 14:30'.")
@click.option("--fps", type=float, help="Frames a second, if the recording does not say.")
@click.option("--at", type=float, metavar="SECOND", help="Cut --box from this frame of a video.")
@click.option("--detector", help="For raw video or whole photos: yolox, detr, motion or a file.")
@click.option(
    "--subject",
    type=click.Choice(["people", "vehicles", "animals"]),
    help="What the pictures show. The session remembers it.",
)
@click.option(
    "--recording",
    "recordings",
    nargs=3,
    multiple=True,
    callback=_recordings,
    metavar="FILE CAMERA START",
    help="Of one recording; '' keeps the guess. May be repeated.",
)
@click.option("--features", type=Path, help="A feature file with a row for each of the manifest's.")
@click.option("--variable", help="Which array of a feature file holds the features.")
@click.option("--same-model", is_flag=True, help="Take features that look unlike the session's.")
@click.option("--model", help="An ONNX file, or a name from `models list`.")
@click.option("--preset", help="How the model wants its pixels; see `models list`.")
@click.option("--join", is_flag=True, help="Use the built-in descriptor beside the model.")
@click.option("--scheduler", metavar="ADDRESS", help="Do the work on this Dask cluster.")
@click.option("--update", is_flag=True, help="Apply what differs in items that are known already.")
@click.option("--restore-erased", is_flag=True, help="Bring back images that were erased.")
@click.option("--start-from", type=Path, help="A learned model, for a session that is new.")
@json_option
def import_(
    path: Path,
    source: Path,
    preview: bool,
    update: bool,
    restore_erased: bool,
    start_from: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Add what is new in SOURCE to SESSION, which is made if need be.

    SOURCE is a folder of images or videos, a data set, a table, a tracker's or detector's output, a
    feature file, one image or another session. An import that was stopped carries on when it is run
    again.
    """
    with questions_as_flags():
        if preview:
            _preview(source, options, as_json)
            return
        with _session_if_filled(path, start_from) as session, progress_bar() as progress:
            report = session.add(
                source, progress=progress, update=update, restore_erased=restore_erased, **options
            )
    if as_json:
        print_json(report)
    else:
        _print_remarks(report.notes, report.skipped)
        _print_differences(report.differences, update)
        click.echo(report.summary)
    if report.skipped and not (report.added or report.known):
        raise ReidError(f"Nothing in {source} could be imported.")


def _preview(source: Path, options: dict[str, Any], as_json: bool) -> None:
    from reid_desktop.workflow.importing.preview import preview

    seen = preview(source, **options)
    if as_json:
        print_json(seen)
        return
    click.echo(seen.summary)
    for line in seen.table():
        click.echo("\t".join(line))
    _print_remarks(seen.notes, seen.skipped)


def _print_differences(differences: "list[Difference]", were_applied: bool) -> None:
    from reid_desktop.workflow.importing.differences import listed

    for line in listed(differences, SKIPPED_SHOWN):
        click.echo(line)
    if differences:
        click.echo("They were applied." if were_applied else "To apply them, add --update.")


def _print_remarks(notes: list[str], skipped: "list[Skipped]") -> None:
    from reid_desktop.workflow.importing.intake import remarks

    for line in remarks(notes, skipped, SKIPPED_SHOWN):
        click.echo(line)


@contextmanager
def _session_if_filled(path: Path, model: Path | None) -> Iterator["Session"]:
    """A first import that adds nothing leaves no empty session behind."""
    is_new = not path.exists()
    session = open_session(path, create=True, model=model)
    try:
        with session:
            yield session
    finally:
        if is_new and not any((path / "gallery").iterdir()):
            shutil.rmtree(path)
