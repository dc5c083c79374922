"""Which items an ensemble is trained and tested on: a bounded number, whatever the session."""

from typing import NamedTuple

import numpy as np

from reid_desktop.domain.arrays import Floats, Ints, Mask
from reid_desktop.domain.progress import Progress

MAX_IDENTITIES = 4000
ITEMS_PER_IDENTITY = 24
TESTED_IDENTITIES, TESTED_ITEMS = 600, 4500
BYSTANDERS = 4000

_BLOCK = 8192


class TrainingSet(NamedTuple):
    """m items of a session."""

    rows: Ints
    people: Ints
    """The identities, numbered from 0 in random order; -1 for an item that is in none."""
    occasions: Ints
    """Items of one identity and one occasion are too alike to count as a match."""
    cameras: Ints
    tracks: Ints
    tested: Mask
    """The items of the trial gallery."""

    def take(self, places: Ints) -> "TrainingSet":
        return TrainingSet._make(column[places] for column in self)


def occasions_of(labels: Ints, cameras: Ints, tracks: Ints) -> Ints:
    """(n,) codes below 2n: the camera if an item's identity has several, or else its track."""
    by_camera = (cameras >= 0) & (_variety(labels, cameras)[labels] > 1)
    return np.where(by_camera, cameras, len(labels) + tracks)


def confirmed_labels(labels: Ints, occasions: Ints) -> Ints:
    """The identities seen on two occasions or more. A track by itself confirms nothing."""
    return np.flatnonzero(_variety(labels, occasions) > 1)


def gather(
    labels: Ints, cameras: Ints, tracks: Ints, vectors: Floats, progress: Progress
) -> TrainingSet:
    """A sample of each confirmed identity, and the other items most like those tested."""
    random, occasions = np.random.default_rng(0), occasions_of(labels, cameras, tracks)
    chosen = random.permutation(confirmed_labels(labels, occasions))[:MAX_IDENTITIES]
    numbers = np.full(len(labels), -1)
    numbers[chosen] = np.arange(len(chosen))
    people = numbers[labels]
    rows = random.permutation(np.flatnonzero(people >= 0))
    # Occasions take turns, so that one long track does not crowd out the rest.
    turns = _turns(people[rows] * 2 * len(labels) + occasions[rows])
    rows = rows[np.lexsort((turns, people[rows]))]
    rows = rows[_turns(people[rows]) < ITEMS_PER_IDENTITY]
    limit = people[rows[TESTED_ITEMS]] if len(rows) > TESTED_ITEMS else len(chosen)
    tested = people[rows] < min(limit, TESTED_IDENTITIES)
    firsts = rows[tested & (_turns(people[rows]) == 0)]
    others = _most_like(vectors[firsts], vectors, people < 0, progress)
    rows, tested = np.r_[rows, others], np.r_[tested, np.ones(len(others), dtype=bool)]
    return TrainingSet(rows, people[rows], occasions[rows], cameras[rows], tracks[rows], tested)


def _most_like(examples: Floats, vectors: Floats, allowed: Mask, progress: Progress) -> Ints:
    """Unconfirmed items are never counted right or wrong, but they are everyone's neighbours."""
    likeness = np.empty(len(vectors), dtype=np.float32)
    for first in range(0, len(vectors), _BLOCK):
        progress("Choosing the trial gallery", first, len(vectors))
        block = slice(first, first + _BLOCK)
        likeness[block] = (examples @ vectors[block].T).max(axis=0)
    rows = np.flatnonzero(allowed)
    return rows[np.argsort(-likeness[rows], kind="stable")[:BYSTANDERS]]


def _variety(labels: Ints, codes: Ints) -> Ints:
    """(n,) how many different codes, other than -1, each label has."""
    span = int(codes.max(initial=0)) + 1
    pairs = np.unique((labels.astype(np.int64) * span + codes)[codes >= 0])
    return np.bincount(pairs // span, minlength=len(labels))


def _turns(groups: Ints) -> Ints:
    """(m,) how many earlier entries are in the same group."""
    order = np.argsort(groups, kind="stable")
    turns = np.empty(len(groups), dtype=np.int64)
    turns[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return turns
