"""Training the ensemble from a snapshot, and telling whether it is still up to date."""

from dataclasses import dataclass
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
from reid_desktop.learning.hvil import Metric
from reid_desktop.learning.space.working_space import fit_space
from reid_desktop.storage.array_file import checksum, json_array, under
from reid_desktop.workflow.jobs import Job, Snapshot
from reid_desktop.workflow.learned.ensemble import (
    Ensemble,
    TrainingReport,
    in_blocks,
    own_tracks,
    require_size,
)
from reid_desktop.workflow.workspace import View, Workspace, now

WIDE_DIMENSIONS = 768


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


class TrainingJob(Job[Ensemble]):
    def __init__(self, workspace: Workspace) -> None:
        workspace.require_writable()
        require_identities(workspace)
        super().__init__(workspace)

    def _work(self, progress: Progress) -> Ensemble:
        return _train(self.snapshot, progress)

    def _keep(self, result: Ensemble) -> None:
        self._workspace.save(ensemble=result.arrays)
        self._workspace.learner.use_ensemble(result)


def _train(snapshot: Snapshot, progress: Progress) -> Ensemble:
    # SciPy takes longer to import than most sessions take to open.
    from reid_desktop.learning.ensemble.comparison import best_method, compare
    from reid_desktop.learning.ensemble.weak_models import Views

    catalogue, embedding = snapshot.catalogue, snapshot.learned.embedding
    require_size(catalogue)
    confirmed = require_identities(snapshot)
    training_set = gather(*_groupings(snapshot), embedding.vectors, progress)
    progress("Fitting a wider working space", 0, 1)
    assert catalogue.kind
    features, cameras = catalogue.features, catalogue.cameras.codes
    wide = fit_space(features, cameras, catalogue.kind.blocks, WIDE_DIMENSIONS)
    parts = [
        wide.linear(features[rows], cameras[rows])
        for rows in in_blocks(catalogue, training_set.rows)
    ]
    views = Views(embedding.vectors[training_set.rows], unit(np.vstack(parts)))
    found = compare(
        training_set, views, snapshot.learned.metric, partial(_relearned, snapshot), progress
    )
    adopted = best_method(found.accuracies)
    return Ensemble(
        {
            "report": json_array(TrainingReport(now(), confirmed, adopted, found.accuracies)),
            **{f"factors/{method}": factor for method, factor in found.factors.items()},
            **found.weak_models._asdict(),
            **under("narrow", embedding.space.to_arrays()),
            **under("wide", wide.to_arrays()),
            "generation": np.array(embedding.generation, np.uint64),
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
    labels, cameras, tracks = _groupings(view)
    return len(confirmed_labels(labels, occasions_of(labels, cameras, tracks)))


def _relearned(snapshot: Snapshot, held_out: Ints) -> Metric:
    left_out = set(snapshot.ledger.identities.with_members(held_out).tolist())
    whole = snapshot.learned.metric
    metric = Metric(whole.vectors, whole.moments, whole.start)
    for number, _, judge in snapshot.ledger.rulings_from():
        if judge.row not in left_out and judge.item not in left_out:
            metric.learn(number, judge)
    return metric


def _fingerprint(ledger: Ledger) -> int:
    """Of all that training learns from, so that undoing a change makes it up to date again."""
    taught = [id_ for id_, ruling in ledger.rulings.items() if ruling.judge.kind in TEACHING]
    grouped = np.flatnonzero(ledger.identities.grouped)
    return checksum(np.array(sorted(taught), np.int64), grouped, ledger.identities.labels[grouped])
