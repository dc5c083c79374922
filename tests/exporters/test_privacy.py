"""What must not leave a session unless it is asked for."""

import io
import os
import shutil
import subprocess
import sys
from base64 import b64decode
from pathlib import Path

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, PngImagePlugin

from reid_desktop import ReidError, Session
from reid_desktop.domain.log import Screen, Step
from reid_desktop.exporters import sensitive
from reid_desktop.exporters.metadata import without_metadata
from reid_desktop.exporters.redaction import Redaction
from reid_desktop.storage.array_file import ArrayFile, write_arrays
from reid_desktop.workflow.importing.importing import ProbeImportJob
from tests.crowds import crowd

SECRETS = b"Ranger", b"24.9837", b"31.5839", b"Waterhole", b"jane"
OUTPUTS = {
    "out.html": "report",
    "out.csv": "csv",
    "folders": "folders",
    "market": "market",
    "log.csv": "log",
    "out.h5": "session",
    "proposals.csv": "proposals",
    "model.h5": "model",
}


def telling_image(seed, format, **options):
    """A picture whose file names the ranger in every way that its format has."""
    cells = np.random.default_rng(seed).integers(0, 256, (8, 4, 3), np.uint8)
    exif, text, file = Image.Exif(), PngImagePlugin.PngInfo(), io.BytesIO()
    exif[ExifTags.Base.Artist] = "Ranger"
    exif[ExifTags.IFD.GPSInfo] = {1: "S", 2: (24.0, 59.0, 1.0)}
    text.add_text("Author", "Ranger")
    said = {"exif": exif.tobytes(), "pnginfo": text, "comment": b"Ranger", "xmp": b"<x>Ranger</x>"}
    Image.fromarray(cells).resize((64, 128)).save(file, format, **said, **options)
    return file.getvalue() + b"Ranger's trailer"


@pytest.fixture
def reserve(tmp_path):
    """Photos of four formats in two folders, listed by absolute path, with where each was taken."""
    folder, rows = tmp_path / "jane" / "reserve", []
    for number, format in enumerate(["jpeg", "png", "webp", "tiff", "jpeg", "jpeg"]):
        path = folder / f"day{number % 2}" / f"{number // 2}.{format}"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(telling_image(number, format))
        rows.append(f"{path},c{number % 2},-24.9837,31.5839,Waterhole,female,{path}\n")
    (folder / "all.csv").write_text("path,camera,decimalLatitude,E1,Site,sex,raw\n" + "".join(rows))
    return folder


@pytest.fixture
def rhinos(session, reserve):
    session.add(reserve / "all.csv")
    keys = [item.key for item in session.items()]
    session.judge(keys[0], keys[1:4], "match")
    session.rename(keys[0], "Thandi")
    session.correct(keys[2], extra={"Site": "Waterhole 2", "E1": "31.5839"})
    session.set_note(keys[0], f"Calf at -24.9837, 31.5839, see {reserve}/calf.txt")
    return session


def content(path):
    return b"".join(file.read_bytes() for file in [path, *path.rglob("*")] if file.is_file())


@pytest.mark.parametrize("name", OUTPUTS)
def test_no_format_gives_away_a_place_a_camera_or_a_path(rhinos, tmp_path, name):
    report = rhinos.export(tmp_path / name, OUTPUTS[name])
    written = content(report.path)
    assert [secret for secret in (*SECRETS, os.fsencode(tmp_path)) if secret in written] == []
    assert any(note.startswith("Left out") for note in report.notes)


def test_what_is_left_out_is_named_and_the_rest_stays(rhinos, table, tmp_path):
    report = rhinos.export(tmp_path / "out", "folders")
    assert "metadata of 2 images" in str(report)
    assert "columns decimalLatitude, E1, Site;" in str(report)
    row = table(report.path / "manifest.csv")[1]
    assert (row["source_path"], row["sex"], row["raw"]) == (
        str(Path("day1/0.png")),
        "female",
        "0.png",
    )
    assert row["identity_note"] == "Calf at [location], see calf.txt"


def test_asking_keeps_each(rhinos, reserve, run, table, tmp_path):
    run("export", rhinos.path, tmp_path / "a", "-f", "folders", "--keep-metadata")
    assert (tmp_path / "a/Thandi/0.jpg").read_bytes() == (reserve / "day0/0.jpeg").read_bytes()
    assert table(tmp_path / "a/manifest.csv")[0]["Site"] == "Waterhole"
    assert b"jane" not in content(tmp_path / "a")
    run("export", rhinos.path, tmp_path / "b.csv", "--keep-paths")
    assert table(tmp_path / "b.csv")[0]["path"] == str(reserve / "day0/0.jpeg")
    assert b"Waterhole" not in content(tmp_path / "b.csv")


