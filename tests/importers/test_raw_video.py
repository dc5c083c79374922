"""From raw recordings to tracks, on synthetic footage of coloured blocks."""

import shutil
from datetime import datetime, timedelta

import numpy as np
import pytest
from PIL import Image

from reid_desktop import ReidError, Session
from reid_desktop.domain.errors import Cancelled
from reid_desktop.features.originals import load_original
from tests.importers.blocks import WALKS, block_detector, film, scene
from tests.importers.samples import BLUE, GREEN, RED, tile, tiny_model

START = datetime(2026, 4, 3, 14)


def colour_of(image):
    middle = np.asarray(image)[image.height // 2, image.width // 2]
    return min((RED, GREEN, BLUE), key=lambda colour: np.abs(middle - np.array(colour)).sum())


def tracks(session):
    """Each one's colour, first second and last second, in the order of their times."""
    found = []
    for keys in session.identities().values():
        items = [session.item(key) for key in keys]
        (colour,) = {colour_of(tile(session, key)) for key in keys}
        seconds = [item.timestamp + side for item in items for side in item.span]
        found.append((colour, min(seconds), max(seconds)))
    return sorted(found, key=lambda track: track[1])


def as_walked(walks):
    return [(c, pytest.approx(t, abs=0.35), pytest.approx(t + 6, abs=0.35)) for c, t, _ in walks]


@pytest.fixture(scope="module")
def door(tmp_path_factory):
    return film(tmp_path_factory.mktemp("cameras") / "Door_20260403_140000.mp4")


@pytest.fixture(scope="module")
def yolox(tmp_path_factory):
    return block_detector(tmp_path_factory.mktemp("model") / "blocks.onnx")


@pytest.mark.parametrize("kind", ["motion", "model"])
def test_each_passer_by_is_one_track_with_their_times(session, door, yolox, kind):
    report = session.add(door.parent, detector=yolox if kind == "model" else "motion")
    assert tracks(session) == as_walked(WALKS)
    assert report.added == 15
    assert any("Motion detection" in note for note in report.notes) == (kind == "motion")
    assert any("Starts guessed from names" in note for note in report.notes)
    for item in session.items():
        assert (item.camera, item.frame) == ("Door", round(item.timestamp * 10) + 1)
        assert item.time == START + timedelta(seconds=item.timestamp)
        assert colour_of(load_original(item)) == colour_of(tile(session, item.key))


def test_without_a_model_motion_is_used_and_nothing_is_fetched(session, door, hub):
    assert "Motion detection" in " ".join(session.add(door).notes)
    with pytest.raises(ReidError, match="models get yolox"):
        session.add(door, detector="yolox")
    assert hub.revision is None


def test_a_second_detector_adds_only_who_was_missed(session, tmp_path, yolox):
    path = film(tmp_path / "a.mp4", [*WALKS[:2], (GREEN, None, 96)])  # No motion shows the third.
    assert session.add(path, detector="motion").added == 10
    again = session.add(shutil.copy(path, tmp_path / "b.mp4"), detector="motion")
    assert (again.added, again.known) == (0, 10)
    assert session.add(path, detector=yolox).added == 5
    assert tracks(session) == [(GREEN, 0, pytest.approx(32, abs=0.35)), *as_walked(WALKS[:2])]


def test_an_erased_person_stays_out_whatever_the_detector(session, door, yolox):
    session.add(door, detector="motion")
    session.erase(key=session.items()[0].key)
    session.add(door, detector=yolox)
    assert tracks(session) == as_walked(WALKS[1:])
    session.add(door, detector=yolox, restore_erased=True)
    assert tracks(session) == as_walked(WALKS)


@pytest.mark.parametrize("second", [5, 27])
def test_a_cancelled_search_goes_on_where_it_was(session, tmp_path, door, yolox, second):
    def cancel(stage, done, total):
        if done >= second:
            raise Cancelled

    with pytest.raises(Cancelled):
        session.add(door, detector=yolox, progress=cancel)
    steps = []
    session.add(door, detector=yolox, progress=lambda stage, done, _: steps.append((stage, done)))
    with Session.create(tmp_path / "undisturbed.reid") as undisturbed:
        undisturbed.add(door, detector=yolox)
        assert session.items() == undisturbed.items()
    assert min(done for stage, done in steps if done and "Searching" in stage) > second - 15


def test_a_rotated_recording_gives_upright_crops(session, tmp_path):
    session.add(film(tmp_path / "a.mp4", rotation=90), detector="motion")
    assert tracks(session) == as_walked(WALKS)
    assert all(abs(item.box.height - 64) < 4 for item in session.items())


def test_pauses_and_damage_keep_the_times_right(session, tmp_path, yolox):
    walks = [(RED, 1, 40), (BLUE, 601, 40)]
    film(tmp_path / "in/a.mkv", walks, [*range(80), *range(6000, 6080)], lose=[73])
    (tmp_path / "in/b.mp4").write_bytes(b"no video" * 99)
    report = session.add(tmp_path / "in", detector=yolox, start=START)
    assert tracks(session) == as_walked(walks)
    assert [skipped.source for skipped in report.skipped] == ["b.mp4"]


def test_what_the_user_says_of_a_recording_counts_before_any_guess(session, tmp_path):
    for name, walk in zip("abc", WALKS, strict=True):
        film(tmp_path / f"in/{name}.mp4", [walk], creation_time="2026-04-03T12:00:00Z")
    given = {"a.mp4": {"camera": "Gate", "start": "2026-04-03 09:00"}, "c.mp4": {"start": None}}
    options = {"detector": "motion", "time_zone": "Europe/Berlin", "per_track": 1}
    session.add(tmp_path / "in", recordings=given, **options)
    assert [(item.camera, item.time and item.time.hour) for item in session.items()] == [
        ("Gate", 9),
        ("b", 14),
        ("c", None),
    ]
    with pytest.raises(ReidError, match=r"has no recording z\.mp4"):
        session.add(tmp_path / "in", recordings={"z.mp4": {}})


def test_each_recording_is_a_source_even_if_nobody_passes(session, tmp_path, door):
    film(tmp_path / "in/Yard_20260403_150000.mp4", [], range(40))
    shutil.copy(door, tmp_path / "in")
    assert "Nobody was found in Yard" in " ".join(
        session.add(tmp_path / "in", detector="motion").notes
    )
    listed = [(s.cameras, s.start_text, s.source.duration, s.tracks) for s in session.sources()]
    assert listed == [
        (["Door"], "2026-04-03 14:00:00 (guessed)", pytest.approx(32), 3),
        (["Yard"], "2026-04-03 15:00:00 (guessed)", pytest.approx(4), 0),
    ]
    session.correct_source(door.name, start="2026-04-03 16:00")
    assert {item.time.hour for item in session.items()} == {16}


def test_a_probe_from_any_frame_has_its_recordings_camera_and_time(session, door):
    session.add(door, detector="motion", camera="Gate", start="2026-04-03 09:00")
    session.add(door, at=15.04, box=(144, 8, 32, 64), role="probe")
    probe = session.items()[-1]
    assert (probe.camera, probe.time) == ("Gate", datetime(2026, 4, 3, 9, 0, 15))
    assert colour_of(load_original(probe)) == BLUE
    assert colour_of(tile(session, session.rank(probe.key)[0].key)) == BLUE
    with pytest.raises(ReidError, match="lasts only 32"):
        session.add(door, at=40)


def test_a_file_that_is_no_detector_is_refused(session, tmp_path, door):
    tiny_model(tmp_path / "describer.onnx")
    with pytest.raises(ReidError, match="not a YOLOX or DETR model"):
        session.add(door, detector=tmp_path / "describer.onnx")
    with pytest.raises(ReidError, match="yolox, detr, motion or an ONNX file"):
        session.add(door, detector="yolo")


def test_the_subject_says_which_classes_count(session, tmp_path, door):
    cars = block_detector(tmp_path / "cars.onnx", kind=2)
    assert session.add(door, detector=cars).added == 0
    assert session.add(door, detector=cars, subject="vehicles").added == 15


def test_a_cluster_finds_the_same_tracks(session, door, yolox):
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, **local) as cluster:
        session.add(door, detector=yolox, scheduler=cluster.scheduler_address)
    assert tracks(session) == as_walked(WALKS)


