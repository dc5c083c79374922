"""Who is still worth showing for a probe, and in what order."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from msgspec import Struct

from reid_desktop.domain.arrays import Ints, Mask
from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.ledger import Codes
from reid_desktop.domain.values import as_names, as_time
from reid_desktop.learning.evidence import advice
from reid_desktop.learning.ranking import Ranker, best_of_each, choose_anchors
from reid_desktop.learning.scorer import Query, Search
from reid_desktop.learning.threads import one_thread
from reid_desktop.workflow.learned.feedback import TILES, screen_of
from reid_desktop.workflow.review.curation import row_of
from reid_desktop.workflow.review.encounters import keep_to_side
from reid_desktop.workflow.review.frames import beside
from reid_desktop.workflow.workspace import View, Workspace

RECENTLY_PASSED = 500


class Candidate(Struct, frozen=True):
    """An item on offer, standing for its whole track or identity."""

    key: str
    score: float
    """Higher is likelier. It orders candidates and is no probability."""
    size: int = 1
    passed_over: bool = False
    unsure: bool = False
    likely: bool = False
    """Whether most such candidates have turned out to be matches, so a question would tick it."""


@dataclass(frozen=True)
class Filters:
    """Each leaves out the items for which its value is unknown."""

    cameras: Iterable[str] | None = None
    since: datetime | str | None = None
    until: datetime | str | None = None
    named_only: bool = False
    called: str | None = None
    """The name of the one identity to show."""
    extra: Mapping[str, object] | None = None
    """By extra column, the text or texts to show."""

    def __str__(self) -> str:
        """Empty if nothing is left out. It is logged, so it names no one who may be erased."""
        parts = (
            [] if self.cameras is None else [f"only {', '.join(sorted(as_names(self.cameras)))}"]
        )
        for word, limit in ("from", self.since), ("until", self.until):
            if time := as_time(limit, "Cannot filter"):
                parts.append(f"{word} {time.isoformat(' ', 'seconds')}")
        parts += [f"only chosen values of {column}" for column in self.extra or ()]
        parts += ["named individuals only"] * self.named_only
        parts += ["one individual, chosen by name"] * (self.called is not None)
        return ", ".join(parts)

    def narrow(self, allowed: Mask, view: View) -> None:
        catalogue = view.catalogue
        if self.named_only:
            allowed &= view.ledger.names.individuals()
        if self.called is not None:
            labels = view.ledger.identities.labels
            allowed &= labels == labels[row_of(view, self.called)]
        if self.cameras is not None:
            allowed &= _among(catalogue.cameras, self.cameras)
        for column, wanted in (self.extra or {}).items():
            allowed &= _among(catalogue.extra(column), wanted)
        if since := as_time(self.since, "Cannot filter"):
            allowed &= catalogue.times >= catalogue.seconds(since)
        if until := as_time(self.until, "Cannot filter"):
            allowed &= catalogue.times <= catalogue.seconds(until)


def _among(column: Codes, values: object) -> Mask:
    wanted = set(as_names(values))
    found: Mask = np.array([*(name in wanted for name in column.names), False])[column.codes]
    return found


def undecided(
    view: View, probe: int, filters: Filters | None = None, searchable: Mask | None = None
) -> Mask:
    """The gallery or named items that no verdict, track or shared frame says anything about.

    `searchable` is the view's, from a caller that asks for many probes.
    """
    ledger = view.ledger
    own = ledger.identities.members(probe)
    others = np.concatenate([ledger.judged_different(own), beside(view, own)])
    allowed = view.searchable() if searchable is None else searchable.copy()
    allowed[own] = False
    allowed[ledger.identities.with_members(others)] = False
    allowed[list(ledger.junk)] = False
    if filters:
        filters.narrow(allowed, view)
    return allowed


def query_of(view: View, probe: int, *, heeds_passing: bool = True) -> Query:
    ledger = view.ledger
    members = ledger.identities.members(probe)
    others = members[members != probe]
    if ledger.junk:
        others = others[[member not in ledger.junk for member in others.tolist()]]
    rejected, fruitless = np.array(ledger.strong_negatives(members), np.int64), 0
    if heeds_passing and len(passed := ledger.passed_over(probe)):
        fruitless = len(passed) - len(ledger.passed_over(probe, before_last_match=True))
        labels = ledger.identities.labels
        rejected = np.concatenate([rejected, passed[labels[passed] != labels[probe]]])
    rejected = rejected[~view.catalogue.on_other_side(probe, rejected)]
    return Query(np.concatenate([[probe], others]), rejected, fruitless)


def page(
    view: View, probe: int, search: Search, top: int | None, filters: Filters, *, sink_passed: bool
) -> tuple[list[Candidate], Ints]:
    """The candidates, and the rows of those that were not passed over."""
    if top is not None and top < 0:
        raise ReidError(f"Cannot rank the top {top}: the number must be 0 or more.")
    ledger, identities = view.ledger, view.ledger.identities
    top = len(view.catalogue) if top is None else top
    allowed = undecided(view, probe, filters)
    keep_to_side(view, probe, allowed)
    passed = identities.with_members(ledger.passed_over(probe)) if sink_passed else np.empty(0, int)
    passed = passed[allowed[passed]]
    allowed[passed] = False
    found, rows = _candidates(view, probe, search, allowed, top, passed_over=False)
    if len(found) < top and len(passed):
        allowed[:] = False
        allowed[passed] = True
        found += _candidates(view, probe, search, allowed, top - len(found), passed_over=True)[0]
    return found, rows


def rank(
    workspace: Workspace,
    probe: int,
    top: int | None,
    filters: Filters,
    automatic: bool,
    exact: bool,
) -> list[Candidate]:
    """A page for a person to decide on, which the weights then learn from."""
    workspace.filters[probe], scorer = str(filters), workspace.scorer(exact=exact)
    search = scorer.search(query_of(workspace, probe, heeds_passing=not automatic))
    found, rows = page(workspace, probe, search, top, filters, sink_passed=not automatic)
    if not automatic:
        rows = rows[:TILES][~workspace.catalogue.on_other_side(probe, rows[:TILES])]
        workspace.shown = screen_of(probe, rows, scorer.terms, search.evidence(rows))
    return found


def divider(candidates: Sequence[Candidate], *, is_whole: bool) -> int | None:
    """The place from which matches are unlikely; None if these candidates do not reach it."""
    scores = [candidate.score for candidate in candidates if not candidate.passed_over]
    return advice.divider(np.array(scores), is_whole=is_whole or len(scores) < len(candidates))


def probably_done(view: View, probe: int, filters: Filters) -> bool:
    search = view.scorer().search(query_of(view, probe))
    found, _ = page(view, probe, search, advice.SCREEN, filters, sink_passed=True)
    return divider(found, is_whole=True) == 0


def count_candidates(view: View, probe: int, filters: Filters) -> int:
    allowed, identities = undecided(view, probe, filters), view.ledger.identities
    groups = np.zeros_like(allowed)
    groups[identities.labels[allowed & identities.grouped]] = True
    return int(np.count_nonzero(groups | (allowed & ~identities.grouped)))


@one_thread()
def likely_missed(view: View, probe: int) -> Ints:
    """Passed-over rows that are as like a confirmed image as those are like one another."""
    anchors = choose_anchors(query_of(view, probe).members)
    passed = view.ledger.passed_over(probe, before_last_match=True)
    passed = np.unique(passed[-RECENTLY_PASSED:])
    if not view.ledger.identities.matched[probe] or len(anchors) < 2 or not len(passed):
        return passed[:0]
    passed = passed[undecided(view, probe)[passed]]
    items = np.concatenate([anchors, passed])[:, None]
    alike = view.scorer().among(list(items)).of(slice(len(anchors)))
    among, across = alike[:, : len(anchors)], alike[:, len(anchors) :]
    np.fill_diagonal(among, -1)
    # What the probe alone made likely was in plain view when it was passed over.
    bar = np.maximum(np.median(among.max(axis=0)), across[0])
    likely: Ints = passed[across[1:].max(axis=0) > bar]
    return likely


def _candidates(
    view: View, probe: int, ranker: Ranker, allowed: Mask, top: int, *, passed_over: bool
) -> tuple[list[Candidate], Ints]:
    identities = view.ledger.identities
    rows, scores = best_of_each(ranker, identities.labels, allowed, top)
    unsure = set(identities.labels[view.ledger.judged_unsure(np.array([probe]))].tolist())
    columns = rows.tolist(), scores.tolist(), identities.labels[rows].tolist()
    key, size = view.catalogue.key, identities.size
    found = [
        Candidate(key(row), score, size(label), passed_over, label in unsure, score > 0)
        for row, score, label in zip(*columns, strict=True)
    ]
    return found, rows
