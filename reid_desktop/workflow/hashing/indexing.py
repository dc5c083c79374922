"""Building an index from a snapshot, under the guidance of a source."""

from collections.abc import Sequence
from numbers import Integral
from os import PathLike
from pathlib import Path

import numpy as np

from reid_desktop.domain.arrays import Floats, Matrix
from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.hashing import MAX_BITS, METHODS, MIN_BITS, Method
from reid_desktop.domain.progress import Progress
from reid_desktop.domain.values import as_names
from reid_desktop.importers.feature_files import read_features
from reid_desktop.learning.hashing.index import (
    TRAINING_SAMPLE,
    Guide,
    HashIndex,
    fit_index,
    sample_rows,
)
from reid_desktop.storage.catalogue import Catalogue
from reid_desktop.storage.exported import is_session
from reid_desktop.storage.stores import open_store
from reid_desktop.workflow.state.snapshot import Snapshot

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
