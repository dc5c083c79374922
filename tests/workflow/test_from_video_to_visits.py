"""The investigator's whole way on the demo's synthetic recordings, with no download."""

import csv
from datetime import datetime

import pytest

from reid_desktop import Session

MORNING = datetime(2026, 5, 4, 8)
# The person in red enters at second 2 of the Entrance, which starts at 8:00, at second 8 of the
# Hall (8:01) and at second 20 of the Platform (8:02). Each crossing takes five seconds.
ROUTE = [("Entrance", 2), ("Hall", 68), ("Platform", 140)]


def test_recordings_give_the_right_visits(run, tmp_path, hub):
    path = run("demo", tmp_path, "--video", "--no-window").stdout.strip()
    with Session.open(path) as session:
        assert [source.tracks for source in session.sources()] == [4, 4, 3, 0]
        entrance = next((tmp_path / "synthetic-recordings").glob("Entrance*"))
        session.add(entrance, at=4.5, box=(286, 104, 68, 206), role="probe")
        probe = session.items()[-1].key
        for _ in ROUTE:  # A simulated operator, who must find them at the top of the ranking.
            session.judge(
                probe, next(c.key for c in session.rank(probe)[:3] if is_red(session, c)), "match"
            )
        session.rename(probe, "Red")
        visits = session.visits("Red")
        session.export(tmp_path / "visits.csv", "visits", identities=["Red"])
    found = [
        (v.camera, (v.start - MORNING).total_seconds(), (v.end - MORNING).total_seconds())
        for v in visits
    ]
    assert found == [
        (camera, pytest.approx(enters + 0.4, abs=0.4), pytest.approx(enters + 4.6, abs=0.4))
        for camera, enters in ROUTE
    ]
    with (tmp_path / "visits.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row["camera"] for row in csv.DictReader(file)] == [camera for camera, _ in ROUTE]
    assert hub.revision is None


def is_red(session, candidate):
    item = session.item(candidate.key)
    second = (item.time - MORNING).total_seconds()
    return any(item.camera == camera and 0 <= second - enters <= 5 for camera, enters in ROUTE)
