"""A simulated operator who labels a whole pool by answering the questions."""

from dataclasses import dataclass, replace

import numpy as np
from msgspec.structs import replace as replace_fields

from reid_desktop.domain.arrays import Ints
from reid_desktop.domain.progress import Progress, silent
from reid_desktop.simulation.plan import Plan
from reid_desktop.simulation.trials import Population
from reid_desktop.workflow.groups.doubts import still_open
from reid_desktop.workflow.session import Session


@dataclass(frozen=True)
class Labelling:
    """The work so far, and its result. An input is one tile toggled, or one key to go on."""

    shown_per_item: float
    inputs_per_item: float
    b_cubed_f: float
    identities: int
    """With each item that is in none."""


@dataclass(frozen=True)
class PoolSimulation:
    plan: Plan
    items: int
    people: int
    stages: dict[str, Labelling]
    operator: str = "simulated"

    def as_text(self) -> str:
        lines = [
            f"A simulated operator labels {self.items:,} items of {self.people:,} people, and "
            f"misses {self.plan.missed_toggles:.0%} of the toggles.\n",
            f"{'':28}{'Shown, an item':>16}{'Inputs, an item':>17}"
            f"{'B-cubed F':>11}{'Identities':>12}",
        ]
        lines += (
            f"{name:28}{one.shown_per_item:16.2f}{one.inputs_per_item:17.3f}"
            f"{one.b_cubed_f:11.1%}{one.identities:12,}"
            for name, one in self.stages.items()
        )
        return "\n".join(lines)


def simulate_pool(session: Session, plan: Plan, progress: Progress = silent) -> PoolSimulation:
    """The session is only read. Its verdicts and names play no part."""
    catalogue, people = session.workspace.catalogue, Population(session).people
    rows = np.flatnonzero(people >= 0)
    batch = catalogue.batch(rows)
    items = [
        replace_fields(catalogue.item(row), role="both", identity=None) for row in rows.tolist()
    ]
    if not (plan.times and session.uses_times):
        items = [replace_fields(item, time=None) for item in items]
    batch, stages = replace(batch, items=items), {}
    operator = PoolOperator(Session.in_memory(batch), people[rows], plan.missed_toggles, plan.seed)
    stages["Questions"] = operator.answer_all(progress)
    if plan.missed_toggles:
        operator.settle_doubts()
        stages["Then doubtful images"] = operator.answer_all(progress)
    while operator.session.undo():
        pass
    blind = PoolOperator(operator.session, people[rows], 1.0, plan.seed)
    stages["Every tick accepted unseen"] = blind.answer_all(progress)
    return PoolSimulation(plan, len(rows), len(np.unique(people[rows])), stages)


class PoolOperator:
    """Takes an identity to be whoever most of its items show."""

    def __init__(self, session: Session, people: Ints, missed_toggles: float, seed: int) -> None:
        self.session, self._people, self._missed = session, people, missed_toggles
        self._random = np.random.default_rng(seed)
        self._shown = self._inputs = 0

    def answer_all(self, progress: Progress = silent) -> Labelling:
        identities, items = self.session.workspace.ledger.identities, len(self._people)
        while question := self.session.next_question():
            progress("Simulating the questions", int(identities.matched.sum()), items)
            person, same = self._person(question.about), []
            for candidate in question.candidates:
                is_wrong = candidate.likely != (self._person(candidate.key) == person)
                toggles = is_wrong and self._random.random() >= self._missed
                same += [candidate.key] * (candidate.likely != toggles)
                self._inputs += toggles
            self._shown += len(question.candidates)
            self._inputs += 1
            self.session.answer(question, same)
        score, groups = (
            b_cubed_f(identities.labels, self._people),
            len(np.unique(identities.labels)),
        )
        return Labelling(self._shown / items, self._inputs / items, score, groups)

    def settle_doubts(self) -> None:
        session = self.session
        for doubt in still_open(session.workspace, session.doubtful()):
            self._shown, self._inputs = self._shown + 1, self._inputs + 1
            person = self._people[session.workspace.catalogue.row(doubt.key)]
            if person == self._person(doubt.home) or self._random.random() < self._missed:
                session.mark_checked(doubt.key)
            elif doubt.better and person == self._person(doubt.better):
                session.move(doubt.track, doubt.better, overrule=True)
            else:
                session.split(doubt.track)

    def _person(self, key: str) -> int:
        workspace = self.session.workspace
        members = workspace.ledger.identities.members(workspace.catalogue.row(key))
        return int(np.bincount(self._people[members]).argmax())


def b_cubed_f(labels: Ints, people: Ints) -> float:
    """The harmonic mean of the items' mean precision and mean recall, for two (n,) groupings."""
    pairs = np.column_stack([labels, people])
    _, places, counts = np.unique(pairs, axis=0, return_inverse=True, return_counts=True)
    precision, recall = (np.mean(counts[places] / np.bincount(by)[by]) for by in (labels, people))
    return float(2 * precision * recall / (precision + recall))
