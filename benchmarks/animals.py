"""Finding this season's animals in a catalogue with no verdict, beside plain HotSpotter matching.

    python benchmarks/animals.py SPLIT.csv PHOTOS [--encounters] [--model dinov2] [--turn] [--peer]
    python benchmarks/animals.py SPLIT.csv PHOTOS --speed

The table has the columns path, truth and role, and for --encounters also encounter and side.
"""

import argparse
import csv
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import cv2
import faiss
import numpy as np
import psutil
from PIL import Image
from threadpoolctl import threadpool_limits

from reid_desktop import Session
from reid_desktop.domain.items import Item
from reid_desktop.features.images import decode
from reid_desktop.features.points import SIDE, load_photo
from reid_desktop.learning.patterns import model as point_model
from reid_desktop.learning.patterns.search import PointIndex, PointTable

LARGE = 10_000


def scaled(path):
    image = decode(path.read_bytes(), path, SIDE)[0]
    factor = SIDE / (image.width * image.height) ** 0.5
    return image.resize((round(image.width * factor), round(image.height * factor)))


def turned_copies(rows, photos, folder):
    """Each at an angle of its own, as if the animals had been seen from above."""
    rng = np.random.default_rng(0)
    for row in rows:
        (folder / row["path"]).parent.mkdir(parents=True, exist_ok=True)
        turn = rng.uniform(0, 360), Image.Resampling.BICUBIC
        image = scaled(photos / row["path"]).rotate(*turn, fillcolor="grey")
        image.save(folder / row["path"], quality=95)
    return folder


def probes_of(rows, by_encounter):
    """The photos of each probe whose animal is in the catalogue."""
    known, probes = {row["truth"] for row in rows if row["role"] == "gallery"}, defaultdict(list)
    for row in rows:
        if row["role"] == "probe" and row["truth"] in known:
            probes[row["encounter" if by_encounter else "path"]].append(row)
    return list(probes.values())


def through_a_session(rows, photos, folder, by_encounter, model):
    """The catalogue is imported with its names, and then the season without."""
    columns = ["path", "role", *["encounter", "side"] * by_encounter]
    with Session.create(folder / "animals.reid") as session:
        for role in ("gallery", "probe"):
            with (folder / f"{role}.csv").open("w", newline="") as file:
                table = csv.writer(file)
                table.writerow([*columns, "identity"])
                for row in (row for row in rows if row["role"] == role):
                    table.writerow([*map(row.get, columns), row["truth"] * (role == "gallery")])
            session.add(folder / f"{role}.csv", images=photos, subject="animals", model=model)
        for probe, *_ in probes_of(rows, by_encounter):
            names = [session.name_of(tile.key) for tile in session.rank(probe["path"], None)]
            yield names.index(probe["truth"]) + 1


