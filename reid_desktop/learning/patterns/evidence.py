"""Coat patterns as a kind of evidence for the ranker."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reid_desktop.domain.arrays import Floats, Ints, Mask
from reid_desktop.learning.axes import unit
from reid_desktop.learning.evidence.terms import Term
from reid_desktop.learning.patterns.links import STRENGTHS, Links

MOST_PHOTOS = 64
"""Of the animal that is sought."""
TRUSTS = np.linspace(0.2, 1, 9)
"""Some is always left, since looks order the candidates that patterns say nothing of."""
TRUST_LEEWAY = 0.3
RECAPTURE_ODDS = 2
"""That a probe is someone known, until verdicts tell. A false new animal is the worse error."""
_NOT_OF_LOOKS = ("transit", "matches", "fruitless")
TRIALS = 300
LOOKS_SPREAD = 1.6
"""About the standard deviation of the ranker's log odds among strangers, by looks alone."""


@dataclass(frozen=True)
class PatternEvidence:
    """Each flank of the sought animal adds the odds of its best link with a candidate's identity.
    A flank says nothing, for or against, of an identity that is known only from the other."""

    links: Links
    odds: Floats
    labels: Ints
    sides: Ints
    term = Term("pattern", "pattern", 1.0, 1.0, 0.25, least=0)

    def shortlist(self, members: Ints) -> Ints:
        rows, strengths = self._links_of(members)
        return rows[np.flatnonzero(strengths > STRENGTHS[1])]

    def values(self, members: Ints, rows: Ints) -> Floats:
        values = np.zeros(len(rows))
        for side in np.unique(self.sides[members]).tolist():
            by_row = self._odds(members[self.sides[members] == side], side)
            by_identity = np.full(len(by_row), np.nan)
            np.fmax.at(by_identity, self.labels, by_row)
            found = by_identity[self.labels[rows]]
            if side == self.sides[members[0]]:  # So that the tile is the photo that matches best.
                found = np.where(np.isnan(by_row[rows]), found, by_row[rows])
            values += np.nan_to_num(found)
        return values

    def _odds(self, photos: Ints, side: int) -> Floats:
        """For every row; NaN where the photos cannot be compared with it."""
        rows, strengths = self._links_of(photos)
        odds = np.full(len(self.labels), np.nan)
        if len(rows):
            odds[np.flatnonzero(np.diff(self.links.starts))] = self.odds[0]
            np.fmax.at(odds, rows, np.interp(strengths, STRENGTHS, self.odds))
        if side:
            odds[(self.sides != side) & (self.sides != 0)] = np.nan
        return odds

    def _links_of(self, photos: Ints) -> tuple[Ints, Floats]:
        rows, strengths = zip(*map(self.links.of, photos[:MOST_PHOTOS].tolist()), strict=True)
        return np.concatenate(rows), np.concatenate(strengths)


def fit_trust(evidence: PatternEvidence, vectors: Floats, is_named: Mask, occasions: Ints) -> float:
    """The share of their usual weight that looks deserve beside the patterns: the one under which
    named photos are likeliest to pick their own animal from the rest of the catalogue."""
    labels, sides, named = evidence.labels, evidence.sides, np.flatnonzero(is_named)
    looks = unit(vectors[named] - vectors[named].mean(axis=0)) if len(named) else vectors[:0]
    fits = -(((TRUSTS - TRUSTS.mean()) / TRUST_LEEWAY) ** 2) / 2
    for place in np.random.default_rng(0).permutation(len(named))[:TRIALS].tolist():
        probe = named[place]
        are_rivals = (sides[named] == sides[probe]) & (occasions[named] != occasions[probe])
        rows, cosines = named[are_rivals], (looks @ looks[place])[are_rivals]
        animals, animal_of = np.unique(labels[rows], return_inverse=True)
        if labels[probe] in animals and cosines.std() > 0:
            by_looks = np.outer(cosines * (LOOKS_SPREAD / cosines.std()), TRUSTS)
            best = np.full((len(animals), len(TRUSTS)), -np.inf)
            np.maximum.at(
                best, animal_of, by_looks + evidence.values(named[[place]], rows)[:, None]
            )
            fits += best[animals == labels[probe]][0] - np.logaddexp.reduce(best)
    return float(TRUSTS[fits.argmax()])


def beside_patterns(terms: Sequence[Term], trust: float, individuals: int) -> tuple[Term, ...]:
    """The priors, moved from the odds that looks give towards even odds for every individual."""

    def moved(term: Term) -> Term:
        even = (1 - trust) * np.log(RECAPTURE_ODDS / individuals) if term.name == "base" else 0
        return term._replace(sparse=trust * term.sparse + even, dense=trust * term.dense + even)

    return tuple(term if term.name in _NOT_OF_LOOKS else moved(term) for term in terms)
