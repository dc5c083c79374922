"""The rules for verdicts: what they teach, what they replace and what they may not contradict."""

from typing import get_args

import numpy as np

from reid_desktop.domain.actions import (
    DIFFERENT,
    TEACHING,
    Detach,
    Finish,
    Judge,
    Kind,
    Lesson,
    Link,
    Outcome,
    Retract,
)
from reid_desktop.domain.arrays import Ints
from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.verdicts import Contradiction
from reid_desktop.workflow.review.history import verdicts_of
from reid_desktop.workflow.workspace import Draft, View, Workspace


def judge(
    draft: Draft, probe: int, item: int, kind: Kind, *, overrule: bool, position: int | None = None
) -> None:
    """A second verdict by the same person on the same pair replaces the first."""
    workspace = draft.workspace
    if kind not in get_args(Kind):
        raise ReidError(f"A verdict is one of {', '.join(get_args(Kind))}, not {kind!r}.")
    if probe == item:
        raise ReidError(f"{workspace.catalogue.key(probe)!r} cannot be judged against itself.")
    for _, entry, earlier in workspace.ledger.on_pair(probe, item):
        if entry.operator == workspace.operator:
            if earlier.kind == kind:
                return
            draft.do(Retract(earlier.row, entry.id))
    if conflict := contradiction(workspace, probe, item, kind):
        if not overrule:
            raise conflict
        _make_way(draft, probe, item, kind)
    draft.do(Judge(probe, item, kind, _lesson(workspace, probe, item, kind), position))


def contradiction(view: View, probe: int, item: int, kind: Kind) -> Contradiction | None:
    ledger, catalogue, identities = view.ledger, view.catalogue, view.ledger.identities
    together = identities.same(probe, item)
    if kind in DIFFERENT and together:
        rulings = ledger.holding_together(probe)
        cause = "are already one identity, by " + ("matches" if rulings else "a track or a name")
    elif kind != "match" or together:
        return None
    elif rulings := ledger.keeping_apart(probe, item):
        cause = "belong to identities that were judged different"
    elif (
        identities.labels[catalogue.beside(identities.members(probe))] == identities.labels[item]
    ).any():
        cause = "belong to identities that appear side by side in one frame"
    else:
        return None
    message = f"{catalogue.key(probe)!r} and {catalogue.key(item)!r} {cause}."
    return Contradiction(message, verdicts_of(view, rulings))


def retract(draft: Draft, probe: int, item: int) -> None:
    rulings = draft.workspace.ledger.on_pair(probe, item)
    if not rulings:
        key = draft.workspace.catalogue.key
        raise ReidError(f"There is no verdict on {key(probe)!r} and {key(item)!r} to retract.")
    for _, entry, earlier in rulings:
        draft.do(Retract(earlier.row, entry.id))


def finish(draft: Draft, probe: int, outcome: Outcome | None, looked_at: int) -> None:
    """A track is reviewed as one probe, so all of it ends alike."""
    identities = draft.workspace.ledger.identities
    if outcome is not None and outcome not in get_args(Outcome):
        raise ReidError(f"A probe ends as one of {', '.join(get_args(Outcome))}, not {outcome!r}.")
    if outcome == "matched" and not identities.grouped[probe]:
        raise ReidError(f"{draft.workspace.catalogue.key(probe)!r} has no match yet.")
    mates = [row for row in identities.track_of(probe).tolist() if row != probe]
    for row in (probe, *mates):
        draft.do(Finish(row, outcome, int(looked_at)))


def separate(draft: Draft, part: Ints, heir: int) -> None:
    """Make two identities of one. Each stays whole, and the name goes with `heir`."""
    ledger = draft.workspace.ledger
    rest, leaving = np.setdiff1d(ledger.identities.members(heir), part), set(part.tolist())
    matches = ledger.holding_together(heir)
    draft.do(Detach(heir, tuple(part.tolist())))
    for _, entry, match in matches:
        if (match.row in leaving) != (match.item in leaving):
            draft.do(Retract(match.row, entry.id))
    for side in (rest, part):
        first, *others = np.unique(ledger.identities.labels[side]).tolist()
        for other in others:
            draft.do(Link(first, other))


def _make_way(draft: Draft, probe: int, item: int, kind: Kind) -> None:
    ledger = draft.workspace.ledger
    if kind == "match":
        for _, entry, earlier in ledger.keeping_apart(probe, item):
            draft.do(Retract(earlier.row, entry.id))
    else:
        track = ledger.identities.track_of(item)
        separate(draft, np.array([item]) if probe in track else track, heir=probe)


def _lesson(workspace: Workspace, probe: int, item: int, kind: Kind) -> Lesson | None:
    identities = workspace.ledger.identities
    if kind not in TEACHING or not workspace.learns or identities.same(probe, item):
        return None
    others = workspace.catalogue.in_gallery.copy()
    others[identities.members(probe)] = others[item] = False
    return workspace.learned.search.lesson(probe, item, others, is_match=kind == "match")
