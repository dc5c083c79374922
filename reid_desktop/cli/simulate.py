"""`reid-desktop simulate`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

import click

from reid_desktop.cli.common import (
    json_option,
    open_session,
    print_json,
    progress_bar,
    session_argument,
)
from reid_desktop.simulation.plan import METHODS, Plan, Protocol

PLOT_SUFFIXES = (".png", ".svg", ".pdf")


def _plan_option(name: str, kind: Any, text: str) -> Callable[[Any], Any]:
    default, flag = getattr(Plan, name), "--" + name.replace("_", "-")
    return click.option(flag, type=kind, default=default, show_default=True, help=text)


@click.command()
@session_argument
@_plan_option(
    "protocol",
    click.Choice(get_args(Protocol)),
    "The gallery: one image a person; all their images; all but those from the probe's camera; "
    "or one image a person among distractors. `pool` labels every item by questions.",
)
@click.option(
    "--method",
    "methods",
    type=click.Choice(list(METHODS)),
    multiple=True,
    default=Plan.methods,
    help="Only this method; may be repeated.",
)
@_plan_option("splits", click.IntRange(1, 1000), "Random splits to average over.")
@_plan_option("seed", click.IntRange(0), "The same seed gives the same splits.")
@_plan_option("people", click.IntRange(2), "In the gallery. By default two thirds, up to 1,000.")
@_plan_option("probes", click.IntRange(1), "At most this many, each a different person.")
@_plan_option("pages", click.IntRange(1, 100), "Pages read for a probe.")
@_plan_option("page_size", click.IntRange(1, 1000), "Images on a page.")
@_plan_option("wrong_matches", click.FloatRange(0, 1), "Share of probes matched to someone else.")
@_plan_option("no_match", click.FloatRange(0, 1), "Share of probes who are not in the gallery.")
@_plan_option(
    "overlooks", click.FloatRange(0, 1), "Share of the matches on a page that are missed."
)
@click.option("--stops-on-advice", is_flag=True, help="Leave a probe when it is probably done.")
@click.option("--times/--no-times", default=True, help="Whether to rank by the items' times too.")
@_plan_option("missed_toggles", click.FloatRange(0, 1), "In a pool, share of toggles missed.")
@click.option("--plot", type=Path, help="Also draw the curves in this PNG, SVG or PDF file.")
@json_option
def simulate(path: Path, plot: Path | None, as_json: bool, **options: Any) -> None:
    """Measure how many images a simulated operator must look at.

    SESSION needs truth labels, and is not changed.
    """
    from reid_desktop.simulation import run, table

    if options["protocol"] == "pool":
        if plot:
            raise click.ClickException("The pool protocol has no curves to plot.")
        _simulate_pool(path, Plan(**options), as_json)
        return
    if plot and plot.suffix.lower() not in PLOT_SUFFIXES:
        raise click.ClickException(f"Cannot draw {plot}: name a .png, .svg or .pdf file.")
    with open_session(path, read_only=True) as session, progress_bar() as progress:
        simulation = run.simulate(session, Plan(**options), progress)
    if as_json:
        print_json(simulation)
    else:
        click.echo(table.as_text(simulation))
    if plot:
        from reid_desktop.simulation.plots import save_plots

        save_plots(simulation, plot)


def _simulate_pool(path: Path, plan: Plan, as_json: bool) -> None:
    from reid_desktop.simulation.pool import simulate_pool

    with open_session(path, read_only=True) as session, progress_bar() as progress:
        simulation = simulate_pool(session, plan, progress)
    if as_json:
        print_json(simulation)
    else:
        click.echo(simulation.as_text())
