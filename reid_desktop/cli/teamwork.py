"""`reid-desktop merge`."""

from pathlib import Path

import click

from reid_desktop.cli.common import (
    json_option,
    open_session,
    print_json,
    progress_bar,
    session_argument,
)
from reid_desktop.domain.wording import counted


@click.command()
@session_argument
@click.argument("others", metavar="OTHER...", type=Path, nargs=-1, required=True)
@json_option
def merge(path: Path, others: tuple[Path, ...], as_json: bool) -> None:
    """Bring colleagues' decisions into SESSION.

    Each OTHER is a session, or an exported session file, on the same images. It is not changed.
    Disagreements are listed here and in the window, where they can be settled.
    """
    with open_session(path) as session, progress_bar() as progress:
        reports = [session.merge(other, progress=progress) for other in others]
        disagreements = session.disagreements()
    if as_json:
        print_json({"merged": reports, "disagreements": disagreements})
        return
    for report in reports:
        click.echo(
            f"{report.source}: {counted(report.decisions, 'decision')}, "
            f"{counted(report.items, 'new item')}, {counted(report.disagreements, 'disagreement')}."
        )
    for disagreement in disagreements:
        claim = disagreement.claim
        said = " ".join(filter(None, [claim.what, claim.probe, *claim.items, claim.detail]))
        click.echo(f"To review: {claim.operator} says {said}. {disagreement.reason}")
