"""Grouping photos into encounters, and what the side of an animal means for review."""

from itertools import combinations

import numpy as np

from reid_desktop.domain.actions import Finish, Gather
from reid_desktop.domain.arrays import Ints, Mask
from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.verdicts import Contradiction
from reid_desktop.workflow.review.judging import contradiction
from reid_desktop.workflow.workspace import Draft, View


def gather(draft: Draft, rows: Ints) -> None:
    """Make one encounter of these photos and of those that share one with them."""
    view, ledger = draft.workspace, draft.workspace.ledger
    rows = np.unique(rows)
    if len(rows) < 2:
        raise ReidError("An encounter is made of two photos or more.")
    if conflict := objection_to_gathering(view, rows):
        raise conflict
    draft.do(Gather(int(rows[0]), tuple(rows[1:].tolist())))
    # It has one outcome. Junk is said of a photo, and the rest of the animal.
    photos = [r for r in ledger.identities.track_of(rows[0]).tolist() if r not in ledger.junk]
    ended = (ledger.finishes[row] for row in photos if row in ledger.finishes)
    if finish := next((finish for finish in ended if finish.outcome), None):
        for row in photos:
            draft.do(Finish(row, finish.outcome, finish.looked_at))


def objection_to_gathering(view: View, rows: Ints) -> Contradiction | None:
    names, identities = view.ledger.names, view.ledger.identities
    firsts = rows[np.unique(identities.labels[rows], return_index=True)[1]].tolist()
    if len(named := [names.of(row) for row in firsts if names.is_own(row)]) > 1:
        return Contradiction(
            f"An encounter shows one animal, but these are {named[0]!r} and {named[1]!r}."
        )
    conflicts = (contradiction(view, *pair, "match") for pair in combinations(firsts, 2))
    return next(filter(None, conflicts), None)


def keep_to_side(view: View, probe: int, allowed: Mask) -> None:
    """Of each identity that has photos of the probe's side, leave only those allowed."""
    sides, labels = view.catalogue.sides, view.ledger.identities.labels
    if sides[probe]:
        fits = sides == sides[probe]
        has_one = np.zeros_like(allowed)
        has_one[labels[allowed & fits]] = True
        allowed &= fits | ~has_one[labels]
