"""Reading format 1 as format 2. Gallery files and events are the same in both.

What was only learned is left behind, and learned again.
"""

from itertools import count
from pathlib import Path

from msgspec import Struct

from reid_desktop.domain.arrays import Arrays
from reid_desktop.domain.errors import DamagedFile
from reid_desktop.storage.array_file import ArrayFile, from_json_array, within
from reid_desktop.storage.folder import digest_of
from reid_desktop.storage.history import DerivedFile, History, Start, shard_file
from reid_desktop.storage.journal import FoundJournal
from reid_desktop.storage.models import without_items
from reid_desktop.storage.record import Record

FORMAT_1 = Start(("format-1",))
"""Format 1 did not name its histories."""


class _Header(Struct):
    folded: int = 0
    """The journal's number for the last event that session.h5 holds."""
    shards: int = 0
    """How many gallery files there must be. An interrupted import leaves more."""


def is_format_1(history: History) -> bool:
    return history.start.id == FORMAT_1.id


def record_of(file: ArrayFile) -> Record:
    record = Record.from_file(file)
    if file.version > 1:
        return record
    return Record(record.header, record.events, record.erased, model=_metric_alone(record.model))


def model_of(file: ArrayFile) -> Arrays:
    return dict(file) if file.version > 1 else _metric_alone(file)


def derived_of(exported: ArrayFile, name: str) -> Arrays:
    return within(name, exported) if exported.version > 1 else {}


def _metric_alone(model: Arrays) -> Arrays:
    return without_items({name: model[name] for name in model if not name.startswith("ensemble/")})


def history_of(file: ArrayFile, record: Record, journal: FoundJournal) -> History:
    """That of a folder's session.h5. Gives the journal's events their numbers in format 2."""
    history = History(FORMAT_1, events=record.events)
    if journal.start:  # The folder has moved on, and session.h5 is an old copy.
        return history
    folder, epoch = file.path.parent, record.header.epoch
    header = from_json_array(file["header"], _Header)
    journal.events = {
        number - header.folded + len(record.events): event
        for number, event in journal.events.items()
        if number > header.folded
    }
    erased = tuple(record.erased.tolist())
    history.start = Start(FORMAT_1.lineage, epoch, erased, _left_behind(folder, epoch))
    for place in count():
        name = shard_file(epoch, place)
        if not (folder / name).exists():
            if place < header.shards:
                raise DamagedFile(folder, f"{name} is missing")
            break
        history.gallery[name] = ArrayFile(folder / name).digest
    if digest := digest_of(folder / "index.h5"):  # It says what kind of index is wanted.
        history.add(DerivedFile("index", 1, "index.h5", digest))
    return history


def _left_behind(folder: Path, epoch: int) -> dict[str, int | None]:
    before_erasures = (file for old in range(epoch) for file in folder.glob(f"gallery/{old}-*.h5"))
    names = [f"gallery/{file.name}" for file in before_erasures]
    return dict.fromkeys([*names, "space.h5", "index.h5"])
