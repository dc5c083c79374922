import csv
import json
import shutil

import numpy as np
import pytest

from reid_desktop import ReidError, Session
from reid_desktop.domain.errors import Cancelled
from reid_desktop.domain.progress import silent
from reid_desktop.workflow import training
from reid_desktop.workflow.review.proposals import propose
from tests.crowds import crowd

LABELLED, PEOPLE = 30, 70
UNSEEN = [f"p{person}c0" for person in range(LABELLED, PEOPLE)]


def confirm(session, people):
    for person in people:
        session.judge(f"p{person:02d}c0", [f"p{person:02d}c{camera}" for camera in (1, 2)], "match")


def keys(page):
    return [candidate.key for candidate in page]


def rank1(session, probes, **options):
    return np.mean([session.rank(key, 1, **options)[0].key[:3] == key[:3] for key in probes])


def newcomers():
    """Other people, on cameras with other names."""
    others = crowd(80, seed=1)
    renamed = {
        name: [text.replace("p", "q") for text in others[name]] for name in ("keys", "truth")
    }
    return others | renamed | {"cameras": [f"new {name}" for name in others["cameras"]]}


@pytest.fixture(scope="module")
def _trained(tmp_path_factory):
    with Session.create(tmp_path_factory.mktemp("ensemble") / "trained.reid") as session:
        session.add_features(**crowd(PEOPLE))
        confirm(session, range(LABELLED))
        session.train()
    return session.path


@pytest.fixture
def trained(_trained, tmp_path):
    with Session.open(shutil.copytree(_trained, tmp_path / "trained.reid")) as session:
        yield session


def test_training_matches_unseen_people_far_better_than_no_feedback(trained, session):
    session.add_features(**crowd(PEOPLE))
    assert rank1(trained, UNSEEN, automatic=True) > max(0.9, rank1(session, UNSEEN) + 0.1)
    report = trained.training_status().report
    assert (report.identities, report.adopted) == (LABELLED, "full")
    assert list(report.held_out) == ["start", "average", "last", "published", "full"]


def test_held_out_accuracy_is_at_chance_when_the_matches_mean_nothing(session):
    session.add_features(**crowd(45) | {"features": np.random.default_rng(0).random((135, 200))})
    confirm(session, range(45))
    chance = 2 / (3 * 15 - 1)
    assert max(accuracy.rank1 for accuracy in session.train().held_out.values()) < chance + 0.1


def test_too_few_identities_are_told_how_many_are_needed(people):
    confirm(people, range(4))
    with pytest.raises(ReidError, match=r"at least 6 .* has 4; confirm a match for 2 more"):
        people.train()


def test_imported_names_are_confirmed_identities_and_tracks_alone_are_not(session):
    given = crowd(12)
    names = [name if name < "p07" else None for name in given["truth"]]
    session.add_features(given["features"], identities=names)
    session.add_features(given["features"] + 1, keys=given["keys"], tracks=given["truth"])
    assert session.train().identities == 7


