"""Short synthetic recordings, in which it is known who passes which camera and when."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path
from random import Random
from typing import NamedTuple

import av

from reid_desktop.demo.cameras import CAMERAS, FRAME, Camera
from reid_desktop.demo.people import Person, random_person
from reid_desktop.domain.errors import file_errors
from reid_desktop.domain.progress import Progress, silent, watched

RATE = 10
SECONDS = 30
CROSSING_SECONDS = 5
FIRST_START = datetime(2026, 5, 4, 8)


class Passage(NamedTuple):
    person: int
    second: float
    """Of the recording, at which they come into view."""
    leftwards: bool = False


PASSAGES: dict[str, Sequence[Passage]] = {
    "Entrance": [Passage(0, 2), Passage(1, 9), Passage(2, 16), Passage(3, 23)],
    "Hall": [Passage(1, 1), Passage(0, 8), Passage(3, 15, True), Passage(4, 22, True)],
    "Platform": [Passage(4, 3), Passage(2, 11, True), Passage(0, 20)],
    "Car park": [],
}
"""Each camera starts a minute after the one before."""


def film_crowd(folder: Path, progress: Progress = silent) -> list[Path]:
    """Write the same recordings every time, named as a recorder would name them."""
    rng = Random(5)
    crowd = [random_person(rng) for _ in range(5)]
    cameras = [camera for camera in CAMERAS if camera.name in PASSAGES]
    paths = []
    with file_errors("write", folder):
        folder.mkdir(parents=True, exist_ok=True)
        for minute, camera in enumerate(watched(cameras, "Filming people", len(cameras), progress)):
            start = FIRST_START + timedelta(minutes=minute)
            paths.append(folder / f"{camera.name}_{start:%Y-%m-%d_%H-%M-%S}.mp4")
            _film(paths[-1], camera, crowd)
    return paths


def _film(path: Path, camera: Camera, crowd: Sequence[Person]) -> None:
    with av.open(path, "w") as container:
        stream = container.add_stream("mpeg4", RATE, {"qmax": "3", "g": str(2 * RATE)})
        stream.cctx.width, stream.cctx.height = FRAME
        for number in range(SECONDS * RATE):
            walkers = [
                (crowd[person], way, leftwards)
                for person, second, leftwards in PASSAGES[camera.name]
                if 0 < (way := (number / RATE - second) / CROSSING_SECONDS) < 1
            ]
            container.mux(stream.encode(av.VideoFrame.from_image(camera.frame(walkers))))
        container.mux(stream.encode())
