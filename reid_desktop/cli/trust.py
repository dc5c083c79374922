"""`reid-desktop verify` and `reid-desktop erase`."""

from pathlib import Path

import click

from reid_desktop.cli.common import (
    json_option,
    open_session,
    print_json,
    progress_bar,
    session_argument,
)
from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.wording import counted


@click.command()
@session_argument
@json_option
def verify(path: Path, as_json: bool) -> None:
    """Check a session's hashes, its log and its original images."""
    with open_session(path, read_only=True) as session, progress_bar() as progress:
        found = session.verify(progress=progress)
    if as_json:
        print_json(found)
    else:
        checked = f"{counted(found.files, 'file')} and {counted(found.events, 'event')}"
        click.echo("\n".join(found.problems) or f"{path} is whole: {checked} were checked.")
        if found.missing_originals:
            click.echo(f"Originals that have moved or gone: {found.missing_originals:,}.")
    if found.problems:
        raise ReidError(f"{path} did not pass: {found.problems[0]}")


@click.command()
@session_argument
@click.argument("identity")
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
@json_option
def erase(path: Path, identity: str, yes: bool, as_json: bool) -> None:
    """Remove an identity from every file of a session, for good.

    IDENTITY is its name, or the key of one of its items. Original images are left alone.
    """
    with open_session(path) as session, progress_bar() as progress:
        size = len(session.items_of(identity))
        if not yes:
            question = f"Erase {identity!r} and its {counted(size, 'item')}? This cannot be undone."
            click.confirm(question, abort=True, err=True)
        erased = session.erase(identity, progress=progress)
    if as_json:
        print_json({"erased": erased})
    else:
        click.echo(f"Erased {counted(erased, 'item')}.")
