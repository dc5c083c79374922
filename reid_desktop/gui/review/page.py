"""All that is shown about a probe, read in one go on the session's thread."""

from dataclasses import dataclass

import numpy as np

from reid_desktop.domain.actions import DIFFERENT, Outcome
from reid_desktop.domain.arrays import Ints
from reid_desktop.domain.verdicts import Verdict
from reid_desktop.gui.review.scope import Scope
from reid_desktop.workflow.review.candidates import Candidate
from reid_desktop.workflow.session import Session


@dataclass(frozen=True)
class Page:
    probe: str
    probe_rows: Ints
    """Of all the probes, in the catalogue."""
    scope: Scope
    names: dict[str, str | None]
    """Of the identities of the probe and the candidates, by key."""
    outcome: Outcome | None
    candidates: list[Candidate]
    total: int
    """How many candidates there are, on this page and beyond."""
    confirmed: list[str]
    verdicts: dict[str, Verdict]
    """By the key of the item that was judged, oldest first."""
    passed_over: int
    likely_missed: list[str]
    is_first: bool
    """Whether nothing has been decided in this session yet."""

    @property
    def dismissed(self) -> int:
        """How many images were looked at and set aside."""
        return self.passed_over + sum(v.kind in DIFFERENT for v in self.verdicts.values())

    def continues(self, earlier: "Page") -> bool:
        """Whether the user can read on, rather than start again from the top."""
        return all(
            getattr(self, name) == getattr(earlier, name)
            for name in ("probe", "scope", "confirmed", "passed_over")
        )

    def risen_since(self, earlier: "Page") -> set[str]:
        """The candidates whose rank a new match has at least halved."""
        if self.probe != earlier.probe or len(self.confirmed) <= len(earlier.confirmed):
            return set()
        left = (c.key for c in earlier.candidates if c.key not in self.verdicts)
        before = {key: rank for rank, key in enumerate(left, 1)}
        ranked = enumerate(self.candidates, 1)
        return {c.key for rank, c in ranked if before.get(c.key, len(before)) >= 2 * rank}


def read_page(session: Session, scope: Scope, top: int) -> Page | None:
    """None if the session has no probe."""
    probe = current_probe(session)
    if probe is None:
        return None
    filters = scope.filters(session, session.item(probe))
    confirmed = [key for key in session.confirmed(probe) if key != probe]
    candidates = session.rank(probe, top, **filters)
    own = {probe, *confirmed}
    return Page(
        probe=probe,
        probe_rows=session.probe_rows(),
        scope=scope,
        names={key: session.name_of(key) for key in (probe, *(c.key for c in candidates))},
        outcome=session.outcome(probe),
        candidates=candidates,
        total=session.count_candidates(probe, **filters),
        confirmed=confirmed,
        verdicts={_judged(v, probe, own): v for v in session.verdicts(about=probe)},
        passed_over=session.count_passed_over(probe),
        likely_missed=session.likely_missed(probe),
        is_first=not session.can_undo,
    )


def current_probe(session: Session) -> str | None:
    probes = session.catalogue.probes
    return session.current_probe or (session.catalogue.key(probes[0]) if len(probes) else None)


def next_open_probe(session: Session, after: str) -> str | None:
    """The search wraps round, so probes that were skipped come up again."""
    catalogue, probes = session.catalogue, session.probe_rows()
    waiting = probes[session.states()[probes] == 0]
    waiting = np.setdiff1d(waiting, [catalogue.row(key) for key in session.confirmed(after)], True)
    if not len(waiting):
        return None
    return catalogue.key(waiting[np.searchsorted(waiting, catalogue.row(after)) % len(waiting)])


def _judged(verdict: Verdict, probe: str, own: set[str]) -> str:
    """The side of a verdict that is further from the probe."""
    is_reversed = verdict.item == probe or verdict.probe not in own
    return verdict.probe if is_reversed else verdict.item
