"""Detection without a model: whatever differs from the empty scene of a fixed camera."""

from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from reid_desktop.domain.arrays import Floats
from reid_desktop.features.network import Pixels
from reid_desktop.features.timeline import Timeline
from reid_desktop.features.video import Video

_LONG_SIDE = 384
_SAMPLES = 15
_SAMPLE_SECONDS = 4
_LEVELS = 22
"""A smaller difference from the scene is noise."""
_LEAST_PIXELS = 50
_SCORE = 0.9


class MotionDetector:
    """For one period of one video. The scene is the median of frames from around that time."""

    def __init__(self, path: Path, timeline: Timeline, period: tuple[float, float]) -> None:
        self._timeline = timeline
        self._scene = _scene(path, timeline, _sample_times(timeline, period))

    def detect(self, pixels: Pixels) -> Floats:
        """As `Detector.detect`."""
        small = _small(pixels, self._timeline).astype(np.float32)
        # A cloud, or the camera's exposure, changes the whole picture at once.
        gain = np.median((small[::4, ::4] + 8) / (self._scene[::4, ::4] + 8), axis=(0, 1))
        red, green, blue = cv2.split(cv2.absdiff(small + 8, (self._scene + 8) * gain))
        changed = (np.maximum(np.maximum(red, green), blue) > _LEVELS).astype(np.uint8)
        if changed.mean() > 0.6:  # The camera was moved, or the light switched.
            return np.empty((0, 5))
        solid = cv2.morphologyEx(changed, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
        solid = cv2.morphologyEx(solid, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
        solid = cv2.morphologyEx(solid, cv2.MORPH_CLOSE, np.ones((9, 3), np.uint8))
        blobs = cv2.connectedComponentsWithStats(solid)[2][1:]
        blobs = blobs[(blobs[:, 4] >= _LEAST_PIXELS) & (blobs[:, 2:4].min(axis=1) >= 5)]
        scale = np.divide(pixels.shape[1::-1], small.shape[1::-1])
        corners = np.hstack([blobs[:, :2] * scale, (blobs[:, :2] + blobs[:, 2:4]) * scale])
        return np.column_stack([corners.round(), np.full(len(blobs), _SCORE)])


def _sample_times(timeline: Timeline, period: tuple[float, float]) -> tuple[float, ...]:
    """Keyframes cost little to decode. A video with few is short, and is sampled throughout."""
    keys = timeline.key_times
    keys = keys[np.unique(keys // _SAMPLE_SECONDS, return_index=True)[1]]
    if len(keys) < _SAMPLES:
        times = timeline.times
        return tuple(times[np.linspace(0, len(times) - 1, _SAMPLES, dtype=int)])
    middle = (period[0] + min(period[1], timeline.duration)) / 2
    return tuple(np.sort(keys[np.argsort(abs(keys - middle))[:_SAMPLES]]))


@lru_cache(maxsize=1)
def _scene(path: Path, timeline: Timeline, times: tuple[float, ...]) -> Floats:
    with Video(path) as video:
        samples = [_small(video.at(time).pixels(), timeline) for time in times]
    return np.asarray(np.median(samples, axis=0), np.float32)


def _small(pixels: Pixels, timeline: Timeline) -> Pixels:
    """All of one size, even if the camera changes its own."""
    size = [max(1, side * _LONG_SIDE // max(*timeline.size, _LONG_SIDE)) for side in timeline.size]
    return np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA))
