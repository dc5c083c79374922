"""When a photo was taken and which way is up, from tags that cameras often write carelessly."""

import struct
from contextlib import suppress
from datetime import datetime

from PIL import ExifTags, Image

_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_RECONYX_CLOCKS = {
    # How the maker note begins: the clock's byte, its layout, and where it has year ... second.
    b"\x01\xf1": (22, "<6H", (5, 3, 4, 2, 1, 0)),  # HyperFire
    b"RECONYXUF": (59, "<5BH", (5, 4, 3, 2, 1, 0)),  # UltraFire
    b"RECONYXH2": (62, "<6H", (5, 4, 3, 2, 1, 0)),  # HyperFire 2
}


def upright(image: Image.Image) -> Image.Image:
    """Pillow's own `exif_transpose` writes the tags again, and fails on a mistyped one."""
    with suppress(Exception):  # No orientation, or tags broken in any way.
        return image.transpose(_TURNS[image.getexif()[ExifTags.Base.Orientation]])
    return image


def is_on_its_side(image: Image.Image) -> bool:
    with suppress(Exception):
        return image.getexif()[ExifTags.Base.Orientation] in (5, 6, 7, 8)
    return False


def capture_time(image: Image.Image) -> datetime | None:
    """With its offset, if it has one. The plain DateTime tag says only when it was last edited."""
    try:
        tags = image.getexif().get_ifd(ExifTags.IFD.Exif)
    except Exception:  # Pillow answers broken tags with any kind of error.
        return None
    taken = str(tags.get(ExifTags.Base.DateTimeOriginal)).strip("\0 ")
    offset = str(tags.get(ExifTags.Base.OffsetTimeOriginal)).strip("\0 ")
    for text, zone in (taken + offset, "%z"), (taken, ""):
        with suppress(ValueError):  # A camera whose clock was never set writes zeros.
            return datetime.strptime(text, "%Y:%m:%d %H:%M:%S" + zone)
    return _reconyx_time(tags.get(ExifTags.Base.MakerNote))


def _reconyx_time(note: object) -> datetime | None:
    """These trail cameras may keep the time only in their maker note."""
    for beginning, (byte, layout, order) in _RECONYX_CLOCKS.items():
        if isinstance(note, bytes) and note.startswith(beginning):
            with suppress(struct.error, ValueError):
                clock = struct.unpack_from(layout, note, byte)
                return datetime(*(clock[place] for place in order))
    return None
