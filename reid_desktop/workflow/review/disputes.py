"""A colleague's decisions that contradict this session. They have no effect until accepted."""

import numpy as np
from msgspec.structs import replace

from reid_desktop.domain.actions import (
    Claim,
    Correct,
    Correction,
    CorrectSource,
    Detach,
    Dispute,
    Finish,
    Gather,
    Judge,
    Name,
    Retract,
    Settle,
    rows_of,
)
from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.holders import naming
from reid_desktop.domain.verdicts import Contradiction, Disagreement
from reid_desktop.workflow.review import encounters, judging
from reid_desktop.workflow.review.history import decision, verdicts_of
from reid_desktop.workflow.workspace import Draft, View


def disagreements(view: View) -> list[Disagreement]:
    found = []
    for entry in sorted(view.ledger.disputes.values(), key=lambda entry: entry.time):
        assert isinstance(entry.action, Dispute)
        claim = entry.action.claim
        reason = objection(view, claim) or Contradiction("Nothing contradicts it any more.")
        said = replace(decision(view, replace(entry, action=claim)), in_force=False)
        if isinstance(claim, Retract) and reason.verdicts:
            said = replace(said, items=(reason.verdicts[0].item,))
        found.append(Disagreement(said, str(reason), reason.verdicts))
    return found


def settle(draft: Draft, id_: int, *, accept: bool) -> None:
    ledger = draft.workspace.ledger
    dispute = ledger.disputes[id_].action if id_ in ledger.disputes else None
    if not isinstance(dispute, Dispute):
        raise ReidError("That disagreement is not open.")
    draft.do(Settle(dispute.row, id_))
    match claim := dispute.claim if accept else None:
        case Judge():
            judging.judge(
                draft, claim.row, claim.item, claim.kind, overrule=True, in_group=claim.in_group
            )
        case Retract() if claim.verdict in ledger.rulings:
            judging.withdraw(draft, claim.verdict)
        case Name():
            draft.do(naming(ledger, claim.row, claim.name))
        case Finish() | Correct() | CorrectSource():
            draft.do(claim)
        case Gather():
            for item in claim.items:
                judging.make_way(draft, claim.row, item, "match")
            draft.do(claim)
        case Detach() if objection(draft.workspace, claim):
            part = np.intersect1d(claim.items, ledger.identities.members(claim.row))
            judging.separate(draft, part, claim.row, claim.frame)
            if claim.frame is None:
                draft.do(Judge(claim.row, int(part[0]), "look-alike"))


def _corrected_value(view: View, claim: Correction) -> object:
    corrections = view.catalogue.corrections
    if isinstance(claim, Correct):
        ours = corrections.of_items.get(claim.field, {}).get(claim.row)
        return ours and ours.value
    return corrections.of_sources.get(view.catalogue.source_codes[claim.row], {}).get(claim.field)


def objection(view: View, claim: Claim) -> Contradiction | None:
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
        case Gather():
            return encounters.objection_to_gathering(view, np.array(rows_of(claim)))
        case Detach() if any(ledger.identities.same(claim.row, item) for item in claim.items):
            leaving, matches = set(claim.items), ledger.holding_together(claim.row)
            across = (r for r in matches if (r.judge.row in leaving) != (r.judge.item in leaving))
            return Contradiction("Here the two parts are one identity.", verdicts_of(view, across))
        case Correct() | CorrectSource():
            return Contradiction(f"Here it was corrected to {_corrected_value(view, claim)}.")
    return None
