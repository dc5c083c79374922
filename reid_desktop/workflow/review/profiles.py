"""Identities as the user looks them over: in a list, or one by one."""

from typing import NamedTuple

import numpy as np
from natsort import natsorted, ns

from reid_desktop.domain.arrays import Floats, Ints
from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.items import Item
from reid_desktop.domain.route import Route
from reid_desktop.workflow.review.candidates import undecided
from reid_desktop.workflow.route import route_on_cameras
from reid_desktop.workflow.workspace import View


class Identity(NamedTuple):
    name: str
    key: str
    """Its first item, which stands for it in calls."""
    size: int
    cameras: int
    retired: tuple[str, ...]
    """The names of those that were merged into it."""
    is_track: bool
    """Whether it is only what a tracker joined, which nobody has matched or named."""


class Profile(NamedTuple):
    items: list[Item]
    """The least typical first, since a wrong match is most likely there."""
    tracks: list[list[Item]]
    """Its tracks of two or more, as they stand after cuts."""
    note: str
    route: Route


def overview(view: View) -> list[Identity]:
    """By name, with numbers in their order, and bare tracks last."""
    found = [described(view, name, rows) for name, rows in view.ledger.names.all().items()]
    return natsorted(found, key=lambda one: (one.is_track, one.name), alg=ns.IGNORECASE)


def described(view: View, name: str, rows: Ints) -> Identity:
    cameras = set(view.catalogue.cameras.codes[rows].tolist()) - {-1}
    retired = tuple(view.ledger.names.retired(rows[0]))
    key, is_track = view.catalogue.key(int(rows[0])), not view.ledger.names.is_own(rows[0])
    return Identity(name, key, len(rows), len(cameras), retired, is_track)


def typicality(view: View, rows: Ints) -> Floats:
    """How like all these rows together each of them is."""
    return view.scorer().among([rows, *rows[:, None]]).of(slice(1))[0, 1:]


def profile(view: View, row: int) -> Profile:
    identities = view.ledger.identities
    rows = identities.members(row)
    items = {member: view.catalogue.item(member) for member in rows.tolist()}
    tracks: dict[int, list[Item]] = {}
    for track, item in zip(identities.tracks[rows].tolist(), items.values(), strict=True):
        tracks.setdefault(track, []).append(item)
    return Profile(
        [
            items[member]
            for member in rows[np.argsort(typicality(view, rows), kind="stable")].tolist()
        ],
        [members for track, members in tracks.items() if track != -1 and len(members) > 1],
        view.ledger.names.note(row),
        route_on_cameras(view, row),
    )


def most_alike(view: View, row: int) -> list[Identity]:
    """All other identities, the most like this row's first, and those ruled out last."""
    ledger, labels = view.ledger, view.ledger.identities.labels
    if not ledger.names.of(row):
        raise ReidError(f"{view.catalogue.key(row)!r} is in no identity.")
    others = [pair for pair in ledger.names.all().items() if pair[1][0] != labels[row]]
    groups = [ledger.identities.members(row), *(rows for _, rows in others)]
    scores = view.scorer().among(groups).of(slice(1))[0, 1:]
    is_possible = np.isin([rows[0] for _, rows in others], labels[undecided(view, row)])
    return [described(view, *others[place]) for place in np.lexsort((-scores, ~is_possible))]
