"""Reading a session while another program writes it."""

from reid_desktop.storage.stores import open_store


def test_a_reader_can_tell_that_someone_was_erased(people):
    reader = open_store(people.path, read_only=True)
    people.judge("p00c0", "p00c1", "match")
    assert not reader.was_erased_since_opening()
    people.erase("p00c0")
    assert reader.was_erased_since_opening()
    assert not open_store(people.path, read_only=True).was_erased_since_opening()
