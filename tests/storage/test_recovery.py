import shutil

import numpy as np
import pytest

from reid_desktop import ReidError, Session
from reid_desktop.domain.errors import NeedsRecovery
from tests.storage.folders import backup, contents, pairs


def match(session, person):
    session.judge(f"p{person:02d}c0", f"p{person:02d}c1", "match")


def matched(path):
    with Session.open(path) as session:
        assert session.verify().problems == []
        return sorted(int(min(pair)[1:3]) for pair in pairs(session))


def damage(path, *texts):
    journal = (path / "journal").read_bytes()
    for text in texts:
        assert text in journal
        journal = journal.replace(text, text.upper(), 1)
    (path / "journal").write_bytes(journal)
    return journal


def test_only_the_damaged_line_is_lost_and_the_original_is_kept(people, tmp_path, run):
    for person in range(6):
        match(people, person)
    people.undo()
    people.retract("p02c0", "p02c1")
    people.rename("p04c0", "Zoë")
    people.set_clock_offset("c1", 90)
    path = backup(people.path, tmp_path / "killed.reid")
    original = damage(path, b'"row":6,')
    assert "reid-desktop recover" in run("info", path).stderr
    assert "3 decisions came back" in run("recover", path).stdout
    assert matched(path) == [0, 1, 3, 4]
    assert [file.read_bytes() for file in (path / "set-aside").iterdir()] == [original]
    with Session.open(path) as session:
        assert (session.name_of("p04c1"), session.clock_offsets()) == ("Zoë", {"c1": 90})
    assert "needs no recovery" in run("recover", path).stdout


def test_a_damaged_line_that_was_saved_since_needs_no_recovery(people):
    for person in range(3):
        match(people, person)
    people.close()
    damage(people.path, b"start", b'"row":3,')
    assert matched(people.path) == [0, 1, 2]


def test_a_damaged_last_line_is_not_thrown_away(people, tmp_path):
    match(people, 1)
    original = damage(path := backup(people.path, tmp_path / "killed.reid"), b'"row":3,')
    assert matched(path) == []
    assert [file.read_bytes() for file in (path / "set-aside").iterdir()] == [original]


def test_a_journal_whose_line_ends_were_converted_is_whole(people, tmp_path):
    match(people, 1)
    journal = backup(people.path, tmp_path / "killed.reid") / "journal"
    journal.write_bytes(journal.read_bytes().replace(b"\n", b"\r\n"))
    assert matched(journal.parent) == [1]


def test_copies_that_each_erased_the_same_person_are_merged(people, tmp_path):
    with Session.open(backup(people.path, tmp_path / "laptop.reid")) as laptop:
        for person, session in enumerate([people, laptop]):
            session.erase("p19c0")
            match(session, person)
    people.close()
    shutil.copy(laptop.path / "session.h5", people.path)
    Session.recover(people.path)
    with Session.open(people.path) as session:
        assert len(pairs(session)) == 2


@pytest.mark.parametrize("name", ["session.h5", "journal"])
def test_copies_that_went_different_ways_are_merged(people, tmp_path, name):
    match(people, 0)
    with Session.open(backup(people.path, tmp_path / "laptop.reid")) as laptop:
        match(laptop, 1)
        laptop.judge("p02c0", "p02c1", "strong-negative")
    match(people, 2)
    people.close()
    shutil.copy(laptop.path / name, people.path)
    before = contents(people.path)
    with pytest.raises(NeedsRecovery, match="different ways"):
        Session.open(people.path)
    assert contents(people.path) == before
    Session.recover(people.path)
    assert matched(people.path) == [0, 1, 2]
    with Session.open(people.path) as session:
        assert len(session.disagreements()) == 1


@pytest.mark.parametrize("content", [None, b"not HDF5"])
def test_the_journal_stands_in_for_a_lost_record(people, content):
    people.erase("p19c0")
    match(people, 3)
    people.close()
    (people.path / "session.h5").unlink()
    if content:
        (people.path / "session.h5").write_bytes(content)
    with pytest.raises(NeedsRecovery, match=r"session\.h5"):
        Session.open(people.path)
    Session.recover(people.path)
    assert matched(people.path) == [3]


def test_rows_never_shift_over_a_gallery_file_that_the_journal_lost(people):
    people.add_features(np.ones((1, 32)))
    people.close()
    damage(people.path, b"gallery/0-000000")
    (people.path / "session.h5").unlink()
    with pytest.raises(ReidError, match="no longer lists gallery/0-000000"):
        Session.recover(people.path)


def test_a_lost_gallery_file_cannot_be_recovered(people):
    people.close()
    (people.path / "gallery/0-000000.h5").unlink()
    before = contents(people.path)
    with pytest.raises(ReidError, match="is missing"):
        Session.recover(people.path)
    assert contents(people.path) == before
