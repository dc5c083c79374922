"""Bringing another session into this one: first its items, then its decisions."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from msgspec.structs import replace as replace_fields

from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.progress import Progress
from reid_desktop.workflow.imports.intake import ImportReport, Intake, changing_gallery, copy_items
from reid_desktop.workflow.state.workspace import Workspace
from reid_desktop.workflow.teams.teamwork import merge_decisions


@dataclass(frozen=True)
class MergeReport:
    source: Path
    items: int
    """How many items only the colleague had."""
    decisions: int
    disagreements: int


def merge(ours: Workspace, theirs: Workspace, progress: Progress) -> MergeReport:
    rows = ours.catalogue.rows_with(theirs.catalogue.fingerprints)
    if len(ours.catalogue) and len(rows) and (rows < 0).all():
        raise ReidError(f"{theirs.store.path} and {ours.store.path} have no items in common.")
    report, decisions, disagreements = absorb(ours, theirs, progress)
    return MergeReport(theirs.store.path, report.added, decisions, disagreements)


def absorb(
    ours: Workspace, theirs: Workspace, progress: Progress, *, restore_erased: bool = False
) -> tuple[ImportReport, int, int]:
    """Returns the report on the items, and the numbers of decisions and disagreements."""
    ours.require_writable()
    with changing_gallery(ours.store):
        ours.refresh()
        record = ours.store.record
        is_blank = not (len(ours.catalogue) or len(record.erased) or record.model)
        try:
            report = _take_items(ours, theirs, progress, restore_erased)
            if is_blank and report.added:
                _become_copy(ours, theirs)
                return report, len(ours.ledger.applied), len(ours.ledger.disputes)
        finally:
            ours.refresh()
    progress("Merging decisions", 0, 1)
    return report, *merge_decisions(ours, theirs)


def _take_items(
    ours: Workspace, theirs: Workspace, progress: Progress, restore_erased: bool
) -> ImportReport:
    catalogue, intake = theirs.catalogue, Intake(ours.store, restore_erased=restore_erased)
    missing = np.flatnonzero(ours.catalogue.rows_with(catalogue.fingerprints) < 0)
    intake.report.known = len(catalogue) - len(missing)
    if len(missing) and catalogue.kind:
        size = sum(file.stat().st_size for file in theirs.store.files())
        intake.expect(catalogue.kind, len(ours.catalogue) + len(missing), size // len(catalogue))
        done = 0
        for batch in copy_items(catalogue, missing):
            progress("Copying items", done, len(missing))
            intake.take(batch)
            done += len(batch.items)
    intake.finish()
    return intake.report


def _become_copy(ours: Workspace, theirs: Workspace) -> None:
    """With the same rows, their log and working space hold as they are, and so do rankings."""
    store, record = ours.store, theirs.record()
    epoch = store.record.header.epoch
    store.write_derived("space", {**theirs.learner.embedding.arrays, "epoch": np.array(epoch)})
    header = replace_fields(record.header, epoch=epoch, shards=len(store.shards))
    ours.restart_from(replace(record, header=header), store.shards)
