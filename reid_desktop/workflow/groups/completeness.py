"""What is left to do: unassigned items, likely duplicates, and images that fit badly."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from reid_desktop.domain.arrays import Ints, Mask
from reid_desktop.domain.progress import Progress, silent
from reid_desktop.domain.wording import counted
from reid_desktop.learning.evidence.weights import likelihood
from reid_desktop.workflow.groups.doubts import doubts
from reid_desktop.workflow.groups.questions import Asker, Weighed
from reid_desktop.workflow.review.profiles import Identity, described
from reid_desktop.workflow.workspace import View

if TYPE_CHECKING:
    from scipy.sparse import coo_array

DRY_RUN = 50
"""So many identities in a row without a find end a search that began with the most promising."""
LIKELY = 0.2
MOST_DUPLICATES = 500
LEAST_SHARE, TOLD_APART = 0.02, 0.2
"""Of an identity's votes. Two that a person compared or named count less, but people err."""


@dataclass(frozen=True)
class Completeness:
    unassigned: int
    """The probes that are in no identity, and are not junk."""
    likely_duplicates: int
    """Pairs of identities, counted up to `MOST_DUPLICATES`."""
    doubtful: int

    @property
    def phrases(self) -> tuple[str, str, str]:
        at_least = "at least " * (self.likely_duplicates == MOST_DUPLICATES)
        return (
            counted(self.unassigned, "unassigned item"),
            at_least + counted(self.likely_duplicates, "likely duplicate"),
            counted(self.doubtful, "doubtful image"),
        )

    @property
    def summary(self) -> str:
        return "Left to do: {}, {} and {}.".format(*self.phrases)


class Suggestion(NamedTuple):
    first: Identity
    second: Identity
    score: float
    """Higher is likelier. It orders suggestions and is no probability."""


def completeness(view: View, progress: Progress = silent) -> Completeness:
    if not len(view.catalogue):
        return Completeness(0, 0, 0)
    return Completeness(
        int(np.count_nonzero(unassigned(view))),
        len(duplicate_pairs(view, progress)),
        len(doubts(view)),
    )


def unassigned(view: View) -> Mask:
    found: Mask = view.catalogue.is_probe & ~view.ledger.names.named()
    found[list(view.ledger.junk)] = False
    return found


def duplicates(view: View, progress: Progress = silent) -> Iterator[tuple[Asker, Weighed]]:
    """The identities that are likely to be one with another. Decisions may be added meanwhile."""
    dry = 0
    rows = by_affinity(view, view.ledger.names.named(), among_them=True).tolist()
    for done, row in enumerate(rows):
        progress("Looking for duplicates", done, len(rows))
        asker = Asker(view, view.ledger.names.named())
        if (likelihood((weighed := asker.weigh(row)).scores) >= LIKELY).any():
            yield asker, weighed
            dry = 0
        elif (dry := dry + 1) == DRY_RUN:
            return


def duplicate_pairs(view: View, progress: Progress = silent) -> list[tuple[int, int]]:
    """By their labels."""
    labels, pairs = view.ledger.identities.labels, dict[tuple[int, int], None]()
    for _, weighed in duplicates(view, progress):
        own = int(labels[weighed.about])
        for other in labels[weighed.rows[likelihood(weighed.scores) >= LIKELY]].tolist():
            pairs[min(own, other), max(own, other)] = None
        if len(pairs) >= MOST_DUPLICATES:
            break
    return list(islice(pairs, MOST_DUPLICATES))


def suggestions(view: View, top: int) -> list[Suggestion]:
    """Identities, each with the likeliest other that no verdict or frame rules out."""
    if not (named := view.ledger.names.named()).any():
        return []
    asker, pairs = Asker(view, named), dict[tuple[int, ...], float]()
    for row in by_affinity(view, named, among_them=True)[: 2 * top + DRY_RUN].tolist():
        if len((weighed := asker.weigh(row, even_passed_over=True)).rows):
            pair = tuple(sorted(view.ledger.identities.labels[[row, weighed.rows[0]]].tolist()))
            pairs[pair] = max(pairs.get(pair, -np.inf), float(weighed.scores[0]))
    everyone = {int(rows[0]): (name, rows) for name, rows in view.ledger.names.all().items()}
    return [
        Suggestion(described(view, *everyone[a]), described(view, *everyone[b]), pairs[a, b])
        for a, b in sorted(pairs, key=pairs.__getitem__, reverse=True)[:top]
    ]


def by_affinity(view: View, wanted: Mask, *, among_them: bool = False) -> Ints:
    """A row of each of these identities: first those that border on one not yet compared."""
    labels, rows = view.ledger.identities.labels, one_of_each(view, wanted)
    if not len(rows):
        return rows
    pairs, was_compared = _borders(view)
    is_open = ~was_compared & np.isin(pairs.col, labels[rows]) if among_them else ~was_compared
    closest = np.zeros(len(labels), np.float32)
    np.maximum.at(closest, pairs.row[is_open], pairs.data[is_open])
    return rows[np.argsort(-closest[labels[rows]], kind="stable")]


def one_of_each(view: View, wanted: Mask) -> Ints:
    """Of each identity, its first wanted row that is searched, and is not junk."""
    rows = np.setdiff1d(
        np.flatnonzero(wanted & view.catalogue.searched), list(view.ledger.junk), assume_unique=True
    )
    return rows[np.unique(view.ledger.identities.labels[rows], return_index=True)[1]]


def possibly_one(view: View) -> list[tuple[int, int]]:
    """The labels of identities that border on each other at all, the closest first."""
    pairs, was_compared = _borders(view)
    names, labels = view.ledger.names, view.ledger.identities.labels
    named = names.named()
    is_chosen = np.zeros_like(named)
    is_chosen[[label for label in np.unique(labels[named]).tolist() if names.chosen(label)]] = True
    is_told_apart = was_compared | (is_chosen[pairs.row] & is_chosen[pairs.col])
    shares = pairs.data * np.where(is_told_apart, TOLD_APART, 1)
    kept = (pairs.row < pairs.col) & named[pairs.row] & named[pairs.col] & (shares >= LEAST_SHARE)
    places = np.flatnonzero(kept)[np.argsort(-shares[kept], kind="stable")]
    return list(zip(pairs.row[places].tolist(), pairs.col[places].tolist(), strict=True))


def _borders(view: View) -> tuple["coo_array", Mask]:
    """The affinities of identities, and whether a person has compared each pair."""
    from reid_desktop.learning.groups.fit import affinities  # SciPy is slow to import.

    labels = view.ledger.identities.labels
    pairs = affinities(view.scorer().adaptation, labels)
    compared = labels[view.ledger.compared_pairs()].astype(np.int64) @ [len(labels), 1]
    return pairs, np.isin(pairs.row.astype(np.int64) * len(labels) + pairs.col, compared)
