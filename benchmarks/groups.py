"""Labelling a whole pool by questions. The operator is simulated.

FEATURES is as for ensemble.py, and Market-1501's training images are the pool.
"""

import os
import time
from collections.abc import Callable
from functools import partial

import click
import numpy as np
from ensemble import Market, features_argument, times_option
from identities import SIGHTINGS, seconds, synthetic_crowd
from msgspec.structs import replace
from scipy.sparse import csr_array
from sklearn.cluster import DBSCAN

from reid_desktop import Session
from reid_desktop.learning.axes import unit
from reid_desktop.learning.evidence.neighbours import nearest
from reid_desktop.simulation.plan import Plan
from reid_desktop.simulation.pool import b_cubed_f, simulate_pool

main = click.Group(help=__doc__)


def training_images(path: str, times: bool) -> Market:
    market = Market.read(path, times)
    return market.take(market.splits == "train")


@main.command()
@features_argument
@times_option
@click.option("--missed-toggles", default=0.0, show_default=True)
def pool(path: str, times: bool, missed_toggles: float) -> None:
    """`reid-desktop simulate --protocol pool`, with the times that only the files' names give."""
    plan = Plan("pool", missed_toggles=missed_toggles)
    print(simulate_pool(training_images(path, times).session(), plan).as_text())


@main.command()
@features_argument
@times_option
def dbscan(path: str, times: bool) -> None:
    """Pseudo-labels by DBSCAN on k-reciprocal distances. An outlier is an identity of its own."""
    market = training_images(path, times)
    vectors = market.session().workspace.scorer().adaptation.vectors
    distances = jaccard_distances(unit(vectors - vectors.mean(axis=0)))
    for radius in 0.3, 0.4, 0.5, 0.6, 0.7:
        labels = DBSCAN(radius, min_samples=4, metric="precomputed").fit_predict(distances)
        labels = np.where(labels < 0, labels.max() + 1 + np.arange(len(labels)), labels)
        print(f"Radius {radius}: B-cubed F {b_cubed_f(labels, market.people):.1%}")


def jaccard_distances(vectors: np.ndarray, k1: int = 30, k2: int = 6) -> csr_array:
    """Zhong et al., 2017. Pairs that share no neighbour are left out, as at distance 1."""
    size, ranks = len(vectors), nearest(vectors, vectors, k1 + 1)[1]

    def top(count: int) -> csr_array:
        starts = np.arange(size + 1) * count
        return csr_array((np.ones(size * count), ranks[:, :count].ravel(), starts), (size, size))

    reciprocal, half = (top(k + 1) * top(k + 1).T for k in (k1, k1 // 2))
    overlap = (reciprocal @ half.T) * reciprocal / half.sum(axis=1)
    rows, columns = (reciprocal + (overlap > 2 / 3) @ half).nonzero()
    parts = np.array_split(np.arange(len(rows)), 200)
    cosines = np.concatenate([np.vecdot(vectors[rows[p]], vectors[columns[p]]) for p in parts])
    weights = csr_array((np.exp(2 * cosines - 2), (rows, columns)), (size, size))
    encoded = csr_array(top(k2) @ (weights / weights.sum(axis=1)[:, None]) / k2)
    by_column, lines = encoded.tocsc(), []
    for row in range(size):
        own = slice(*encoded.indptr[row : row + 2])
        theirs = by_column[:, encoded.indices[own]]
        least = np.minimum(theirs.data, encoded.data[own].repeat(np.diff(theirs.indptr)))
        shared = np.bincount(theirs.indices, least, size)
        near = np.flatnonzero(shared > 0.3)
        lines.append((1 - shared[near] / (2 - shared[near]) + 1e-6, np.full(len(near), row), near))
    distances, rows, columns = map(np.concatenate, zip(*lines, strict=True))
    return csr_array((distances, (rows.astype(np.int32), columns.astype(np.int32))), (size, size))


@main.command()
@features_argument
@times_option
def planted(path: str, times: bool) -> None:
    """100 images are filed under a wrong person: anyone, or the one that they look most like."""
    market, rng = training_images(path, times), np.random.default_rng(0)
    people, wrong = market.people, rng.choice(len(market.people), 100, replace=False)
    alike = people[market.session().workspace.scorer().adaptation.graph.neighbours]
    for kind in "anyone", "look-alike":
        names = people.copy()
        for row in wrong:
            others = np.r_[alike[row] if kind == "look-alike" else [], rng.permutation(people)]
            names[row] = others[others != people[row]][0]
        batch = market.batch()
        batch.items[:] = [
            replace(i, identity=str(n)) for i, n in zip(batch.items, names, strict=True)
        ]
        doubts = [int(doubt.key) for doubt in Session.in_memory(batch).doubtful()]
        found = np.isin(wrong, doubts[:200]).sum()
        print(f"Under {kind}: {found} in the first 200 of {len(doubts)} doubtful images")


@main.command()
@click.option("--items", default=30_000, show_default=True)
def speed(items: int) -> None:
    """From Enter to the next sheet, painted, on synthetic features; beside one ranking."""
    time_the_tab(Session.in_memory(synthetic_crowd(items // SIGHTINGS, 128)))


def time_the_tab(session: Session) -> None:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    from PySide6.QtWidgets import QApplication

    from reid_desktop.gui import theme
    from reid_desktop.gui.groups.panel import GroupsPanel
    from reid_desktop.gui.session.bridge import Bridge
    from reid_desktop.gui.widgets import actions

    ranking = np.median([seconds(partial(session.rank, str(row))) for row in range(30)])
    actions.REACTION_SECONDS, app = 0, QApplication([])
    theme.install(app)
    tab = GroupsPanel(bridge := Bridge(session))
    tab.resize(1366, 700)

    def until(is_done: Callable[[], object], act: Callable[[], object]) -> None:
        act()
        while not is_done():
            time.sleep(0.0005)
            app.processEvents()
        tab.repaint()

    until(lambda: bridge.idle, tab.show)
    sheet, taken = tab.sheet, []
    for _ in range(200):
        question = sheet.page.question
        keys, person = (one.key for one in question.candidates), int(question.about) // SIGHTINGS
        sheet.states = {key: "same" for key in keys if int(key) // SIGHTINGS == person}
        taken.append(seconds(partial(until, lambda: sheet.page, sheet.commands["answer"].trigger)))
    bridge.close()
    median, high, worst = 1e3 * np.percentile(taken, [50, 95, 100])
    ratio = median / 1e3 / ranking
    print(f"Median {median:.0f} ms ({ratio:.1f} rankings), 95% {high:.0f} ms, worst {worst:.0f} ms")


if __name__ == "__main__":
    main()
