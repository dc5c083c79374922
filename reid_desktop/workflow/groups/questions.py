"""A question is a sheet of candidates for one identity, the likely ones ticked."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from reid_desktop.domain.actions import Kind, PassOver
from reid_desktop.domain.arrays import Floats, Ints, Mask
from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.log import Screen
from reid_desktop.learning.evidence.weights import Prior, likelihood
from reid_desktop.learning.groups.evidence import Pool, group_evidence, question_terms
from reid_desktop.learning.scorer import Query
from reid_desktop.learning.threads import one_thread
from reid_desktop.workflow.learned.feedback import screen_of
from reid_desktop.workflow.review import judging
from reid_desktop.workflow.review.candidates import Candidate, query_of, undecided
from reid_desktop.workflow.review.frames import beside
from reid_desktop.workflow.workspace import View, Workspace

Topic = Literal["group", "stragglers", "fragments", "unassigned"]

TILES, WEIGHED = 25, 60
WORTH_A_TILE = 0.015
"""The share of such tiles that are confirmed."""
CATALOGUED = 3.0
"""Log odds against two animals being one, if people have given each its own name."""
BENEFIT_OF_DOUBT = 3.0
"""In log odds. Answers lower a tile's worth no more, or a few odd ones would end the queue."""
SURE, FEWEST, TOGGLES = 0.65, 3, 1.3
"""A first sheet has the sure tiles, or as many as promise three matches."""
TILES_WHEN_UNASSIGNED = 12


@dataclass(frozen=True)
class Question:
    about: str
    candidates: list[Candidate]
    """The doubtful ones first. Each stands for its whole track or identity."""
    topic: Topic
    screen: Screen = field(repr=False, compare=False)
    """The evidence, from which the answer teaches the weights."""


class Weighed(NamedTuple):
    """The m likeliest candidates for an identity, likeliest first."""

    about: int
    rows: Ints
    scores: Floats
    hopes: Floats
    """The share of such tiles that may be confirmed."""
    stakes: Ints
    """How many sightings a match would place: those of the smaller side."""
    evidence: Floats

    @property
    def gains(self) -> Floats:
        return self.hopes * self.stakes


