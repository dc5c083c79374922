"""Review on a large gallery blended from real embeddings, beside FAISS. Run `prepare` first."""

import multiprocessing
import os
import shutil
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import click
import numpy as np
import psutil

from reid_desktop import Session
from reid_desktop.learning.axes import unit
from reid_desktop.learning.ranking import TINY

SIGHTINGS = 8
TOP = 50
BLOCK = 20_000
TRIALS = 40
RECALL_TRIALS = 8
"""Scoring every item by all the evidence takes over a second a million."""
PEERS = {
    "hnsw": ("HNSW16", "efSearch=1000"),
    "ivf-pq": ("IVF1024,PQ128x4fs", "nprobe=256"),
}
PEER_SHORTLIST = 1000

session_argument = click.argument("path", metavar="SESSION", type=Path)
verdicts_option = click.option("--verdicts", default=500, show_default=True)


@click.group(help=__doc__)
def main():
    pass


@main.command()
@click.argument("features", type=Path)
@session_argument
@click.option("--items", default=1_000_000, show_default=True)
def prepare(features, path, items):
    """Make the session that the other parts use, and leave unchanged."""
    market = dict(np.load(features))
    with tempfile.TemporaryDirectory(dir=path.parent) as folder, Session.create(path) as session:
        shape = items, market["features"].shape[1]
        gallery = np.memmap(Path(folder, "gallery"), np.float32, "w+", shape=shape)
        cameras = blend_into(gallery, market)
        start, peak = time.process_time(), [0]

        def watch(*_):
            peak[0] = max(peak[0], private_bytes())

        session.add_features(gallery, keys=range(items), cameras=cameras, progress=watch)
    cost = f"{time.process_time() - start:.0f} s of CPU and {peak[0] / 1e6:.0f} MB"
    print(f"Imported {items:,} × {shape[1]} in {cost}.")


def private_bytes():
    memory = psutil.Process().memory_info()
    return memory.rss - memory.shared


