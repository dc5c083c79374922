import json
import subprocess
import sys

import pytest

from reid_desktop import Session
from reid_desktop.cli import main


@pytest.mark.parametrize("command", main.commands)
def test_every_command_has_help(run, command):
    assert run(command, "--help").stdout.startswith(f"Usage: reid-desktop {command}")


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "reid_desktop", "--help"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert [name for name in ("numpy", "PySide6", "h5py") if name in imports] == []


def test_info_and_rank_work_beside_a_writer(people, run):
    people.judge("p00c0", "p00c1", "match")
    facts = json.loads(run("info", people.path, "--json").stdout)
    assert (facts["items"], facts["verdicts"], facts["identities"]) == (60, 1, 1)
    assert "c0, c1, c2" in run("info", people.path).stdout
    page = json.loads(run("rank", people.path, "p00c0", "--camera", "c2", "--json").stdout)
    assert [row["key"] for row in page] == [c.key for c in people.rank("p00c0", cameras=["c2"])]


def test_a_failure_is_one_sentence_and_a_non_zero_exit(run, tmp_path):
    result = run("info", tmp_path / "absent.reid")
    assert (result.exit_code, result.stdout) == (1, "")
    assert result.stderr == f"Error: {tmp_path / 'absent.reid'} does not exist.\n"


def test_erase_asks_first(people, run):
    people.judge("p00c0", "p00c1", "match")
    people.close()
    assert run("erase", people.path, "ID-0001", input="n\n").exit_code == 1
    assert run("erase", people.path, "ID-0001", "--yes").stdout == "Erased 2 items.\n"
    assert "is whole" in run("verify", people.path).stdout


def test_merge_lists_disagreements(people, run, tmp_path):
    with Session.create(tmp_path / "theirs.reid", operator="second") as theirs:
        theirs.add(people.path)
        theirs.judge("p00c0", "p00c1", "look-alike")
    people.judge("p00c0", "p00c1", "match")
    people.close()
    assert "second says look-alike p00c0 p00c1" in run("merge", people.path, theirs.path).stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["correct", "p00c0", "--camera", "caf\udce9"], "not valid Unicode"),
        (["import", "a.mp4", "--fps", "1e-9"], "fps must be"),
        (["simulate", "--no-match", "nan"], "from 0 to 1"),
        (["index", "--source", "x" * 300], "x" * 300),
    ],
)
def test_odd_input_gets_a_sentence_and_changes_nothing(people, run, arguments, cause):
    people.close()
    result = run(arguments[0], people.path, *arguments[1:])
    assert (result.exit_code, cause in result.stderr) == (1, True)
    with Session.open(people.path) as session:
        assert session.history() == []
