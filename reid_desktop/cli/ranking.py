"""The commands that rank, or make ranking better or quicker: `rank`, `train`, `times`, `index`."""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from reid_desktop.cli.common import (
    json_option,
    open_session,
    pairs,
    print_json,
    progress_bar,
    session_argument,
)
from reid_desktop.domain.hashing import (
    DEFAULT_BITS,
    DEFAULT_METHOD,
    MAX_BITS,
    METHODS,
    MIN_BITS,
    HashMethod,
)


@click.command()
@session_argument
@click.argument("probe")
@click.option("--top", type=click.IntRange(1), default=50, show_default=True, help="How many.")
@click.option("--camera", "cameras", multiple=True, help="Only this camera; may be repeated.")
@click.option("--since", type=click.DateTime(), help="Only items from this time on.")
@click.option("--until", type=click.DateTime(), help="Only items up to this time.")
@click.option(
    "--extra", multiple=True, callback=pairs, metavar="COLUMN=TEXT", help="Only such items."
)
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
    extra: dict[str, str],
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
            extra=extra,
            automatic=automatic,
            exact=exact,
        )
    if as_json:
        print_json(page)
        return
    for place, candidate in enumerate(page, start=1):
        remark = "  (passed over)" if candidate.passed_over else ""
        click.echo(f"{place:>4}  {candidate.score:7.4f}  {candidate.key}{remark}")


@click.command()
@session_argument
@json_option
def train(path: Path, as_json: bool) -> None:
    """Adapt the ranking to the confirmed identities.

    It also measures, on identities that were held out, what each kind of evidence adds.
    """
    with open_session(path) as session, progress_bar() as progress:
        report = session.train(progress=progress)
    if as_json:
        print_json(report)
    else:
        click.echo(report)


@click.command()
@session_argument
@click.option("--on/--off", "wanted", default=None, help="Whether ranking may use times.")
@json_option
def times(path: Path, wanted: bool | None, as_json: bool) -> None:
    """Show the transit times between cameras, and any clock that looks wrong."""
    from tabulate import tabulate

    from reid_desktop.workflow.reasons import transits

    with open_session(path, read_only=wanted is None) as session:
        if wanted is not None:
            session.uses_times = wanted
        found = transits(session.workspace)
    if as_json:
        print_json(found)
    else:
        table = tabulate(found.routes, ["From", "To", "Usually (middle half)", "Pairs"])
        click.echo("\n".join([found.problem or table, *found.warnings]))


if TYPE_CHECKING:
    from reid_desktop.workflow.indexing import IndexReport


@click.command()
@session_argument
@click.option("--source", type=Path, help="A session or feature file that guides the index.")
@click.option(
    "--source-camera", "cameras", multiple=True, help="A camera to guide it; may be repeated."
)
@click.option(
    "--bits", type=click.IntRange(MIN_BITS, MAX_BITS), default=DEFAULT_BITS, show_default=True
)
@click.option("--method", type=click.Choice(METHODS), default=DEFAULT_METHOD, show_default=True)
@click.option("--show", is_flag=True, help="Measure the index that is there, and build none.")
@click.option("--remove", is_flag=True, help="Delete the index, so that ranking is exact again.")
@json_option
def index(
    path: Path,
    source: Path | None,
    cameras: tuple[str, ...],
    bits: int,
    method: HashMethod,
    show: bool,
    remove: bool,
    as_json: bool,
) -> None:
    """Build a hash index, for quick review of a large gallery.

    SESSION may be an exported session file, whose index is kept beside it.
    """
    from reid_desktop.workflow.indexing import report

    if sum(map(bool, (source, cameras, show, remove))) > 1:
        raise click.UsageError("Give only one of --source, --source-camera, --show and --remove.")
    with (
        open_session(path, read_only=show or path.is_file()) as session,
        progress_bar() as progress,
    ):
        if remove:
            session.drop_index()
            return
        if not show:
            session.build_index(source or cameras, bits, method=method, progress=progress)
        measured = report(session.workspace, progress)
    (print_json if as_json else _print_report)(measured)


def _print_report(report: "IndexReport") -> None:
    click.echo(
        f"Index    {report.items:,} items, {report.bits} bits, {report.bytes / 1e6:,.2f} MB\n"
        f"HashMethod   {METHODS[report.method]}\n"
        f"Source   {report.source or 'none'}\n"
        f"Search   {report.indexed_ms:.1f} ms, against {report.exact_ms:.1f} ms without the index\n"
        f"Recall   {report.recall:.1%} of the exact top 50\n\n"
        "Shortlist  Top 50 kept"
    )
    for size, recall in report.curve:
        click.echo(f"{size:>9,}  {recall:>11.1%}")
