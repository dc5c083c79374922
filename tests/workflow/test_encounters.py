"""Encounters, sides and the catalogue's numbers."""

import random
import shutil
from contextlib import suppress

import pytest

from reid_desktop import ReidError, Session
from reid_desktop.domain.subjects import side_named
from tests.importers.samples import pictures, write

SURVEY = """path,identity,encounter,side,role
0.jpg,N007,1,left,gallery
1.jpg,N007,1,right,gallery
2.jpg,N012,2,R,gallery
3.jpg,,3,Left,probe
4.jpg,,3,right flank,probe
5.jpg,,4,l,probe
6.jpg,,4,r,probe
7.jpg,,,left,probe
8.jpg,,,front,both
"""


@pytest.fixture
def survey(session, tmp_path):
    session.workspace.has_window = True  # Spares the matching of markings, which these lack.
    session.add(write(pictures(tmp_path / "in", 9) / "survey.csv", SURVEY), subject="animals")
    return session


def shown(session, probe, **filters):
    return {candidate.key for candidate in session.rank(probe, **filters)}


@pytest.mark.parametrize(
    ("text", "side"),
    [("L", "left"), ("Right_Face", "right"), ("leftphoto", "left"), ("rear", None), ("L/R", None)],
)
def test_sides_are_read_as_people_write_them(text, side):
    assert side_named(text) == side


def test_an_encounter_is_one_probe_and_its_two_flanks_are_no_outcome(survey):
    assert survey.encounter("4.jpg") == ["3.jpg", "4.jpg"]
    assert (survey.summary().probes, survey.summary().finished) == (4, 0)
    assert (survey.outcome("3.jpg"), survey.name_of("3.jpg")) == (None, None)
    assert list(survey.identities()) == ["N007", "N012"]
    with pytest.raises(ReidError, match="no match yet"):
        survey.finish("3.jpg", "matched")


def test_a_match_of_one_flank_is_a_recapture_of_both_until_it_is_retracted(survey):
    survey.judge("4.jpg", "2.jpg", "match")
    survey.finish("4.jpg", "matched")
    assert (survey.outcome("3.jpg"), survey.name_of("3.jpg")) == ("matched", "N012")
    survey.retract("4.jpg", "2.jpg")
    assert (survey.outcome("3.jpg"), survey.summary().finished) == (None, 0)


def test_a_new_animal_gets_the_catalogues_next_number_and_none_is_given_twice(survey):
    survey.finish("3.jpg", "new")
    assert (survey.name_of("4.jpg"), survey.outcome("4.jpg")) == ("N013", "new")
    survey.undo()
    survey.close()
    with Session.open(survey.path) as reopened:
        reopened.finish("5.jpg", "new")
        assert reopened.name_of("6.jpg") == "N014"


def test_a_tile_shows_the_probes_side_and_nobody_is_lost_for_lack_of_it(survey):
    assert shown(survey, "3.jpg") == {"0.jpg", "2.jpg", "8.jpg"}
    assert shown(survey, "4.jpg") == {"1.jpg", "2.jpg", "8.jpg"}


def test_the_grid_can_keep_to_named_individuals_or_to_one(survey):
    assert shown(survey, "3.jpg", named_only=True) == {"0.jpg", "2.jpg"}
    survey.finish("6.jpg", "new")
    assert shown(survey, "3.jpg", named_only=True) == {"0.jpg", "2.jpg", "5.jpg"}
    assert shown(survey, "3.jpg", called="N013") == {"5.jpg"}


def test_photos_grouped_by_hand_share_an_outcome_and_undo_parts_them(survey):
    survey.finish("3.jpg", "new")
    survey.group_encounter(["7.jpg", "4.jpg"])
    assert survey.encounter("7.jpg") == ["3.jpg", "4.jpg", "7.jpg"]
    assert (survey.outcome("7.jpg"), survey.name_of("7.jpg")) == ("new", "N013")
    assert survey.summary().probes == 3
    assert survey.undo().what == "encounter"
    assert (survey.confirmed("7.jpg"), survey.outcome("7.jpg")) == (["7.jpg"], None)
    survey.group_encounter(["7.jpg", "8.jpg"])
    assert (survey.outcome("7.jpg"), survey.name_of("7.jpg")) == (None, None)


def test_two_animals_are_not_one_encounter(survey):
    with pytest.raises(ReidError, match="'N007' and 'N012'"):
        survey.group_encounter(["0.jpg", "2.jpg"])
    survey.judge("7.jpg", "8.jpg", "look-alike")
    with pytest.raises(ReidError, match="judged different"):
        survey.group_encounter(["7.jpg", "8.jpg"])


def test_animals_listed_under_one_encounter_keep_their_own_names(session, tmp_path):
    table = "path,identity,encounter\n0.jpg,Ada,1\n1.jpg,Bo,1\n"
    session.add(write(pictures(tmp_path / "in", 2) / "herd.csv", table))
    assert session.identities() == {"Ada": ["0.jpg"], "Bo": ["1.jpg"]}


def test_a_colleagues_grouping_is_merged_or_disputed(survey, tmp_path):
    survey.close()
    with Session.open(shutil.copytree(survey.path, tmp_path / "theirs.reid")) as theirs:
        theirs.group_encounter(["3.jpg", "7.jpg"])
        theirs.group_encounter(["5.jpg", "8.jpg"])
    with Session.open(survey.path) as ours:
        ours.judge("6.jpg", "8.jpg", "look-alike")
        ours.merge(theirs.path)
        assert (len(ours.encounter("7.jpg")), len(ours.encounter("8.jpg"))) == (3, 1)
        ours.settle(ours.disagreements()[0], accept=True)
        assert (len(ours.encounter("8.jpg")), ours.verdicts()) == (3, [])


