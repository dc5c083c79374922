"""Running every method over the same trials."""

from dataclasses import dataclass

from reid_desktop.domain.progress import Progress, silent
from reid_desktop.learning.evaluation import Accuracy, evaluate
from reid_desktop.simulation.measures import Measures
from reid_desktop.simulation.methods import MAKERS, SearchMethod
from reid_desktop.simulation.plan import Plan
from reid_desktop.simulation.review import Operator
from reid_desktop.simulation.trials import Population, Trial
from reid_desktop.workflow.session import Session


@dataclass(frozen=True)
class Simulation:
    plan: Plan
    probes: int
    gallery: int
    """The mean number of items in a split's gallery."""
    unseen_people: int
    with_times: bool
    methods: dict[str, Measures]
    notes: list[str]
    operator: str = "simulated"


def simulate(session: Session, plan: Plan, progress: Progress = silent) -> Simulation:
    """The session is only read. Its verdicts play no part: each trial starts afresh."""
    population = Population(session)
    trials = [population.draw(plan, split) for split in range(plan.splits)]
    probes, budget = len(trials[0].probes), plan.pages * plan.page_size
    methods = {}
    for name in plan.methods:
        splits, unseen = [], []
        for split, trial in enumerate(trials):
            method = MAKERS[name](session.workspace.catalogue, trial)
            operator, reviews = Operator(method, population, trial, plan), []
            for probe in range(probes):
                progress(f"Simulating {name}", split * probes + probe, plan.splits * probes)
                reviews.append(operator.review(probe))
            splits.append(reviews)
            unseen.append(_unseen_accuracy(method, population, trial))
        methods[name] = Measures.of(splits, unseen, budget)

    gallery = round(sum(len(trial.gallery) for trial in trials) / len(trials))
    notes = population.notes
    if gallery <= budget:
        notes.append("The pages hold the whole gallery, so only the images tell methods apart.")
    first = trials[0]
    return Simulation(plan, probes, gallery, len(first.unseen), first.is_timed, methods, notes)


def _unseen_accuracy(method: SearchMethod, population: Population, trial: Trial) -> Accuracy | None:
    if len(trial.unseen) < 2:
        return None
    probes, gallery = trial.unseen.T
    people, views = population.people, population.views
    scores = method.compare(probes, gallery)
    return evaluate(scores, people[probes], views[probes], people[gallery], views[gallery])
