"""Random sequences of everything that can move a name or a note, against what must hold of them.

Every text is typed once, so the model is two sets: the texts that live, and those that ended.
"""

import shutil
import tempfile
from contextlib import suppress
from itertools import count
from pathlib import Path

import numpy as np
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from reid_desktop import ReidError, Session

COLUMNS = {
    "keys": list("abcdefghijkl"),
    "tracks": [None] * 4 + [1, 1, 1, 2, 2] + [None] * 3,
    "identities": [None] * 7 + ["Moon", "Moon", "Moon", "Star", "Star"],
}
FEATURES = np.random.default_rng(0).normal(size=(12, 4))
picks = st.integers(0, 11)
KINDS = ["match"] * 5 + ["rename", "note"] * 2 + ["differ", "retract", "split", "remove", "cut"]
decisions = st.tuples(st.sampled_from(KINDS), picks, picks)


def state(session):
    """The name, retired names and note of each group of keys. Numbers differ between sessions."""
    retired = {one.name: one.retired for one in session.overview()}
    found = {}
    for key in (item.key for item in session.items()):
        name = session.name_of(key)
        assert name is None or key in session.identities()[name]
        called = [n for n in (name, *retired.get(name, ())) if n and not n.startswith(("ID", "tr"))]
        found[tuple(session.confirmed(key))] = name, tuple(called), session.note(key)
    return found


def texts(groups):
    return sorted(text for _, called, note in groups for text in (*called, *note.split()))


class NamesAndNotes(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder, self.serials = Path(tempfile.mkdtemp()), count(100)
        self.session = Session.create(self.folder / "ours", operator="me")
        self.session.add_features(FEATURES, **COLUMNS)
        self.past, self.future, self.erased = [], [], set()

    def teardown(self):
        self.session.close()
        shutil.rmtree(self.folder)

    def decide(self, session, kind, first, second):
        """Returns the texts that were typed and ended, or None if it was refused."""
        keys = [item.key for item in session.items()]
        key, other = keys[first % len(keys)], keys[second % len(keys)]
        group, text = session.confirmed(key), f"{kind}{next(self.serials)}"
        part = [member for place, member in enumerate(group) if (second + 1) >> place % 4 & 1]
        matches = [v for v in session.verdicts(key) if v.kind == "match"]
        _, called, note = state(session)[tuple(group)]
        with suppress(ReidError):
            if kind == "rename":
                session.rename(key, text)
                return [text], list(called[:1])
            if kind == "note":
                session.set_note(key, text)
                return [text], note.split()
            if kind in ("match", "differ"):
                session.judge(key, other, kind.replace("differ", "look-alike"), overrule=True)
            elif kind == "retract" and matches:
                verdict = matches[second % len(matches)]
                session.retract(verdict.probe, verdict.item)
            elif kind == "cut":
                session.cut_track(key)
            else:
                (session.remove if kind == "remove" else session.split)(part)
            return [], []
        return None

    @rule(decision=decisions)
    def decide_here(self, decision):
        before = state(self.session)
        outcome = self.decide(self.session, *decision)
        after = state(self.session)
        if outcome is None:
            assert after == before
            return
        typed, ended = outcome
        assert sorted([*texts(after.values()), *ended]) == sorted([*texts(before.values()), *typed])
        changed = [group for group in after.keys() & before.keys() if after[group] != before[group]]
        assert len(changed) == len(typed)
        self.stepped(before)

    def stepped(self, before):
        self.past.append(before)
        self.future.clear()

    def fork(self):
        theirs = Session.create(self.folder / f"theirs{next(self.serials)}", operator="me")
        theirs.add(self.session.path)
        return theirs

    @rule(some=st.lists(decisions, min_size=1, max_size=5))
    def merge_work_that_went_on_from_ours(self, some):
        before = state(self.session)
        with self.fork() as theirs:
            for decision in some:
                self.decide(theirs, *decision)
            expected = state(theirs)
        report = self.session.merge(theirs.path)
        if report.disagreements:
            assert any(verdict.operator == "colleague" for verdict in self.session.verdicts())
            self.stepped(before)
            self.settle_all(accept=True)
            return
        after = state(self.session)
        assert after.keys() == expected.keys()
        for group, (_, called, note) in after.items():
            assert (called, sorted(note.split())) == (
                expected[group][1],
                sorted(expected[group][2].split()),
            )
        assert self.session.merge(theirs.path).decisions == 0
        if report.decisions:
            self.stepped(before)

    @rule(ours=decisions, their=decisions, accept=st.booleans())
    def merge_and_settle(self, ours, their, accept):
        with self.fork() as theirs:
            theirs.operator = "colleague"
            self.decide(theirs, *their)
        self.decide_here(ours)
        before, ledger = state(self.session), self.session.workspace.ledger
        ties = ledger.identities.tracks.tolist(), ledger.identities.imported.tolist()
        report = self.session.merge(theirs.path)
        if report.decisions or report.disagreements:
            self.stepped(before)
        if report.disagreements and their[0] in ("split", "cut", "rename", "match"):
            assert state(self.session) == before
            assert (ledger.identities.tracks.tolist(), ledger.identities.imported.tolist()) == ties
        self.settle_all(accept)
        again = self.session.merge(theirs.path)
        assert (again.decisions, again.disagreements) == (0, 0)

    def settle_all(self, accept):
        for disagreement in self.session.disagreements():
            before = state(self.session)
            self.session.settle(disagreement, accept=accept)
            self.stepped(before)
            assert accept or state(self.session) == before
            if disagreement.claim.what != "rename":
                assert texts(state(self.session).values()) == texts(before.values())

    @precondition(lambda self: len(state(self.session)) > 3)
    @rule(pick=picks)
    def erase(self, pick):
        before = state(self.session)
        group = list(before)[pick % len(before)]
        self.session.erase(key=group[0])
        self.erased.update(texts([before.pop(group)]))
        assert state(self.session) == before
        content = b"".join(f.read_bytes() for f in self.session.path.rglob("*") if f.is_file())
        assert [text for text in self.erased if text.encode() in content] == []
        self.past, self.future = [None] * len(self.past), [None] * len(self.future)

    @precondition(lambda self: self.past)
    @rule()
    def undo(self):
        self.future.append(state(self.session))
        self.session.undo()
        assert self.past.pop() in (None, state(self.session))
        # A disagreement that undo opens again is settled, so that each merge starts without any.
        if self.session.disagreements():
            self.redo()

    @precondition(lambda self: self.future)
    @rule()
    def redo(self):
        self.past.append(state(self.session))
        self.session.redo()
        assert self.future.pop() in (None, state(self.session))

    @invariant()
    def reads_the_same_from_disk_and_revives_nobody(self):
        with Session.open(self.session.path, read_only=True) as reopened:
            assert state(reopened) == state(self.session)
            assert self.erased.isdisjoint(texts(state(reopened).values()))


TestNamesAndNotes = NamesAndNotes.TestCase
TestNamesAndNotes.settings = settings(
    max_examples=10, stateful_step_count=25, phases=[Phase.generate]
)
