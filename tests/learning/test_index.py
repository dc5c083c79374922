import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reid_desktop.learning.hashing import codes
from reid_desktop.learning.hashing.index import HashIndex, fit_index

COUNT = 12_000


@pytest.fixture(scope="module")
def vectors():
    rng = np.random.default_rng(0)
    people = rng.normal(size=(600, 48)) * 0.96 ** np.arange(48)
    points = people[rng.integers(600, size=COUNT)] + 0.3 * rng.normal(size=(COUNT, 48))
    return (points / np.linalg.norm(points, axis=1, keepdims=True)).astype(np.float32)


@pytest.fixture(scope="module")
def index(vectors):
    return fit_index(vectors, 128, "gth")


def without(*rows):
    return ~np.isin(np.arange(COUNT), rows)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(count=st.integers(1, 300), bits=st.integers(16, 130), wanted=st.integers(1, 100))
def test_scanning_planes_finds_what_counting_bits_finds(count, bits, wanted):
    rng = np.random.default_rng(count)
    items, signs = rng.random((count, bits)) > 0.5, rng.random(bits) > 0.5
    allowed, chosen = rng.random(count) > 0.3, rng.permutation(bits)[:14].reshape(7, 2)
    shared = (items == signs)[:, chosen].all(axis=2).sum(axis=1)
    floor = min(sorted(shared[allowed])[-wanted:], default=0)

    digits = codes.count_agreement(codes.planes_of(codes.pack(items), bits), chosen, signs)
    found = codes.highest(digits, codes.pack(allowed), wanted)
    assert found.tolist() == np.flatnonzero(allowed & (shared >= floor)).tolist()


def test_a_differing_bit_costs_the_querys_magnitude():
    items = codes.pack(np.array([[1, 0, 1], [0, 0, 1], [1, 1, 0]], bool))
    distances = codes.weighted_hamming(items, np.arange(3), np.array([0.7, -0.2, 0.1]))
    assert distances.tolist() == [0, 7, 3]


def test_the_measured_curve_holds_for_other_queries(vectors, index):
    sizes, recalls, items = index.curve
    assert (items, recalls[-1]) == (COUNT, 1)
    kept = []
    for probe in range(100):
        exact = np.argsort(-vectors @ vectors[probe])[1:51]
        kept.append(
            np.isin(
                exact,
                index.shortlist(index.scan(vectors[probe] - index.centre), 100, without(probe)),
            )
        )
    assert np.mean(kept) == pytest.approx(recalls[sizes == 100][0], abs=0.04)


def test_bits_beyond_the_dimensions_still_help(vectors, index):
    assert index.bits == 128
    assert index.size_for(50) < fit_index(vectors, 48, "gth").size_for(50)


@pytest.mark.parametrize("first", [1, 64, 100])
def test_extending_gives_the_codes_of_all_the_vectors(vectors, first):
    whole = fit_index(vectors[:first], 20, "itq").extended(vectors[first:300])
    margins = (vectors[:300] - whole.centre) @ whole.projection
    for words, expected in (whole.codes, margins), (whole.planes, margins.T):
        bits = np.unpackbits(words.view(np.uint8), axis=1, count=expected.shape[1])
        assert ((bits == (expected > 0)) | (abs(expected) < 1e-6)).all()


def test_an_index_works_on_read_only_mapped_arrays_without_copying(vectors, index, tmp_path):
    mapped = {}
    for name, array in index.to_arrays().items():
        np.save(tmp_path / name, array)
        mapped[name] = np.load(tmp_path / f"{name}.npy", mmap_mode="r")
    again = HashIndex.from_arrays(mapped)
    assert np.shares_memory(again.planes, mapped["planes"])
    assert np.shares_memory(again.codes, mapped["codes"])
    before, after = (one.shortlist(one.scan(vectors[0]), 80) for one in (index, again))
    assert before.tolist() == after.tolist()


@pytest.mark.parametrize("name", ["codes", "planes", "projection", "centre", "curve_sizes"])
def test_arrays_that_do_not_fit_are_refused(index, name):
    arrays = dict(index.to_arrays())
    arrays[name] = arrays[name][: len(arrays[name]) // 2]
    with pytest.raises(ValueError, match="do not fit"):
        HashIndex.from_arrays(arrays)
