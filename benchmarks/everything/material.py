"""Synthetic images, features and sessions of a given size, which every route starts from."""

import csv
import shutil
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
from PIL import Image

from reid_desktop import Session

CAMERAS, PER_FRAME, WIDTH = 6, 10, 512
NAMED_SHARE = 0.1
REVIEWED = 40
"""People with a match and a strong negative, in the session and again in the colleague's."""

EXPORTS = {
    "session": ".h5", "csv": ".csv", "log": ".csv", "folders": "", "market": "", "mot": "",
    "report": ".pdf", "proposals": ".csv", "model": ".h5", "visits": ".csv", "captures": "",
}  # fmt: skip
REPORTED = [f"Person {person}" for person in range(10)]
ERASED = "Person 11"
OPTIONS = {"report": {"identities": REPORTED}, "captures": {"occasions": "day"}}


def key(person: int, camera: int) -> str:
    return f"{person}-{camera}"


def reviewed(items: int, turn: int) -> range:
    """The unnamed people of the session (turn 0), the colleague (1) and the timed clicks (2)."""
    first = int(NAMED_SHARE * items / CAMERAS) + 1 + turn * REVIEWED
    return range(first, first + REVIEWED)


def prepare(folder: Path, items: int) -> None:
    _write_source(folder, items)
    with Session.create(folder / "case.reid") as session:
        session.add(folder / "crops.csv", features=folder / "features.npy")
        _review(session, reviewed(items, 0))
    with Session.open(shutil.copytree(folder / "case.reid", folder / "colleague.reid")) as session:
        _review(session, reviewed(items, 1))


def _review(session: Session, people: range) -> None:
    for person in people:
        session.judge(key(person, 0), key(person + 1, 1), "strong-negative")
        session.judge(key(person, 0), key(person, 1), "match")


def _write_source(folder: Path, items: int) -> None:
    rng, people = np.random.default_rng(0), -(-items // CAMERAS)
    looks = rng.standard_normal((people, 64), np.float32) @ rng.random((64, WIDTH), np.float32)
    features = looks.repeat(CAMERAS, axis=0)[:items]
    features += 4 * rng.standard_normal(features.shape, np.float32)
    np.save(folder / "features.npy", features)
    for frame in range(-(-people // PER_FRAME)):
        for camera in range(CAMERAS):
            patches = Image.fromarray(rng.integers(256, size=(8, 4 * PER_FRAME, 3), dtype=np.uint8))
            patches.resize((64 * PER_FRAME, 128)).save(folder / f"{camera}-{frame}.jpg")
    rows = [_row(*divmod(row, CAMERAS), is_named=row < NAMED_SHARE * items) for row in range(items)]
    with (folder / "crops.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


def _row(person: int, camera: int, is_named: bool) -> dict[str, object]:
    frame, place = divmod(person, PER_FRAME)
    is_probe = camera == 0 and not is_named and person % 6 == 0
    return {
        "path": f"{camera}-{frame}.jpg", "key": key(person, camera), "camera": camera,
        "role": "both" if is_probe else "gallery", "identity": f"Person {person}" * is_named,
        "frame": frame + 1, "time": datetime(2026, 1, 1) + timedelta(seconds=frame),
        "x": 64 * place, "y": 0, "width": 64, "height": 128,
    }  # fmt: skip
