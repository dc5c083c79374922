"""When each frame of a video shows and where decoding can begin, read from its packets."""

from array import array
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import TypeAlias

import av
import numpy as np
from av.container import InputContainer

from reid_desktop.domain.arrays import Floats, Ints
from reid_desktop.features.files import MAX_PIXELS, Unreadable, reading

# Left to itself FFmpeg follows a playlist, whatever its name, to other files and to the network.
_LOCAL_VIDEO_ONLY = {
    "protocol_whitelist": "file",
    "format_whitelist": "mov,matroska,avi,asf,flv,mpeg,mpegts,mpegvideo,h264,hevc,dhav",
}
_STORES_NO_SHOWING_ORDER = ("avi", "asf")
_USUAL_RATE = 25.0

Packet: TypeAlias = "av.Packet[av.VideoStream]"


@dataclass(frozen=True, eq=False)
class Timeline:
    """A timestamp is seconds after the first frame. They rise, even where the file's start over."""

    by_packet: Floats
    """The timestamp of each packet, in stored order."""
    shuffled: bool
    """Whether those timestamps follow the stored order, although the frames show in another."""
    keyframes: Ints
    """(k, 3): each one's packet, its byte in the file, and the container's own time for it."""
    size: tuple[int, int]
    """Width and height, upright."""
    rate: float
    """Frames a second, between pauses."""

    @cached_property
    def times(self) -> Floats:
        """The timestamps in showing order. A damaged packet has one, and may give no frame."""
        return np.sort(self.by_packet[self.by_packet >= 0])

    @cached_property
    def duration(self) -> float:
        return float(self.by_packet.max()) + 1 / self.rate

    @property
    def key_times(self) -> Floats:
        return self.by_packet[self.keyframes[:, 0]]

    def segments(self, frames: int) -> list[tuple[float, float]]:
        """Periods that cover the video, of about this many frames where its keyframes allow."""
        times = self.times
        starts = [0]
        for place in [*times.searchsorted(self.key_times).tolist(), len(times)]:
            # A cut between keyframes makes a worker decode frames that it has no use for.
            length = place - starts[-1]
            parts = round((length / frames) ** 0.5) if length >= frames else 0
            starts += np.linspace(starts[-1], place, parts + 1, dtype=int)[1:].tolist()
        inner = np.unique(times[[place for place in starts if place < len(times)]])
        return list(pairwise([0.0, *inner[inner > 0].tolist(), np.inf]))


def read_timeline(path: Path) -> Timeline:
    with reading(path) as size:
        return _read_timeline(path.absolute(), size, path.stat().st_mtime_ns)


def read_header(path: Path) -> tuple[float | None, str | None]:
    """The seconds that it lasts and when it was made, as far as the container says."""
    with open_container(path) as container:
        duration = container.duration and max(container.duration, 0) / av.time_base
        return duration or None, container.metadata.get("creation_time")


def open_container(path: Path) -> InputContainer:
    with reading(path), _decoding(path):
        container = av.open(path.absolute(), options=_LOCAL_VIDEO_ONLY)
    streams = container.streams.video
    if not streams or not streams[0].cctx:
        reason = "it holds no video that can be decoded"
    elif streams[0].cctx.width * streams[0].cctx.height > MAX_PIXELS:
        reason = "its frames are too large"
    else:
        streams[0].cctx.thread_count = 1  # With more, damage is patched differently each time.
        return container
    container.close()
    raise Unreadable(path, reason)


def packets(container: InputContainer) -> Iterator[Packet]:
    """Up to the end, or to where the file breaks off."""
    with suppress(av.FFmpegError):
        yield from (packet for packet in container.demux(video=0) if packet.size)


def decode_packets(
    container: InputContainer, numbered: Iterator[tuple[int, Packet]]
) -> Iterator[av.VideoFrame]:
    """The frames that come out, past any damage. A frame's `pts` is the number of its packet."""
    decoder = container.streams.video[0].cctx
    for number, packet in numbered:
        packet.pts = packet.dts = number
        with suppress(av.FFmpegError):
            yield from decoder.decode(packet)
    with suppress(av.FFmpegError):
        yield from decoder.decode(None)


@lru_cache(maxsize=16)
def _read_timeline(path: Path, size: int, modified: int) -> Timeline:
    with open_container(path) as container:
        first = next(decode_packets(container, enumerate(packets(container))), None)
    if first is None:
        raise Unreadable(path, "none of its frames can be decoded")
    stamps, keyframes = array("d"), array("q")
    with open_container(path) as container:
        stream = container.streams.video[0]
        for number, packet in enumerate(packets(container)):
            stamps.extend(np.nan if t is None else t for t in (packet.pts, packet.dts))
            stamps.append(packet.duration or 0)
            # Small frames may share a place in the file, which then finds only the first.
            if packet.is_keyframe and (packet.pos or 0) > (keyframes[-2] if keyframes else -1):
                keyframes.extend((number, packet.pos or 0, packet.pts or packet.dts or 0))
        shown, stored, lengths = np.reshape(stamps, (-1, 3)).T * float(stream.time_base or 1)
        step = 1 / float(stream.cctx.framerate or stream.average_rate or _USUAL_RATE)
        unordered = container.format.name in _STORES_NO_SHOWING_ORDER or np.isnan(shown).any()
        shuffled = bool(unordered and stream.cctx.has_b_frames)
    if np.isnan(stored).all():  # A raw stream says only how long each frame lasts.
        stored = np.cumsum(np.where(lengths > 0, lengths, step))
    stored = _filled(stored, step)
    times = _rising(stored if unordered else shown, stored, step)
    times = (times - times[first.pts or 0]).round(6)
    steps = np.diff(np.unique(times))
    upright = (first.height, first.width) if first.rotation % 180 else (first.width, first.height)
    rate = 1 / float(np.median(steps) if len(steps) else step)
    return Timeline(times, shuffled, np.reshape(keyframes, (-1, 3)), upright, rate)


def _filled(times: Floats, step: float) -> Floats:
    """Missing times are interpolated, and go on by `step` at the ends."""
    known, steady = np.flatnonzero(~np.isnan(times)), step * np.arange(len(times))
    return steady + np.interp(np.arange(len(times)), known, (times - steady)[known])


def _rising(shown: Floats, stored: Floats, step: float) -> Floats:
    """`shown`, with each part whose clock was set back moved to the end of the part before."""
    before, own, after = stored[:-2], stored[1:-1], stored[2:]
    # One packet far out of line with both of its neighbours has a damaged timestamp.
    stray = 1 + np.flatnonzero((before <= after) & ((own < before - 1) | (own > after + 1)))
    shown, stored = shown.copy(), stored.copy()
    shown[stray] = stored[stray] = (stored[stray - 1] + stored[stray + 1]) / 2
    parts = np.split(shown, 1 + np.flatnonzero(np.diff(stored) < 0))
    for earlier, part in pairwise(parts):
        if part.min() <= earlier.max():
            part += earlier.max() + step - part.min()
    return shown


@contextmanager
def _decoding(path: Path) -> Iterator[None]:
    try:
        yield
    except av.FFmpegError as error:
        raise Unreadable(path, "it is damaged, or not a video in a supported format") from error
