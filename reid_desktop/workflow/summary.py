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
    """The rows to review, ascending: the catalogue's, and one for each part of a cut track."""
    catalogue, parts = view.catalogue, view.ledger.identities.tracks
    cut = catalogue.tracks.codes[parts < -1]
    if not len(cut):
        return catalogue.probes
    rows = np.flatnonzero(np.isin(catalogue.tracks.codes, cut) & catalogue.is_probe)
    leads = catalogue.leads_probe.copy()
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
