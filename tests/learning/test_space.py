import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from reid_desktop.learning.axes import principal_axes
from reid_desktop.learning.space.whitening import mutual_neighbour_whitening
from reid_desktop.learning.space.working_space import WorkingSpace, fit_space


def placed(features, cameras=None, blocks=None):
    cameras = np.full(len(features), -1) if cameras is None else cameras
    return fit_space(features, cameras, blocks or features.shape[1:]).project(features, cameras)


def rank1(vectors):
    """Rows 2p and 2p + 1 show person p."""
    best = (vectors[::2] @ vectors[1::2].T).argmax(axis=1)
    return np.mean(best == np.arange(len(best)))


def pairs(people=150, width=48, noise=0.5, seed=0):
    rng = np.random.default_rng(seed)
    looks = rng.normal(size=(people, width)).repeat(2, axis=0)
    return looks + noise * rng.normal(size=looks.shape), np.arange(2 * people) % 2


def test_principal_axes_agree_with_the_singular_vectors():
    points = np.random.default_rng(0).normal(size=(400, 120)) * 0.9 ** np.arange(120)
    exact = np.linalg.svd(points, full_matrices=False)[2][:5]
    found = principal_axes(points.astype(np.float32), 5)
    np.testing.assert_allclose(np.abs(exact @ found), np.eye(5), atol=1e-3)


@given(st.data(), st.integers(1, 60), st.integers(1, 6))
def test_any_finite_features_give_unit_vectors(data, count, width):
    values = st.sampled_from([0, 1, -3e38, 1e-40]) | st.floats(-9, 9, width=32)
    features = data.draw(arrays(np.float32, (count, width), elements=values.map(np.float32)))
    cameras = data.draw(arrays(np.int32, count, elements=st.integers(-1, 3)))
    vectors = placed(features, cameras)
    assert vectors.dtype == np.float32
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)


@pytest.mark.parametrize("count", [1, 2, 500])
def test_constant_features_are_all_alike(count):
    vectors = placed(np.full((count, 8), 3.0), np.arange(count) % 3)
    np.testing.assert_allclose(vectors @ vectors.T, 1, atol=1e-6)


@pytest.mark.parametrize(("scale", "shift"), [(1e-20, 0), (1e20, 0), (1, 1e4)])
def test_the_scale_and_origin_of_the_features_do_not_matter(scale, shift):
    features, cameras = pairs()
    usual, moved = placed(features, cameras), placed(features * scale + shift, cameras)
    np.testing.assert_allclose(moved @ moved.T, usual @ usual.T, atol=0.01)


def test_a_loud_block_does_not_drown_a_quiet_one():
    features, cameras = pairs(noise=0.2)
    noise = 1000 * np.random.default_rng(1).normal(size=(300, 200))
    assert rank1(placed(np.hstack([features, noise]), cameras, (48, 200))) > 0.95


def test_one_wild_item_does_not_spoil_the_rest():
    features, cameras = pairs()
    vectors = placed(np.vstack([features, np.full(48, 1e12)]), np.append(cameras, 0))
    assert rank1(vectors[:-1]) > 0.98


@pytest.mark.parametrize("width", [1, 2, 3])
def test_in_few_dimensions_the_nearest_item_is_the_euclidean_one(width):
    features = np.random.default_rng(0).normal(size=(20, width)).repeat(2, axis=0)
    features[1::2] += 0.002
    assert rank1(placed(features)) == 1


def test_points_on_a_line_keep_their_order():
    vectors = placed(np.arange(30.0)[:, None] * np.ones(64))
    assert np.argsort(-vectors @ vectors[0]).tolist() == list(range(30))


def test_duplicates_are_nearest_to_each_other():
    features, _ = pairs(noise=0)
    assert rank1(placed(features)) == 1


@pytest.mark.parametrize("people", [8, 150])
def test_a_strong_camera_bias_is_removed(people):
    features, cameras = pairs(people)
    features += 4 * np.random.default_rng(1).normal(size=(2, 48))[cameras]
    vectors = placed(features, cameras)
    cosines = vectors @ vectors.T - 2 * np.eye(2 * people)
    assert np.mean(cosines.argmax(axis=1) == np.arange(2 * people) ^ 1) > 0.9


def test_self_training_plays_down_what_varies_within_a_person():
    features, cameras = pairs(400, 16, noise=0.1)
    features[:, 0] = np.random.default_rng(1).normal(size=800)
    weights = mutual_neighbour_whitening(features.astype(np.float32), cameras).diagonal()
    assert weights[0] < 0.7 * weights[1:].min()


def test_a_space_is_repeatable_and_survives_storage():
    features, cameras = pairs(width=400)
    stored = WorkingSpace.from_arrays(fit_space(features, cameras, (400,)).to_arrays())
    vectors = stored.project(features, cameras)
    assert vectors.shape == (300, 256)
    np.testing.assert_array_equal(vectors, placed(features, cameras))


def test_recentring_follows_other_cameras():
    space = fit_space(*pairs(), (48,))
    features, cameras = pairs(seed=1)
    features += 9 * np.random.default_rng(2).normal(size=(2, 48))[cameras]
    assert rank1(space.project(features, cameras)) < 0.5
    assert rank1(space.recentred(features, cameras).project(features, cameras)) > 0.98


def test_fitting_millions_of_items_reads_only_a_sample():
    class Huge:
        shape = (5_000_000, 8)
        rows_read = 0

        def __getitem__(self, rows):
            self.rows_read += len(rows)
            return np.random.default_rng(0).normal(size=(len(rows), 8))

    features, cameras = Huge(), np.zeros(5_000_000, np.int32)
    cameras[:100] = 1
    space = fit_space(features, cameras, (8,))
    assert features.rows_read < 10_000
    assert space.bias.cameras.tolist() == [0, 1]