class Asker:
    """Makes questions about a session as it is at one moment."""

    def __init__(self, view: View, among: Mask | None = None) -> None:
        """`among` limits the candidates."""
        self._view, self._among = view, among
        self._identities = identities = view.ledger.identities
        self._scorer = view.scorer()
        self._terms = question_terms(self._scorer)
        assert view.learned.feedback
        self._weights = view.learned.feedback.weights(self._terms, view.log, view.ledger)
        self._prior = Prior.of(self._terms, self._scorer.adaptation.density).means
        self._pool = Pool(identities.labels, identities.matched | (identities.imported >= 0))

    @one_thread()
    def weigh(self, about: int, *, even_passed_over: bool = False) -> Weighed:
        identities, ledger = self._identities, self._view.ledger
        members, allowed = identities.members(about), undecided(self._view, about)
        passed, stands = ledger.passed_with(members)
        allowed[identities.with_members(ledger.judged_unsure(members))] = False
        if not even_passed_over:
            allowed[passed] = False
            allowed[identities.with_members(passed[stands])] = False
        if self._among is not None:
            allowed &= self._among
        known = query_of(self._view, about, heeds_passing=False)
        query = Query(known.members, np.concatenate([known.rejected, passed]))
        search = self._scorer.search(query)
        rows, scores = search(allowed, WEIGHED)
        order = np.argsort(-scores, kind="stable")
        order = order[np.sort(np.unique(identities.labels[rows[order]], return_index=True)[1])]
        rows = rows[order[:WEIGHED]]
        sizes = np.ones(len(rows), np.int64)
        for place in np.flatnonzero(self._pool.placed[rows]).tolist():
            sizes[place] = self._sightings(rows[place])
        evidence = group_evidence(
            self._scorer, self._pool, query, rows, search.evidence(rows), sizes
        )
        against = CATALOGUED * self._both_catalogued(about, rows)
        scores = (evidence @ self._weights - against).round(3)
        order, stakes = np.argsort(-scores, kind="stable"), sizes.clip(max=self._sightings(about))
        hopes = likelihood(np.maximum(scores, evidence @ self._prior - against - BENEFIT_OF_DOUBT))
        return Weighed(
            about, rows[order], scores[order], hopes[order], stakes[order], evidence[order]
        )

    def sheet(self, weighed: Weighed) -> Ints:
        """The places of those that are worth showing."""
        places = np.flatnonzero(weighed.hopes >= WORTH_A_TILE)[:TILES]
        shares = likelihood(weighed.scores[places])
        first = max(np.count_nonzero(shares > SURE), np.searchsorted(shares.cumsum(), FEWEST) + 1)
        # The rest wait until these are confirmed, if that spares more toggles than it costs.
        return places[:first] if np.minimum(shares, 1 - shares)[first:].sum() > TOGGLES else places

    def question(self, weighed: Weighed, places: Ints, topic: Topic | None = None) -> Question:
        view, identities, about = self._view, self._identities, weighed.about
        places = np.array(list(self._compatible(weighed.rows, places)), np.int64)
        places = places[np.argsort(np.abs(weighed.scores[places]), kind="stable")]
        rows, scores = weighed.rows[places], weighed.scores[places]
        candidates = [
            Candidate(
                view.catalogue.key(row), score, len(identities.members(row)), likely=score > 0
            )
            for row, score in zip(rows.tolist(), scores.tolist(), strict=True)
        ]
        screen = screen_of(about, rows, self._terms, weighed.evidence[places])
        return Question(view.catalogue.key(about), candidates, topic or self.topic(weighed), screen)

    def topic(self, weighed: Weighed) -> Topic:
        placed = self._pool.placed
        if not placed[weighed.about]:
            return "group"
        gains = weighed.gains
        return "fragments" if 2 * gains @ placed[weighed.rows] > gains.sum() else "stragglers"

    def _both_catalogued(self, about: int, rows: Ints) -> Mask:
        chosen = self._view.ledger.names.chosen
        is_named = self._view.subject == "animals" and chosen(about)
        return np.array([bool(is_named and chosen(row)) for row in rows.tolist()], np.bool_)

    def _sightings(self, row: int) -> int:
        """A track counts as one."""
        tracks = self._identities.tracks[self._identities.members(row)]
        return int(np.count_nonzero(tracks == -1)) + len(set(tracks[tracks != -1].tolist()))

    def _compatible(self, rows: Ints, places: Ints) -> Iterator[int]:
        """Of two that cannot be one, only the likelier, so that no answer can contradict itself."""
        identities, ruled_out = self._identities, set[int]()
        for place in places.tolist():
            if identities.labels[rows[place]] not in ruled_out:
                members = identities.members(rows[place])
                others = self._view.ledger.judged_different(members), beside(self._view, members)
                ruled_out.update(identities.labels[np.concatenate(others)].tolist())
                yield place


def answer(
    workspace: Workspace,
    question: Question,
    same: Collection[str],
    junk: Collection[str],
    unsure: Collection[str],
) -> None:
    catalogue = workspace.catalogue
    offered = {candidate.key: catalogue.row(candidate.key) for candidate in question.candidates}
    # Any image of the identity itself can be junk.
    own = catalogue.keys(workspace.ledger.identities.members(catalogue.row(question.about)))
    if stray := {*same, *junk, *unsure} - {*offered, *own}:
        raise ReidError(f"{min(stray)!r} is not among the candidates for {question.about!r}.")
    about, kinds = catalogue.row(question.about), dict[int, Kind]()
    for candidate in question.candidates:
        if candidate.key in junk or {*own} <= {*junk}:
            del offered[candidate.key]
        elif candidate.key in same or candidate.key in unsure:
            kinds[offered.pop(candidate.key)] = "match" if candidate.key in same else "unsure"
        elif candidate.likely:
            kinds[offered.pop(candidate.key)] = "look-alike"
    junk_rows = [catalogue.row(key) for key in dict.fromkeys(junk)]
    screen = question.screen.renumbered(lambda row: -1 if row in junk_rows else row)
    # An erasure since the question was asked would have changed the rows.
    is_current = screen and screen.probe == about and {*kinds, *offered.values()} == {*screen.items}
    workspace.filters.pop(about, None)  # Those of an earlier review did not choose these.
    with workspace.step(screen=screen if is_current else None) as draft:
        # The metric learns from the most doubtful match alone, as the others would repeat it.
        hardest = next((row for row, kind in kinds.items() if kind == "match"), None)
        for row, kind in kinds.items():
            judging.judge(
                draft, about, row, kind, overrule=False, in_group=True, teaches=row == hardest
            )
        if offered:
            draft.do(PassOver(about, tuple(offered.values())))
        for row in junk_rows:
            judging.finish(draft, row, "junk", 0)
        is_nobody = not (same or unsure or question.about in junk)
        if question.topic == "unassigned" and is_nobody:
            judging.finish(draft, about, "new", len(question.candidates))
