"""How far a session has come, in counts that are cheap enough to take after every click."""

from dataclasses import dataclass

import numpy as np

from reid_desktop.domain.arrays import Ints
from reid_desktop.workflow.workspace import View


@dataclass(frozen=True)
class Summary:
    items: int
    probes: int
    gallery: int
    finished: int
    """The probes that have a match or were finished."""
    searches: int
    """The probes that are not in the gallery too, such as a still of a wanted person."""
    finished_searches: int
    verdicts: int
    disagreements: int


def probe_rows(view: View) -> Ints:
    """The rows to review, ascending: one for each item, track, part of one, or encounter."""
    catalogue, identities = view.catalogue, view.ledger.identities
    parts = identities.tracks
    regrouped = (parts < -1) | identities.in_encounter
    if not regrouped.any():
        return catalogue.probes
    cut = catalogue.tracks.codes[regrouped]
    regrouped |= np.isin(catalogue.tracks.codes, cut[cut >= 0])
    rows = np.flatnonzero(regrouped & catalogue.is_probe)
    rows = rows[np.argsort(np.isin(rows, list(view.ledger.junk)), kind="stable")]
    leads = catalogue.leads_probe & ~regrouped
    leads[rows[np.unique(parts[rows], return_index=True)[1]]] = True
    return np.flatnonzero(leads)


def summarise(view: View) -> Summary:
    catalogue, ledger, probes = view.catalogue, view.ledger, probe_rows(view)
    ended, is_search = ledger.has_ended()[probes], ~catalogue.in_gallery[probes]
    return Summary(
        items=len(catalogue),
        probes=len(probes),
        gallery=int(np.count_nonzero(catalogue.in_gallery)),
        finished=int(np.count_nonzero(ended)),
        searches=int(np.count_nonzero(is_search)),
        finished_searches=int(np.count_nonzero(ended & is_search)),
        verdicts=len(ledger.rulings),
        disagreements=len(ledger.disputes),
    )
