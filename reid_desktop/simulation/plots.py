"""A simulation as a picture."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from reid_desktop.simulation.measures import Measures
from reid_desktop.simulation.plan import METHODS
from reid_desktop.simulation.run import Simulation
from reid_desktop.simulation.table import setting
from reid_desktop.storage.atomic import replacing

_STYLES = {
    "l2": ("#777777", ":"),
    "rocchio": ("#cc79a7", "-."),
    "hvil": ("#e69f00", "--"),
    "learning-off": ("#56b4e9", "--"),
    "product": ("#0072b2", "-"),
}
_POINTS = 10


def save_plots(simulation: Simulation, path: Path) -> None:
    """Four plots in one file, in the format that its suffix names."""
    figure = Figure(figsize=(10, 7.5), layout="constrained")
    figure.suptitle(setting(simulation), fontsize="medium")
    found, learning, first_sight, unseen = panels = figure.subplots(2, 2).ravel()
    found.set(title="Probes matched", xlabel="Images looked at")
    learning.set(title="Rank at first sight, geometric mean", xlabel="Probes reviewed")
    first_sight.set(title="CMC at first sight", xlabel="Rank")
    unseen.set(title="CMC on unseen people", xlabel="Rank", visible=simulation.unseen_people > 1)
    for name, measures in simulation.methods.items():
        _draw_shares(found, name, measures.found_within)
        _draw(learning, name, *_learning_curve(measures))
        for panel, ranks in (first_sight, measures.first_sight), (unseen, measures.unseen):
            if ranks:
                _draw_shares(panel, name, ranks.cmc)
    for panel in panels:
        panel.set_ylim(bottom=0)
        panel.grid(alpha=0.3)
        panel.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    found.legend(loc="lower right")
    with replacing(path) as draft:
        figure.savefig(draft, format=path.suffix[1:], dpi=130)


def _learning_curve(measures: Measures) -> tuple[list[float], list[float]]:
    """Single probes are too noisy to read, so each point stands for a run of them."""
    known = np.array([pair for pair in enumerate(measures.rank_by_probe, start=1) if pair[1]])
    runs = np.array_split(known, min(_POINTS, len(known)))
    return [run[:, 0].mean() for run in runs], [np.exp(np.log(run[:, 1]).mean()) for run in runs]


def _draw_shares(panel: Axes, name: str, shares: Sequence[float]) -> None:
    _draw(panel, name, range(1, len(shares) + 1), shares)
    panel.set_ylim(top=1.02)
    panel.yaxis.set_major_formatter(PercentFormatter(1))


def _draw(panel: Axes, name: str, x: Sequence[float], y: Sequence[float]) -> None:
    colour, dashes = _STYLES[name]
    panel.plot(x, y, color=colour, linestyle=dashes, label=METHODS[name])
