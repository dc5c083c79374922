"""Grouping photos into encounters, and what the side of an animal means for review."""

from itertools import combinations

import numpy as np

from reid_desktop.domain.actions import Finish, Gather
from reid_desktop.domain.arrays import Ints, Mask
from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.verdicts import Contradiction
from reid_desktop.domain.wording import counted
from reid_desktop.workflow.review.frames import beside
from reid_desktop.workflow.review.judging import contradiction
from reid_desktop.workflow.workspace import Draft, View, Workspace


def gather(draft: Draft, rows: Ints) -> None:
    """Make one encounter of these photos and of those that share one with them."""
    rows = np.unique(rows)
    if len(rows) < 2:
        raise ReidError("An encounter is made of two photos or more.")
    if conflict := objection_to_gathering(draft.workspace, rows):
        raise conflict
    gather_unchecked(draft, rows)


def gather_unchecked(draft: Draft, rows: Ints) -> None:
    ledger = draft.workspace.ledger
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


def gather_by_time(workspace: Workspace, rows: Ints, gap_minutes: float) -> str:
    """One step. Returns a note for the user."""
    if runs := _runs_in_time(workspace, rows, 60 * gap_minutes):
        with workspace.step() as draft:
            for first, *others in (run.tolist() for run in runs):
                draft.do(Gather(first, tuple(others)))
    photos = counted(sum(map(len, runs)), "photo")
    return f"Grouped by their times: {photos} into {counted(len(runs), 'encounter')}."


def _runs_in_time(view: View, rows: Ints, gap_seconds: float) -> list[Ints]:
    """Runs of two or more photos from one camera, with no pause longer than the gap.

    A photo stays out if that would be a guess: it has only a date, or shows several animals.
    """
    catalogue, identities = view.catalogue, view.ledger.identities

    def is_clear(row: int) -> bool:
        time = catalogue.item(row).time
        has_clock = time is not None and time.time() != time.time().min
        return has_clock and identities.tracks[row] == -1 and not len(beside(view, np.array([row])))

    rows = np.array(list(filter(is_clear, rows.tolist())), np.int64)
    kinds = np.array([catalogue.cameras.codes, identities.imported, catalogue.roles])[:, rows]
    order = np.lexsort([catalogue.times[rows], *kinds])
    rows, kinds = rows[order], kinds[:, order]
    breaks = (np.diff(catalogue.times[rows]) > gap_seconds) | np.diff(kinds).any(axis=0)
    return [run for run in np.split(rows, np.flatnonzero(breaks) + 1) if len(run) > 1]


def keep_to_side(view: View, probe: int, allowed: Mask) -> None:
    """Of each identity that has photos of the probe's side, leave only those allowed."""
    sides, labels = view.catalogue.sides, view.ledger.identities.labels
    if sides[probe]:
        fits = sides == sides[probe]
        has_one = np.zeros_like(allowed)
        has_one[labels[allowed & fits]] = True
        allowed &= fits | ~has_one[labels]
