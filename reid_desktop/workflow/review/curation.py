"""Putting identities right: renaming, splitting and cutting tracks."""

import numpy as np

from reid_desktop.domain.actions import Detach, Judge, Name
from reid_desktop.domain.arrays import Ints
from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.names import folded
from reid_desktop.domain.values import as_name
from reid_desktop.domain.verdicts import NameClash
from reid_desktop.workflow.review.judging import separate
from reid_desktop.workflow.workspace import Draft, View

MAX_NAME = 200


def row_of(view: View, identity: str) -> int:
    """A row of the identity with this name, or else with this key."""
    identity = as_name(identity)
    members = view.ledger.names.all().get(identity)
    row = view.catalogue.find(identity) if members is None else int(members[0])
    if row is None:
        raise ReidError(f"The session has no identity or item called {identity!r}.")
    return row


def rename(draft: Draft, row: int, name: str, *, distinct: bool) -> None:
    ledger, name = draft.workspace.ledger, name.strip()
    if not 0 < len(name) <= MAX_NAME:
        raise ReidError(f"A name has from 1 to {MAX_NAME} characters.")
    wanted = folded(name)
    for taken, members in ledger.names.all().items():
        clashes = taken == name if distinct else folded(taken) == wanted
        if clashes and not ledger.identities.same(row, members[0]):
            raise NameClash(taken, draft.workspace.catalogue.key(members[0]))
    draft.do(Name(row, name))


def split(draft: Draft, rows: Ints) -> None:
    """The two sides are recorded as look-alikes, so neither is offered for the other again."""
    part = np.unique(rows)
    members = draft.workspace.ledger.identities.members(part[0]) if len(part) else part
    rest = np.setdiff1d(members, part)
    if not len(rest) or len(rest) + len(part) != len(members):
        raise ReidError("To split an identity, choose some of its items, but not all.")
    separate(draft, part, heir=int(rest[0]))
    draft.do(Judge(int(rest[0]), int(part[0]), "look-alike"))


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
    heirs = [*np.setdiff1d(identities.members(row), track), *track[~is_later]]
    draft.do(Detach(int(heirs[0]), tuple(track[is_later].tolist()), frame))
