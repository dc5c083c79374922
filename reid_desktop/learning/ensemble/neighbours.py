"""Each item's nearest neighbours, and the views of it that they lend, in linear memory."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from reid_desktop.domain.arrays import Floats, Ints
from reid_desktop.domain.progress import Progress
from reid_desktop.learning.axes import unit

NEIGHBOURS = 24
SAME_CAMERA = 0.05
"""Taken off a cosine within a camera, where background and light make strangers look alike."""
LINK_STRENGTH = 6

EXHAUSTIVE_UP_TO = 40_000
CELL_SIZE, CELLS_PER_ITEM = 500, 10
"""A larger gallery is cut into overlapping cells, and an item is compared within its own."""

_BLOCK_VALUES = 2**21


class Neighbours(NamedTuple):
    """(n, k) other rows and their cosines, nearest first."""

    rows: Ints
    cosines: Floats

    def links(self) -> csr_array:
        """(n, n) weights of mutual neighbours, as far as they stand out from the farthest.

        Where everyone is seen once or twice few stand out, so strangers are hardly linked.
        """
        size, count = self.rows.shape
        floor = self.cosines[:, -1:]
        standing = (self.cosines - floor) / (1 - floor).clip(1e-3)
        starts = np.arange(size + 1) * count
        one_way = csr_array((standing.ravel(), self.rows.flatten(), starts), (size, size))
        mutual: csr_array = one_way * one_way.T * LINK_STRENGTH
        return mutual

    def smoothed(self, vectors: Floats) -> Floats:
        """(n, d) unit rows, each joined by those that it is linked to."""
        return unit(vectors + self.links() @ vectors)

    def hubness(self) -> Floats:
        """(n,) from 0 to 1: high for an item that looks like everyone."""
        likeness = self.cosines.clip(0, 1).sum(axis=1) / NEIGHBOURS
        # What all items share would only add to every true match's distance.
        hubness: Floats = (likeness - np.quantile(likeness, 0.01)).clip(0)
        return hubness


def summed(vectors: Floats, groups: Ints) -> Floats:
    """The (g, d) sums of (n, d) rows, by (n,) groups numbered from 0."""
    ones = np.ones(len(groups), dtype=np.float32)
    return csr_array((ones, (groups, np.arange(len(groups))))) @ vectors


def nearest(vectors: Floats, cameras: Ints, progress: Progress) -> Neighbours:
    """The neighbours of (n, d) unit rows. Where they are too few, the rest have cosine -1."""
    shape = len(vectors), min(NEIGHBOURS, len(vectors) - 1)
    found = Neighbours(np.zeros(shape, dtype=np.int32), np.full(shape, -1, dtype=np.float32))
    done = 0
    for members, around in _cells(vectors):
        around = around[np.argsort(cameras[around], kind="stable")]
        others, seen_by, count = vectors[around], cameras[around], min(shape[1], len(around) - 1)
        for rows in _blocks(members, len(around)) if count > 0 else ():
            progress("Finding neighbours", done, len(vectors))
            done += len(rows)
            cosines = vectors[rows] @ others.T
            for camera in set(cameras[rows].tolist()) - {-1}:
                columns = slice(*seen_by.searchsorted([camera, camera + 1]))
                cosines[cameras[rows] == camera, columns] -= SAME_CAMERA
            cosines[rows[:, None] == around] = -np.inf
            places, found.cosines[rows, :count] = _highest(cosines, count)
            found.rows[rows, :count] = around[places]
    return found


def _cells(vectors: Floats) -> Iterator[tuple[Ints, Ints]]:
    """Each cell's own rows, and the rows in and around it."""
    rows = np.arange(len(vectors))
    if len(rows) <= EXHAUSTIVE_UP_TO:
        yield rows, rows
        return
    centres = vectors[np.random.default_rng(0).choice(rows, len(rows) // CELL_SIZE, replace=False)]
    for _ in range(2):
        homes = _nearest_centres(vectors, centres, 1)[:, 0]
        centres = unit(summed(vectors, homes))
    homes = _nearest_centres(vectors, centres, CELLS_PER_ITEM)
    order = np.argsort(homes, axis=None)
    for cell in np.split(order, np.flatnonzero(np.diff(homes.ravel()[order])) + 1):
        around, choice = np.divmod(cell, homes.shape[1])
        yield around[choice == 0], around


def _nearest_centres(vectors: Floats, centres: Floats, count: int) -> Ints:
    blocks = _blocks(np.arange(len(vectors)), len(centres))
    count = min(count, len(centres))
    return np.vstack([_highest(vectors[rows] @ centres.T, count)[0] for rows in blocks])


def _blocks(rows: Ints, width: int) -> list[Ints]:
    step = 1 + _BLOCK_VALUES // width
    return [rows[first : first + step] for first in range(0, len(rows), step)]


def _highest(values: Floats, count: int) -> tuple[Ints, Floats]:
    """The (m, count) columns and values that are highest in each of m rows, highest first."""
    # The best of each stripe give a floor that enough values reach, which spares a partition.
    height, width = values.shape
    stripes = min(width, 16 * count)
    bests = values[:, : width - width % stripes].reshape(height, -1, stripes).max(axis=1)
    floor = np.partition(bests, -count, axis=1)[:, [-count]]
    rows, columns = np.divmod(np.flatnonzero(values >= floor), width)
    kept = values[rows, columns]
    firsts = rows.searchsorted(np.arange(height))[:, None] + np.arange(count)
    chosen = np.lexsort((-kept, rows))[firsts]
    return columns[chosen], kept[chosen]
