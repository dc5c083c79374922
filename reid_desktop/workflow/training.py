"""Training the ranker on the confirmed identities, and telling whether that is up to date."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from reid_desktop.domain.actions import TEACHING
from reid_desktop.domain.arrays import Ints
from reid_desktop.domain.ensemble import METHODS, MIN_IDENTITIES
from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.ledger import Ledger
from reid_desktop.domain.progress import Progress
from reid_desktop.learning.axes import unit
from reid_desktop.learning.ensemble.training_set import confirmed_labels, gather, occasions_of
from reid_desktop.learning.evidence.adaptation import own_tracks
from reid_desktop.learning.hvil import Metric
from reid_desktop.storage.array_file import checksum, json_array, under
from reid_desktop.storage.stores import Staged
from reid_desktop.workflow.jobs import Job, Snapshot
from reid_desktop.workflow.learned.adapted import Basis, fit_wide_space, wide_vectors
from reid_desktop.workflow.learned.ensemble import Ensemble, TrainingReport
from reid_desktop.workflow.workspace import View, Workspace, now

GROWTH = 1.25
"""The window trains again when the confirmed identities have grown by this factor."""


@dataclass(frozen=True)
class TrainingStatus:
    confirmed: int
    """How many identities there are to train on now."""
    report: TrainingReport | None = None
    from_model: bool = False
    """Whether the ensemble came with the model from which the session was started."""
    out_of_date: bool = False

    @property
    def summary(self) -> str | None:
        remark = ", from a learned model" * self.from_model + ", out of date" * self.out_of_date
        return METHODS[self.report.adopted] + remark if self.report else None


class AdaptationJob(Job[Basis]):
    """Adapts afresh: to corrected times, cameras and tracks, or with times turned on or off."""

    def __init__(self, workspace: Workspace, uses_times: bool | None = None) -> None:
        workspace.require_writable()
        super().__init__(workspace)
        self._store, self._uses_times = workspace.store, uses_times
        self._draft: Staged | None = None
        self.is_incidental = False
        """Whether nobody asked for it, so that it may be dropped."""

    def _work(self, progress: Progress) -> Basis:
        basis = self._basis(progress)
        self._draft = self._store.stage_derived("adaptation", basis.adapt(progress))
        return basis

    def _basis(self, progress: Progress) -> Basis:
        basis = self.snapshot.basis()
        return basis if self._uses_times is None else replace(basis, uses_times=self._uses_times)

    def _keep(self, result: Basis) -> None:
        workspace = self._workspace
        if self.is_incidental and not self._is_current():
            return
        if self._uses_times is not None:
            workspace.remember("uses_times", self._uses_times)
        workspace.learner.adapt(self._kept(result), self._draft)

    def _kept(self, result: Basis) -> Basis:
        return self._workspace.basis()

    def _is_current(self) -> bool:
        """Otherwise keeping it would mean adapting once more, while the user waits."""
        then, current = self.snapshot.learned, self._workspace.learned
        return then.adapted is current.adapted

    def _release(self) -> None:
        if self._draft:
            self._draft.discard()


class TrainingJob(AdaptationJob):
    """Learns from the confirmed identities, and then adapts with what they taught."""

    def __init__(self, workspace: Workspace) -> None:
        workspace.require_writable()
        require_identities(workspace)
        super().__init__(workspace)

    def _basis(self, progress: Progress) -> Basis:
        return replace(self.snapshot.basis(), ensemble=_train(self.snapshot, progress))

    def _kept(self, result: Basis) -> Basis:
        assert result.ensemble
        self._workspace.save(ensemble=result.ensemble.arrays)
        return replace(self._workspace.basis(), ensemble=result.ensemble)


def is_due(workspace: Workspace) -> bool:
    """Whether the window should begin `due_job` by itself."""
    if workspace.store.read_only or not len(workspace.catalogue):
        return False
    adapted = workspace.learned.adapted
    return _wants_training(workspace) or not (
        adapted and workspace.basis().is_reflected_in(adapted)
    )


def due_job(workspace: Workspace) -> AdaptationJob:
    job = TrainingJob(workspace) if _wants_training(workspace) else AdaptationJob(workspace)
    job.is_incidental = True
    return job


def _wants_training(workspace: Workspace) -> bool:
    """With enough more identities, or when a verdict that it learned from has been taken back."""
    confirmed, ensemble = _count_confirmed(workspace), workspace.learned.ensemble
    if confirmed < MIN_IDENTITIES or not ensemble:
        return confirmed >= MIN_IDENTITIES
    if confirmed >= GROWTH * ensemble.report.identities + MIN_IDENTITIES:
        return True
    own = workspace.store.record.ensemble
    return bool(own) and checksum(_taught(workspace.ledger)[: int(own["taught"][0])]) != int(
        own["taught"][1]
    )


def switch_times(workspace: Workspace, wanted: bool) -> None:
    if not len(workspace.catalogue):
        workspace.remember("uses_times", wanted)
    elif wanted != workspace.uses_times:
        AdaptationJob(workspace, wanted).complete()


def _train(snapshot: Snapshot, progress: Progress) -> Ensemble:
    # SciPy and FAISS take longer to import than most sessions take to open.
    from reid_desktop.learning.ensemble.comparison import compare

    catalogue, embedding = snapshot.catalogue, snapshot.learned.embedding
    confirmed = require_identities(snapshot)
    items = gather(*_groupings(snapshot), embedding.vectors, progress)
    wide, taught = fit_wide_space(catalogue, progress), _taught(snapshot.ledger)
    found = compare(
        items,
        unit(wide_vectors(wide, catalogue, items.rows)),
        snapshot.basis().times[items.rows],
        snapshot.scorer(),
        partial(_relearned, snapshot),
        progress,
    )
    return Ensemble(
        {
            "report": json_array(TrainingReport(now(), confirmed, found.methods, found.evidence)),
            **under("wide", replace(wide, weights=wide.weights @ found.discriminant).to_arrays()),
            "generation": np.array(embedding.generation, np.uint64),
            "taught": np.array([len(taught), checksum(taught)], np.uint64),
            "verdicts": np.array(_fingerprint(snapshot.ledger), np.uint64),
        }
    )


def require_identities(view: View) -> int:
    """Returns how many there are to train on."""
    if (confirmed := _count_confirmed(view)) < MIN_IDENTITIES:
        raise ReidError(
            f"Training needs at least {MIN_IDENTITIES} confirmed identities, and the session has "
            f"{confirmed}; confirm a match for {MIN_IDENTITIES - confirmed} more."
        )
    return confirmed


def status(workspace: Workspace) -> TrainingStatus:
    confirmed, ensemble = _count_confirmed(workspace), Ensemble.of(workspace.store.record)
    if not ensemble:
        return TrainingStatus(confirmed)
    if not workspace.store.record.ensemble:
        return TrainingStatus(confirmed, ensemble.report, from_model=True)
    then = int(ensemble.arrays["generation"]), int(ensemble.arrays["verdicts"])
    current = workspace.learned.embedding.generation, _fingerprint(workspace.ledger)
    return TrainingStatus(confirmed, ensemble.report, out_of_date=then != current)


def _groupings(view: View) -> tuple[Ints, Ints, Ints]:
    """Each row's identity, camera and track. Junk is left out of its identity."""
    identities = view.ledger.identities
    labels = identities.labels.astype(np.int64)
    if view.ledger.junk:
        labels[list(view.ledger.junk)] = -1 - np.arange(len(view.ledger.junk))
        labels = np.unique(labels, return_inverse=True)[1]
    return labels, view.catalogue.cameras.codes, own_tracks(identities.tracks)


