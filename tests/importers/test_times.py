"""A session has one time zone, whatever its sources say and in whichever order they come."""

from datetime import UTC, datetime
from itertools import permutations
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from click.testing import CliRunner

from reid_desktop import ReidError, Session
from reid_desktop.cli import main
from tests.importers.samples import pictures

NOON_UTC = datetime(2026, 7, 3, 12, tzinfo=UTC).timestamp()


def add(session, **times):
    features = [np.random.default_rng(list(key.encode())).normal(size=4) for key in times]
    session.add_features(features, list(times), times=list(times.values()))


def shown(session):
    return {item.key: f"{item.time:%H:%M%z}" for item in session.items()}


@pytest.fixture
def session(tmp_path):
    with Session.create(tmp_path / "a.reid") as session:
        yield session


@pytest.mark.parametrize("order", list(permutations(["plain", "zoned", "unix"])))
def test_the_order_of_imports_does_not_matter(session, order):
    times = {"plain": "2026-07-03 14:02", "zoned": "2026-07-03T14:05+02:00", "unix": NOON_UTC}
    for key in order:
        add(session, **{key: times[key]})
    assert session.time_zone == "UTC+02:00"
    assert shown(session) == {"unix": "14:00", "plain": "14:02", "zoned": "14:05"}
    for since in ("2026-07-03 14:01", "2026-07-03T12:01Z"):
        assert [c.key for c in session.rank("zoned", since=since)] == ["plain"]


def test_a_manifest_keeps_its_offsets(session, tmp_path):
    pictures(tmp_path, 3)
    times = ["2026-07-03 14:02", "2026-07-03T14:05+02:00", "03.07.2026 07:00 -0500"]
    rows = zip(sorted(tmp_path.glob("*.jpg")), "abc", times, strict=True)
    lines = ["path,key,time", *(",".join(map(str, row)) for row in rows)]
    (tmp_path / "m.csv").write_text("\n".join(lines))
    session.add(tmp_path / "m.csv", date_order="day-first")
    assert shown(session) == {"a": "14:02", "b": "14:05", "c": "14:00"}
    session.add(tmp_path / "m.csv", date_order="day-first", time_zone="utc")
    assert shown(session) == {"a": "14:02", "b": "12:05", "c": "12:00"}


def test_a_chosen_place_follows_summer_time(session, tmp_path):
    late = datetime(2026, 10, 25, 2, 10, fold=1, tzinfo=ZoneInfo("Europe/Berlin"))
    add(session, winter="2026-01-03T12:00Z", summer="2026-07-03 14:00")
    add(session, late=late, early="2026-10-25T02:50+02:00")
    session.time_zone = "europe/berlin"
    session.export(tmp_path / "copy.h5")
    with Session.open(tmp_path / "copy.h5", read_only=True) as again:
        assert again.time_zone == "Europe/Berlin"
        assert list(shown(again).values()) == ["13:00", "14:00", "02:10", "02:50"]
        times = again.workspace.catalogue.times
        assert (times[1], times[2] - times[3]) == (NOON_UTC, 20 * 60)


def test_the_zone_outlasts_the_item_that_named_it(session):
    add(session, a="2026-07-03T14:00+02:00", b="2026-07-03T07:00-05:00")
    session.erase("a")
    assert shown(session) == {"b": "14:00"}


@pytest.mark.parametrize(("ours", "expected"), [("UTC", "12:00"), (None, "07:00")])
def test_items_from_another_zone_keep_their_moment(session, tmp_path, ours, expected):
    with Session.create(tmp_path / "b.reid") as other:
        add(other, theirs="2026-07-03 07:00")
        other.time_zone = "America/Chicago"
    add(session, ours="2026-07-03 09:00")
    if ours:
        session.time_zone = ours
    session.add(other)
    assert shown(session) == {"ours": "09:00", "theirs": expected}
    assert session.time_zone == (ours or "America/Chicago")


def test_the_command_shows_and_sets_the_zone(session):
    add(session, a="2026-07-03 14:00")
    assert session.time_zone is None
    with pytest.raises(ReidError, match="'CST' is not a time zone"):
        session.time_zone = "CST"
    session.close()
    for arguments in (["UTC-5"], []):
        run = CliRunner().invoke(main, ["time-zone", str(session.path), *arguments])
        assert run.output == "UTC-05:00\n"


def test_a_typed_time_can_be_the_first_to_name_the_zone(session):
    add(session, a="2026-06-01 12:00", b=None)
    session.correct("b", time="2026-06-01 12:30+02:00")
    assert (session.time_zone, shown(session)) == ("UTC+02:00", {"a": "12:00", "b": "12:30"})


def test_clock_offsets_come_along_with_another_sessions_items(session, tmp_path):
    noon = ["2026-06-01 12:00"] * 2
    with Session.create(tmp_path / "b.reid") as other:
        other.add_features(np.eye(4)[:2], ["a", "b"], ["gate", "door"], times=noon)
        other.set_clock_offset("gate", 60)
        other.set_clock_offset("door", 60)
    session.add_features(np.eye(4)[2:3], ["c"], ["door"], times=noon[:1])
    session.set_clock_offset("door", 120)
    session.add(other)
    assert shown(session) == {"c": "12:02", "a": "12:01", "b": "12:02"}
