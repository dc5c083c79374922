"""The commands on a session as a whole: `info`, `demo`, `merge`, `verify`, `recover`, `erase`."""

import sys
from dataclasses import asdict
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
def info(path: Path, as_json: bool) -> None:
    """Show what a session holds, and what is left to do."""
    with open_session(path, read_only=True) as session, progress_bar() as progress:
        kind = session.workspace.catalogue.kind
        facts = asdict(session.summary()) | {
            "identities": len(session.identities()),
            **asdict(session.completeness(progress=progress)),
            "cameras": session.cameras(),
            "time_zone": session.time_zone,
            "features": kind and f"{kind.name}, {kind.width} values",
            "ensemble": session.training_status().summary,
        }
    if as_json:
        print_json(facts)
        return
    for name, value in facts.items():
        text = ", ".join(value) if isinstance(value, list) else value
        click.echo(
            f"{name.replace('_', ' ').capitalize():<19}{'none' if text in ('', None) else text}"
        )


@click.command("time-zone")
@session_argument
@click.argument("zone", required=False)
def time_zone(path: Path, zone: str | None) -> None:
    """Show the zone of a session's times, or set it to ZONE, such as Europe/Berlin or UTC-5."""
    with open_session(path, read_only=not zone) as session:
        if zone:
            session.time_zone = zone
        click.echo(session.time_zone or "No time names a zone, and none was chosen.")


@click.command()
@click.argument("folder", type=Path, required=False)
@click.option("--no-window", is_flag=True, help="Only create the session, and print its path.")
@click.option("--video", is_flag=True, help="Make short recordings, and find the people in them.")
def demo(folder: Path | None, no_window: bool, video: bool) -> None:
    """Draw synthetic pedestrians on five cameras, and open a session on them.

    The images and Demo.reid go into FOLDER, or else into your application data.
    A demo that is already there is opened as you left it.
    """
    if not no_window:
        from reid_desktop.gui.app import run_demo

        sys.exit(run_demo(folder, video))
    from reid_desktop.demo.create import create_demo, create_video_demo, demo_folder

    with progress_bar() as progress:
        create = create_video_demo if video else create_demo
        click.echo(create(folder or demo_folder(), progress=progress))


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
def recover(path: Path) -> None:
    """Make a session with a damaged or mismatched journal open again.

    Every decision that can be read is kept. The original files go into SESSION/set-aside.
    """
    from reid_desktop.workflow.session import Session

    click.echo("\n".join(Session.recover(path)))


@click.command()
@session_argument
@click.argument("identity")
@click.option("--key", "is_key", is_flag=True, help="IDENTITY is a key, even if it is a name too.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
@json_option
def erase(path: Path, identity: str, is_key: bool, yes: bool, as_json: bool) -> None:
    """Remove an identity from every file of a session, for good.

    IDENTITY is its name, or the key of one of its items. Original images are left alone.
    """
    from reid_desktop.workflow.originals import pasted_outside

    with open_session(path) as session, progress_bar() as progress:
        keys = session.confirmed(identity) if is_key else session.items_of(identity)
        size, pasted = len(keys), pasted_outside(session.workspace, keys[0])
        if not yes:
            question = f"Erase {identity!r} and its {counted(size, 'item')}? This cannot be undone."
            click.confirm(question, abort=True, err=True)
        erased = session.erase(key=keys[0], progress=progress)
    left = [picture for picture in pasted if picture.exists()]
    if as_json:
        print_json({"erased": erased, "pasted_pictures_left": left})
    else:
        click.echo(f"Erased {counted(erased, 'item')}.")
        for picture in left:
            click.echo(f"Another session may use the pasted picture {picture}, so it is left.")