def test_whole_photos_are_boxed_once(session, tmp_path, yolox):
    (tmp_path / "card").mkdir()
    Image.fromarray(scene(4, [(RED, 3, 10), (BLUE, 0, 80)])).save(tmp_path / "card/two.png")
    Image.fromarray(scene(0, [])).save(tmp_path / "card/nobody.png")
    report = session.add(tmp_path / "card", detector=yolox)
    boxes = sorted(item.box for item in session.items())
    np.testing.assert_allclose(boxes, [(48, 10, 32, 64), (192, 80, 32, 64)], atol=4)
    assert report.skipped == [("nobody.png", "no people were found in it")]
    other = block_detector(tmp_path / "other.onnx", size=(36, 70))
    assert session.add(tmp_path / "card", detector=other).added == 0
    with pytest.raises(ReidError, match="Motion cannot be seen in photos"):
        session.add(tmp_path / "card", detector="motion")


def test_the_command_takes_recordings(run, tmp_path, door):
    row = "0:00:32\tDoor\t2026-04-03 14:00:00\tcamera, start"
    assert row in run("import", tmp_path / "a.reid", door.parent, "--preview").output
    given = ("--recording", door.name, "Gate", "")
    result = run("import", tmp_path / "a.reid", door.parent, "--detector", "motion", *given)
    assert "Added 15 items." in result.output
    with Session.open(tmp_path / "a.reid") as session:
        assert {(item.camera, item.time.hour) for item in session.items()} == {("Gate", 14)}


def test_colleagues_with_different_detectors_neither_fuse_tracks_nor_undo_an_erasure(
    session, tmp_path, yolox
):
    path = film(tmp_path / "a.mp4", [WALKS[0], (GREEN, None, 96), WALKS[1]], range(190))
    session.add(path, detector="motion")
    session.erase(key=session.items()[0].key)
    with Session.create(tmp_path / "colleague.reid") as colleague:
        colleague.add(path, detector=yolox, per_track=2)
    session.add(colleague.path)
    assert [colour for colour, *_ in tracks(session)] == [GREEN, BLUE, BLUE]


@pytest.mark.parametrize(
    ("start", "clocks"),
    [
        ("2026-03-29 01:59:50", ["01:59", "03:00", "03:00"]),
        ("2026-10-25 02:59:50", ["02:59", "02:00", "02:00"]),
    ],
)
def test_a_recording_runs_on_while_the_clocks_change(session, door, start, clocks):
    session.add(door, detector="motion", start=start, time_zone="Europe/Berlin")
    for _ in "imported", "corrected":
        firsts = [session.item(keys[0]) for keys in session.identities().values()]
        assert [f"{item.time:%H:%M}" for item in firsts] == clocks
        assert [f"{session.visits(item.key)[0].start:%H:%M}" for item in firsts] == clocks
        assert np.ptp(session.workspace.catalogue.times) < 32
        session.correct_source(door.name, start=start)
