"""Markings as evidence, through a session."""

import numpy as np
import pytest

from reid_desktop import Session
from reid_desktop.domain.errors import Cancelled
from tests.herds import photo
from tests.importers.samples import RED, picture


@pytest.fixture
def herd(herd_path):
    with Session.open(herd_path) as session:
        yield session


def first(session, probe):
    return session.rank(probe)[0].key


def test_markings_find_each_animal_however_it_is_turned(herd):
    assert herd.subject == "animals"
    for name in (f"{animal}{side}.png" for animal in range(5) for side in ("left", "right")):
        assert first(herd, f"new{name}") == f"old{name}"


def test_the_other_flank_of_an_encounter_finds_an_animal_whose_near_flank_is_hidden(herd, tmp_path):
    picture(tmp_path / "in/7/hidden.png", RED)
    photo(tmp_path / "in/7/clear.png", 3, "right", seed=2)
    herd.add(tmp_path / "in", folders="encounter", role="probe")
    herd.correct("7/hidden.png", side="left")
    assert first(herd, "7/hidden.png") == "old3left.png"


def test_matching_points_are_the_same_spots_of_the_coat(herd):
    matches = np.array(herd.matching_points("old0left.png", "new0left.png"))
    assert len(matches) > 30
    x, y = matches[:, 0].T
    np.testing.assert_allclose(matches[:, 1], np.column_stack([y, 1 - x]), atol=0.06)


def test_what_was_matched_serves_without_the_originals_and_in_an_export(herd, tmp_path):
    herd.add(photo(tmp_path / "in/stray.png", 2, seed=3), role="probe")
    (tmp_path / "in/stray.png").unlink()
    herd.add(photo(tmp_path / "in/later.png", 4, seed=3), role="probe")
    assert (first(herd, "stray.png"), first(herd, "later.png")) == ("old2left.png", "old4left.png")
    herd.export(tmp_path / "herd.h5")
    with Session.open(tmp_path / "herd.h5", read_only=True) as exported:
        assert exported.rank("stray.png") == herd.rank("stray.png")


def test_a_cancelled_matching_is_made_up_for_by_the_next_import(herd, tmp_path):
    def cancel(stage, *_):
        if "markings" in stage:
            raise Cancelled

    stray = photo(tmp_path / "stray.png", 2, seed=3)
    with pytest.raises(Cancelled):
        herd.add(stray, progress=cancel)
    assert herd.matching_points("stray.png", "old2left.png") == []
    herd.add(stray)
    assert herd.matching_points("stray.png", "old2left.png")


def test_an_erased_animals_points_leave_the_disk_and_the_others_still_match(herd):
    table = herd.workspace.learned.patterns.table(checked=True)
    points = table.descriptors[herd.workspace.catalogue.row("old1left.png"), :3].tobytes()
    del table

    def on_disk():
        return any(points in file.read_bytes() for file in herd.path.rglob("*.h5"))

    assert on_disk()
    herd.erase("N1")
    assert not on_disk()
    assert first(herd, "new4left.png") == "old4left.png"


def test_photos_without_markings_and_sessions_of_people_do_without(session, tmp_path):
    session.add(photo(tmp_path / "a/0.png", 0).parent)
    session.add(photo(tmp_path / "a/1.png", 0, seed=1).parent)
    assert session.matching_points("0.png", "1.png") == []
    session.add(picture(tmp_path / "a/blank.png", RED, (1, 900)).parent, subject="animals")
    assert session.matching_points("0.png", "1.png")
    assert len(session.rank("blank.png")) == 2


def test_a_burst_of_nearly_equal_photos_does_not_hide_the_catalogue(herd, tmp_path):
    for seed in range(14):
        photo(tmp_path / f"burst/{seed}.png", 2, seed=seed, degrees=33, bend=0.2)
    herd.add(tmp_path / "burst")
    for seed in range(14):
        assert herd.rank(f"{seed}.png", named_only=True)[0].key == "old2left.png"
