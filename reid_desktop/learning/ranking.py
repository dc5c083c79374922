"""From scores to a page: one candidate an identity, best first."""

from collections.abc import Callable

import numpy as np

from reid_desktop.domain.arrays import Floats, Ints, Mask

MAX_ANCHORS = 12
TINY = 1e-12

Ranker = Callable[[Mask, int], tuple[Ints, Floats]]
"""Given the rows allowed and a count: at least the best `count` rows, and their final scores."""


def choose_anchors(members: Ints, most: int = MAX_ANCHORS) -> Ints:
    """The first of these rows, then all the others or a sample of them that stays put."""
    if len(members) <= most:
        return members
    others = members[1:].astype(np.int64)
    return np.concatenate(
        [members[:1], others[np.argsort(others * 2654435761 % 2**32)[: most - 1]]]
    )


def top_rows(scores: Floats, allowed: Mask, count: int) -> Ints:
    """The best `count` allowed rows by (n,) scores, and any that tie with the last."""
    # An even sample gives a score that enough rows reach, which spares sorting them all.
    stride = 1 + len(scores) // (64 * count)
    sample = scores[::stride][allowed[::stride]]
    floor = np.partition(sample, -count)[-count] if len(sample) > count else -np.inf
    rows = np.flatnonzero((scores >= floor) & allowed)
    if len(rows) > count:
        kept = scores[rows]
        rows = rows[kept >= np.partition(kept, -count)[-count]]
    return rows


def best_of_each(
    ranker: Ranker, labels: Ints | None, allowed: Mask, top: int
) -> tuple[Ints, Floats]:
    """The best row of each of the `top` best identities, with scores. Ties keep import order."""
    available = int(np.count_nonzero(allowed))
    count = min(top + 8, available)
    if not top or not count:
        return np.empty(0, dtype=np.int64), np.empty(0)
    while True:
        rows, scores = ranker(allowed, count)
        order = np.lexsort((rows, -scores))[:count]
        identities = rows[order] if labels is None else labels[rows[order]]
        firsts = np.sort(np.unique(identities, return_index=True)[1])
        if len(firsts) >= top or count == available:
            chosen = order[firsts[:top]]
            return rows[chosen], scores[chosen]
        count = min(available, 3 * count * top // (2 * max(len(firsts), 1)))
