"""A click (`judge` plus `rank`) beside one FAISS flat search, on synthetic features."""

import tempfile
import time
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path

import click
import faiss
import numpy as np

from reid_desktop import Session

SIGHTINGS = 6
ROUNDS = 6


def synthetic_people(items: int, width: int) -> np.ndarray:
    """Rows 6p to 6p + 5 show person p, noisily enough that nearly every match teaches."""
    rng = np.random.default_rng(0)
    looks = rng.standard_normal((items // SIGHTINGS + 1, 64), np.float32).repeat(SIGHTINGS, axis=0)
    signal = looks[:items] @ rng.standard_normal((64, width), np.float32)
    nuisance = rng.standard_normal((items, 256), np.float32)
    return signal + nuisance @ rng.standard_normal((256, width), np.float32)


def walks(items: int) -> dict[str, object]:
    """Each person passes six cameras, about 40 seconds apart, so that all the evidence counts."""
    rng, people = np.random.default_rng(0), items // SIGHTINGS + 1
    seconds = rng.uniform(0, 3 * people, (people, 1)) + rng.normal(
        40, 8, (people, SIGHTINGS)
    ).cumsum(1)
    times = [datetime(2000, 1, 1) + timedelta(seconds=at) for at in seconds.ravel()[:items]]
    return {"cameras": np.arange(items) % SIGHTINGS, "times": times}


def review(session: Session, person: int) -> list[float]:
    """A simulated operator's strong negative, then match. Returns the seconds that each took."""
    probe, match = str(person * SIGHTINGS), str(person * SIGHTINGS + 1)
    wrong = next(c.key for c in session.rank(probe) if int(c.key) // SIGHTINGS != person)
    seconds = []
    for item, kind in (wrong, "strong-negative"), (match, "match"):
        start = time.perf_counter()
        session.judge(probe, item, kind)
        session.rank(probe)
        seconds.append(time.perf_counter() - start)
    return seconds


def search_seconds(flat: faiss.IndexFlatL2, queries: np.ndarray, threads: int) -> list[float]:
    faiss.omp_set_num_threads(threads)
    seconds = []
    for query in queries:
        start = time.perf_counter()
        flat.search(query[None], 50)
        seconds.append(time.perf_counter() - start)
    return seconds


@click.command(help=__doc__)
@click.option("--items", default=35_574, show_default=True)
@click.option("--width", default=1024, show_default=True)
@click.option("--verdicts", default=3000, show_default=True)
def main(items: int, width: int, verdicts: int) -> None:
    features = synthetic_people(items, width)
    flat = faiss.IndexFlatL2(width)
    flat.add(features)
    people, threads = iter(range(items // SIGHTINGS)), faiss.omp_get_max_threads()
    with (
        tempfile.TemporaryDirectory(dir=".") as folder,
        Session.create(Path(folder, "fresh")) as fresh,
        Session.create(Path(folder, "worked")) as worked,
    ):
        fresh.add_features(features, **walks(items))
        worked.merge(fresh)
        while worked.summary().verdicts < verdicts:
            review(worked, next(people))

        def clicks(session: Session) -> list[float]:
            return [seconds for person in islice(people, 25) for seconds in review(session, person)]

        runs = {
            "FAISS, on every core": lambda: search_seconds(flat, features[:20], threads),
            "FAISS, one thread": lambda: search_seconds(flat, features[:20], 1),
            "Click": lambda: clicks(fresh),
            f"Click after {verdicts:,} verdicts": lambda: clicks(worked),
        }
        seconds = {name: [] for name in runs}
        for name, run in list(runs.items()) * ROUNDS:  # In turn, so that noise hits all alike.
            time.sleep(0.3)  # The two libraries' threads spin for a while after their last job.
            seconds[name] += run()
        taught = len(worked.workspace.learned.metric.history) / worked.summary().verdicts
    peer = min(np.median(times) for name, times in seconds.items() if name.startswith("FAISS"))
    print(
        "| | Median ms | 99th percentile | Times as fast as FAISS at its best |\n|---|---|---|---|"
    )
    for name, times in seconds.items():
        median, slow = np.percentile(times, [50, 99])
        print(f"| {name} | {median * 1e3:.1f} | {slow * 1e3:.1f} | {peer / median:.1f} |")
    print(f"\n{taught:.0%} of the verdicts changed the metric.")


if __name__ == "__main__":
    main()
