"""What was imported can be corrected, and each correction is a decision like any other."""

import json
import shutil
import zipfile
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from reid_desktop import ReidError, Session
from tests.importers.samples import picture, pictures, stored_features, tiny_model, video, write

TABLE = """path,camera,time,identity,sex
0.jpg,gate,2026-03-04 10:00,Moon,f
1.jpg,gate,2026-03-04 11:00,Moon,f
2.jpg,gate,2026-03-04 12:00,Sun,m
3.jpg,door,,,
"""


@pytest.fixture
def table(session, tmp_path):
    path = write(pictures(tmp_path / "herd", 5) / "herd.csv", TABLE)
    assert "Items without a time: 1 of 4." in session.add(path).notes
    return path


@pytest.fixture
def filmed(session, tmp_path):
    for name, frames in ("north", 60), ("south", 61):
        video(tmp_path / f"site/{name}.mp4", frames)
        write(tmp_path / f"site/{name}.txt", "26,1,1,1,20,40\n51,1,1,1,20,40\n")
    session.add(tmp_path / "site")


def column(session, field):
    return [getattr(item, field) for item in session.items()]


def ranked(session, probe, **filters):
    return {candidate.key for candidate in session.rank(probe, **filters)}


def test_items_are_corrected_and_undo_takes_it_back(session, table):
    before = list(session.items())
    session.correct(["2.jpg"], camera="yard", time="2026-03-05 09:00", extra={"sex": "f", "n": 1})
    item = session.item("2.jpg")
    assert (item.camera, item.time) == ("yard", datetime(2026, 3, 5, 9))
    assert item.extra == {"sex": "f", "n": "1"}
    assert session.item("2.jpg", as_imported=True).camera == "gate"
    assert ranked(session, "3.jpg", cameras=["yard"]) == {"2.jpg"}
    assert ranked(session, "3.jpg", since="2026-03-05") == {"2.jpg"}
    assert session.history()[-1].detail == "camera: yard"
    session.undo()
    assert (session.items(), session.cameras()) == (before, ["gate", "door"])
    session.redo()
    session.correct("3.jpg", camera=None, role="probe")
    assert session.cameras() == ["gate", "yard"]
    assert "3.jpg" not in ranked(session, "0.jpg")
    with Session.open(session.path, read_only=True) as again:
        assert again.items() == session.items()


@pytest.mark.parametrize(
    "fields", [{"camra": "a"}, {"camera": "a", "time": "noon"}, {"role": ""}, {"side": "up"}]
)
def test_a_bad_correction_changes_nothing(session, table, fields):
    with pytest.raises(ReidError):
        session.correct("0.jpg", **fields)
    assert (session.item("0.jpg").camera, session.undo()) == ("gate", None)


def test_a_typed_time_takes_no_clock_offset(session, table):
    session.set_clock_offset("gate", 3600)
    session.correct("0.jpg", time="2026-03-04 15:00")
    assert [time.hour for time in column(session, "time")[:3]] == [15, 12, 13]
    assert session.time_range()[1] == datetime(2026, 3, 4, 15)


def test_each_recording_gets_its_own_start_and_camera_afterwards(session, filmed):
    assert [(s.name, s.items, s.tracks, s.untimed) for s in session.sources()] == [
        ("north", 2, 1, 2),
        ("south", 2, 1, 2),
    ]
    session.correct_source("south", start="2026-04-03 14:00", camera="Exit")
    assert [time and time.second for time in column(session, "time")] == [None, None, 1, 2]
    assert list(session.identities()) == ["north track 1", "Exit track 1"]
    session.correct_source("south", fps=5)
    assert session.time_range() == (datetime(2026, 4, 3, 14, 0, 5), datetime(2026, 4, 3, 14, 0, 10))
    assert (session.sources()[1].start, session.cameras()) == (
        datetime(2026, 4, 3, 14),
        ["north", "Exit"],
    )


def test_a_new_start_moves_the_times_of_a_table_along(session, table):
    for start in "2020-01-01 00:00", "2026-04-03 10:30":
        session.correct_source("herd.csv", start=start)
    moved = [datetime(2026, 4, 3, hour, 30) for hour in (10, 11, 12)]
    assert column(session, "time") == [*moved, None]
    assert ranked(session, "3.jpg", since="2026-04-03 12:00") == {"2.jpg"}


def test_a_source_out_of_the_search_gives_no_candidates_or_probes(session, table, tmp_path):
    session.add(pictures(tmp_path / "new", 7).joinpath("6.jpg"))
    session.add(tmp_path / "new/5.jpg")
    session.correct_source("herd.csv", searched=False)
    assert ranked(session, "6.jpg") == {"5.jpg"}
    assert (session.summary().probes, session.suggestions()) == (2, [])
    session.undo()
    assert len(ranked(session, "6.jpg")) == 4


def test_corrections_outlast_an_erasure_and_keep_no_trace_of_it(session, table, tmp_path):
    session.correct_source("herd.csv", camera="yard")
    session.correct(["0.jpg", "2.jpg"], extra={"seen with": "Moon and Sun"})
    session.erase("Moon")
    assert column(session, "camera") == ["yard", "yard"]
    assert session.item("2.jpg").extra["seen with"] == "erased-1 and Sun"
    assert not any(b"Moon" in f.read_bytes() for f in session.path.rglob("*") if f.is_file())


