"""What people and sync tools do to a session's folder."""

import os
import shutil
from itertools import count

import numpy as np
import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    precondition,
    rule,
    run_state_machine_as_test,
)

from reid_desktop import ReidError, Session
from reid_desktop.domain.errors import NeedsRecovery
from reid_desktop.storage import array_file
from tests.storage.folders import backup, contents, pairs, posix_only


def add(session, seed, size=6):
    features = np.random.default_rng(seed).normal(size=(size, 8))
    keys = [f"{seed}-{row}" for row in range(size)]
    session.add_features(features, keys=keys)
    return keys


class Meddling(RuleBasedStateMachine):
    """Whatever is done to one file or to the folder, no acknowledged verdict is lost or altered."""

    def __init__(self, folder):
        super().__init__()
        self.folder, self.serials = folder, count(1)
        self.path = folder / "case.reid"
        self.session = Session.create(self.path)
        self.keys, self.acknowledged = add(self.session, 0, size=20), set()
        self.copies = [self.copy()]

    def copy(self):
        return backup(self.path, self.folder / f"copy-{next(self.serials)}")

    @rule(data=st.data())
    def judge(self, data):
        pair = data.draw(st.permutations(self.keys))[:2]
        self.session.judge(*pair, "strong-negative")
        self.acknowledged.add(frozenset(pair))

    @rule()
    def import_more(self):
        self.keys += add(self.session, next(self.serials))

    @rule()
    def index(self):
        self.session.build_index(bits=16)

    @precondition(lambda self: len(self.keys) > 10)
    @rule()
    def erase(self):
        key = self.keys[-1]
        try:
            self.session.erase(key)
        except ReidError as error:
            assert "Move it out of the session" in str(error)  # noqa: PT017
            shutil.rmtree(self.path / "set-aside", ignore_errors=True)
        else:
            self.keys.remove(key)
            self.acknowledged = {pair for pair in self.acknowledged if key not in pair}

    @rule(work=st.sets(st.sampled_from(["judge", "import", "erase"])), is_closed=st.booleans())
    def make_a_copy(self, work, is_closed):
        """With no work it is the same copy now, and an older one later."""
        path = self.copy()
        shutil.rmtree(path / "set-aside", ignore_errors=True)
        with Session.open(path, operator="colleague") as other:
            if "erase" in work and not other.recoveries:
                other.erase(self.keys[0])
            if "import" in work:
                other.judge(*add(other, next(self.serials))[:2], "unsure")
            if "judge" in work:
                other.judge(*self.spare_pair(other), "unsure")
            unfolded = backup(path, path.with_suffix(".open"))
        self.copies.append(path if is_closed else unfolded)

    def spare_pair(self, other):
        candidates = ((one, another) for one in self.keys[1:] for another in self.keys[1:])
        return next(p for p in candidates if p[0] < p[1] and frozenset(p) not in pairs(other))

    @rule(data=st.data(), is_open=st.booleans(), in_place=st.booleans())
    def replace_a_file(self, data, is_open, in_place):
        copy = data.draw(st.sampled_from(self.copies[::-1]))
        names = [name for name in contents(copy) if not name.startswith("set-aside")]
        name = data.draw(st.sampled_from(sorted(names, key=lambda name: ("/" in name, name))[:6]))
        if not is_open:
            self.session.close()
        target, own = self.path / name, backup(self.path, self.folder / f"own-{next(self.serials)}")
        if not in_place:
            target.unlink(missing_ok=True)
        shutil.copy(copy / name, target)
        if is_open:
            self.judge(data)
        self.reopen(own)

    @precondition(lambda _: not posix_only.args[0])
    @rule(leave_a_copy=st.booleans())
    def move(self, leave_a_copy):
        old, self.path = self.path, self.folder / f"moved-{next(self.serials)}" / "renamed.reid"
        self.path.parent.mkdir()
        old.rename(self.path)
        left = contents(backup(self.copies[0], old)) if leave_a_copy else {}
        with pytest.raises(ReidError, match="renamed, moved or deleted"):
            self.session.judge(*self.keys[:2], "match", overrule=True)
        self.reopen()
        assert contents(old) == left

    @rule()
    def reopen_unharmed(self):
        self.reopen()

    def reopen(self, own=None):
        self.session.close()
        try:
            self.session = Session.open(self.path)
        except NeedsRecovery:
            Session.recover(self.path)
            self.session = Session.open(self.path)
        except ReidError as error:
            assert "holds other items" in str(error)  # noqa: PT017
            shutil.copytree(own / "gallery", self.path / "gallery", dirs_exist_ok=True)
            self.session = Session.open(self.path)
        ours = {frozenset([v.probe, v.item]) for v in self.session.verdicts() if v.kind != "unsure"}
        assert ours == self.acknowledged
        assert [item.key for item in self.session.items()] == self.keys
        assert all("does not belong" in problem for problem in self.session.verify().problems)

    def teardown(self):
        self.reopen()
        self.session.close()


