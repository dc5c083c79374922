"""What is in force after the steps of the log that have not been undone."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple, get_args

import numpy as np

from reid_desktop.domain.actions import (
    DIFFERENT,
    BringBack,
    Check,
    Detach,
    Dispute,
    Entry,
    Finish,
    Gather,
    Hand,
    Judge,
    Link,
    Name,
    Note,
    Number,
    Outcome,
    PassOver,
    Retract,
    Settle,
)
from reid_desktop.domain.arrays import Ints, Mask
from reid_desktop.domain.identities import Identities
from reid_desktop.domain.log import Step
from reid_desktop.domain.names import Names
from reid_desktop.domain.trail import Trail

STATES: tuple[Outcome | None, ...] = (None, *get_args(Outcome))
"""What the numbers in `Ledger.states` mean. None is an open probe."""


class Codes(NamedTuple):
    """A column of labels: each row's place in `names`, or -1."""

    codes: Ints
    names: Sequence[str]

    def commonest(self, most: int) -> list[str]:
        counts = np.bincount(self.codes + 1, minlength=len(self.names) + 1)[1:]
        return [self.names[code] for code in np.argsort(-counts)[:most].tolist() if counts[code]]


class Ruling(NamedTuple):
    """A verdict in force. Its number is its place among all that were ever in force together."""

    number: int
    entry: Entry
    judge: Judge


