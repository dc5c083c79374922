"""Automatic mode: the methods that training compares, and what the adopted one proposes."""

from typing import Literal, NamedTuple

MatchingMethod = Literal["start", "average", "last", "published", "full"]

METHODS: dict[MatchingMethod, str] = {
    "start": "Starting metric",
    "average": "Average metric",
    "last": "Last metric",
    "published": "RMEL as published",
    "full": "Full ensemble",
}

MIN_IDENTITIES = 6
"""Two for each third that training holds out."""


class Proposal(NamedTuple):
    """A match that the program suggests. Only a person makes it a verdict."""

    probe: str
    item: str
    rank: int
    score: float
