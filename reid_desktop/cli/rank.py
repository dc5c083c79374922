"""`reid-desktop rank`."""

from datetime import datetime
from pathlib import Path

import click

from reid_desktop.cli.common import json_option, open_session, print_json, session_argument


@click.command()
@session_argument
@click.argument("probe")
@click.option("--top", type=click.IntRange(1), default=50, show_default=True, help="How many.")
@click.option("--camera", "cameras", multiple=True, help="Only this camera; may be repeated.")
@click.option("--since", type=click.DateTime(), help="Only items from this time on.")
@click.option("--until", type=click.DateTime(), help="Only items up to this time.")
@click.option("--automatic", is_flag=True, help="Rank by the trained ensemble.")
@click.option("--exact", is_flag=True, help="Do not use the index.")
@json_option
def rank(
    path: Path,
    probe: str,
    top: int,
    cameras: tuple[str, ...],
    since: datetime | None,
    until: datetime | None,
    automatic: bool,
    exact: bool,
    as_json: bool,
) -> None:
    """List the best candidates for the item with the key PROBE."""
    with open_session(path, read_only=True) as session:
        page = session.rank(
            probe,
            top,
            cameras=cameras or None,
            since=since,
            until=until,
            automatic=automatic,
            exact=exact,
        )
    if as_json:
        print_json(page)
        return
    for place, candidate in enumerate(page, start=1):
        remark = "  (passed over)" if candidate.passed_over else ""
        click.echo(f"{place:>4}  {candidate.score:7.4f}  {candidate.key}{remark}")
