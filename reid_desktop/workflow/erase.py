"""Erasing an identity: the one change that rewrites a session's files, and cannot be undone."""

import dataclasses
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace

from reid_desktop.domain.actions import Correct, Correction
from reid_desktop.domain.arrays import Ints
from reid_desktop.domain.corrections import EXTRA, rewritten
from reid_desktop.domain.erasure import LogErasure
from reid_desktop.domain.items import Item
from reid_desktop.domain.ledger import Ledger
from reid_desktop.domain.log import FeedbackLog, Setting
from reid_desktop.domain.mentions import Mentions, is_full_name
from reid_desktop.domain.progress import Progress
from reid_desktop.domain.relabelling import relabelled_events, relabelled_item, relabelled_source
from reid_desktop.domain.tracks import with_own_boxes
from reid_desktop.exporters.drafts import discard_drafts
from reid_desktop.storage.record import Header, Record
from reid_desktop.storage.shard import Shard, shard_arrays
from reid_desktop.workflow.importing.erased import box_marks, place_marks, track_mark
from reid_desktop.workflow.importing.intake import changing_gallery
from reid_desktop.workflow.originals import delete_pasted, moves_in_use, pasted_outside
from reid_desktop.workflow.scans import as_settings, remembered_scans
from reid_desktop.workflow.workspace import Workspace


def erase(workspace: Workspace, row: int, progress: Progress) -> int:
    """Returns how many items went. Until session.h5 is replaced, a failure leaves them all."""
    workspace.require_writable()
    store = workspace.store
    with changing_gallery(store):
        workspace.refresh()
        store.sweep()
        store.require_no_strays()
        store.require_space(sum(file.stat().st_size for file in store.files()))
        discard_drafts(store.path)
        rows = workspace.ledger.identities.members(row)
        pasted = pasted_outside(workspace, workspace.catalogue.key(row))
        try:
            # The working space, metric and index are then learned from what remains, and no more.
            workspace.restart_from(*_Erasure(workspace, rows).write(progress))
        finally:
            store.sweep()
        delete_pasted(store.path, pasted)
        workspace.save()
    return len(rows)


