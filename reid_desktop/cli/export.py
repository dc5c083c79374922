"""`reid-desktop export`."""

from pathlib import Path
from typing import Any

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
@click.argument("out", type=Path)
@click.option("--format", "-f", metavar="FORMAT", help="Needed unless the ending of OUT tells it.")
@click.option(
    "--identity",
    "identities",
    metavar="NAME",
    multiple=True,
    help="Only this identity, by name or by one of its keys; may be repeated.",
)
@click.option("--unidentified", is_flag=True, help="csv: add the items that are in no identity.")
@click.option("--title", help="report, catalogue: its title.")
@click.option("--case", help="report: the case's name or number.  [default: the session's name]")
@click.option("--examiner", help="report: who signs it.  [default: your login name]")
@click.option(
    "--occasions",
    metavar="CHOICE",
    help="captures: day, week, month, year, a number of days, a column, or FROM..TO,FROM..TO.",
)
@click.option(
    "--test-share",
    type=click.FloatRange(0, 1, min_open=True),
    help="market: the share of identities to test on.  [default: 0.5]",
)
@click.option(
    "--keep-metadata", is_flag=True, help="Keep GPS, camera metadata and columns of locations."
)
@click.option("--keep-paths", is_flag=True, help="Keep the full paths of the originals.")
@click.option("--overwrite", is_flag=True, help="Replace OUT if it is a file.")
@json_option
def export(path: Path, out: Path, as_json: bool, **options: Any) -> None:
    """Write a session's results to OUT. The session may be open elsewhere.

    \b
    report     routes to print and sign: OUT.pdf, OUT.html, or a folder with both
    csv        a table of sightings: OUT.csv
    folders    a folder of images for each identity
    visits     a table of stays on one camera each
    clips      a video of each visit
    captures   capture histories: OUT.csv, OUT.inp (MARK), OUT.txt (secr), or a folder
    catalogue  the named individuals to print: OUT.pdf or OUT.html
    market     a data set in the layout of Market-1501
    mot        MOTChallenge boxes, with ids that hold across cameras
    log        a table of who decided what and when
    session    everything in one HDF5 file: OUT.h5
    model      what was learned, to start another session from
    proposals  a table of the ensemble's best candidates for the open probes
    """
    given = {name: value for name, value in options.items() if value}
    with open_session(path, read_only=True) as session, progress_bar() as progress:
        report = session.export(out, progress=progress, **given)
    if as_json:
        print_json(report)
    else:
        click.echo(report)
