"""Keeping index.h5 in step with the working vectors."""

import numpy as np

from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.progress import Progress, silent
from reid_desktop.learning.hashing.index import HashIndex, fit_index
from reid_desktop.storage.array_file import under, within
from reid_desktop.storage.stores import Store
from reid_desktop.workflow.learned.embedding import Embedding


def current_index(
    store: Store, embedding: Embedding, progress: Progress = silent
) -> HashIndex | None:
    """The stored index, if any: extended to new items, or rebuilt if the space was refitted."""
    try:
        if not (arrays := store.read_derived("index")):
            return None
        index = HashIndex.from_arrays(within("index", arrays))
        generation = int(arrays["generation"])
    except (ReidError, KeyError, ValueError):
        store.recoveries.append(
            f"The index of {store.path} is damaged. Ranking is exact until you build a new one."
        )
        if not store.read_only:
            store.drop_derived("index")
        return None
    return keep_index(store, embedding, index, generation, progress, is_stored=True)


def keep_index(
    store: Store,
    embedding: Embedding,
    index: HashIndex,
    generation: int,
    progress: Progress = silent,
    *,
    is_stored: bool = False,
) -> HashIndex:
    """Store an index that was built under `generation`, first bringing it up to date."""
    vectors = embedding.vectors
    if generation != embedding.generation or len(index) > len(vectors):
        index = fit_index(vectors, index.bits, index.method, progress=progress)
    elif len(index) < len(vectors):
        index = index.extended(vectors[len(index) :], progress)
    elif is_stored:
        return index
    arrays = under("index", index.to_arrays())
    arrays["generation"] = np.array(embedding.generation, np.uint64)
    return HashIndex.from_arrays(within("index", store.write_derived("index", arrays)))
