"""Every release must open these sessions whole, so the archives are never made again.

format-1.zip has the demo's synthetic people: one erased item, simulated verdicts, an ensemble, an
index, and a match and an undone match that are only in the journal.

format-1-kinds.zip has synthetic features: a session that was killed after an erasure, a merge and
a training, its exported file and model, a session started from that model, and an empty one.
facts.json is what release 1.0.0 itself reported about each.
"""

import errno
import io
import json
import os
import shutil
from datetime import datetime
from itertools import count
from pathlib import Path

import pytest
from PIL import Image

from reid_desktop import ReidError, Session
from tests.crowds import crowd
from tests.storage.folders import backup, contents

VERDICTS = [
    ("0001.jpg", "0002.jpg", "match"),
    ("0005.jpg", "0006.jpg", "match"),
    ("0008.jpg", "0010.jpg", "match"),
    ("0009.jpg", "0013.jpg", "match"),
    ("0019.jpg", "0020.jpg", "match"),
    ("0022.jpg", "0023.jpg", "match"),
    ("0001.jpg", "0005.jpg", "strong-negative"),
    ("0001.jpg", "0009.jpg", "unsure"),
    ("0001.jpg", "0003.jpg", "match"),
]


@pytest.fixture
def released(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format-1.zip"), tmp_path)
    with Session.open(tmp_path / "format-1.reid") as session:
        assert session.recoveries == []
        yield session


def test_format_1_keeps_its_items_and_decisions(released):
    assert [(v.probe, v.item, v.kind) for v in released.verdicts()] == VERDICTS
    assert released.identities()["Zoë"] == ["0001.jpg", "0002.jpg", "0003.jpg"]
    assert (released.note("0002.jpg"), released.outcome("0027.jpg")) == ("green bag", "new")
    assert (len(released.items()), released.current_probe) == (35, "0005.jpg")
    assert released.item("0001.jpg").time == datetime(2026, 5, 4, 8, 45, 34)
    assert Image.open(io.BytesIO(released.workspace.catalogue.thumbnail(0))).format == "JPEG"
    assert released.verify().problems == []


def test_format_1_ranks_without_what_was_judged_and_keeps_its_index(released):
    page = released.rank("0001.jpg")
    assert {"0002.jpg", "0003.jpg", "0005.jpg"}.isdisjoint(candidate.key for candidate in page)
    assert page[-1].passed_over
    assert released.index.bits == 32


def test_format_1_can_be_worked_on(released):
    released.redo()
    assert released.confirmed("0005.jpg") == ["0005.jpg", "0006.jpg", "0007.jpg"]
    while released.undo():
        pass
    assert (released.verdicts(), released.identities()) == ([], {})


@pytest.fixture
def kinds(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format-1-kinds.zip"), tmp_path / "kinds")
    return tmp_path / "kinds"


def assert_whole(path, facts, **options):
    with Session.open(path, **options) as session:
        keys = [item.key for item in session.items()]
        assert facts == {
            "items": [
                [item.key, item.camera, item.track, item.time and item.time.isoformat()]
                for item in session.items()
            ],
            "verdicts": [[v.probe, v.item, v.kind, v.operator] for v in session.verdicts()],
            "identities": session.identities(),
            "notes": {key: session.note(key) for key in keys if session.note(key)},
            "outcomes": {key: session.outcome(key) for key in keys if session.outcome(key)},
            "disagreements": len(session.disagreements()),
            "can_redo": bool(session.workspace.log.undone),
            "current_probe": session.current_probe,
        }
        assert session.recoveries == session.verify().problems == []
        assert not keys or session.rank(keys[0])


def facts_of(path):
    return json.loads(path.with_name("facts.json").read_bytes())[path.name]


@pytest.mark.parametrize("name", ["case.reid", "from-model.reid", "empty.reid", "exported.h5"])
def test_format_1_is_read_whole_and_left_as_it_is(kinds, name):
    before = contents(kinds)
    assert_whole(kinds / name, facts_of(kinds / name), read_only=True)
    assert {name: data for name, data in contents(kinds).items() if "d.index" not in name} == {
        name: data for name, data in before.items() if "d.index" not in name
    }


@pytest.mark.parametrize("name", ["case.reid", "from-model.reid", "empty.reid"])
def test_format_1_is_migrated_whole(kinds, name):
    for _ in range(2):
        assert_whole(kinds / name, facts_of(kinds / name))
    assert not (kinds / name / "space.h5").exists()


def test_a_migration_that_stops_at_any_write_loses_nothing(kinds, monkeypatch):
    for writes in count():
        path = backup(kinds / "case.reid", kinds / str(writes))
        countdown = iter(range(writes))

        def fsync(_, countdown=countdown):
            if next(countdown, None) is None:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

        with monkeypatch.context() as patch:
            patch.setattr("reid_desktop.storage.atomic.os.fsync", fsync)
            try:
                Session.open(path).close()
                break
            except ReidError:
                pass
        for read_only in True, False:
            assert_whole(path, facts_of(kinds / "case.reid"), read_only=read_only)
    assert writes > 3


def test_a_damaged_format_1_journal_is_recovered(kinds):
    journal = kinds / "case.reid/journal"
    journal.write_bytes(journal.read_bytes().replace(b"Only in", b"ONLY IN"))
    Session.recover(kinds / "case.reid")
    with Session.open(kinds / "case.reid") as session:
        found = [[v.probe, v.item, v.kind, v.operator] for v in session.verdicts()]
    assert found == facts_of(kinds / "case.reid")["verdicts"]


def test_a_format_1_export_can_be_imported_and_its_model_starts_a_session(kinds, session):
    session.add(kinds / "exported.h5")
    assert session.identities() == facts_of(kinds / "exported.h5")["identities"]
    pages = []
    for name, model in ("plain", None), ("started", kinds / "model.h5"):
        with Session.create(kinds / name, model=model) as new:
            new.add_features(**crowd(width=16, seed=2))
            pages.append(new.rank("p00c0"))
    assert pages[0] != pages[1]
