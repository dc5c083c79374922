"""What counts as an image or a video, and how a file that cannot be used is refused."""

import hashlib
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.progress import Progress, silent

IMAGE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".bmp", ".tif", ".tiff", ".webp"),
    *(".gif", ".ppm", ".pgm", ".pbm", ".pnm", ".avif", ".jp2", ".tga"),
    *(".heic", ".heif", ".hif"),
)
VIDEO_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".wmv", ".asf", ".flv", ".mpg"),
    *(".mpeg", ".ts", ".mts", ".m2ts", ".3gp", ".h264", ".264", ".h265", ".hevc", ".dav"),
)
MAX_PIXELS = 128_000_000
MEGABYTE = 2**20
_LFS_POINTER = b"version https://git-lfs"


class Unreadable(ReidError):
    """A file, or a part of one, that cannot be used. An import reports it and goes on."""

    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(path, reason)
        self.path, self.reason = path, reason

    def __str__(self) -> str:
        return f"Cannot read {self.path}: {self.reason}."


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES


@contextmanager
def reading(path: Path) -> Iterator[int]:
    """Give the size of an ordinary file with content, and name what goes wrong in reading it."""
    try:
        yield _checked_size(path)
    except OSError as error:
        raise Unreadable(path, (error.strerror or str(error)).lower()) from error


def file_sha256(path: Path, progress: Progress = silent) -> str:
    """The hash of a file that may be too large to hold, or to wait for in silence."""
    digest = hashlib.sha256()
    with reading(path) as size, path.open("rb") as file:
        while block := file.read(16 * MEGABYTE):
            digest.update(block)
            progress(f"Reading {path.name} (MB)", file.tell() // MEGABYTE, size // MEGABYTE)
    return digest.hexdigest()


def _checked_size(path: Path) -> int:
    try:
        status = path.stat()
    except ValueError as error:
        raise Unreadable(path, "this system cannot have a file of that name") from error
    if not stat.S_ISREG(status.st_mode):  # Reading a pipe or a device might never end.
        raise Unreadable(path, "it is not a file")
    if status.st_size == 0:
        raise Unreadable(path, "the file is empty")
    if status.st_size < 200 and path.read_bytes().startswith(_LFS_POINTER):
        raise Unreadable(path, "it is a Git LFS pointer, not the data; run 'git lfs pull'")
    return status.st_size
