"""A session in a folder: the only store that can be worked on and kept."""

import secrets
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from threading import RLock

from reid_desktop.domain.arrays import Arrays
from reid_desktop.domain.errors import DamagedFile, ReidError, file_errors
from reid_desktop.domain.log import Event
from reid_desktop.domain.progress import Progress
from reid_desktop.domain.wording import counted
from reid_desktop.storage import migration
from reid_desktop.storage.array_file import ArrayFile, Rows, from_json_array, write_arrays
from reid_desktop.storage.atomic import (
    UNFINISHED,
    discard_draft,
    draft_beside,
    put_in_place,
    replacing,
    require_space,
    require_vacant,
)
from reid_desktop.storage.contents import Contents, read_contents
from reid_desktop.storage.exported import SESSION_SUFFIXES
from reid_desktop.storage.folder import (
    JOURNAL,
    RECORD,
    SET_ASIDE,
    FolderLock,
    Watched,
    destroy,
    digest_of,
    set_aside,
    unused_files,
)
from reid_desktop.storage.hdf5 import is_hdf5
from reid_desktop.storage.history import (
    DerivedFile,
    GalleryFile,
    History,
    Line,
    Start,
    new_id,
    shard_file,
)
from reid_desktop.storage.journal import FoundJournal, Journal, Replaced
from reid_desktop.storage.record import Header, Record, history_in, write_record
from reid_desktop.storage.shard import Shard
from reid_desktop.storage.stores import Derived, ExportedStore, Staged, Store, unreadable


class FolderReader(Store):
    """The session as it stood on opening. It takes no lock, and writes nothing."""

    def __init__(self, path: Path, contents: Contents) -> None:
        super().__init__(path, read_only=True)
        self.record, self._history = contents.record, contents.history
        self.shards = [Shard(file) for file in contents.gallery]
        self.later_events = self._history.events[len(self.record.events) :]
        self.recoveries += contents.misfits
        if contents.was_torn:
            self.recoveries.append(f"The last write to {path} was cut short and is left out.")
        if kept := self._set_aside_files():
            self.recoveries.append(
                f"{path / SET_ASIDE} holds {counted(len(kept), 'file')} that the session could not "
                "use. Move or delete that folder once you are sure that nothing is missing."
            )

    def was_erased_since_opening(self) -> bool:
        header = from_json_array(ArrayFile(self.path / RECORD, may_map=False)["header"], Header)
        return header.epoch > self.record.header.epoch

    def read_derived(self, name: Derived) -> Arrays:
        line = self._history.derived.get(name)
        if name in self._derived or not line or not line.file:
            return super().read_derived(name)
        try:
            file = ArrayFile(self.path / line.file)
        except ReidError:
            if (self.path / line.file).exists():
                raise
            return {}
        if file.digest != line.digest:
            raise DamagedFile(file.path, "it was replaced by another file")
        return file

    def files(self) -> list[Path]:
        return _files(self.path, self._history)

    def check(self, progress: Progress) -> list[str]:
        try:
            contents = read_contents(self.path)
        except ReidError as error:
            return [str(error)]
        files = _files(self.path, contents.history)
        problems = contents.misfits + unreadable(files, progress)
        problems += (
            f"{self.path / name} is not the file that the session wrote."
            for name, digest in contents.history.derived_files().items()
            if digest_of(self.path / name) not in (None, digest)
        )
        if self.was_erased_since_opening():
            return [f"{self.path} changed while it was being checked; verify it again."]
        ours, found = self._history, contents.history
        if ours.start.id == found.start.id and not found.covers(ours):
            problems.append(f"{self.path} has changed, and lacks some of what it held on opening.")
        return problems

    def _set_aside_files(self) -> list[Path]:
        return sorted((self.path / SET_ASIDE).glob("[!.]*"))


