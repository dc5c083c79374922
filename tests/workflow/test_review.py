from datetime import datetime

import numpy as np
import pytest

from reid_desktop import ReidError, Session
from reid_desktop.domain.verdicts import Contradiction
from reid_desktop.learning.evidence.terms import NAMES
from reid_desktop.workflow.page import Scope, read_page
from reid_desktop.workflow.review.candidates import query_of
from tests.crowds import crowd


def page_of(session, probe):
    session.current_probe = probe
    return read_page(session, Scope(), 50)


def keys(page):
    return [candidate.key for candidate in page]


def state(session):
    matrix = session.workspace.learned.metric.matrix.tobytes()
    return session.verdicts(), session.identities(), session.rank("p00c0"), matrix


def rank_one(session, people):
    firsts = (session.rank(f"p{n:02d}c0", 1)[0].key for n in people)
    return np.mean([key.startswith(f"p{n:02d}c") for n, key in zip(people, firsts, strict=True)])


def test_the_metrics_term_follows_the_dense_formula(people):
    for person in range(1, 10):
        people.judge(f"p{person:02d}c0", f"p{person:02d}c1", "match")
    people.rank("p00c0")
    people.judge("p00c0", "p00c2", "match")
    people.judge("p00c0", "p12c1", "strong-negative")
    metric = people.workspace.learned.metric
    points = (metric.vectors - metric.vectors.mean(axis=0)) @ np.linalg.cholesky(metric.matrix)
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    mean = points[0] + points[2]
    expected = (points @ mean / np.linalg.norm(mean) + (points @ points[[0, 2]].T).max(1)) / 2
    search = people.workspace.scorer().search(query_of(people.workspace, 0))
    term = search.evidence(np.arange(60))[:, NAMES.index("metric")]
    assert np.corrcoef(term, expected)[0, 1] > 1 - 1e-6
    page = people.rank("p00c0", None)
    assert sorted(page, key=lambda c: -c.score) == page
    assert people.rank("p00c0", 5) == page[:5]


def test_what_is_learned_helps_with_people_never_judged(session):
    session.add_features(**crowd(people=160, cameras=2))
    before = rank_one(session, range(100, 160))
    for person in range(100):
        session.judge(f"p{person:02d}c0", f"p{person:02d}c1", "match")
    assert rank_one(session, range(100, 160)) > before + 0.2


def test_the_metric_is_useful_after_10000_mixed_verdicts(session):
    session.add_features(**crowd(people=2600, cameras=2, width=64))
    before = rank_one(session, range(2500, 2600))
    rng = np.random.default_rng(0)
    with Session.in_memory(
        session.workspace.catalogue.batch(session.workspace.catalogue.rows())
    ) as long:
        for person in range(2500):
            probe, match = f"p{person:02d}c0", f"p{person:02d}c1"
            wrong = [key for key in keys(long.rank(probe, 8)) if key != match]
            long.judge(probe, wrong[:3], "strong-negative", overrule=True)
            long.judge(probe, wrong[3] if rng.random() < 0.05 else match, "match", overrule=True)
        assert np.linalg.eigvalsh(long.workspace.learned.metric.matrix).min() > 0
        assert rank_one(long, range(2500, 2600)) > before + 0.05


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_learning_does_not_depend_on_the_scale_of_the_features(people, tmp_path, scale):
    scaled = crowd()
    scaled["features"] *= scale
    with Session.create(tmp_path / "scaled.reid") as other:
        other.add_features(**scaled)
        for session in people, other:
            for person in range(1, 15):
                session.judge(f"p{person:02d}c0", f"p{person:02d}c1", "match")
        assert keys(other.rank("p00c0", 20)) == keys(people.rank("p00c0", 20))