def test_no_meddling_loses_or_alters_a_verdict(tmp_path_factory):
    run_state_machine_as_test(
        lambda: Meddling(tmp_path_factory.mktemp("meddling")),
        settings=settings(
            max_examples=int(os.environ.get("REID_MEDDLINGS", "8")),
            stateful_step_count=12,
            phases=[Phase.generate],
        ),
    )


@posix_only
def test_a_replaced_lock_file_lets_no_second_writer_in(people):
    (people.path / "lock").unlink()
    (people.path / "lock").touch()
    with pytest.raises(ReidError, match="already open"):
        Session.open(people.path)


@posix_only
def test_a_folder_that_is_moved_back_carries_on(people, tmp_path):
    people.path.rename(tmp_path / "elsewhere")
    for change in people.build_index, lambda: add(people, 1), lambda: people.erase("p00c0"):
        with pytest.raises(ReidError, match="renamed"):
            change()
    assert not people.path.exists()
    (tmp_path / "elsewhere").rename(people.path)
    people.judge("p00c0", "p00c1", "match")
    assert people.verify().problems == []


@pytest.mark.parametrize("name", ["session.h5", "journal"])
def test_either_file_makes_up_for_an_older_copy_of_the_other(people, tmp_path, name):
    older = backup(people.path, tmp_path / "older")
    people.add_features(np.ones((1, 32)), keys=["late"])
    people.judge("p00c0", "late", "match")
    people.close()
    shutil.copy(older / name, people.path)
    with Session.open(people.path) as session:
        assert pairs(session) == {frozenset(["p00c0", "late"])}
        assert session.verify().problems == []
    assert not (people.path / "set-aside").exists()


def test_a_backup_restored_over_an_erasure_deletes_nothing_and_says_so(people, tmp_path):
    older = backup(people.path, tmp_path / "older")
    people.erase("p00c0")
    people.close()
    newer = {name: data for name, data in contents(people.path).items() if "/" in name}
    shutil.copytree(older, people.path, dirs_exist_ok=True)
    with Session.open(people.path) as session:
        assert any("1-000000.h5 does not belong" in note for note in session.recoveries)
        assert len(session.verify().problems) == len(newer)
        with pytest.raises(ReidError, match="may show this identity too"):
            session.erase("p01c0")
    assert newer.items() <= contents(people.path).items()


def test_files_from_before_an_erasure_do_not_bring_the_person_back(people, tmp_path):
    people.rename("p00c0", "Alice Example")
    people.close()
    older = backup(people.path, tmp_path / "older")
    with Session.open(people.path) as session:
        session.erase("Alice Example")
    newer = contents(people.path)
    shutil.copytree(older, people.path, dirs_exist_ok=True, ignore=lambda *_: ["session.h5"])
    with Session.open(people.path) as session:
        assert len(session.items()) == 59
        assert "journal is a copy from before an erasure" in session.recoveries[0]
    shutil.rmtree(people.path / "set-aside")
    assert contents(people.path).keys() == newer.keys()
    assert not any(b"Alice" in data for data in contents(people.path).values())


def test_a_conflict_copy_is_reported_and_kept(people):
    conflict = shutil.copy(people.path / "journal", people.path / "journal (conflicted copy)")
    people.close()
    with Session.open(people.path) as session:
        assert [str(conflict) in problem for problem in session.verify().problems] == [True]


@posix_only
def test_a_mapped_gallery_file_that_is_written_over_stops_the_verdicts(tmp_path, monkeypatch):
    monkeypatch.setattr(array_file, "SMALLEST_MAPPED", 0)
    with Session.create(tmp_path / "other") as other, Session.create(tmp_path / "ours") as ours:
        keys = [f"k{row}" for row in range(6)]
        for seed, session in enumerate([other, ours]):
            session.add_features(np.random.default_rng(seed).normal(size=(6, 8)), keys=keys)
        file = ours.path / "gallery/0-000000.h5"
        own = file.read_bytes()
        shutil.copy(other.path / "gallery/0-000000.h5", file)
        with pytest.raises(ReidError, match="written over"):
            ours.judge(*keys[:2], "match")
        file.write_bytes(own)
        ours.judge(*keys[:2], "match")
