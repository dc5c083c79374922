"""Ranking by looks, neighbours and times, on synthetic people. The operator is simulated."""

import shutil
from datetime import timedelta

import numpy as np
import pytest

from reid_desktop import Session
from reid_desktop.learning import scorer
from reid_desktop.learning.evidence.terms import NAMES
from reid_desktop.simulation.plan import Plan
from reid_desktop.simulation.run import simulate
from reid_desktop.workflow import training
from reid_desktop.workflow.learned import adapted
from reid_desktop.workflow.reasons import reason, transits
from tests.crowds import crowd, walkers

PEOPLE = 200
WALKERS = walkers(PEOPLE)
PROBES = WALKERS["keys"][::3]


def person(key):
    return key.partition("c")[0]


def precision(session, probes=PROBES):
    """The share of the probes' two matches that rank first or second."""
    return np.mean([person(c.key) == person(key) for key in probes for c in session.rank(key, 2)])


def review(session, probes):
    for probe in probes:
        page = [candidate.key for candidate in session.rank(probe, 15)]
        session.judge(probe, [key for key in page if person(key) == person(probe)], "match")
        session.pass_over(probe, [key for key in page if person(key) != person(probe)])


def weights(session):
    return dict(zip(NAMES, session.workspace.scorer().weights.tolist(), strict=True))


@pytest.fixture
def make(tmp_path):
    made = []

    def session_with(given=WALKERS, **changes):
        made.append(Session.create(tmp_path / f"{len(made)}.reid"))
        made[-1].add_features(**given | changes)
        return made[-1]

    yield session_with
    for session in made:
        session.close()


@pytest.fixture(scope="module")
def by_looks(tmp_path_factory):
    with Session.create(tmp_path_factory.mktemp("looks") / "s.reid") as session:
        session.add_features(**WALKERS | {"times": None})
        return precision(session)


def shifted(seconds):
    return [
        t + timedelta(seconds=float(by)) for t, by in zip(WALKERS["times"], seconds, strict=True)
    ]


ROWS = np.arange(3 * PEOPLE)
CAMERA, RANDOM = ROWS % 3, np.random.default_rng(0)
AWKWARD = {
    "as recorded": ({}, 0.3),
    "a wrong clock": ({"times": shifted(5000 * (CAMERA == 1))}, 0.3),
    "a clock back in 1970": ({"times": shifted(-1.77e9 * (CAMERA == 2))}, 0.3),
    "a reset": ({"times": shifted(-9e7 * ((CAMERA == 1) & (ROWS < 300)))}, 0.25),
    "a year": ({"times": shifted(86400 * RANDOM.integers(365, size=PEOPLE).repeat(3))}, 0.3),
    "no cameras": ({"cameras": None}, 0.15),
    "300 cameras": ({"cameras": RANDOM.integers(300, size=len(ROWS))}, 0.1),
    "some without time": (
        {"times": [t if n % 7 else None for n, t in enumerate(shifted(0 * ROWS))]},
        0.15,
    ),
    "dates alone": ({"times": [f"2026-03-{1 + row // 3 % 28:02}" for row in ROWS]}, 0.15),
    "one date": ({"times": ["2026-03-01"] * len(ROWS)}, 0),
    "random times": ({"times": list(RANDOM.permutation(WALKERS["times"]))}, -0.02),
}


@pytest.mark.parametrize(("changes", "gain"), AWKWARD.values(), ids=AWKWARD)
def test_times_help_with_no_set_up_and_no_verdict(make, by_looks, changes, gain):
    assert precision(make(**changes)) >= by_looks + gain


def test_thirty_items_rank_no_worse_for_their_times(make):
    few = walkers(10, noise=0.9)
    probes = few["keys"][::3]
    assert precision(make(few), probes) >= precision(make(few, times=None), probes) > 0.6


def test_someone_who_returns_hours_later_is_still_found(make):
    features = WALKERS["features"].copy()
    features[2] = features[0] + 0.5 * RANDOM.normal(size=32)
    session = make(features=features, times=shifted(4 * 3600 * (ROWS == 2)))
    assert "p00c2" in [candidate.key for candidate in session.rank("p00c0", 3)]
    assert reason(session.workspace, 0, 2).startswith("4 h after c0")


def test_the_switch_ranks_as_if_there_were_no_times_and_is_remembered(make):
    session, untimed = make(), make(times=None)
    timed = session.rank("p07c0")
    session.uses_times = False
    session.close()
    with Session.open(session.path) as session:
        assert session.rank("p07c0") == untimed.rank("p07c0") != timed
        session.judge("p01c0", "p01c1", "look-alike")
        session.uses_times = True
        assert session.rank("p07c0") == timed
        session.judge("p02c0", "p02c1", "look-alike")
        assert [step.entries[0].by_time for step in session.workspace.log.done] == [False, True]


