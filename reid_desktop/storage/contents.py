"""Reading a session's folder, whose files may be damaged, older, or from another copy."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tenacity import Retrying, retry_if_exception_type, stop_after_delay, wait_fixed

from reid_desktop.domain.errors import DamagedFile, NeedsRecovery, ReidError
from reid_desktop.domain.log import Event
from reid_desktop.storage import migration
from reid_desktop.storage.array_file import ArrayFile
from reid_desktop.storage.folder import JOURNAL, RECORD, Watched, unused_files
from reid_desktop.storage.history import GalleryFile, History, shard_file
from reid_desktop.storage.journal import FoundJournal
from reid_desktop.storage.record import Header, Record, history_in


class GivenUp(NamedTuple):
    """The log that a recovery could not carry on from, as far as it can be read."""

    events: list[Event]
    shards: int
    """How many gallery files it shares with the session. Its other rows mean other items."""


@dataclass
class Contents:
    record: Record
    history: History
    """It may go further than the record."""
    gallery: list[ArrayFile] = field(default_factory=list)
    outdated: set[str] = field(default_factory=set)
    """Which of the record and the journal a writer must write anew."""
    foreign: set[str] = field(default_factory=set)
    """Which of those may hold something else of value, and must first be set aside."""
    misfits: list[str] = field(default_factory=list)
    """What is wrong with the files and was worked around, in words for the user."""
    was_torn: bool = False
    given_up: GivenUp | None = None


class _Changing(ReidError):
    pass


def read_contents(folder: Path) -> Contents:
    """Changes nothing. What looks wrong only because a writer is at work is read again."""
    retrying = Retrying(
        retry=retry_if_exception_type(_Changing),
        stop=stop_after_delay(20),
        wait=wait_fixed(0.02),
        reraise=True,
    )
    return retrying(_read_undisturbed, folder)


def _read_undisturbed(folder: Path) -> Contents:
    watched = Watched(folder / RECORD), Watched(folder / JOURNAL)

    def require_undisturbed() -> None:
        if not all(file.is_unchanged() for file in watched):
            raise _Changing(f"Another program keeps changing {folder}; try again in a moment.")

    try:
        contents = _read(folder)
    except ReidError:
        require_undisturbed()
        raise
    if contents.misfits or contents.was_torn:
        require_undisturbed()
    return contents


def _read(folder: Path) -> Contents:
    # The record comes first: a writer's journal is never behind it.
    try:
        file = ArrayFile(folder / RECORD, may_map=False)
        record = migration.record_of(file)
    except ReidError as error:
        if _is_lost(folder, error) and FoundJournal.read(folder / JOURNAL).start:
            raise NeedsRecovery(folder, str(error)) from error
        raise
    journal = FoundJournal.read(folder / JOURNAL)
    stored = _stored_history(file, record, journal)
    found = _journal_history(journal, stored)
    contents = _reconciled(folder, record, stored, journal, found)
    history = contents.history
    contents.misfits += (
        f"{stray} does not belong to this session as it stands, and is not used. It may come from "
        "a newer or another copy; move it away once you are sure."
        for stray in unused_files(folder, history).strays
    )
    last = journal.last
    if isinstance(last, GalleryFile) and not (
        last.file in stored.gallery or (folder / last.file).exists()
    ):
        history.gallery.pop(last.file, None)  # Its writer stopped before naming it.
        contents.outdated.add(JOURNAL)
    try:
        contents.gallery = _gallery(folder, history)
    except DamagedFile as error:
        others = [stored] if history.covers(found) else [stored, found]
        if any(one.shard_files() and _has_gallery(folder, one) for one in others):
            raise NeedsRecovery(folder, str(error)) from error
        raise
    return contents


def _is_lost(folder: Path, error: ReidError) -> bool:
    return isinstance(error, DamagedFile) or not (folder / RECORD).exists()


def _stored_history(file: ArrayFile, record: Record, journal: FoundJournal) -> History:
    if file.version == 1:
        return migration.history_of(file, record, journal)
    return history_in(file, record)


def _reconciled(
    folder: Path, record: Record, stored: History, journal: FoundJournal, found: History
) -> Contents:
    if journal.digest == stored.start.retired.get(JOURNAL):  # A kill came between the two files.
        return Contents(record, stored, outdated={JOURNAL})
    if stored.start.follows(found.start):
        return _replacing(folder, JOURNAL, record, stored)
    if gap := _gap(folder, journal, found):
        raise NeedsRecovery(folder, gap)
    if found.start.follows(stored.start):
        return _replacing(folder, RECORD, _bare_record(found), found)
    if not found.agrees_with(stored):
        cause = f"{folder / RECORD} and its journal come from copies that went different ways."
        raise NeedsRecovery(folder, cause)
    contents = Contents(record, stored.joined_with(found), was_torn=journal.was_torn)
    if not migration.is_format_1(stored) and (journal.damaged or not found.covers(stored)):
        contents.misfits.append(
            f"{folder / JOURNAL} is damaged or an older copy. {RECORD} has what it lacks, up to "
            "the last time that the session was closed."
        )
    if contents.misfits or contents.was_torn:
        contents.outdated.add(JOURNAL)
    if journal.may_hide_events:
        contents.foreign.add(JOURNAL)
    return contents


def _journal_history(journal: FoundJournal, stored: History) -> History:
    if journal.start:
        known = stored.events if journal.start.id == stored.start.id else []
        return journal.history(journal.start, known)
    if migration.is_format_1(stored):  # Its journal names no files.
        return replace(journal.history(stored.start, stored.events), gallery=stored.gallery)
    if journal.events and 1 not in journal.damaged:
        return History(migration.FORMAT_1)
    return journal.history(stored.start, stored.events)


def _gap(folder: Path, journal: FoundJournal, found: History) -> str | None:
    """What keeps the journal's later events from being read, if anything."""
    if not journal.ends_damaged and len(found.events) >= max(journal.events, default=0):
        return None
    cause = f"it does not carry on from event {len(found.events)}"
    if journal.damaged:
        cause = f"line {journal.damaged[0]} does not match its checksum"
    return str(DamagedFile(folder / JOURNAL, cause))


