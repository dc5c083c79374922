"""Checking that a session is what was written, and that its log explains what it learned."""

from dataclasses import dataclass, field

import numpy as np

from reid_desktop.domain.progress import Progress
from reid_desktop.learning.hvil import Metric
from reid_desktop.workflow.originals import changed_originals
from reid_desktop.workflow.workspace import Workspace


@dataclass
class Verification:
    files: int
    events: int
    missing_originals: int = 0
    """No fault: a session works without them."""
    problems: list[str] = field(default_factory=list)


def verify(workspace: Workspace, progress: Progress) -> Verification:
    store = workspace.store
    found = Verification(len(store.files()), len(workspace.log.events))
    found.problems = store.check(progress)
    if found.problems or not len(workspace.catalogue):
        return found
    progress("Replaying the log", 0, 1)
    stored = workspace.learned.metric
    replay = Metric(stored.vectors, stored.moments, stored.start)
    for number, _, judge in workspace.ledger.rulings_from():
        replay.learn(number, judge)
    # Another processor may round an update differently.
    if not np.allclose(replay.matrix, stored.matrix, atol=1e-3):
        found.problems.append("The stored metric is not what the log's verdicts teach.")
    changed, found.missing_originals = changed_originals(workspace.catalogue, progress)
    found.problems += [f"{path} has changed since it was imported." for path in changed]
    return found
