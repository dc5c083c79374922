"""Arrays of boxes, a row each: left, top, right and bottom in pixels, then anything else."""

import numpy as np

from reid_desktop.domain.arrays import Floats
from reid_desktop.domain.items import Box


def sizes(boxes: Floats) -> Floats:
    return boxes[..., 2:4] - boxes[..., :2]


def centres(boxes: Floats) -> Floats:
    return (boxes[..., :2] + boxes[..., 2:4]) / 2


def areas(boxes: Floats) -> Floats:
    product: Floats = sizes(boxes).prod(axis=-1)
    return product


def around(centre: Floats, size: Floats) -> Floats:
    return np.concatenate([centre - size / 2, centre + size / 2], axis=-1)


def shared_areas(first: Floats, second: Floats) -> Floats:
    """The two arrays are broadcast: pass `first[:, None]` for every pair."""
    far = np.minimum(first[..., 2:4], second[..., 2:4])
    product: Floats = (far - np.maximum(first[..., :2], second[..., :2])).clip(min=0).prod(axis=-1)
    return product


def overlaps(first: Floats, second: Floats) -> Floats:
    """Intersection over union, broadcast likewise."""
    shared = shared_areas(first, second)
    return shared / (areas(first) + areas(second) - shared)


def as_box(row: Floats) -> Box:
    left, top, right, bottom = (round(edge) for edge in row[:4].tolist())
    return Box(left, top, right - left, bottom - top)
