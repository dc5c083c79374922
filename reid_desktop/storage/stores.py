"""Where a session lives: in memory, in an exported file, or (folder_store.py) in a folder."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from threading import Lock
from typing import Literal

from reid_desktop.domain.arrays import Arrays
from reid_desktop.domain.errors import ReidError, file_errors
from reid_desktop.domain.log import Event
from reid_desktop.domain.progress import Progress
from reid_desktop.storage import migration
from reid_desktop.storage.array_file import ArrayFile, Rows, whole, write_arrays
from reid_desktop.storage.atomic import discard_draft, draft_beside, put_in_place
from reid_desktop.storage.record import Record
from reid_desktop.storage.shard import Shard

Derived = Literal["space", "index", "adaptation", "patterns"]
"""The parts that can be learned again. An erasure deletes them all."""


@dataclass
class Staged:
    """A derived part that is written, but does not count until `Store.keep_derived`."""

    name: Derived
    arrays: Arrays
    epoch: int
    draft: Path | None = None

    def discard(self) -> None:
        """Does nothing once it is kept."""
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
        """Damage that was worked around, in words for the user."""
        self.gallery_lock = Lock()
        """Held by whatever adds or removes items, which may be on another thread."""
        self._derived: dict[Derived, Arrays] = {}

    @property
    def has_unsaved_changes(self) -> bool:
        """Whether the journal goes further than the record."""
        return False

    def was_erased_since_opening(self) -> bool:
        """Whether another program has erased someone whom this store still holds. Any thread."""
        return False

    def append(self, event: Event) -> None:
        """Make an event durable."""

    def save(self, record: Record) -> None:
        """The record holds the events that were appended, and no others."""
        self.record = record

    def restart(self, record: Record, shards: list[Shard]) -> None:
        """Replace the log and the gallery together. A new epoch drops the derived parts."""
        if record.header.epoch != self.record.header.epoch:
            self._derived.clear()
        self.record, self.shards = record, shards

    def write_shard(self, arrays: Arrays, epoch: int, place: int) -> Shard:
        return Shard(arrays)

    def require_space(self, size: int) -> None:
        """Refuse early what would fill the disk."""

    def require_intact(self) -> None:
        """Refuse a change that the next opening would not find."""

    def require_no_strays(self) -> None:
        """Refuse an erasure while the session holds files that it could not erase from."""

    def read_derived(self, name: Derived) -> Arrays:
        """Empty if it was never written, or is gone."""
        return self._derived.get(name, {})

    def stage_derived(self, name: Derived, arrays: Mapping[str, Rows]) -> Staged:
        """The slow half of writing, for any thread."""
        in_memory = {part: whole(array) for part, array in arrays.items()}
        return Staged(name, in_memory, self.record.header.epoch)

    def keep_derived(self, staged: Staged) -> None:
        self._derived[staged.name] = staged.arrays

    def drop_derived(self, name: Derived) -> None:
        self._derived.pop(name, None)

    def files(self) -> list[Path]:
        return []

    def check(self, progress: Progress) -> list[str]:
        """Read every file, and say what is wrong with them."""
        return unreadable(self.files(), progress)

    def sweep(self) -> None:
        """Delete what a kill or an erasure left behind."""

    def close(self) -> None:
        pass


class ExportedStore(Store):
    """An exported session file. It is never changed; its index is kept beside it."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, read_only=True)
        self._file = ArrayFile(path)
        self._index_path = path.with_suffix(".index.h5")
        self.record = migration.record_of(self._file)
        if "items/labels" not in self._file:
            raise ReidError(f"{path} is one part of a session; open the folder that holds it.")
        self.shards = [Shard(self._file, "items/")]

    def read_derived(self, name: Derived) -> Arrays:
        if name == "index":
            return ArrayFile(self._index_path, may_map=False) if self._index_path.exists() else {}
        return super().read_derived(name) or migration.derived_of(self._file, name)

    def stage_derived(self, name: Derived, arrays: Mapping[str, Rows]) -> Staged:
        staged = super().stage_derived(name, arrays)
        if name == "index":
            staged.draft = draft_beside(self._index_path)
            write_arrays(staged.draft, staged.arrays)
        return staged

    def keep_derived(self, staged: Staged) -> None:
        super().keep_derived(staged)
        if staged.draft:
            put_in_place(staged.draft, self._index_path)

    def drop_derived(self, name: Derived) -> None:
        super().drop_derived(name)
        if name == "index":
            with file_errors("delete", self._index_path):
                self._index_path.unlink(missing_ok=True)

    def files(self) -> list[Path]:
        return [file for file in (self.path, self._index_path) if file.exists()]


def unreadable(files: list[Path], progress: Progress) -> list[str]:
    problems = []
    for done, path in enumerate(files):
        progress("Checking the files", done, len(files))
        try:
            dict(ArrayFile(path))  # Reading an array checks it.
        except ReidError as error:
            problems.append(str(error))
    return problems
