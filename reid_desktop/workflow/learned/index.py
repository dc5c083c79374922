"""A session's hash index: what guides it, how it is stored, and keeping it up to date."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Self

import msgspec
import numpy as np

from reid_desktop.domain.arrays import Arrays, Floats, Matrix
from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.hashing import HashMethod
from reid_desktop.domain.progress import Progress, silent
from reid_desktop.domain.values import as_names
from reid_desktop.importers.feature_files import read_features
from reid_desktop.learning.hashing.index import (
    TRAINING_SAMPLE,
    Guide,
    HashIndex,
    fit_index,
    sample_rows,
)
from reid_desktop.storage.array_file import json_array, under, within
from reid_desktop.storage.catalogue import Catalogue
from reid_desktop.storage.exported import is_session
from reid_desktop.storage.folder_store import open_store
from reid_desktop.workflow.learned.embedding import Embedding

SourceDomain = str | PathLike[str] | Sequence[str] | None
"""What guides GTH: the path of a session or feature file, a list of cameras, or nothing."""


@dataclass(frozen=True)
class StoredIndex:
    """The derived part `index`."""

    index: HashIndex
    generation: int
    """Of the working space whose vectors it encodes."""
    source: str | list[str]
    """The source domain, by which the index is built again when the space is refitted."""

    @classmethod
    def build(
        cls,
        catalogue: Catalogue,
        embedding: Embedding,
        source: SourceDomain,
        bits: int,
        method: HashMethod,
        progress: Progress,
    ) -> Self:
        progress("Reading the source", 0, 1)
        if isinstance(source, str | PathLike):
            source = str(Path(source).absolute())
            guide: Guide | None = _guide_from_file(catalogue, embedding, Path(source))
        else:
            source = [] if source is None else list(dict.fromkeys(as_names(source)))
            guide = _guide_from_cameras(catalogue, embedding, source) if source else None
        index = fit_index(embedding.vectors, bits, method, guide, progress)
        return cls(index, embedding.generation, source)

    def updated(
        self, catalogue: Catalogue, embedding: Embedding, progress: Progress, notes: list[str]
    ) -> Self:
        """Extended to new items, or rebuilt if the space was refitted; else this very index."""
        index, vectors = self.index, embedding.vectors
        if self.generation == embedding.generation and len(index) == len(vectors):
            return self
        if self.generation == embedding.generation and len(index) < len(vectors):
            return replace(self, index=index.extended(vectors[len(index) :], progress))
        try:
            # Without progress, so that a cancel is not taken for a source that is gone.
            return self.build(catalogue, embedding, self.source, index.bits, index.method, silent)
        except ReidError as error:
            notes.append(f"The index was built again without its source. {error}")
            return self.build(catalogue, embedding, None, index.bits, index.method, progress)

    def to_arrays(self) -> Arrays:
        return {
            **under("index", self.index.to_arrays()),
            "generation": np.array(self.generation, np.uint64),
            "source": json_array(self.source),
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        """Raises KeyError or ValueError if they are no index."""
        source = msgspec.json.decode(arrays["source"].data) if "source" in arrays else []
        return cls(
            HashIndex.from_arrays(within("index", arrays)), int(arrays["generation"]), source
        )


def _guide_from_cameras(catalogue: Catalogue, embedding: Embedding, chosen: list[str]) -> Guide:
    codes, names = catalogue.cameras
    if unknown := [camera for camera in chosen if camera not in names]:
        raise ReidError(f"The session has no camera called {unknown[0]!r}.")
    is_source = np.isin(codes, [names.index(camera) for camera in chosen])
    if is_source.all():
        raise ReidError("Every item is from a source camera; leave one out to be the target.")
    rows = np.flatnonzero(is_source)
    vectors = embedding.vectors[rows[sample_rows(len(rows), TRAINING_SAMPLE)]]
    name = f"{'camera' if len(chosen) == 1 else 'cameras'} {', '.join(chosen)}"
    return Guide(name, vectors, target_rows=np.flatnonzero(~is_source))


def _guide_from_file(catalogue: Catalogue, embedding: Embedding, path: Path) -> Guide:
    ours = catalogue.kind
    assert ours
    features: Matrix
    if not path.is_file() or is_session(path):
        store = open_store(path, read_only=True)
        theirs = Catalogue(store.shards)
        store.close()
        if theirs.kind != ours:
            held = "other features" if theirs.kind else "no items"
            raise ReidError(f"{path} cannot guide this session: it holds {held}.")
        features = theirs.features
    else:
        features = read_features(path)
        if features.shape[1] != ours.width:
            raise ReidError(
                f"{path} cannot guide this session: its features have "
                f"{features.shape[1]:,} values each, and the session's have {ours.width:,}."
            )
    return Guide(path.name, _as_working_vectors(embedding, features))


def _as_working_vectors(embedding: Embedding, features: Matrix) -> Floats:
    """A sample of another site's (n, D) features. Its cameras are none of ours."""
    rows, space = sample_rows(features.shape[0], TRAINING_SAMPLE), embedding.space
    blocks = np.array_split(rows, 1 + len(rows) // 500)
    return np.vstack([space.project(features[some], np.full(len(some), -1)) for some in blocks])
