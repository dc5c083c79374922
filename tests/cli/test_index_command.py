import json

import numpy as np
import pytest

from reid_desktop import Session
from tests.crowds import crowd


@pytest.fixture
def path(people):
    people.export(people.path.with_suffix(".h5"), format="session")
    people.close()
    return people.path


def test_an_index_is_built_shown_and_removed(run, path, tmp_path):
    np.save(tmp_path / "old.npy", crowd(seed=1)["features"])
    built = json.loads(run("index", path, "--source", tmp_path / "old.npy", "--json").stdout)
    assert (built["items"], built["bits"], built["source"]) == (60, 256, "old.npy")
    assert built["recall"] == built["curve"][-1][1] == 1

    with Session.open(path):
        shown = run("index", path, "--show").stdout
    assert "60 items, 256 bits" in shown
    assert "old.npy" in shown

    assert run("index", path, "--remove").exit_code == 0
    assert "has no index" in run("index", path, "--show").stderr


def test_an_exported_file_is_indexed_under_its_own_cameras(run, path):
    file = path.with_suffix(".h5")
    result = run("index", file, "--source-camera", "c1", "--bits", 32, "--method", "gth-h")
    assert "GTH-h" in result.stdout
    assert "camera c1" in result.stdout
    assert path.with_suffix(".index.h5").exists()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--bits", 8], "16<=x<=256"),
        (["--source", "gone.npy"], "gone.npy"),
        (["--source-camera", "c1", "--remove"], "only one of"),
    ],
)
def test_a_failure_names_its_cause(run, path, options, cause):
    result = run("index", path, *options)
    assert result.exit_code
    assert cause in result.stderr
