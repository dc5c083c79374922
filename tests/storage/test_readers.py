"""Reading a session while another program writes it."""

from itertools import count

import numpy as np
import pytest

from reid_desktop import Session
from reid_desktop.storage.array_file import ArrayFile
from reid_desktop.storage.folder_store import open_store


def test_a_reader_can_tell_that_someone_was_erased(people):
    reader = open_store(people.path, read_only=True)
    people.judge("p00c0", "p00c1", "match")
    assert not reader.was_erased_since_opening()
    people.erase("p00c0")
    assert reader.was_erased_since_opening()
    assert not open_store(people.path, read_only=True).was_erased_since_opening()


@pytest.mark.parametrize("reads_before", range(4))
def test_a_reader_beside_an_erasure_opens_before_or_after_it(people, monkeypatch, reads_before):
    people.add_features(np.ones((1, 32)))
    reads, load = count(), ArrayFile._load

    def erasing_meanwhile(*arguments):
        if next(reads) == reads_before:
            people.erase("p00c0")
        return load(*arguments)

    monkeypatch.setattr(ArrayFile, "_load", erasing_meanwhile)
    with Session.open(people.path, read_only=True) as reader:
        assert len(people.items()) == 60
        assert len(reader.items()) in (60, 61)
        assert reader.recoveries == []
        assert reader.rank("p01c0")


def test_verify_beside_an_erasure_says_that_the_session_changed(people):
    def erase_once(stage, done, total):
        if len(people.items()) == 60:
            people.erase("p00c0")

    with Session.open(people.path, read_only=True) as reader:
        [problem] = reader.verify(progress=erase_once).problems
    assert "changed while it was being checked" in problem
