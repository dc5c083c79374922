"""Building a hash index, and measuring its size, speed and recall."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from os import PathLike
from pathlib import Path
from time import perf_counter

import numpy as np

from reid_desktop.domain.arrays import Floats, Ints, Mask, Matrix
from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.hashing import MAX_BITS, METHODS, MIN_BITS, Method
from reid_desktop.domain.progress import Progress, silent
from reid_desktop.domain.values import as_names
from reid_desktop.features.images import load_image, thumbnail
from reid_desktop.importers.feature_files import read_features
from reid_desktop.learning.hashing.index import (
    TOP,
    TRAINING_SAMPLE,
    Guide,
    HashIndex,
    fit_index,
    sample_rows,
)
from reid_desktop.learning.hashing.indexed_search import IndexedSearch, takes_all
from reid_desktop.learning.ranking import exact_scores
from reid_desktop.learning.search import ExactSearch, Search
from reid_desktop.storage.catalogue import Catalogue
from reid_desktop.storage.exported import is_session
from reid_desktop.storage.stores import open_store
from reid_desktop.workflow.importing.recipes import describe_image
from reid_desktop.workflow.jobs import Snapshot

Source = str | PathLike[str] | Sequence[str] | None
"""The path of a session, exported session or feature file; a list of cameras; or nothing."""


def build(
    snapshot: Snapshot, source: Source, bits: int, method: Method, progress: Progress
) -> HashIndex:
    if not isinstance(bits, Integral) or not MIN_BITS <= int(bits) <= MAX_BITS:
        raise ReidError(f"An index has {MIN_BITS} to {MAX_BITS} bits, not {bits!r}.")
    if method not in METHODS:
        raise ReidError(f"A hashing method is one of {', '.join(METHODS)}, not {method!r}.")
    progress("Reading the source", 0, 1)
    if isinstance(source, str | PathLike):
        guide = _guide_from_file(snapshot, Path(source))
    else:
        cameras = [] if source is None else list(dict.fromkeys(as_names(source)))
        guide = _guide_from_cameras(snapshot, cameras) if cameras else None
    return fit_index(snapshot.vectors, int(bits), method, guide, progress)


def _guide_from_cameras(snapshot: Snapshot, chosen: list[str]) -> Guide:
    codes, names = snapshot.catalogue.cameras
    if unknown := [camera for camera in chosen if camera not in names]:
        raise ReidError(f"{snapshot.path} has no camera called {unknown[0]!r}.")
    is_source = np.isin(codes, [names.index(camera) for camera in chosen])
    if is_source.all():
        raise ReidError("Every item is from a source camera; leave one out to be the target.")
    rows = np.flatnonzero(is_source)
    vectors = snapshot.vectors[rows[sample_rows(len(rows), TRAINING_SAMPLE)]]
    name = f"{'camera' if len(chosen) == 1 else 'cameras'} {', '.join(chosen)}"
    return Guide(name, vectors, target_rows=np.flatnonzero(~is_source))


def _guide_from_file(snapshot: Snapshot, path: Path) -> Guide:
    ours = snapshot.catalogue.kind
    assert ours
    features: Matrix
    if not path.is_file() or is_session(path):
        store = open_store(path, read_only=True)
        catalogue = Catalogue(store.shards)
        store.close()
        if catalogue.kind != ours:
            held = "other features" if catalogue.kind else "no items"
            raise ReidError(f"{path} cannot guide {snapshot.path}: it holds {held}.")
        features = catalogue.features
    else:
        features = read_features(path)
        if features.shape[1] != ours.width:
            raise ReidError(
                f"{path} cannot guide {snapshot.path}: its features have "
                f"{features.shape[1]:,} values each, and the session's have {ours.width:,}."
            )
    return Guide(path.name, _as_working_vectors(snapshot, features))


def _as_working_vectors(snapshot: Snapshot, features: Matrix) -> Floats:
    """A sample of another site's (n, D) features. Its cameras are none of ours."""
    rows = sample_rows(features.shape[0], TRAINING_SAMPLE)
    space = snapshot.embedding.space
    blocks = np.array_split(rows, 1 + len(rows) // 500)
    return np.vstack([space.project(features[some], np.full(len(some), -1)) for some in blocks])


TRIALS = 20


@dataclass(frozen=True)
class IndexReport:
    items: int
    bits: int
    method: Method
    source: str | None
    bytes: int
    indexed_ms: float
    exact_ms: float
    recall: float
    """The share of the exact top 50 that review keeps, under the metric as it is now."""
    shortlist: int
    """How many items a search for a page starts with."""
    curve: list[tuple[int, float]]
    """Shortlist sizes and their recall, as measured when the index was built."""


@dataclass(frozen=True)
class Found:
    query: str | Path
    picture: bytes
    """A JPEG of the query; empty for an item without an image."""
    keys: list[str]
    ms: float


def report(snapshot: Snapshot, progress: Progress = silent) -> IndexReport:
    index = _index_of(snapshot)
    quick = IndexedSearch(snapshot.metric, index)
    size = quick.size_for(TOP)
    indexed_ms, shortlists = _try(quick, snapshot, progress)
    exact_ms, exact = _try(ExactSearch(snapshot.metric), snapshot, progress)
    # By score, so that of two equal items either will do.
    kept = np.concatenate(
        [ours >= best.min(initial=np.inf) for ours, best in zip(shortlists, exact, strict=True)]
    )
    return IndexReport(
        items=len(index),
        bits=index.bits,
        method=index.method,
        source=index.source or None,
        bytes=index.nbytes,
        indexed_ms=indexed_ms,
        exact_ms=exact_ms,
        recall=float(kept.mean()) if len(kept) else 1.0,
        shortlist=len(index) if takes_all(size, len(index)) else size,
        curve=list(zip(index.curve.sizes.tolist(), index.curve.recalls.tolist(), strict=True)),
    )


def search(snapshot: Snapshot, query: str | Path) -> Found:
    """The gallery items nearest to the item with this key, or to this image file."""
    catalogue, index = snapshot.catalogue, _index_of(snapshot)
    allowed = catalogue.in_gallery.copy()
    if isinstance(query, Path):
        assert catalogue.kind
        features = describe_image(query, catalogue.kind, snapshot.log.settings.get("import", {}))
        vector = snapshot.embedding.space.project(features[None], np.array([-1]))
        picture = thumbnail(load_image(query))
    else:
        row = catalogue.row(query)
        vector, picture = snapshot.vectors[[row]], catalogue.thumbnail(row)
        allowed[row] = False
    start, rows = perf_counter(), np.empty(0, np.int64)
    if count := _page_size(allowed):
        rows = IndexedSearch(snapshot.metric, index).near(vector, allowed, count)
        rows = _best(snapshot, vector, rows)[0]
    ms = 1000 * (perf_counter() - start)
    return Found(query, picture, catalogue.keys(rows), ms)


def _try(search: Search, snapshot: Snapshot, progress: Progress) -> tuple[float, list[Floats]]:
    """The median milliseconds to find a page, and the scores of each trial's page."""
    probes = sample_rows(len(snapshot.vectors), TRIALS, seed=2)
    seconds, pages = [], []
    for done, probe in enumerate(probes[:, None]):
        progress("Timing searches", done, len(probes))
        allowed = snapshot.catalogue.in_gallery.copy()
        allowed[probe] = False
        start, count = perf_counter(), _page_size(allowed)
        rows = search.shortlist(probe, allowed, count) if count else probe[:0]
        pages.append(_best(snapshot, snapshot.vectors[probe], rows)[1])
        seconds.append(perf_counter() - start)
    return 1000 * float(np.median(seconds)), pages


def _best(snapshot: Snapshot, query: Floats, rows: Ints) -> tuple[Ints, Floats]:
    scores = exact_scores(snapshot.metric.matrix, query, snapshot.vectors[rows])
    order = np.argsort(-scores, kind="stable")[:TOP]
    return rows[order], scores[order]


def _page_size(allowed: Mask) -> int:
    return min(TOP, int(np.count_nonzero(allowed)))


def _index_of(snapshot: Snapshot) -> HashIndex:
    if snapshot.index is None:
        raise ReidError(f"{snapshot.path} has no index.")
    return snapshot.index
