"""An export's draft, which must not outlive a kill unnoticed: it holds people's pictures.

A draft is a hidden folder beside its target, locked while it is written. A file in the session's
folder points to it, so that an erase finds it wherever it lies.
"""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from reid_desktop.domain.errors import ReidError, file_errors
from reid_desktop.storage.atomic import discard_draft, put_in_place

_DRAFT, _POINTER = ".reid-export-{}", "export-{}.draft"
_LOCK, _WANTED, _CONTENT = "lock", "wanted", "content"


class ExportDraft:
    """Each step may be on another thread. Call `discard` however it ends."""

    def __init__(self, target: Path, session: Path) -> None:
        token = secrets.token_hex(8)
        self._target, self._session = target, session
        self._folder = target.with_name(_DRAFT.format(token))
        self._pointer = session / _POINTER.format(token)
        self._lock = FileLock(self._folder / _LOCK, thread_local=False)
        self.path = self._folder / _CONTENT
        """Where to make the file or folder that will take the target's place."""

    @contextmanager
    def writing(self) -> Iterator[None]:
        with file_errors("write", self._target):
            _clear_abandoned(self._target.parent, self._session)
            with suppress(OSError):  # Nobody can erase from a session that cannot be written.
                self._pointer.write_bytes(os.fsencode(self._target.parent))
            self._folder.mkdir(parents=True)
            self._lock.acquire()
            (self._folder / _WANTED).touch()
            try:
                yield
            finally:
                self._require_wanted()

    def keep(self) -> None:
        self._require_wanted()
        put_in_place(self.path, self._target)

    def discard(self) -> None:
        self._lock.release()
        discard_draft(self._folder)
        discard_draft(self._pointer)

    def _require_wanted(self) -> None:
        if not (self._folder / _WANTED).exists():
            raise ReidError("Someone was erased while the export ran; export again.")


def discard_drafts(session: Path) -> None:
    """Delete the drafts of this session's exports. One that is still running then fails."""
    for pointer, draft in _drafts_of(session):
        discard_draft(draft / _WANTED)
        discard_draft(draft)
        if not draft.exists() and draft.parent.exists():  # Its disk may be unplugged for now.
            discard_draft(pointer)


def _clear_abandoned(folder: Path, session: Path) -> None:
    """Any session's drafts in this folder, and this session's anywhere."""
    pointers = {draft: pointer for pointer, draft in _drafts_of(session)}
    for draft in {*folder.glob(_DRAFT.format("*")), *pointers}:
        with suppress(OSError):  # A running export holds the lock.
            if set(draft.iterdir()) - {draft / _LOCK}:  # Otherwise it is about to take it.
                with FileLock(draft / _LOCK, timeout=0):
                    pass
                discard_draft(draft)
                if draft in pointers:
                    pointers[draft].unlink()


def _drafts_of(session: Path) -> Iterator[tuple[Path, Path]]:
    """A pointer names only the folder, so one from a stranger can lead to nothing but a draft."""
    for pointer in session.glob(_POINTER.format("*")):
        with suppress(OSError):
            token = pointer.stem.partition("-")[2]
            yield pointer, Path(os.fsdecode(pointer.read_bytes()), _DRAFT.format(token))
