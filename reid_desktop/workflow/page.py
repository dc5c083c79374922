"""Review a page at a time: all that is shown about a probe, and which probe comes next."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import chain
from typing import Any, Protocol

import numpy as np

from reid_desktop.domain.actions import DIFFERENT, Outcome
from reid_desktop.domain.arrays import Ints
from reid_desktop.domain.items import Item
from reid_desktop.domain.verdicts import Verdict
from reid_desktop.workflow.review.candidates import (
    Candidate,
    Filters,
    count_candidates,
    likely_missed,
)
from reid_desktop.workflow.review.history import match_ranks
from reid_desktop.workflow.session import Session
from reid_desktop.workflow.summary import probe_rows

Bound = datetime | timedelta | None
"""A time, a distance from the probe's time, or no limit."""


class ItemReader(Protocol):
    """What painting needs of the items. It never changes, so any thread may read it."""

    def __len__(self) -> int: ...
    def find(self, key: str) -> int | None: ...
    def item(self, row: int) -> Item: ...
    def thumbnail(self, row: int) -> bytes: ...
    def time_range(self) -> tuple[datetime, datetime] | None: ...


@dataclass(frozen=True)
class Period:
    name: str
    since: Bound = None
    until: Bound = None


ANY_TIME = Period("Any time")


@dataclass(frozen=True)
class Scope:
    """The cameras and times to search, which may depend on the probe."""

    cameras: frozenset[str] = frozenset()
    """Empty for all of them."""
    elsewhere: bool = False
    """Whether to search every camera but the probe's."""
    period: Period = ANY_TIME

    def filters(self, session: Session, probe: Item) -> dict[str, Any]:
        """As `Session.rank` takes them. What the probe has no value for does not filter."""
        cameras = self.cameras or None
        if self.elsewhere and probe.camera is not None:
            cameras = frozenset(session.cameras()) - {probe.camera}
        since, until = (_time(bound, probe) for bound in (self.period.since, self.period.until))
        return {"cameras": cameras, "since": since, "until": until}


def _time(bound: Bound, probe: Item) -> datetime | None:
    if isinstance(bound, timedelta):
        return probe.time + bound if probe.time else None
    return bound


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

    def position(self, place: int) -> int:
        """The rank to log for the candidate at this place, after all that were set aside."""
        return self._set_aside() + place + 1

    def looked_at(self, shown: Collection[str]) -> int:
        """How many images the search has cost, with those that are shown and not yet set aside."""
        return self._set_aside() + len(shown)

    def _set_aside(self) -> int:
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
    workspace = session.workspace
    row = workspace.catalogue.row(probe)
    filters = scope.filters(session, session.item(probe))
    confirmed = [key for key in session.confirmed(probe) if key != probe]
    candidates = session.rank(probe, top, **filters)
    own = {probe, *confirmed}
    return Page(
        probe=probe,
        probe_rows=probe_rows(workspace),
        scope=scope,
        names={key: session.name_of(key) for key in (probe, *(c.key for c in candidates))},
        outcome=session.outcome(probe),
        candidates=candidates,
        total=count_candidates(workspace, row, Filters(**filters)),
        confirmed=confirmed,
        verdicts={_judged(v, probe, own): v for v in session.verdicts(about=probe)},
        passed_over=len(np.unique(workspace.ledger.passed_over(row))),
        likely_missed=workspace.catalogue.keys(likely_missed(workspace, row)),
        is_first=not workspace.log.done,
    )


def read_progress(session: Session) -> tuple[Ints, list[int]]:
    """Each row's outcome as its place in `STATES`, and the ranks at which matches were found."""
    ledger = session.workspace.ledger
    return ledger.states(), match_ranks(ledger)


def current_probe(session: Session) -> str | None:
    catalogue = session.workspace.catalogue
    return session.current_probe or next(iter(catalogue.keys(catalogue.probes[:1])), None)


def move_to(session: Session, probe: str) -> str | None:
    """Make this the current probe. Returns the one that was left, if any."""
    left, session.current_probe = current_probe(session), probe
    return None if left == probe else left


def move_on(session: Session, after: str) -> str | None:
    """Move to the next open probe, if there is one. Returns the one that was left."""
    following = _next_open_probe(session, after)
    return move_to(session, following) if following else None


def find_probe(session: Session, text: str, start: int) -> str | None:
    """The first probe from this place in the list on that has the text in its key or track."""
    catalogue, rows = session.workspace.catalogue, probe_rows(session.workspace)
    wanted, tracks = text.casefold(), catalogue.tracks
    for row in chain(rows[start:], rows[:start]):
        key, code = catalogue.key(row), tracks.codes[row]
        if wanted in key.casefold() or (code >= 0 and wanted in tracks.names[code].casefold()):
            return key
    return None


def _next_open_probe(session: Session, after: str) -> str | None:
    """The search wraps round, so probes that were skipped come up again."""
    catalogue, probes = session.workspace.catalogue, probe_rows(session.workspace)
    waiting = probes[session.workspace.ledger.states()[probes] == 0]
    waiting = np.setdiff1d(waiting, [catalogue.row(key) for key in session.confirmed(after)], True)
    if not len(waiting):
        return None
    return catalogue.key(waiting[np.searchsorted(waiting, catalogue.row(after)) % len(waiting)])


def _judged(verdict: Verdict, probe: str, own: set[str]) -> str:
    """The side of a verdict that is further from the probe."""
    is_reversed = verdict.item == probe or verdict.probe not in own
    return verdict.probe if is_reversed else verdict.item
