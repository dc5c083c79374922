"""Merging another session into this one. What contradicts this one waits for a person to settle."""

import dataclasses
from collections.abc import Iterator
from datetime import tzinfo
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from reid_desktop.domain.actions import (
    Action,
    Detach,
    Dispute,
    Entry,
    Finish,
    Judge,
    Link,
    Name,
    Note,
    Retract,
    Settle,
    renumbered,
)
from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.items import Batch
from reid_desktop.domain.progress import Progress
from reid_desktop.domain.values import storable
from reid_desktop.domain.verdicts import Contradiction, Disagreement
from reid_desktop.workflow.importing.intake import (
    ImportReport,
    Intake,
    changing_gallery,
    copy_items,
)
from reid_desktop.workflow.importing.mixing import require_one_model
from reid_desktop.workflow.learned.learner import preset_embedding
from reid_desktop.workflow.review import judging
from reid_desktop.workflow.review.history import decision, verdicts_of
from reid_desktop.workflow.settings import settle_time_zone
from reid_desktop.workflow.workspace import Draft, View, Workspace

Claim = Judge | Retract | Name | Finish


class _NothingNew(Exception):
    """Leaves the step unwritten, so that merging twice changes nothing."""


def merge_decisions(ours: Workspace, theirs: View) -> tuple[int, int]:
    """Take over their decisions as one step. Returns how many were taken, and how many dispute."""
    try:
        with ours.step(merged=True) as draft:
            _Merge(draft, theirs).run()
            if not draft.entries:
                raise _NothingNew
            disputes = sum(isinstance(entry.action, Dispute) for entry in draft.entries)
            return len(draft.entries) - disputes, disputes
    except _NothingNew:
        return 0, 0


def disagreements(view: View) -> list[Disagreement]:
    found = []
    for entry in sorted(view.ledger.disputes.values(), key=lambda entry: entry.time):
        assert isinstance(entry.action, Dispute)
        claim = entry.action.claim
        objection = _objection(view, claim) or Contradiction("Nothing contradicts it any more.")
        said = replace(decision(view, replace(entry, action=claim)), in_force=False)
        if isinstance(claim, Retract) and objection.verdicts:
            said = replace(said, items=(objection.verdicts[0].item,))
        found.append(Disagreement(said, str(objection), objection.verdicts))
    return found


def settle(draft: Draft, id_: int, *, accept: bool) -> None:
    ledger = draft.workspace.ledger
    dispute = ledger.disputes[id_].action if id_ in ledger.disputes else None
    if not isinstance(dispute, Dispute):
        raise ReidError("That disagreement is not open.")
    claim = dispute.claim
    draft.do(Settle(claim.row, id_))
    if accept and isinstance(claim, Judge):
        judging.judge(draft, claim.row, claim.item, claim.kind, overrule=True)
    elif accept and (not isinstance(claim, Retract) or claim.verdict in ledger.rulings):
        draft.do(claim)


def _objection(view: View, claim: Claim) -> Contradiction | None:
    ledger = view.ledger
    match claim:
        case Judge():
            return judging.contradiction(view, claim.row, claim.item, claim.kind)
        case Retract() if ruling := ledger.rulings.get(claim.verdict):
            message = f"The verdict is {ruling.entry.operator}'s."
            return Contradiction(message, verdicts_of(view, [ruling]))
        case Name() if (name := ledger.names.chosen(claim.row)) not in (None, claim.name):
            return Contradiction(f"Here the identity is called {name!r}.")
        case Finish() if (ours := ledger.finishes.get(claim.row)) and ours.outcome:
            differs = ours.outcome != claim.outcome
            return Contradiction(f"Here the probe ended as {ours.outcome}.") if differs else None
    return None


