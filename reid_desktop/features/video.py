"""Frames of a video by number, counted from 1 in the order in which they play."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Self

import av
import numpy as np
from av.container import InputContainer
from PIL import Image

from reid_desktop.domain.arrays import Ints
from reid_desktop.features.files import MAX_PIXELS, Unreadable, reading

# Left to itself FFmpeg follows a playlist, whatever its name, to other files and to the network.
_LOCAL_VIDEO_ONLY = {
    "protocol_whitelist": "file",
    "format_whitelist": "mov,matroska,avi,asf,flv,mpeg,mpegts,mpegvideo,h264,hevc,dhav",
}
_WORTH_SEEKING = 250
"""Frames. A nearer one is reached sooner by decoding on."""


class Video:
    """An open video. Frames come fastest in rising order."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._current: av.VideoFrame | None = None
        self._number = 0
        self._start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._container.close()

    @property
    def rate(self) -> float | None:
        """Frames a second."""
        rate = self._stream.average_rate
        return float(rate) if rate else None

    def frame(self, number: int | None) -> Image.Image:
        if number is None or number < 1:
            raise Unreadable(self.path, "a video needs a frame number, counted from 1")
        with _decoding(self.path):
            near = 0 <= number - self._number <= _WORTH_SEEKING
            if not near and not self._seek(number) and number < self._number:
                self._rewind()
            while self._number < number and (following := next(self._frames, None)):
                self._current, self._number = following, self._number + 1
            if self._current is None or self._number < number:
                raise Unreadable(self.path, f"the video ends before frame {number}")
            image = Image.fromarray(self._current.to_ndarray(format="rgb24"))
            return image.rotate(self._current.rotation, expand=True)

    def _start(self) -> None:
        self._container = _open(self.path)
        self._stream = self._container.streams.video[0]
        self._stream.cctx.thread_type = "AUTO"
        self._frames = self._container.decode(self._stream)

    def _rewind(self) -> None:
        self._container.close()
        self._current, self._number = None, 0
        self._start()

    def _seek(self, number: int) -> bool:
        """Jump to a frame, or to the last one, if the video's timestamps allow it."""
        stamps = _timestamps(self.path, self.path.stat().st_mtime_ns)
        if not len(stamps):
            return False
        number = min(number, len(stamps))
        wanted = int(stamps[number - 1])
        # Some containers land after the frame that was asked for, so try from further back.
        for start in (number, max(number - _WORTH_SEEKING, 1)):
            self._container.seek(int(stamps[start - 1]), stream=self._stream)
            self._frames = self._container.decode(self._stream)
            found = next((f for f in self._frames if f.pts is None or f.pts >= wanted), None)
            if found and found.pts == wanted:
                self._current, self._number = found, number
                return True
        self._rewind()
        return False


def _open(path: Path) -> InputContainer:
    with reading(path), _decoding(path):
        container = av.open(path.absolute(), options=_LOCAL_VIDEO_ONLY)
    streams = container.streams.video
    if not streams or not streams[0].cctx:
        reason = "it holds no video that can be decoded"
    elif streams[0].cctx.width * streams[0].cctx.height > MAX_PIXELS:
        reason = "its frames are too large"
    else:
        return container
    container.close()
    raise Unreadable(path, reason)


@lru_cache(maxsize=16)
def _timestamps(path: Path, modified: int) -> Ints:
    """The timestamp of each frame, read without decoding; none if they cannot be trusted."""
    with _open(path) as container:
        stream = container.streams.video[0]
        # AVI has no timestamps of its own, and those made up for it ignore reordered frames.
        invented = container.format.name == "avi" and stream.cctx.has_b_frames
        first = next(container.decode(stream), None)
    if invented or first is None or first.pts is None:
        return np.empty(0, np.int64)
    with _open(path) as container:
        stamps = [packet.pts for packet in container.demux(video=0) if packet.size]
    distinct = np.unique(np.array([stamp for stamp in stamps if stamp is not None], np.int64))
    if len(distinct) < len(stamps):
        return np.empty(0, np.int64)
    return distinct[distinct >= first.pts]  # A cut recording starts with frames that never show.


@contextmanager
def _decoding(path: Path) -> Iterator[None]:
    try:
        yield
    except av.FFmpegError as error:
        raise Unreadable(path, "it is damaged, or not a video in a supported format") from error
