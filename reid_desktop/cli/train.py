"""`reid-desktop train`."""

from pathlib import Path

import click

from reid_desktop.cli.common import (
    json_option,
    open_session,
    print_json,
    progress_bar,
    session_argument,
)


@click.command()
@session_argument
@json_option
def train(path: Path, as_json: bool) -> None:
    """Learn to match automatically from the confirmed identities.

    Five methods are compared on identities that were held out, and the best is kept in SESSION.
    `rank --automatic` and `export --format proposals` then use it.
    """
    with open_session(path) as session, progress_bar() as progress:
        report = session.train(progress=progress)
    if as_json:
        print_json(report)
    else:
        click.echo(report)
