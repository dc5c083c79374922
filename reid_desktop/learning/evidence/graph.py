"""The graph of mutual neighbours, and how far a walk on it gets from some tracks."""

from typing import NamedTuple, Self

import numpy as np

from reid_desktop.domain.arrays import Floats, Ints

NEIGHBOURS = 24
STEPS = 2
FRONTIER = 64
"""Only the tracks that a step reached most strongly go on to the next."""
LONELY = 0.2
"""Added to each degree, so that a track's one faint link does not count as certain."""
MOST_HUBNESS = 4.0
"""Or someone with hundreds of images, a crowd by themselves, would sink in their own search."""

_BLOCK = 8192


class Neighbours(NamedTuple):
    """For each of m tracks, (m, k) others and their scores, best first."""

    tracks: Ints
    scores: Floats

    @classmethod
    def best(cls, own: Ints, tracks: Ints, scores: Floats, count: int) -> Self:
        """Of (m, c) candidates, which may repeat. Too few are filled up with the track itself."""
        scores = np.where(tracks == own[:, None], -np.inf, scores)
        # Sorting whole numbers that carry the track along is far quicker than an argsort.
        keys = np.sort(np.rint(scores.clip(-1e4) * -1e4).astype(np.int64) << 32 | tracks)
        keys[:, 1:][keys[:, 1:] == keys[:, :-1]] = 10**8 << 32
        keys = np.sort(keys)[:, :count]
        tracks, scores = (keys & 2**32 - 1).astype(np.int32), (keys >> 32).astype(np.float32) / -1e4
        is_real = scores > -1e4
        lowest = scores.min(axis=1, where=is_real, initial=scores.max(initial=0), keepdims=True)
        return cls(np.where(is_real, tracks, own[:, None]), np.where(is_real, scores, lowest))

    @classmethod
    def stacked(cls, parts: list[Self]) -> Self:
        return cls._make(map(np.concatenate, zip(*parts, strict=True)))

    def returned(self, values: Floats) -> Floats:
        """Given a (t, k) value for each neighbour, the one that it has for the track, or 0."""
        back = np.zeros_like(values)
        for first in range(0, len(back), _BLOCK):
            some = self.tracks[first : first + _BLOCK]
            own = np.arange(first, first + len(some), dtype=np.int32)[:, None, None]
            row, column, place = np.nonzero(self.tracks[some] == own)
            back[first + row, column] = values[some[row, column], place]
        return back

    def with_newcomers(self, new: Self) -> Self:
        """These tracks and then the `new`, which displace worse neighbours of the earlier ones."""
        count, both = self.tracks.shape[1], self.stacked([self, new])
        newcomer, column = np.nonzero(new.tracks < len(self.tracks))
        met = new.tracks[newcomer, column]
        changed = np.unique(met)
        scores = np.r_[self.scores[changed].ravel(), new.scores[newcomer, column]]
        others = np.r_[self.tracks[changed].ravel(), len(self.tracks) + newcomer]
        owners = np.r_[changed.repeat(count), met]
        order = np.lexsort((-scores, owners))
        kept = order[owners[order].searchsorted(changed)[:, None] + np.arange(count)]
        both.tracks[changed], both.scores[changed] = others[kept], scores[kept]
        return both


class Walk(NamedTuple):
    """The m tracks that a walk reached, ascending, and (m, 2) how much: at once, and later."""

    tracks: Ints
    reach: Floats

    def at(self, tracks: Ints) -> Floats:
        """(len(tracks), 2)."""
        if not len(self.tracks):
            return np.zeros((len(tracks), 2), np.float32)
        places = self.tracks.searchsorted(tracks).clip(max=len(self.tracks) - 1)
        reach: Floats = self.reach[places] * (self.tracks[places] == tracks)[:, None]
        return reach


class Graph(NamedTuple):
    """t tracks, each with k neighbours."""

    neighbours: Ints
    scores: Floats
    links: Floats
    """(t, k): how far the two stand out among each other's neighbours; 0 unless they are mutual."""
    degrees: Floats
    hubness: Floats
    """(t,): how much likelier than usual even a track's last neighbour is."""

    @classmethod
    def of(cls, neighbours: Neighbours) -> Self:
        last = neighbours.scores[:, -1]
        links = neighbours.scores - last[:, None]
        links /= max(float(np.median(links[:, 0])), 1.0)
        links *= neighbours.returned(links)
        hubness = (last - np.median(last)).clip(-2 * MOST_HUBNESS, MOST_HUBNESS)
        return cls(*neighbours, links, links.sum(axis=1) + LONELY, hubness)

    def walk(self, sources: Ints, barred: Ints) -> Walk:
        """How likely a random walk from each track is to end at these, and not at the barred."""
        mass: Floats = np.ones(len(sources), np.float32)
        found, amounts = [], []
        stops = np.sort(np.concatenate([sources, barred, [len(self.degrees)]]))
        for step in range(STEPS):
            if step:
                mass = np.where(stops[stops.searchsorted(sources)] == sources, 0, mass)
                best = np.argsort(-mass, kind="stable")[:FRONTIER]
                sources, mass = sources[best], mass[best]
            flow = (self.links[sources] * mass[:, None]).ravel()
            linked = np.flatnonzero(flow)
            sources, places = _distinct(self.neighbours[sources].ravel()[linked])
            mass = np.bincount(places, flow[linked], len(sources)) / self.degrees[sources]
            found.append(sources)
            amounts.append(mass)
        tracks, places = _distinct(np.concatenate(found))
        places = 2 * places + (np.arange(len(places)) >= len(found[0]))
        reach = np.bincount(places, np.concatenate(amounts), 2 * len(tracks))
        return Walk(tracks, reach.reshape(-1, 2).astype(np.float32))


def distinct(values: Ints) -> Ints:
    """`np.unique`, at a fraction of its cost for a few hundred values."""
    values = np.sort(values)
    is_first = np.ones(len(values), np.bool_)
    np.not_equal(values[1:], values[:-1], out=is_first[1:])
    return values[is_first]


def _distinct(values: Ints) -> tuple[Ints, Ints]:
    """The distinct values, and each value's place among them."""
    found = distinct(values)
    return found, found.searchsorted(values)
