"""How far a session has come, in counts that are cheap enough to take after every click."""

from dataclasses import dataclass

import numpy as np

from reid_desktop.workflow.snapshot import View


@dataclass(frozen=True)
class Summary:
    items: int
    probes: int
    gallery: int
    finished: int
    """The probes that have a match or were finished."""
    verdicts: int
    disagreements: int


def summarise(view: View) -> Summary:
    catalogue, ledger = view.catalogue, view.ledger
    return Summary(
        items=len(catalogue),
        probes=len(catalogue.probes),
        gallery=int(np.count_nonzero(catalogue.in_gallery)),
        finished=int(np.count_nonzero(ledger.has_ended() & catalogue.leads_probe)),
        verdicts=len(ledger.rulings),
        disagreements=len(ledger.disputes),
    )