def test_an_exported_session_has_the_corrections_but_no_place(session, table, tmp_path):
    session.correct("0.jpg", camera="yard", extra={"latitude": "-1.2921"})
    session.export(out := tmp_path / "out.h5")
    with Session.open(out, read_only=True) as copy:
        assert (copy.item("0.jpg").camera, copy.sources()[0].name) == ("yard", "herd.csv")
    assert b"1.2921" not in out.read_bytes()
    assert str(tmp_path).encode() not in out.read_bytes()


def test_corrections_merge_and_rival_ones_wait(session, table, tmp_path):
    session.correct("3.jpg", camera="known to both")
    with Session.open(shutil.copytree(session.path, tmp_path / "b.reid")) as theirs:
        theirs.correct(["0.jpg", "1.jpg", "3.jpg"], camera="yard")
        theirs.correct_source("herd.csv", searched=False)
    session.correct("1.jpg", camera="roof")
    assert session.merge(theirs).disagreements == 1
    assert column(session, "camera") == ["yard", "roof", "gate", "yard"]
    assert not session.sources()[0].source.searched
    assert session.merge(theirs).decisions == 0
    (dispute,) = session.disagreements()
    assert dispute.reason == "Here it was corrected to roof."
    session.settle(dispute, accept=True)
    assert session.item("1.jpg").camera == "yard"


def test_a_correction_that_the_colleague_undid_goes_with_the_next_merge(session, table, tmp_path):
    copy = shutil.copytree(session.path, tmp_path / "b.reid")
    session.correct("1.jpg", camera="roof")
    with Session.open(copy) as theirs:
        theirs.correct(["0.jpg", "1.jpg"], camera="yard")
        session.merge(theirs)
        assert (session.item("0.jpg").camera, len(session.disagreements())) == ("yard", 1)
        theirs.undo()
    session.merge(copy)
    assert (column(session, "camera")[:2], session.disagreements()) == (["gate", "roof"], [])
    assert session.merge(copy).decisions == 0
    session.undo()
    assert session.item("0.jpg").camera == "yard"


def test_a_time_typed_in_another_zone_keeps_its_moment(session, table, tmp_path):
    with Session.open(shutil.copytree(session.path, tmp_path / "b.reid")) as theirs:
        theirs.time_zone = "America/Chicago"
        theirs.correct("3.jpg", time="2026-07-03 07:00")
    session.time_zone = "UTC"
    session.merge(theirs)
    assert session.item("3.jpg").time == datetime(2026, 7, 3, 12)


def test_a_changed_table_is_listed_and_applied_on_request(session, table):
    session.correct("0.jpg", camera="by hand")
    write(table, TABLE.replace("gate,2026-03-04 11:00,Moon,f", "door,2026-04-03 11:00,Sun,m"))
    assert list(map(str, session.add(table).differences)) == [
        "1.jpg: camera gate → door",
        "1.jpg: identity Moon → Sun",
        "1.jpg: time 2026-03-04 11:00:00 → 2026-04-03 11:00:00",
        "1.jpg: sex f → m",
    ]
    assert session.name_of("1.jpg") == "Moon"
    session.add(table, update=True)
    assert session.identities() == {"Moon": ["0.jpg"], "Sun": ["1.jpg", "2.jpg"]}
    assert column(session, "camera") == ["by hand", "door", "gate", "door"]
    assert session.add(table).differences == []
    session.undo()
    assert (session.name_of("1.jpg"), session.item("1.jpg").time.month) == ("Moon", 3)


@pytest.mark.parametrize(
    "names",
    [
        ["Sun", "Sun", "Moon", ""],
        ["Luna", "Luna", "Luna", "Sol"],
        ["", "", "", "Moon"],
        ["Star", "Moon", "Moon", "Star", "Star"],
    ],
)
def test_identities_become_those_of_the_changed_table(session, table, names):
    write(table, "path,identity\n" + "".join(f"{n}.jpg,{name}\n" for n, name in enumerate(names)))
    session.add(table, update=True)
    assert [session.name_of(key) or "" for key in column(session, "key")] == names
    assert session.verify().problems == []


def test_a_verdict_is_not_overruled_by_a_table(session, table):
    session.judge("3.jpg", "2.jpg", "strong-negative")
    notes = session.add(write(table, "path,identity\n3.jpg,Sun\n"), update=True).notes
    assert "judged different" in notes[-1]
    assert session.confirmed("3.jpg") == ["3.jpg"]


