"""Synthetic videos in which each picture shows its own number, and ways to damage them."""

from fractions import Fraction

import av
import numpy as np

SIZE = (160, 48)


def numbered_video(path, ticks, codec="libx264", rate=25, lose=(), spoil=(), rotation=0, **options):
    """A picture at each tick of 1/rate seconds. `lose` and `spoil` are packets, from 0."""
    ticks = range(ticks) if isinstance(ticks, int) else ticks
    steady = {"libx264": {"sc_threshold": "0"}, "libx265": {"x265-params": "log-level=none"}}
    options = {"g": "20", "bf": "2"} | steady.get(codec, {"sc_threshold": "1000000000"}) | options
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate=rate, options=options)
        stream.cctx.width, stream.cctx.height = SIZE
        if rotation:
            stream.set_display_rotation(rotation)
        packets = []
        for number, tick in enumerate(ticks):
            bits = (number >> np.arange(10) & 1).astype(np.uint8) * 255
            pixels = np.tile(bits.repeat(16)[None, :, None], (SIZE[1], 1, 3))
            frame = av.VideoFrame.from_ndarray(pixels, format="rgb24")
            frame.pts, frame.time_base = tick, Fraction(1, rate)
            packets += stream.encode(frame)
        for place, packet in enumerate(packets + stream.encode()):
            if place in spoil:
                packet.update(bytes(packet)[:5].ljust(packet.size, b"\0"))
            if place not in lose:
                container.mux(packet)
    return path


def number_on(image):
    grey = np.asarray(image.convert("L").resize(SIZE))
    return sum(int(grey[:, 16 * bit + 4 : 16 * bit + 12].mean() > 128) << bit for bit in range(10))
