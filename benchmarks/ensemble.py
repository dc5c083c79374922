"""The ranker's accuracy on Market-1501, with times and without, and its training time.

FEATURES is an .npz file with a row for each crop: `features`, `name` (the file's), `person` (0 for
a distractor), `camera` and `split` (train, query or test). The operator is simulated.
"""

import re
import time
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import click
import numpy as np

from reid_desktop import Session
from reid_desktop.domain.items import Batch, FeatureKind, Item
from reid_desktop.features.descriptor import KIND
from reid_desktop.learning.axes import unit
from reid_desktop.learning.evaluation import evaluate
from reid_desktop.simulation import table
from reid_desktop.simulation.plan import METHODS, Plan
from reid_desktop.simulation.run import simulate

FRAMES_A_SECOND = 25
ANY_DAY = datetime(2000, 1, 1)
DEPTH = 300
"""Of a standard query's ranking. Matches further down count as last."""

main = click.Group(help=__doc__)
features_argument = click.argument("path", metavar="FEATURES", type=click.Path(exists=True))
times_option = click.option("--times/--no-times", default=True, show_default=True)


def seconds_of(names: np.ndarray) -> np.ndarray:
    """A name has its camera, sequence and frame. Each camera's sequences follow one another."""
    found = [re.search(r"c(\d)s(\d)_(\d+)", name).groups() for name in names]
    camera, sequence, frame = np.array(found, int).T
    lengths = np.zeros((camera.max() + 1, sequence.max() + 1))
    np.maximum.at(lengths, (camera, sequence), frame)
    return ((lengths.cumsum(axis=1) - lengths)[camera, sequence] + frame) / FRAMES_A_SECOND


@dataclass(frozen=True)
class Market:
    features: np.ndarray
    people: np.ndarray
    cameras: np.ndarray
    seconds: np.ndarray
    splits: np.ndarray

    @classmethod
    def read(cls, path: str, times: bool = True) -> "Market":
        """Features as wide as the built-in descriptor are taken for it; others are scaled."""
        with np.load(path) as data:
            features, seconds = data["features"], seconds_of(data["name"])
            if features.shape[1] != KIND.width:
                features = unit(features.astype(np.float32))
            seconds = seconds if times else seconds + np.nan
            return cls(features, data["person"], data["camera"].astype(int), seconds, data["split"])

    def take(self, kept: np.ndarray) -> "Market":
        return Market(*(column[kept] for column in vars(self).values()))

    def session(self, model=None) -> Session:
        return Session.in_memory(self.batch(), model)

    def batch(self) -> Batch:
        """The keys are row numbers."""
        width, rows = self.features.shape[1], range(len(self.features))
        kind = KIND if width == KIND.width else FeatureKind("given", (width,))
        items = [
            Item(
                str(row),
                {"query": "probe", "test": "gallery"}.get(self.splits[row], "both"),
                camera=None if self.cameras[row] < 0 else str(self.cameras[row]),
                time=None if np.isnan(at := self.seconds[row]) else ANY_DAY + timedelta(seconds=at),
                truth=f"{self.people[row]:04}",
            )
            for row in rows
        ]
        return Batch(kind, items, rows, self.features, [b""] * len(rows))

    def read_screens(self, session: Session, probes: int, screens: int) -> list[int]:
        """Confirm every match and pass over the rest. Returns the probes."""
        rng, read = np.random.default_rng(1), []
        for person in rng.permutation(np.unique(self.people))[:probes]:
            probe = str(rng.choice(np.flatnonzero(self.people == person)))
            for _ in range(screens):
                page = [candidate.key for candidate in session.rank(probe, 25)]
                matches = [key for key in page if self.people[int(key)] == person]
                session.judge(probe, matches, "match")
                session.pass_over(probe, [key for key in page if key not in matches])
            read.append(int(probe))
        return read

    def standard_accuracy(self, model=None) -> str:
        session, query = self.session(model), self.splits == "query"

        def scores(probe: int) -> np.ndarray:
            found = np.full(len(query), -np.inf)
            for candidate in session.rank(str(probe), DEPTH):
                found[int(candidate.key)] = candidate.score
            return found[~query]

        sides = self.people[query], self.cameras[query], self.people[~query], self.cameras[~query]
        accuracy = evaluate(map(scores, np.flatnonzero(query)), *sides)
        return f"{100 * accuracy.rank1:.1f} / {100 * accuracy.map_plain:.1f}"


@main.command()
@features_argument
@times_option
@click.option("--people", default=300, show_default=True, help="How many to label.")
def standard(path: str, times: bool, people: int) -> None:
    """The standard queries with no feedback: afresh, and from a model of the training split."""
    market = Market.read(path, times)
    train, test = market.take(market.splits == "train"), market.take(market.splits != "train")
    print(f"No verdicts, rank-1 / mAP: {test.standard_accuracy()}", flush=True)
    session = train.session()
    train.read_screens(session, people, screens=3)
    start = time.process_time()
    print(f"{session.train()}\nTraining took {time.process_time() - start:.1f} s of CPU.")
    print(f"After labelling {people} people: {test.standard_accuracy(session.workspace.model())}")