@pytest.mark.parametrize("features", [np.ones((18, 4)), np.arange(18.0)[:, None] // 3])
def test_degenerate_features_still_train_and_rank(session, features):
    session.add_features(**crowd(6) | {"features": features})
    confirm(session, range(6))
    session.train()
    assert np.isfinite([c.score for c in session.rank("p00c0", automatic=True)]).sum() == 5


def test_automatic_mode_and_review_have_one_ranker(people):
    confirm(people, range(3))
    assert people.rank("p09c0", automatic=True) == people.rank("p09c0")


def test_automatic_mode_heeds_verdicts_and_filters_but_not_passing_over(trained):
    first, second, *rest = keys(trained.rank("p40c0", 10, automatic=True))
    trained.pass_over("p40c0", [first])
    trained.judge("p40c0", second, "look-alike")
    assert keys(trained.rank("p40c0", 9, automatic=True)) == [first, *rest]
    page = keys(trained.rank("p40c0", None, automatic=True, cameras=["c1"]))
    assert {key[-2:] for key in page} == {"c1"}
    assert len(trained.rank("p00c0", None, automatic=True)) == LABELLED - 1 + 3 * len(UNSEEN)


def test_the_ensemble_is_saved_and_travels_with_an_exported_session(trained, tmp_path):
    page = trained.rank("p40c0", automatic=True)
    assert page == trained.rank("p40c0")
    for path in (trained.path, trained.export(tmp_path / "all.h5", format="session").path):
        with Session.open(path, read_only=True) as reopened:
            assert reopened.rank("p40c0", automatic=True) == page
            with pytest.raises(ReidError, match="read-only"):
                reopened.train()


def test_it_is_out_of_date_exactly_while_the_verdicts_behind_it_differ(trained):
    trained.pass_over("p40c0", ["p41c0"])
    assert not trained.training_status().out_of_date
    for change in (lambda: confirm(trained, [40]), lambda: trained.retract("p00c0", "p00c1")):
        change()
        assert trained.training_status().out_of_date
        trained.undo()
        assert not trained.training_status().out_of_date


def test_items_imported_after_training_are_ranked_by_the_ensemble(trained):
    trained.rank("p40c0", automatic=True)
    trained.add_features(**newcomers())
    assert rank1(trained, newcomers()["keys"][::3], automatic=True) > 0.85
    assert trained.training_status().out_of_date


def test_cancelling_keeps_the_earlier_ensemble(trained):
    def cancel(stage, done, total):
        if done == 1:
            raise Cancelled

    before = trained.training_status()
    with pytest.raises(Cancelled):
        trained.train(progress=cancel)
    assert trained.training_status() == before


def test_erasing_drops_the_ensemble_and_refuses_one_that_was_in_training(trained):
    in_training = training.TrainingJob(trained.workspace)
    in_training.run()
    proposed = propose(trained.workspace, silent)
    trained.erase(proposed[0][0].probe)
    assert trained.training_status().report is None
    with pytest.raises(ReidError, match="erased meanwhile"):
        in_training.commit()


def test_proposals_are_the_automatic_rankings_of_the_open_probes_surest_first(trained, tmp_path):
    trained.finish("p69c0", "new")
    verdicts = trained.verdicts()
    with trained.export(tmp_path / "p.csv", format="proposals").path.open(
        encoding="utf-8-sig"
    ) as f:
        rows = list(csv.DictReader(f))
    firsts = [row for row in rows if row["rank"] == "1"]
    assert {row["probe"] for row in firsts} == set(crowd(PEOPLE)["keys"][90:]) - {"p69c0"}
    assert firsts == sorted(firsts, key=lambda row: -float(row["score"]))
    expected = keys(trained.rank(rows[0]["probe"], 5, automatic=True))
    assert [row["item"] for row in rows[:5]] == expected
    assert trained.verdicts() == verdicts


def test_on_the_same_items_a_models_metric_scores_as_it_did_at_home(trained, session, tmp_path):
    def scores(one):
        return {c.key: c.score for c in one.rank("p40c0", None) if c.key in UNSEEN}

    model = trained.export(tmp_path / "m.h5", format="model").path
    with Session.create(tmp_path / "new.reid", model=model) as started:
        for one in (started, session):
            one.add_features(**crowd(PEOPLE))
        assert scores(started) == pytest.approx(scores(trained), abs=0.02)
        assert scores(session) != pytest.approx(scores(trained), abs=0.2)


def test_a_carried_over_metric_helps_with_new_people(trained, session, tmp_path):
    model, probes = trained.export(tmp_path / "m.h5", format="model").path, newcomers()["keys"][::3]
    with Session.create(tmp_path / "new.reid", model=model) as started:
        for one in (started, session):
            one.add_features(**newcomers())
        assert rank1(started, probes) > rank1(session, probes) + 0.05


def test_a_model_starts_a_new_session_with_its_ensemble(trained, tmp_path):
    model, probes = trained.export(tmp_path / "m.h5", format="model").path, newcomers()["keys"][::3]
    with Session.create(tmp_path / "new.reid", model=model) as started:
        with pytest.raises(ReidError, match=r"32 values, which cannot be mixed with .* 8 values"):
            started.add_features(np.eye(8))
        started.add_features(**newcomers())
        assert rank1(started, probes, automatic=True) > 0.85
        assert started.training_status().from_model
        page = started.rank("q01c0")
        started.judge("q00c0", "q00c1", "match")
    with Session.open(started.path) as reopened:
        assert reopened.verify().problems == []
        reopened.undo()
        assert reopened.rank("q01c0") == page


@pytest.mark.parametrize("tracks", [["1"], ["1", "1"], ["1", "2"], ["1", "1", "2"]])
def test_a_model_serves_the_smallest_sessions(trained, tmp_path, tracks):
    model = trained.export(tmp_path / "m.h5", format="model").path
    with Session.create(tmp_path / "new.reid", model=model) as started:
        started.add_features(crowd()["features"][: len(tracks)], tracks=tracks)
        page = started.rank(started.items()[0].key, automatic=True)
        assert np.isfinite([candidate.score for candidate in page]).sum() == len(set(tracks)) - 1


def test_what_is_not_a_model_starts_nothing(trained, tmp_path):
    (tmp_path / "text.h5").write_text("hello")
    for path in (trained.path, trained.path / "session.h5", tmp_path / "text.h5", tmp_path / "no"):
        with pytest.raises(ReidError, match=path.name):
            Session.create(tmp_path / "new.reid", model=path)
    assert not (tmp_path / "new.reid").exists()


def test_the_commands_train_and_pass_the_model_on(trained, run, tmp_path):
    trained.close()
    assert "adopted" in run("train", trained.path).stdout
    assert json.loads(run("train", trained.path, "--json").stdout)["identities"] == LABELLED
    model, features, new = tmp_path / "m.h5", tmp_path / "f.npy", tmp_path / "new.reid"
    run("export", trained.path, model, "--format", "model")
    np.save(features, newcomers()["features"])
    assert run("import", new, features, "--start-from", model).exit_code == 0
    assert "only start a new session" in run("import", new, features, "--start-from", model).stderr
    assert "at least 6" in run("train", new).stderr
    assert "All the evidence, from a learned model" in run("info", new).stdout
