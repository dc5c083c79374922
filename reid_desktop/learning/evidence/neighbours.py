"""Finding nearest neighbours with FAISS, in time and memory that grow about linearly."""

from collections.abc import Iterator
from typing import Any

import faiss
import numpy as np

from reid_desktop.domain.arrays import Floats, Ints
from reid_desktop.domain.progress import Progress

EXHAUSTIVE_UP_TO = 20_000
"""More tracks are sorted into cells, and each is compared with those of the nearest cells."""
CELL_SIZE, CELLS_SEARCHED, MAX_CELLS = 200, 16, 4096
BLOCK = 2048


def nearest(queries: Floats, vectors: Floats, count: int) -> tuple[Floats, Ints]:
    """For (m, d) queries, the (m, ≤count) highest products with (t, d) vectors, and their rows."""
    count = min(count, len(vectors))
    found: tuple[Floats, Ints] = faiss.knn(queries, vectors, count, faiss.METRIC_INNER_PRODUCT)
    return found


def nearest_in_blocks(
    vectors: Floats, count: int, progress: Progress, first: int = 0
) -> Iterator[tuple[Ints, Ints]]:
    """(m,) rows of (t, d) unit vectors from `first` on, with their (m, ≤count) nearest rows."""
    size, width = vectors.shape
    index: Any = None
    if size - first > EXHAUSTIVE_UP_TO:
        cells = min(size // CELL_SIZE, MAX_CELLS)
        index = faiss.index_factory(width, f"IVF{cells},SQ8", faiss.METRIC_INNER_PRODUCT)
        index.cp.niter, index.cp.max_points_per_centroid, index.nprobe = 6, 40, CELLS_SEARCHED
        index.train(vectors)
        for start in range(0, size, 16 * BLOCK):
            progress("Sorting the items by looks", start, size)
            index.add(vectors[start : start + 16 * BLOCK])
    for start in range(first, size, BLOCK):
        progress("Finding neighbours", start, size)
        queries = vectors[start : start + BLOCK]
        _, found = index.search(queries, count) if index else nearest(queries, vectors, count)
        rows = start + np.arange(len(queries))
        yield rows, np.where(found < 0, rows[:, None], found)


def products(vectors: Floats, rows: Ints, others: Ints) -> Floats:
    """The (m, k) products of (m,) rows with k others each, without gathering those."""
    queries, others = vectors[rows], np.ascontiguousarray(others, np.int64)
    found = np.empty(others.shape, np.float32)
    arrays = found, queries, np.ascontiguousarray(vectors), others
    multiply = faiss.fvec_inner_products_by_idx  # type: ignore[attr-defined]
    multiply(*map(faiss.swig_ptr, arrays), vectors.shape[1], *others.shape)
    return found