def test_the_order_of_import_does_not_change_the_quality(make):
    order = RANDOM.permutation(len(ROWS))
    shuffled = {name: np.array(column)[order] for name, column in WALKERS.items()}
    assert precision(make(shuffled)) == pytest.approx(precision(make()), abs=0.02)


def test_matches_teach_transit_times_where_looks_give_none(make):
    session = make(walkers(PEOPLE, noise=5))
    before = precision(session, PROBES[60:])
    for probe in PROBES[:60]:
        session.judge(probe, [f"{person(probe)}c1", f"{person(probe)}c2"], "match")
    assert precision(session, PROBES[60:]) > before + 0.25


def test_evidence_that_stops_helping_fades(make):
    """The people who are reviewed here keep to no route, unlike the rest."""
    session = make(times=shifted(RANDOM.uniform(0, 4000, len(ROWS)) * (ROWS < 180)))
    before = weights(session)["transit"]
    review(session, PROBES[:60])
    assert weights(session)["transit"] < 0.7 * before


def test_undo_reopening_and_a_lost_file_give_the_same_ranking(make):
    session, pages = make(), []
    for first in range(0, 40, 10):
        pages.append((len(session.workspace.log.done), session.rank("p99c0")))
        review(session, PROBES[first : first + 10])
    last = session.rank("p99c0")
    assert len({page[0].score for _, page in pages}) == 4
    session.close()
    shutil.rmtree(session.path / "derived")
    with Session.open(session.path) as session:
        assert session.rank("p99c0") == last
        for steps, page in reversed(pages):
            while len(session.workspace.log.done) > steps:
                session.undo()
            assert session.rank("p99c0") == page


def test_a_retracted_match_leaves_the_weights_as_a_reopened_session_has_them(make):
    session = make()
    review(session, PROBES[:12])
    before, verdict = weights(session), session.verdicts()[0]
    session.retract(verdict.probe, verdict.item)
    with Session.open(session.path, read_only=True) as reopened:
        assert weights(session) == weights(reopened) != before


def test_erasing_takes_someone_off_the_screens_that_were_logged(make):
    session = make()
    review(session, PROBES[:3])
    keys = session.workspace.catalogue.keys
    shown = [
        keys(np.array(step.screen.items)) for step in session.workspace.log.done if step.screen
    ]
    gone = session.confirmed(shown[1][-1])
    session.erase(key=gone[0])
    screens = [step.screen for step in session.workspace.log.done if step.screen]
    kept = [session.workspace.catalogue.keys(np.array(screen.items)) for screen in screens]
    assert kept == [[key for key in page if key not in gone] for page in shown]
    assert session.rank("p50c0")


def test_the_advice_is_to_go_on_while_a_match_is_left_and_to_stop_without_one(make):
    given = walkers(60, noise=0.6)
    session = make({name: column[2:] for name, column in given.items()})
    assert session.probably_done("p00c2")
    assert not any(candidate.likely for candidate in session.rank("p00c2"))
    for probe in given["keys"][3:30:3]:
        assert not session.probably_done(probe)
        likely = [candidate.key for candidate in session.rank(probe) if candidate.likely]
        assert sorted(likely) == [f"{person(probe)}c1", f"{person(probe)}c2"]
        session.judge(probe, likely, "match")
        assert session.probably_done(probe)
        assert len(session.rank(probe, None)) > 140


def test_the_frames_of_a_track_count_as_one_neighbour(make, by_looks):
    frames = {name: np.repeat(column, 30, axis=0) for name, column in WALKERS.items()}
    frames = {name: column[: 30 * 180] for name, column in frames.items()}
    features = frames["features"] + 0.1 * RANDOM.normal(size=frames["features"].shape)
    keys = [f"{key}-{row}" for row, key in enumerate(frames["keys"])]
    session = make(frames, features=features, keys=keys, tracks=frames["keys"])
    assert len(session.workspace.scorer().adaptation.graph.links) == 180
    assert precision(session, keys[::90]) > by_looks + 0.3


def test_a_few_more_items_are_placed_among_the_rest_without_adapting_afresh(make):
    given = walkers(420)
    session = make({name: column[:1200] for name, column in given.items()})
    vectors = session.workspace.scorer().adaptation.vectors.copy()
    session.add_features(**{name: column[1200:] for name, column in given.items()})
    assert (session.workspace.scorer().adaptation.vectors[:1200] == vectors).all()
    probes = given["keys"][1200::3]
    assert precision(session, probes) == pytest.approx(precision(make(given), probes), abs=0.1)


