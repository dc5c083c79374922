"""A session, a job or some output that goes from one system to another."""

import os
import subprocess
import sys
from pathlib import Path, PurePosixPath, PureWindowsPath
from unittest.mock import Mock

import msgspec
import numpy as np
import pytest
from PIL import Image

from reid_desktop import Session
from reid_desktop.storage import array_file, atomic, shard
from tests.storage.folders import contents


@pytest.fixture
def photos(tmp_path):
    rng = np.random.default_rng(0)
    for name in "hall/a.png", "hall/b.png", "yard/c.png":
        (file := tmp_path / "photos" / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(rng.integers(256, size=(32, 16, 3), dtype=np.uint8)).save(file)
    return tmp_path / "photos"


@pytest.mark.parametrize(
    "home",
    [
        PureWindowsPath(r"Q:\Users\Zoë\photos"),
        PureWindowsPath("Q:\\"),
        PureWindowsPath(r"\\?\Q:\cases"),
        PurePosixPath("/nowhere/zoë/photos"),
    ],
    ids=["windows", "drive", "long", "linux"],
)
def test_a_session_from_another_system_relinks(session, photos, tmp_path, monkeypatch, home):
    def as_written_there(path):
        return str(home.joinpath(*path.relative_to(photos).parts))

    with monkeypatch.context() as patch:
        patch.setattr(shard, "_ENCODER", msgspec.json.Encoder(enc_hook=as_written_there))
        session.add(photos)
    assert session.verify().missing_originals == 3
    for folder in photos, tmp_path / "moved again":
        assert session.relink(photos.rename(folder)) == 3
        assert session.item("hall/b.png").path == folder / "hall" / "b.png"


def test_redirected_output_takes_any_name(session):
    session.add_features(np.eye(3), cameras=["東門", "Łódź", "вход"])
    command = [sys.executable, "-m", "reid_desktop", "info", session.path]
    windows = os.environ | {"PYTHONIOENCODING": "cp1252"}
    output = subprocess.run(command, capture_output=True, env=windows, check=True).stdout
    assert "東門, Łódź, вход" in output.decode()


def test_a_cluster_is_sent_no_path_of_one_system(session, photos):
    distributed = pytest.importorskip("distributed")
    from distributed.protocol import pickle

    local = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **local) as cluster:
        session.add(photos, scheduler=cluster.scheduler_address)
        with cluster.get_client() as client:
            [from_worker] = client.run(pickle.dumps, photos).values()
    for pickled in pickle.dumps(photos), from_worker:
        assert type(photos).__name__.encode() not in pickled
        assert pickle.loads(pickled) == photos


def test_on_macos_a_verdict_reaches_the_disk_itself(people, monkeypatch):
    fcntl = Mock(F_FULLFSYNC=51)
    monkeypatch.setitem(sys.modules, "fcntl", fcntl)
    monkeypatch.setattr(atomic, "sys", Mock(platform="darwin"))
    people.judge("p00c0", "p00c1", "match")
    assert [call.args[1] for call in fcntl.fcntl.call_args_list] == [51]


def test_an_erasure_is_whole_even_if_a_reader_keeps_files_from_being_deleted(session, monkeypatch):
    monkeypatch.setattr(array_file, "SMALLEST_MAPPED", 0)
    features = np.random.default_rng(0).normal(size=(40, 8))
    session.add_features(features, identities=["Alice Example"] * 2 + [None] * 38)
    held, unlink = [*session.path.glob("*/*.h5")], Path.unlink

    def as_on_windows(path, **options):
        if path in held:
            raise PermissionError
        unlink(path, **options)

    with Session.open(session.path, read_only=True), monkeypatch.context() as patch:
        patch.setattr(Path, "unlink", as_on_windows)
        assert session.erase("Alice Example") == 2
        assert not any(b"Alice" in data for data in contents(session.path).values())
        assert session.verify().problems == []
    session.close()
    with Session.open(session.path) as reopened:
        assert reopened.recoveries == []
    assert not any(path.exists() for path in held)
