import csv

import numpy as np
import pytest
from PIL import Image

from tests.exporters.recordings import add_recordings, find_wanted

SHOTS = {  # name: camera, time
    "a1": ("gate", "2026-03-01 10:00:30"),
    "a2": ("hall", "2026-03-01 10:00:10"),
    "a3": ("hall", "2026-03-01 10:00:20"),
    "b1": ("gate", "2026-03-01 11:00:00"),
    "b2": ("yard", "2026-03-01 11:05:00"),
    "c1": ("gate", "2026-03-01 12:00:00"),
}


@pytest.fixture
def photos(tmp_path):
    """Six images, each larger than a thumbnail, and their manifest."""
    folder, rng = tmp_path / "photos", np.random.default_rng(0)
    folder.mkdir()
    for name in SHOTS:
        pixels = rng.integers(0, 256, (8, 4, 3), dtype=np.uint8)
        Image.fromarray(pixels).resize((160, 320)).save(folder / f"{name}.jpg")
    rows = "".join(f"{n}.jpg,{camera},{time},={n}\n" for n, (camera, time) in SHOTS.items())
    (folder / "shots.csv").write_text(f"path,camera,time,remark\n{rows}")
    return folder


@pytest.fixture
def case(session, photos):
    """Ann is a1, a2 and a3, Bob is b1 and b2, and c1 is nobody yet."""
    session.add(photos / "shots.csv")
    session.judge("a1.jpg", "a2.jpg", "match")
    session.operator = "second"
    session.judge("a1.jpg", "a3.jpg", "match")
    session.judge("b1.jpg", "b2.jpg", "match")
    session.rename("a1.jpg", "Ann")
    session.rename("b1.jpg", "Bob")
    return session


@pytest.fixture
def wanted(session, tmp_path):
    add_recordings(session, tmp_path / "footage")
    find_wanted(session)
    return session


@pytest.fixture
def table():
    def read(path):
        with path.open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    return read
