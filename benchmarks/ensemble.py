"""The ensemble's accuracy on Market-1501, beside k-reciprocal re-ranking, and its training time.

FEATURES is an .npz file with a row for each crop: `features`, `person` (0 for a distractor),
`camera` and `split` (train, query or test). All labelling is by a simulated operator.
"""

import runpy
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import click
import numpy as np
import psutil

from reid_desktop import Session
from reid_desktop.domain.ensemble import METHODS
from reid_desktop.domain.items import Batch, FeatureKind, Item
from reid_desktop.domain.progress import silent
from reid_desktop.features.descriptor import KIND
from reid_desktop.learning.evaluation import Accuracy, evaluate
from reid_desktop.simulation.methods import Product
from reid_desktop.simulation.plan import Plan
from reid_desktop.simulation.review import Operator
from reid_desktop.simulation.trials import Population
from reid_desktop.workflow.learned.ensemble import Ensemble

PAGES = 3
features_argument = click.argument("path", metavar="FEATURES", type=click.Path(exists=True))


def session_of(features: np.ndarray, cameras: np.ndarray, people: np.ndarray) -> Session:
    """Its keys are row numbers. Features as wide as the built-in descriptor's are taken for it."""
    width, rows = features.shape[1], range(len(features))
    kind = KIND if width == KIND.width else FeatureKind("given", (width,))
    items = [Item(str(row), camera=str(cameras[row]), truth=str(people[row])) for row in rows]
    return Session.in_memory(Batch(kind, items, rows, features, [b""] * len(rows)))


def label(session: Session, people: np.ndarray, chosen: Iterable[int]) -> None:
    """From one image of each chosen person, confirm every match on three pages."""
    for person in chosen:
        probe = str(np.flatnonzero(people == person)[0])
        for _ in range(PAGES):
            page = [candidate.key for candidate in session.rank(probe)]
            matches = [key for key in page if people[int(key)] == person]
            session.judge(probe, matches or page[-1], "match" if matches else "strong-negative")
            session.pass_over(probe, [key for key in page if key not in matches])


def scores_by(ensemble: Ensemble, session: Session, probes: np.ndarray) -> Iterable[np.ndarray]:
    """What `rank(automatic=True)` orders by, in a session started from the ensemble's model."""
    new = session.workspace
    placed = ensemble.placement(
        new.catalogue, new.learned.embedding, new.catalogue.tracks.codes, silent
    )
    return placed.scores(probes[:, None])


class Market:
    def __init__(self, path: str, *splits: str) -> None:
        with np.load(path) as data:
            rows = np.isin(data["split"], splits)
            self.features, self.cameras = data["features"][rows], data["camera"][rows]
            self.people = np.where(data["person"] > 0, data["person"], -1)[rows]
            self.is_query = data["split"][rows] == "query"

    def session(self) -> Session:
        return session_of(self.features, self.cameras, self.people)

    def accuracy(self, scores: Iterable[np.ndarray]) -> Accuracy:
        query, test = self.is_query, ~self.is_query
        sides = self.people[query], self.cameras[query], self.people[test], self.cameras[test]
        return evaluate(scores, *sides)

    def by_l2(self) -> Iterable[np.ndarray]:
        features = self.features.astype(np.float32)
        test = features[~self.is_query]
        return 2 * features[self.is_query] @ test.T - np.vecdot(test, test)

    def by_ensemble(self, ensemble: Ensemble) -> Iterable[np.ndarray]:
        scores = scores_by(ensemble, self.session(), np.flatnonzero(self.is_query))
        return (row[~self.is_query] for row in scores)

    def by_peer(self, peer: Path) -> Iterable[np.ndarray]:
        features = self.features.astype(np.float32)
        features /= np.linalg.norm(features, axis=1, keepdims=True)
        query, test = features[self.is_query], features[~self.is_query]
        pairs = (query, test), (query, query), (test, test)
        distances = [np.sqrt((2 - 2 * first @ second.T).clip(0)) for first, second in pairs]
        return -runpy.run_path(str(peer))["re_ranking"](*distances)


