"""How well a labelling fits the items: who is out of place, and which identities border closely."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array, csr_array

from reid_desktop.domain.arrays import Floats, Ints
from reid_desktop.learning.axes import unit
from reid_desktop.learning.evidence.adaptation import Adaptation
from reid_desktop.learning.groups.evidence import neighbour_votes

RIVALS = 8
LEAST_SUPPORT, LEAST_SPREAD = 0.02, 0.4
UNUSUAL = 2.0
"""In robust standard deviations."""

_BLOCK = 8192


class Misfits(NamedTuple):
    """The m sightings, each an item or a track, that fit someone else better, and unusually so."""

    rows: Ints
    scores: Floats
    rivals: Ints
    """The label of whom each fits best."""


def misfits(adaptation: Adaptation, labels: Ints, sightings: Ints) -> Misfits:
    """Each sighting against the rest of its identity. Both arrays give a number for each item."""
    firsts = np.unique(sightings, return_index=True)[1]
    vectors = unit(_summed(adaptation.vectors, sightings))
    sums, counts = _summed(vectors, labels[firsts]), np.bincount(labels[firsts])
    lengths = np.linalg.norm(sums, axis=1).clip(1e-6)
    judged = np.flatnonzero(counts[labels[firsts]] > 1)
    margins, support, rivals = np.empty(len(judged)), np.empty(len(judged)), np.empty_like(judged)
    for first in range(0, len(judged), _BLOCK):
        block = slice(first, first + _BLOCK)
        own, rows = vectors[judged[block]], firsts[judged[block]]
        neighbours, votes = neighbour_votes(adaptation, adaptation.tracks[rows])
        is_own = labels[neighbours] == labels[rows, None]
        nearest = np.argsort(is_own, axis=1, kind="stable")[:, :RIVALS]
        others = labels[np.take_along_axis(neighbours, nearest, axis=1)]
        cosines = np.vecdot(sums[others], own[:, None]) / lengths[others]
        cosines[others == labels[rows, None]] = 0
        margins[block] = cosines.max(axis=1) - np.vecdot(unit(sums[labels[rows]] - own), own)
        support[block] = np.vecdot(votes, is_own)
        rivals[block] = others[np.arange(len(rows)), cosines.argmax(axis=1)]
    scores = margins / adaptation.deviation - np.log(support + LEAST_SUPPORT) / 2
    if len(scores):
        # How badly a true member can fit depends on the features, so the bar is the session's own.
        usual = np.median(scores)
        spread = max(1.48 * float(np.median(np.abs(scores - usual))), LEAST_SPREAD)
        scores = (scores - usual) / spread - UNUSUAL
    is_bad = (scores > 0) & (margins > 0) & (rivals != labels[firsts[judged]])
    return Misfits(firsts[judged][is_bad], scores[is_bad], rivals[is_bad])


def affinities(adaptation: Adaptation, labels: Ints) -> coo_array:
    """(n, n) by label, symmetric: the share of one identity's votes that go to another, or more."""
    tracks = np.arange(len(adaptation.graph.degrees))
    neighbours, votes = neighbour_votes(adaptation, tracks)
    voters = labels[adaptation.first_rows(tracks)]
    shares = votes / np.bincount(voters)[voters, None].astype(np.float32)
    voters = np.broadcast_to(voters[:, None], neighbours.shape)
    is_across = voters != labels[neighbours]
    ends = voters[is_across], labels[neighbours[is_across]]
    given = csr_array((shares[is_across], ends), shape=(len(labels), len(labels)))
    return given.maximum(given.T).tocoo()


def _summed(vectors: Floats, groups: Ints) -> Floats:
    ones = np.ones(len(groups), dtype=np.float32)
    return csr_array((ones, (groups, np.arange(len(groups))))) @ vectors