def hotspotter(rows, photos, by_encounter):
    """Crall et al. (2013), without affine shapes: 1,000 upright points vote for their 4 nearest
    neighbours by their lead over the fifth, and the best 50 photos keep their consistent votes."""
    sift, clahe = cv2.SIFT.create(1000), cv2.createCLAHE(2, (8, 8))

    def points(row):
        grey = clahe.apply(np.asarray(scaled(photos / row["path"]).convert("L")))
        found = list({(point.pt, point.size): point for point in sift.detect(grey)}.values())
        for point in found:
            point.angle = 0
        found, counts = sift.compute(grey, found)
        return np.float32([p.pt for p in found]), np.sqrt(counts / counts.sum(1, keepdims=True))

    gallery = [row for row in rows if row["role"] == "gallery"]
    places, descriptors = zip(*map(points, gallery), strict=True)
    owners = np.repeat(np.arange(len(gallery)), list(map(len, places)))
    places, descriptors = np.concatenate(places), np.concatenate(descriptors)
    index = faiss.index_factory(128, "IVF512,Flat")
    index.train(descriptors[:: len(descriptors) // 30_000 + 1])
    index.add(descriptors)
    index.nprobe = 8

    def scores(photo):
        here, query = points(photo)
        distances, nearest = index.search(query, 5)
        votes, nearest = distances[:, 4:] - distances[:, :4], nearest[:, :4]
        totals = np.bincount(owners[nearest].ravel(), votes.ravel(), len(gallery))
        if by_encounter:
            totals *= [row["side"] == photo["side"] for row in gallery]
        verified = totals * 1e-3
        for candidate in np.argsort(-totals)[:50]:
            if (fits := owners[nearest] == candidate).sum() >= 3 and totals[candidate]:
                pairs = here[np.nonzero(fits)[0]], places[nearest[fits]]
                inliers = cv2.estimateAffinePartial2D(*pairs, ransacReprojThreshold=20)[1]
                verified[candidate] += votes[fits] @ inliers.ravel()
        return verified

    names, name_of = np.unique([row["truth"] for row in gallery], return_inverse=True)
    for probe in probes_of(rows, by_encounter):
        best = np.zeros((len(probe), len(names)))
        for of_photo, photo in zip(best, probe, strict=True):
            np.maximum.at(of_photo, name_of, scores(photo))
        total = best.sum(axis=0)
        own = total[names == probe[0]["truth"]]
        yield (total > own).sum() + ((total == own).sum() + 1) / 2


def report(method, ranks):
    ranks = np.array(list(ranks))
    print(
        f"{method}: {len(ranks)} probes, top-1 {np.mean(ranks <= 1):.1%}, "
        f"top-5 {np.mean(ranks <= 5):.1%}, mean tiles {ranks.mean():.1f}",
        flush=True,
    )


def speed(rows, photos):
    """On one core. The large catalogue repeats the points of 100 photos, with noise."""
    rng, items = np.random.default_rng(0), [Item("", path=photos / row["path"]) for row in rows]
    examples = {}
    for place, photo in enumerate(map(load_photo, items[:20])):
        parts = photo.frames, photo.surroundings(), photo.describe(photo.frames)
        examples[place] = point_model.Example(*parts)
    model = point_model.fit(examples, [(place, place + 2) for place in range(18)])
    table, start = PointTable.blank(LARGE), time.process_time()
    for row, place in enumerate(rng.choice(len(items), 100, replace=False)):
        photo = load_photo(items[place])
        frames = photo.frames[model.choose(photo.surroundings())]
        table.put(row, photo.size, model.points(frames, photo.describe(frames)))
    print(f"Points, from the file: {(time.process_time() - start) / 100:.3f} s a photo")
    for row in range(100, LARGE):
        for array in table:
            array[row] = array[row % 100]
        table.descriptors[row] += rng.integers(-10, 11, table.descriptors[row].shape, np.int8)
    start = time.process_time()
    index = PointIndex(table)
    print(f"Indexing {LARGE:,} photos: {time.process_time() - start:.0f} s")
    start = time.process_time()
    for row in range(50):
        index.matches(row, np.array([row]), np.ones(LARGE, bool))
    print(f"Matching: {(time.process_time() - start) / 50:.3f} s a probe")
    print(f"Memory: {psutil.Process().memory_info().rss / 1e9:.2f} GB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("split", type=Path)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--model")
    for flag in ("--encounters", "--turn", "--peer", "--speed"):
        parser.add_argument(flag, action="store_true")
    asked = parser.parse_args()
    with asked.split.open(newline="") as file:
        rows = list(csv.DictReader(file))
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        folder, photos = Path(scratch), asked.photos
        if asked.turn:
            photos = turned_copies(rows, photos, folder / "turned")
        if asked.speed:
            speed(rows, photos)
        elif asked.peer:
            report("HotSpotter-style", hotspotter(rows, photos, asked.encounters))
        else:
            ranks = through_a_session(rows, photos, folder, asked.encounters, asked.model)
            report("ReID Desktop", ranks)


if __name__ == "__main__":
    main()