@pytest.mark.parametrize("above", [0, 1, 2])
def test_a_session_file_still_relinks_and_merges(rhinos, reserve, tmp_path, above):
    rhinos.export(tmp_path / "out.h5")
    with Session.create(tmp_path / "colleague.reid") as colleague:
        colleague.add(tmp_path / "out.h5")
        assert colleague.relink([reserve, *reserve.parents][above]) == 6
        assert [i.path for i in colleague.items()] == [i.path for i in rhinos.items()]
        colleague.judge(colleague.items()[4].key, colleague.items()[5].key, "match")
        colleague.export(tmp_path / "back.h5")
    note = rhinos.note(rhinos.items()[0].key)
    merged = rhinos.merge(tmp_path / "back.h5")
    assert (merged.items, merged.disagreements) == (0, 0)
    assert len(rhinos.confirmed(rhinos.items()[4].key)) == 2
    assert rhinos.note(rhinos.items()[0].key) == note


def test_a_pasted_picture_takes_no_metadata_into_the_session_file(case, tmp_path):
    key = ProbeImportJob(case.workspace, telling_image(9, "png"), None, None).complete()
    with Session.open(case.export(tmp_path / "out.h5").path, read_only=True) as exported:
        assert b"Ranger" not in exported.item(key).pasted
        assert "Thumbnails" not in str(exported.export(tmp_path / "a", "folders", identities=[key]))
    assert case.merge(tmp_path / "out.h5").items == 0


def test_binary_data_in_the_log_is_not_taken_for_a_path(people):
    step = Step((), screen=Screen(0, (1,), ("looks",), b64decode("/abc/def")))
    assert list(Redaction(people.workspace.catalogue).events([step])) == [step]


def test_a_folder_that_was_relinked_to_is_not_named_either(case, photos, tmp_path):
    case.relink(photos.rename(tmp_path / "jane"))
    assert b"jane" not in content(case.export(tmp_path / "out.h5").path)


@given(st.booleans(), st.integers(0, 3), st.sampled_from(["jpeg", "png", "mpo"]))
def test_stripping_changes_no_pixel(progressive, restarts, format):
    second = (
        {"save_all": True, "append_images": [Image.new("RGB", (8, 8))]} if format == "mpo" else {}
    )
    data = telling_image(0, format, progressive=progressive, restart_marker_rows=restarts, **second)
    bare = without_metadata(data)
    assert b"Ranger" not in bare
    assert without_metadata(bare) == bare
    assert np.array_equal(Image.open(io.BytesIO(bare)), Image.open(io.BytesIO(data)))


@pytest.mark.parametrize(
    "text",
    [
        "-24.9837, 31.5839",
        "24.983S 31.583E",
        "POINT(31.5839 -24.9837)",
        "lat=-24.9837&lon=31.5839",
        "24°59'1.3\"S 31°35'2\"E",
        "S 24° 59.02' E 31° 35.03'",
        "24 deg 59' 1.00\" S",
        "-24.98+031.58/",
        "36J 357123 7236123",
    ],
)
def test_coordinates_are_found_however_they_are_spelled(text):
    assert not any(map(str.isdigit, sensitive.without_coordinates(text)))


@pytest.mark.parametrize(
    "text", ["2026-03-01 10:00:30.123", "1/2 and/or 3/4", "21.5°C", "https://a.org/b/c", "v1.2.3"]
)
def test_other_text_is_left_alone(text):
    assert sensitive.without_folders(sensitive.without_coordinates(text)) == text


@pytest.mark.parametrize("unit", [" ", "lon", "1,", "°1", "/"])
def test_a_long_cell_that_nearly_holds_coordinates_is_got_through(unit):
    text = "1.111" + unit * 100_000
    assert sensitive.without_folders(sensitive.without_coordinates(text)) == text


def test_columns_are_told_by_their_words():
    told = "LAT", "gps_x", "Encounter.decimalLongitude", "UTM E", "SerialNumber", "locationName"
    assert all(map(sensitive.is_sensitive_column, told))
    assert not any(map(sensitive.is_sensitive_column, ["plate", "salon", "lateral", "age", "side"]))


def rows_of_items(path, count):
    with h5py.File(path) as file:
        names = []
        file.visit(names.append)
        learned = (name for name in names if not name.startswith(("items", "space/vectors")))
        return [name for name in learned if getattr(file[name], "shape", ())[:1] == (count,)]


def test_a_model_holds_no_row_for_an_item(session, tmp_path):
    session.add_features(**crowd(people=70))
    for person in range(20):
        session.judge(f"p{person:02}c0", f"p{person:02}c1", "match")
    session.train()
    session.export(tmp_path / "model.h5", "model")
    assert rows_of_items(tmp_path / "model.h5", 210) == []

    with Session.create(tmp_path / "next.reid", model=tmp_path / "model.h5") as started:
        started.add_features(**crowd(seed=1))
        assert started.rank("p00c0", automatic=True)


