"""A click (`judge` plus `rank`) beside one FAISS flat search, on synthetic features."""

import tempfile
import time
from pathlib import Path

import click
import faiss
import numpy as np

from reid_desktop import Session

SIGHTINGS = 6
CLICKS = 300


def synthetic_people(items: int, width: int) -> np.ndarray:
    """Rows 6p to 6p + 5 show person p, noisily enough that nearly every match teaches."""
    rng = np.random.default_rng(0)
    looks = rng.standard_normal((items // SIGHTINGS + 1, 64), np.float32).repeat(SIGHTINGS, axis=0)
    signal = looks[:items] @ rng.standard_normal((64, width), np.float32)
    nuisance = rng.standard_normal((items, 256), np.float32)
    return signal + nuisance @ rng.standard_normal((256, width), np.float32)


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


def faiss_seconds(flat: faiss.IndexFlatL2, features: np.ndarray) -> float:
    time.sleep(0.3)  # The two libraries' threads spin for a while after their last job.
    seconds = []
    for query in features[:50]:
        start = time.perf_counter()
        flat.search(query[None], 50)
        seconds.append(time.perf_counter() - start)
    time.sleep(0.3)
    return float(np.median(seconds))


@click.command(help=__doc__)
@click.option("--items", default=35_574, show_default=True)
@click.option("--width", default=1024, show_default=True)
@click.option("--verdicts", default=3000, show_default=True)
def main(items: int, width: int, verdicts: int) -> None:
    features = synthetic_people(items, width)
    flat = faiss.IndexFlatL2(width)
    flat.add(features)
    people = iter(range(items // SIGHTINGS))
    print("| Verdicts before | Click, median ms | 99th percentile | FAISS ms | FAISS / click |")
    print("|---|---|---|---|---|")
    with (
        tempfile.TemporaryDirectory(dir=".") as folder,
        Session.create(Path(folder, "s")) as session,
    ):
        session.add_features(features, keys=[str(row) for row in range(items)])
        for before in 0, verdicts:
            while session.summary().verdicts < before:
                review(session, next(people))
            peer = faiss_seconds(flat, features)
            clicks = [review(session, next(people)) for _ in range(CLICKS // 2)]
            median, slow = np.percentile(clicks, [50, 99])
            times = " | ".join(f"{seconds * 1e3:.1f}" for seconds in (median, slow, peer))
            print(f"| {before:,} | {times} | {peer / median:.1f} |")
        taught = len(session.snapshot().metric.history) / session.summary().verdicts
        print(f"\n{taught:.0%} of the verdicts changed the metric.")


if __name__ == "__main__":
    main()
