"""Erasing an identity: the one change that rewrites a session's files, and cannot be undone."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from msgspec.structs import replace as replace_fields

from reid_desktop.domain.actions import Dispute, Entry, Name, Note, renumbered
from reid_desktop.domain.arrays import Ints
from reid_desktop.domain.items import Batch
from reid_desktop.domain.log import Event, Setting, Step
from reid_desktop.domain.progress import Progress
from reid_desktop.exporters.drafts import discard_drafts
from reid_desktop.storage.record import Header, Record
from reid_desktop.storage.shard import Shard, shard_arrays
from reid_desktop.workflow.importing.intake import changing_gallery
from reid_desktop.workflow.originals import delete_pasted
from reid_desktop.workflow.workspace import Workspace


def erase(workspace: Workspace, row: int, progress: Progress) -> int:
    """Returns how many items went. Until session.h5 is replaced, a kill leaves them all."""
    workspace.require_writable()
    store = workspace.store
    with changing_gallery(store):
        workspace.refresh()
        store.sweep()
        discard_drafts(store.path)
        store.require_no_strays()
        erasure = _Erasure(workspace, workspace.ledger.identities.members(row))
        store.require_space(sum(file.stat().st_size for file in store.files()))
        try:
            shards = erasure.write_shards(progress)
            delete_pasted(store.path, workspace.catalogue, erasure.rows)
        except BaseException:
            store.sweep()
            raise
        # The working space, metric and index are then learned from what remains, and nothing else.
        workspace.restart_from(erasure.record(), shards)
        store.sweep()
        workspace.save()
    return len(erasure.rows)


class _Erasure:
    def __init__(self, workspace: Workspace, rows: Ints) -> None:
        self.rows = rows
        self._workspace, self._catalogue = workspace, workspace.catalogue
        self._epoch = workspace.store.record.header.epoch + 1
        self._kept = np.ones(len(self._catalogue), dtype=bool)
        self._kept[rows] = False
        self._new_rows = np.where(self._kept, np.cumsum(self._kept) - 1, -1)
        # A name or note can be pinned to an item that has since been split off, and stays.
        names = workspace.ledger.names
        imported = (self._catalogue.item(row).identity for row in rows.tolist())
        in_use = {name for name, members in names.all().items() if self._kept[members[0]]}
        self._names = {names.chosen(rows[0]), *imported} - in_use - {None}
        self._note = names.note(rows[0])

    def write_shards(self, progress: Progress) -> list[Shard]:
        shards: list[Shard] = []
        first = 0
        for old in self._catalogue.shards:
            progress("Rewriting the gallery", first, len(self._catalogue))
            rows = first + np.flatnonzero(self._kept[first : first + old.size])
            first += old.size
            if len(rows):
                is_untouched = len(rows) == old.size and self._names.isdisjoint(old.labels.identity)
                arrays = old.arrays if is_untouched else shard_arrays(self._without_names(rows))
                shards.append(self._workspace.store.write_shard(arrays, self._epoch, len(shards)))
        return shards

    def record(self) -> Record:
        old = self._workspace.store.record
        erased = np.union1d(old.erased, self._catalogue.fingerprints[self.rows])
        header = Header(epoch=self._epoch)
        return Record(header, list(self._events()), erased, model=old.model)

    def _without_names(self, rows: Ints) -> Batch:
        batch = self._catalogue.batch(rows)
        items = [
            replace_fields(item, identity=None) if item.identity in self._names else item
            for item in batch.items
        ]
        return replace(batch, items=items)

    def _events(self) -> Iterator[Event]:
        log = self._workspace.log
        for event in log.events:
            if isinstance(event, Step):  # Even if now empty, or each later undo would be one off.
                entries = filter(None, map(self._entry, event.entries))
                yield replace_fields(event, entries=tuple(entries))
            elif not isinstance(event, Setting):
                yield event
        probe = log.settings.get("current_probe")
        settings = log.settings | {
            "highest_serial": self._workspace.ledger.names.highest_serial,
            "current_probe": None
            if probe is None or not self._kept[probe]
            else self._new_row(probe),
        }
        yield from (Setting(name, value) for name, value in settings.items())

    def _entry(self, entry: Entry) -> Entry | None:
        said = entry.action.claim if isinstance(entry.action, Dispute) else entry.action
        if isinstance(said, Name) and said.name in self._names:
            return None
        if isinstance(said, Note) and said.text and f"\n{said.text}\n" in f"\n{self._note}\n":
            return None
        action = renumbered(entry.action, self._new_row)
        return replace_fields(entry, action=action) if action else None

    def _new_row(self, row: int) -> int:
        return int(self._new_rows[row])
