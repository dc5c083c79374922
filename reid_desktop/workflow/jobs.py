"""A session as it stood at one moment, for long jobs on other threads."""

from functools import cached_property
from typing import Protocol

from reid_desktop.domain.ledger import Ledger
from reid_desktop.domain.log import FeedbackLog
from reid_desktop.storage.catalogue import Catalogue
from reid_desktop.workflow.workspace import Workspace, replayed


class View(Protocol):
    """What a workspace and a snapshot of it have in common."""

    @property
    def catalogue(self) -> Catalogue: ...

    @property
    def ledger(self) -> Ledger: ...

    @property
    def log(self) -> FeedbackLog: ...


class Snapshot:
    def __init__(self, workspace: Workspace) -> None:
        self.path, self.operator = workspace.store.path, workspace.operator
        self.catalogue = workspace.catalogue
        self.embedding = workspace.learner.embedding
        self.vectors = self.embedding.vectors
        self.metric = workspace.learner.metric.copy()
        self.index = workspace.learner.index
        self.ensemble = workspace.ensemble
        self.labels = workspace.ledger.identities.labels.copy()
        """Each row's identity, named by its lowest row."""
        self.record = workspace.record()

    @cached_property
    def log(self) -> FeedbackLog:
        return FeedbackLog(self.record.events)

    @cached_property
    def ledger(self) -> Ledger:
        """Replayed by whichever thread first needs it, so that review need not wait."""
        return replayed(self.catalogue, self.log)
