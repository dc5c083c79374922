"""The demo: a morning's passers-by, as images, a manifest and a session."""

import csv
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import pairwise
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from platformdirs import user_data_path

from reid_desktop.demo.cameras import CAMERAS, Camera
from reid_desktop.demo.people import random_person
from reid_desktop.domain.errors import file_errors
from reid_desktop.domain.items import Role
from reid_desktop.domain.progress import Progress, silent
from reid_desktop.workflow.session import Session

PEOPLE = 150
PROBE_SHARE = 0.3
OPENING_TIME = datetime(2026, 5, 4, 8)
SECONDS_A_PERSON = 24
ROUTES = (
    ("Car park", "Entrance", "Hall", "Platform"),
    ("Garden", "Entrance", "Hall", "Platform"),
    ("Car park", "Garden", "Entrance", "Hall", "Platform"),
    ("Garden", "Car park", "Entrance", "Hall", "Platform"),
)
WALKS = {
    frozenset({"Car park", "Entrance"}): 70,
    frozenset({"Car park", "Garden"}): 95,
    frozenset({"Garden", "Entrance"}): 55,
    frozenset({"Entrance", "Hall"}): 25,
    frozenset({"Hall", "Platform"}): 40,
}
"""In seconds."""
LINGERING = 0.08
"""The share of walks with a long wait on the way."""


class Sighting(NamedTuple):
    time: datetime
    person: int
    camera: Camera
    role: Role


def draw_crowd(folder: Path, people: int = PEOPLE, progress: Progress = silent) -> Path:
    """Draw the same crowd every time into `folder`, and return its manifest."""
    rng = Random(12)
    crowd = [random_person(rng) for _ in range(people)]
    sightings = sorted(_walks(people, rng), key=lambda sighting: sighting.time)
    manifest = folder / "manifest.csv"
    with file_errors("write", folder):
        folder.mkdir(parents=True, exist_ok=True)
        with manifest.open("w", newline="", encoding="utf-8") as file:
            rows = csv.writer(file)
            rows.writerow(["path", "role", "camera", "time", "truth"])
            for done, (time, person, camera, role) in enumerate(sightings):
                progress("Drawing people", done, len(sightings))
                name = f"{done + 1:04}.jpg"
                picture = camera.photograph(crowd[person], rng, poorly=role == "probe")
                picture.save(folder / name, quality=90)
                rows.writerow([name, role, camera.name, time.isoformat(), f"person-{person}"])
    return manifest


def _walks(people: int, rng: Random) -> Iterator[Sighting]:
    """Everybody walks one of the routes, either way. The first sighting of some is a probe."""
    cameras = {camera.name: camera for camera in CAMERAS}
    for person in range(people):
        time = OPENING_TIME + timedelta(seconds=rng.randrange(SECONDS_A_PERSON * people))
        route, pace = rng.choice(ROUTES)[:: rng.choice([1, -1])], rng.uniform(0.85, 1.15)
        role: Role = "probe" if person < PROBE_SHARE * people else "gallery"
        yield Sighting(time, person, cameras[route[0]], role)
        for leg in pairwise(route):
            walk = WALKS[frozenset(leg)] * pace * rng.uniform(0.9, 1.1)
            wait = rng.uniform(300, 1200) if rng.random() < LINGERING else 0
            time += timedelta(seconds=round(walk + wait))
            yield Sighting(time, person, cameras[leg[1]], "gallery")


def demo_folder() -> Path:
    return user_data_path("reid-desktop", appauthor=False) / "demo"


def create_demo(folder: Path, people: int = PEOPLE, progress: Progress = silent) -> Path:
    """The path of the demo session in `folder`. One that is already there keeps its verdicts."""
    path = folder / "Demo.reid"
    if not path.exists():
        _create(path, draw_crowd(folder / "synthetic-people", people, progress), progress)
    return path


def create_video_demo(folder: Path, progress: Progress = silent) -> Path:
    """The same from synthetic recordings, which need no model: their cameras are fixed."""
    from reid_desktop.demo.recordings import film_crowd

    path, recordings = folder / "Video demo.reid", folder / "synthetic-recordings"
    if not path.exists():
        film_crowd(recordings, progress)
        _create(path, recordings, progress, detector="motion")
    return path


def _create(path: Path, source: Path, progress: Progress, **options: Any) -> None:
    # Built aside, so that a cancelled demo is never taken for a whole one.
    with file_errors("write", path), TemporaryDirectory(dir=path.parent) as aside:
        draft = Path(aside) / path.name
        with Session.create(draft) as session:
            session.add(source, progress=progress, **options)
        draft.rename(path)
