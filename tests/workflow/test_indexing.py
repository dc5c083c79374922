import shutil

import numpy as np
import pytest

from reid_desktop import ReidError, Session
from reid_desktop.domain.errors import Cancelled
from reid_desktop.workflow import indexing
from tests.crowds import crowd

ITEMS = 18_000


def keys(page):
    return [candidate.key for candidate in page]


def kept(session, probes, **options):
    """The share of the exact pages that the index keeps."""
    pages = [[keys(session.rank(p, exact=e, **options)) for e in (True, False)] for p in probes]
    assert all(len(exact) == len(quick) for exact, quick in pages)
    return np.mean([np.isin(exact, quick) for exact, quick in pages])


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    """Six rows a person, under a strong nuisance that simulated verdicts have learned to ignore."""
    rng = np.random.default_rng(0)
    looks = rng.normal(size=(ITEMS // 6, 24)).repeat(6, axis=0)
    features = np.hstack([looks, 2 * rng.normal(size=(ITEMS, 12))]) @ rng.normal(size=(36, 96))
    path = tmp_path_factory.mktemp("index") / "large.reid"
    with Session.create(path) as session:
        rows = np.arange(ITEMS)
        session.add_features(features + rng.normal(size=features.shape), rows, cameras=rows % 5)
        session.build_index()
        for row in range(0, 600, 6):
            stranger = next(key for key in keys(session.rank(str(row))) if int(key) >= 600)
            session.judge(str(row), stranger, "strong-negative")
            session.judge(str(row), [str(row + 1), str(row + 2)], "match")
        assert np.linalg.cond(session.workspace.learned.metric.matrix) > 5
    return path


@pytest.fixture
def large(taught, tmp_path):
    with Session.open(shutil.copytree(taught, tmp_path / "large.reid")) as session:
        yield session


@pytest.fixture
def elsewhere(tmp_path):
    """The same other people as a session, an exported session and a feature file."""
    with Session.create(tmp_path / "old.reid") as old:
        old.add_features(**crowd(seed=1))
        old.export(tmp_path / "old.h5", format="session")
    np.save(tmp_path / "old.npy", crowd(seed=1)["features"])
    return tmp_path


@pytest.mark.parametrize("options", [{}, {"cameras": ["3"]}, {"top": 600}], ids=str)
@pytest.mark.parametrize("first", [0, 6000], ids=["with matches", "new probes"])
def test_review_keeps_the_exact_page_after_the_metric_has_moved(large, first, options):
    assert kept(large, map(str, range(first, first + 60, 6)), **options) >= 0.98


def test_passing_over_page_after_page_reaches_what_exact_search_would(large):
    exact, seen = [], []
    for _ in range(10):
        exact += keys(large.rank("9000", exact=True))
        seen += (page := keys(large.rank("9000")))
        large.pass_over("9000", page)
    assert len(set(seen)) == 500
    assert np.isin(exact, seen).mean() >= 0.98


def test_undo_and_reopening_give_the_same_page_again(large):
    before = large.rank("9000")
    large.judge("9000", before[2].key, "strong-negative")
    after = large.rank("9000")
    assert after != before
    with Session.open(large.path, read_only=True) as reader:
        assert reader.rank("9000") == after
    large.undo()
    assert large.rank("9000") == before


def test_new_imports_join_the_index_and_leave_its_codes_alone(large):
    codes = large.index.codes.copy()
    large.add_features(large.workspace.catalogue.features[np.array([9000])] + 0.01, ["twin"], ["0"])
    assert large.rank("9000")[0].key == "twin"
    with Session.open(large.path, read_only=True) as reader:
        assert len(reader.index) == ITEMS + 1
        assert (reader.index.codes[:ITEMS] == codes).all()


def test_a_search_by_an_item_finds_the_nearest_under_the_metric(large):
    found = indexing.search(large.workspace, "9000")
    assert found.keys[:5] == keys(large.rank("9000", 5, exact=True))


def test_a_source_guides_alike_as_a_session_an_export_or_a_feature_file(people, elsewhere):
    unguided = people.build_index(bits=16)
    assert (unguided.method, unguided.source) == ("itq", "")
    guided = [
        people.build_index(elsewhere / name, 16) for name in ("old.reid", "old.h5", "old.npy")
    ]
    assert [index.source for index in guided] == ["old.reid", "old.h5", "old.npy"]
    for index in guided:
        np.testing.assert_allclose(index.projection, guided[0].projection, atol=1e-3)
    assert not np.allclose(guided[0].projection, unguided.projection, atol=0.1)


@pytest.mark.parametrize("method", ["gth", "gth-g", "gth-h"])
def test_cameras_can_be_the_source(people, method):
    people.build_index(["c0", "c2"], 24, method=method)
    with Session.open(people.path, read_only=True) as reader:
        index = reader.index
        assert (index.source, index.method, index.bits) == ("cameras c0, c2", method, 24)
        target = reader.workspace.learned.embedding.vectors[1::3]
        np.testing.assert_allclose(index.centre, target.mean(axis=0), atol=1e-6)


@pytest.mark.parametrize("count", [1, 2, 52])
def test_a_tiny_session_ranks_exactly(session, count):
    session.add_features(np.random.default_rng(0).normal(size=(count, 8)))
    session.build_index()
    assert session.rank("0") == session.rank("0", exact=True)
    assert indexing.report(session.workspace).recall == 1


def test_the_index_follows_a_refit_and_an_erasure(people):
    people.build_index(bits=32)
    people.add_features(crowd(seed=2)["features"], keys=range(60))
    people.erase("p00c0")
    assert (len(people.index), people.index.bits) == (119, 32)
    assert people.rank("p01c0") == people.rank("p01c0", exact=True)


def test_an_exported_file_keeps_its_index_beside_it(elsewhere):
    file, beside = elsewhere / "old.h5", elsewhere / "old.index.h5"
    content = file.read_bytes()
    with Session.open(file, read_only=True) as exported:
        exported.build_index(bits=64)
    assert beside.exists()
    with Session.open(file, read_only=True) as exported:
        assert exported.index.bits == 64
        exported.drop_index()
    assert not beside.exists()
    assert file.read_bytes() == content


def test_cancelling_at_any_stage_keeps_the_earlier_index(people, elsewhere):
    stages = {}
    people.build_index(elsewhere / "old.reid", 16, progress=lambda *at: stages.setdefault(at[0]))
    assert len(stages) > 3
    for last in stages:

        def stop(stage, done, total, last=last):
            if stage == last:
                raise Cancelled

        with pytest.raises(Cancelled):
            people.build_index(elsewhere / "old.reid", 32, progress=stop)
        assert people.index.bits == 16


@pytest.mark.parametrize(
    ("choices", "cause"),
    [
        ({"bits": 15}, "16 to 256 bits"),
        ({"bits": 257}, "16 to 256 bits"),
        ({"bits": 32.5}, "16 to 256 bits"),
        ({"method": "lsh"}, "one of gth"),
        ({"source": ["c9"]}, "no camera called 'c9'"),
        ({"source": np.array([8.0, 9.0])}, "no camera called '8'"),
        ({"source": ["c0", "c1", "c2"]}, "leave one out"),
        ({"source": "gone.reid"}, "gone.reid does not exist"),
        ({"source": "empty.reid"}, "empty.reid.*no items"),
        ({"source": "narrow.reid"}, "narrow.reid.*other features"),
        ({"source": "narrow.npy"}, "narrow.npy.*8 values.*32"),
    ],
)
def test_what_cannot_be_built_is_refused_by_name(people, tmp_path, monkeypatch, choices, cause):
    monkeypatch.chdir(tmp_path)
    Session.create("empty.reid").close()
    with Session.create("narrow.reid") as narrow:
        narrow.add_features(np.eye(8))
    np.save("narrow.npy", np.eye(8))
    with pytest.raises(ReidError, match=cause):
        people.build_index(**choices)
    assert people.index is None


def test_an_empty_or_read_only_session_is_refused(session):
    with pytest.raises(ReidError, match="no items"):
        session.build_index()
    with Session.open(session.path, True) as reader, pytest.raises(ReidError, match="read-only"):
        reader.build_index()
