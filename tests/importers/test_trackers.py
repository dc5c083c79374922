from datetime import datetime

import numpy as np
import pytest

from reid_desktop import ReidError
from reid_desktop.features.originals import load_original
from tests.importers.samples import frame_colour, looks_like, picture, tile, video, write


def frames(folder, numbers):
    for number in numbers:
        picture(folder / f"{number}.png", frame_colour(number), size=(64, 48))
    return folder


def rows(*boxes):
    return "".join(f"{frame},{track},{track},1,20,40,-1,-1,-1,-1\n" for frame, track in boxes)


def cut_from_own_frames(session):
    return all(looks_like(tile(session, i.key), frame_colour(i.frame)) for i in session.items())


@pytest.fixture
def add(session, tmp_path):
    frames(tmp_path / "img1", [1, 2, 10])
    return lambda text, name="north.txt", **options: session.add(
        write(tmp_path / name, text), **options
    )


@pytest.mark.parametrize("delimiter", [",", " ", ", ", "\t", ";"])
def test_each_box_is_cut_from_its_own_frame(session, add, delimiter):
    add(rows((10, 10), (1, 1), (2, 7)).replace(",", delimiter))
    assert [(i.frame, i.track, i.box.x) for i in session.items()] == [
        (1, "1", 0),
        (2, "7", 6),
        (10, "10", 9),
    ]
    assert cut_from_own_frames(session)


def test_boxes_are_clipped_and_empty_ones_reported(session, add):
    report = add("1,1,-5,10,20,40\n1,2,5,5,0,40\n")
    assert [item.box for item in session.items()] == [(0, 9, 14, 39)]
    assert report.skipped == [("north.txt, line 2", "the box has no area (width 0, height 40)")]


def test_one_id_twice_in_a_frame_and_missing_frames_are_reported(add):
    report = add(rows((1, 1), (1, 1), (2, 1), (5, 1)))
    assert report.added == 1
    assert "track 1 appears more than once in frame 1" in report.skipped[0].reason
    assert "no image for frame 5" in report.skipped[-1].reason


def test_one_id_on_two_cameras_is_two_tracks(session, tmp_path):
    folder = tmp_path / "site"
    for camera, numbers in ("north", [1, 2]), ("south", [3, 4]):
        frames(folder / camera, numbers)
        write(folder / f"{camera}.txt", rows(*((number, 1) for number in numbers)))
    session.add(folder)
    assert {name: len(keys) for name, keys in session.identities().items()} == {
        "north track 1": 2,
        "south track 1": 2,
    }


def test_ground_truth_keeps_only_pedestrians(session, tmp_path):
    folder = tmp_path / "seq"
    frames(folder / "stills", [1, 11])
    write(folder / "seqinfo.ini", "[Sequence]\nname=Gate\nimDir=stills\nframeRate=5\n")
    write(folder / "gt/gt.txt", "11,1,1,1,9,9,1,1,1\n1,2,2,1,9,9,0,1,1\n1,3,3,1,9,9,1,3,1\n")
    session.add(folder, start=datetime(2026, 4, 3, 12))
    assert [(i.camera, i.track, i.time) for i in session.items()] == [
        ("Gate", "1", datetime(2026, 4, 3, 12, 0, 2))
    ]


def test_detections_have_no_track(session, add):
    add("1,-1,1,1,20,40,0.9\n1,-1,30,1,20,40,0.8\n")
    assert [item.track for item in session.items()] == [None, None]


def test_frames_that_count_from_zero_are_asked_about(session, tmp_path):
    boxes, folder = write(tmp_path / "t.txt", rows((1, 1))), frames(tmp_path / "f", [0, 1])
    with pytest.raises(ReidError, match="needs its video or folder"):
        session.add(boxes)
    with pytest.raises(ReidError, match="first_frame"):
        session.add(boxes, frames=folder)
    session.add(boxes, frames=folder, first_frame=1)
    assert session.items()[0].path.name == "0.png"


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.mp4", "mpeg4"), ("a.avi", "mpeg4"), ("a.mkv", "mpeg4"), ("a.ts", "mpeg2video")],
)
def test_a_few_crops_are_spread_over_a_track_in_a_video(session, tmp_path, name, codec):
    video(tmp_path / name, 600, codec)
    boxes = write(tmp_path / "a.txt", rows(*((frame, 1) for frame in range(1, 601)), (700, 2)))
    report = session.add(boxes, per_track=2)
    first, second = session.items()
    assert (first.frame, second.frame) == (151, 451)
    assert cut_from_own_frames(session)
    assert "ends before frame 700" in report.skipped[0].reason
    assert len(np.frombuffer(first.tracker_boxes + second.tracker_boxes, "<i4")) == 5 * 600
    whole = load_original(second, whole_frame=True)
    assert whole.size == (64, 48)
    assert looks_like(whole, frame_colour(451))
    assert session.add(boxes, per_track=2).known == 2


def test_a_video_whose_title_is_not_utf_8_is_read(session, tmp_path):
    path = video(tmp_path / "a.avi", 3)
    assert b"Entrance" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"Entrance", "Entrée 1".encode("latin-1")))
    assert session.add(write(tmp_path / "a.txt", rows((2, 1)))).added == 1


def test_a_playlist_is_not_followed(session, tmp_path):
    video(tmp_path / "other.mp4", 2)
    write(tmp_path / "a.mp4", "ffconcat version 1.0\nfile other.mp4\n")
    with pytest.raises(ReidError, match="not a video"):
        session.add(write(tmp_path / "a.txt", rows((1, 1))))


def test_each_recording_has_a_start_of_its_own(session, tmp_path):
    for length, name in enumerate(["east", "north", "south_20260403_120000"], 30):
        video(tmp_path / f"site/{name}.mp4", length)
        write(tmp_path / f"site/{name}.txt", rows((26, 1)))
    with pytest.raises(ReidError, match="3 recordings from gate cannot all start at"):
        session.add(tmp_path / "site", start="2026-04-03 14:00", camera="gate")
    session.add(
        tmp_path / "site", recordings={"north": {"start": "2026-04-03 14:00", "camera": "N"}}
    )
    assert [(item.camera[:5], item.time) for item in session.items()] == [
        ("east", None),
        ("N", datetime(2026, 4, 3, 14, 0, 1)),
        ("south", datetime(2026, 4, 3, 12, 0, 1)),
    ]
    assert [one.source.start_is_guess for one in session.sources()] == [False, False, True]


def test_a_table_finds_the_video_that_it_is_named_after(session, tmp_path):
    for length, name in enumerate(["clip1", "clip10"], 2):
        video(tmp_path / f"{name}.mp4", length)
    session.add(write(tmp_path / "clip10_tracks.csv", "frame,id,x,y,w,h\n1,1,0,0,9,9\n"))
    assert [(item.path.name, item.camera) for item in session.items()] == [("clip10.mp4", "clip10")]
    (tmp_path / "clip1.mp4").unlink()
    with pytest.raises(ReidError, match="needs its video"):
        session.add(write(tmp_path / "yard.txt", rows((1, 1))))
    assert session.add(write(tmp_path / "tracking_results.txt", rows((2, 1)))).added == 1
