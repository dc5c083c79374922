"""Frames of a video by their timestamps: the same picture, however it is reached."""

import io
from collections.abc import Iterator
from datetime import timedelta
from itertools import chain, dropwhile, islice, takewhile
from pathlib import Path
from typing import NamedTuple, Self

import av
import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray
from PIL import Image

from reid_desktop.domain.arrays import Floats
from reid_desktop.domain.items import Item
from reid_desktop.features.files import Unreadable
from reid_desktop.features.images import crop, thumbnail
from reid_desktop.features.timeline import (
    Packet,
    decode_packets,
    open_container,
    packets,
    read_timeline,
)

_SEEKS_BY_BYTE = ("mpeg", "mpegts", "mpegvideo", "h264", "hevc")
_TICK = 1e-6
"""Seconds. No two frames are closer, even if the file gives them one timestamp."""
_SAME_TILE = 2
"""Levels by which two builds of the libraries may differ over one pixel."""


class Frame(NamedTuple):
    timestamp: float
    decoded: av.VideoFrame

    def image(self) -> Image.Image:
        """Upright RGB."""
        return Image.fromarray(self.pixels())

    def pixels(self) -> NDArray[np.uint8]:
        """(H, W, 3) upright RGB."""
        stored = self.decoded.to_ndarray(format="rgb24")
        return np.ascontiguousarray(np.rot90(stored, round(self.decoded.rotation / 90)), np.uint8)


class Video:
    """An open video, for one reader at a time. Frames come fastest in rising order."""

    def __init__(self, path: Path) -> None:
        self.path, self.timeline = path, read_timeline(path)
        self._container = open_container(path)
        self._key_times = self.timeline.key_times
        self._showing: Frame | None = None
        self._next: Frame | None = None
        self._following: Iterator[Frame] = iter(())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._container.close()

    def frames(self, start: float = 0, stop: float = np.inf) -> Iterator[Frame]:
        """Those with start <= timestamp < stop."""
        frames = dropwhile(lambda frame: frame.timestamp < start, self._from_before(start))
        return takewhile(lambda frame: frame.timestamp < stop, frames)

    def at(self, seconds: float) -> Frame:
        """The frame that shows at this time: the last that is not later, or else the first."""
        showing = self._showing
        if (
            not showing
            or seconds < showing.timestamp
            or self._keyframe_before(seconds) > self._keyframe_before(showing.timestamp) + 1
        ):
            self._following = self._from_before(seconds)
            showing, self._next = next(self._following), next(self._following, None)
        while self._next and self._next.timestamp <= seconds:
            showing, self._next = self._next, next(self._following, None)
        self._showing = showing
        return showing

    def frame_of(self, item: Item, tile: bytes = b"") -> Frame:
        """The frame from which an item was cut. Its `tile` helps if it has no timestamp."""
        if item.timestamp is not None:
            frame = self.at(item.timestamp)
            if abs(frame.timestamp - item.timestamp) > 0.001:
                raise Unreadable(self.path, f"it has no frame at {item.timestamp:.2f} seconds")
            return frame
        if item.frame is None or item.frame < 1:
            raise Unreadable(self.path, "a video needs a frame number, counted from 1")
        if tile:
            return self._frame_like(item, item.frame, tile)
        if found := next(islice(self.frames(), item.frame - 1, None), None):
            return found
        raise Unreadable(self.path, f"the video ends before frame {item.frame}")

    def _frame_like(self, item: Item, number: int, tile: bytes) -> Frame:
        """Format 1 counted packets or frames, as it happened, and only the tile tells which."""

        def difference(frame: Frame) -> tuple[float, float]:
            own = _pixels(thumbnail(crop(frame.image(), item.box, self.path)[0]))
            apart = np.abs(own - wanted) if own.shape == wanted.shape else np.array(np.inf)
            return apart.max(), apart.mean()

        wanted, times = _pixels(tile), self.timeline.times
        by_packets = self.at(times[min(number, len(times)) - 1])
        if difference(by_packets)[0] <= _SAME_TILE:
            return by_packets
        # Each packet that gave no frame moves the picture later, at most to the count of frames.
        counted = islice(self.frames(), number)
        later = (frame for frame in counted if frame.timestamp > by_packets.timestamp)
        return min(chain([by_packets], later), key=lambda frame: difference(frame)[1])

    def _keyframe_before(self, seconds: float) -> int:
        return int(self._key_times.searchsorted(seconds, "right")) - 1

    def _from_before(self, seconds: float) -> Iterator[Frame]:
        """Frames from a sound keyframe that is not later than this, or else from the start."""
        self._showing = None
        # Shuffled frames can only be counted from a keyframe whose neighbours were all seen.
        keyframe, back = self._keyframe_before(seconds) - self.timeline.shuffled, 1
        while keyframe > 0:
            frames = self._timed(self._packets_from(keyframe))
            sound = (f for f in frames if f.timestamp > seconds or _is_sound_keyframe(f.decoded))
            first = next(islice(sound, self.timeline.shuffled, None), None)
            if first and first.timestamp <= seconds:
                return chain([first], frames)
            keyframe, back = keyframe - back, 2 * back
        self._reopen()
        return self._timed(enumerate(packets(self._container)))

    def _packets_from(self, keyframe: int) -> Iterator[tuple[int, Packet]]:
        """Numbered packets from this keyframe on; none if the container lands beyond it."""
        number, byte, own_time = self.timeline.keyframes[keyframe].tolist()
        container = self._container
        try:
            if container.format.name in _SEEKS_BY_BYTE:
                container.seek(byte, unsupported_byte_offset=True)
            else:
                container.seek(own_time, stream=container.streams.video[0])
        except av.FFmpegError:
            return
        following = dropwhile(
            lambda p: (p.pos or 0) < byte or not p.is_keyframe, packets(container)
        )
        first = next(following, None)
        if first is not None and first.pos == byte:
            yield from enumerate(chain([first], following), number)

    def _timed(self, numbered: Iterator[tuple[int, Packet]]) -> Iterator[Frame]:
        times, shuffled = self.timeline.by_packet, self.timeline.shuffled
        place, furthest, last = -1, -1, -np.inf
        for decoded in decode_packets(self._container, numbered):
            packet = place + 1 if decoded.pts is None else decoded.pts
            furthest = max(furthest, packet)
            if not shuffled:
                place = packet
            else:  # Whatever is stored before a keyframe shows before it, and so may a few more.
                place = furthest if decoded.key_frame or place < 0 else place + 1
            last = max(float(times[min(place, len(times) - 1)]), round(last + _TICK, 6), 0.0)
            yield Frame(last, decoded)

    def _reopen(self) -> None:
        self._container.close()
        self._container = open_container(self.path)