@main.command()
@session_argument
@click.option("--probes", default=7500, show_default=True)
def proposals(path, probes):
    """Automatic mode, with all but some of the items made gallery only."""
    with working_copy(path) as copy, Session.open(copy) as session:
        rows = np.arange(len(session.workspace.catalogue))
        session.correct(np.delete(rows, rows[:: len(rows) // probes][:probes]), role="gallery")
        start = time.process_time()
        session.export(copy.parent / "proposals.csv", "proposals")
    print(
        f"{probes:,} probes among {len(rows):,} items: {time.process_time() - start:.1f} s of CPU."
    )


def blend_into(gallery, market):
    """Rows 8p to 8p + 7 show synthetic person p: a fixed blend of two real people, plus noise.

    Each row blends a random image of each. Returns the cameras of the heavier images.
    """
    rng = np.random.default_rng(0)
    real = market["features"].astype(np.float32)
    by_person = np.argsort(market["person"], kind="stable")
    _, starts, counts = np.unique(market["person"][by_person], True, return_counts=True)
    spread, cameras = real.std(axis=0), []
    for first in range(0, len(gallery), BLOCK):
        people = rng.integers(1, len(starts), (2, BLOCK // SIGHTINGS)).repeat(SIGHTINGS, axis=1)
        heavier, lighter = by_person[starts[people] + rng.integers(counts[people])]
        share = rng.uniform(0.5, 0.8, (BLOCK // SIGHTINGS, 1)).astype("f4").repeat(SIGHTINGS, 0)
        rows = share * real[heavier] + (1 - share) * real[lighter]
        rows += 0.1 * spread * rng.standard_normal(rows.shape, np.float32)
        gallery[first : first + BLOCK] = rows[: len(gallery) - first]
        cameras += market["camera"][heavier].tolist()
    return cameras[: len(gallery)]


@main.command()
@session_argument
@verdicts_option
@click.option("--source", type=Path, help="A feature file to guide the index.")
def review(path, verdicts, source):
    """Clicks, recall, opening and memory, with the index and without."""
    import faiss

    with working_copy(path) as copy:
        with Session.open(copy) as session:
            features = session.workspace.catalogue.features
            flat = faiss.IndexFlatL2(features.shape[1])
            flat.codes.resize(features.shape[0] * flat.code_size)  # Growing would double the peak.
            for first in range(0, features.shape[0], 25 * BLOCK):
                flat.add(features[first : first + 25 * BLOCK])
            print(
                f"| {flat.ntotal:,} items | Click ms | 95th percentile | FAISS flat ms (×)", end=""
            )
            print(f" | Exact top {TOP} kept |\n|---|---|---|---|---|")
            build_seconds, index = timed(session.build_index, source)
            operator = Operator(session)
            report_clicks("Index", operator, flat)
            operator.work_until(verdicts)
            report_clicks(f"Index, after {verdicts} verdicts", operator, flat)
            taught = len(session.workspace.learned.metric.history) / session.summary().verdicts
        costs = {"Index": in_new_process(copy)}
        with Session.open(copy) as session:
            session.drop_index()
            report_clicks("No index", Operator(session), flat)
        costs["No index"] = in_new_process(copy)
    print("\n| | First page s | Private MB |\n|---|---|---|")
    for name, (seconds, private) in costs.items():
        print(f"| {name} | {seconds:.2f} | {private / 1e6:.0f} |")
    print(f"\nThe index took {build_seconds:.1f} s to build and holds {index.nbytes / 1e6:.0f} MB.")
    print(f"{taught:.0%} of the verdicts changed the metric.")


class Operator:
    """Simulated: marks the first stranger a strong negative, then confirms a sighting."""

    def __init__(self, session):
        self.session = session
        seed = session.summary().verdicts  # So that a later operator takes other probes.
        people = np.random.default_rng(seed).permutation(
            len(session.workspace.catalogue) // SIGHTINGS
        )
        self.probes = map(int, people * SIGHTINGS)

    def click_twice(self):
        """The seconds that each click took."""
        row = next(self.probes)
        others = [int(candidate.key) for candidate in self.session.rank(str(row))]
        stranger = next(other for other in others if other // SIGHTINGS != row // SIGHTINGS)
        verdicts = (stranger, "strong-negative"), (row + 1, "match")
        return [timed(self._click, str(row), str(item), kind)[0] for item, kind in verdicts]

    def work_until(self, verdicts):
        while self.session.summary().verdicts < verdicts:
            self.click_twice()

    def _click(self, probe, item, kind):
        self.session.judge(probe, item, kind)
        self.session.rank(probe)


def report_clicks(name, operator, flat):
    session = operator.session
    kept = recall(session, operator.probes)
    peer = min(flat_seconds(flat, threads) for threads in (os.cpu_count(), 1))
    median, slow = np.percentile([operator.click_twice() for _ in range(TRIALS)], [50, 95])
    beside = f"{peer * 1e3:.1f} ({peer / median:.1f})"
    print(f"| {name} | {median * 1e3:.1f} | {slow * 1e3:.1f} | {beside} | {kept:.1%} |", flush=True)


def flat_seconds(flat, threads):
    """One query can be slower on several threads than on one, so the caller tries both."""
    import faiss

    faiss.omp_set_num_threads(threads)
    time.sleep(0.3)  # The two libraries' threads spin for a while after their last job.
    seconds = [timed(flat.search, flat.reconstruct(row)[None], TOP)[0] for row in range(7)]
    time.sleep(0.3)
    return np.median(seconds)


def recall(session, probes):
    """Over fresh probes and, once there are any, as many that have a match."""
    matched = [verdict.probe for verdict in session.verdicts() if verdict.kind == "match"]
    kept = []
    for probe in [str(next(probes)) for _ in range(RECALL_TRIALS)] + matched[:RECALL_TRIALS]:
        exact, quick = ({c.key for c in session.rank(probe, exact=e)} for e in (True, False))
        kept.append(len(exact & quick) / TOP)
    return np.mean(kept)


def in_new_process(path):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(open_and_review, path).result()


def open_and_review(path):
    """The seconds to the first page, and the most private bytes held after any of ten probes."""
    start = time.perf_counter()
    with Session.open(path) as session:
        session.rank(session.items(role="probe")[0].key)
        seconds = time.perf_counter() - start
        operator, private = Operator(session), 0
        for _ in range(10):
            operator.click_twice()
            private = max(private, private_bytes())
    return seconds, private


@main.command()
@session_argument
@verdicts_option
@click.option("--peer", "names", type=click.Choice(list(PEERS)), multiple=True, default=list(PEERS))
@click.option("--seconds", default=150, show_default=True, help="Stop adding to a peer after this.")
def peers(path, verdicts, names, seconds):
    """FAISS's approximate indexes, used as ours is: move the query, then score exactly."""
    import faiss

    with working_copy(path) as copy, Session.open(copy) as session:
        session.build_index()
        operator = Operator(session)
        operator.work_until(verdicts)
        metric = session.workspace.learned.metric
        vectors, moved = metric.vectors, metric.matrix.astype(np.float32)
        print("| Index | Items | Build s | MB | Search ms | Kept at first", end="")
        print(f" | After {verdicts} verdicts |\n|---|---|---|---|---|---|---|")
        for name in names:
            recipe, setting = PEERS[name]
            peer = faiss.index_factory(vectors.shape[1], recipe)
            build_seconds, _ = timed(fill, peer, vectors, time.perf_counter() + seconds)
            faiss.ParameterSpace().set_index_parameters(peer, setting)
            held = vectors[: peer.ntotal]
            _, before = try_peer(peer, held, np.eye(len(moved), dtype=np.float32))
            search, after = try_peer(peer, held, moved)
            size = faiss.serialize_index(peer).nbytes
            print(
                f"| {recipe}, {setting} | {peer.ntotal:,} | {build_seconds:.0f} | {size / 1e6:.0f}"
                f" | {search * 1e3:.1f} | {before:.1%} | {after:.1%} |"
            )


def cosines(matrix, first, second):
    norms = [np.maximum(np.vecdot(side @ matrix, side), TINY) for side in (first, second)]
    return first @ matrix @ second.T / np.sqrt(np.outer(*norms))


def fill(peer, vectors, deadline):
    peer.train(vectors[:40_000])
    while peer.ntotal < len(vectors) and time.perf_counter() < deadline:
        peer.add(vectors[peer.ntotal :][:BLOCK])


def try_peer(peer, vectors, matrix):
    """The median seconds of a search with exact scoring, and the share of the top 50 kept."""
    queries = vectors[np.random.default_rng(0).choice(len(vectors), TRIALS, replace=False)]
    centre = vectors[:BLOCK].mean(axis=0)
    blocks = np.array_split(vectors, 1 + len(vectors) // BLOCK)
    scores = np.hstack([cosines(matrix, queries, block) for block in blocks])

    def search(query):
        centred = query[None] - centre
        # Mq alone would ignore gᵀMg, which favours the items around q.
        aim = unit(1.5 * unit(centred @ matrix) + unit(centred))[0]
        moved = centre + np.linalg.norm(centred) * aim
        rows = peer.search(moved[None], PEER_SHORTLIST)[1][0]
        return rows[np.argsort(-cosines(matrix, query[None], vectors[rows])[0])[: TOP + 1]]

    seconds, found = zip(*(timed(search, query) for query in queries), strict=True)
    exact = (np.argsort(-row)[1 : TOP + 1] for row in scores)  # The first is the query itself.
    return np.median(seconds), np.mean([np.isin(*pair) for pair in zip(exact, found, strict=True)])


@contextmanager
def working_copy(path):
    """HDF5 files are never edited in place, so links to them will do."""
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        skipped = shutil.ignore_patterns("journal", "lock")
        yield shutil.copytree(path, Path(folder, path.name), copy_function=os.link, ignore=skipped)


def timed(function, *arguments, **options):
    start = time.perf_counter()
    result = function(*arguments, **options)
    return time.perf_counter() - start, result


if __name__ == "__main__":
    main()
