"""The tracker on made-up detections, in which each person's colours are known."""

import numpy as np
import pytest

from reid_desktop.features.scanning import Detection
from reid_desktop.features.tracking import LONGEST_SECONDS, Tracker

STEP = 0.25
COLOURS = {"a": [1, 0, 0], "b": [0, 1, 0], "a's twin": [0.97, 0, 0.243]}


def follow(where, seconds, step=STEP, score=0.9):
    """`where(t)` maps names to their left edges. Gives the names on each track's crops."""
    tracker, tracks = Tracker((1000, 300), step, crops=1000), []
    for frame, time in enumerate(np.arange(0, seconds, step), 1):
        seen = [
            Detection(
                frame, time, np.array([x, 100, x + 40, 200, score]), 1, colours, name.encode()
            )
            for name, x in where(time).items()
            for colours in [np.array(COLOURS[name])]
        ]
        tracks += tracker.step(time, seen)
    tracks += tracker.finish()
    return sorted(sorted({crop.jpeg.decode() for crop in track.crops()}) for track in tracks)


def test_two_who_meet_and_turn_back_are_not_swapped():
    def where(t):
        return {"a": 490 - 80 * abs(t - 4), "b": 510 + 80 * abs(t - 4)}

    assert follow(where, 8) == [["a"], ["b"]]


@pytest.mark.parametrize(("then", "expected"), [("a", [["a"]]), ("b", [["a"], ["b"]])])
def test_a_track_goes_on_behind_a_pillar_only_in_its_own_colours(then, expected):
    def where(t):
        return {} if 3 < t < 5.5 else {"a" if t < 4 else then: 100 + 80 * t}

    assert follow(where, 10) == expected


def test_one_who_walks_out_is_not_the_look_alike_who_walks_in():
    def where(t):
        return {"a": 720 + 80 * t} if t <= 3 else {"a's twin": 1320 - 80 * t} if t >= 4.5 else {}

    assert follow(where, 9) == [["a"], ["a's twin"]]


def test_a_fast_vehicle_is_followed():
    assert follow(lambda t: {"a": 400 * t}, 2.4) == [["a"]]


def test_a_weak_box_that_never_moves_is_scenery_and_a_sure_one_is_someone():
    assert follow(lambda _: {"a": 100}, 10, score=0.55) == []
    assert follow(lambda _: {"a": 100}, 10) == [["a"]]


def test_one_glimpse_counts_only_in_a_time_lapse():
    def where(t):
        return {"a": 100} if t == 0 else {}

    assert (follow(where, 20), follow(where, 20, step=5)) == ([], [["a"]])


def test_a_long_stay_is_cut_so_that_memory_is_bounded():
    assert len(follow(lambda _: {"a": 100}, 2.5 * LONGEST_SECONDS, step=0.5)) == 3
