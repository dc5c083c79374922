"""The tracker's boxes that the items of a track stand for."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from reid_desktop.domain.arrays import Ints, Mask
from reid_desktop.domain.boxes import overlaps
from reid_desktop.domain.items import Item

SAME_BOX = 0.5
"""Boxes of one frame that overlap this much may be two detections of one individual."""


def boxes_of(item: Item) -> Ints:
    """(m, 5): the frame and box of each of the tracker's lines that this item stands for."""
    if not item.tracker_boxes and item.box and item.frame is not None:
        return np.array([[item.frame, *item.box]], "<i4")
    return np.frombuffer(item.tracker_boxes, "<i4").reshape(-1, 5)


def track_boxes(items: Sequence[Item], cuts: Sequence[int]) -> tuple[Ints, Ints]:
    """The (m, 5) boxes of one imported track, and (m,) the place in `items` of each one's owner.

    A box that a cut parts from its item goes to the nearest item on its own side.
    """
    spans = list(map(boxes_of, items))
    boxes, owners = np.concatenate(spans), np.repeat(np.arange(len(items)), list(map(len, spans)))
    if not cuts:
        return boxes, owners
    kept = np.array([item.frame or 0 for item in items])
    order = np.argsort(kept, kind="stable")
    side, kept_sides = (
        np.searchsorted(sorted(cuts), frames, side="right") for frames in (boxes[:, 0], kept[order])
    )
    first, last = kept_sides.searchsorted(side), kept_sides.searchsorted(side, "right") - 1
    return boxes, order[np.clip(np.argsort(order)[owners], first, np.maximum(last, 0))]


def are_apart(boxes: Ints, others: Ints) -> Mask:
    """Whether (..., 4) boxes of one frame, each x, y, width and height, show different subjects."""
    first, second = (
        np.concatenate([some[..., :2], some[..., :2] + some[..., 2:]], axis=-1, dtype=np.float64)
        for some in (boxes, others)
    )
    return overlaps(first, second) < SAME_BOX


def with_own_boxes(items: Sequence[Item], cuts: Sequence[int]) -> list[Item]:
    """The items of one imported track, each with just the boxes on its own side of the cuts."""
    if not all(item.tracker_boxes for item in items):
        return list(items)
    boxes, owners = track_boxes(items, cuts)
    times = np.frombuffer(b"".join(item.tracker_times for item in items), "<f8")
    has_times, found = len(times) == len(boxes), []
    for place, item in enumerate(items):
        own = owners == place
        if has_times:
            later = times[own] - (item.timestamp or 0)
        else:
            frames = max(int(np.ptp(boxes_of(item)[:, 0])), 1)
            later = (boxes[own, 0] - (item.frame or 0)) * (item.span[1] - item.span[0]) / frames
        changes = {
            "tracker_boxes": boxes[own].tobytes(),
            "tracker_times": times[own].tobytes() if has_times else b"",
            "span": (float(later.min(initial=0)), float(later.max(initial=0))),
        }
        found.append(replace(item, **changes))
    return found
