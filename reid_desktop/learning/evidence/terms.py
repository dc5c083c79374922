"""The terms of a candidate's score: what each measures, and its weight before any verdict."""

from math import inf
from typing import NamedTuple, Protocol

from reid_desktop.domain.arrays import Floats, Ints
from reid_desktop.domain.ensemble import EvidenceKind


class Term(NamedTuple):
    name: str
    kind: EvidenceKind | None
    """None for what is no evidence about the candidate, and only sets the odds."""
    sparse: float
    """The weight to start from where each individual has an image or two."""
    dense: float
    """The same where each has many."""
    leeway: float = 0.15
    """The standard deviation of that prior."""
    least: float = -inf
    """Evidence for a match may fade, but a run of bad luck must not turn it into the opposite."""

    def shifted(self, by: float) -> "Term":
        return self._replace(sparse=self.sparse + by, dense=self.dense + by)


class ExtraEvidence(Protocol):
    """A further kind of evidence, which the scorer weighs with the rest."""

    @property
    def term(self) -> Term: ...

    def shortlist(self, members: Ints) -> Ints:
        """The few rows that it speaks for, given the rows of the identity that is sought."""

    def values(self, members: Ints, rows: Ints) -> Floats:
        """(m,) for these rows: higher for a likelier match, and 0 where it has nothing to say."""


# `Search.evidence` works them out. docs/methods.md says what each is, and how it was weighted.
TERMS = (
    Term("base", None, -3.58, -3.4, 2.0),
    Term("matches", None, -0.7, -0.04, 0.3),
    Term("fruitless", None, 0.0, -0.35, 0.3),
    Term("probe hubness", None, -0.28, -0.27),
    Term("reviewed", None, -0.5, -0.5, 1.5),
    Term("metric", "looks", 0.59, 0.15, least=0.05),
    Term("unlearned", "looks", -0.25, -0.09),
    Term("mean", "looks", 0.08, 0.32, least=0),
    Term("nearest", "looks", 0.02, 0.24, least=0),
    Term("near copy", "looks", 1.0, 1.0, 0.3, least=0),
    Term("hubness", "looks", -0.14, -0.46),
    Term("camera", "looks", -0.26, 0.23, 0.5),
    Term("like rejected", "looks", -0.07, -0.1),
    Term("smoothed", "neighbours", 0.0, 0.3, least=0),
    Term("same cluster", "neighbours", 0.0, 0.13, least=0),
    Term("linked", "neighbours", 0.4, 0.58, least=0),
    Term("linked through others", "neighbours", 0.94, 1.4, 0.3, least=0),
    Term("linked to rejected", "neighbours", -0.17, -0.64),
    Term("degree", "neighbours", -0.1, -0.1),
    Term("behind the best", "neighbours", 0.0, -0.05),
    Term("short of a match", None, -0.12, -0.12),
    Term("transit", "time", 1.05, 0.45, 0.25, least=0),
)
NAMES = tuple(term.name for term in TERMS)