class FolderStore(FolderReader):
    """The one writer. Before each change, it puts back any file that was replaced meanwhile."""

    @staticmethod
    def create(path: Path, record: Record) -> None:
        require_vacant(path)
        history = History.new()
        with replacing(path) as draft:
            (draft / "gallery").mkdir(parents=True)
            write_record(draft / RECORD, record, history)
            Journal.write(draft / JOURNAL, history)

    def __init__(self, path: Path, read: Callable[[Path], Contents] = read_contents) -> None:
        self._lock = FolderLock(path)
        self._writing = RLock()
        """An import's thread writes to the journal too."""
        try:
            contents = read(path)
            super().__init__(path, contents)
            self.read_only, self.given_up = False, contents.given_up
            self._watched = {n: Watched(path / n) for n in (RECORD, *self._history.shard_files())}
            self._journal: Journal | None = None
            self._is_saved = not self.later_events
            self._settle(contents)
        except BaseException:
            self._lock.release()
            raise

    def _settle(self, contents: Contents) -> None:
        for name in sorted(contents.foreign):
            self._set_aside(name)
        if migration.is_format_1(self._history):
            self._begin_history(replace(self.record, events=self._history.events), self.shards)
            self.later_events = []
        elif RECORD in contents.outdated:
            self._write_record(self.record, self._history)
        if contents.outdated or migration.is_format_1(contents.history):
            self._journal = Journal.write(self.path / JOURNAL, self._history)
        else:
            self._journal = Journal(self.path / JOURNAL, self._history)
        self.sweep()

    # The log

    @property
    def has_unsaved_changes(self) -> bool:
        return not self._is_saved

    def was_erased_since_opening(self) -> bool:
        return False

    def append(self, event: Event) -> None:
        self._log(event)

    def save(self, record: Record) -> None:
        with self._writing:
            self.require_intact()
            self._write_record(record, self._history)
            self._is_saved = True

    def restart(self, record: Record, shards: list[Shard]) -> None:
        with self._writing:
            self.require_intact()
            self._begin_history(record, shards)
            with suppress(ReidError):  # session.h5 decides, and the next change tries again.
                self._put_back_journal()

    def _begin_history(self, record: Record, shards: list[Shard]) -> None:
        old, epoch = self._history, record.header.epoch
        names = [shard_file(epoch, place) for place in range(len(shards))]
        retired = old.start.retired | {n: d for n, d in old.gallery.items() if n not in names}
        retired[JOURNAL] = FoundJournal.read(self.path / JOURNAL).digest
        history = History(
            Start((*old.start.lineage, new_id()), epoch, tuple(record.erased.tolist()), retired),
            {name: old.gallery[name] for name in names},
            {**old.derived} if epoch == old.start.epoch else {},
            [*record.events],
        )
        self._write_record(record, history)
        self._history, self._journal, self.shards = history, None, shards
        self._watched = {name: self._watched[name] for name in (RECORD, *names)}

    def _write_record(self, record: Record, history: History) -> None:
        write_record(self.path / RECORD, record, history)
        self.record, self._watched[RECORD] = record, Watched(self.path / RECORD)

    def _log(self, line: Line, then: Callable[[], None] = lambda: None) -> None:
        with self._writing:
            try:
                (self._journal or self._put_back_journal()).append(line, then)
            except Replaced:
                self._put_back_journal().append(line, then)
            self._is_saved = False

    # The gallery

    def write_shard(self, arrays: Arrays, epoch: int, place: int) -> Shard:
        self._lock.require_in_place()
        name = shard_file(epoch, place)
        path = self.path / name
        with file_errors("write", path):
            path.parent.mkdir(exist_ok=True)  # Some sync tools leave empty folders out.
        draft = draft_beside(path)
        try:
            digest = write_arrays(draft, arrays)
            if path.exists() and digest_of(path) != digest:
                self._set_aside(name)
            self._log(GalleryFile(name, digest), then=lambda: put_in_place(draft, path))
        finally:
            discard_draft(draft)
        self._watched[name] = Watched(path)
        return Shard(ArrayFile(path))

    def require_space(self, size: int) -> None:
        self._lock.require_in_place()
        require_space(self.path, size)

    # Derived files

    def stage_derived(self, name: Derived, arrays: Mapping[str, Rows]) -> Staged:
        self._lock.require_in_place()
        # Each has a name of its own, since Windows can neither rename nor replace a mapped file.
        start = self._history.start
        path = self.path / f"derived/{start.id}-{name}-{secrets.token_hex(4)}.h5"
        with file_errors("write", path):
            path.parent.mkdir(exist_ok=True)
        write_arrays(path, arrays)
        return Staged(name, ArrayFile(path), start.epoch, path)

    def keep_derived(self, staged: Staged) -> None:
        assert isinstance(staged.arrays, ArrayFile)
        file = staged.arrays
        if staged.epoch != self._history.start.epoch:
            raise ReidError(f"An identity was erased from {self.path} meanwhile; try again.")
        self._point(staged.name, file.path.relative_to(self.path).as_posix(), file.digest)
        staged.draft = None

    def drop_derived(self, name: Derived) -> None:
        if (line := self._history.derived.get(name)) and line.file:
            self._point(name, None, 0)

    def _point(self, part: Derived, file: str | None, digest: int) -> None:
        with self._writing:
            old = self._history.derived.get(part)
            self._log(DerivedFile(part, self._history.serial_of(part) + 1, file, digest))
        if old and old.file and old.file != file:
            discard_draft(self.path / old.file)  # If Windows refuses, a later sweep takes it.

    # Keeping the folder whole

    def require_intact(self) -> None:
        with self._writing:
            self._require_journal()
            changed = {name for name, file in self._watched.items() if not file.is_unchanged()}
            if RECORD in changed:
                self._put_back_record()
            if changed:
                for name, shard in zip(self._history.shard_files(), self.shards, strict=False):
                    if name in changed:
                        self._put_back_shard(name, shard)

    def _require_journal(self) -> None:
        """A folder that was moved has taken it along."""
        if not self._journal or not self._journal.is_as_written():
            self._put_back_journal()

    def _put_back_journal(self) -> Journal:
        self._lock.require_in_place()
        if not self._accounts_for_journal():
            self._set_aside(JOURNAL)
        self._journal = Journal.write(self.path / JOURNAL, self._history)
        return self._journal

    def _accounts_for_journal(self) -> bool:
        with suppress(DamagedFile):
            found = FoundJournal.read(self.path / JOURNAL)
            if found.digest == self._history.start.retired.get(JOURNAL):
                return True
            if found.start and not found.damaged:
                return self._history.covers(found.history(found.start, []))
        return False

    def _put_back_record(self) -> None:
        try:
            file = ArrayFile(self.path / RECORD, may_map=False)
            is_covered = self._history.covers(history_in(file, Record.from_file(file)))
        except ReidError:
            is_covered = False
        if not is_covered:
            self._set_aside(RECORD)
        self._write_record(self.record, self._history)

    def _put_back_shard(self, name: str, shard: Shard) -> None:
        path = self.path / name
        if digest_of(path) != self._history.gallery[name]:
            if isinstance(shard.arrays, ArrayFile) and shard.arrays.follows_the_disk():
                raise ReidError(
                    f"{path} was written over while the session was open. No decision is lost: "
                    "put this session's own file back to carry on."
                )
            self._set_aside(name)
            with file_errors("write", path):
                path.parent.mkdir(exist_ok=True)
            write_arrays(path, shard.arrays)
        self._watched[name] = Watched(path)

    def _set_aside(self, name: str) -> None:
        if (self.path / name).exists():
            kept = set_aside(self.path, self.path / name)
            self.recoveries.append(f"The {name} that did not fit the session is kept as {kept}.")

    def require_no_strays(self) -> None:
        if strays := unused_files(self.path, self._history).strays + self._set_aside_files():
            raise ReidError(
                f"{strays[0]} is not one of the session's own files, and may show this identity "
                "too. Move it out of the session or delete it, and erase again."
            )

    def sweep(self) -> None:
        with self._writing:
            self._require_journal()
            leftovers = unused_files(self.path, self._history).leftovers
            for file in (*leftovers, *self.path.rglob(UNFINISHED)):
                destroy(file)

    def check(self, progress: Progress) -> list[str]:
        try:
            self.require_intact()
        except ReidError as error:
            return [str(error)]
        return super().check(progress)

    def close(self) -> None:
        try:
            with suppress(ReidError):
                self.require_intact()
        finally:
            self._lock.release()


def open_store(path: Path, *, read_only: bool) -> Store:
    with file_errors("read", path):
        if not path.is_file():
            _require_session(path)
            return FolderReader(path, read_contents(path)) if read_only else FolderStore(path)
        if path.suffix.lower() not in SESSION_SUFFIXES and not is_hdf5(path):
            raise ReidError(f"{path} is not a session.")
    store = ExportedStore(path)
    if not read_only:
        raise ReidError(f"{path} is an exported session; import it into a new session to work on.")
    return store


def _require_session(path: Path) -> None:
    if not path.exists():
        raise ReidError(f"{path} does not exist.")
    if not (path / RECORD).exists() and not (path / JOURNAL).is_file():
        raise ReidError(f"{path} has no {RECORD}, so it is not a session.")


def _files(folder: Path, history: History) -> list[Path]:
    derived = (name for name in history.derived_files() if (folder / name).exists())
    return [folder / name for name in (RECORD, *history.shard_files(), *derived)]
