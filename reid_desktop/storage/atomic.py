"""Writing so that a reader, or the next start after a kill, sees all of a change or none."""

import os
import secrets
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from tenacity import Retrying, retry_if_exception_type, stop_after_delay, wait_fixed

from reid_desktop.domain.errors import ReidError, file_errors

T = TypeVar("T")

UNFINISHED = ".*.unfinished"
"""The names of what a killed writer leaves behind."""


@contextmanager
def replacing(path: Path, *, make_folders: bool = True) -> Iterator[Path]:
    """A path at which to make a file or folder, which takes the place of `path` on success."""
    draft = draft_beside(path)
    try:
        with file_errors("write", path):
            if make_folders:
                path.parent.mkdir(parents=True, exist_ok=True)
            yield draft
        put_in_place(draft, path)
    finally:
        discard_draft(draft)


def draft_beside(path: Path) -> Path:
    return path.with_name(UNFINISHED.replace("*", secrets.token_hex(8)))


def put_in_place(draft: Path, path: Path) -> None:
    with file_errors("write", path):
        if draft.is_file():
            with draft.open("r+b") as file:
                sync_file(file.fileno())
        elif path.is_dir():
            path.rmdir()  # Fails unless it is empty.
        patiently(draft.replace, path)
        sync_folder(path.parent)


def discard_draft(draft: Path) -> None:
    shutil.rmtree(draft, ignore_errors=True)
    with suppress(OSError):
        draft.unlink()


def require_vacant(path: Path) -> None:
    """Refuse a path that holds anything other than an empty folder."""
    with file_errors("write", path):
        if path.exists() and (not path.is_dir() or any(path.iterdir())):
            raise ReidError(f"{path} already exists; choose another name.")


def require_space(folder: Path, size: int) -> None:
    free = shutil.disk_usage(folder).free
    if free < size:
        raise ReidError(
            f"The disk that holds {folder} has {free / 1e6:,.0f} MB free, "
            f"and this needs about {size / 1e6:,.0f} MB."
        )


def sync_file(descriptor: int) -> None:
    if sys.platform == "darwin":  # Its fsync leaves the data in the drive's cache.
        import fcntl

        with suppress(OSError):  # Network shares do not know the command.
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def sync_folder(folder: Path) -> None:
    """Make a new name in the folder survive a power cut. Windows and some shares cannot."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def patiently(call: Callable[..., T], *arguments: object) -> T:
    """Windows refuses a file while a reader, a sync tool or a virus scanner has it open."""
    try:
        return call(*arguments)
    except PermissionError:
        retrying = Retrying(
            retry=retry_if_exception_type(PermissionError),
            stop=stop_after_delay(2),
            wait=wait_fixed(0.05),
            reraise=True,
        )
        return retrying(call, *arguments)
