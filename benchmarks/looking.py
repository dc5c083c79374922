"""Whether the ranking holds with awkward imports and cameras. Each SESSION needs truth labels.

The protocols themselves are `reid-desktop simulate`.
"""

import tempfile
from pathlib import Path

import click
import numpy as np

from reid_desktop import Session
from reid_desktop.domain.items import Batch, Item
from reid_desktop.learning.evaluation import Accuracy, match_ranks
from reid_desktop.simulation import table
from reid_desktop.simulation.plan import Plan
from reid_desktop.simulation.trials import Population

STRANGERS = 300
BUSIEST = 30

main = click.Group(help=__doc__)
session_argument = click.argument("path", metavar="SESSION", type=Path)


def throw_away(catalogue, rows, cameras):
    """A session of these rows, on these cameras; -1 is none. The keys are places in `rows`."""
    names = [None if camera < 0 else str(camera) for camera in cameras]
    items = [Item(str(place), camera=name) for place, name in enumerate(names)]
    features = catalogue.features[rows]
    return Session.in_memory(
        Batch(catalogue.kind, items, range(len(rows)), features, [b""] * len(rows))
    )


def rankings(session, people, probes, gallery):
    """For each probe, its match ranks within the gallery: by plain L2, and by the product."""
    features = session.workspace.catalogue.features[:].astype(np.float32)
    for probe in probes:
        counted = np.isin(np.arange(len(people)), np.setdiff1d(gallery, probe))
        plain, scores = -np.linalg.norm(features - features[probe], axis=1), np.zeros(len(people))
        for candidate in session.rank(str(probe), None):
            scores[int(candidate.key)] = candidate.score
        yield [match_ranks(both, people == people[probe], counted) for both in (plain, scores)]


def side_by_side(found):
    cells = {}
    for name, ranks in zip(("L2", "Product"), zip(*found, strict=True), strict=True):
        accuracy = Accuracy.of(ranks)
        cells[f"{name} rank-1 %"] = f"{100 * accuracy.rank1:.1f}"
        cells[f"{name} mAP plain"] = f"{100 * accuracy.map_plain:.1f}"
    return cells


def lone_camera(catalogue, people, images):
    """A camera with this many images, all of one person, who is once among other cameras' items."""
    cameras = catalogue.cameras.codes
    visits, sizes = np.unique(np.c_[people, cameras][people >= 0], axis=0, return_counts=True)
    rng = np.random.default_rng(0)
    for person, camera in visits[np.argsort(-sizes, kind="stable")[:BUSIEST]]:
        is_them, elsewhere = people == person, cameras != camera
        own = rng.permutation(np.flatnonzero(is_them & ~elsewhere))[:images]
        for match in rng.choice(np.flatnonzero(is_them & elsewhere), 3):
            strangers = rng.choice(
                np.flatnonzero(~is_them & elsewhere & (people >= 0)), STRANGERS, replace=False
            )
            rows = np.r_[own, match, strangers]
            with throw_away(catalogue, rows, cameras[rows]) as session:
                gallery = range(len(own), len(rows))
                yield from rankings(session, people[rows], range(min(len(own), 10)), gallery)


def single_shot(session, rows, probes, people):
    return rankings(session, people[rows], probes, range(Plan.probes, len(rows)))


def without_cameras(catalogue, trials, *, matches_have_one):
    """Half the items lose their camera. Ranks the probes whose match kept its own, or the rest."""
    people = catalogue.truth.codes
    for trial in trials:
        kept = np.random.default_rng(0).random(len(trial.rows)) < 0.5
        wanted = people[trial.gallery[kept[len(trial.probes) :] == matches_have_one]]
        probes = np.flatnonzero(np.isin(people[trial.probes], wanted))
        cameras = np.where(kept, catalogue.cameras.codes[trial.rows], -1)
        with throw_away(catalogue, trial.rows, cameras) as session:
            yield from single_shot(session, trial.rows, probes, people)


def imported_in_parts(catalogue, trials, cuts):
    for trial in trials:
        with tempfile.TemporaryDirectory() as folder, Session.create(Path(folder, "s")) as session:
            for places in np.split(np.arange(len(trial.rows)), cuts):
                rows = trial.rows[places]
                session.add_features(
                    catalogue.features[rows], places, catalogue.cameras.codes[rows]
                )
            yield from single_shot(session, trial.rows, range(Plan.probes), catalogue.truth.codes)


@main.command()
@session_argument
@click.option("--splits", default=3, show_default=True)
def real_use(path, splits):
    """Awkward imports and cameras, with no feedback. Needs 450 people on several cameras."""
    with Session.open(path, read_only=True) as session:
        catalogue, population = session.workspace.catalogue, Population(session)
        trials = [population.draw(Plan(), split) for split in range(splits)]
        cases = {
            "All imported at once": imported_in_parts(catalogue, trials, []),
            "20 first, then the rest": imported_in_parts(catalogue, trials, [20]),
            "Camera with one image": lone_camera(catalogue, population.people, 1),
            "Camera with one person": lone_camera(catalogue, population.people, None),
            "Half without camera: match has one": without_cameras(
                catalogue, trials, matches_have_one=True
            ),
            "Half without camera: match has none": without_cameras(
                catalogue, trials, matches_have_one=False
            ),
        }
        click.echo(table.markdown("Case", {name: side_by_side(c) for name, c in cases.items()}))


@main.command()
@session_argument
def photos(path):
    """Each photo against all the others, in a small session imported with a folder per identity."""
    with Session.open(path, read_only=True) as session:
        catalogue = session.workspace.catalogue
        rows, names = catalogue.rows(), catalogue.imported_names.codes
        with throw_away(catalogue, rows, catalogue.cameras.codes) as unnamed:
            cells = side_by_side(rankings(unnamed, names, rows, rows))
    click.echo(table.markdown("Case", {f"{len(rows)} photos": cells}))


if __name__ == "__main__":
    main()
