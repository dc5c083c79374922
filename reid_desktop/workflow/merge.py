"""Merging another session into this one. What contradicts this one waits for a person to settle."""

import dataclasses
from datetime import tzinfo
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.items import Batch
from reid_desktop.domain.progress import Progress
from reid_desktop.domain.values import in_zone
from reid_desktop.workflow.importing.intake import (
    ImportReport,
    Intake,
    changing_gallery,
    copy_items,
)
from reid_desktop.workflow.importing.mixing import require_one_model
from reid_desktop.workflow.learned.learner import preset
from reid_desktop.workflow.review.colleague import merge_decisions
from reid_desktop.workflow.settings import adopt_clocks
from reid_desktop.workflow.workspace import Workspace


@dataclasses.dataclass(frozen=True)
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
    ours: Workspace,
    theirs: Workspace,
    progress: Progress,
    *,
    restore_erased: bool = False,
    same_model: bool = True,
) -> tuple[ImportReport, int, int]:
    """Returns the report on the items, and the numbers of decisions and disagreements."""
    ours.require_writable()
    with changing_gallery(ours.store):
        ours.refresh()
        record = ours.store.record
        is_blank = not (len(ours.catalogue) or len(record.erased) or record.model)
        kind = theirs.catalogue.kind
        if kind and kind == ours.catalogue.kind and kind.name == "given" and not same_model:
            require_one_model(ours.catalogue, theirs.catalogue.features)
        try:
            report = _take_items(ours, theirs, progress, restore_erased)
            if is_blank and report.added:
                _become_copy(ours, theirs)
                return report, len(ours.ledger.applied), len(ours.ledger.disputes)
        finally:
            ours.refresh()
    adopt_clocks(ours, theirs)
    if "subject" in theirs.log.settings.keys() - ours.log.settings.keys():
        ours.remember("subject", theirs.subject)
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
        done, is_abroad = 0, ours.catalogue.zone not in (None, catalogue.zone)
        for batch in copy_items(catalogue, missing):
            progress("Copying items", done, len(missing))
            intake.take(_in_zone(batch, catalogue.zone) if is_abroad else batch)
            done += len(batch.items)
    intake.finish()
    return intake.report


def _in_zone(batch: Batch, zone: tzinfo | None) -> Batch:
    """Plain times with the offset that they had in their own session."""
    items = []
    for item in batch.items:
        if (source := item.source) and source.start:
            source = replace(source, start=in_zone(source.start, zone))
        items.append(replace(item, time=item.time and in_zone(item.time, zone), source=source))
    return dataclasses.replace(batch, items=items)


def _become_copy(ours: Workspace, theirs: Workspace) -> None:
    """With the same rows, their log and working space hold as they are, and so do rankings."""
    store, record = ours.store, theirs.record()
    epoch = store.record.header.epoch
    assert theirs.learned.adapted
    preset(store, "space", {**theirs.learned.embedding.arrays, "epoch": np.array(epoch)})
    preset(store, "adaptation", theirs.learned.adapted.arrays)
    header = replace(record.header, epoch=epoch)
    ours.restart_from(dataclasses.replace(record, header=header), store.shards)
