"""Keeping the adaptation in step with the gallery, the training and the time switch."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reid_desktop.domain.arrays import Arrays, Floats, Ints
from reid_desktop.domain.progress import Progress
from reid_desktop.learning.evidence.adaptation import Adaptation, own_tracks
from reid_desktop.learning.space.working_space import WorkingSpace, fit_space
from reid_desktop.storage.array_file import checksum, under, within
from reid_desktop.storage.catalogue import Catalogue
from reid_desktop.workflow.learned.embedding import Embedding
from reid_desktop.workflow.learned.ensemble import Ensemble

WIDE_DIMENSIONS = 640
QUICK_ITEMS = 50_000

_BLOCK_VALUES = 2**22


@dataclass(frozen=True)
class Adapted:
    """The content of adaptation.h5."""

    arrays: Arrays

    @cached_property
    def adaptation(self) -> Adaptation:
        return Adaptation.from_arrays(within("adaptation", self.arrays))

    @property
    def wide(self) -> WorkingSpace:
        return WorkingSpace.from_arrays(within("wide", self.arrays))

    def __len__(self) -> int:
        return len(self.arrays["adaptation/tracks"])


@dataclass(frozen=True)
class Basis:
    """All that an adaptation is worked out from."""

    catalogue: Catalogue
    embedding: Embedding
    ensemble: Ensemble | None
    tracks: Ints
    """The track codes as they stand after cuts, of the first items or of all."""
    uses_times: bool
    may_wait: bool = False
    """Whether a window will see to it that a long adaptation is done in the background."""

    def is_served_by(self, adapted: Adapted) -> bool:
        """Corrected times, cameras and tracks leave it usable, if out of date."""
        return self._continues(adapted) and len(adapted) == len(self.catalogue)

    def is_reflected_in(self, adapted: Adapted) -> bool:
        return self.is_served_by(adapted) and int(adapted.arrays["facts"]) == self._facts()

    def adapt(self, progress: Progress, earlier: Adapted | None = None) -> Arrays:
        """The arrays of an `Adapted`: the earlier one extended to new items, if it can be."""
        # SciPy and FAISS take longer to import than most sessions take to open.
        from reid_desktop.learning.evidence.adapting import Items, adapt, extend

        if not (earlier and self._is_extensible(earlier)):
            earlier = None
        if self.may_wait and len(self.catalogue) - len(earlier or ()) > QUICK_ITEMS:
            return self._sketch()
        wide = earlier.wide if earlier else self._wide_space(progress)
        items = Items(
            lambda rows: wide_vectors(wide, self.catalogue, rows),
            self.embedding.vectors,
            self.catalogue.cameras.codes,
            self.times,
            own_tracks(self._all_tracks),
            self.ensemble.report.identities if self.ensemble else 0,
        )
        found = extend(earlier.adaptation, items, progress) if earlier else adapt(items, progress)
        return {
            **under("adaptation", found.to_arrays()),
            **under("wide", wide.to_arrays()),
            "premises": np.array(self._premises(), np.uint64),
            "facts": np.array(self._facts(), np.uint64),
        }

    def _sketch(self) -> Arrays:
        """A stand-in, which is out of date from the start."""
        from reid_desktop.learning.evidence.adapting import sketch

        cameras, tracks = self.catalogue.cameras.codes, own_tracks(self._all_tracks)
        return {
            **under("adaptation", sketch(self.embedding.vectors, cameras, tracks).to_arrays()),
            "premises": np.array(self._premises(), np.uint64),
            "facts": np.array(0, np.uint64),
        }

    @cached_property
    def times(self) -> Floats:
        return self.catalogue.times if self.uses_times else np.full(len(self.catalogue), np.nan)

    def _wide_space(self, progress: Progress) -> WorkingSpace:
        if self.ensemble:
            progress("Fitting the wide space", 0, 1)
            return self.ensemble.wide.recentred(self.catalogue.features, self.catalogue.cameras[0])
        return fit_wide_space(self.catalogue, progress)

    def _continues(self, adapted: Adapted) -> bool:
        return int(adapted.arrays["premises"]) == self._premises()

    def _is_extensible(self, adapted: Adapted) -> bool:
        """Whether it is for fewer items, about which nothing has been corrected."""
        is_shorter = self._continues(adapted) and len(adapted) < len(self.catalogue)
        return is_shorter and int(adapted.arrays["facts"]) == self._facts(len(adapted))

    def _premises(self) -> int:
        taught = self.ensemble.fingerprint if self.ensemble else 0
        return checksum(np.array([self.embedding.generation, taught, self.uses_times], np.uint64))

    def _facts(self, count: int | None = None) -> int:
        tracks = own_tracks(self._all_tracks[:count])
        return checksum(self.catalogue.cameras.codes[:count], self.times[:count], tracks)

    @cached_property
    def _all_tracks(self) -> Ints:
        return np.concatenate([self.tracks, self.catalogue.tracks.codes[len(self.tracks) :]])


def fit_wide_space(catalogue: Catalogue, progress: Progress) -> WorkingSpace:
    """Like the working space, but with more of the detail that a discriminant can use."""
    assert catalogue.kind
    progress("Fitting the wide space", 0, 1)
    cameras = catalogue.cameras.codes
    return fit_space(catalogue.features, cameras, catalogue.kind.blocks, WIDE_DIMENSIONS)


def wide_vectors(wide: WorkingSpace, catalogue: Catalogue, rows: Ints) -> Floats:
    """No more than a few megabytes of features are read at a time."""
    features, cameras = catalogue.features, catalogue.cameras.codes
    blocks = np.array_split(rows, 1 + len(rows) * features.shape[1] // _BLOCK_VALUES)
    return np.vstack([wide.linear(features[some], cameras[some]) for some in blocks])
