"""When to stop looking."""

import numpy as np

from reid_desktop.domain.arrays import Floats
from reid_desktop.learning.evidence.weights import likelihood

SCREEN = 25
WORTH_A_SCREEN = 0.5
"""The number of matches that a screen must promise."""


def divider(scores: Floats, *, is_whole: bool) -> int | None:
    """The first place in a ranking from which a further screen is unlikely to hold a match.

    None if that lies beyond these scores. Only a screen is summed, since the weights were fitted
    to top tiles, and overrate the long tail.
    """
    ahead = np.r_[0, np.cumsum(likelihood(scores))]
    if is_whole:
        ahead = np.r_[ahead, np.full(SCREEN, ahead[-1])]
    places = np.flatnonzero(ahead[SCREEN:] - ahead[:-SCREEN] < WORTH_A_SCREEN)
    return int(places[0]) if len(places) else None