def test_the_commands(run, tmp_path):
    case, table = tmp_path / "new.reid", write(pictures(tmp_path, 4) / "herd.csv", TABLE)
    run("import", case, table)
    write(table, TABLE.replace("3.jpg,door", "3.jpg,roof"))
    assert (
        "3.jpg: camera door → roof\nTo apply them, add --update"
        in run("import", case, table).stdout
    )
    run("import", case, table, "--update")
    run("import", case, picture(tmp_path / "still.png", 9))
    run("correct", case, "still.png", "--camera", "phone", "--time", "2026-03-04 09:00")
    run("sources", case, "herd.csv", "--no-search")
    assert "out of the search" in run("undo", case).stdout
    listed = json.loads(run("sources", case, "--json").stdout)
    assert [(one["cameras"], one["start"]) for one in listed] == [
        (["gate", "roof"], "2026-03-04T10:00:00"),
        (["phone"], "2026-03-04T09:00:00"),
    ]


def test_an_extra_column_filters_as_corrected(session, table):
    assert ranked(session, "3.jpg", extra={"sex": "m"}) == {"2.jpg"}
    session.correct("2.jpg", extra={"sex": "?"})
    assert ranked(session, "3.jpg", extra={"sex": "m"}) == set()
    assert len(ranked(session, "3.jpg", extra={"sex": ["f", "?"]})) == 2
    with pytest.raises(ReidError, match="column called 'age'"):
        session.rank("3.jpg", extra={"age": 1})


def test_a_session_is_described_again_with_every_decision_kept(session, table, filmed, tmp_path):
    tiny_model(model := tmp_path / "tiny.onnx")
    session.judge("3.jpg", "2.jpg", "match")
    session.correct("0.jpg", camera="yard")
    before = session.verdicts(), session.identities(), list(session.items())
    session.describe_again(model, preset="torchreid")
    assert (session.verdicts(), session.identities(), list(session.items())) == before
    with Session.create(tmp_path / "fresh.reid") as fresh:
        for source in table, tmp_path / "site":
            fresh.add(source, model=model, preset="torchreid")
        assert np.allclose(stored_features(session), stored_features(fresh), atol=1e-3)
    assert session.add(table.with_name("4.jpg")).added == 1
    assert session.undo().what == "correct"
    assert session.verify().problems == []


def test_describing_again_needs_the_originals_or_leave_to_use_tiles(session, table, tmp_path):
    tiny_model(model := tmp_path / "tiny.onnx")
    picture(table.with_name("1.jpg"), 99)
    table.with_name("2.jpg").unlink()
    files = sorted(session.path.rglob("*"))
    with pytest.raises(ReidError, match=r"1\.jpg: it has changed.*use_tiles"):
        session.describe_again(model, preset="torchreid")
    assert sorted(session.path.rglob("*")) == files
    session.describe_again(model, preset="torchreid", use_tiles=True)
    assert stored_features(session).shape == (4, 8)


NOON = datetime(2026, 7, 3, 12)
cameras, hours = st.sampled_from(["gate", "yard", None]), st.integers(-3, 3)
moves = st.one_of(
    st.tuples(st.just("camera"), st.integers(0, 2), cameras),
    st.tuples(st.just("time"), st.integers(0, 2), hours),
    st.tuples(st.just("all cameras"), st.none(), cameras),
    st.tuples(st.just("undo"), st.none(), st.none()),
)


@settings(max_examples=15, phases=[Phase.generate])
@given(st.lists(moves, max_size=8), hours)
def test_corrections_agree_with_a_plain_model(tmp_path_factory, moves, offset):
    with Session.create(tmp_path_factory.mktemp("case") / "a.reid") as session:
        times = [NOON, "2026-07-03T10:00Z", None]
        session.add_features(np.eye(3), cameras=["gate", "door", None], times=times)
        session.time_zone = "Europe/Berlin"
        session.set_clock_offset("gate", 3600 * offset)
        standing = []
        for what, row, value in moves:
            standing = standing[:-1] if what == "undo" else [*standing, ((what, row), value)]
            if what == "undo":
                session.undo()
            elif what == "all cameras":
                session.correct_source(session.sources()[0].name, camera=value)
            else:
                typed = NOON + timedelta(hours=value) if what == "time" else value
                session.correct(str(row), **{what: typed})
        said, catalogue = dict(standing), session.workspace.catalogue
        for row, (camera, hour) in enumerate([("gate", 12), ("door", 12), (None, None)]):
            camera = said.get(("camera", row), said.get(("all cameras", None), camera))
            hour = hour and hour + offset * (camera == "gate")
            hour = 12 + said["time", row] if ("time", row) in said else hour
            item, (codes, names) = session.item(str(row)), catalogue.cameras
            assert (item.camera, item.time and item.time.hour) == (camera, hour)
            assert [*names, None][codes[row]] == camera
            assert hour == (None if not item.time else catalogue.time_at(catalogue.times[row]).hour)


def test_a_format_1_session_has_a_source_for_each_camera(tmp_path):
    with zipfile.ZipFile(Path(__file__).parents[1] / "storage/format-1.zip") as archive:
        archive.extractall(tmp_path)
    with Session.open(next(tmp_path.rglob("session.h5")).parent) as session:
        first, *others = session.sources()
        assert sorted(one.cameras for one in [first, *others]) == sorted(
            [c] for c in session.cameras()
        )
        session.correct_source(first.name, camera="mended")
        assert column(session, "camera").count("mended") == first.items
