"""Random sequences of decisions, against a model that recomputes everything from sets."""

import shutil
import tempfile
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from reid_desktop import Session
from reid_desktop.domain.verdicts import Contradiction

KEYS = "abcdefg"
FEATURES = np.random.default_rng(0).normal(size=(len(KEYS), 6))
pairs = st.sampled_from(list(combinations(KEYS, 2)))
kinds = st.sampled_from(["match", "match", "strong-negative", "look-alike", "unsure"])


class Model(NamedTuple):
    verdicts: frozenset = frozenset()  # (pair, kind, operator)
    links: frozenset = frozenset()

    def group(self, key):
        edges = [*self.links, *(pair for pair, kind, _ in self.verdicts if kind == "match")]
        found = {key}
        for _ in KEYS:
            found.update(*(edge for edge in edges if found & set(edge)))
        return found

    def differ(self, one, other):
        return any(
            kind in ("strong-negative", "look-alike")
            and {one, other} <= self.group(a) | self.group(b)
            and other not in self.group(one)
            for (a, b), kind, _ in self.verdicts
        )

    def contradicts(self, pair, kind):
        if kind == "match":
            return self.differ(*pair)
        return kind != "unsure" and pair[1] in self.group(pair[0])

    def having(self, *verdict):
        return self._replace(verdicts=self.verdicts | {verdict})

    def without(self, is_dropped):
        return self._replace(verdicts=frozenset(v for v in self.verdicts if not is_dropped(*v)))


class Decisions(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.session = self.new_session("me")
        self.past, self.future = [(Model(), self.fingerprint())], []
        self.colleagues = 0

    def teardown(self):
        self.session.close()
        shutil.rmtree(self.folder)

    def new_session(self, operator):
        session = Session.create(self.folder / operator, operator=operator)
        session.add_features(FEATURES, keys=list(KEYS))
        return session

    def fingerprint(self):
        session = self.session
        return (
            session.workspace.learned.metric.matrix.tobytes(),
            session.rank("a"),
            session.identities(),
        )

    @property
    def model(self):
        return self.past[-1][0]

    def stepped(self, model):
        self.past.append((model, self.fingerprint()))
        self.future.clear()

    @rule(pair=pairs, kind=kinds)
    def judge(self, pair, kind):
        model = self.model.without(lambda on, _, by: (on, by) == (pair, "me"))
        if model.contradicts(pair, kind):
            with pytest.raises(Contradiction):
                self.session.judge(*pair, kind)
        else:
            self.session.judge(*pair, kind)
            self.stepped(model.having(pair, kind, "me"))

    @precondition(lambda self: self.model.verdicts)
    @rule(data=st.data())
    def retract(self, data):
        pair, _, _ = data.draw(st.sampled_from(sorted(self.model.verdicts)))
        self.session.retract(*pair)
        self.stepped(self.model.without(lambda on, *_: on == pair))

    @rule(key=st.sampled_from(KEYS), data=st.data())
    def split(self, key, data):
        group = sorted(self.model.group(key))
        if len(group) < 2:
            return
        part = data.draw(st.sets(st.sampled_from(group), min_size=1, max_size=len(group) - 1))
        self.session.split(part)
        sides = sorted(set(group) - part), sorted(part)
        model = self.model.without(lambda on, kind, _: kind == "match" and len(part & {*on}) == 1)
        model = model._replace(links=frozenset(ab for ab in model.links if len(part & {*ab}) != 1))
        for first, *others in sides:
            for other in others:
                if other not in model.group(first):
                    model = model._replace(links=model.links | {(first, other)})
        pair = tuple(sorted(side[0] for side in sides))
        model = model.without(lambda on, _, by: (on, by) == (pair, "me"))
        self.stepped(model.having(pair, "look-alike", "me"))

    @rule(pair=pairs, kind=kinds)
    def merge(self, pair, kind):
        self.colleagues += 1
        name = f"colleague {self.colleagues}"
        with self.new_session(name) as theirs:
            theirs.judge(*pair, kind)
        disputed = self.model.contradicts(pair, kind)
        assert self.session.merge(theirs.path).disagreements == disputed
        assert self.session.merge(theirs.path).decisions == 0
        self.stepped(self.model if disputed else self.model.having(pair, kind, name))

    @precondition(lambda self: len(self.past) > 1)
    @rule()
    def undo(self):
        self.session.undo()
        self.future.append(self.past.pop())

    @precondition(lambda self: self.future)
    @rule()
    def redo(self):
        self.session.redo()
        self.past.append(self.future.pop())

    @rule()
    def reopen(self):
        with Session.open(self.session.path, read_only=True) as from_journal:
            assert from_journal.rank("a") == self.session.rank("a")
        self.session.close()
        self.session = Session.open(self.session.path, operator="me")

    @invariant()
    def agrees_with_the_model(self):
        model, fingerprint = self.past[-1]
        assert self.fingerprint() == fingerprint
        given = [
            (tuple(sorted([v.probe, v.item])), v.kind, v.operator) for v in self.session.verdicts()
        ]
        assert sorted(given) == sorted(model.verdicts)
        groups = {tuple(sorted(model.group(key))) for key in KEYS}
        named = self.session.identities()
        assert sorted(map(tuple, named.values())) == sorted(g for g in groups if len(g) > 1)
        assert all(name.startswith("ID-") and "(" not in name for name in named)
        offered = [tuple(sorted(model.group(c.key))) for c in self.session.rank("a")]
        assert sorted(offered) == sorted(
            g for g in groups if "a" not in g and not model.differ("a", g[0])
        )


TestDecisions = Decisions.TestCase
TestDecisions.settings = settings(max_examples=25, stateful_step_count=30)
