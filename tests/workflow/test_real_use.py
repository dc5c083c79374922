"""What the benchmark protocols leave out, on synthetic people."""

import numpy as np
import pytest

from reid_desktop import Session
from reid_desktop.simulation.plan import Plan
from reid_desktop.simulation.run import simulate
from tests.crowds import crowd

PEOPLE, WIDTH = 80, 64
LOOKS = np.random.default_rng(0).normal(size=(PEOPLE, WIDTH))


def add(session, people, camera, *, bias=0.7, tag=""):
    """Keys read `person/camera/number`."""
    rng = np.random.default_rng(list(f"{camera}".encode()))
    shift = bias * rng.normal(size=WIDTH)
    noise = np.random.default_rng(list(f"{camera}{tag}!".encode())).normal(
        size=(len(people), WIDTH)
    )
    keys = [f"{person}/{camera}/{tag}{number}" for number, person in enumerate(people)]
    session.add_features(LOOKS[people] + shift + 0.6 * noise, keys, [camera] * len(people))
    return keys


def people_ranked(session, probe, top, cameras=None):
    return [int(c.key.split("/")[0]) for c in session.rank(probe, top, cameras=cameras)]


@pytest.fixture
def site(session):
    for camera in "abc":
        add(session, list(range(PEOPLE)), camera)
    return session


def test_learning_stays_ahead_with_a_wrong_match_on_a_tenth_of_the_probes(session):
    session.add_features(**crowd(people=240))
    plan = Plan(methods=("learning-off", "product"), splits=2, wrong_matches=0.1)
    off, learning = simulate(session, plan).methods.values()
    assert learning.images.mean < 0.9 * off.images.mean
    assert learning.unseen.rank1.mean > off.unseen.rank1.mean


def test_a_small_first_import_ranks_as_if_all_came_at_once(session, tmp_path):
    everyone = crowd(people=100)
    session.add_features(**{name: values[:20] for name, values in everyone.items()})
    session.rank("p00c0")
    session.add_features(**{name: values[20:] for name, values in everyone.items()})
    with Session.create(tmp_path / "at-once.reid") as at_once:
        at_once.add_features(**everyone)
        assert session.rank("p50c1") == at_once.rank("p50c1")


@pytest.mark.parametrize("images", [1, 2, 10, 60, 600])
def test_a_camera_that_saw_one_person_finds_them_elsewhere(site, images):
    keys = add(site, [7] * images, "door")
    for key in keys[:10]:
        assert people_ranked(site, key, 3, cameras=list("abc")) == [7, 7, 7]
    assert people_ranked(site, "7/a/7", 3) == [7, 7, 7]


def test_a_camera_that_mostly_saw_one_person_finds_everyone(site):
    keys = add(site, [7] * 100 + [1, 2, 3, 4], "door")
    best = [people_ranked(site, key, 1, cameras=list("abc"))[0] for key in keys[-8:]]
    assert best == [7, 7, 7, 7, 1, 2, 3, 4]


def test_two_cameras_suffice_when_one_saw_a_single_person(session):
    add(session, list(range(30)), "street")
    for key in add(session, [7] * 100, "door")[:10]:
        assert people_ranked(session, key, 1, cameras=["street"]) == [7]


def test_a_pool_that_is_mostly_one_person_keeps_them_together(session):
    keys = add(session, [7] * 200 + list(range(20, 40)), None)
    assert people_ranked(session, keys[0], 199) == [7] * 199


def test_items_with_no_camera_rank_fairly(site):
    keys = add(site, list(range(PEOPLE)), None, bias=0)
    assert all(people_ranked(site, key, 3) == [person] * 3 for person, key in enumerate(keys))
    strangers = [c.key for person in range(PEOPLE) for c in site.rank(f"{person}/a/{person}")[3:]]
    assert np.isin(strangers, keys).mean() == pytest.approx(1 / 4, abs=0.05)


def test_an_item_matched_to_an_earlier_probe_is_still_offered(site):
    site.judge("7/a/7", "7/b/7", "match")
    (best,) = site.rank("7/c/7", 1)
    assert (best.key[:2], best.size) == ("7/", 2)
