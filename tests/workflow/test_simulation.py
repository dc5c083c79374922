import json

import numpy as np
import pytest
from PIL import Image

from reid_desktop import ReidError
from reid_desktop.simulation.methods import MAKERS
from reid_desktop.simulation.plan import METHODS, Plan
from reid_desktop.simulation.review import Operator
from reid_desktop.simulation.run import simulate
from reid_desktop.simulation.trials import Population, Trial
from tests.crowds import crowd


def on_a_line(session, sightings, plan, *, mistaken=False, method="l2"):
    """Reviews a probe at 0 among items at 1 to 20. `sightings` gives its own items' cameras."""
    places = range(21)
    truth = ["probe" if n in (0, *sightings) else f"other {n // 2}" for n in places]
    cameras = [sightings.get(n, "ab"[n % 2]) for n in places]
    session.add_features(np.array(places, float)[:, None], cameras=cameras, truth=truth)
    trial = Trial(np.array([0]), np.arange(1, 21), np.array([mistaken]), np.empty((0, 2), int))
    search = MAKERS[method](session.workspace.catalogue, trial)
    return Operator(search, Population(session), trial, plan).review(0)


def test_a_match_on_the_second_page_costs_a_page_and_a_strong_negative(session):
    review = on_a_line(session, {6: "b"}, Plan(page_size=4))
    assert (review.found, review.images, review.looked_at, review.clicks) == (True, 6, 6, 2)
    assert (review.first_sight.tolist(), review.after_feedback.tolist()) == ([6], [1])


def test_a_match_beyond_the_pages_is_not_found_but_scrolled_to(session):
    review = on_a_line(session, {17: "b"}, Plan(page_size=4))
    assert (review.found, review.images, review.looked_at, review.clicks) == (False, 17, 12, 3)
    assert (review.first_sight.tolist(), review.after_feedback.tolist()) == ([17], [5])


def test_a_wrong_match_ends_the_probe_unfound(session):
    review = on_a_line(session, {3: "b"}, Plan(page_size=4), mistaken=True)
    assert (review.found, review.images, review.looked_at, review.clicks) == (False, None, 1, 1)


def test_a_probe_without_a_match_uses_up_the_pages(session):
    review = on_a_line(session, {}, Plan(page_size=4))
    assert (review.has_match, review.images, review.looked_at) == (False, None, 12)


def test_every_sighting_is_marked_but_only_other_cameras_are_ranked(session):
    review = on_a_line(session, {1: "a", 7: "b", 19: "b"}, Plan("multi-shot", page_size=4))
    assert (review.sightings, review.sightings_found, review.images, review.clicks) == (3, 2, 7, 3)
    assert (review.first_sight.tolist(), review.after_feedback.tolist()) == ([6, 18], [1, 8])


@pytest.mark.parametrize(
    ("protocol", "gallery", "matches"),
    [("single-shot", 12, 1), ("multi-shot", 30, 2), ("cross-camera", 24, 2), ("open-world", 27, 1)],
)
def test_the_galleries_of_the_protocols(session, protocol, gallery, matches):
    """Of 12 people on 3 cameras, 6 are probes; 6 are unseen; 3 more items are distractors."""
    session.add_features(**crowd(people=18))
    session.add_features(
        np.eye(32)[:5], None, list("ababa"), truth=["0000", "0000", "-1", "-1", None]
    )
    population = Population(session)
    trial = population.draw(Plan(protocol, probes=6), split=0)
    people, cameras = population.people, population.views
    same = people[trial.probes, None] == people[trial.gallery]
    assert (len(trial.gallery), len(set(trial.rows))) == (gallery, gallery + 6)
    assert same.sum(axis=1).tolist() == [matches] * 6
    assert not (same & (cameras[trial.probes, None] == cameras[trial.gallery])).any()
    assert trial.unseen.shape == (6, 2)
    assert not np.isin(people[trial.unseen], people[trial.rows]).any()


def test_probes_without_a_match_cost_images_but_are_no_misses(people):
    plan = Plan(methods=("product",), splits=1, people=20, no_match=0.25)
    simulation = simulate(people, plan)
    product = simulation.methods["product"]
    assert (simulation.gallery, product.found.mean, product.unseen) == (15, 1, None)
    assert product.looked_at.mean == pytest.approx(0.75 * product.images.mean + 0.25 * 15)


def test_learning_beats_the_baselines(session):
    session.add_features(**crowd(people=150))
    methods = simulate(session, Plan(splits=2, page_size=5)).methods
    images = {name: measures.images.mean for name, measures in methods.items()}
    unseen = {name: measures.unseen.rank1.mean for name, measures in methods.items()}
    assert images["product"] < images["learning-off"] < images["l2"]
    assert images["hvil"] < images["l2"]
    assert unseen["hvil"] > unseen["l2"] == unseen["rocchio"]
    assert methods["rocchio"].first_sight == methods["l2"].first_sight


@pytest.mark.parametrize("protocol", ["single-shot", "multi-shot"])
def test_noise_is_not_flattered(session, protocol):
    noise = np.random.default_rng(0).normal(size=(450, 32))
    session.add_features(**{**crowd(people=150), "features": noise})
    simulation = simulate(session, Plan(protocol, splits=1, page_size=2, wrong_matches=0.3))
    for measures in simulation.methods.values():
        assert measures.first_sight.rank1.mean < 0.07
        assert measures.found.mean < 0.2


def test_one_camera_gets_a_fitting_protocol_and_a_note(session):
    session.add_features(**{**crowd(), "cameras": ["only"] * 60})
    simulation = simulate(session, Plan(splits=1))
    assert simulation.probes == 13
    assert "easier than matching across cameras" in simulation.notes[0]


def test_images_of_one_track_are_no_matches(session):
    everyone = crowd()
    session.add_features(everyone["features"], truth=everyone["truth"], tracks=everyone["truth"])
    with pytest.raises(ReidError, match=r"different cameras or tracks, and .* has 0"):
        simulate(session, Plan())


def test_names_given_at_import_stand_in_for_truth(session):
    everyone = crowd()
    session.add_features(identities=everyone.pop("truth"), **everyone)
    assert "names given at import" in simulate(session, Plan(splits=1)).notes[0]


def test_the_command_explains_that_it_needs_truth(run, session):
    session.add_features(np.eye(9))
    result = run("simulate", session.path)
    assert result.exit_code == 1
    assert "case.reid has no truth labels" in result.stderr


def test_the_command_is_repeatable_and_changes_nothing(run, people):
    people.judge("p00c0", "p00c1", "match")
    people.close()

    def files():
        return {path: path.read_bytes() for path in people.path.rglob("*") if path.is_file()}

    before = files()
    first, again, other = (
        run("simulate", people.path, "--splits", 2, "--seed", seed, "--json").stdout
        for seed in (1, 1, 2)
    )
    assert first == again
    assert json.loads(first)["methods"] != json.loads(other)["methods"]
    assert list(json.loads(first)["methods"]) == list(METHODS)
    assert files() == before


def test_the_command_prints_tables_and_draws_plots(run, people, tmp_path):
    plot = tmp_path / "new" / "curves.png"
    output = run("simulate", people.path, "--splits", 2, "--plot", plot).stdout
    assert output.startswith("Simulated operator, single-shot: 13 probes, gallery of 13")
    assert output.count("| Rocchio") == 4
    with Image.open(plot) as image:
        assert image.width > 1000
    assert "name a .png" in run("simulate", people.path, "--plot", "curves.txt").stderr