def measured(path: str, score: Callable[..., Iterable[np.ndarray]], *arguments: object) -> str:
    """Table cells: accuracy, seconds from features to that accuracy, and the process's peak GB."""
    market, process, peak = Market(path, "query", "test"), psutil.Process(), 0

    def watch() -> None:
        nonlocal peak
        while not time.sleep(0.02):
            peak = max(peak, process.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    start = time.perf_counter()
    accuracy = market.accuracy(score(market, *arguments))
    figures = f"{100 * accuracy.rank1:.1f} | {100 * accuracy.map_plain:.1f}"
    return f"{figures} | {time.perf_counter() - start:.1f} | {peak / 1e9:.2f}"


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@features_argument
@click.option("--people", default=300, show_default=True, help="How many to label.")
@click.option("--peer", type=Path, help="A Python file with `re_ranking`, as in torchreid.")
def standard(path: str, people: int, peer: Path | None) -> None:
    """Label in the training split; then match the standard queries with no feedback."""
    train = Market(path, "train")
    session = train.session()
    everyone = np.random.default_rng(0).permutation(np.unique(train.people))
    label(session, train.people, everyone[:people])
    start = time.perf_counter()
    report = session.train()
    print(f"{report}\n\nTraining took {time.perf_counter() - start:.1f} s.\n")
    arrays = session.workspace.learned.ensemble.arrays
    runs = {"Plain L2": (Market.by_l2,)}
    runs |= {name: (Market.by_ensemble, Ensemble(arrays, key)) for key, name in METHODS.items()}
    runs |= {"k-reciprocal re-ranking": (Market.by_peer, peer)} if peer else {}
    print("| Method | Rank-1 | mAP | Seconds | Peak GB |\n|---|---|---|---|---|")
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as alone:
        for name, run in runs.items():
            print(f"| {name} | {alone.submit(measured, path, *run).result()} |", flush=True)


@main.command()
@features_argument
@click.option("--splits", default=10, show_default=True)
def paper(path: str, splits: int) -> None:
    """Single-shot: review 300 probes among 1,000 people; then match 501 unseen people."""
    market = Market(path, "train", "test")
    source, plan = market.session(), Plan()
    population, results, adopted = Population(source), [], []
    for split in range(splits):
        trial = population.draw(plan, split)
        product = Product(source.catalogue, trial, learns=True)
        operator = Operator(product, population, trial, plan)
        for probe in range(len(trial.probes)):
            operator.review(probe)
        adopted.append(list(METHODS).index(product.session.train().adopted))
        arrays, rows = product.session.workspace.learned.ensemble.arrays, trial.unseen.ravel()
        unseen = session_of(market.features[rows], market.cameras[rows], market.people[rows])
        probes, people = np.arange(0, len(rows), 2), np.arange(len(trial.unseen))
        for method in METHODS:
            scores = (row[1::2] for row in scores_by(Ensemble(arrays, method), unseen, probes))
            results.append(evaluate(scores, people, 0 * people, people, 0 * people + 1).cmc)
    cmc = 100 * np.reshape(results, (splits, len(METHODS), -1))[..., [0, 4, 9, 19]]
    chosen = cmc[range(splits), adopted]
    print("| Method | Rank 1 | 5 | 10 | 20 | Times adopted |\n|---|---|---|---|---|---|")
    for place, name in enumerate(METHODS.values()):
        figures = " | ".join(f"{share:.1f}" for share in cmc[:, place].mean(axis=0))
        print(f"| {name} | {figures} | {adopted.count(place)} |")
    gains = chosen[:, 0] - cmc[:, list(METHODS).index("last"), 0]
    print(f"\nAdopted less last metric, rank-1: mean {gains.mean():+.1f}, worst {gains.min():+.1f}")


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
        session = session_of(features.astype(np.float32), np.arange(len(people)) % 6, people)
        for first in range(0, len(people), 6):
            session.judge(str(first), map(str, range(first + 1, first + 6)), "match")
        start = time.perf_counter()
        session.train()
        print(f"| {count:,} | {time.perf_counter() - start:.1f} |", flush=True)


if __name__ == "__main__":
    main()