class _Merge:
    def __init__(self, draft: Draft, theirs: View) -> None:
        self._draft, self._ours, self._theirs = draft, draft.workspace, theirs
        self._rows = self._ours.catalogue.rows_with(theirs.catalogue.fingerprints)
        self._undone_here = _made_in(self._ours) - self._ours.ledger.applied.keys()
        # What the colleague knew of, they changed on purpose.
        applied = self._ours.ledger.applied
        shared = [applied[id_].action for id_ in applied.keys() & theirs.ledger.applied.keys()]
        self._known_finishes = {action for action in shared if isinstance(action, Finish)}
        self._known_names = {action.name for action in shared if isinstance(action, Name)}
        self._known_names.update(theirs.catalogue.imported_names.names)

    def run(self) -> None:
        ledger = self._ours.ledger
        for id_ in sorted(_made_in(self._theirs) - self._theirs.ledger.applied.keys()):
            if withdrawal := self._withdrawal(id_):  # They undid it after an earlier merge.
                self._draft.do(withdrawal)
        for entry in self._standing():
            action = renumbered(entry.action, self._new_row)
            is_new = entry.id not in ledger.applied and entry.id not in self._undone_here
            if action and is_new and (taken := self._as_taken(action, entry)):
                self._draft.add(replace(entry, action=taken))

    def _new_row(self, row: int) -> int:
        return int(self._rows[row])

    def _standing(self) -> Iterator[Entry]:
        """Their decisions that still count. What they passed over is their own affair."""
        ledger = self._theirs.ledger
        for entry in (entry for step in self._theirs.log.done for entry in step.entries):
            match action := entry.action:
                case Judge():
                    stands = entry.id in ledger.rulings
                case Dispute():
                    stands = entry.id in ledger.disputes
                case Name():
                    stands = ledger.names.chosen(action.row) == action.name
                case Finish():
                    stands = ledger.finishes[action.row] is action
                case _:
                    stands = isinstance(action, Retract | Detach | Link | Note)
            if stands:
                yield entry

    def _as_taken(self, action: Action, entry: Entry) -> Action | None:
        ledger = self._ours.ledger
        match action:
            case Retract():
                target = ledger.applied.get(action.verdict)
                if not target or target.operator == entry.operator or target.id in ledger.disputes:
                    return self._withdrawal(action.verdict)
                return Dispute(action.row, action) if target.id in ledger.rulings else None
            case Link() if ledger.keeping_apart(action.row, action.item):
                return Dispute(action.row, Judge(action.row, action.item, "match"))
            case Note() if (ours := ledger.names.note(action.row)) not in action.text:
                return Note(action.row, f"{ours}\n{action.text}".strip())
            case Judge() | Name() | Finish() if self._contradicts(action):
                return Dispute(action.row, action)
        return action

    def _contradicts(self, claim: Judge | Name | Finish) -> bool:
        ledger = self._ours.ledger
        if isinstance(claim, Finish) and ledger.finishes.get(claim.row) in self._known_finishes:
            return False
        if isinstance(claim, Name) and ledger.names.chosen(claim.row) in self._known_names:
            return False
        return _objection(self._ours, claim) is not None

    def _withdrawal(self, id_: int) -> Action | None:
        ledger = self._ours.ledger
        if id_ in ledger.rulings:
            return Retract(ledger.rulings[id_].judge.row, id_)
        return Settle(ledger.disputes[id_].action.row, id_) if id_ in ledger.disputes else None


def _made_in(view: View) -> set[int]:
    return {entry.id for step in view.log.steps() if not step.merged for entry in step.entries}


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
    settle_time_zone(ours, theirs.log.settings.get("time_zone"))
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
    items = [
        replace(item, time=storable(item.time.replace(tzinfo=zone)))
        if item.time and not item.time.tzinfo
        else item
        for item in batch.items
    ]
    return dataclasses.replace(batch, items=items)


def _become_copy(ours: Workspace, theirs: Workspace) -> None:
    """With the same rows, their log and working space hold as they are, and so do rankings."""
    store, record = ours.store, theirs.record()
    epoch = store.record.header.epoch
    preset_embedding(store, {**theirs.learned.embedding.arrays, "epoch": np.array(epoch)})
    header = replace(record.header, epoch=epoch)
    ours.restart_from(dataclasses.replace(record, header=header), store.shards)
