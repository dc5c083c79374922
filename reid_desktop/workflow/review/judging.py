"""The rules for verdicts: what they teach, what they replace and what they may not contradict."""

from typing import get_args

import numpy as np
from msgspec.structs import replace

from reid_desktop.domain.actions import (
    DIFFERENT,
    TEACHING,
    Detach,
    Entry,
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
from reid_desktop.domain.holders import Parting
from reid_desktop.domain.ledger import Ledger
from reid_desktop.domain.verdicts import Contradiction
from reid_desktop.workflow.review.frames import beside
from reid_desktop.workflow.review.history import verdicts_of
from reid_desktop.workflow.workspace import Draft, View, Workspace


def judge(
    draft: Draft,
    probe: int,
    item: int,
    kind: Kind,
    *,
    overrule: bool,
    position: int | None = None,
    in_group: bool = False,
    teaches: bool = True,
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
            withdraw(draft, entry.id)
    if conflict := contradiction(workspace, probe, item, kind):
        if not overrule:
            raise conflict
        make_way(draft, probe, item, kind)
    lesson = _lesson(workspace, probe, item, kind) if teaches else None
    draft.do(Judge(probe, item, kind, lesson, position, in_group))


def contradiction(view: View, probe: int, item: int, kind: Kind) -> Contradiction | None:
    ledger, catalogue, identities = view.ledger, view.catalogue, view.ledger.identities
    together = identities.same(probe, item)
    if kind in DIFFERENT and together:
        rulings = ledger.holding_together(probe)
        cause = "are already one identity, by " + (
            "matches" if rulings else "a track, an encounter or a name"
        )
    elif kind != "match" or together:
        return None
    elif rulings := ledger.keeping_apart(probe, item):
        cause = "belong to identities that were judged different"
    elif identities.labels[item] in identities.labels[beside(view, identities.members(probe))]:
        cause = "belong to identities that appear side by side in one frame"
    else:
        return None
    message = f"{catalogue.key(probe)!r} and {catalogue.key(item)!r} {cause}."
    return Contradiction(message, verdicts_of(view, rulings))


def names_joined(view: View, probe: int, items: Ints) -> list[str]:
    """The names that a match would join, if it would join two or more. A track's own is none."""
    names, labels = view.ledger.names, view.ledger.identities.labels
    named = filter(names.is_own, dict.fromkeys(labels[[probe, *items]].tolist()))
    joined = [name for label in named if (name := names.of(label))]
    return joined if len(joined) > 1 else []


def retract(draft: Draft, probe: int, item: int) -> None:
    rulings = draft.workspace.ledger.on_pair(probe, item)
    if not rulings:
        key = draft.workspace.catalogue.key
        raise ReidError(f"There is no verdict on {key(probe)!r} and {key(item)!r} to retract.")
    for ruling in rulings:
        withdraw(draft, ruling.entry.id)


def withdraw(draft: Draft, verdict: int, by: Entry | None = None) -> None:
    """If that parts an identity, its names and notes go with those for whom they were written.

    `by` is a colleague's entry to the same effect, whose author and time are kept.
    """
    row = draft.workspace.ledger.rulings[verdict].judge.row
    parting, action = Parting(draft.workspace.ledger, row), Retract(row, verdict)
    if by:
        draft.add(replace(by, action=action))
    else:
        draft.do(action)
    for hand in parting.after_retraction():
        draft.do(hand)


def finish(draft: Draft, probe: int, outcome: Outcome | None, looked_at: int) -> None:
    """A track or an encounter is reviewed as one probe, so all of it ends alike.

    Junk among its items, such as a crop whose box was corrected, stays junk.
    """
    identities, junk = draft.workspace.ledger.identities, draft.workspace.ledger.junk
    if outcome is not None and outcome not in get_args(Outcome):
        raise ReidError(f"A probe ends as one of {', '.join(get_args(Outcome))}, not {outcome!r}.")
    if outcome == "matched" and not identities.has_match(np.array([probe]))[0]:
        raise ReidError(f"{draft.workspace.catalogue.key(probe)!r} has no match yet.")
    mates = [row for row in identities.track_of(probe).tolist() if row != probe]
    for row in (probe, *(row for row in mates if probe in junk or row not in junk)):
        draft.do(Finish(row, outcome, int(looked_at)))


def separate(draft: Draft, part: Ints, heir: int, frame: int | None = None) -> None:
    """Make two identities of one, each of which stays whole. `heir` is one of the rest."""
    ledger = draft.workspace.ledger
    rest, leaving = np.setdiff1d(ledger.identities.members(heir), part), set(part.tolist())
    matches, parting = ledger.holding_together(heir), Parting(ledger, heir)
    draft.do(detaching(ledger, part, heir, frame))
    for _, entry, match in matches:
        if (match.row in leaving) != (match.item in leaving):
            draft.do(Retract(match.row, entry.id))
    for side in (rest, part):
        first, *others = np.unique(ledger.identities.labels[side]).tolist()
        for other in others:
            draft.do(Link(first, other))
    for hand in parting.after_split(heir):
        draft.do(hand)


def detaching(ledger: Ledger, part: Ints, heir: int, frame: int | None) -> Detach:
    """A track or an imported name that leaves whole stays what it is."""
    rest = np.setdiff1d(ledger.identities.members(int(part[0])), part)
    keep_track, keep_name = (
        tuple(part[(codes[part] != -1) & ~np.isin(codes[part], codes[rest])].tolist())
        for codes in (ledger.identities.tracks, ledger.identities.imported)
    )
    return Detach(heir, tuple(part.tolist()), frame, keep_track, keep_name)


def make_way(draft: Draft, probe: int, item: int, kind: Kind) -> None:
    """Set aside what stands against this verdict."""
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
    if workspace.catalogue.on_other_side(probe, np.array([item]))[0]:
        return None
    others = workspace.searchable()
    others[identities.members(probe)] = others[item] = False
    return workspace.scorer().lesson(probe, item, others, is_match=kind == "match")
