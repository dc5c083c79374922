"""Identities as the user looks them over: in a list, one by one, or as pairs that may be one."""

from typing import NamedTuple

import numpy as np
from natsort import natsorted, ns

from reid_desktop.domain.arrays import Floats, Ints
from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.items import Item
from reid_desktop.domain.progress import Progress, silent
from reid_desktop.domain.route import Route
from reid_desktop.workflow.review.frames import beside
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


MAX_IDENTITIES = 200_000
"""For comparing every pair. One identity can be compared with any number."""

SCORES_AT_ONCE = 2**23


class Suggestion(NamedTuple):
    first: Identity
    second: Identity
    score: float
    """Higher is more alike. It orders suggestions and is no probability."""


def suggestions(view: View, top: int = 100, progress: Progress = silent) -> list[Suggestion]:
    """Each identity with the one most like it that nothing rules out; the most alike first."""
    means = _Means(view)
    count = len(means.members)
    if count > MAX_IDENTITIES:
        raise ReidError(f"Suggestions compare up to {MAX_IDENTITIES:,} identities, not {count:,}.")
    pairs: dict[tuple[int, int], float] = {}
    step = max(1, SCORES_AT_ONCE // max(count, 1))
    for first in range(0, count, step):
        progress("Comparing identities", first, count)
        places = np.arange(first, min(first + step, count))
        for place, scores in zip(places.tolist(), means.likeness(places), strict=True):
            if np.isfinite(scores[partner := int(scores.argmax())]):
                pairs[min(place, partner), max(place, partner)] = float(scores[partner])
    best = sorted(pairs, key=pairs.__getitem__, reverse=True)[:top]
    return [Suggestion(means.identity(a), means.identity(b), pairs[a, b]) for a, b in best]


def most_alike(view: View, row: int) -> list[Identity]:
    """All other identities, the most like this row's first, and those ruled out last."""
    means = _Means(view)
    own = int(means.place_of[row])
    if own < 0:
        raise ReidError(f"{view.catalogue.key(row)!r} is in no identity.")
    order = np.argsort(-means.likeness(np.array([own]))[0], kind="stable")
    return [means.identity(place) for place in order.tolist() if place != own]


class _Means:
    """Every identity as the mean of its items."""

    def __init__(self, view: View) -> None:
        named = view.ledger.names.all()
        self._view, self._names, self.members = view, list(named), list(named.values())
        self.place_of = np.full(len(view.catalogue), -1)
        for place, rows in enumerate(self.members):
            self.place_of[rows] = place
        self._similarities = view.scorer().among(self.members)
        junk = self.place_of[list(view.ledger.junk)]
        junk_items = np.bincount(junk[junk >= 0], minlength=len(named))
        searched = self.place_of[view.catalogue.searched]
        is_searched = np.bincount(searched[searched >= 0], minlength=len(named)) > 0
        self._is_left_out = (junk_items == [len(rows) for rows in self.members]) | ~is_searched

    def identity(self, place: int) -> Identity:
        return described(self._view, self._names[place], self.members[place])

    def likeness(self, places: Ints) -> Floats:
        """(m, k) cosines under the metric; minus infinity where two cannot be one."""
        scores = self._similarities.of(places)
        scores[:, self._is_left_out] = scores[self._is_left_out[places]] = -np.inf
        for line, place in zip(scores, places.tolist(), strict=True):
            own = self.members[place]
            apart = [own, self._view.ledger.judged_different(own), beside(self._view, own)]
            ruled_out = self.place_of[np.concatenate(apart)]
            line[ruled_out[ruled_out >= 0]] = -np.inf
        return scores
