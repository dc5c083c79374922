import tracemalloc

import numpy as np
import pytest
from PIL import Image

from reid_desktop import ReidError, Session
from reid_desktop.domain.actions import Detach, Entry, Judge, Name, Note, Retract
from reid_desktop.domain.ledger import Codes, Ledger
from reid_desktop.domain.verdicts import Contradiction, NameClash


@pytest.fixture
def scenes(session, tmp_path):
    """Tracks `a` and `b`, side by side in ten frames, and one still of someone, `x`."""
    rng = np.random.default_rng(0)
    rows = ["path,key,camera,track,time,x,y,width,height", "0.png,x,door,,,0,0,30,60"]
    for frame in range(11):
        Image.fromarray(rng.integers(0, 256, (60, 80, 3), np.uint8)).save(tmp_path / f"{frame}.png")
    for frame in range(1, 11):
        time = f"2026-05-01T09:00:{frame:02d}"
        rows.append(f"{frame}.png,a{frame},hall,1,{time},0,0,30,60")
        rows.append(f"{frame}.png,b{frame},hall,2,{time},40,0,30,60")
    (tmp_path / "boxes.csv").write_text("\n".join(rows))
    session.add(tmp_path / "boxes.csv")
    return session


def test_two_identities_merged_through_one_pair_are_one_after_reopening(session):
    session.add_features(np.random.default_rng(0).normal(size=(6, 8)), keys=list("123456"))
    for pair in "12", "23", "45", "34":
        session.judge(*pair, "match")
    session.close()
    with Session.open(session.path) as reopened:
        assert reopened.identities() == {"ID-0001": list("12345")}


def test_names_that_read_alike_are_asked_about(people):
    people.rename("p00c0", "Z-01")
    with pytest.raises(NameClash) as caught:
        people.rename("p01c0", "z-01 ")
    assert (caught.value.name, caught.value.key) == ("Z-01", "p00c0")
    people.rename("p01c0", "z-01 ", distinct=True)
    assert people.identities() == {"Z-01": ["p00c0"], "z-01": ["p01c0"]}
    with pytest.raises(NameClash):
        people.rename("p02c0", "Z-01", distinct=True)


@pytest.mark.parametrize("delete", [Session.undo, lambda session: session.erase("ID-0003")])
def test_no_automatic_name_is_used_twice(people, delete):
    for key in "p00c0", "p01c0", "p02c0":
        people.finish(key, "new")
    delete(people)
    people.close()
    with Session.open(people.path) as session:
        session.finish("p03c0", "new")
        assert list(session.identities()) == ["ID-0001", "ID-0002", "ID-0004"]


def test_a_match_takes_the_name_of_a_known_individual(session):
    features = np.random.default_rng(0).normal(size=(4, 8))
    session.add_features(features, keys=list("abcd"), identities=[None, "Moon", "Moon", "ID-0001"])
    session.judge("a", "c", "match")
    assert session.identities() == {"Moon": list("abc"), "ID-0001": ["d"]}
    session.split(["a", "b"])
    assert session.identities() == {"ID-0002": list("ab"), "Moon": ["c"], "ID-0001": ["d"]}


def test_splitting_off_the_probe_keeps_the_rest_together_with_name_and_note(people):
    people.judge("p00c0", ["p01c0", "p01c1", "p01c2"], "match")
    people.rename("p00c0", "Scar")
    people.set_note("p00c0", "left flank")
    people.split("p00c0")
    assert people.identities() == {"Scar": ["p01c0", "p01c1", "p01c2"]}
    assert (people.note("p01c2"), people.note("p00c0")) == ("left flank", "")
    assert "p00c0" not in [candidate.key for candidate in people.rank("p01c1", None)]
    people.undo()
    assert len(people.identities()["Scar"]) == 4


def test_a_track_is_one_candidate(scenes):
    assert [candidate.size for candidate in scenes.rank("x")] == [10, 10]
    scenes.judge("x", "a3", "strong-negative")
    assert [candidate.key[0] for candidate in scenes.rank("x")] == ["b"]


def test_two_boxes_in_one_frame_are_different_people(scenes):
    assert [candidate.key for candidate in scenes.rank("a1")] == ["x"]
    scenes.judge("x", "a1", "match")
    with pytest.raises(Contradiction, match="one frame"):
        scenes.judge("x", "b9", "match")


def test_a_cut_leaves_the_earlier_frames_and_each_verdict_with_its_item(scenes):
    scenes.judge("x", "a2", "match")
    scenes.cut_track("a6")
    scenes.cut_track("b6")
    assert scenes.identities() == {
        "ID-0001": ["x", *(f"a{frame}" for frame in range(1, 6))],
        "hall track 2": [f"b{frame}" for frame in range(1, 6)],
        "ID-0002": [f"a{frame}" for frame in range(6, 11)],
        "ID-0003": [f"b{frame}" for frame in range(6, 11)],
    }
    scenes.judge("a1", "b7", "match")
    assert len(scenes.confirmed("x")) == 11
    with pytest.raises(ReidError, match="one side of the cut"):
        scenes.cut_track("a1")


