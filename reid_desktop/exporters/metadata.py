"""Copying a JPEG or PNG file without its metadata, and without compressing it again."""

import re
from collections.abc import Iterator

# Within compressed data, FF is followed by 00 or by a restart marker.
_JPEG_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")
_END_OF_IMAGE, _START_OF_SCAN, _COMMENT, _FIRST_APPLICATION = 0xD9, 0xDA, 0xFE, 0xE0
_JFIF = b"\xff\xe0\x00\x10JFIF\x00"
"""At this length it holds no preview."""
_COLOUR_SEGMENTS = (b"ICC_PROFILE\x00", b"Adobe")
_PIXEL_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND", b"gAMA", b"cHRM", b"sRGB", b"iCCP")


def without_metadata(data: bytes) -> bytes:
    """Only what a decoder needs. Phones put further pictures and video after the image's end."""
    return b"".join(_png_parts(data) if data.startswith(b"\x89PNG") else _jpeg_parts(data))


def _jpeg_parts(data: bytes) -> Iterator[bytes]:
    yield data[:2]
    end, in_scan = 2, False
    while (found := _JPEG_MARKER.search(data, end)) and found[0][1] != _END_OF_IMAGE:
        start, marker = found.start(), found[0][1]
        if in_scan:
            yield data[end:start]
        end = start + 2 + int.from_bytes(data[start + 2 : start + 4])
        segment, in_scan = data[start:end], marker == _START_OF_SCAN
        is_metadata = _FIRST_APPLICATION <= marker <= _COMMENT
        if not is_metadata or segment.startswith(_JFIF) or segment.startswith(_COLOUR_SEGMENTS, 4):
            yield segment
    if in_scan:
        yield data[end : found.start() if found else None]
    yield b"\xff\xd9"


def _png_parts(data: bytes) -> Iterator[bytes]:
    yield data[:8]
    start, kind = 8, b""
    while start < len(data) and kind != b"IEND":
        kind, end = (
            data[start + 4 : start + 8],
            start + 12 + int.from_bytes(data[start : start + 4]),
        )
        if kind in _PIXEL_CHUNKS:
            yield data[start:end]
        start = end