@main.command()
@features_argument
@times_option
@click.option("--protocol", default="multi-shot", show_default=True)
@click.option("--method", "methods", multiple=True, default=["product"], type=click.Choice(METHODS))
@click.option("--splits", default=1, show_default=True)
@click.option("--people", type=int)
@click.option("--probes", default=Plan.probes, show_default=True)
@click.option("--pages", default=Plan.pages, show_default=True)
@click.option("--page-size", default=Plan.page_size, show_default=True)
@click.option("--wrong-matches", default=0.0)
@click.option("--overlooks", default=0.0)
@click.option("--stops-on-advice", is_flag=True)
@click.option("--training-split", is_flag=True, help="Only the 751 training people.")
def review(path: str, times: bool, training_split: bool, **options) -> None:
    """`reid-desktop simulate`, with the times that only the files' names give."""
    market = Market.read(path, times)
    market = market.take(market.splits == "train") if training_split else market
    print(table.as_text(simulate(market.session(), Plan(**options))))


def spoiled(market: Market) -> dict[str, Market]:
    """A visit is one person's images on one camera."""
    rng, seconds, cameras = np.random.default_rng(0), market.seconds, market.cameras
    visits = np.unique(np.c_[market.people, cameras], axis=0, return_inverse=True)[1]
    people, size = np.unique(market.people, return_inverse=True)[1], len(seconds)
    late = rng.uniform(3600, 8 * 3600, size) * (rng.random(size) < 0.25)
    offsets = np.array([0, 0, 3600, -20 * 365 * 86400, 77, 0, -400])[cameras]
    offsets = offsets - 9e7 * ((cameras == 5) & (seconds > np.median(seconds)))
    many = 50 * cameras + rng.integers(50, size=size)[visits]
    return {
        "As recorded": market,
        "Random times": replace(market, seconds=rng.permutation(seconds)),
        "A quarter of the visits hours later": replace(market, seconds=seconds + late[visits]),
        "Four wrong clocks, and one reset": replace(market, seconds=seconds + offsets),
        "30% without time, 30% without camera": replace(
            market,
            seconds=np.where(rng.random(size) < 0.3, np.nan, seconds),
            cameras=np.where(rng.random(size) < 0.3, -1, cameras),
        ),
        "Dates alone, five minutes to a day": replace(market, seconds=seconds // 300 * 86400),
        "300 cameras": replace(market, cameras=many),
        "Spread over a year": replace(
            market, seconds=seconds + rng.integers(365, size=size)[people] * 86400.0
        ),
    }


@main.command()
@features_argument
def robustness(path: str) -> None:
    """Sightings on two screens of 25, for 120 probes among a third of the training people."""
    market = Market.read(path)
    market = market.take((market.splits == "train") & (market.people % 3 == 0))
    print("| Times | Sightings % | Those an hour or more away | With times off: both |")
    print("|---|---|---|---|")
    untimed = {}
    for name, case in spoiled(market).items():
        if (cameras := case.cameras.tobytes()) not in untimed:
            untimed[cameras] = reviewed(replace(case, seconds=case.seconds + np.nan))
        cells = (
            *shares_found(case, *reviewed(case)),
            ", ".join(shares_found(case, *untimed[cameras])),
        )
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def reviewed(market: Market) -> tuple[list[int], np.ndarray]:
    """The probes, and each item's identity afterwards."""
    session = market.session()
    return market.read_screens(session, 120, screens=2), session.workspace.ledger.identities.labels


def shares_found(market: Market, probes: list[int], labels: np.ndarray) -> list[str]:
    sought = market.people == market.people[probes, None]
    sought[range(len(probes)), probes] = False
    far = sought & (np.abs(market.seconds - market.seconds[probes, None]) >= 3600)
    is_found = labels == labels[probes, None]
    return [f"{100 * is_found[some].mean():.1f}" if some.any() else "–" for some in (sought, far)]


@main.command()
@click.option("--identities", multiple=True, default=[300, 3000], show_default=True)
@click.option("--width", default=512, show_default=True)
def scaling(identities: list[int], width: int) -> None:
    """Training time on synthetic features: six images an identity, joined by five matches."""
    print("| Identities | Seconds to train |\n|---|---|")
    for count in identities:
        rng, people = np.random.default_rng(0), np.arange(count).repeat(6)
        features = rng.normal(size=(count, 64))[people] @ rng.normal(size=(64, width))
        features += rng.normal(size=(len(people), 256)) @ rng.normal(size=(256, width))
        cameras, splits = np.arange(len(people)) % 6, np.full(len(people), "train")
        session = Market(features.astype("f4"), people, cameras, people + np.nan, splits).session()
        for first in range(0, len(people), 6):
            session.judge(str(first), map(str, range(first + 1, first + 6)), "match")
        start = time.perf_counter()
        session.train()
        print(f"| {count:,} | {time.perf_counter() - start:.1f} |", flush=True)


if __name__ == "__main__":
    main()
