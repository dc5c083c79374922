"""Labelling a whole pool by questions, and knowing what is left."""

import json

import numpy as np
import pytest

from reid_desktop import ReidError, Session
from reid_desktop.exporters.split import choose_tested
from reid_desktop.simulation.pool import b_cubed_f
from tests.crowds import crowd

POOL = crowd(people=24, cameras=6, width=64)


@pytest.fixture
def pool(session):
    session.add_features(**POOL)
    return session


def named(session, name_of):
    session.add_features(**POOL, identities=[name_of(key) for key in POOL["keys"]])
    return session


def truly_same(question):
    return [one.key for one in question.candidates if one.key[:3] == question.about[:3]]


def answer_all(session, only=None):
    """As a simulated operator who makes no mistake. Returns the questions."""
    asked = []
    while question := session.next_question(only):
        for candidate in question.candidates:
            assert candidate.key not in session.confirmed(question.about)
            assert candidate.size == len(session.confirmed(candidate.key))
        assert len(question.candidates) <= 25
        session.answer(question, truly_same(question))
        asked.append(question)
        assert len(asked) < 200
    return asked


def people_of(session):
    return sorted(sorted(key[:3] for key in keys) for keys in session.identities().values())


EVERYONE = [[f"p{person:02d}"] * 6 for person in range(24)]


def test_the_questions_label_the_pool_in_few_inputs_and_end(pool):
    asked = answer_all(pool)
    assert people_of(pool) == EVERYONE
    toggles = sum(c.likely != (c.key in truly_same(q)) for q in asked for c in q.candidates)
    assert toggles + len(asked) < 0.5 * len(POOL["keys"])
    pairs = [frozenset((q.about, c.key)) for q in asked for c in q.candidates]
    assert len(pairs) == len(set(pairs))
    left = pool.completeness()
    assert (left.unassigned, left.likely_duplicates) == (0, 0)
    pool.close()
    with Session.open(pool.path) as reopened:
        assert reopened.next_question() is None


def test_an_answer_is_one_step_whose_undo_asks_the_same_again(pool):
    pool.answer(first := pool.next_question(), truly_same(first))
    question, before = pool.next_question(), pool.verdicts()
    assert pool.next_question() == question
    doubt = [abs(candidate.score) for candidate in question.candidates]
    assert doubt == sorted(doubt)
    pool.answer(question, truly_same(question))
    pool.undo()
    assert (pool.next_question(), pool.verdicts()) == (question, before)


def test_an_unticked_tile_is_a_look_alike_and_one_left_unticked_is_passed_over(pool):
    for _ in range(8):
        pool.answer(question := pool.next_question(), truly_same(question))
    question = pool.next_question("unassigned")
    before = len(pool.verdicts())
    kept, unticked, junk, *_ = likely = [one.key for one in question.candidates if one.likely]
    unsure, *left = (one.key for one in question.candidates if not one.likely)
    pool.answer(question, [kept, *likely[3:]], junk=junk, unsure=unsure)
    kinds = {verdict.item: verdict.kind for verdict in pool.verdicts()[before:]}
    matches = dict.fromkeys([kept, *likely[3:]], "match")
    assert kinds == matches | {unticked: "look-alike", unsure: "unsure"}
    passed = [one.key for one in pool.rank(question.about, None) if one.passed_over]
    assert sorted(map(pool.confirmed, passed)) == sorted(map(pool.confirmed, left))
    assert pool.outcome(junk) == "junk"
    for later in answer_all(pool):
        keys = {later.about, *(one.key for one in later.candidates)}
        assert junk not in keys
        assert later.about != question.about or unticked not in keys


def test_a_training_leaves_the_question_that_is_on_show(pool):
    for _ in range(12):
        pool.answer(question := pool.next_question(), truly_same(question))
    question = pool.next_question()
    pool.train()
    assert pool.next_question() is question
    answer_all(pool)
    assert people_of(pool) == EVERYONE


def test_a_key_that_was_not_offered_is_refused(pool):
    question = pool.next_question()
    stranger = next(k for k in POOL["keys"] if k not in repr(question))
    with pytest.raises(ReidError, match="not among the candidates"):
        pool.answer(question, [stranger])
    assert pool.history() == []


def test_answers_teach_which_tiles_to_tick(pool):
    """This operator holds every image to be someone else."""
    ticked = []
    while question := pool.next_question():
        ticked.append(sum(one.likely for one in question.candidates))
        pool.answer(question, [])
    assert ticked[0] > 0
    assert ticked[-5:] == [0] * 5
    assert len(ticked) > 10, "a few odd answers may not end the queue"