class _Erasure:
    def __init__(self, workspace: Workspace, rows: Ints) -> None:
        self._rows, self._workspace = rows, workspace
        self._catalogue = catalogue = workspace.catalogue
        self._epoch = workspace.store.record.header.epoch + 1
        self._erased = np.zeros(len(catalogue), dtype=bool)
        self._erased[rows] = True
        codes, names = catalogue.imported_names
        imported = {names[code] for code in set(codes[rows].tolist()) - {-1}}
        blank = Ledger(catalogue.tracks, catalogue.imported_names, catalogue.encounters)
        self._log = LogErasure(
            FeedbackLog(rewritten(workspace.log.events, self._on_kept_row)),
            blank,
            self._erased,
            imported,
        )
        self._changed: dict[int, Item] = {}
        """The items that differ from what was imported, by row."""
        self._part_cut_tracks()
        self._stand_in = f"erased-{self._epoch}"
        self._others = [n for n in workspace.ledger.names.all() if n not in self._log.names]
        self._mentions = self._mentions_of_them()
        if self._log.names:
            self._take_out_names()

    def write(self, progress: Progress) -> tuple[Record, list[Shard]]:
        """The next epoch's gallery files, and the record that will make them count."""
        return self._record(), self._write_shards(progress)

    def _write_shards(self, progress: Progress) -> list[Shard]:
        shards: list[Shard] = []
        first, changed = 0, np.fromiter(self._changed, np.int64)
        for old in self._catalogue.shards:
            progress("Rewriting the gallery", first, len(self._catalogue))
            rows = first + np.flatnonzero(~self._erased[first : first + old.size])
            first += old.size
            arrays = old.arrays
            if 0 < len(rows) < old.size or np.isin(changed, rows).any():
                batch = self._catalogue.batch(rows)
                items = list(map(self._changed.get, rows.tolist(), batch.items))
                arrays = shard_arrays(dataclasses.replace(batch, items=items))
            if len(rows):
                shards.append(self._workspace.store.write_shard(arrays, self._epoch, len(shards)))
        return shards

    def _record(self) -> Record:
        old = self._workspace.store.record
        erased = np.union1d(old.erased, np.fromiter(self._marks(), np.uint64))
        events = [
            *rewritten(self._log.events(), self._without_names),
            *(Setting(*pair) for pair in self._settings().items()),
        ]
        events = list(relabelled_events(events, self._mentions.taken_out))
        return Record(Header(epoch=self._epoch), events, erased, model=old.model)

    def _item(self, row: int) -> Item:
        return self._changed.get(row) or self._catalogue.item_as_imported(row)

    def _on_kept_row(self, action: Correction) -> Correction:
        """A source's correction is logged on one of its rows, which may be about to go."""
        if isinstance(action, Correct) or not self._erased[action.row]:
            return action
        codes = self._catalogue.source_codes
        kept = np.flatnonzero((codes == codes[action.row]) & ~self._erased)
        return replace(action, row=int(kept[0])) if len(kept) else action

    def _without_names(self, action: Correction) -> Correction:
        if not (isinstance(action, Correct) and action.value):
            return action
        if action.field == "identity" and action.value in self._log.names:
            return replace(action, value=None)
        if action.field == "identity" or action.field.startswith(EXTRA):
            return replace(action, value=self._mentions.taken_out_of_prose(action.value))
        return action

    def _part_cut_tracks(self) -> None:
        """An item's boxes can reach across a cut, into those of someone else."""
        codes, cuts = self._catalogue.tracks.codes, self._workspace.ledger.cuts()
        for track in cuts.keys() & set(codes[self._rows].tolist()):
            rows = np.flatnonzero(codes == track).tolist()
            items = with_own_boxes(list(map(self._item, rows)), cuts[track])
            self._changed.update(zip(rows, items, strict=True))

    def _mentions_of_them(self) -> Mentions:
        # A number, or a letter or two, turns up in keys without naming anyone.
        words = [name for name in self._log.names if len(name) > 2 and any(map(str.isalpha, name))]
        # Erasing North must not rename the camera North gate, on which others were seen.
        full = Mentions(list(filter(is_full_name, words)), [], self._stand_in)
        codes, cameras = self._catalogue.cameras
        in_use = (cameras[code] for code in np.unique(codes[~self._erased]).tolist() if code >= 0)
        places = [camera for camera in in_use if full.taken_out(camera) == camera]
        return Mentions(words, [*self._others, *places], self._stand_in)

    def _take_out_names(self) -> None:
        """Someone else's item can bear their name, having been filed under it by mistake."""
        names, mentions = self._log.names, self._mentions
        codes, imported = self._catalogue.imported_names
        misfiled = np.isin(codes, [code for code, name in enumerate(imported) if name in names])
        in_full = Mentions(names, self._others, self._stand_in)
        for row in np.flatnonzero(misfiled & ~self._erased).tolist():
            item = _refiled(self._item(row), in_full if self._item(row).path else mentions)
            # Items that were split off together are held together by their imported name.
            self._changed[row] = replace(item, identity=f"{self._stand_in}-{codes[row]}")
        for row in self._rows_that_may_name_them():
            if (item := _unnamed(self._item(row), mentions)) != self._item(row):
                self._changed[row] = item
        taken: set[str] = set()
        for row, item in self._changed.items():
            if item.key in taken or self._catalogue.find(item.key) not in (None, row):
                self._changed[row] = replace(item, key=f"{item.key}~{row}")
            taken.add(item.key)

    def _rows_that_may_name_them(self) -> Iterator[int]:
        """By gallery file, so that most items need not be decoded."""
        first = 0
        for shard in self._catalogue.shards:
            texts = (str(shard[name].data, "utf-8") for name in ("labels", "records"))
            if any(map(self._mentions.may_be_in, texts)):
                yield from (first + np.flatnonzero(~self._erased[first:][: shard.size])).tolist()
            first += shard.size

    def _marks(self) -> Iterator[int]:
        yield from self._catalogue.fingerprints[self._rows].tolist()
        codes = self._catalogue.tracks.codes
        is_whole = ~np.isin(codes[self._rows], codes[~self._erased]) & (codes[self._rows] >= 0)
        for row, whole in zip(self._rows.tolist(), is_whole.tolist(), strict=True):
            yield from box_marks(item := self._item(row))
            yield from place_marks(item)
            if whole:
                yield track_mark(item)

    def _settings(self) -> dict[str, Any]:
        settings = dict(self._workspace.log.settings)
        settings["highest_serial"] = self._workspace.ledger.names.highest_serial
        if (probe := settings.pop("current_probe", None)) is not None and not self._erased[probe]:
            settings["current_probe"] = self._log.new_row(probe)
        if moves := settings.get("moves"):
            paths = (self._item(row).path for row in np.flatnonzero(~self._erased).tolist())
            settings["moves"] = moves_in_use(moves, filter(None, paths))
        scans = {
            sha256: replace(scan, empty=relabelled_source(scan.empty, self._mentions.taken_out))
            for sha256, scan in remembered_scans(settings).items()
            if scan.empty
        }
        return settings | as_settings(scans)


def _unnamed(item: Item, mentions: Mentions) -> Item:
    """A folder above the imported one stays in the path, or every original would be lost."""
    cleaned = mentions.taken_out
    if item.path and any(cleaned(text) != text for text in (item.key, item.path.name)):
        item = _refiled(item, mentions)
    item = relabelled_item(item, cleaned)
    source = item.source and replace(item.source, path=cleaned(item.source.path))
    extra = {column: mentions.taken_out_of_prose(cell) for column, cell in item.extra.items()}
    return replace(item, source=source, extra=extra)


def _refiled(item: Item, mentions: Mentions) -> Item:
    cleaned = mentions.taken_out
    return replace(
        item,
        key=cleaned(item.key),
        path=item.path and Path(cleaned(str(item.path))),
        truth=item.truth and cleaned(item.truth),
    )