def test_each_innermost_folder_can_be_an_encounter(session, tmp_path):
    names = ["May/1/a.jpg", "May/1/b.jpg", "May/2/a.jpg", "loose.jpg", "stray.jpg"]
    session.add(pictures(tmp_path / "in", names), folders="encounter")
    assert [len(session.encounter(name)) for name in names] == [2, 2, 1, 1, 1]


def test_a_pause_or_another_camera_starts_a_new_encounter(session, tmp_path):
    times = ["10:00", "10:04", "10:08", "10:14", "10:01", "", ""]
    rows = (f"{n}.jpg,{'B' if n == 4 else 'A'},2026-05-01 {time}" for n, time in enumerate(times))
    table = write(pictures(tmp_path / "in", 7) / "t.csv", "\n".join(["path,camera,time", *rows]))
    report = session.add(table, encounter_gap=5)
    assert "Grouped by their times: 3 photos into 1 encounter." in report.notes
    assert session.encounter("1.jpg") == ["0.jpg", "1.jpg", "2.jpg"]
    assert session.summary().probes == 5


def test_a_corrected_box_takes_the_photos_place_with_its_name_and_corrections(survey):
    survey.correct("2.jpg", camera="Pool")
    crop = survey.correct_box("2.jpg", (2, 4, 20, 40))
    assert (crop, survey.name_of(crop)) == ("2.jpg@2,4,20,40", "N012")
    assert (survey.item(crop).camera, survey.item(crop).side) == ("Pool", "right")
    assert shown(survey, "4.jpg") == {"1.jpg", crop, "8.jpg"}
    again = survey.correct_box(crop, (0, 0, 10, 10))
    assert survey.correct_box(again, (2, 4, 20, 40)) == crop
    assert shown(survey, "4.jpg") == {"1.jpg", crop, "8.jpg"}


def test_a_probe_with_a_corrected_box_is_still_one_open_probe(survey):
    crop = survey.correct_box("7.jpg", (2, 4, 20, 40))
    assert (survey.summary().probes, survey.summary().finished) == (4, 0)
    survey.finish(crop, "new")
    assert (survey.outcome("7.jpg"), survey.summary().finished) == ("junk", 1)


def test_several_animals_in_one_photo_are_probes_that_cannot_be_one(survey):
    upper, lower = (survey.add_box("0.jpg", (0, top, 30, 30)) for top in (0, 32))
    assert (survey.name_of(upper), survey.item(upper).role) == (None, "probe")
    with pytest.raises(ReidError, match="side by side"):
        survey.group_encounter([upper, lower])
    with pytest.raises(ReidError, match="no pixel inside"):
        survey.add_box("0.jpg", (500, 0, 30, 30))


@pytest.mark.parametrize(("subject", "side"), [("people", None), ("animals", "left")])
def test_a_view_is_a_side_only_of_an_animal(session, tmp_path, subject, side):
    folder = pictures(tmp_path / "in", 2)
    session.add(folder / "0.jpg", subject=subject)
    session.add(write(folder / "t.csv", "path,view\n1.jpg,left\n"))
    assert session.item("1.jpg").side == side


def test_an_encounter_that_is_split_from_a_catalogue_animal_is_a_new_animal(survey):
    survey.judge("3.jpg", "0.jpg", "match")
    survey.split(["3.jpg", "4.jpg"])
    assert (survey.name_of("3.jpg"), survey.outcome("3.jpg")) == (None, None)
    table = "path,identity,encounter\n9.jpg,N012,5\n10.jpg,N012,5\n"
    folder = pictures(survey.item("0.jpg").path.parent, 11)
    survey.add(write(folder / "more.csv", table))
    survey.split(["9.jpg", "10.jpg"])
    assert (survey.name_of("2.jpg"), survey.name_of("9.jpg")) == ("N012", "N013")


@pytest.mark.parametrize("seed", range(3))
def test_any_run_of_steps_replays_and_undoes_exactly(survey, seed):
    rng, keys = random.Random(seed), [item.key for item in survey.items()]

    def state(session):
        about = session.encounter, session.confirmed, session.outcome, session.name_of
        return [[ask(key) for ask in about] for key in keys], session.summary().probes

    steps = [
        lambda a, b: survey.group_encounter([a, b]),
        lambda a, b: survey.group_encounter([a, b]),
        lambda a, b: survey.judge(a, b, "match"),
        lambda a, _: survey.finish(a, rng.choice(["new", "junk", None])),
        lambda a, _: survey.remove([a]),
    ]
    states = [state(survey)]
    for _ in range(25):
        with suppress(ReidError):
            rng.choice(steps)(*rng.sample(keys, 2))
        if len(survey.workspace.log.done) == len(states):
            states.append(state(survey))
    assert all(set(encounter) <= set(identity) for encounter, identity, *_ in states[-1][0])
    with Session.open(survey.path, read_only=True) as reopened:
        assert state(reopened) == states[-1]
    for before in reversed(states[:-1]):
        survey.undo()
        assert state(survey) == before


def test_erasing_one_animal_leaves_the_other_encounters_as_they_were(survey):
    survey.group_encounter(["5.jpg", "7.jpg"])
    survey.judge("3.jpg", "0.jpg", "match")
    assert survey.erase("N007") == 4
    assert survey.encounter("7.jpg") == ["5.jpg", "6.jpg", "7.jpg"]
