"""A simulation as text."""

from tabulate import tabulate

from reid_desktop.simulation.measures import Measures, Ranks, Spread
from reid_desktop.simulation.plan import METHODS, Plan
from reid_desktop.simulation.run import Simulation


def as_text(simulation: Simulation) -> str:
    """Markdown tables with a row for each method, under a line on what was simulated."""
    methods = {METHODS.get(name, name): found for name, found in simulation.methods.items()}
    tables = {
        "Effort": {name: effort(found, simulation.plan) for name, found in methods.items()},
        "By the end of a page": {
            name: _by_page(found, simulation.plan) for name, found in methods.items()
        },
        "At first sight": {name: _ranks(found.first_sight) for name, found in methods.items()},
        "After feedback": {name: _ranks(found.after_feedback) for name, found in methods.items()},
        "Unseen people": {name: _ranks(found.unseen) for name, found in methods.items()},
    }
    shown = [markdown(title, rows) for title, rows in tables.items() if all(rows.values())]
    return "\n\n".join([setting(simulation), *shown, *simulation.notes])


def setting(simulation: Simulation) -> str:
    plan = simulation.plan
    parts = [
        f"Simulated operator, {plan.protocol}: {simulation.probes:,} probes",
        f"gallery of {simulation.gallery:,}",
        f"{simulation.unseen_people:,} unseen people",
        f"{plan.pages} × {plan.page_size} images a probe",
        "with times" if simulation.with_times else "without times",
    ]
    if plan.wrong_matches:
        parts.append(f"{plan.wrong_matches:.0%} of probes matched wrongly")
    if plan.overlooks:
        parts.append(f"{plan.overlooks:.0%} of matches overlooked")
    if plan.stops_on_advice:
        parts.append("stopping on the advice")
    if plan.no_match:
        parts.append(f"{plan.no_match:.0%} of probes without a match")
    splits = (
        f"Mean ± standard deviation of {plan.splits} splits" if plan.splits > 1 else "One split"
    )
    return f"{', '.join(parts)}.\n{splits}, seed {plan.seed}."


def effort(measures: Measures, plan: Plan) -> dict[str, str]:
    cells = {
        "Found %": cell(measures.found, 100),
        "Images to match": cell(measures.images),
        "Images a probe": cell(measures.looked_at),
        "Clicks": cell(measures.clicks),
    }
    if plan.wants_every_sighting:
        cells["Sightings %"] = cell(measures.sightings_found, 100)
    if plan.stops_on_advice:
        cells["Pages"] = cell(measures.pages, decimals=2)
    return cells


def cell(spread: Spread | None, factor: int = 1, decimals: int = 1) -> str:
    if spread is None:
        return "–"
    deviation = "" if spread.deviation is None else f" ± {spread.deviation * factor:.{decimals}f}"
    return f"{spread.mean * factor:.{decimals}f}{deviation}"


def markdown(title: str, rows: dict[str, dict[str, str]]) -> str:
    named = [{title: name, **cells} for name, cells in rows.items()]
    return tabulate(named, "keys", "github", disable_numparse=True)


def _by_page(measures: Measures, plan: Plan) -> dict[str, str]:
    shares = {"Sightings %": measures.sightings_by_page, "Complete %": measures.complete_by_page}
    cells = {name: " / ".join(f"{100 * s:.1f}" for s in each) for name, each in shares.items()}
    return cells if plan.wants_every_sighting else {}


def _ranks(ranks: Ranks | None) -> dict[str, str]:
    if ranks is None:
        return {}
    return {
        "Rank-1 %": cell(ranks.rank1, 100),
        "Rank-10 %": f"{ranks.cmc[9] * 100:.1f}",
        "Expected rank": cell(ranks.expected_rank),
        "mAP plain": cell(ranks.map_plain, 100),
        "mAP trapezoid": cell(ranks.map_trapezoid, 100),
    }
