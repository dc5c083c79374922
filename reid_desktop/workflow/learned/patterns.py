"""What a session has learned from its animals' markings."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reid_desktop.domain.arrays import Arrays, Ints
from reid_desktop.learning.evidence.terms import Term
from reid_desktop.learning.patterns.evidence import PatternEvidence, beside_patterns
from reid_desktop.learning.patterns.links import Links, Shortlists
from reid_desktop.learning.patterns.model import PointModel
from reid_desktop.learning.patterns.search import PointTable
from reid_desktop.storage.array_file import ArrayFile, checksum, under, within
from reid_desktop.storage.catalogue import Catalogue


@dataclass(frozen=True)
class Patterns:
    """The derived part `patterns`, for the first items of a catalogue or for all."""

    arrays: Arrays

    def __len__(self) -> int:
        return len(self.links.starts) - 1

    def fits(self, catalogue: Catalogue) -> bool:
        return int(self._ranking["items"]) == checksum(catalogue.fingerprints[: len(self)])

    def for_ranking(self) -> Arrays:
        """Without the points, which are nearly all of its size."""
        return under("ranking", self._ranking)

    def evidence(self, labels: Ints, sides: Ints) -> PatternEvidence:
        return PatternEvidence(self.links, self._ranking["odds"], labels, sides)

    def priors(self, terms: tuple[Term, ...]) -> tuple[Term, ...]:
        trust, individuals = self._ranking["trust"], self._ranking["individuals"]
        return beside_patterns(terms, float(trust), int(individuals))

    @cached_property
    def links(self) -> Links:
        return Links(**within("links", self._ranking))

    @property
    def lesson(self) -> int:
        """What the pairs that taught its model were worth."""
        return int(self._ranking["lesson"])

    @property
    def model(self) -> PointModel:
        return PointModel(**within("model", self.arrays))

    @property
    def shortlists(self) -> Shortlists:
        return Shortlists(**within("shortlists", self.arrays))

    def table(self, *, checked: bool) -> PointTable | None:
        """Checking reads every photo's points. None in an exported session."""
        arrays = self.arrays
        if "table/counts" not in arrays:
            return None
        read = arrays.unchecked if isinstance(arrays, ArrayFile) and not checked else arrays.get
        return PointTable._make(np.asarray(read(f"table/{name}")) for name in PointTable._fields)

    @cached_property
    def _ranking(self) -> Arrays:
        return within("ranking", self.arrays)
