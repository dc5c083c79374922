"""What to ask next: sure groups, then stragglers, then fragments that may be one individual."""

from collections.abc import Iterable, Iterator
from typing import Literal

import numpy as np

from reid_desktop.domain.arrays import Mask
from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.ledger import STATES
from reid_desktop.domain.log import Step
from reid_desktop.workflow.groups.completeness import (
    DRY_RUN,
    by_affinity,
    duplicates,
    one_of_each,
    unassigned,
)
from reid_desktop.workflow.groups.questions import TILES_WHEN_UNASSIGNED, Asker, Question
from reid_desktop.workflow.workspace import Workspace

Only = Literal["unassigned", "duplicates"]

WORTH_A_QUESTION, WORTH_AT_ONCE = 0.08, 0.5
"""In sightings that it is expected to place. A lesser follow-up waits until more is known."""


class Queue:
    """It remembers only how far it has searched, and ends when a whole search finds nothing."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._made_for: tuple[object, ...] = (None, None, None)
        self._steps, self._last_step = 0, list[Step]()
        self._searches: dict[Only | None, Iterator[Question]] = {}
        self._current: dict[Only | None, Question | None] = {}
        self._waiting: list[tuple[bool, float, int]] = []

    def next(self, only: Only | None = None) -> Question | None:
        """The same one until something is decided."""
        start = {None: self._all, "unassigned": self._unassigned, "duplicates": self._duplicates}
        if only not in start:
            raise ReidError(f"Questions are about 'unassigned' or 'duplicates', not {only!r}.")
        if not len(self._workspace.catalogue):
            return None
        self._follow()
        if only not in self._current or not (self._current[only] or only in self._searches):
            if not (question := next(self._searches.get(only, iter(())), None)):
                self._searches[only] = start[only]()
                question = next(self._searches[only], None)
            self._current[only] = question
        return self._current[only]

    def _follow(self) -> None:
        """A search holds for as long as decisions are only added."""
        workspace, done = self._workspace, self._workspace.log.done
        catalogue, ledger, adapted = self._made_for
        went_on = catalogue is workspace.catalogue and ledger is workspace.ledger
        went_on = went_on and done[max(self._steps - 1, 0) : self._steps] == self._last_step
        if not went_on or adapted is not workspace.learned.adapted:
            self._searches.clear()
        # A training does not take away the sheet that someone is ticking.
        if not went_on or len(done) != self._steps:
            self._current.clear()
        self._made_for = workspace.catalogue, workspace.ledger, workspace.learned.adapted
        self._steps, self._last_step = len(done), done[-1:]

    def _all(self) -> Iterator[Question]:
        workspace, log = self._workspace, self._workspace.log
        self._waiting = []
        # After an undo, the question that was taken back comes again.
        screens = (steps[-1].screen for steps in (log.undone, log.done) if steps)
        yield from self._about([screen.probe for screen in screens if screen][:1])
        is_placed = workspace.ledger.identities.matched
        yield from self._about(row for row in self._never_asked() if not is_placed[row])
        yield from self._deferred()
        yield from self._about(by_affinity(workspace, self._askable()).tolist())
        yield from self._deferred()

    def _deferred(self) -> Iterator[Question]:
        while self._waiting:
            waiting, self._waiting = sorted(self._waiting), []
            yield from self._about(row for *_, row in waiting)

    def _about(self, rows: Iterable[int]) -> Iterator[Question]:
        """The rows come most promising first, so a long run without a question ends the search."""
        dry = 0
        for row in rows:
            dry, least = dry + 1, WORTH_A_QUESTION
            while row not in self._workspace.ledger.junk:
                asker = Asker(self._workspace)
                places = asker.sheet(weighed := asker.weigh(row))
                if (gain := float(weighed.gains[places].sum())) < least:
                    if least > WORTH_A_QUESTION and gain >= WORTH_A_QUESTION / 2:
                        self._waiting.append((asker.topic(weighed) == "fragments", -gain, row))
                    break
                yield asker.question(weighed, places)
                dry, least = 0, WORTH_AT_ONCE
            if dry == DRY_RUN:
                return

    def _unassigned(self) -> Iterator[Question]:
        workspace, ledger = self._workspace, self._workspace.ledger
        for row in self._best_linked(unassigned(workspace)):
            is_open = not (ledger.names.of(row) or row in ledger.junk)
            if is_open and not len(ledger.judged_unsure(ledger.identities.members(row))):
                asker = Asker(workspace)
                weighed = asker.weigh(row, even_passed_over=True)
                places = np.arange(min(len(weighed.rows), TILES_WHEN_UNASSIGNED))
                yield asker.question(weighed, places, "unassigned")

    def _duplicates(self) -> Iterator[Question]:
        for asker, weighed in duplicates(self._workspace):
            yield asker.question(weighed, asker.sheet(weighed), "fragments")

    def _askable(self) -> Mask:
        """The probes, but for those that were searched for in vain."""
        in_vain = self._workspace.ledger.states() == STATES.index("not-found")
        askable: Mask = self._workspace.catalogue.is_probe & ~in_vain
        return askable

    def _never_asked(self) -> list[int]:
        workspace = self._workspace
        asked = [step.screen.probe for step in workspace.log.done if step.screen]
        is_fresh = self._askable() & ~workspace.ledger.names.individuals()
        is_fresh[workspace.ledger.identities.with_members(np.array(asked, np.int64))] = False
        return self._best_linked(is_fresh)

    def _best_linked(self, wanted: Mask) -> list[int]:
        """A row of each identity. Those that their neighbours name in return are the surest."""
        adaptation, rows = self._workspace.scorer().adaptation, one_of_each(self._workspace, wanted)
        degrees = adaptation.graph.degrees[adaptation.tracks[rows]]
        return list(rows[np.argsort(-degrees, kind="stable")].tolist())
