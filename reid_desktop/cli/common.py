"""What the commands share: arguments, progress on stderr and results on stdout."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import click

from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.progress import Progress

if TYPE_CHECKING:
    from reid_desktop.workflow.session import Session

session_argument = click.argument("path", metavar="SESSION", type=Path)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


def pairs(context: click.Context, option: click.Parameter, given: list[str]) -> dict[str, str]:
    """For an option that is repeated as NAME=VALUE."""
    if not all("=" in pair for pair in given):
        raise click.BadParameter(f"write {option.metavar}")
    return dict(pair.split("=", 1) for pair in given)


def open_session(
    path: Path, *, read_only: bool = False, create: bool = False, model: Path | None = None
) -> "Session":
    """With `create`, a session that is not there yet is made, from a learned `model` if given."""
    from reid_desktop.workflow.session import Session

    if create and not path.is_file() and not any(path.glob("*")):
        return Session.create(path, model=model)
    if model:
        raise ReidError(f"{path} already exists, and a learned model can only start a new session.")
    session = Session.open(path, read_only=read_only)
    for recovery in session.recoveries:
        click.echo(recovery, err=True)
    return session


@contextmanager
def progress_bar() -> Iterator[Progress]:
    from tqdm import tqdm

    bars: dict[str, tqdm[NoReturn]] = {}

    def close() -> None:
        while bars:
            bars.popitem()[1].close()

    def report(stage: str, done: int, total: int) -> None:
        if stage not in bars:
            close()
            bars[stage] = tqdm(desc=stage, total=total, leave=False, delay=0.5, mininterval=0.5)
        bars[stage].update(done - bars[stage].n)

    try:
        yield report
    finally:
        close()


@contextmanager
def questions_as_flags() -> Iterator[None]:
    from reid_desktop.importers.source import OptionNeeded

    try:
        yield
    except OptionNeeded as question:
        option, _, field = question.option.partition(".")
        option = "class" if option == "classes" else option
        flag = f"--column {field}=HEADER" if field else f"--{option.replace('_', '-')}"
        raise ReidError(question.asking_for(flag)) from question


def print_json(result: object) -> None:
    """Dataclasses, structs, times, paths and NumPy values may be anywhere in it."""
    import msgspec

    def plain(value: object) -> object:
        return value.tolist() if hasattr(value, "tolist") else str(value)

    click.echo(msgspec.json.format(msgspec.json.encode(result, enc_hook=plain)))