class Ledger:
    def __init__(self, tracks: Codes, imported: Codes, encounters: Ints | None = None) -> None:
        size = len(tracks.codes)
        encounters = np.full(size, -1) if encounters is None else encounters
        self._trail = Trail()
        self._step_starts: list[tuple[int, int]] = []
        self._finished = np.zeros(size, dtype=np.int8)
        self._is_new = np.zeros(size, dtype=bool)
        self.identities = Identities(tracks.codes, encounters, imported.codes, self._trail)
        self.names = Names(self.identities, imported.names, tracks.names, self._is_new, self._trail)
        self.rulings: dict[int, Ruling] = {}
        self.finishes: dict[int, Finish] = {}
        self.junk: dict[int, None] = {}
        self.checked: dict[int, None] = {}
        self.disputes: dict[int, Entry] = {}
        self.applied: dict[int, Entry] = {}
        self._tracks = tracks.codes
        self._cuts: dict[int, tuple[int, int]] = {}
        self._numbered: list[int] = []
        self._on_pair: defaultdict[frozenset[int], dict[int, Ruling]] = defaultdict(dict)
        self._different: defaultdict[int, dict[int, int]] = defaultdict(dict)
        self._unsure: defaultdict[int, dict[int, int]] = defaultdict(dict)
        self._passed: dict[int, tuple[tuple[int, tuple[int, ...]], ...]] = {}
        """By probe, each page: how large the probe's identity was then, and the items."""
        self._passed_pairs: defaultdict[int, dict[int, int]] = defaultdict(dict)
        """The same both ways round, with how large the smaller identity was."""

    def begin_step(self) -> None:
        self._step_starts.append((len(self._trail), len(self._numbered)))

    def apply_step(self, step: Step) -> None:
        self.begin_step()
        for entry in step.entries:
            self.apply(entry)

    def revert_step(self) -> None:
        trail_length, verdict_count = self._step_starts.pop()
        self._trail.rewind(trail_length)
        del self._numbered[verdict_count:]

    def apply(self, entry: Entry) -> None:
        for explicit in self.names.spelled_out(entry):
            self._apply(explicit)

    def _apply(self, entry: Entry) -> None:  # noqa: C901 (one case an action)
        self._trail.put(self.applied, entry.id, entry)
        match action := entry.action:
            case Judge():
                self._judge(entry, action)
            case Retract():
                self._retract(action.verdict)
            case PassOver():
                self._pass_over(action.row, action.items)
            case BringBack():
                self._bring_back(action.row)
            case Check():
                self._trail.put(self.checked, action.row, None)
            case Finish():
                self._finish(action)
            case Name() | Number() | Note():
                self.names.write(entry.id, action)
            case Hand():
                self.names.hand(action.label, action.row)
            case Detach():
                self._detach(entry.id, action)
            case Link():
                self.identities.join(entry.id, action.row, action.item)
            case Gather():
                self.identities.gather([action.row, *action.items])
            case Dispute():
                self._trail.put(self.disputes, entry.id, entry)
            case Settle():
                self._trail.remove(self.disputes, action.dispute)

    @property
    def next_number(self) -> int:
        return len(self._numbered)

    def first_affected(self, entries: Iterable[Entry]) -> int:
        """The number of the earliest verdict in force that these entries gave or retract."""
        ids = (e.action.verdict if isinstance(e.action, Retract) else e.id for e in entries)
        numbers = (self.rulings[id_].number for id_ in ids if id_ in self.rulings)
        return min(numbers, default=self.next_number)

    def rulings_from(self, number: int = 0) -> Iterator[Ruling]:
        return (self.rulings[id_] for id_ in self._numbered[number:] if id_ in self.rulings)

    def on_pair(self, row: int, other: int) -> list[Ruling]:
        """Several, if colleagues judged the same pair."""
        found = self._on_pair.get(frozenset((row, other)))
        return sorted(found.values()) if found else []

    def judged_different(self, rows: Ints) -> Ints:
        others = (self._different[row].values() for row in rows.tolist() if row in self._different)
        return np.fromiter(chain.from_iterable(others), dtype=np.int64)

    def strong_negatives(self, rows: Ints) -> list[int]:
        """The far sides of these rows' strong negatives, oldest first."""
        sides = (self._different[row].items() for row in rows.tolist() if row in self._different)
        found = sorted((self.rulings[id_], far) for id_, far in chain.from_iterable(sides))
        return [far for ruling, far in found if ruling.judge.kind == "strong-negative"]

    def judged_unsure(self, rows: Ints) -> Ints:
        others = (self._unsure[row].values() for row in rows.tolist() if row in self._unsure)
        return np.fromiter(chain.from_iterable(others), dtype=np.int64)

    def about(self, row: int) -> list[Ruling]:
        """The verdicts on any item of this row's identity."""
        members = self.identities.members(row).tolist()
        sides = (
            side.get(member, ()) for member in members for side in (self._different, self._unsure)
        )
        others = [self.rulings[id_] for id_ in set(chain.from_iterable(sides))]
        return sorted(others + self.holding_together(row))

    def keeping_apart(self, row: int, other: int) -> list[Ruling]:
        """The verdicts by which these rows' identities differ."""
        smaller, larger = sorted(map(self.identities.members, (row, other)), key=len)
        return sorted(
            self.rulings[id_]
            for member in smaller.tolist()
            for id_, far in self._different.get(member, {}).items()
            if self.identities.same(far, larger[0])
        )

    def holding_together(self, row: int) -> list[Ruling]:
        """The matches within this row's identity."""
        ids = {edge for edge, _, _ in self.identities.edges(self.identities.members(row))}
        return sorted(self.rulings[id_] for id_ in ids if id_ in self.rulings)

    def passed_over(self, probe: int, *, before_last_match: bool = False) -> Ints:
        limit = len(self.identities.members(probe)) if before_last_match else np.inf
        pages = (items for known, items in self._passed.get(probe, ()) if known < limit)
        return np.fromiter(chain.from_iterable(pages), dtype=np.int64)

    def passed_with(self, members: Ints) -> tuple[Ints, Mask]:
        """Who was passed over for this identity, or it for them, and whether that still stands.

        It lapses once the smaller of the two has more than doubled, and shows something new.
        """
        labels, size = self.identities.labels, self.identities.size
        pairs = (self._passed_pairs[row] for row in members.tolist() if row in self._passed_pairs)
        found = [
            (other, min(len(members), size(labels[other])) <= 2 * smaller)
            for pair in pairs
            for other, smaller in pair.items()
            if labels[other] != labels[members[0]]
        ]
        others, stands = np.array(found, np.int64).reshape(-1, 2).T
        return others, stands.astype(bool)

    def compared_pairs(self) -> Ints:
        """(m, 2) rows that were judged different or passed over, both ways round."""
        judged = ((row, far) for row, side in self._different.items() for far in side.values())
        passed = ((row, far) for row, side in self._passed_pairs.items() for far in side)
        return np.fromiter(chain.from_iterable(chain(judged, passed)), np.int64).reshape(-1, 2)

    def cuts(self) -> dict[int, list[int]]:
        """The frames at which each track, as it was imported, has been cut."""
        cuts = defaultdict(list)
        for track, frame in self._cuts.values():
            cuts[track].append(frame)
        return cuts

    def states(self, rows: Ints | slice = slice(None)) -> Ints:
        """How rows stand as probes, by `STATES`. A match counts without being finished."""
        matched, not_found = STATES.index("matched"), STATES.index("not-found")
        states = self._finished[rows].copy()
        states[(states == matched) & ~self.identities.has_match(rows)] = 0
        states[self.identities.matched[rows] & ((states == 0) | (states == not_found))] = matched
        return states

    def has_ended(self) -> Mask:
        """Where `states` is not 0, but quicker."""
        stands = (self._finished > STATES.index("matched")) | self.identities.has_match()
        return np.logical_or(self.identities.matched, stands & (self._finished > 0))

    def _judge(self, entry: Entry, judge: Judge) -> None:
        ruling = Ruling(self.next_number, entry, judge)
        self._numbered.append(entry.id)
        self._trail.put(self.rulings, entry.id, ruling)
        self._trail.put(self._on_pair[frozenset((judge.row, judge.item))], entry.id, ruling)
        if judge.kind == "match":
            self.identities.join(entry.id, judge.row, judge.item)
        else:
            side = self._different if judge.kind in DIFFERENT else self._unsure
            self._trail.put(side[judge.row], entry.id, judge.item)
            self._trail.put(side[judge.item], entry.id, judge.row)

    def _retract(self, id_: int) -> None:
        if id_ not in self.rulings:  # Two colleagues can retract the same verdict.
            return
        judge = self.rulings[id_].judge
        self._trail.remove(self.rulings, id_)
        self._trail.remove(self._on_pair[frozenset((judge.row, judge.item))], id_)
        if judge.kind == "match":
            self.identities.unjoin(id_, judge.row, judge.item)
        else:
            side = self._different if judge.kind in DIFFERENT else self._unsure
            self._trail.remove(side[judge.row], id_)
            self._trail.remove(side[judge.item], id_)

    def _pass_over(self, probe: int, items: tuple[int, ...]) -> None:
        labels, size = self.identities.labels, self.identities.size
        known = size(labels[probe])
        self._trail.put(self._passed, probe, (*self._passed.get(probe, ()), (known, items)))
        for item, label in zip(items, labels[list(items)].tolist(), strict=True):
            for row, other in (probe, item), (item, probe):
                self._trail.put(self._passed_pairs[row], other, min(known, size(label)))

    def _bring_back(self, probe: int) -> None:
        for item in self.passed_over(probe).tolist():
            self._trail.remove(self._passed_pairs[probe], item)
            self._trail.remove(self._passed_pairs[item], probe)
        self._trail.remove(self._passed, probe)

    def _finish(self, finish: Finish) -> None:
        self._trail.put(self.finishes, finish.row, finish)
        self._trail.assign(self._finished, finish.row, STATES.index(finish.outcome))
        self._trail.assign(self._is_new, finish.row, finish.outcome == "new")
        self._trail.remove(self.junk, finish.row)
        if finish.outcome == "junk":
            self._trail.put(self.junk, finish.row, None)

    def _detach(self, id_: int, detach: Detach) -> None:
        rows, leaving = np.array(detach.items), set(detach.items)
        if detach.frame is not None:
            self._trail.put(self._cuts, id_, (int(self._tracks[rows[0]]), detach.frame))
        for edge, row, other in list(self.identities.edges(rows)):
            if edge not in self.rulings and other not in leaving:  # A link, not a verdict.
                self.identities.unjoin(edge, row, other)
        self.identities.detach(
            np.setdiff1d(rows, detach.keep_track), np.setdiff1d(rows, detach.keep_name or ())
        )
