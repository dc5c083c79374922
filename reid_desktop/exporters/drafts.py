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


@contextmanager
def drafting(target: Path, session: Path) -> Iterator[Path]:
    """A path at which to make a file or folder, which takes the place of `target` on success."""
    token = secrets.token_hex(8)
    draft, pointer = target.with_name(_DRAFT.format(token)), session / _POINTER.format(token)
    try:
        with file_errors("write", target):
            _clear_abandoned(target.parent, session)
            with suppress(OSError):  # Nobody can erase from a session that cannot be written.
                pointer.write_bytes(os.fsencode(target.parent))
            draft.mkdir(parents=True)
            with FileLock(draft / _LOCK):
                with _unless_erased(draft):
                    yield draft / _CONTENT
                put_in_place(draft / _CONTENT, target)
    finally:
        discard_draft(draft)
        discard_draft(pointer)


def discard_drafts(session: Path) -> None:
    """Delete the drafts of this session's exports. One that is still running then fails."""
    for pointer, draft in _drafts_of(session):
        discard_draft(draft / _WANTED)
        discard_draft(draft)
        if not draft.exists() and draft.parent.exists():  # Its disk may be unplugged for now.
            discard_draft(pointer)


@contextmanager
def _unless_erased(draft: Path) -> Iterator[None]:
    (draft / _WANTED).touch()
    try:
        yield
    finally:
        if not (draft / _WANTED).exists():
            raise ReidError("Someone was erased while the export ran; export again.")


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