@pytest.mark.parametrize("options", [{}, {"cameras": ["c1"]}, {"top": 300}], ids=str)
def test_a_shortlist_keeps_the_top_of_the_exact_page(make, options):
    session = make(walkers(1500, noise=1.0))
    review(session, PROBES[:20])
    pages = [
        [session.rank(key, exact=e, **options) for e in (True, False)] for key in PROBES[10:30]
    ]
    kept = np.array([np.isin([c.key for c in a], [c.key for c in b]) for a, b in pages])
    assert kept[:, :10].mean() >= 0.98
    assert kept.mean() >= 0.92  # The rest are strangers, in an order that is largely chance.


def test_a_lesson_from_a_shortlist_agrees_with_one_from_the_whole_gallery(make, monkeypatch):
    workspace = make(crowd(800)).workspace
    order = np.argsort(workspace.scorer().distances(0, np.arange(2400)))

    def lessons():
        for place in 1, 12, 1000:
            others = ~np.isin(np.arange(2400), [0, order[place]])
            workspace.learned.recent.clear()
            yield workspace.scorer().lesson(0, order[place], others, is_match=True)

    quick = list(lessons())
    monkeypatch.setattr(scorer, "FEW", 2400)
    for ours, whole in zip(quick, lessons(), strict=True):
        assert ours.violator == whole.violator
        assert ours.ahead == pytest.approx(whole.ahead, rel=0.3)


@pytest.mark.parametrize("errs", [{"wrong_matches": 0.1}, {"overlooks": 0.1}], ids=str)
def test_learning_stays_ahead_with_an_operator_who_errs(make, errs):
    plan = Plan(
        "multi-shot", ("learning-off", "product"), 1, people=240, pages=2, page_size=3, **errs
    )
    off, learning = simulate(make(crowd(240, 4)), plan).methods.values()
    assert learning.sightings_found.mean > off.sightings_found.mean


def test_simulating_reports_times_apart_and_can_stop_on_the_advice(make):
    session, plan = make(), {"protocol": "multi-shot", "methods": ("product",), "splits": 1}
    timed = simulate(session, Plan(**plan, page_size=5, stops_on_advice=True))
    untimed = simulate(session, Plan(**plan, page_size=5, times=False))
    assert (timed.with_times, untimed.with_times) == (True, False)
    timed, untimed = timed.methods["product"], untimed.methods["product"]
    assert timed.pages.mean < 1.5 < untimed.pages.mean == 3
    assert timed.sightings_by_page[0] > untimed.sightings_by_page[-1]


def test_a_candidate_says_why_and_the_transit_times_name_a_wrong_clock(make, run):
    session = make(walkers(PEOPLE, cameras=4, noise=0.8))
    gap = (session.item("p03c1").time - session.item("p03c0").time).total_seconds()
    assert reason(session.workspace, 12, 13).startswith(f"{gap:.0f} s after c0, as is usual; looks")
    found = transits(session.workspace)
    assert [r.usual[:4] for r in found.routes if r[:2] == ("c0", "c1")] == ["40 s"]
    assert found.warnings == []
    session.set_clock_offset("c2", -3600)
    (warning,) = transits(session.workspace).warnings
    assert warning.startswith(
        ("The clock of c2 seems to be about 60", "The clock of c2 seems to be about 59")
    )
    assert warning.endswith("min behind the rest.")
    session.close()
    assert warning in run("times", session.path).stdout
    assert "turned off" in run("times", session.path, "--off").stdout


def test_training_is_due_with_more_identities_a_retraction_or_corrected_times(make):
    session = make()
    assert not training.is_due(session.workspace)
    session.correct("p90c0", time="2026-05-04 12:00")
    review(session, PROBES[:2])

    def trains():
        if due := training.is_due(session.workspace):
            training.due_job(session.workspace).complete()
        assert not training.is_due(session.workspace)
        return due

    assert trains()
    assert session.training_status().report is None
    for probes, due in (PROBES[2:10], True), (PROBES[10:12], False), (PROBES[12:24], True):
        review(session, probes)
        assert trains() == due
    verdict = session.verdicts()[0]
    session.retract(verdict.probe, verdict.item)
    assert trains()
    evidence = session.training_status().report.evidence
    assert list(evidence) == ["looks", "time", "neighbours"]
    assert evidence["time"].map_plain > evidence["looks"].map_plain


def test_a_window_reviews_a_large_import_before_it_is_adapted(session, monkeypatch, by_looks):
    monkeypatch.setattr(adapted, "QUICK_ITEMS", 100)
    session.workspace.has_window = True
    session.add_features(**WALKERS)
    assert precision(session) == pytest.approx(by_looks, abs=0.1)
    assert training.is_due(session.workspace)
    training.due_job(session.workspace).complete()
    assert precision(session) > by_looks + 0.3
