"""Building a hash index, and measuring its size, speed and recall."""

from contextlib import closing
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from time import perf_counter

import numpy as np

from reid_desktop.domain.arrays import Floats, Ints, Mask
from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.hashing import MAX_BITS, METHODS, MIN_BITS, HashMethod
from reid_desktop.domain.progress import Progress, silent
from reid_desktop.features.images import load_image, thumbnail
from reid_desktop.learning.hashing.index import (
    TOP,
    HashIndex,
    sample_rows,
)
from reid_desktop.learning.hashing.indexed_search import IndexedSearch, takes_all
from reid_desktop.learning.ranking import exact_scores
from reid_desktop.learning.search import ExactSearch, Search
from reid_desktop.storage.folder_store import open_store
from reid_desktop.storage.stores import ExportedStore
from reid_desktop.workflow.importing.recipes import describe_image
from reid_desktop.workflow.jobs import Job
from reid_desktop.workflow.learned.index import SourceDomain, StoredIndex
from reid_desktop.workflow.workspace import View, Workspace

TRIALS = 20


@dataclass(frozen=True)
class IndexReport:
    items: int
    bits: int
    method: HashMethod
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


class IndexJob(Job[StoredIndex]):
    def __init__(
        self, workspace: Workspace, source: SourceDomain, bits: int, method: HashMethod
    ) -> None:
        if not isinstance(bits, Integral) or not MIN_BITS <= int(bits) <= MAX_BITS:
            raise ReidError(f"An index has {MIN_BITS} to {MAX_BITS} bits, not {bits!r}.")
        if method not in METHODS:
            raise ReidError(f"A hashing method is one of {', '.join(METHODS)}, not {method!r}.")
        super().__init__(workspace)
        self._source: SourceDomain = source
        self._bits: int = int(bits)
        self._method: HashMethod = method

    def _work(self, progress: Progress) -> StoredIndex:
        catalogue, embedding = self.snapshot.catalogue, self.snapshot.learned.embedding
        return StoredIndex.build(
            catalogue, embedding, self._source, self._bits, self._method, progress
        )

    def _keep(self, result: StoredIndex) -> None:
        use_index(self._workspace, result)


class ReaderIndexJob(IndexJob):
    """For a session that is open read-only. It is locked only while its index is saved."""

    def _keep(self, result: StoredIndex) -> None:
        path = self.snapshot.path
        store = open_store(path, read_only=path.is_file())
        with closing(Workspace(store, self.snapshot.operator)) as writer:
            use_index(writer, result)


def use_index(workspace: Workspace, index: StoredIndex | None) -> None:
    require_index_writable(workspace)
    workspace.require_items()
    workspace.learner.use_index(index)


def require_index_writable(workspace: Workspace) -> None:
    if not isinstance(workspace.store, ExportedStore):  # Its index is a file of its own.
        workspace.require_writable()


def current_index(view: View) -> HashIndex | None:
    stored = view.learned.index if len(view.catalogue) else None
    return stored.index if stored else None


def report(view: View, progress: Progress = silent) -> IndexReport:
    index = _index_of(view)
    quick = IndexedSearch(view.learned.metric, index)
    size = quick.size_for(TOP)
    indexed_ms, shortlists = _try(quick, view, progress)
    exact_ms, exact = _try(ExactSearch(view.learned.metric), view, progress)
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


def search(view: View, query: str | Path) -> Found:
    """The gallery items nearest to the item with this key, or to this image file."""
    catalogue, index = view.catalogue, _index_of(view)
    allowed = catalogue.in_gallery.copy()
    if isinstance(query, Path):
        assert catalogue.kind
        features = describe_image(query, catalogue.kind, view.log.settings.get("import", {}))
        vector = view.learned.embedding.space.project(features[None], np.array([-1]))
        picture = thumbnail(load_image(query))
    else:
        row = catalogue.row(query)
        vector, picture = view.learned.embedding.vectors[[row]], catalogue.thumbnail(row)
        allowed[row] = False
    start, rows = perf_counter(), np.empty(0, np.int64)
    if count := _page_size(allowed):
        rows = IndexedSearch(view.learned.metric, index).near(vector, allowed, count)
        rows = _best(view, vector, rows)[0]
    ms = 1000 * (perf_counter() - start)
    return Found(query, picture, catalogue.keys(rows), ms)


def _try(search: Search, view: View, progress: Progress) -> tuple[float, list[Floats]]:
    """The median milliseconds to find a page, and the scores of each trial's page."""
    probes = sample_rows(len(view.learned.embedding.vectors), TRIALS, seed=2)
    seconds, pages = [], []
    for done, probe in enumerate(probes[:, None]):
        progress("Timing searches", done, len(probes))
        allowed = view.catalogue.in_gallery.copy()
        allowed[probe] = False
        start, count = perf_counter(), _page_size(allowed)
        rows = search.shortlist(probe, allowed, count) if count else probe[:0]
        pages.append(_best(view, view.learned.embedding.vectors[probe], rows)[1])
        seconds.append(perf_counter() - start)
    return 1000 * float(np.median(seconds)), pages


def _best(view: View, query: Floats, rows: Ints) -> tuple[Ints, Floats]:
    metric = view.learned.metric
    scores = exact_scores(metric.matrix, query, metric.vectors[rows])
    order = np.argsort(-scores, kind="stable")[:TOP]
    return rows[order], scores[order]


def _page_size(allowed: Mask) -> int:
    return min(TOP, int(np.count_nonzero(allowed)))


def _index_of(view: View) -> HashIndex:
    if (index := current_index(view)) is None:
        raise ReidError(f"{view.path} has no index.")
    return index
