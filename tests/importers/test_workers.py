"""Imports that are spread out, cancelled or killed end as an undisturbed one does."""

import subprocess
import sys

import numpy as np
import pytest

from reid_desktop import ReidError, Session
from reid_desktop.domain.errors import Cancelled
from tests.importers.samples import pictures, stored_features, write

COUNT = 400

# A user's script, without a __main__ guard. With a third argument it stops halfway, to be killed.
SCRIPT = """
import sys
from reid_desktop import Session
from reid_desktop.features import workers
from reid_desktop.workflow.importing import intake

intake.SHARD_SECONDS = 0
workers.cores = lambda: 2

def progress(stage, done, total):
    if sys.argv[3:] and done > 100:
        print("halfway", flush=True)
        sys.stdin.read()

with Session.create(sys.argv[1]) as session:
    session.add(sys.argv[2], progress=progress)
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return pictures(tmp_path_factory.mktemp("many"), COUNT)


@pytest.fixture(scope="module")
def assert_complete(folder, tmp_path_factory):
    with Session.create(tmp_path_factory.mktemp("undisturbed")) as session:
        session.add(folder)
        items, features = list(session.items()), stored_features(session)

    def check(session):
        assert session.items() == items
        np.testing.assert_allclose(stored_features(session), features, atol=0.01)

    return check


def test_a_cancelled_import_resumes_and_keeps_verdicts(session, folder, assert_complete):
    def cancel_halfway(stage, done, total):
        if done > 100:
            raise Cancelled

    with pytest.raises(Cancelled):
        session.add(folder, progress=cancel_halfway)
    kept = len(session.items())
    assert 100 < kept < COUNT
    session.judge("0.jpg", "1.jpg", "match")
    report = session.add(folder)
    assert (report.known, report.added) == (kept, COUNT - kept)
    assert session.confirmed("0.jpg") == ["0.jpg", "1.jpg"]
    assert_complete(session)


def command(tmp_path, folder):
    return [sys.executable, write(tmp_path / "script.py", SCRIPT), tmp_path / "new.reid", folder]


def test_processes_serve_a_plain_script(tmp_path, folder, assert_complete):
    assert subprocess.run(command(tmp_path, folder), capture_output=True, check=True).stderr == b""
    with Session.open(tmp_path / "new.reid") as session:
        assert_complete(session)


def test_a_killed_import_leaves_no_workers_and_resumes(tmp_path, folder, assert_complete):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*command(tmp_path, folder), "stop"], **pipes) as script:
        assert script.stdout.readline().strip() == b"halfway"
        script.kill()
        script.communicate(timeout=60)  # The workers share these pipes, so this waits for them.
    with Session.open(tmp_path / "new.reid") as session:
        assert session.add(folder).known > 100
        assert_complete(session)


def test_a_cluster_that_loses_a_worker_gives_the_same_result(session, folder, assert_complete):
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster:
        doomed = [cluster.workers[0].process.process]

        def kill_halfway(stage, done, total):
            if done > 100 and doomed:
                cluster.sync(doomed.pop().kill)

        session.add(folder, scheduler=cluster.scheduler_address, progress=kill_halfway)
    assert not doomed
    assert_complete(session)


def test_a_scheduler_that_cannot_be_reached_is_named(session, folder, monkeypatch):
    def refuse(*_, **__):
        raise OSError("Timed out")

    monkeypatch.setattr(pytest.importorskip("distributed"), "Client", refuse)
    with pytest.raises(ReidError, match="scheduler at tcp://cluster"):
        session.add(folder, scheduler="tcp://cluster")
