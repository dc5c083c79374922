"""Visits, and what is made of them: the table, the clips and the footage around a track."""

from datetime import datetime, timedelta

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from reid_desktop import ReidError
from reid_desktop.domain.route import TimeAxis, gaps
from reid_desktop.features.footage import TrackFootage
from reid_desktop.workflow.page import Period, Scope
from reid_desktop.workflow.route import track_around
from tests.exporters.recordings import START, first_key
from tests.features.numbered_videos import number_on, numbered_video


def seconds(visits):
    return [
        (v.camera, (v.start - START).total_seconds(), (v.end - START).total_seconds())
        for v in visits
    ]


def test_a_visit_has_its_tracks_first_and_last_time_and_the_still_is_none(wanted):
    assert seconds(wanted.visits("Wanted")) == [("gate", 0.4, 3.96), ("hall", 601, 602.96)]
    assert [len(visit.keys) for visit in wanted.visits("still.png")] == [10, 5]


def test_a_folder_of_frames_plays_by_its_numbers(session, tmp_path):
    (tmp_path / "gate").mkdir()
    for number in 1, 2, 4, 5:
        Image.new("RGB", (60, 60), (40 * number,) * 3).save(tmp_path / f"gate/img{number:03}.png")
    (tmp_path / "gate.txt").write_text("2,1,1,1,20,40\n4,1,21,1,20,40\n")
    session.add(tmp_path / "gate.txt", fps=2)
    with TrackFootage(track_around(session.workspace, session.items()[0].key)) as footage:
        assert footage.times.tolist() == [0, 0.5, 1.5, 2]
        assert (footage.image(footage.exit).getpixel((0, 0))[0], footage.box(2).x) == (160, 20)


def test_a_cut_ends_the_visit_on_its_frame(wanted):
    wanted.cut_track(first_key(wanted, "hall", 1), 50)
    assert seconds(wanted.visits("Wanted"))[1] == ("hall", 601, 601.92)


@pytest.mark.parametrize(
    ("seen", "expected"),
    [
        ("a0 a60 a121", [("a", 0, 60), ("a", 121, 121)]),
        ("a0 b10 a20", [("a", 0, 0), ("b", 10, 10), ("a", 20, 20)]),
        ("a0 b0 a20 b20", [("a", 0, 20), ("b", 0, 20)]),
    ],
)
def test_a_pause_or_another_camera_ends_a_visit(session, seen, expected):
    keys = seen.split()
    times = [START + timedelta(seconds=int(key[1:])) for key in keys]
    features = np.eye(len(keys))
    session.add_features(
        features, keys, [k[0] for k in keys], times=times, identities=["x"] * len(keys)
    )
    assert seconds(session.visits("x")) == expected


def test_sightings_without_a_time_come_last(people):
    people.judge("p00c0", "p00c1", "match")
    assert [visit[:3] for visit in people.visits("p00c0")] == [
        ("c0", None, None),
        ("c1", None, None),
    ]


def test_the_table_has_the_reviewed_identities(wanted, table, tmp_path):
    wanted.set_clock_offset("hall", -1)
    report = wanted.export(tmp_path / "visits.csv", "visits")
    columns = "identity", "visit", "camera", "start", "seconds", "confirmed_by", "path"
    assert [tuple(map(row.get, columns)) for row in table(report.path)] == [
        ("Wanted", "1", "gate", "2026-04-03 14:00:00.400000", "3.56", "first", "gate.mp4"),
        ("Wanted", "2", "hall", "2026-04-03 14:10:00", "1.96", "first", "hall.mp4"),
    ]
    assert "Reference pictures left out" in str(report)


def test_a_filter_relative_to_a_still_goes_by_its_matches(wanted):
    def filters(period):
        return Scope(period=period).filters(
            wanted.workspace, wanted.workspace.catalogue.row("still.png")
        )

    minute, first, last = (
        timedelta(minutes=1),
        *(START + timedelta(seconds=s) for s in (0.4, 602.96)),
    )
    around = filters(Period("", -minute, minute))[0]
    assert (around["since"], around["until"]) == (first - minute, last + minute)
    assert filters(Period("", until=timedelta()))[0]["until"] == first
    assert filters(Period("", since=timedelta()))[0]["since"] == last
    wanted.split("still.png")
    found, problem = filters(Period("", -minute, minute))
    assert (found["since"], found["until"]) == (None, None)
    assert "has a time" in problem


def test_a_clip_has_the_visits_own_frames_and_its_box(wanted, table, tmp_path):
    out = wanted.export(tmp_path / "clips", "clips").path
    _, row = table(out / "manifest.csv")
    assert row["path"] == "Wanted/02 hall 2026-04-03 14.10.01.mp4"
    with av.open(out / row["path"]) as clip:
        frames = list(clip.decode(video=0))
    assert [number_on(frame.to_image()) for frame in frames] == list(range(125))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(125) / 25)
    pixels = (frame.to_ndarray(format="rgb24").astype(int) for frame in frames)
    has_box = [(p[..., 0] - p[..., 2] > 100).any() for p in pixels]
    assert np.flatnonzero(has_box).tolist() == list(range(25, 75))


def test_no_clip_is_made_from_a_changed_recording_or_a_photo(wanted, case, tmp_path):
    numbered_video(tmp_path / "footage" / "hall.mp4", 99)
    report = wanted.export(tmp_path / "clips", "clips")
    assert report.summary == "1 clip"
    assert "has changed: 1." in str(report)
    with pytest.raises(ReidError, match="not from a recording"):
        wanted.export(tmp_path / "none", "clips", identities=["Ann"])


def test_footage_draws_between_the_trackers_boxes_but_not_through_a_gap(session, tmp_path):
    numbered_video(tmp_path / "gate.mp4", 150)
    (tmp_path / "gate.txt").write_text("11,1,11,1,20,40\n21,1,31,1,20,40\n121,1,91,1,20,40\n")
    session.add(tmp_path / "gate.txt")
    with TrackFootage(track_around(session.workspace, session.items()[1].key)) as footage:
        assert (footage.entry, footage.opening, footage.exit) == (10, 20, 120)
        lefts = [box and box.x for box in map(footage.box, (9, 10, 15, 20, 21, 120, 121))]
        assert lefts == [None, 10, 20, 30, None, 90, None]
        assert [footage.tracked_frame(place) for place in (10, 11, 120, 121)] == [
            None,
            21,
            121,
            None,
        ]


@given(st.integers(0, 10**9), st.integers(10, 10**10), st.integers(3, 12))
def test_ticks_are_few_distinct_and_on_the_axis(start, length, most):
    start = datetime(2000, 1, 1) + timedelta(seconds=start)
    shares, labels = zip(
        *TimeAxis(start, start + timedelta(seconds=length)).ticks(most), strict=True
    )
    assert 1 <= len(labels) <= most + 1
    assert list(shares) == sorted(set(shares))


def test_gaps_lie_outside_overlapping_periods():
    assert list(gaps([(1, 9), (2, 3), (12, 13)])) == [(None, 1), (9, 12), (13, None)]
    assert list(gaps([])) == [(None, None)]
