"""Identities as the user looks them over: all in a list, or one with its least typical first."""

from typing import NamedTuple

import numpy as np
from natsort import natsorted, ns

from reid_desktop.domain.arrays import Ints
from reid_desktop.domain.items import Item
from reid_desktop.workflow.workspace import View


class Identity(NamedTuple):
    name: str
    key: str
    """Its first item, which stands for it in calls."""
    size: int
    cameras: int


class Profile(NamedTuple):
    items: list[Item]
    """The least typical first, since a wrong match is most likely there."""
    tracks: list[list[Item]]
    """Its tracks of two or more, as they stand after cuts."""
    note: str


def overview(view: View) -> list[Identity]:
    """By name, with numbers in their order."""
    found = [described(view, name, rows) for name, rows in view.ledger.names.all().items()]
    return natsorted(found, key=lambda identity: identity.name, alg=ns.IGNORECASE)


def described(view: View, name: str, rows: Ints) -> Identity:
    cameras = set(view.catalogue.cameras.codes[rows].tolist()) - {-1}
    return Identity(name, view.catalogue.key(int(rows[0])), len(rows), len(cameras))


def profile(view: View, row: int) -> Profile:
    identities = view.ledger.identities
    rows = identities.members(row)
    typicality = view.scorer().among([rows, *rows[:, None]]).of(slice(1))[0, 1:]
    items = {member: view.catalogue.item(member) for member in rows.tolist()}
    tracks: dict[int, list[Item]] = {}
    for track, item in zip(identities.tracks[rows].tolist(), items.values(), strict=True):
        tracks.setdefault(track, []).append(item)
    return Profile(
        [items[member] for member in rows[np.argsort(typicality, kind="stable")].tolist()],
        [members for track, members in tracks.items() if track != -1 and len(members) > 1],
        view.ledger.names.note(row),
    )
