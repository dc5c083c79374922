"""Review a page at a time: all that is shown about a probe, read in one go."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Protocol

import numpy as np

from reid_desktop.domain.actions import DIFFERENT, Outcome
from reid_desktop.domain.items import Item
from reid_desktop.domain.verdicts import Verdict
from reid_desktop.workflow.probes import current_probe, identity_names
from reid_desktop.workflow.review.candidates import (
    Candidate,
    Filters,
    count_candidates,
    likely_missed,
)
from reid_desktop.workflow.session import Session

Bound = datetime | timedelta | None
"""A time, a distance from the probe's time, or no limit."""


class ItemReader(Protocol):
    """What painting needs of the items. It never changes, so any thread may read it."""

    @property
    def cameras_in_use(self) -> list[str]: ...
    @property
    def extra_columns(self) -> list[str]: ...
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
    """The cameras, times and extra texts to search, which may depend on the probe."""

    cameras: frozenset[str] = frozenset()
    """Empty for all of them."""
    elsewhere: bool = False
    """Whether to search every camera but the probe's."""
    period: Period = ANY_TIME
    extra: frozenset[tuple[str, str]] = frozenset()
    """Columns with a text that they must have; any one, where a column has several."""

    def filters(self, session: Session, probe: Item) -> dict[str, Any]:
        """As `Session.rank` takes them. What the probe has no value for does not filter."""
        cameras = self.cameras or None
        if self.elsewhere and probe.camera is not None:
            cameras = frozenset(session.cameras()) - {probe.camera}
        since, until = (_time(bound, probe) for bound in (self.period.since, self.period.until))
        extra = {
            column: [text for of, text in self.extra if of == column]
            for column in session.workspace.catalogue.extra_columns
            if any(of == column for of, _ in self.extra)
        }
        return {"cameras": cameras, "since": since, "until": until, "extra": extra}


def _time(bound: Bound, probe: Item) -> datetime | None:
    if isinstance(bound, timedelta):
        return probe.time + bound if probe.time else None
    return bound


@dataclass(frozen=True)
class Page:
    probe: str
    scope: Scope
    names: dict[str, str]
    """Of the identities of the probe and the candidates, by key."""
    outcome: Outcome | None
    candidates: list[Candidate]
    total: int
    """How many candidates there are, on this page and beyond."""
    confirmed: list[str]
    """The rest of the probe's identity, but for its `track`."""
    track: list[str]
    """The rest of the probe's own track, which nobody has confirmed."""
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
    track = workspace.catalogue.keys(workspace.ledger.identities.track_of(row))
    own = session.confirmed(probe)
    tracked = {probe, *track}
    candidates = session.rank(probe, top, **filters)
    members = set(own)
    return Page(
        probe=probe,
        scope=scope,
        names=identity_names(workspace, (probe, *(c.key for c in candidates))),
        outcome=session.outcome(probe),
        candidates=candidates,
        total=count_candidates(workspace, row, Filters(**filters)),
        confirmed=[key for key in own if key not in tracked],
        track=[key for key in track if key != probe],
        verdicts={_judged(v, probe, members): v for v in session.verdicts(about=probe)},
        passed_over=len(np.unique(workspace.ledger.passed_over(row))),
        likely_missed=workspace.catalogue.keys(likely_missed(workspace, row)),
        is_first=not workspace.log.done,
    )


def _judged(verdict: Verdict, probe: str, own: set[str]) -> str:
    """The side of a verdict that is further from the probe."""
    is_reversed = verdict.item == probe or verdict.probe not in own
    return verdict.probe if is_reversed else verdict.item
