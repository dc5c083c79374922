"""The overview of identities, their least typical items, and those that may be one."""

import pytest

from tests.crowds import crowd


@pytest.fixture
def halves(session):
    """Twelve people, each named twice: `p03a` on three cameras and `p03b` on three others."""
    columns = crowd(people=12, cameras=6, width=64)
    names = [key[:3] + "ab"[key[-1] > "2"] for key in columns["keys"]]
    session.add_features(**columns, identities=names)
    return session


def pairs(session):
    return [(first.name, second.name) for first, second, _ in session.suggestions()]


def test_the_overview_counts_and_sorts_numbers_as_numbers(people):
    people.judge("p00c0", ["p00c1", "p01c1"], "match")
    people.rename("p00c0", "Z-10")
    people.rename("p05c2", "z-9")
    assert people.overview() == [
        ("z-9", "p05c2", 1, 1, (), False),
        ("Z-10", "p00c0", 3, 2, (), False),
    ]


def test_a_stranger_comes_first_on_the_contact_sheet(session):
    columns = crowd(people=12, cameras=6, width=64)
    names = ["Ann" if key.startswith("p02") or key == "p07c3" else None for key in columns["keys"]]
    session.add_features(**columns, identities=names)
    assert session.profile("p02c0").items[0].key == "p07c3"


def test_the_halves_of_a_person_are_suggested_first(halves):
    found = pairs(halves)
    assert all(first[:3] == second[:3] for first, second in found[:6])
    assert halves.verdicts() == []


def test_what_was_judged_different_or_junk_is_not_suggested(halves):
    (first, second, _), (junk, _, _) = halves.suggestions(2)
    assert halves.most_alike(first.key)[0] == second
    halves.judge(halves.confirmed(first.key)[1], halves.confirmed(second.key)[2], "look-alike")
    assert halves.most_alike(first.key)[-1] == second
    for key in halves.confirmed(junk.key):
        halves.finish(key, "junk")
    assert (first.name, second.name) not in pairs(halves)
    assert all(junk.name not in pair for pair in pairs(halves))


def test_fewer_than_two_identities_give_no_suggestion(people):
    assert people.suggestions() == []
    people.judge("p00c0", "p00c1", "match")
    assert people.suggestions() == []
