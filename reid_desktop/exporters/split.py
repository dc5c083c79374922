"""Choosing the identities to test on, so that nobody is likely to be on both sides."""

from collections.abc import Iterable, Sequence
from random import Random

from scipy.cluster.hierarchy import DisjointSet

Pair = tuple[int, int]

SHORTFALL = 0.25


def choose_tested(
    eligible: Sequence[bool], share: float, likely: Iterable[Pair], possible: Iterable[Pair]
) -> set[int]:
    """Identities are places in `eligible`, which says who could be queried.

    The pairs, closest first, are kept together for as long as the share can still be met. An
    identity that is not eligible would be a distractor that may be a true match, so its group is
    tested only as a last resort.
    """
    wanted = max(1, round(share * sum(eligible)))
    smaller_side = min(wanted, sum(eligible) - wanted) or wanted
    kin, weights = DisjointSet(range(len(eligible))), list(map(int, eligible))
    # Merely possible pairs leave the groups smaller, so that there are enough to draw from.
    for pairs, most in (likely, smaller_side), (possible, max(smaller_side // 2, 1)):
        for first, second in pairs:
            joined = weights[kin[first]] + weights[kin[second]]
            if joined <= most and kin.merge(first, second):
                weights[kin[first]] = joined
    groups = [group for group in kin.subsets() if weights[kin[min(group)]]]
    Random(0).shuffle(groups)
    tested: set[int] = set()
    missing = wanted
    for is_whole in True, False:
        for group in groups:
            weight = weights[kin[min(group)]]
            if (weight == len(group)) == is_whole and weight <= missing:
                tested |= group
                missing -= weight
        if missing <= SHORTFALL * wanted:
            break
    return tested
