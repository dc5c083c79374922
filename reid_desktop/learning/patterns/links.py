"""The links that matching found between photos, and what a link of each strength is worth."""

from typing import NamedTuple, Self

import numpy as np

from reid_desktop.domain.arrays import Floats, Ints, Mask

NEAR_MISSES = slice(2, 12)
"""Ranks among a photo's matches with other identities. The very best may be the same bush."""
STRENGTHS = np.array([-0.8, -0.3, 0.2, 0.6, 1.0, 1.5, 3.0])
"""At which the odds are tabulated. The first also stands for no link at all."""
USUAL_ODDS = np.array([-0.3, 0.3, 1.5, 3.7, 5.0, 5.5, 6.0])
"""Log odds at those strengths, between those of a clear pattern and of a plain coat."""
USUAL_PAIRS = 30
"""The usual odds count as much as this many pairs of a catalogue's own."""
LEAST_RISE = 0.1
"""From one strength to the next, so that a stronger link always ranks higher."""
_LEAST_SCORE = 0.05


class Shortlists(NamedTuple):
    """For each of n photos, those that it was matched with."""

    rows: Ints
    """(n, k), filled up with -1."""
    scores: Floats

    @classmethod
    def blank(cls, size: int, length: int) -> Self:
        return cls(np.full((size, length), -1, np.int32), np.zeros((size, length), np.float32))


class Links(NamedTuple):
    """A symmetric graph, as compressed sparse rows."""

    starts: Ints
    rows: Ints
    strengths: Floats
    """The log of a match's score over that of both photos' near misses. So a photo that matches
    everything a little, for its pose or its blur, gains nothing by it."""

    def of(self, row: int) -> tuple[Ints, Floats]:
        span = slice(*self.starts[row : row + 2]) if row + 1 < len(self.starts) else slice(0)
        return self.rows[span], self.strengths[span]

    @property
    def owners(self) -> Ints:
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))


def link(shortlists: Shortlists, labels: Ints, is_known: Mask) -> Links:
    """Near misses are those with known animals, if it has some: the rest may well be hits."""
    from scipy.sparse import csr_array

    rows, scores = shortlists
    found, size = rows >= 0, len(rows)
    graph = csr_array((scores[found], (np.nonzero(found)[0], rows[found])), (size, size))
    graph = graph.maximum(graph.T).tocsr()
    raw = Links(graph.indptr, graph.indices, np.log(graph.data + _LEAST_SCORE))
    typical = np.full(size, np.nan, np.float32)
    for row in range(size):
        others, logs = raw.of(row)
        is_miss = labels[others] != labels[row]
        if np.count_nonzero(is_miss & is_known[others]) > NEAR_MISSES.start:
            is_miss &= is_known[others]
        if len(misses := -np.sort(-logs[is_miss])):
            typical[row] = misses[min(NEAR_MISSES.start, len(misses) - 1) : NEAR_MISSES.stop].mean()
    has_none = np.isnan(typical)
    typical[has_none] = 0 if has_none.all() else np.median(typical[~has_none])
    return raw._replace(strengths=raw.strengths - (typical[raw.owners] + typical[raw.rows]) / 2)


def fit_odds(links: Links, is_named: Mask, labels: Ints, occasions: Ints, sides: Ints) -> Floats:
    """At each of `STRENGTHS`, the log of how much more often one animal's best link with a photo
    is that strong than another's. Named photos of one side on different occasions tell."""
    first, second = links.owners, links.rows
    counts = is_named[first] & is_named[second] & (sides[first] == sides[second])
    counts &= occasions[first] != occasions[second]
    first, second, strengths = first[counts], second[counts], links.strengths[counts]
    strongest_first = np.argsort(-strengths)
    pairs = first.astype(np.int64) * len(labels) + labels[second]
    best = strongest_first[np.unique(pairs[strongest_first], return_index=True)[1]]
    places = np.digitize(strengths[best], (STRENGTHS[1:] + STRENGTHS[:-1]) / 2)
    is_true = labels[first[best]] == labels[second[best]]
    true, false = (np.bincount(places[m], minlength=len(STRENGTHS)) for m in (is_true, ~is_true))

    # Whoever has no link with a photo has the weakest.
    for side in np.unique(sides[is_named]).tolist():
        rows = np.flatnonzero(is_named & (sides == side))
        sightings = np.unique([labels[rows], occasions[rows]], axis=1)
        animals, seen = np.unique(sightings[0], return_counts=True)
        true[0] += np.isin(labels[rows], animals[seen > 1]).sum()
        false[0] += len(rows) * (len(animals) - 1)
    true[0] -= is_true.sum()
    false[0] -= (~is_true).sum()

    usual_false = np.exp(-USUAL_ODDS) / np.exp(-USUAL_ODDS).sum()
    chance = (false + USUAL_PAIRS * usual_false) / (false.sum() + USUAL_PAIRS)
    shares = (true + USUAL_PAIRS * chance * np.exp(USUAL_ODDS)) / (true.sum() + USUAL_PAIRS)
    rise = LEAST_RISE * np.arange(len(STRENGTHS))
    odds: Floats = np.maximum.accumulate(np.log(shares / chance) - rise) + rise
    return odds
