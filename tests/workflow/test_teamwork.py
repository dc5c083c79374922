import shutil

import numpy as np
import pytest

from reid_desktop import ReidError, Session
from tests.crowds import crowd


@pytest.fixture
def colleague(tmp_path):
    """The same people, imported in the opposite order."""
    with Session.create(tmp_path / "theirs.reid", operator="second") as session:
        session.add_features(**{name: column[::-1] for name, column in crowd().items()})
        yield session


def said(session):
    return [(v.operator, v.probe, v.item, v.kind) for v in session.verdicts()]


def test_a_merge_keeps_who_said_what_and_twice_changes_nothing(people, colleague):
    people.judge("p00c0", "p00c1", "match")
    colleague.judge("p00c1", "p00c2", "match")
    colleague.rename("p00c1", "Scar")
    colleague.set_note("p00c1", "limps")
    people.set_note("p00c0", "tall")
    people.merge(colleague.path)
    assert said(people) == [
        ("first", "p00c0", "p00c1", "match"),
        ("second", "p00c1", "p00c2", "match"),
    ]
    assert people.identities() == {"Scar": ["p00c0", "p00c1", "p00c2"]}
    assert people.note("p00c2") == "tall\nlimps"
    history = people.history()
    people.merge(colleague.path)
    assert people.history() == history
    colleague.merge(people.path)
    assert sorted(said(colleague)) == said(people)
    people.merge(colleague.path)
    assert people.history() == history


@pytest.mark.parametrize("accept", [False, True])
def test_a_disagreement_waits_for_a_person(people, colleague, accept):
    people.judge("p00c0", "p01c0", "match")
    colleague.judge("p00c0", "p01c0", "strong-negative")
    assert people.merge(colleague.path).disagreements == 1
    (disagreement,) = people.disagreements()
    assert (disagreement.claim.operator, disagreement.claim.what) == ("second", "strong-negative")
    assert list(disagreement.against) == people.verdicts()
    people.settle(disagreement, accept=accept)
    people.merge(colleague.path)
    assert people.disagreements() == []
    assert [v.kind for v in people.verdicts()] == ["strong-negative" if accept else "match"]


def test_different_names_and_outcomes_are_disagreements(people, colleague):
    for session, name, outcome in (people, "Scar", "new"), (colleague, "Notch", "junk"):
        session.rename("p00c0", name)
        session.finish("p01c0", outcome)
    people.merge(colleague.path)
    assert [d.claim.detail for d in people.disagreements()] == ["Notch", "junk"]
    assert (people.name_of("p00c0"), people.outcome("p01c0")) == ("Scar", "new")


@pytest.mark.parametrize("withdraw", [Session.undo, lambda s: s.retract("p00c0", "p01c0")])
def test_what_a_colleague_withdraws_goes_at_the_next_merge(people, colleague, withdraw):
    colleague.judge("p00c0", "p01c0", "match")
    people.merge(colleague.path)
    withdraw(colleague)
    people.merge(colleague.path)
    assert people.verdicts() == []


def test_a_verdict_undone_here_does_not_come_back_from_a_copy(people, tmp_path):
    people.judge("p00c0", "p01c0", "match")
    people.close()
    shutil.copytree(people.path, tmp_path / "copy.reid")
    with Session.open(people.path) as session:
        session.undo()
        session.merge(tmp_path / "copy.reid")
        assert session.verdicts() == []


def test_items_that_only_the_colleague_has_come_along(people, colleague):
    colleague.add_features(np.ones((1, 32)), keys=["extra"])
    colleague.judge("extra", "p00c0", "match")
    assert people.merge(colleague.path).items == 1
    assert people.confirmed("extra") == ["p00c0", "extra"]


def test_a_session_on_other_images_is_refused(people, tmp_path):
    with Session.create(tmp_path / "other.reid") as other:
        other.add_features(**crowd(seed=1))
    with pytest.raises(ReidError, match="no items in common"):
        people.merge(other.path)


def test_a_session_imported_into_a_new_one_ranks_the_same(people, tmp_path):
    people.judge("p00c0", "p03c1", "match")
    people.pass_over("p00c0", [people.rank("p00c0")[0].key])
    with Session.create(tmp_path / "copy.reid") as copy:
        copy.add(people.path)
        assert (copy.rank("p00c0"), copy.identities()) == (
            people.rank("p00c0"),
            people.identities(),
        )


def test_a_name_that_a_split_left_with_the_rest_comes_along(people, colleague):
    colleague.judge("p00c0", ["p01c0", "p01c1"], "match")
    colleague.rename("p00c0", "Moon")
    colleague.split("p00c0")
    assert people.merge(colleague.path).disagreements == 0
    assert people.identities() == {"Moon": ["p01c0", "p01c1"]}


@pytest.mark.parametrize("accept", [False, True])
def test_a_disputed_split_is_taken_whole_or_not_at_all(session, tmp_path, accept):
    with Session.create(tmp_path / "ben.reid", operator="ben") as ben:
        for each in session, ben:
            each.add_features(np.eye(3), keys=list("abc"), identities=["Moon"] * 3)
        ben.split(["a", "b"])
    session.judge("a", "c", "match")
    session.merge(ben.path)
    (disagreement,) = session.disagreements()
    assert (disagreement.claim.what, list(disagreement.against)) == ("split", session.verdicts())
    session.settle(disagreement, accept=accept)
    if accept:
        assert session.identities() == {"ID-0001": ["a", "b"], "Moon": ["c"]}
    else:
        session.retract("a", "c")
        session.merge(ben.path)
        assert (session.identities(), session.verdicts()) == ({"Moon": list("abc")}, [])
