"""Trying an index out: its size, speed and recall, and a search by one image."""

from dataclasses import dataclass
from pathlib import Path
from time import perf_counter

import numpy as np

from reid_desktop.domain.arrays import Floats, Ints, Mask
from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.hashing import Method
from reid_desktop.domain.progress import Progress, silent
from reid_desktop.features.images import load_image, thumbnail
from reid_desktop.learning.hashing.index import TOP, HashIndex, sample_rows
from reid_desktop.learning.hashing.indexed_search import IndexedSearch, takes_all
from reid_desktop.learning.ranking import exact_scores
from reid_desktop.learning.search import ExactSearch, Search
from reid_desktop.workflow.imports.recipes import describe_image
from reid_desktop.workflow.state.snapshot import Snapshot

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
