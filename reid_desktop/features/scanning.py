"""Looking through one period of a video: the part of its import that is spread over cores."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from reid_desktop.domain.arrays import Floats
from reid_desktop.domain.boxes import areas, shared_areas, sizes
from reid_desktop.features.detection import Detector, resized
from reid_desktop.features.files import Unreadable
from reid_desktop.features.motion import MotionDetector
from reid_desktop.features.network import Pixels
from reid_desktop.features.video import Frame, Video

_CROP_SIDE = 384
"""Enough for a thumbnail and for any model. Exports cut the video again."""
_STILL_WIDTH = 256
_STILL_LEVELS = 15
_STILL_PIXELS = 8
_STILL_SECONDS = 5
"""The detector looks this often even if nothing seems to change."""
_COLOUR_SIZE = (16, 32)
_STRIPES = ((4, 10), (10, 16), (16, 22), (22, 29))
"""Rows of a crop of that size: chest, waist, thighs and shins."""


class Detection(NamedTuple):
    frame: int
    """Counted from 1 among the frames that decode."""
    time: float
    """Seconds, at the pace at which it was filmed."""
    box: Floats
    """Left, top, right, bottom and score."""
    clear: float
    """The share of the box that nobody nearer covers, and less at the side of the frame."""
    colours: Floats
    """Of unit length, to be compared by the dot product."""
    jpeg: bytes


@dataclass(frozen=True)
class Segment:
    path: Path
    period: tuple[float, float]
    interval: float
    """Between the frames that are looked at, in the video's own seconds."""
    detector: Detector | None
    """None to look for motion."""


@dataclass
class Scanned:
    timestamps: list[float] = field(default_factory=list)
    """Of every frame that decodes."""
    samples: dict[int, list[Detection]] = field(default_factory=dict)
    """By place in `timestamps`. The detections' frames and times are yet to be filled in."""
    failure: str | None = None


def sampling_interval(rate: float) -> float:
    """Seconds. More than four looks a second track no better, and fewer than two lose people."""
    return max(float(np.clip(3 / rate, 0.24, 0.5)), 1 / rate)


def scan(segment: Segment) -> Scanned:
    try:
        with Video(segment.path) as video:
            return _scan(video, segment)
    except Unreadable as error:
        if error.path != segment.path:  # The model, without which nothing can be searched.
            raise
        return Scanned(failure=error.reason)


def _scan(video: Video, segment: Segment) -> Scanned:
    def slot_of(timestamp: float) -> int:
        return int(timestamp / segment.interval + 0.01)  # Containers round their timestamps.

    timeline, scanned = video.timeline, Scanned()
    detector = segment.detector or MotionDetector(video.path, timeline, segment.period)
    # The samples follow one grid over the whole video, so no period's start disturbs their pace.
    earlier = timeline.times[: timeline.times.searchsorted(segment.period[0])]
    slot, looked = slot_of(earlier[-1]) if len(earlier) else -1, -np.inf
    last_seen: Pixels | None = None
    found: list[Detection] = []
    for frame in video.frames(*segment.period):
        scanned.timestamps.append(frame.timestamp)
        before, slot = slot, slot_of(frame.timestamp)
        if slot == before:
            continue
        grey = _small_grey(frame, timeline.size)
        if frame.timestamp - looked >= _STILL_SECONDS or _differ(grey, last_seen):
            pixels = frame.pixels()
            found = describe_boxes(pixels, detector.detect(pixels))
            last_seen, looked = grey, frame.timestamp
        else:  # Whoever stands still keeps their box. A crop must be of its own frame.
            found = [seen._replace(jpeg=b"") for seen in found]
        scanned.samples[len(scanned.timestamps) - 1] = found
    return scanned


def describe_boxes(pixels: Pixels, boxes: Floats) -> list[Detection]:
    # Of two people who overlap, the one whose feet are lower in the picture is nearer.
    is_nearer = boxes[:, 3] > boxes[:, 3:4] - 0.05 * sizes(boxes)[:, 1:]
    covered = shared_areas(boxes[:, None], boxes) * is_nearer * ~np.eye(len(boxes), dtype=bool)
    clear = 1 - covered.max(axis=1, initial=0) / areas(boxes)
    clear[(boxes[:, 0] <= 1) | (boxes[:, 2] >= pixels.shape[1] - 1)] *= 0.75  # Half in, half out.
    found = []
    for box, share in zip(boxes, clear.tolist(), strict=True):
        left, top, right, bottom = box[:4].astype(int)
        crop = pixels[top:bottom, left:right]
        if (scale := _CROP_SIDE / max(crop.shape)) < 1:
            crop = resized(crop, scale)
        found.append(Detection(0, 0, box, share, _colours(crop), _jpeg(crop)))
    return found


def _colours(crop: Pixels) -> Floats:
    """The square roots of a Lab histogram for each stripe, weighted towards the middle."""
    small = cv2.resize(crop, _COLOUR_SIZE, interpolation=cv2.INTER_AREA)
    light, red, yellow = (
        np.asarray(cv2.cvtColor(small, cv2.COLOR_RGB2Lab), np.uint8).reshape(-1, 3).T
    )
    hues = (_HUE_BINS[red][:, :, None] * _HUE_BINS[yellow][:, None]).reshape(len(red), -1)
    counts = (_WEIGHTS[:, None] * _LIGHT_BINS[light].T) @ hues
    roots: Floats = np.sqrt(counts).ravel()
    return roots


def _soft_bins(places: Floats, count: int) -> Floats:
    """A value is shared between its two nearest bins, so that no count jumps with the light."""
    apart = abs(places.clip(0, count - 1)[:, None] - np.arange(count))
    return np.asarray((1 - apart).clip(min=0), np.float32)


def _stripe_weights() -> Floats:
    rows, columns = np.indices(_COLOUR_SIZE[::-1]).reshape(2, -1)
    middle = np.exp(-(((columns - columns.mean()) / 2.7) ** 2) / 2)
    weights = np.array([middle * (top <= rows) * (rows < bottom) for top, bottom in _STRIPES])
    return np.asarray(weights / weights.sum(axis=1, keepdims=True) / len(weights), np.float32)


_LIGHT_BINS = _soft_bins(np.linspace(0, 7, 256), 8)
_HUE_BINS = _soft_bins(np.arange(-128, 128) / 8 + 2, 5)
_WEIGHTS = _stripe_weights()


def _jpeg(crop: Pixels) -> bytes:
    unsampled = [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444]
    blue_first = cv2.cvtColor(crop, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", blue_first, [cv2.IMWRITE_JPEG_QUALITY, 95, *unsampled])[1].tobytes()


def _small_grey(frame: Frame, size: tuple[int, int]) -> Pixels:
    height = max(1, _STILL_WIDTH * min(size) // max(size))
    small = frame.decoded.reformat(_STILL_WIDTH, height, "gray", interpolation="AREA")
    return np.asarray(small.to_ndarray())


def _differ(grey: Pixels, other: Pixels | None) -> bool:
    if other is None:
        return True
    return bool(np.count_nonzero(cv2.absdiff(grey, other) > _STILL_LEVELS) >= _STILL_PIXELS)
