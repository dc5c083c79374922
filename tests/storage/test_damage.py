import errno
import os
import shutil
from itertools import count
from unittest.mock import Mock

import h5py
import numpy as np
import pytest

from reid_desktop import ReidError, Session
from reid_desktop.domain.ledger import Ledger
from reid_desktop.storage.array_file import ArrayFile, write_arrays
from tests.crowds import crowd


def seen(path):
    with Session.open(path) as session:
        return session.verdicts(), session.rank("p00c0"), session.recoveries


@pytest.fixture
def stored(people):
    """A closed session with an index, two verdicts in session.h5 and two more in its journal."""
    people.build_index(bits=32)
    people.judge("p00c0", ["p01c0", "p02c0"], "match")
    people.close()
    with Session.open(people.path) as session:
        session.judge("p00c0", "p03c0", "strong-negative")
        session.judge("p00c0", "p04c0", "strong-negative")
        ignore = shutil.ignore_patterns("lock")
        return shutil.copytree(people.path, people.path.with_name("stored.reid"), ignore=ignore)


DERIVED = ["derived/*-space-*", "derived/*-index-*"]


@pytest.mark.parametrize("pattern", ["session.h5", "journal", "gallery/*", *DERIVED])
def test_damage_is_named_or_mended_and_never_changes_a_ranking(stored, tmp_path, pattern):
    [name] = (file.relative_to(stored) for file in stored.glob(pattern))
    verdicts, page, _ = seen(shutil.copytree(stored, tmp_path / "whole"))
    whole, rng = (stored / name).read_bytes(), np.random.default_rng(0)
    variants = [whole[: len(whole) // 3], whole[:-1], b"not this format\n"]
    for place in rng.integers(len(whole), size=25):
        variants.append(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
    for number, variant in enumerate(variants):
        path = shutil.copytree(stored, tmp_path / str(number))
        (path / name).write_bytes(variant)
        try:
            found = seen(path)
        except ReidError as error:
            assert pattern not in DERIVED
            assert str(path) in str(error)  # noqa: PT017
            continue
        if pattern == "journal":
            assert found[0] == verdicts[: len(found[0])]
            assert found[2]
        else:
            assert found[:2] == (verdicts, page)


@pytest.mark.parametrize("pattern", DERIVED)
def test_what_can_be_rebuilt_may_be_deleted(stored, tmp_path, pattern):
    expected = seen(shutil.copytree(stored, tmp_path / "whole"))
    next(stored.glob(pattern)).unlink()
    assert seen(stored) == expected


def test_a_missing_gallery_file_is_named(stored):
    (stored / "gallery/0-000000.h5").unlink()
    with pytest.raises(ReidError, match=r"0-000000\.h5 is missing"):
        Session.open(stored)


def test_a_torn_last_event_is_dropped_and_the_journal_carries_on(stored):
    with (stored / "journal").open("ab") as journal:
        journal.write(b'0badc0de 4 {"type":"st')
    with Session.open(stored) as session:
        session.judge("p05c0", "p05c1", "match")
        with Session.open(stored, read_only=True) as reader:
            assert len(reader.verdicts()) == 5


def test_several_damaged_events_are_not_taken_for_a_torn_one(stored):
    damaged = (stored / "journal").read_bytes().replace(b"strong", b"strung")
    (stored / "journal").write_bytes(damaged)
    with pytest.raises(ReidError, match=r"line \d+ does not match its checksum"):
        Session.open(stored)
    assert (stored / "journal").read_bytes() == damaged


def test_verify_finds_damage_that_opening_does_not_read(stored, run):
    with h5py.File(stored / "gallery/0-000000.h5", "r+") as file:
        file["features"][3, 3] += 1
    result = run("verify", stored)
    assert result.exit_code == 1
    assert "features does not match its checksum" in result.stderr


def test_verify_finds_a_metric_that_the_verdicts_do_not_teach(people):
    people.judge("p00c0", people.rank("p00c0")[-1].key, "match")
    people.close()
    arrays = dict(ArrayFile(people.path / "session.h5"))
    write_arrays(
        people.path / "session.h5", arrays | {"metric/matrix": 2 * arrays["metric/matrix"]}
    )
    with Session.open(people.path, read_only=True) as session:
        assert session.verify().problems == [
            "The stored metric is not what the log's verdicts teach."
        ]


def test_a_newer_format_is_refused(stored):
    with h5py.File(stored / "session.h5", "r+") as file:
        file.attrs["reid_format"] = 99
    with pytest.raises(ReidError, match="format version 99, which is newer"):
        Session.open(stored)


def test_a_session_file_may_not_point_at_other_files(stored):
    with h5py.File(stored / "session.h5", "r+") as file:
        file["metric/extra"] = h5py.ExternalLink("space.h5", "vectors")
    with pytest.raises(ReidError, match="has a link"):
        Session.open(stored)


def test_a_second_writer_is_refused_but_a_reader_is_not(people):
    people.judge("p00c0", "p00c1", "match")
    with pytest.raises(ReidError, match="already open"):
        Session.open(people.path)
    with Session.open(people.path, read_only=True) as reader:
        assert reader.verdicts() == people.verdicts()
        with pytest.raises(ReidError, match="read-only"):
            reader.undo()


def test_creating_never_replaces_anything(people, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for path in people.path, tmp_path, tmp_path / "notes.txt":
        with pytest.raises(ReidError, match="already exists"):
            Session.create(path)


@pytest.mark.skipif(os.name != "posix", reason="Windows opens the lock through another call")
def test_a_folder_that_cannot_be_written_is_refused_but_can_be_read(stored, monkeypatch):
    real_open = os.open

    def read_only(path, flags, *rest, **options):
        if flags & (os.O_RDWR | os.O_WRONLY):
            raise OSError(errno.EROFS, os.strerror(errno.EROFS))
        return real_open(path, flags, *rest, **options)

    monkeypatch.setattr(os, "open", read_only)  # Permission bits would not stop root.
    with pytest.raises(ReidError, match="Read-only file system"):
        Session.open(stored)
    with Session.open(stored, read_only=True) as reader:
        assert len(reader.verdicts()) == 4


CHANGES = {
    "judge": lambda session: session.judge("p05c0", "p09c1", "match"),
    "undo": lambda session: session.undo(),
    "import": lambda session: session.add_features(crowd(seed=1)["features"]),
    "train": lambda session: session.train(),
    "index": lambda session: session.build_index(bits=16),
    "merge": lambda session: session.merge(session.path.with_name("case.reid")),
    "erase": lambda session: session.erase("p10c0"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_full_disk_at_any_write_leaves_the_session_whole(stored, tmp_path, monkeypatch, change):
    with Session.open(stored) as session:
        for person in range(6, 20):
            session.judge(f"p{person:02d}c1", f"p{person:02d}c2", "match")
    with Session.open(stored.with_name("case.reid")) as colleague:
        colleague.judge("p05c0", "p05c1", "match")
    for writes_left in count():
        path = shutil.copytree(stored, tmp_path / str(writes_left))
        countdown = iter(range(writes_left))

        def fsync(_, countdown=countdown):
            if next(countdown, None) is None:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

        with monkeypatch.context() as patch, Session.open(path) as session:
            before, failure = session.verdicts(), None
            patch.setattr(os, "fsync", fsync)
            try:
                CHANGES[change](session)
            except ReidError as error:
                failure = str(error)
            after = session.verdicts()
        with Session.open(path) as session:
            assert session.verdicts() == after == (before if failure else after)
            assert session.verify().problems == []
        if not failure:
            break
        assert "No space left" in failure
    assert writes_left


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on the size of files")
def test_a_write_that_stops_halfway_is_taken_back(people):
    import resource

    people.judge("p00c0", "p00c1", "match")
    before = people.verdicts(), people.rank("p00c0"), len(people.items())
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(
        resource.RLIMIT_FSIZE, ((people.path / "journal").stat().st_size + 20, limits[1])
    )
    try:
        for change in "judge", "import", "erase":
            with pytest.raises(ReidError, match="File too large"):
                CHANGES[change](people)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (people.verdicts(), people.rank("p00c0"), len(people.items())) == before
    people.judge("p01c0", "p01c1", "match")
    with Session.open(people.path, read_only=True) as reader:
        assert len(reader.verdicts()) == 2


def test_an_undo_that_is_interrupted_never_leaves_a_stale_metric(people, monkeypatch):
    untaught = people.rank("p05c0")
    people.judge("p00c0", people.rank("p00c0")[-1].key, "match")
    with monkeypatch.context() as patch:
        patch.setattr(Ledger, "revert_step", Mock(side_effect=KeyboardInterrupt))
        with pytest.raises(KeyboardInterrupt):
            people.undo()
    with pytest.raises(ReidError, match="close and reopen"):
        people.judge("p01c0", "p01c1", "match")
    people.close()
    with Session.open(people.path) as reopened:
        assert reopened.rank("p05c0") == untaught


def test_a_path_that_the_system_refuses_is_named(session, tmp_path):
    for call in (Session.open, session.add, session.merge):
        with pytest.raises(ReidError, match="xxx"):
            call(tmp_path / ("x" * 300))
