"""Every release must open format-2.zip whole. make_format_2.py says what it holds."""

import json
import shutil
from pathlib import Path

import pytest

from reid_desktop import Session
from tests.crowds import crowd
from tests.storage.facts import facts
from tests.storage.folders import backup, pairs


@pytest.fixture
def released(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format-2.zip"), tmp_path / "released")
    return tmp_path / "released"


@pytest.mark.parametrize(
    ("name", "read_only"),
    [("case.reid", True), ("case.reid", False), ("trained.reid", False), ("exported.h5", True)],
)
def test_format_2_opens_whole(released, name, read_only):
    expected = json.loads((released / "facts.json").read_bytes())[name]
    with Session.open(released / name, read_only) as session:
        assert facts(session) == expected
        assert session.recoveries == session.verify().problems == []
        assert session.rank(session.items()[0].key, automatic=True)


def test_format_2_can_be_worked_on(released):
    with Session.open(released / "case.reid") as session:
        assert session.name_of("p11c2") == "Only in the journal"
        assert (session.name_of("p0c1"), session.note("p0c1")) == ("Zoë", "green bag")
        assert session.item("p8c1", as_imported=True).camera == "c1"
        assert session.relink(released / "originals") > 0
        assert session.verify().missing_originals == 0
        assert session.add(released / "originals/photos.csv").added == 0  # One was erased.
        session.redo()
        assert "p5c0" in session.confirmed("p4c0")
        while session.undo():
            pass
        assert session.verdicts() == []


def test_a_format_2_model_starts_a_session(released):
    with Session.create(released / "started.reid", model=released / "model.h5") as session:
        session.add_features(**crowd(width=16, seed=2))
        assert session.rank("p00c0", automatic=True)


def test_recovery_survives_the_loss_of_any_kind_of_step(released):
    with Session.open(released / "case.reid", read_only=True) as whole:
        verdicts = pairs(whole)
    lines = (released / "case.reid/journal").read_bytes().splitlines(keepends=True)
    last_of_each_kind = {
        frozenset(entry["action"]["type"] for entry in event["entries"]): place
        for place, line in enumerate(lines[:-1])
        if (event := json.loads(line.split(b" ", 2)[2]))["type"] == "step"
    }
    for place in last_of_each_kind.values():
        path = backup(released / "case.reid", released / str(place))
        (path / "session.h5").unlink()
        (path / "journal").write_bytes(b"".join([*lines[:place], b"lost\n", *lines[place + 1 :]]))
        Session.recover(path)
        with Session.open(path) as session:
            assert len(verdicts - pairs(session)) <= 2 + len(session.disagreements())
