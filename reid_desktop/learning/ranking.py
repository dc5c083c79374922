"""From scores to a page: one candidate an identity, best first."""

from collections.abc import Callable, Sequence

import numpy as np

from reid_desktop.domain.arrays import Floats, Ints, Mask

MAX_ANCHORS = 24
TINY = 1e-12

Ranker = Callable[[Mask, int], tuple[Ints, Floats]]
"""Given the rows allowed and a count: at least the best `count` rows, and their final scores."""


def choose_anchors(probe: int, members: Ints) -> Ints:
    """The probe, then the confirmed items to search with: all, or a sample that stays put."""
    others = members[members != probe].astype(np.int64)
    if len(others) >= MAX_ANCHORS:
        others = others[np.argsort(others * 2654435761 % 2**32)[: MAX_ANCHORS - 1]]
    return np.concatenate([[probe], others])


def blend(products: Sequence[Floats], gram: Floats, norms: Floats) -> Floats:
    """(m,) scores: half the cosine under M to the anchors' mean, half the best single cosine.

    `products` has aᵀMg for each of k anchors, `gram` is their (k, k) aᵀMa, `norms` is gᵀMg.
    """
    weights = 1 / np.sqrt(np.maximum(gram.diagonal(), TINY))
    best = products[0] * float(weights[0])
    if len(products) > 1:
        total = best.copy()
        for product, weight in zip(products[1:], weights[1:].tolist(), strict=True):
            single = product * weight
            total += single
            np.maximum(best, single, out=best)
        best = (best + total / max(float(weights @ gram @ weights), TINY) ** 0.5) / 2
    best /= np.sqrt(np.maximum(norms, TINY))
    return best


def exact_scores(matrix: Floats, anchors: Floats, items: Floats) -> Floats:
    """(m,) scores of (m, d) items for (k, d) anchors by the dense formula, in float64."""
    anchors, items = anchors.astype(np.float64), items.astype(np.float64)
    pulled = items @ matrix
    norms = np.einsum("ij,ij->i", pulled, items)
    scores = blend(list(anchors @ pulled.T), anchors @ matrix @ anchors.T, norms)
    # The last bits depend on an item's place in the product, and must not order equal items.
    return scores.round(10)


def top_rows(scores: Floats, allowed: Mask, count: int, slack: float = 0.0) -> Ints:
    """The best `count` allowed rows by (n,) scores, and those within `slack` of the last."""
    # An even sample gives a score that enough rows reach, which spares sorting them all.
    stride = 1 + len(scores) // (64 * count)
    sample = scores[::stride][allowed[::stride]]
    floor = np.partition(sample, -count)[-count] - slack if len(sample) > count else -np.inf
    rows = np.flatnonzero((scores >= floor) & allowed)
    if len(rows) > count:
        kept = scores[rows]
        rows = rows[kept >= np.partition(kept, -count)[-count] - slack]
    return rows


def best_of_each(ranker: Ranker, labels: Ints, allowed: Mask, top: int) -> tuple[Ints, Floats]:
    """The best row of each of the `top` best identities, with scores. Ties keep import order."""
    available = int(np.count_nonzero(allowed))
    count = min(top + 8, available)
    if not top or not count:
        return np.empty(0, dtype=np.int64), np.empty(0)
    while True:
        rows, scores = ranker(allowed, count)
        order = np.lexsort((rows, -scores))[:count]
        firsts = np.sort(np.unique(labels[rows[order]], return_index=True)[1])
        if len(firsts) >= top or count == available:
            chosen = order[firsts[:top]]
            return rows[chosen], scores[chosen]
        count = min(available, 3 * count * top // (2 * max(len(firsts), 1)))
