"""`reid-desktop import`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from reid_desktop.cli.common import (
    json_option,
    open_session,
    print_json,
    progress_bar,
    session_argument,
)

if TYPE_CHECKING:
    from reid_desktop.workflow.intake import ImportReport


@click.command("import")
@session_argument
@click.argument("source", type=Path)
@click.option("--role", type=click.Choice(["probe", "gallery", "both"]), help="For all items.")
@click.option("--camera", help="For all items.")
@click.option("--folders", type=click.Choice(["identity", "camera"]), help="What subfolders are.")
@click.option("--split", "splits", multiple=True, help="Of a data set: query, test or train.")
@json_option
def import_(path: Path, source: Path, as_json: bool, **options: Any) -> None:
    """Add what is new in SOURCE to SESSION, which is made if need be."""
    with open_session(path, create=True) as session, progress_bar() as progress:
        report = session.add(source, progress=progress, **options)
    (print_json if as_json else _print_report)(report)


def _print_report(report: "ImportReport") -> None:
    click.echo(f"Added {report.added:,}; skipped {len(report.skipped):,}.")