def test_tracks_later_imports_and_a_colleagues_merge_fit_in(session, tmp_path):
    early = np.array([key[-1] < "4" for key in POOL["keys"]])
    first, later = ({n: np.array(c)[part] for n, c in POOL.items()} for part in (early, ~early))
    tracks = [f"{key[:3]}{key[-1] < '2'}" for key in first["keys"]]
    session.add_features(**first | {"cameras": None}, tracks=tracks)
    assert all(one.size == 2 for one in session.next_question().candidates)
    with Session.create(tmp_path / "ben.reid", operator="ben") as ben:
        ben.add(session.path)
        answer_all(ben)
    session.merge(ben.path)
    assert people_of(session) == [person[:4] for person in EVERYONE]
    session.add_features(**later)
    answer_all(session)
    assert people_of(session) == EVERYONE


def test_each_unassigned_item_is_placed_or_becomes_an_individual(session):
    named(session, lambda key: None if key in ("p00c0", "p01c0") else key[:3])
    session.add_features(np.ones((1, 64)), keys=["lone"])
    assert session.completeness().unassigned == 3
    assert len(answer_all(session, "unassigned")) == 3
    assert (session.name_of("p00c0"), session.outcome("lone")) == ("p00", "new")
    assert session.completeness().unassigned == 0


def test_likely_duplicates_are_counted_and_asked_about(session, run):
    named(session, lambda key: key[:3] + "b" * (key[:3] < "p03" and key[-1] > "2"))
    assert session.completeness().likely_duplicates == 3
    assert json.loads(run("info", session.path, "--json").stdout)["likely_duplicates"] == 3
    assert {question.topic for question in answer_all(session, "duplicates")} == {"fragments"}
    assert people_of(session) == EVERYONE
    assert session.completeness().likely_duplicates == 0


def test_doubtful_images_come_worst_first_and_are_moved_removed_or_checked(session):
    wrong = {"p00c0": "p10", "p01c1": "p11", "p02c2": "p12"}
    named(session, lambda key: wrong.get(key, key[:3]))
    moved, removed, checked = session.doubtful()[:3]
    assert {doubt.key: session.name_of(doubt.better) for doubt in (moved, removed, checked)} == {
        key: key[:3] for key in wrong
    }
    session.move(moved.track, moved.better)
    session.remove(removed.key)
    session.mark_checked(checked.key)
    names = [session.name_of(doubt.key) for doubt in (moved, removed, checked)]
    assert names == [moved.key[:3], None, wrong[checked.key]]
    assert wrong.keys().isdisjoint(doubt.key for doubt in session.doubtful())
    session.undo()
    assert session.doubtful()[0].key == checked.key


def test_an_empty_or_tiny_session_has_nothing_to_ask(session):
    assert (session.next_question(), session.doubtful(), session.suggestions()) == (None, [], [])
    session.add_features(np.ones((1, 4)))
    assert (session.next_question(), session.completeness().unassigned) == (None, 1)
    assert session.next_question("unassigned").candidates == []


def test_the_split_keeps_pairs_together_and_still_meets_the_share():
    pairs = [(place, place + 10) for place in range(10)]
    tested = choose_tested([True] * 10 + [False] * 10, 0.4, pairs[:5], [*pairs[5:], (0, 1), (1, 2)])
    assert len(tested) == 8
    assert all((first in tested) == (second in tested) for first, second in pairs)


def test_b_cubed_f_is_as_worked_out_by_hand():
    precision, recall = (2 * 2 / 3 + 1 / 3 + 1) / 4, (2 + 1 / 2 + 1 / 2) / 4
    score = b_cubed_f(np.array([0, 0, 0, 3]), np.array([0, 0, 1, 1]))
    assert score == pytest.approx(2 * precision * recall / (precision + recall))


def test_the_pool_protocol_reports_each_stage(pool, run):
    options = "--protocol", "pool", "--missed-toggles", 0.1, "--json"
    stages = json.loads(run("simulate", pool.path, *options).stdout)["stages"]
    assert list(stages) == ["Questions", "Then doubtful images", "Every tick accepted unseen"]
    assert stages["Questions"]["b_cubed_f"] > 0.95
    assert 24 / 144 <= stages["Questions"]["inputs_per_item"] < 0.5
    assert pool.history() == []


def test_an_answer_does_not_inherit_the_filters_of_an_earlier_review(pool, tmp_path):
    question = pool.next_question()
    pool.rank(question.about, cameras=["c1"])
    pool.answer(question, truly_same(question))
    report = pool.export(tmp_path / "report.html").path.read_text(encoding="utf-8")
    assert "none recorded" in report
    assert "only c1" not in report
