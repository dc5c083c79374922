"""Putting identities right: renaming, splitting and cutting tracks."""

import numpy as np

from reid_desktop.domain.actions import Judge
from reid_desktop.domain.arrays import Ints
from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.holders import Parting, naming, noting
from reid_desktop.domain.names import folded
from reid_desktop.domain.values import as_name
from reid_desktop.domain.verdicts import NameClash
from reid_desktop.workflow.review.judging import detaching, judge, separate
from reid_desktop.workflow.workspace import Draft, View

MAX_NAME = 200


def row_of(view: View, identity: str) -> int:
    """A row of the one identity that has this name, had it before a merge, or has this key."""
    identity, ledger = as_name(identity), view.ledger
    meanings: dict[int, str] = {}
    if (row := view.catalogue.find(identity)) is not None:
        meanings[int(ledger.identities.labels[row])] = "the key"
    for name, members in ledger.names.all().items():
        if name == identity:
            meanings[int(members[0])] = "the name"
        elif identity in ledger.names.retired(members[0]):
            meanings[int(members[0])] = "an earlier name"
    if not meanings:
        raise ReidError(f"The session has no identity or item called {identity!r}.")
    if len(meanings) > 1:
        key = view.catalogue.key
        told = (f"{what} of the one with the item {key(row)!r}" for row, what in meanings.items())
        raise ReidError(
            f"{identity!r} could mean several identities: it is {' and '.join(told)}. "
            "Choose one by key."
        )
    return next(iter(meanings))


def rename(draft: Draft, row: int, name: str, *, distinct: bool) -> None:
    ledger, name = draft.workspace.ledger, name.strip()
    if not 0 < len(name) <= MAX_NAME:
        raise ReidError(f"A name has from 1 to {MAX_NAME} characters.")
    wanted = folded(name)
    for current, members in ledger.names.all().items():
        for taken in [current] if distinct else [current, *ledger.names.retired(members[0])]:
            clashes = taken == name if distinct else folded(taken) == wanted
            if clashes and not ledger.identities.same(row, members[0]):
                raise NameClash(taken, draft.workspace.catalogue.key(members[0]))
    draft.do(naming(ledger, row, name))


def annotate(draft: Draft, row: int, text: str) -> None:
    ledger, text = draft.workspace.ledger, text.strip()
    if text != ledger.names.note(row):
        draft.do(noting(ledger, row, text))


def split(draft: Draft, rows: Ints) -> None:
    """The two sides are recorded as look-alikes, so neither is offered for the other again."""
    part = np.unique(rows)
    members = draft.workspace.ledger.identities.members(part[0]) if len(part) else part
    rest = np.setdiff1d(members, part)
    if not len(rest) or len(rest) + len(part) != len(members):
        raise ReidError("To split an identity, choose some of its items, but not all.")
    separate(draft, part, heir=int(rest[0]))
    draft.do(Judge(int(rest[0]), int(part[0]), "look-alike"))


def remove(draft: Draft, rows: Ints) -> None:
    """Each goes its own way, since nothing says that they are one individual."""
    identities = draft.workspace.ledger.identities
    rows = np.unique(rows)
    if not len(rows) or not identities.grouped[rows].all():
        raise ReidError("To remove items from an identity, choose some of one that has others.")
    for row in rows.tolist():
        if not len(rest := np.setdiff1d(identities.members(row), rows)):
            raise ReidError("To remove items from an identity, choose some, but not all.")
        separate(draft, np.array([row]), heir=int(rest[0]))
        draft.do(Judge(int(rest[0]), row, "look-alike"))


def move(draft: Draft, rows: Ints, to: int, *, overrule: bool) -> None:
    """They leave their identity as in a split, and join that of `to`."""
    if len(rows) and draft.workspace.ledger.identities.same(rows[0], to):
        raise ReidError("To move items, choose another identity than their own.")
    split(draft, rows)
    judge(draft, to, int(rows[0]), "match", overrule=overrule)


def cut_track(draft: Draft, row: int, frame: int | None) -> None:
    catalogue, identities = draft.workspace.catalogue, draft.workspace.ledger.identities
    track = identities.track_of(row)
    items = [catalogue.item(member) for member in track.tolist()]
    if all(item.frame is not None for item in items):
        frame = catalogue.item(row).frame if frame is None else frame
        is_later = np.array([item.frame for item in items]) >= frame
    elif frame is not None:
        raise ReidError(f"The track of {catalogue.key(row)!r} has no frame numbers.")
    elif all(item.time for item in items):
        is_later = catalogue.times[track] >= catalogue.times[row]
    else:
        is_later = track >= row
    if is_later.all() or not is_later.any():
        raise ReidError(f"The track of {catalogue.key(row)!r} has no items on one side of the cut.")
    # The name belongs to the other sightings, whichever half they turn out to be joined to.
    heir = int([*np.setdiff1d(identities.members(row), track), *track[~is_later]][0])
    parting = Parting(draft.workspace.ledger, row)
    draft.do(detaching(draft.workspace.ledger, track[is_later], heir, frame))
    for hand in parting.after_split(heir):
        draft.do(hand)
