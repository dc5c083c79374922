"""A session's folder, which people and sync tools may move or write into at any time."""

import gc
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from reid_desktop.domain.errors import ReidError, file_errors
from reid_desktop.storage.array_file import ArrayFile
from reid_desktop.storage.atomic import replacing, sync_file
from reid_desktop.storage.history import History

RECORD, JOURNAL, SET_ASIDE = "session.h5", "journal", "set-aside"
_BLANKED = b"Erased by ReID Desktop\n"


class Watched:
    """Tells whether a file has since been replaced or written over, quickly enough for a click."""

    def __init__(self, path: Path) -> None:
        self._path = os.fspath(path)
        self._stamp = self._stamp_now()

    def is_unchanged(self) -> bool:
        return self._stamp_now() == self._stamp

    def _stamp_now(self) -> tuple[int, int, int] | None:
        try:
            status = os.stat(self._path)  # noqa: PTH116 (a Path takes twice as long)
        except OSError:
            return None
        return status.st_ino, status.st_size, status.st_mtime_ns


class FolderLock:
    """Keeps out a second writer, and knows the folder by what it is rather than by its name."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with file_errors("write to", path), ExitStack() as held:
            try:
                self._lock_folder(held)
                held.enter_context(FileLock(path / "lock", timeout=0, thread_local=False))
            except (Timeout, BlockingIOError):
                raise ReidError(
                    f"{path} is already open in another window or program; close it there first."
                ) from None
            self._folder = path.stat()
            self._held = held.pop_all()

    def _lock_folder(self, held: ExitStack) -> None:
        """A lock on a file is lost when the file is replaced, which only Windows prevents."""
        if sys.platform != "win32":
            import fcntl

            descriptor = os.open(self._path, os.O_RDONLY)
            held.callback(os.close, descriptor)
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise
            except OSError:  # Some network shares can lock only files.
                return
            held.callback(fcntl.flock, descriptor, fcntl.LOCK_UN)

    def require_in_place(self) -> None:
        with suppress(OSError):
            if os.path.samestat(self._folder, self._path.stat()):
                return
        raise ReidError(
            f"{self._path} was renamed, moved or deleted while it was open. Every earlier decision "
            "went with it: open it where it is now, or export it from here if it is gone."
        )

    def release(self) -> None:
        self._held.close()


class Unused(NamedTuple):
    """The files in a folder that look like a session's, and that its history does not use."""

    leftovers: list[Path]
    """The session wrote these and has done with them."""
    strays: list[Path]
    """The session cannot account for these, so it never deletes them."""


def unused_files(folder: Path, history: History) -> Unused:
    used = {RECORD, JOURNAL, *history.shard_files(), *history.derived_files()}
    written = history.start.retired | history.gallery
    ours = tuple(f"derived/{id_}-" for id_ in history.start.lineage)
    unused = Unused([], [])
    for path in sorted(_session_files(folder)):
        name = path.relative_to(folder).as_posix()
        if name not in used:
            is_ours = name.startswith(ours) or (name in written and _is(path, written[name]))
            (unused.leftovers if is_ours else unused.strays).append(path)
    return unused


def _session_files(folder: Path) -> Iterator[Path]:
    """Among them a sync tool's conflict copies, such as `journal (conflicted copy)`."""
    for pattern in f"{JOURNAL}*", "[!.]*.h5*", "gallery/[!.]*.h5*", "derived/[!.]*.h5*":
        yield from folder.glob(pattern)


def _is(path: Path, digest: int | None) -> bool:
    with suppress(OSError), path.open("rb") as file:
        if file.read(len(_BLANKED)) == _BLANKED:
            return True
    return digest is None or digest_of(path) == digest


def digest_of(path: Path) -> int | None:
    try:
        return ArrayFile(path).digest
    except ReidError:
        return None


def set_aside(folder: Path, path: Path) -> Path:
    """Keep a copy of a file that is about to be replaced, and return where."""
    names = (f"{datetime.now():%Y-%m-%d} {number} {path.name}" for number in count(1))
    kept = next(file for name in names if not (file := folder / SET_ASIDE / name).exists())
    with replacing(kept) as draft:
        shutil.copyfile(path, draft)
    return kept


def destroy(path: Path) -> None:
    """Delete a file. Windows cannot while anyone maps it, so then its content is written over."""
    with file_errors("delete", path):
        with suppress(PermissionError):
            path.unlink(missing_ok=True)
            return
        gc.collect()  # Often only garbage still maps it.
        with suppress(PermissionError):
            path.unlink(missing_ok=True)
            return
        size = path.stat().st_size
        with path.open("r+b") as file:
            file.write(_BLANKED)
            while file.tell() < size:
                file.write(bytes(min(size - file.tell(), 1 << 22)))
            file.flush()
            sync_file(file.fileno())
