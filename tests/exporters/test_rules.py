"""What holds for every format."""

import json

import h5py
import pytest

from reid_desktop import ReidError, Session
from reid_desktop.domain.errors import Cancelled

FORMATS = ["report", "csv", "folders", "market", "log", "session"]


@pytest.mark.parametrize("format", FORMATS)
def test_parents_are_made_and_nothing_is_replaced_unasked(case, tmp_path, format):
    out = tmp_path / "new" / "deeper" / "out"
    case.export(out, format=format)
    before = {path: path.stat().st_mtime_ns for path in out.parent.rglob("*")}
    with pytest.raises(ReidError, match="out already exists"):
        case.export(out, format=format)
    assert {path: path.stat().st_mtime_ns for path in out.parent.rglob("*")} == before


@pytest.mark.parametrize("format", FORMATS)
def test_a_cancel_at_the_last_moment_leaves_nothing(case, tmp_path, format):
    def progress(stage, done, total):
        if stage == "Finishing":
            raise Cancelled

    with pytest.raises(Cancelled):
        case.export(tmp_path / "exports" / "out", format, progress=progress)
    assert list((tmp_path / "exports").iterdir()) == []


def test_a_file_that_appears_meanwhile_is_kept(case, tmp_path):
    out = tmp_path / "out.csv"
    with pytest.raises(ReidError, match="already exists"):
        case.export(out, progress=lambda *_: out.write_text("mine"))
    assert out.read_text() == "mine"


def test_overwrite_replaces_a_file_but_no_folder_original_or_part_of_the_session(case, photos):
    (photos / "old.csv").write_text("old")
    case.export(photos / "old.csv", overwrite=True)
    assert "Ann" in (photos / "old.csv").read_text(encoding="utf-8")
    for path, format in (photos, "folders"), (photos / "a1.jpg", "csv"):
        with pytest.raises(ReidError, match="already exists"):
            case.export(path, format, overwrite=True)
    with pytest.raises(ReidError, match="part of the session"):
        case.export(case.path / "session.h5", overwrite=True)
    assert case.verify().problems == []


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("out", {}, "needs a format; choose one of report, csv"),
        ("out", {"format": "xlsx"}, "no format called 'xlsx'"),
        ("out.h5", {"identities": ["Ann"]}, "session has no option identities"),
        ("out.csv", {"identities": ["Eve"]}, "no identity or item called 'Eve'"),
        ("out.csv", {"identities": []}, "No identity is chosen"),
        ("out", {"format": "mot"}, "a frame number and a box"),
        ("out", {"format": "market", "test_share": 0}, "above 0"),
        ("photos/a1.jpg/out.csv", {}, "Cannot write"),
    ],
)
def test_what_cannot_be_done_is_said_plainly(case, tmp_path, name, options, message):
    with pytest.raises(ReidError, match=message):
        case.export(tmp_path / name, **options)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["case.reid", "photos"]


def test_without_images_tables_and_reports_work_and_folders_are_refused(people, tmp_path):
    people.judge("p01c0", "p01c1", "match")
    for format in "csv", "log", "report", "session":
        assert people.export(tmp_path / format, format).path.exists()
    for format in "folders", "market":
        with pytest.raises(ReidError, match="None of these items has an image"):
            people.export(tmp_path / format, format)


def test_a_session_file_is_plain_hdf5_and_comes_back_the_same(case, tmp_path):
    case.judge("a1.jpg", "b1.jpg", "strong-negative")
    case.export(tmp_path / "case.h5")
    with h5py.File(tmp_path / "case.h5") as file:
        assert list(file["items/identity_name"].asstr()) == [*["Ann"] * 3, "Bob", "Bob", ""]
    with Session.create(tmp_path / "copy.reid") as copy:
        copy.add(tmp_path / "case.h5")
        assert copy.identities() == case.identities()
        assert copy.verdicts() == case.verdicts()
        assert copy.rank("c1.jpg") == case.rank("c1.jpg")


def test_the_command_exports_a_session_that_is_open_elsewhere(case, run, table, tmp_path):
    out = tmp_path / "bob.csv"
    result = run("export", case.path, out, "--identity", "Bob", "--json")
    assert json.loads(result.stdout)["summary"] == "2 sightings of 1 identity"
    assert [row["key"] for row in table(out)] == ["b1.jpg", "b2.jpg"]
    refused = run("export", case.path, out)
    assert refused.exit_code == 1
    assert "already exists" in refused.stderr
    assert run("export", case.path, out, "--overwrite", "--unidentified").exit_code == 0
    assert len(table(out)) == 6


def test_the_help_lists_every_format(run):
    from reid_desktop.workflow.export import FORMATS

    first_words = {
        line.split()[0] for line in run("export", "-h").stdout.split("\n") if line.strip()
    }
    assert first_words >= FORMATS.keys()
