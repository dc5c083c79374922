"""Real kills and failing writes. Set REID_FAULTS to ask for more of them."""

import multiprocessing
import os
import random
import shutil
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from PIL import Image

from reid_desktop import ReidError, Session
from tests.crowds import crowd
from tests.importers.test_raw_video import WALKS, film
from tests.storage.folders import backup, pairs
from tests.storage.victim import JOBS, VERDICTS, work

FAULTS = ["kill", "failed write", "timed kill", "full disk"]
FAULTS_EACH = -(-int(os.environ.get("REID_FAULTS", "0")) // len(JOBS)) or len(FAULTS)

# A fork server spares each victim the second that importing takes.
PROCESSES = multiprocessing.get_context("spawn" if os.name == "nt" else "forkserver")
if os.name != "nt":
    PROCESSES.set_forkserver_preload(["tests.storage.victim", "faiss", "scipy.optimize"])


@pytest.fixture
def template(tmp_path, job):
    if job == "migrate":
        shutil.unpack_archive(Path(__file__).with_name("format-1-kinds.zip"), tmp_path)
        return tmp_path / "case.reid"
    if job == "video":
        return template_with_pictures(tmp_path)
    with Session.create(tmp_path / "case.reid") as session:
        session.add_features(**crowd(width=16))
        for person in {*range(20)} - {16}:
            session.judge(f"p{person:02d}c0", [f"p{person:02d}c1", f"p{person:02d}c2"], "match")
    with Session.open(backup(session.path, tmp_path / "colleague.reid")) as colleague:
        colleague.add_features(np.eye(2, 16), keys=["x", "y"])
        colleague.judge("x", "y", "match")
    return session.path


def template_with_pictures(folder):
    film(folder / "door.mp4", WALKS[:1], range(80))
    keys = [key for pair in VERDICTS for key in pair]
    for shade, key in enumerate(keys):
        Image.new("RGB", (16, 32), (40 * shade, 0, 0)).save(folder / f"{key}.png")
    (folder / "keys.csv").write_text("\n".join(["key,path", *(f"{k},{k}.png" for k in keys)]))
    with Session.create(folder / "case.reid") as session:
        session.add(folder / "keys.csv")
    return session.path


def sabotaged(path, job, fault=None, moment=None):
    """What the victim acknowledged."""
    ours, theirs = PROCESSES.Pipe(duplex=False)
    victim = PROCESSES.Process(target=work, args=(path, job, fault, moment, theirs))
    with ours:
        with theirs:
            victim.start()
        said = []
        with suppress(EOFError, BrokenPipeError):
            while True:
                said.append(ours.recv())
    victim.join()
    assert victim.exitcode != 1, "It failed with something other than a ReidError."
    return said


def facts(session):
    verdicts = [(v.probe, v.item, v.kind) for v in session.verdicts() if v.kind != "unsure"]
    return list(session.items()), verdicts, session.identities(), bool(session.index)


@pytest.mark.parametrize("job", JOBS)
def test_no_fault_loses_what_was_acknowledged(template, tmp_path, job):
    *_, (calls, seconds) = sabotaged(undisturbed := backup(template, tmp_path / "undisturbed"), job)
    with Session.open(undisturbed) as session:
        expected = facts(session)
    rng = random.Random(job)
    moments = {fault: rng.sample(range(1, calls + 1), calls) for fault in FAULTS}
    for number in range(FAULTS_EACH):
        turn, fault = number // len(FAULTS), FAULTS[number % len(FAULTS)]
        moment = rng.random() * seconds if fault == "timed kill" else moments[fault][turn % calls]
        said = sabotaged(path := backup(template, tmp_path / str(number)), job, fault, moment)
        with Session.open(path) as session:
            case = f"{fault} at {moment}"
            assert {frozenset(one) for one in said if one in VERDICTS} <= pairs(session), case
            assert session.verify().problems == [], case
            assert all("cut short" in note for note in session.recoveries), case
            if "job" not in said and facts(session) != expected:
                JOBS[job](session)
            assert facts(session) == expected, case
        assert not list(path.rglob("*.unfinished"))
        shutil.rmtree(path)


def test_a_recording_whose_tracks_could_not_be_stored_is_searched_again(session, tmp_path):
    door = film(tmp_path / "door.mp4", WALKS[:1], range(80))
    full = ReidError("No space left.")
    with (
        patch.object(session.workspace.store, "write_shard", side_effect=full),
        suppress(ReidError),
    ):
        session.add(door, detector="motion")
    assert session.add(door, detector="motion").added == 5
