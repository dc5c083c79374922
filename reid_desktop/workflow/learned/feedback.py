"""What the log teaches the ranker between trainings: the terms' weights, and the transit times.

Both are refitted from scratch at checkpoints that the log's length fixes, so undo and reopening
are exact, and few clicks pay for a fit.
"""

from collections.abc import Sequence
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from reid_desktop.domain.actions import Judge, PassOver
from reid_desktop.domain.arrays import Floats, Ints, Mask
from reid_desktop.domain.ledger import Ledger
from reid_desktop.domain.log import FeedbackLog, Screen, Step
from reid_desktop.learning.evidence.adaptation import Adaptation
from reid_desktop.learning.evidence.terms import Term
from reid_desktop.learning.evidence.transit import Pairs, Transit
from reid_desktop.learning.evidence.weights import Prior, fit_weights
from reid_desktop.learning.threads import one_thread

TILES = 50
"""Of a screen, this many are recorded."""
SCREENS = 800
"""The weights are fitted to the latest so many."""
MOST_SCREENS_BETWEEN_FITS = 64
STEPS_A_SCREEN = 4 * TILES


class _Weights(NamedTuple):
    terms: Sequence[Term]
    last: Step | None
    """The step that opened the screen after those that were fitted."""
    values: Floats


class Feedback:
    """The latest fits for one adaptation, kept for as long as they hold."""

    def __init__(self, adaptation: Adaptation) -> None:
        self._adaptation = adaptation
        self._weights: dict[str, _Weights] = {}
        """By the first term: a ranking and a question each have their own."""
        self._transit: tuple[int, Transit] | None = None
        self._verdicts_used = 0
        self._verdicts_between_fits = 1 + int(adaptation.pairs.weights.sum()) // 16

    def forget_from(self, number: int) -> None:
        """Note that the verdicts have changed from this one on."""
        if number < self._verdicts_used:
            self._weights, self._transit, self._verdicts_used = {}, None, 0

    def weights(self, terms: Sequence[Term], log: FeedbackLog, ledger: Ledger) -> Floats:
        """The latest screen is still being read, and does not count."""
        count = _checkpoint(max(len(log.screens) - 1, 0), MOST_SCREENS_BETWEEN_FITS)
        last = log.done[log.screens[count]] if count else None
        kept = self._weights.get(terms[0].name)
        if not kept or kept.last is not last or kept.terms != terms:
            prior = Prior.of(terms, self._adaptation.density)
            starts = log.screens[max(count - SCREENS, 0) : count + 1]
            with one_thread():
                values = fit_weights(prior, *examples(terms, log, ledger, starts))
            kept = _Weights(terms, last, values)
            self._weights = self._weights | {terms[0].name: kept}  # A snapshot has the old one.
            self._verdicts_used = ledger.next_number
        return kept.values

    def transit(self, ledger: Ledger) -> Transit | None:
        adaptation = self._adaptation
        # A few matches would change nothing beside the many pairs that looks gave.
        count = _checkpoint(len(ledger.rulings))
        count -= count % self._verdicts_between_fits
        if not adaptation.transit or not count:
            return adaptation.transit
        if not self._transit or self._transit[0] != count:
            judged = (judge for _, _, judge in islice(ledger.rulings_from(), count))
            ends = np.array([(one.row, one.item) for one in judged if one.kind == "match"], int)
            pairs = adaptation.pairs.joined(Pairs.of(adaptation.tracks[ends]))
            with one_thread():
                self._transit = count, adaptation.transit.refitted(pairs)
            self._verdicts_used = ledger.next_number
        return self._transit[1]


def screen_of(probe: int, rows: Ints, terms: Sequence[Term], evidence: Floats) -> Screen:
    """From (m,) rows and their (m, T) evidence."""
    names = tuple(term.name for term in terms)
    return Screen(probe, tuple(rows.tolist()), names, evidence.astype("<f2").tobytes())


def examples(
    terms: Sequence[Term], log: FeedbackLog, ledger: Ledger, starts: Sequence[int]
) -> tuple[Floats, Mask]:
    """The (m, T) evidence of the tiles that were read, and which of them were confirmed.

    `starts` are the places in the log of the screens, and then of whatever follows the last.
    """
    names = tuple(term.name for term in terms)
    evidence = [np.empty((0, len(names)), np.float32)]
    confirmed: list[bool] = []
    for start, end in pairwise(starts):
        screen = log.done[start].screen
        assert screen
        if names[0] not in screen.terms:
            continue
        answers = _answers(screen, log.done[start : min(end, start + STEPS_A_SCREEN)], ledger)
        values = np.frombuffer(screen.evidence, "<f2").reshape(-1, len(screen.terms))[[*answers]]
        if screen.terms != names:  # A term that the screen lacks had nothing to say.
            values = values @ np.equal.outer(screen.terms, names)
        evidence.append(values)
        confirmed += answers.values()
    return np.concatenate(evidence), np.array(confirmed, np.bool_)


def _answers(screen: Screen, steps: Sequence[Step], ledger: Ledger) -> dict[int, bool]:
    """Whether each place was confirmed. A screen is read from the top to its last decided tile."""
    said: dict[int, bool | None] = {}
    for entry in (entry for step in steps for entry in step.entries):
        match action := entry.action:
            case Judge(row=screen.probe):
                stands = entry.id in ledger.rulings and action.kind != "unsure"
                said[action.item] = action.kind == "match" if stands else None
            case PassOver(row=screen.probe):
                said = dict.fromkeys(action.items, False) | said
    answers = [said.get(item) for item in screen.items]
    read = max((place for place, answer in enumerate(answers) if answer is not None), default=-1)
    return {
        place: bool(answers[place])
        for place, item in enumerate(screen.items[: read + 1])
        if answers[place] is not None or item not in said
    }


def _checkpoint(count: int, longest: int = 2**62) -> int:
    """The count, rounded down by less than an eighth, and by less than `longest`."""
    return count - count % min(1 << max(count.bit_length() - 4, 0), longest)