def test_a_session_takes_no_such_row_from_a_model_of_format_1(tmp_path):
    shutil.unpack_archive(Path(__file__).parents[1] / "storage/format-1-kinds.zip", tmp_path)
    older = dict(ArrayFile(tmp_path / "model.h5"))
    older["space/landmarks"] = np.ones((210, 16), np.float32)  # As a larger session gave.
    write_arrays(tmp_path / "older.h5", older)
    with h5py.File(tmp_path / "older.h5", "r+") as file:
        file.attrs["reid_format"] = 1
    assert rows_of_items(tmp_path / "older.h5", 210)
    Session.create(tmp_path / "next.reid", model=tmp_path / "older.h5").close()
    assert rows_of_items(tmp_path / "next.reid" / "session.h5", 210) == []


KILLED_EXPORT = """
import os, sys
from reid_desktop import Session
def progress(stage, done, total):
    if stage == "Finishing":
        os._exit(9)
Session.open(sys.argv[1], read_only=True).export(sys.argv[2], "folders", progress=progress)
"""


@pytest.fixture
def share(case, tmp_path):
    """A folder in which another process died while it exported."""
    subprocess.run([sys.executable, "-c", KILLED_EXPORT, case.path, tmp_path / "share" / "out"])
    assert len(list((tmp_path / "share").rglob("*.jpg"))) == 5
    return tmp_path / "share"


def test_any_later_export_to_that_folder_clears_a_dead_draft(share, tmp_path):
    with Session.create(tmp_path / "other.reid") as other:
        other.add_features(**crowd())
        other.export(share / "log.csv", "log")
    assert [path.name for path in share.iterdir()] == ["log.csv"]


def test_an_erase_clears_a_dead_draft(case, share):
    case.erase("Ann")
    assert list(share.iterdir()) == []


def test_a_running_export_survives_another_but_not_an_erase(case, tmp_path):
    def at_the_end(act):
        return lambda stage, *_: stage == "Finishing" and act()

    share = tmp_path / "share"
    with Session.open(case.path, read_only=True) as reader:
        reader.export(share / "a.csv", progress=at_the_end(lambda: case.export(share / "b.csv")))
        with pytest.raises(ReidError, match="was erased"):
            reader.export(share / "c.csv", progress=at_the_end(lambda: case.erase("Ann")))
    assert sorted(path.name for path in share.iterdir()) == ["a.csv", "b.csv"]


@pytest.fixture
def telling_labels(session, tmp_path):
    """Cameras, sequences and encounters that are named by their folders or their coordinates."""
    home, rows = tmp_path / "jane", []
    for n, camera in enumerate([home / "north", "-24.9837, 31.5839"] * 2):
        (tmp_path / f"{n}.png").write_bytes(telling_image(n, "png"))
        met = f"{home}/pool" * (n % 2)
        rows.append(f'{n}.png,"{camera}",{home}/film,{n % 2},{n},{met},2026-01-01 10:0{n}\n')
    (tmp_path / "all.csv").write_text(
        "path,camera,sequence,track,frame,encounter,time\n" + "".join(rows)
    )
    session.add(tmp_path / "all.csv")
    session.set_clock_offset(str(home / "north"), 3600)
    session.correct("3.png", camera="-24.9837, 31.7001")
    session.rank("0.png", cameras=session.cameras())
    session.judge("0.png", "1.png", "match")
    return session


def test_labels_give_away_no_place_or_path_and_stay_apart(telling_labels, table, tmp_path):
    outputs = {"r.html": "report", "k.html": "catalogue", "v.csv": "visits", "s.h5": "session"}
    for name, format in (outputs | {"s.csv": "csv", "captures": "captures"}).items():
        options = {"occasions": "day"} if format == "captures" else {}
        report = telling_labels.export(tmp_path / "out" / name, format, **options)
        assert "coordinates" in str(report)
    assert [secret for secret in SECRETS if secret in content(tmp_path / "out")] == []
    rows = table(tmp_path / "out" / "s.csv")
    assert [(row["camera"].split("/")[-1], row["time"][11:16]) for row in rows] == [
        ("place 1", "10:01"),
        ("place 2", "10:03"),
        ("north", "11:00"),
        ("north", "11:02"),
    ]
    with Session.open(tmp_path / "out" / "s.h5", read_only=True) as copy:
        assert [item.time for item in copy.items()] == [
            item.time for item in telling_labels.items()
        ]
        assert (copy.identities(), len(copy.cameras())) == (telling_labels.identities(), 3)
    telling_labels.export(tmp_path / "all kept.csv", keep_metadata=True, keep_paths=True)
    kept = {row["camera"].lstrip("'") for row in table(tmp_path / "all kept.csv")}
    assert kept == set(telling_labels.cameras())


def test_a_track_is_chosen_by_its_name_though_that_holds_a_path(telling_labels, tmp_path):
    telling_labels.undo()
    name = telling_labels.name_of("0.png")
    assert "2 sightings" in telling_labels.export(tmp_path / "s.csv", identities=[name]).summary
