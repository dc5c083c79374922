"""The `reid-desktop` command. Each module imports its work late, so that `--help` is instant."""

import sys
from pathlib import Path

import click

from reid_desktop.cli import corrections, export, import_, models, ranking, sessions, simulate
from reid_desktop.domain.errors import ReidError
from reid_desktop.version import __version__


class _Commands(click.Group):
    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        """What is a path rather than a command is a session to open."""
        is_path = (
            args[0].endswith(".reid") or Path(args[0]).name != args[0] or Path(args[0]).exists()
        )
        if args[0] not in self.commands and is_path:
            return "window", window, args
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except ReidError as error:
            raise click.ClickException(str(error)) from error
        except OSError as error:  # Even asking whether a path exists can be refused.
            if error.filename is None:
                raise
            raise click.ClickException(f"Cannot use {error.filename}: {error.strerror}.") from error


@click.command()
@click.argument("session", type=Path, required=False)
def window(session: Path | None) -> None:
    """Open SESSION in the window."""
    from reid_desktop.gui.app import run

    sys.exit(run(session))


@click.group(
    "reid-desktop",
    cls=_Commands,
    invoke_without_command=True,
    subcommand_metavar="[SESSION | COMMAND [ARGS]...]",
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="ReID Desktop")
@click.pass_context
def main(context: click.Context) -> None:
    """Re-identification with a person in the loop. Without a command, opens the window."""
    if context.invoked_subcommand is None:
        context.invoke(window, session=None)


for command in (
    corrections.correct,
    sessions.demo,
    corrections.describe,
    export.export,
    import_.import_,
    ranking.index,
    sessions.info,
    models.models,
    ranking.rank,
    simulate.simulate,
    sessions.merge,
    corrections.sources,
    sessions.time_zone,
    corrections.undo,
    ranking.train,
    ranking.times,
    sessions.erase,
    sessions.verify,
    sessions.recover,
):
    main.add_command(command)