def with_timestamps(item: Item, timestamps: Floats) -> Item:
    """The item, placed by the timestamps of frames 1, 2 and so on.

    If it had a timestamp, its time was reckoned from that, and moves with it.
    """
    assert item.frame
    frames = np.frombuffer(item.tracker_boxes, "<i4")[::5]
    own = float(timestamps[np.clip(item.frame, 1, len(timestamps)) - 1])
    times = timestamps[frames.clip(1, len(timestamps)) - 1]
    if item.timestamp is not None:
        item = replace(
            item,
            time=item.time and item.time + timedelta(seconds=own - item.timestamp),
            span=(float(times.min(initial=own)) - own, float(times.max(initial=own)) - own),
        )
    return replace(item, timestamp=own, tracker_times=times.astype("<f8").tobytes())


def find_frame(path: Path, seconds: float) -> tuple[int, float]:
    """The number and timestamp of the frame that shows then. The number counts lost frames too."""
    with Video(path) as video:
        if not 0 <= seconds <= video.timeline.duration:
            raise Unreadable(path, f"it lasts only {video.timeline.duration:.1f} seconds")
        timestamp = video.at(seconds).timestamp
        return int(video.timeline.times.searchsorted(timestamp)) + 1, timestamp


def frame_timestamps(path: Path, period: tuple[float, float]) -> list[float]:
    """Of the frames that really decode, which are those that a tracker counts."""
    with Video(path) as video:
        return [frame.timestamp for frame in video.frames(*period)]


def _is_sound_keyframe(frame: av.VideoFrame) -> bool:
    return frame.key_frame and not frame.is_corrupt


def _pixels(jpeg: bytes) -> NDArray[np.int16]:
    return np.asarray(Image.open(io.BytesIO(jpeg)), np.int16)
