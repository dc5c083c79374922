"""Building a hash index, and measuring its size, speed and recall."""

from contextlib import closing
from dataclasses import dataclass, replace
from numbers import Integral
from pathlib import Path
from time import perf_counter

import numpy as np

from reid_desktop.domain.arrays import Floats, Ints
from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.hashing import MAX_BITS, METHODS, MIN_BITS, HashMethod
from reid_desktop.domain.progress import Progress, silent
from reid_desktop.features.images import load_image, thumbnail
from reid_desktop.learning.hashing.index import TOP, HashIndex, sample_rows
from reid_desktop.learning.ranking import best_of_each
from reid_desktop.learning.scorer import FEW, FULL_PAGE, SHORTLIST, Query, Scorer
from reid_desktop.learning.shortlist import offered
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
    """The share of the top 50 without the index that review keeps with it."""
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
    scorer, size = view.scorer(), offered(index, SHORTLIST * FULL_PAGE)
    indexed_ms, shortlists = _try(scorer, view, progress)
    exact_ms, exact = _try(replace(scorer, index=None), view, progress)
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
        shortlist=len(index) if len(index) <= FEW else min(size, len(index)),
        curve=list(zip(index.curve.sizes.tolist(), index.curve.recalls.tolist(), strict=True)),
    )


def search(view: View, query: str | Path) -> Found:
    """The gallery items nearest to the item with this key, or to this image file."""
    _index_of(view)
    catalogue, scorer = view.catalogue, view.scorer()
    if isinstance(query, Path):
        assert catalogue.kind
        features = describe_image(query, catalogue.kind, view.log.settings.get("import", {}))
        vector = view.learned.embedding.space.project(features[None], np.array([-1]))[0]
        picture, start = thumbnail(load_image(query)), perf_counter()
        rows = scorer.nearest(vector, catalogue.in_gallery, TOP)
    else:
        row = catalogue.row(query)
        picture, start = catalogue.thumbnail(row), perf_counter()
        rows, _ = _best(scorer, view, row)
    return Found(query, picture, catalogue.keys(rows), 1000 * (perf_counter() - start))


def _try(scorer: Scorer, view: View, progress: Progress) -> tuple[float, list[Floats]]:
    """The median milliseconds to find a page, and the scores of each trial's page."""
    probes = sample_rows(len(view.catalogue), TRIALS, seed=2)
    seconds, pages = [], []
    for done, probe in enumerate(probes.tolist()):
        progress("Timing searches", done, len(probes))
        start = perf_counter()
        pages.append(_best(scorer, view, probe)[1])
        seconds.append(perf_counter() - start)
    return 1000 * float(np.median(seconds)), pages


def _best(scorer: Scorer, view: View, row: int) -> tuple[Ints, Floats]:
    """The gallery items that rank highest for this one alone, whatever is known of them."""
    allowed = view.catalogue.in_gallery.copy()
    allowed[row] = False
    return best_of_each(scorer.search(Query(np.array([row]))), None, allowed, TOP)


def _index_of(view: View) -> HashIndex:
    if (index := current_index(view)) is None:
        raise ReidError(f"{view.path} has no index.")
    return index
