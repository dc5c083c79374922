"""Automatic mode: proposing matches for all the open probes."""

import numpy as np

from reid_desktop.domain.arrays import Ints
from reid_desktop.domain.ensemble import Proposal
from reid_desktop.domain.progress import Progress
from reid_desktop.learning.ranking import best_of_each
from reid_desktop.workflow.review.candidates import query_of, undecided
from reid_desktop.workflow.summary import probe_rows
from reid_desktop.workflow.workspace import View

CANDIDATES = 5
"""Proposed for each probe."""


def propose(view: View, progress: Progress) -> list[list[Proposal]]:
    """The best candidates of each open probe that has any; the surest probe first."""
    probes, key, found = _open_probes(view).tolist(), view.catalogue.key, []
    scorer, labels, searchable = view.scorer(), view.ledger.identities.labels, view.searchable()
    for done, probe in enumerate(probes):
        progress("Matching the open probes", done, len(probes))
        rank = scorer.search(query_of(view, probe, heeds_passing=False)).among_neighbours
        rows, scores = best_of_each(
            rank, labels, undecided(view, probe, None, searchable), CANDIDATES
        )
        best = enumerate(zip(rows.tolist(), scores.tolist(), strict=True), start=1)
        found.append([Proposal(key(probe), key(row), at, score) for at, (row, score) in best])
    return sorted(filter(None, found), key=lambda proposals: -proposals[0].score)


def _open_probes(view: View) -> Ints:
    """One for each identity that no decision has settled."""
    probes = probe_rows(view)
    probes = probes[~view.ledger.has_ended()[probes]]
    return probes[np.sort(np.unique(view.ledger.identities.labels[probes], return_index=True)[1])]
