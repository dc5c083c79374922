"""Keeping the working space, and every item's place in it, in step with the gallery."""

from dataclasses import dataclass

import numpy as np

from reid_desktop.domain.arrays import Arrays, Floats, Ints
from reid_desktop.domain.progress import Progress
from reid_desktop.learning.hvil import second_moments
from reid_desktop.learning.space.working_space import WorkingSpace, fit_space
from reid_desktop.storage.array_file import Rows, checksum, under, within
from reid_desktop.storage.catalogue import Catalogue
from reid_desktop.storage.record import Header

GROWTH = 1.5
"""The space is refitted when the items, or one camera's, have grown by this factor."""

ALWAYS_REFIT_BELOW = 1000
"""Fewer items span too little of the space to place newcomers well, and refit in a moment."""

CAMERA_SLACK = 10


@dataclass(frozen=True)
class Embedding:
    """The derived part `space`."""

    arrays: Arrays

    @property
    def space(self) -> WorkingSpace:
        return WorkingSpace.from_arrays(within("space", self.arrays))

    @property
    def vectors(self) -> Floats:
        return self.arrays["vectors"]

    @property
    def moments(self) -> Floats:
        return self.arrays["moments"]

    @property
    def epoch(self) -> int:
        return int(self.arrays["epoch"])

    @property
    def fitted(self) -> int:
        """How many items the space was fitted on: always the first."""
        return int(self.arrays["fitted"])

    @property
    def generation(self) -> int:
        """A hash of the space. What was learned under another one does not apply."""
        return int(self.arrays["generation"])


def updated_embedding(
    known: Embedding | None, catalogue: Catalogue, header: Header, progress: Progress
) -> dict[str, Rows] | None:
    """The arrays of an extended or new embedding; None if `known` covers the items."""
    if known and (known.epoch != header.epoch or len(known.vectors) > len(catalogue)):
        known = None
    if known and len(known.vectors) == len(catalogue):
        return None
    # A lost file is rebuilt on the items it was fitted on, so the rankings stay what they were.
    fitted = known.fitted if known else header.fitted
    if _has_outgrown(catalogue, fitted):
        known, fitted = None, len(catalogue)
    if known:
        vectors = _Projected(known.space, catalogue, progress, known.vectors)
        return {**known.arrays, "vectors": vectors}
    assert catalogue.kind
    progress("Fitting the working space", 0, 1)
    features = _FirstRows(catalogue, fitted)
    space = fit_space(features, catalogue.cameras.codes[:fitted], catalogue.kind.blocks)
    return _embed(catalogue, space, fitted, header.epoch, progress)


def _embed(
    catalogue: Catalogue, space: WorkingSpace, fitted: int, epoch: int, progress: Progress
) -> dict[str, Rows]:
    sample = np.arange(0, fitted, 1 + fitted // 2000)
    moments = second_moments(
        space.project(catalogue.features[sample], catalogue.cameras.codes[sample])
    )
    generation = checksum(np.array(epoch), moments, *space.to_arrays().values())
    return {
        **under("space", space.to_arrays()),
        "vectors": _Projected(space, catalogue, progress, np.empty((0, len(moments)), np.float32)),
        "moments": moments,
        "epoch": np.array(epoch),
        "fitted": np.array(fitted),
        "generation": np.array(generation, np.uint64),
    }


def _has_outgrown(catalogue: Catalogue, fitted: int) -> bool:
    if len(catalogue) == fitted:
        return False
    if fitted < ALWAYS_REFIT_BELOW or len(catalogue) >= GROWTH * fitted:
        return True
    codes, names = catalogue.cameras
    now, then = (
        np.bincount(seen + 1, minlength=len(names) + 1) for seen in (codes, codes[:fitted])
    )
    return bool((now > GROWTH * then + CAMERA_SLACK)[1:].any())


class _FirstRows:
    def __init__(self, catalogue: Catalogue, count: int) -> None:
        self._features = catalogue.features
        self.shape = (count, *self._features.shape[1:])

    def __getitem__(self, rows: slice | Ints) -> Floats:
        return self._features[np.arange(self.shape[0])[rows]]


class _Projected:
    """The working vectors, made as they are written. Those in `known` are kept as they are."""

    def __init__(
        self, space: WorkingSpace, catalogue: Catalogue, progress: Progress, known: Floats
    ) -> None:
        self._space, self._catalogue, self._progress, self._known = (
            space,
            catalogue,
            progress,
            known,
        )
        self.shape = (len(catalogue), known.shape[1])

    def __getitem__(self, rows: slice) -> Floats:
        start, stop, _ = rows.indices(self.shape[0])
        features, cameras = self._catalogue.features, self._catalogue.cameras.codes
        parts = [self._known[start:stop]]
        step = max(1, 4_000_000 // features.shape[1])
        for first in range(max(start, len(self._known)), stop, step):
            self._progress("Placing the items", first, self.shape[0])
            some = slice(first, min(first + step, stop))
            parts.append(self._space.project(features[some], cameras[some]))
        return np.concatenate(parts, dtype=np.float32)