def test_what_is_implied_is_never_asked(people):
    people.judge("p00c0", "p00c1", "match")
    people.judge("p01c0", "p01c1", "match")
    people.judge("p02c0", "p02c1", "match")
    people.judge("p00c1", "p01c1", "look-alike")
    people.judge("p00c0", "p03c0", "unsure")
    people.finish("p04c0", "junk")
    page = {candidate.key: candidate for candidate in people.rank("p00c0", None)}
    assert not {"p00c0", "p00c1", "p01c0", "p01c1", "p04c0"} & page.keys()
    assert [page[key].size for key in ("p02c0", "p02c1") if key in page] == [2]
    assert page["p03c0"].unsure
    assert len(page) == page_of(people, "p00c0").total == 60 - 6


def test_look_alike_and_unsure_leave_the_metric_alone(people):
    first, second, *rest = people.rank("p00c0")
    people.judge("p00c0", first.key, "look-alike")
    people.judge("p00c0", second.key, "unsure")
    assert people.rank("p00c0", 49)[1:] == rest


def test_passed_over_items_sink_and_can_be_brought_back(people):
    before = keys(people.rank("p00c0", None))
    people.pass_over("p00c0", before[:3])
    page = people.rank("p00c0", None)
    assert (set(keys(page[:-3])), set(keys(page[-3:]))) == (set(before[3:]), set(before[:3]))
    assert [candidate.passed_over for candidate in page[-4:]] == [False, True, True, True]
    assert people.verdicts() == []
    people.bring_back("p00c0")
    assert keys(people.rank("p00c0", None)) == before


def test_a_match_points_out_a_likely_miss(session):
    features = np.random.default_rng(0).normal(size=(40, 24))
    features[2] = features[1] + 0.01
    session.add_features(features, keys=[f"k{row}" for row in range(40)])
    session.pass_over("k0", ["k2"])
    assert page_of(session, "k0").likely_missed == []
    session.judge("k0", "k1", "match")
    assert page_of(session, "k0").likely_missed == ["k2"]


def test_filters_apply_before_the_cut_and_leave_out_the_unknown(session):
    session.add_features(
        np.random.default_rng(0).normal(size=(30, 8)),
        keys=[f"k{row}" for row in range(30)],
        cameras=["north", "south", None] * 10,
        times=[datetime(2026, 5, 1, 9, row) if row % 2 else None for row in range(30)],
    )
    assert len(session.rank("k0", 10, cameras=["south"])) == 10
    assert session.rank("k0", cameras=[]) == []
    late = {"since": datetime(2026, 5, 1, 9, 25), "until": datetime(2026, 5, 1, 9, 27)}
    assert set(keys(session.rank("k0", **late))) == {"k25", "k27"}
    session.set_clock_offset("north", 4 * 60)
    assert set(keys(session.rank("k0", **late))) == {"k21", "k25"}
    assert session.item("k21").time == datetime(2026, 5, 1, 9, 25)


def test_probes_are_not_offered_as_candidates(session):
    features = np.random.default_rng(0).normal(size=(4, 8))
    session.add_features(features, keys=list("abcd"), role=["probe", "probe", "both", "gallery"])
    assert set(keys(session.rank("a"))) == {"c", "d"}
    assert [item.key for item in session.items(role="probe")] == ["a", "b", "c"]


def test_undo_and_redo_are_exact_also_after_reopening(people):
    states = [state(people)]
    for step in (
        lambda: people.judge("p00c0", people.rank("p00c0")[30].key, "match"),
        lambda: people.judge("p00c0", keys(people.rank("p00c0", 3)), "strong-negative"),
        lambda: people.pass_over("p00c0", keys(people.rank("p00c0", 5))),
        lambda: people.retract("p00c0", people.verdicts()[0].item),
    ):
        step()
        states.append(state(people))
    people.close()
    with Session.open(people.path) as session:
        for expected in reversed(states):
            assert state(session) == expected
            last = session.undo()
        assert last is None
    with Session.open(people.path) as session:
        for expected in states:
            assert state(session) == expected
            session.redo()


def test_retracting_a_verdict_takes_back_what_it_taught(people):
    before = state(people)
    wrong = people.rank("p00c0")[40].key
    people.judge("p00c0", wrong, "match")
    people.judge("p05c0", "p06c0", "unsure")
    assert state(people)[3] != before[3]
    people.retract(wrong, "p00c0")
    assert state(people)[3] == before[3]
    assert [verdict.kind for verdict in people.verdicts()] == ["unsure"]


