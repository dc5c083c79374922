"""Where a session lives: a folder, an exported file, or memory."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from threading import Lock
from typing import Literal, NamedTuple

from filelock import FileLock, Timeout
from msgspec.structs import replace as replace_fields

from reid_desktop.domain.arrays import Arrays
from reid_desktop.domain.errors import DamagedFile, ReidError, file_errors
from reid_desktop.domain.log import Event
from reid_desktop.storage.array_file import ArrayFile, Rows, whole, within, write_arrays
from reid_desktop.storage.atomic import (
    UNFINISHED,
    discard_draft,
    draft_beside,
    put_in_place,
    replacing,
    require_space,
    require_vacant,
)
from reid_desktop.storage.exported import SESSION_SUFFIXES
from reid_desktop.storage.hdf5 import is_hdf5
from reid_desktop.storage.journal import Journal
from reid_desktop.storage.record import Record
from reid_desktop.storage.shard import Shard

Derived = Literal["space", "index"]
"""The parts that can be rebuilt."""


class Staged(NamedTuple):
    """A derived part that is written, but does not count until `Store.keep_derived`."""

    name: Derived
    arrays: Arrays
    draft: Path | None = None

    def discard(self) -> None:
        if self.draft:
            discard_draft(self.draft)


class Store:
    """A session in memory, and the base of those on disk."""

    def __init__(self, path: Path = Path("memory"), *, read_only: bool = False) -> None:
        self.path, self.read_only = path, read_only
        self.record = Record()
        self.shards: list[Shard] = []
        self.later_events: list[Event] = []
        """What was logged after the record was written, as found on opening."""
        self.recoveries: list[str] = []
        """Damage that opening worked around, in words for the user."""
        self.gallery_lock = Lock()
        """Held by whatever adds or removes items, which may be on another thread."""
        self._derived: dict[Derived, Arrays] = {}

    @property
    def has_unfolded_events(self) -> bool:
        return False

    def was_erased_since_opening(self) -> bool:
        """Whether another program has erased someone whom this store still holds. Any thread."""
        return False

    def append(self, event: Event) -> None:
        """Make an event durable."""

    def save(self, record: Record) -> None:
        self.record = record

    def write_shard(self, arrays: Arrays, epoch: int, place: int) -> Shard:
        return Shard(arrays)

    def require_space(self, size: int) -> None:
        """Refuse early what would fill the disk."""

    def read_derived(self, name: Derived) -> Arrays:
        """Empty if it was never written."""
        return self._derived.get(name, {})

    def stage_derived(self, name: Derived, arrays: Mapping[str, Rows]) -> Staged:
        """The slow half of writing, for any thread."""
        if path := self._derived_path(name):
            write_arrays(draft := draft_beside(path), arrays)
            return Staged(name, ArrayFile(draft), draft)
        return Staged(name, {part: whole(array) for part, array in arrays.items()})

    def keep_derived(self, staged: Staged) -> None:
        if staged.draft and (path := self._derived_path(staged.name)):
            put_in_place(staged.draft, path)
        else:
            self._derived[staged.name] = staged.arrays

    def drop_derived(self, name: Derived) -> None:
        self._derived.pop(name, None)
        if path := self._derived_path(name):
            with file_errors("delete", path):
                path.unlink(missing_ok=True)

    def _derived_path(self, name: Derived) -> Path | None:
        """Where this part may be written. None keeps it in memory."""
        return None

    def files(self) -> list[Path]:
        return []

    def sweep(self) -> None:
        """Delete what a kill or an erasure left behind."""

    def close(self) -> None:
        pass


class FolderStore(Store):
    @staticmethod
    def create(path: Path, record: Record) -> None:
        require_vacant(path)
        with replacing(path) as draft:
            (draft / "gallery").mkdir(parents=True)
            write_arrays(draft / "session.h5", record.to_arrays())

    def __init__(self, path: Path, *, read_only: bool) -> None:
        super().__init__(path, read_only=read_only)
        if not (path / "session.h5").exists():
            cause = (
                "has no session.h5, so it is not a session" if path.exists() else "does not exist"
            )
            raise ReidError(f"{path} {cause}.")
        self._lock = FileLock(path / "lock", timeout=0, thread_local=False)
        if not read_only:
            self._acquire()
        try:
            self._load()
        except BaseException:
            self._lock.release()
            raise

    def _acquire(self) -> None:
        with file_errors("write to", self.path):
            try:
                self._lock.acquire()
            except Timeout:
                raise ReidError(
                    f"{self.path} is already open in another window or program; "
                    "close it there first."
                ) from None

    def _load(self) -> None:
        # The journal comes first: if a writer folds it in meanwhile, the record has its events.
        self._journal = Journal(self.path / "journal")
        self.record = Record.read(self.path / "session.h5")
        if self._journal.was_torn:
            self.recoveries.append(f"The last write to {self.path} was cut short and is left out.")
        header = self.record.header
        self.later_events = self._journal.events_after(header.folded)
        self._last_number = header.folded + len(self.later_events)
        for place in count():
            file = self._shard_path(header.epoch, place)
            if not file.exists():
                if place < header.shards:
                    raise DamagedFile(self.path, f"gallery/{file.name} is missing")
                break
            self.shards.append(Shard(ArrayFile(file, replaceable=False)))
        if not self.read_only:
            self.sweep()
            self._journal.open_for_writing()

    @property
    def has_unfolded_events(self) -> bool:
        return not self._journal.is_empty

    def was_erased_since_opening(self) -> bool:
        epoch = self.record.header.epoch
        return self.read_only and Record.read(self.path / "session.h5").header.epoch != epoch

    def append(self, event: Event) -> None:
        self._journal.append(self._last_number + 1, event)
        self._last_number += 1

    def save(self, record: Record) -> None:
        record = replace(record, header=replace_fields(record.header, folded=self._last_number))
        write_arrays(self.path / "session.h5", record.to_arrays())
        self.record = record
        with suppress(ReidError):  # Opening skips what is folded in, and the next save tries again.
            self._journal.clear()

    def write_shard(self, arrays: Arrays, epoch: int, place: int) -> Shard:
        file = self._shard_path(epoch, place)
        write_arrays(file, arrays)
        return Shard(ArrayFile(file, replaceable=False))

    def require_space(self, size: int) -> None:
        require_space(self.path, size)

    def read_derived(self, name: Derived) -> Arrays:
        file = self.path / f"{name}.h5"
        return ArrayFile(file) if file.exists() else {}

    def _derived_path(self, name: Derived) -> Path | None:
        return None if self.read_only else self.path / f"{name}.h5"

    def files(self) -> list[Path]:
        return sorted(self.path.rglob("[!.]*.h5"))

    def sweep(self) -> None:
        epoch = self.record.header.epoch
        shards = (self.path / "gallery").glob("[0-9]*-[0-9]*.h5")
        stale = [file for file in shards if not file.name.startswith(f"{epoch}-")]
        for file in (*stale, *self.path.rglob(UNFINISHED)):
            with file_errors("delete", file):
                file.unlink()

    def close(self) -> None:
        self._journal.close()
        self._lock.release()

    def _shard_path(self, epoch: int, place: int) -> Path:
        return self.path / "gallery" / f"{epoch}-{place:06d}.h5"


class ExportedStore(Store):
    """An exported session file. It is never changed; its index is kept beside it."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, read_only=True)
        self._file = ArrayFile(path)
        self._index_path = path.with_suffix(".index.h5")
        self.record = Record.from_file(self._file)
        if "items/labels" in self._file:
            self.shards = [Shard(self._file, "items/")]
        elif self.record.header.shards:
            raise ReidError(f"{path} is one part of a session; open the folder that holds it.")

    def read_derived(self, name: Derived) -> Arrays:
        if name == "space":
            return within("space", self._file)
        return ArrayFile(self._index_path) if self._index_path.exists() else {}

    def _derived_path(self, name: Derived) -> Path | None:
        return self._index_path if name == "index" else None

    def files(self) -> list[Path]:
        return [file for file in (self.path, self._index_path) if file.exists()]


def open_store(path: Path, *, read_only: bool) -> Store:
    with file_errors("read", path):
        if not path.is_file():
            return FolderStore(path, read_only=read_only)
        if path.suffix.lower() not in SESSION_SUFFIXES and not is_hdf5(path):
            raise ReidError(f"{path} is not a session.")
    store = ExportedStore(path)
    if not read_only:
        raise ReidError(f"{path} is an exported session; import it into a new session to work on.")
    return store
