"""The images that fit their identity badly."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from reid_desktop.learning.evidence.adaptation import own_tracks
from reid_desktop.workflow.workspace import View


class Doubt(NamedTuple):
    key: str
    track: list[str]
    """The keys of its track, which stands or falls with it, or else its own."""
    home: str
    """Another item of its identity."""
    better: str | None
    """An item of an identity that it fits better, and was not judged different from."""
    score: float
    """Higher is worse. It orders doubts and is no probability."""


def doubts(view: View) -> list[Doubt]:
    """Worst first, across all identities."""
    from reid_desktop.learning.groups.fit import misfits  # SciPy is slow to import.

    ledger, identities, catalogue = view.ledger, view.ledger.identities, view.catalogue
    if not identities.grouped.any():
        return []
    found = misfits(view.scorer().adaptation, identities.labels, own_tracks(identities.tracks))
    named, order, every = ledger.names.named(), np.argsort(-found.scores, kind="stable"), []
    for row, score, rival in zip(*(column[order].tolist() for column in found), strict=True):
        track = identities.track_of(row)
        home = int(np.setdiff1d(identities.members(row), track)[0])
        is_possible = (
            named[rival] and rival not in identities.labels[ledger.judged_different(track)]
        )
        better = catalogue.key(rival) if is_possible else None
        every.append(
            Doubt(catalogue.key(row), catalogue.keys(track), catalogue.key(home), better, score)
        )
    return list(still_open(view, every))


def still_open(view: View, found: Iterable[Doubt]) -> Iterator[Doubt]:
    """Those that have not been checked, called junk, erased or taken out of their identity."""
    ledger = view.ledger
    for doubt in found:
        row, home = view.catalogue.find(doubt.key), view.catalogue.find(doubt.home)
        if row is None or home is None or row in ledger.checked or row in ledger.junk:
            continue
        if ledger.identities.same(row, home):
            yield doubt
