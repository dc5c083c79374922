"""`demo`: a session of synthetic pedestrians to try things on."""

import sys
from pathlib import Path

import click

from reid_desktop.cli.common import progress_bar


@click.command()
@click.argument("folder", type=Path, required=False)
@click.option("--no-window", is_flag=True, help="Only create the session, and print its path.")
def demo(folder: Path | None, no_window: bool) -> None:
    """Draw synthetic pedestrians on five cameras, and open a session on them.

    The images and Demo.reid go into FOLDER, or else into your application data.
    A demo that is already there is opened as you left it.
    """
    if not no_window:
        from reid_desktop.gui.app import run_demo

        sys.exit(run_demo(folder))
    from reid_desktop.workflow.demo.create import create_demo, demo_folder

    with progress_bar() as progress:
        click.echo(create_demo(folder or demo_folder(), progress=progress))
