"""Storing items as they arrive, so that an import that stops can carry on later."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain, count

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from reid_desktop.domain.arrays import Ints, Mask
from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.items import MAX_ITEMS, Batch, FeatureKind, Item, Skipped
from reid_desktop.domain.wording import counted
from reid_desktop.storage.catalogue import Catalogue
from reid_desktop.storage.shard import key_hashes, shard_arrays
from reid_desktop.storage.stores import Store
from reid_desktop.workflow.importing.differences import Difference
from reid_desktop.workflow.importing.erased import is_marked
from reid_desktop.workflow.learned.models import kind_of

ITEM_BYTES = 300
SHARD_BYTES = 48_000_000
SHARD_SECONDS = 30
"""The most work that a kill can waste."""


@dataclass
class ImportReport:
    added: int = 0
    known: int = 0
    """How many the session had already."""
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    differences: list[Difference] = field(default_factory=list)
    """Between known items and what the source now says of them."""

    @property
    def summary(self) -> str:
        counts = {"already in the session": self.known, "skipped": len(self.skipped)}
        rest = "".join(f"; {count:,} {what}" for what, count in counts.items() if count)
        return f"Added {counted(self.added, 'item')}{rest}."


def remarks(notes: Sequence[str], skipped: Sequence[Skipped], most: int) -> list[str]:
    """Lines for the user, naming at most this many of the skipped."""
    lines = [*notes, *(f"Skipped {source}: {reason}." for source, reason in skipped[:most])]
    return [*lines, f"Skipped {len(skipped) - most:,} more."] if len(skipped) > most else lines


@contextmanager
def changing_gallery(store: Store) -> Iterator[None]:
    if not store.gallery_lock.acquire(blocking=False):
        raise ReidError(f"An import into {store.path} is still running; wait for it or cancel it.")
    try:
        yield
    finally:
        store.gallery_lock.release()


class Intake:
    """Adds to the store alone, so it can run beside review. `Workspace.refresh` follows it."""

    def __init__(self, store: Store, *, restore_erased: bool = False) -> None:
        self._store = store
        self.renames = True
        """Whether an item whose key is in use gets another. If not, it is refused."""
        self.on_known: Callable[[int, Item], None] = lambda row, item: None
        """Hears of each item that the session has already, with its row."""
        self._renamed: list[str] = []
        self._before = Catalogue(store.shards)
        self.erased = set() if restore_erased else set(store.record.erased.tolist())
        """The hashes of what must stay out."""
        self._refused = 0
        self._waiting: list[Batch] = []
        self._waiting_bytes = 0
        self._keys_taken = np.empty(0, dtype=np.uint64)
        self._last_write = time.monotonic()
        self.report = ImportReport()

    @property
    def kind(self) -> FeatureKind | None:
        """The only features that the session can take, once that is settled."""
        return self._before.kind or kind_of(self._store.record.model)

    @property
    def before(self) -> Catalogue:
        """The items that the session had when the import began."""
        return self._before

    @property
    def is_first(self) -> bool:
        return not len(self._before)

    def expect(self, kind: FeatureKind, items: int, bytes_each: int) -> None:
        """Refuse at once what could not be stored."""
        ours = self.kind
        if ours and ours != kind:
            raise ReidError(
                f"{self._store.path} holds {_described(ours)}, which cannot be mixed with "
                f"{_described(kind)}; use a new session for these."
            )
        if len(self._before) + items > MAX_ITEMS:
            raise ReidError(f"A session holds at most {MAX_ITEMS:,} items.")
        # An import that is repeated or resumed may add few of its items.
        self._store.require_space(max(0, items - len(self._before)) * bytes_each)

    def knows(self, fingerprint: int) -> bool:
        return fingerprint in self.erased or self._before.row_with(fingerprint) is not None

    def count_known(self, fingerprint: int, item: Item) -> None:
        if (row := self._before.row_with(fingerprint)) is None:
            self._refused += 1
        else:
            self.report.known += 1
            self.on_known(row, item)

    def take(self, batch: Batch) -> None:
        fingerprints = np.array(batch.fingerprints, dtype=np.uint64)
        rows = self._before.rows_with(fingerprints)
        is_known = rows >= 0
        for place in np.flatnonzero(is_known).tolist():
            self.on_known(int(rows[place]), batch.items[place])
        is_erased = np.isin(fingerprints, np.fromiter(self.erased, np.uint64))
        if self.erased:
            is_erased |= np.array([is_marked(item, self.erased) for item in batch.items], bool)
        is_erased &= ~is_known
        self.report.known += int(is_known.sum())
        self._refused += int(is_erased.sum())
        if (is_known | is_erased).any():
            batch = _chosen(batch, np.flatnonzero(~is_known & ~is_erased))
        if batch.items:
            self._waiting.append(batch)
            self._waiting_bytes += batch.features.nbytes + sum(map(len, batch.thumbnails))
            self._waiting_bytes += ITEM_BYTES * len(batch.items)
        waited = time.monotonic() - self._last_write
        if self._waiting_bytes >= SHARD_BYTES or waited >= SHARD_SECONDS:
            self.write()

    def finish(self) -> None:
        self.write()
        if self._refused:
            self.report.notes.append(
                f"{self._refused:,} erased from this session earlier were left out."
            )
        if renamed := self._renamed:
            self.report.notes.append(
                f"New items whose key was in use: {len(renamed):,}, such as {renamed[0]}."
            )

    def write(self) -> None:
        """Store what is waiting."""
        batches, self._waiting, self._waiting_bytes = self._waiting, [], 0
        self._last_write = time.monotonic()
        if not batches:
            return
        batch = Batch(
            batches[0].kind,
            self._with_free_keys([item for batch in batches for item in batch.items]),
            list(chain.from_iterable(batch.fingerprints for batch in batches)),
            np.concatenate([batch.features for batch in batches]),
            list(chain.from_iterable(batch.thumbnails for batch in batches)),
        )
        store = self._store
        epoch, place = store.record.header.epoch, len(store.shards)
        store.shards.append(store.write_shard(shard_arrays(batch), epoch, place))
        self.report.added += len(batch.items)

    def _with_free_keys(self, items: list[Item]) -> Sequence[Item]:
        """The same name with other content is a new item, and gets `~2`, `~3` and so on."""
        hashes = key_hashes(item.key for item in items)
        is_free = np.zeros(len(items), dtype=bool)
        is_free[np.unique(hashes, return_index=True)[1]] = True
        is_free &= ~self._are_taken(hashes)
        here = set() if is_free.all() else {item.key for item in items}
        for place in np.flatnonzero(~is_free).tolist():
            if not self.renames:
                raise ReidError(
                    f"{self._store.path} already has the key {items[place].key!r}, "
                    "with other features; give new items new keys."
                )
            keys = (f"{items[place].key}~{copy}" for copy in count(2))
            key = next(k for k in keys if k not in here and not self._are_taken(key_hashes([k]))[0])
            here.add(key)
            self._renamed.append(key)
            items[place], hashes[place] = replace(items[place], key=key), key_hashes([key])[0]
        self._keys_taken = np.sort(
            np.concatenate([self._keys_taken, np.sort(hashes)]), kind="stable"
        )
        return items

    def _are_taken(self, hashes: NDArray[np.uint64]) -> Mask:
        taken = self._keys_taken
        in_this_import: Mask = taken.searchsorted(hashes) != taken.searchsorted(hashes, "right")
        return self._before.has_keys(hashes) | in_this_import


def copy_items(catalogue: Catalogue, rows: Ints) -> Iterator[Batch]:
    """Another session's items, a few megabytes at a time."""
    step = max(1, min(20_000, 2_000_000 // catalogue.features.shape[1])) if len(rows) else 1
    return (catalogue.batch(rows[first : first + step]) for first in range(0, len(rows), step))


def _chosen(batch: Batch, places: Ints) -> Batch:
    return Batch(
        batch.kind,
        [batch.items[place] for place in places.tolist()],
        [batch.fingerprints[place] for place in places.tolist()],
        batch.features[places],
        [batch.thumbnails[place] for place in places.tolist()],
    )


def _described(kind: FeatureKind) -> str:
    models = "".join(f" from the model {model[: model.find(':') + 9]}" for model in kind.models)
    return f"{kind.name} features of {kind.width:,} values{models}"
