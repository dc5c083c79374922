import tracemalloc

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from reid_desktop.domain.progress import silent
from reid_desktop.learning.axes import unit
from reid_desktop.learning.ensemble import neighbours
from reid_desktop.learning.ensemble.neighbours import nearest


def clusters(count, size, width=16):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(count, 1, width)) + 0.3 * rng.normal(size=(count, size, width))
    return unit(points.reshape(-1, width).astype(np.float32))


@given(size=st.integers(1, 500), cameras=st.integers(0, 4))
def test_neighbours_are_those_of_a_full_sort(size, cameras):
    vectors, codes = clusters(size, 1), np.arange(size) % (cameras + 1) - 1
    cosines = vectors @ vectors.T - 0.05 * ((codes[:, None] == codes) & (codes >= 0))
    np.fill_diagonal(cosines, -np.inf)
    found = nearest(vectors, codes, silent)
    expected = -np.sort(-cosines)[:, : min(24, size - 1)]
    assert np.allclose(found.cosines, expected, atol=1e-5)
    assert np.allclose(np.take_along_axis(cosines, found.rows, axis=1), expected, atol=1e-5)


def test_cells_find_nearly_all_of_an_identitys_other_items(monkeypatch):
    monkeypatch.setattr(neighbours, "EXHAUSTIVE_UP_TO", 0)
    monkeypatch.setattr(neighbours, "CELL_SIZE", 40)
    found = nearest(clusters(1000, 4, width=32), np.full(4000, -1), silent)
    assert (found.rows[:, :3] // 4 == np.arange(4000)[:, None] // 4).mean() > 0.99


def test_memory_does_not_grow_with_the_square_of_the_gallery():
    vectors = clusters(2000, 6)
    tracemalloc.start()
    nearest(vectors, np.full(len(vectors), -1), silent).smoothed(vectors)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * len(vectors) ** 2 / 10


def test_smoothing_draws_an_identity_together():
    vectors = clusters(50, 6)
    smoothed = nearest(vectors, np.full(300, -1), silent).smoothed(vectors)
    before, after = (1 - np.vecdot(v[::6], v[1::6]).mean() for v in (vectors, smoothed))
    assert after < before / 4