def _replacing(folder: Path, name: str, record: Record, history: History) -> Contents:
    misfit = (
        f"{folder / name} is a copy from before an erasure or another rewriting, and is not used."
    )
    return Contents(record, history, outdated={name, JOURNAL}, foreign={name}, misfits=[misfit])


def _bare_record(history: History) -> Record:
    """The record at the start of a history, less what was only learned."""
    start = history.start
    return Record(Header(epoch=start.epoch), erased=np.array(start.erased, np.uint64))


def _gallery(folder: Path, history: History) -> list[ArrayFile]:
    files = []
    for place, (name, digest) in enumerate(history.shard_files().items()):
        if name != (expected := shard_file(history.start.epoch, place)):
            raise DamagedFile(folder / JOURNAL, f"it no longer lists {expected}")
        if not (folder / name).exists():
            raise DamagedFile(folder, f"{name} is missing")
        files.append(ArrayFile(folder / name))
        if files[-1].digest != digest:
            raise DamagedFile(folder, f"{name} was replaced by a file that holds other items")
    return files


def _has_gallery(folder: Path, history: History) -> bool:
    with suppress(DamagedFile):
        _gallery(folder, history)
        return True
    return False


def recover_contents(folder: Path) -> Contents:
    """The fullest history that the files support, for a folder that needs recovery."""
    journal = FoundJournal.read(folder / JOURNAL)
    record: Record | None
    try:
        file = ArrayFile(folder / RECORD, may_map=False)
        record = migration.record_of(file)
        stored = _stored_history(file, record, journal)
    except ReidError as error:
        if not (_is_lost(folder, error) and journal.start):
            raise
        record, stored = None, History(journal.start)
    found = _journal_history(journal, stored)
    choices = [Contents(record, stored, foreign={JOURNAL})] if record else []
    if record and found.agrees_with(stored):
        choices.insert(0, Contents(record, stored.joined_with(found), foreign={JOURNAL}))
    elif journal.start:
        alone = Contents(_bare_record(found), found, foreign={RECORD, JOURNAL})
        has_more = len(found.shard_files()) > len(stored.shard_files())
        choices.insert(0 if has_more or found.start.follows(stored.start) else 1, alone)
    contents = next((one for one in choices if _has_gallery(folder, one.history)), choices[0])
    contents.gallery = _gallery(folder, contents.history)
    contents.outdated = {RECORD, JOURNAL}
    other = stored
    if contents.history is not found or found.covers(stored):
        other = replace(found, events=found.events + journal.steps_after(len(found.events)))
    contents.given_up = GivenUp(other.events, contents.history.shards_shared_with(other))
    if contents.history.covers(found):  # No setting depends on the events before it.
        contents.history.events += journal.settings_after(len(contents.history.events))
    return contents
