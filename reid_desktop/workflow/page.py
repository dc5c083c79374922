"""Review a page at a time: all that is shown about a probe, read in one go."""

from collections.abc import Collection, Sequence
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
    divider,
    likely_missed,
)
from reid_desktop.workflow.route import route_of
from reid_desktop.workflow.session import Session
from reid_desktop.workflow.workspace import View

Bound = datetime | timedelta | None
"""A time, a distance from the times of the probe and its confirmed sightings, or no limit."""

_NO_TIME = "The time filter is off until the probe, or one of its matches, has a time."
_ONLY_ONE = "Only the name that you typed is shown, unless it is settled. Esc shows everyone."
_NO_CAMERA = "The camera filter is off until the probe, or one of its matches, has a camera."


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
    named_only: bool = False
    only: tuple[str, str] | None = None
    """A probe, and an item of the one identity to compare it with, whatever the other filters."""

    def filters(self, view: View, probe: int) -> tuple[dict[str, Any], str]:
        """As `Session.rank` takes them, and why any that depends on the probe cannot apply."""
        if self.only:
            asked_for, item = map(view.catalogue.find, self.only)
            if item is not None and asked_for in view.ledger.identities.track_of(probe).tolist():
                return {"called": self.only[1]}, _ONLY_ONE
        since, until, cameras = self.period.since, self.period.until, self.cameras or None
        problems = []
        if isinstance(since, timedelta) or isinstance(until, timedelta):
            periods = [period for *_, period in route_of(view, probe).timed()]
            since, until = _around(periods, since, until) if periods else (None, None)
            problems += [_NO_TIME] * (not periods)
        if self.elsewhere:
            own = view.catalogue.item(probe).camera
            seen = {own} if own else {visit.camera for visit in route_of(view, probe).visits}
            cameras = frozenset(view.catalogue.cameras.names) - seen if any(seen) else None
            problems += [_NO_CAMERA] * (not any(seen))
        extra = {
            column: [text for of, text in self.extra if of == column]
            for column in view.catalogue.extra_columns
            if any(of == column for of, _ in self.extra)
        }
        filters = {"cameras": cameras, "since": since, "until": until, "extra": extra}
        return filters | {"named_only": self.named_only}, " ".join(problems)


def _around(
    periods: Sequence[tuple[datetime, datetime]], since: Bound, until: Bound
) -> tuple[Bound, Bound]:
    """With one limit, it is 'before the first' or 'after the last'. With two, it is around all."""
    first, last = periods[0][0], max(end for _, end in periods)
    return (
        (last if until is None else first) + since if isinstance(since, timedelta) else since,
        (first if since is None else last) + until if isinstance(until, timedelta) else until,
    )


@dataclass(frozen=True)
class Page:
    probe: str
    scope: Scope
    filter_problem: str
    """Why a part of the scope does not apply to this probe, if it does not."""
    names: dict[str, str]
    """Of the identities of the probe and the candidates, by key."""
    outcome: Outcome | None
    candidates: list[Candidate]
    total: int
    """How many candidates there are, on this page and beyond."""
    divider: int | None
    """The place from which matches are unlikely, if the candidates reach that far."""
    confirmed: list[str]
    """The rest of the probe's identity, but for its `track`."""
    track: list[str]
    """The rest of the probe's own track, which nobody has confirmed."""
    next_photo: str | None
    """In turn, among those of the probe's encounter that are not junk."""
    verdicts: dict[str, Verdict]
    """By the key of the item that was judged, oldest first."""
    passed_over: int
    likely_missed: list[str]
    is_search: bool
    """Whether the probe was brought to be searched for, and is not in the gallery too."""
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
    filters, filter_problem = scope.filters(workspace, row)
    track = workspace.catalogue.keys(workspace.ledger.identities.track_of(row))
    own = session.confirmed(probe)
    tracked = {probe, *track}
    candidates = session.rank(probe, top, **filters)
    members = set(own)
    return Page(
        probe=probe,
        scope=scope,
        filter_problem=filter_problem,
        names=identity_names(workspace, (probe, *(c.key for c in candidates))),
        outcome=session.outcome(probe),
        candidates=candidates,
        total=count_candidates(workspace, row, Filters(**filters)),
        divider=divider(candidates, is_whole=len(candidates) < top),
        confirmed=[key for key in own if key not in tracked],
        track=[key for key in track if key != probe],
        next_photo=_next_photo(workspace, row),
        verdicts={_judged(v, probe, members): v for v in session.verdicts(about=probe)},
        passed_over=len(np.unique(workspace.ledger.passed_over(row))),
        likely_missed=workspace.catalogue.keys(likely_missed(workspace, row)),
        is_search=not workspace.catalogue.in_gallery[row],
        is_first=not workspace.log.done,
    )


def _next_photo(view: View, probe: int) -> str | None:
    identities = view.ledger.identities
    rows = identities.track_of(probe).tolist() if identities.in_encounter[probe] else []
    others = [row for row in rows if row != probe and row not in view.ledger.junk]
    return view.catalogue.key(min(others, key=lambda row: (row < probe, row))) if others else None


def _judged(verdict: Verdict, probe: str, own: set[str]) -> str:
    """The side of a verdict that is further from the probe."""
    is_reversed = verdict.item == probe or verdict.probe not in own
    return verdict.probe if is_reversed else verdict.item
