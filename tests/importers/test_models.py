import json
import os
import socket
from textwrap import dedent

import numpy as np
import pytest

from reid_desktop import ReidError
from reid_desktop.domain.errors import Cancelled
from reid_desktop.features import descriptor, downloads
from reid_desktop.features.processes import close_idle
from tests.importers.samples import RED, picture, pictures, stored_features, tiny_model, write


@pytest.fixture
def model(tmp_path):
    tiny_model(tmp_path / "tiny.onnx")
    return {"model": tmp_path / "tiny.onnx", "preset": "torchreid"}


@pytest.fixture
def folder(tmp_path):
    return pictures(tmp_path / "in", 7)


@pytest.mark.parametrize("batch", ["n", 1, 3])
def test_the_model_gets_rgb_on_imagenets_scale(session, tmp_path, folder, model, batch):
    mix = tiny_model(model["model"], batch)
    picture(folder / "red.png", RED)
    session.add(folder, **model)
    scaled = (np.array(RED) / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    expected = scaled.repeat(2) @ mix
    np.testing.assert_allclose(
        stored_features(session)[-1], expected / np.linalg.norm(expected), atol=1e-3
    )
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"


def test_later_imports_follow_the_first(session, tmp_path, folder, model):
    session.add(folder, join=True, **model)
    assert session.add(picture(tmp_path / "red.png", RED)).added == 1
    assert stored_features(session).shape == (8, 8 + descriptor.KIND.width)
    moved = model["model"].rename(tmp_path / "moved.onnx")
    with pytest.raises(ReidError, match="give the option model"):
        session.add(folder)
    session.add(folder, model=moved)
    assert session.add(folder).known == 7


def test_two_models_are_never_mixed(session, tmp_path, folder, model):
    session.add(folder, **model)
    tiny_model(tmp_path / "other.onnx", seed=1)
    with pytest.raises(ReidError, match="cannot be mixed"):
        session.add(folder, model=tmp_path / "other.onnx")
    with pytest.raises(ReidError, match="cannot be mixed"):
        session.add_features(np.ones((1, 8)))
    assert session.add(folder).known == 7


def test_collapse_under_a_wrong_preset_is_caught(session, folder, model):
    tiny_model(model["model"], normalises=True)
    with pytest.raises(ReidError, match="collapse under the preset torchreid"):
        session.add(folder, **model)
    assert session.add(folder, model=model["model"], preset="fast-reid").added == 7


def test_raw_pixels_for_a_model_that_wants_them_scaled_are_caught(session, folder, model):
    with pytest.raises(ReidError, match="collapse"):
        session.add(folder, model=model["model"], preset="fast-reid")


def test_a_model_needs_a_preset_and_to_be_a_model(session, tmp_path, folder, model):
    with pytest.raises(ReidError, match="preset"):
        session.add(folder, model=model["model"])
    with pytest.raises(ReidError, match="not an ONNX model"):
        session.add(folder, model=write(tmp_path / "x.onnx", "text"), preset="dinov2")


def test_importing_opens_no_connection(session, folder, model, monkeypatch):
    attempts = []
    monkeypatch.setattr(socket.socket, "connect", lambda _, address: attempts.append(address))
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, *_: attempts.append(host))
    assert session.add(folder, **model).added == 7
    assert attempts == []


def test_the_workers_open_no_connection_either(session, folder, model, monkeypatch, tmp_path):
    # Workers get this process's import path, so each runs the hook as it starts.
    hook = """
        import pathlib, sys
        log = pathlib.Path(__file__).with_name("events").open("a", buffering=1)
        print("started", file=log)
        watched = ("socket.connect", "socket.getaddrinfo")
        sys.addaudithook(lambda event, _: event in watched and print(event, file=log))
    """
    write(tmp_path / "hook" / "sitecustomize.py", dedent(hook))
    monkeypatch.syspath_prepend(tmp_path / "hook")
    close_idle()
    assert session.add(folder, **model).added == 7
    close_idle()
    assert set((tmp_path / "hook" / "events").read_text().split()) == {"started"}


def test_a_downloaded_model_is_used_by_name(run, hub, tmp_path, folder):
    command = "import", tmp_path / "new.reid", folder, "--model", "youtu"
    assert "models get youtu" in run(*command).stderr
    assert run("models", "get", "youtu").exit_code == 0
    listed = json.loads(run("models", "list", "--json").stdout)["models"]
    assert [model["name"] for model in listed if model["downloaded"]] == ["youtu"]
    assert "Added 7 items" in run(*command).stdout


def test_without_a_network_get_says_what_to_copy_where(run, hub):
    hub.error = ConnectionError("No route")
    result = run("models", "get", "youtu")
    assert result.exit_code == 1
    assert "(No route); fetch person_reid_youtu_2021nov.onnx" in result.stderr


def test_a_file_carried_over_needs_no_network(run, hub, model, folder, tmp_path):
    hub.error = ConnectionError("No route")
    assert run("models", "get", "youtu", "--file", model["model"]).exit_code == 0
    assert "Added 7" in run("import", tmp_path / "new.reid", folder, "--model", "youtu").stdout


def test_other_weights_than_the_pinned_ones_are_refused(run, hub):
    assert "SHA-256 differs" in run("models", "get", "dinov2").stderr
    assert hub.revision == "ed25f3a31f01632728cabb09d1542f84ab7b0056"
    assert list(downloads.PUBLISHED["dinov2"].folder.iterdir()) == []


def test_a_cancelled_download_leaves_nothing(hub):
    def cancel(*_):
        raise Cancelled

    with pytest.raises(Cancelled):
        downloads.get_model("youtu", progress=cancel)
    assert list(downloads.PUBLISHED["youtu"].folder.iterdir()) == []