def test_a_change_of_mind_replaces_the_verdict(people):
    people.judge("p00c0", "p00c1", "strong-negative")
    people.judge("p00c1", "p00c0", "match")
    assert [verdict.kind for verdict in people.verdicts()] == ["match"]
    people.undo()
    assert [verdict.kind for verdict in people.verdicts()] == ["strong-negative"]


def test_a_contradiction_changes_nothing_unless_it_is_overruled(people):
    people.judge("p00c0", "p00c1", "match")
    people.judge("p00c1", "p00c2", "strong-negative")
    before = state(people)
    with pytest.raises(Contradiction) as caught:
        people.judge("p00c0", ["p09c0", "p00c2"], "match")
    assert caught.value.verdicts == (before[0][1],)
    assert state(people) == before
    people.judge("p00c0", "p00c2", "match", overrule=True)
    assert list(people.identities().values()) == [["p00c0", "p00c1", "p00c2"]]


def test_a_probe_with_no_match_can_be_finished_and_teaches_nothing(people):
    matrix = state(people)[3]
    people.pass_over("p00c0", keys(people.rank("p00c0")))
    with pytest.raises(ReidError, match="no match yet"):
        people.finish("p00c0", "matched")
    people.finish("p00c0", "not-found", looked_at=50)
    assert (people.outcome("p00c0"), people.summary().finished) == ("not-found", 1)
    assert people.history(1)[0].detail == "not-found after 50 images"
    assert state(people)[3] == matrix


def test_a_later_import_keeps_verdicts_and_ranks_as_if_all_came_at_once(people, tmp_path):
    everyone = crowd()
    with Session.create(tmp_path / "grown.reid") as grown:
        grown.add_features(**{name: column[:20] for name, column in everyone.items()})
        grown.judge("p01c0", "p01c1", "look-alike")
        report = grown.add_features(**everyone)
        assert (report.added, report.known, len(grown.verdicts())) == (40, 20, 1)
        assert grown.rank("p00c0") == people.rank("p00c0")


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda s: s.rank("nobody"), "no item with the key 'nobody'"),
        (lambda s: s.rank("p00c0", -1), "0 or more"),
        (lambda s: s.judge("p00c0", "p00c0", "match"), "against itself"),
        (lambda s: s.judge("p00c0", "p00c1", "maybe"), "not 'maybe'"),
        (lambda s: s.retract("p00c0", "p00c1"), "no verdict"),
        (lambda s: s.items(role="query"), "not 'query'"),
        (lambda s: s.add_features(np.ones((2, 5))), "cannot be mixed"),
        (lambda s: s.rank("p00c0", since="noon"), "'noon' is not a date"),
        (lambda s: s.add(".", colour="red"), "no option colour"),
        (lambda s: s.set_clock_offset("c9", 1), "no camera called 'c9'"),
    ],
)
def test_a_mistake_names_its_cause_and_leaves_no_step(people, call, cause):
    with pytest.raises(ReidError, match=cause):
        call(people)
    assert not people.workspace.log.done


def test_an_open_session_serves_as_a_source(people, tmp_path):
    with Session.create(tmp_path / "copy.reid") as copy:
        assert copy.merge(people).items == 60
        assert copy.build_index(source=people).source == "case.reid"


def test_what_was_added_as_a_number_is_found_by_that_number(session):
    times = [datetime(2026, 4, day) for day in (1, 2, 3, 4)]
    session.add_features(np.eye(4), keys=np.arange(4), cameras=[1, 1, 2.0, 2], times=times)
    session.judge(0, np.int64(1), "match")
    session.pass_over(0, np.array([2]))
    assert session.identities() == {"ID-0001": ["0", "1"]}
    assert keys(session.rank(0, cameras=2)) == ["3", "2"]
    assert keys(session.rank(0, cameras=[2.0], until="2026-04-03")) == ["2"]
    assert session.erase(1) == 2