def test_moved_originals_are_relinked_by_their_content(scenes, tmp_path):
    moved = tmp_path / "archive"
    moved.mkdir()
    for image in tmp_path.glob("*.png"):
        image.rename(moved / image.name)
    decoy = tmp_path / "decoy"
    decoy.mkdir()
    Image.new("RGB", (8, 8)).save(decoy / "0.png")
    assert (scenes.relink(decoy), scenes.relink(moved)) == (0, 21)
    scenes.close()
    with Session.open(scenes.path) as session:
        assert session.item("a3").path == moved / "3.png"
        assert session.verify().problems == []
        Image.new("RGB", (8, 8)).save(moved / "3.png")
        assert session.verify().problems == [
            f"{moved / '3.png'} has changed since it was imported."
        ]


def test_the_history_keeps_what_was_undone(people):
    people.judge("p00c0", "p01c0", "look-alike")
    people.operator = "second"
    people.judge("p00c0", "p02c0", "unsure")
    people.undo()
    told = [(d.operator, d.what, d.items, d.in_force) for d in people.history()]
    assert told == [
        ("second", "unsure", ("p02c0",), False),
        ("first", "look-alike", ("p01c0",), True),
    ]


def called(session):
    return {name: (keys, session.note(keys[0])) for name, keys in session.identities().items()}


@pytest.mark.parametrize("leaving", [["p00c0", "p00c1"], ["p01c0", "p01c1"]])
def test_a_merge_retires_a_name_that_still_finds_and_that_a_split_gives_back(people, leaving):
    for person, name in ("p00", "Ann"), ("p01", "Ben"):
        people.judge(f"{person}c0", f"{person}c1", "match")
        people.rename(f"{person}c1", name)
        people.set_note(f"{person}c0", f"about {name}")
    before = called(people)
    assert people.names_joined("p00c0", "p01c1") == ["Ann", "Ben"]
    assert people.names_joined("p00c0", ["p00c1", "p02c0"]) == []
    people.judge("p00c0", "p01c1", "match")
    assert people.items_of("Ann") == people.identities()["Ben"]
    with pytest.raises(NameClash):
        people.rename("p05c0", "ann")
    people.split(leaving)
    assert called(people) == before


@pytest.mark.parametrize("leaving", [list("ab"), list("cd")])
def test_a_split_gives_imported_names_back(session, leaving):
    session.add_features(np.eye(4), keys=list("abcd"), identities=["Moon", "Moon", "Star", "Star"])
    session.judge("a", "c", "match")
    session.split(leaving)
    assert session.identities() == {"Moon": list("ab"), "Star": list("cd")}


@pytest.mark.parametrize("selected", ["p00c0", "p01c0", "p01c1"])
def test_a_retraction_leaves_name_and_note_with_most_of_the_identity(people, selected):
    people.judge("p00c0", "p01c0", "match")
    people.judge("p01c0", "p01c1", "match")
    people.rename("p00c0", "Replaced")
    people.rename(selected, "Moon")
    people.set_note(selected, "scar")
    people.retract("p00c0", "p01c0")
    assert called(people) == {"Moon": (["p01c0", "p01c1"], "scar")}


def test_removed_items_are_each_on_their_own(people):
    people.judge("p00c0", ["p00c1", "p01c0", "p02c0"], "match")
    people.remove(["p01c0", "p02c0"])
    assert people.identities() == {"ID-0001": ["p00c0", "p00c1"]}
    people.undo()
    assert len(people.confirmed("p00c0")) == 4


def test_what_format_1_logged_means_what_it_meant(people):
    """There a name stayed on the item that it was typed on, and a split left all with the rest."""

    def logged(*actions):
        with people.workspace.step() as draft:
            for action in actions:
                draft.do(action)

    logged(Name(0, "Ann"), Note(0, "first"), Name(3, "Ben"), Note(3, "second"))
    people.judge("p00c0", ["p01c0", "p02c0"], "match")
    logged(Note(6, "both"), Detach(6, (0, 3)))
    logged(*(Retract(0, id_) for id_ in people.workspace.ledger.rulings))
    assert called(people) == {"Ben": (["p02c0"], "both")}
    people.erase("p01c0")
    assert called(people) == {"Ben": (["p02c0"], "both")}


def test_whoever_has_a_name_is_a_candidate(session):
    session.add_features(np.eye(4), keys=list("abcd"), role=["gallery", *["probe"] * 3])
    session.finish("b", "new")
    assert {candidate.key for candidate in session.rank("d")} == {"a", "b"}


def test_tracks_that_share_a_frame_that_was_not_kept_are_different(session, tracker_file):
    session.add(tracker_file, per_track=2)
    early, late, other, _ = sorted(session.items(), key=lambda item: (item.track, item.frame))
    assert late.frame != other.frame
    assert (session.rank(early.key), session.suggestions()) == ([], [])
    with pytest.raises(Contradiction, match="one frame"):
        session.judge(early.key, other.key, "match")
    session.cut_track(late.key)
    assert [candidate.key for candidate in session.rank(other.key)] == [early.key]


@pytest.mark.parametrize("order", [1, -1])
def test_memory_is_linear_in_an_identitys_size(order):
    def held(size):
        none = Codes(np.full(size, -1), [])
        tracemalloc.start()
        ledger = Ledger(none, none)
        first, *others = range(size)[::order]
        matches = [Judge(first, row, "match") for row in others]
        for id_, action in enumerate(
            [*matches, *(Retract(first, id_) for id_ in range(size // 2))]
        ):
            ledger.apply(Entry(id_, "", None, action))
        memory = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
        return memory

    assert held(1500) < 13 * held(150)
