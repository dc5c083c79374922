"""The ranker's kinds of evidence, the methods that training compares, and proposals."""

from typing import Literal, NamedTuple

EvidenceKind = Literal["looks", "time", "neighbours", "pattern"]

EVIDENCE: dict[EvidenceKind, str] = {
    "looks": "Looks",
    "time": "Transit times",
    "neighbours": "Neighbours",
    "pattern": "Markings",
}
"""Neighbours are chosen by looks and time, so they come after both."""

MatchingMethod = Literal["start", "average", "last", "published", "full"]

METHODS: dict[MatchingMethod, str] = {
    "start": "Starting metric",
    "average": "Average metric",
    "last": "Last metric",
    "published": "RMEL as published",
    "full": "All the evidence",
}

MIN_IDENTITIES = 6
"""Two for each third that training holds out."""


class Proposal(NamedTuple):
    """A match that the program suggests. Only a person makes it a verdict."""

    probe: str
    item: str
    rank: int
    score: float
