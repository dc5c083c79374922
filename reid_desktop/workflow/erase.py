"""Erasing an identity: the one change that rewrites a session's files, and cannot be undone."""

import dataclasses
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace

from reid_desktop.domain.actions import Correct, Correction
from reid_desktop.domain.arrays import Ints
from reid_desktop.domain.corrections import rewritten
from reid_desktop.domain.erasure import LogErasure
from reid_desktop.domain.items import Item
from reid_desktop.domain.ledger import Ledger
from reid_desktop.domain.log import FeedbackLog, Setting
from reid_desktop.domain.progress import Progress
from reid_desktop.domain.tracks import with_own_boxes
from reid_desktop.exporters.drafts import discard_drafts
from reid_desktop.storage.record import Header, Record
from reid_desktop.storage.shard import Shard, shard_arrays
from reid_desktop.workflow.importing.erased import box_marks, place_marks, track_mark
from reid_desktop.workflow.importing.intake import changing_gallery
from reid_desktop.workflow.originals import delete_pasted, moves_in_use, pasted_outside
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
        self._mentions = _Mentions([], [], "")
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
        if (
            isinstance(action, Correct)
            and action.value
            and action.field not in ("time", "role", "side")
        ):
            is_theirs = action.field == "identity" and action.value in self._log.names
            return replace(
                action, value=None if is_theirs else self._mentions.taken_out(action.value)
            )
        return action

    def _part_cut_tracks(self) -> None:
        """An item's boxes can reach across a cut, into those of someone else."""
        codes, cuts = self._catalogue.tracks.codes, self._workspace.ledger.cuts()
        for track in cuts.keys() & set(codes[self._rows].tolist()):
            rows = np.flatnonzero(codes == track).tolist()
            items = with_own_boxes(list(map(self._item, rows)), cuts[track])
            self._changed.update(zip(rows, items, strict=True))

    def _take_out_names(self) -> None:
        """Someone else's item can bear their name, having been filed under it by mistake."""
        if not (names := self._log.names):
            return
        stand_in = f"erased-{self._epoch}"
        others = [name for name in self._workspace.ledger.names.all() if name not in names]
        codes, imported = self._catalogue.imported_names
        misfiled = np.isin(codes, [code for code, name in enumerate(imported) if name in names])
        # A number, or a letter or two, turns up in keys without naming anyone.
        words = [name for name in names if len(name) > 2 and any(map(str.isalpha, name))]
        in_words = self._mentions = _Mentions(words, others, stand_in)
        for row in in_words.rows(self._catalogue.shards):
            item = self._item(row)
            if item.path and not self._erased[row] and in_words.taken_out(item.key) != item.key:
                self._change(row, in_words)
        in_full = _Mentions(list(names), others, stand_in)
        for row in np.flatnonzero(misfiled & ~self._erased).tolist():
            self._change(row, in_full if self._item(row).path else in_words)
            # Items that were split off together are held together by their imported name.
            self._changed[row] = replace(self._item(row), identity=f"{stand_in}-{codes[row]}")
        taken: set[str] = set()
        for row, item in self._changed.items():
            if item.key in taken or self._catalogue.find(item.key) not in (None, row):
                self._changed[row] = replace(item, key=f"{item.key}~{row}")
            taken.add(item.key)

    def _change(self, row: int, mentions: "_Mentions") -> None:
        item, cleaned = self._item(row), mentions.taken_out
        self._changed[row] = replace(
            item,
            key=cleaned(item.key),
            path=item.path and Path(cleaned(str(item.path))),
            truth=item.truth and cleaned(item.truth),
            source=item.source
            and replace(
                item.source, name=cleaned(item.source.name), path=cleaned(item.source.path)
            ),
            extra={column: cleaned(cell) for column, cell in item.extra.items()},
        )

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
        return settings


class _Mentions:
    """Names as whole words, in any case and with any of the separators that file names use."""

    def __init__(self, names: Sequence[str], others: Sequence[str], stand_in: str) -> None:
        self._stand_in, self._names = stand_in, _alternatives(names)
        anywhere = re.compile(self._names, re.IGNORECASE)
        longer = _alternatives([other for other in others if anywhere.search(other)])
        pattern = rf"(?<![^\W_])(?:(?P<other>{longer})|{self._names})(?![^\W_])"
        self._pattern = re.compile(pattern, re.IGNORECASE)

    def taken_out(self, text: str) -> str:
        """Someone else's name stays, even if it contains one of these."""
        return self._pattern.sub(lambda found: found["other"] or self._stand_in, text)

    def rows(self, shards: Sequence[Shard]) -> Iterator[int]:
        """Those of the shards that may hold one, so that most items need not be decoded."""
        first = 0
        for shard in shards:
            if re.search(self._names, str(shard["records"].data, "utf-8"), re.IGNORECASE):
                yield from range(first, first + shard.size)
            first += shard.size


def _alternatives(names: Sequence[str]) -> str:
    longest_first = sorted(names, key=len, reverse=True)
    spellings = ("[ _.-]?".join(map(re.escape, name.split())) for name in longest_first)
    return "|".join(spellings) or "(?!)"
