"""The commands that list sources, correct what was imported and describe it again."""

from pathlib import Path
from typing import Any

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
from reid_desktop.domain.wording import counted


@click.command()
@session_argument
@click.argument("name", required=False)
@click.option("--camera", help="Of all its items. Empty text means unknown.")
@click.option("--start", metavar="TIME", help="Such as '2026-04-03 14:30'. Its times move along.")
@click.option("--fps", type=float, help="Count a recording's times at this rate.")
@click.option(
    "--search/--no-search", "searched", default=None, help="Or take it out of the search."
)
@json_option
def sources(path: Path, name: str | None, as_json: bool, **options: Any) -> None:
    """List what was imported into SESSION, or correct the source called NAME."""
    from tabulate import tabulate

    fields = _given(options)
    if bool(fields) != bool(name):
        raise click.UsageError("To correct a source, give both its NAME and what to change.")
    with open_session(path, read_only=not name) as session:
        if name:
            session.correct_source(name, **fields)
        listed, zone = session.sources(), session.time_zone
    if as_json:
        print_json(listed)
        return
    header = (
        "Source",
        "Camera",
        f"Start ({zone})" if zone else "Start",
        "Items",
        "Tracks",
        "No time",
    )
    rows = [
        (
            one.name + ("" if one.source.searched else " (out of the search)"),
            one.camera_text,
            one.start_text,
            *(one.items, one.tracks, one.untimed),
        )
        for one in listed
    ]
    click.echo(tabulate(rows, header, disable_numparse=True))


@click.command()
@session_argument
@click.argument("keys", metavar="KEY...", nargs=-1, required=True)
@click.option("--camera", help="Empty text means unknown.")
@click.option("--time", metavar="TIME", help="Such as '2026-04-03 14:30'.")
@click.option("--role", type=click.Choice(["probe", "gallery", "both"]))
@click.option("--side", type=click.Choice(["left", "right", ""]), help="The flank that is seen.")
@click.option("--truth", help="The hidden label.")
@click.option(
    "--extra", multiple=True, callback=pairs, metavar="COLUMN=TEXT", help="May be repeated."
)
def correct(path: Path, keys: tuple[str, ...], **options: Any) -> None:
    """Correct fields of the items with these KEYs. What was imported is kept beside them."""
    if not (fields := _given(options)):
        raise click.UsageError("Say what to change, as in --camera gate.")
    with open_session(path) as session:
        session.correct(keys, **fields)
    click.echo(f"Corrected {counted(len(set(keys)), 'item')}.")


@click.command()
@session_argument
@click.option("--model", help="An ONNX file, or a name from `models list`.")
@click.option("--preset", help="How the model wants its pixels; see `models list`.")
@click.option("--join", is_flag=True, help="Use the built-in descriptor beside the model.")
@click.option("--use-tiles", is_flag=True, help="Where an original is missing or has changed.")
def describe(path: Path, **options: Any) -> None:
    """Describe the images of SESSION again, keeping every decision.

    Without --model, the built-in descriptor is used.
    """
    with questions_as_flags(), open_session(path) as session, progress_bar() as progress:
        session.describe_again(progress=progress, **options)
        click.echo(f"Described {counted(len(session.items()), 'item')}.")


@click.command()
@session_argument
def undo(path: Path) -> None:
    """Take back the last decision or correction in SESSION."""
    with open_session(path) as session:
        undone = session.undo()
    said = undone and " ".join(filter(None, [undone.what, undone.probe, undone.detail]))
    click.echo(f"Undone: {said}." if said else "There is nothing to undo.")


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value not in (None, {})}