def _count_confirmed(view: View) -> int:
    """Over the grouped items alone, since the window asks often."""
    grouped = np.flatnonzero(view.ledger.identities.grouped)
    labels, cameras, tracks = (column[grouped] for column in _groupings(view))
    labels, tracks = own_tracks(labels), own_tracks(tracks)
    return len(confirmed_labels(labels, occasions_of(labels, cameras, tracks)))


def _relearned(snapshot: Snapshot, held_out: Ints) -> Metric:
    left_out = set(snapshot.ledger.identities.with_members(held_out).tolist())
    whole = snapshot.learned.metric
    metric = Metric(whole.vectors, whole.moments, whole.start)
    for number, _, judge in snapshot.ledger.rulings_from():
        if judge.row not in left_out and judge.item not in left_out:
            metric.learn(number, judge)
    return metric


def _taught(ledger: Ledger) -> Ints:
    """The ids of the verdicts that teach, oldest first."""
    ids = (entry.id for _, entry, judge in ledger.rulings_from() if judge.kind in TEACHING)
    return np.fromiter(ids, np.int64)


def _fingerprint(ledger: Ledger) -> int:
    """Of all that training learns from, so that undoing a change makes it up to date again."""
    grouped = np.flatnonzero(ledger.identities.grouped)
    return checksum(np.sort(_taught(ledger)), grouped, ledger.identities.labels[grouped])
