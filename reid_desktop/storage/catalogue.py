"""All the items of a session, as columns. Immutable, so any thread may read it."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from datetime import UTC, datetime, timedelta, tzinfo
from functools import cached_property
from itertools import accumulate, compress
from pathlib import Path
from typing import Any, overload
from zoneinfo import ZoneInfo

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from reid_desktop.domain.actions import Correction
from reid_desktop.domain.arrays import Floats, Ints, Mask
from reid_desktop.domain.corrections import EXTRA, Corrections, elapsed
from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.items import Batch, Item, Role, Source
from reid_desktop.domain.ledger import Codes
from reid_desktop.domain.subjects import SIDES
from reid_desktop.domain.times import plain_to_unix, seconds, time_at, zone_named
from reid_desktop.domain.tracks import are_apart
from reid_desktop.domain.wording import camera_name
from reid_desktop.storage.shard import ROLES, Shard, key_hash

_CORRECTED = (
    *("sources", "searched", "roles", "in_gallery", "is_probe", "probes", "leads_probe"),
    *("cameras", "cameras_in_use", "extra_columns", "tracks", "truth", "sides", "times"),
)
"""The columns that corrections change."""


class Stacked:
    """One array of every shard, read as if they were joined."""

    def __init__(self, shards: Sequence[Shard], name: str) -> None:
        self._shards, self._name = shards, name
        shapes = [shard.unchecked(name).shape for shard in shards]
        self._starts = np.cumsum([0, *(shape[0] for shape in shapes)])
        self.shape = (int(self._starts[-1]), *shapes[0][1:])
        self._dtype = np.result_type(*{shard.unchecked(name).dtype for shard in shards})

    def __getitem__(self, rows: slice | Ints) -> NDArray[Any]:
        if isinstance(rows, slice) and rows.step is None:
            return self._run(*rows.indices(self.shape[0])[:2])
        rows = np.arange(*rows.indices(self.shape[0])) if isinstance(rows, slice) else rows
        homes = np.searchsorted(self._starts, rows, side="right") - 1
        found = np.empty((len(rows), *self.shape[1:]), self._dtype)
        for home in np.unique(homes).tolist():
            here = np.flatnonzero(homes == home)
            found[here] = self._shards[home][self._name][rows[here] - self._starts[home]]
        return found

    def _run(self, start: int, stop: int) -> NDArray[Any]:
        """Without an index for each row, which for thumbnails would be one for each byte."""
        parts = [
            shard[self._name][max(start - first, 0) : stop - first]
            for shard, first in zip(self._shards, self._starts.tolist(), strict=False)
            if first < stop
        ]
        return np.concatenate([np.empty((0, *self.shape[1:]), self._dtype), *parts])


class Catalogue:
    def __init__(self, shards: Sequence[Shard] = ()) -> None:
        self.shards = tuple(shards)
        self.kind = shards[0].labels.kind if shards else None
        self._starts = list(accumulate((shard.size for shard in shards), initial=0))
        self.corrections = Corrections()
        self._clock_offsets: Mapping[str, float] = {}
        self._moves: Sequence[Sequence[Path]] = ()
        self.named_zone = next(filter(None, (shard.labels.zone for shard in shards)), None)
        """The first time zone that the data names."""
        self.zone = self._zone(None)
        """Of every time that it gives. None while all are plain and the user has chosen none."""

    def adjusted(
        self, settings: Mapping[str, Any], corrections: Sequence[Correction] = ()
    ) -> "Catalogue":
        """The same items under a session's corrections, time zone, clocks and moved folders."""
        twin = copy(self)
        twin._clock_offsets = settings.get("clock_offsets", {})
        twin._moves = settings.get("moves", [])
        twin.zone = self._zone(settings.get("time_zone"))
        twin.corrections = Corrections(corrections, self.source_codes if corrections else None)
        for name in _CORRECTED if twin.corrections or self.corrections else ("times", "sources"):
            vars(twin).pop(name, None)
        return twin

    def __len__(self) -> int:
        return self._starts[-1]

    def find(self, key: str) -> int | None:
        return self._by_key.first(np.uint64(key_hash(key))) if isinstance(key, str) else None

    def row(self, key: str) -> int:
        row = self.find(key)
        if row is None:
            raise ReidError(f"The session has no item with the key {key!r}.")
        return row

    def key(self, row: int) -> str:
        shard, place = self._locate(row)
        return shard.item(place).key

    def keys(self, rows: Ints) -> list[str]:
        return [self.key(row) for row in rows.tolist()]

    def item_as_imported(self, row: int) -> Item:
        shard, place = self._locate(row)
        code = shard["source"].item(place) if shard.labels.source else -1
        item = shard.item(place)
        return replace(item, source=shard.labels.source[code]) if code >= 0 else item

    def item(self, row: int) -> Item:
        shard, place = self._locate(row)
        code = self.source_codes.item(row)
        item = self.corrections.item(shard.item(place), row, self.sources[code], code)
        offset = self.clock_offset(item, row)
        if start := self._start_it_counts_from(item, row):
            assert item.time
            moment = self.seconds(start + timedelta(seconds=offset))
            item = replace(item, time=self.time_at(moment + (item.time - start).total_seconds()))
        elif item.time and (offset or item.time.tzinfo):
            item = replace(item, time=self.plain(item.time + timedelta(seconds=offset)))
        return replace(item, path=self._moved(item.path)) if item.path and self._moves else item

    def thumbnail(self, row: int) -> bytes:
        """A JPEG, or empty bytes for an item without an image."""
        shard, place = self._locate(row)
        return shard.thumbnail(place)

    def batch(self, rows: Ints) -> Batch:
        """These items as they were stored, ready to be stored elsewhere."""
        assert self.kind
        return Batch(
            self.kind,
            [self.item_as_imported(row) for row in rows.tolist()],
            self.fingerprints[rows].tolist(),
            self.features[rows],
            [self.thumbnail(row) for row in rows.tolist()],
        )

    def rows(self, role: Role | None = None) -> Ints:
        """The rows that can take this role, which includes those whose role is `both`."""
        if role is None:
            return np.arange(len(self))
        if role not in ROLES:
            raise ReidError(f"A role is one of {', '.join(ROLES)}, not {role!r}.")
        return np.flatnonzero(np.isin(self.roles, [ROLES.index(role), ROLES.index("both")]))

    def seconds(self, time: datetime) -> float:
        """A time on the scale of `times`."""
        return seconds(time, self.zone)

    def time_at(self, seconds: float) -> datetime:
        """The plain time, in the session's zone, of a value of `times`."""
        return time_at(seconds, self.zone)

    def plain(self, time: datetime) -> datetime:
        """In the session's zone."""
        return self.time_at(seconds(time)) if time.tzinfo else time

    def clock_offset(self, item: Item, row: int) -> float:
        """The seconds that are added to its time for its camera's clock."""
        is_final = self.corrections.has_typed_time(row)
        return 0 if is_final else self._clock_offsets.get(item.camera or "", 0)

    def time_range(self) -> tuple[datetime, datetime] | None:
        if np.isnan(self.times).all():
            return None
        first, last = (self.item(int(at(self.times))).time for at in (np.nanargmin, np.nanargmax))
        assert first
        assert last
        return first, last

    def on_other_side(self, row: int, others: Ints) -> Mask:
        """Which of the others show the opposite flank, and so say nothing about this one."""
        sides = self.sides[others]
        opposite: Mask = (sides != self.sides[row]) & (sides * self.sides[row] != 0)
        return opposite

    def extra(self, column: str) -> Codes:
        if column not in self.extra_columns:
            raise ReidError(f"No item has an extra column called {column!r}.")
        return self._corrected(EXTRA + column, _merged(s.extra(column) for s in self.shards))

    def row_with(self, fingerprint: int) -> int | None:
        return self._by_fingerprint.first(np.uint64(fingerprint))

    def rows_with(self, fingerprints: NDArray[np.uint64]) -> Ints:
        """The row of each fingerprint, or -1."""
        return self._by_fingerprint.each(fingerprints)

    def has_keys(self, hashes: NDArray[np.uint64]) -> Mask:
        return self._by_key.each(hashes) >= 0

    def beside(self, rows: Ints) -> Ints:
        """The other boxes in these rows' frames, less those that cover much the same area."""
        if not self._has_scenes:
            return rows[:0]
        boxed = rows[self._scenes[rows] != 0]
        found = [rows[:0]]
        for row in boxed.tolist():
            others = self._by_scene.all(self._scenes[row])
            found.append(others[are_apart(self._boxes[row], self._boxes[others])])
        return np.concatenate(found)

    @cached_property
    def features(self) -> Stacked:
        return Stacked(self.shards, "features")

    @cached_property
    def roles(self) -> Ints:
        return self._chosen("role", ROLES)

    @cached_property
    def searched(self) -> Mask:
        """False for the items of a source that was taken out of the search."""
        if not self.corrections.of_sources:
            return np.ones(len(self), dtype=bool)
        searched: Mask = np.array([source.searched for source in self.sources])[self.source_codes]
        return searched

    @cached_property
    def in_gallery(self) -> Mask:
        return np.not_equal(self.roles, ROLES.index("probe")) & self.searched

    @cached_property
    def is_probe(self) -> Mask:
        return np.not_equal(self.roles, ROLES.index("gallery")) & self.searched

    @cached_property
    def probes(self) -> Ints:
        """The rows to review, ascending."""
        return np.flatnonzero(self.leads_probe)

    @cached_property
    def leads_probe(self) -> Mask:
        """A track is one probe, for which its first item stands."""
        leads, tracks = self.is_probe.copy(), self.tracks.codes
        tracked = np.flatnonzero(leads & (tracks >= 0))
        leads[np.delete(tracked, np.unique(tracks[tracked], return_index=True)[1])] = False
        return leads

    @cached_property
    def cameras(self) -> Codes:
        """An imported camera keeps its code, even if corrections have left it no item."""
        return self._corrected("camera")

    @cached_property
    def cameras_in_use(self) -> list[str]:
        codes, names = self.cameras
        return list(compress(names, np.bincount(codes + 1, minlength=len(names) + 1)[1:]))

    @cached_property
    def extra_columns(self) -> list[str]:
        """The items that one import took from one source all have the same."""
        firsts = {*self._starts[:-1], *np.unique(self.source_codes, return_index=True)[1].tolist()}
        imported = (name for row in sorted(firsts) for name in self.item_as_imported(row).extra)
        added = (f.removeprefix(EXTRA) for f in self.corrections.of_items if f.startswith(EXTRA))
        return list(dict.fromkeys([*imported, *added]))

    @cached_property
    def sources(self) -> list[Source]:
        """Corrected, and each with a name of its own."""
        sources, counts = [], Counter[str]()
        for code, imported in enumerate(self._imported_sources[1]):
            source = self.corrections.source(imported, code)
            counts[source.name] += 1
            name = source.name + f" ({counts[source.name]})" * (counts[source.name] > 1)
            path = source.path and str(self._moved(Path(source.path)))
            sources.append(replace(source, name=name, path=path))
        return sources

    @property
    def source_codes(self) -> Ints:
        """Each row's place in `sources`."""
        return self._imported_sources[0]

    @cached_property
    def tracks(self) -> Codes:
        codes, tracks = self.merged_codes("track")
        names: list[str] = []
        taken: set[str] = set()
        if self.corrections and tracks:
            firsts = np.unique(codes, return_index=True)[1][-len(tracks) :]
            cameras = [*self.cameras.names, None]
            now = (cameras[code] for code in self.cameras.codes[firsts].tolist())
            tracks = [(camera, *rest) for camera, (_, *rest) in zip(now, tracks, strict=True)]
        for camera, sequence, id_ in tracks:
            place = camera_name(camera) if camera else sequence or ""
            name = f"{place} track {id_}".lstrip()
            names.append(f"{name} ({sequence or len(names)})" if name in taken else name)
            taken.add(name)
        return Codes(codes, names)

    @cached_property
    def encounters(self) -> Ints:
        """As imported: a code for each row, or -1."""
        return self.merged_codes("encounter")[0]

    @cached_property
    def sides(self) -> Ints:
        """Places in `SIDES`, so 0 where it is unknown."""
        return self._chosen("side", SIDES)

    @cached_property
    def imported_names(self) -> Codes:
        return Codes(*self.merged_codes("identity"))

    @cached_property
    def truth(self) -> Codes:
        return self._corrected("truth")

    @cached_property
    def times(self) -> Floats:
        """Corrected Unix times; NaN where unknown."""
        offsets = [self._clock_offsets.get(name, 0.0) for name in self.cameras.names]
        times: Floats = self.column("time", np.float64) + np.take([*offsets, 0], self.cameras.codes)
        if self.corrections.of_sources:
            times += np.array([source.shift for source in self.sources])[self.source_codes]
        is_plain = ~np.isnan(times) & (self.column("has_offset", np.int8) == 0)
        plain, times[is_plain] = times.copy(), plain_to_unix(times[is_plain], self.zone)
        retimed = self.corrections.retimed(self.source_codes) if self.corrections else []
        for row in retimed + self._past_a_clock_change(plain - times):
            time = self.item(row).time
            times[row] = self.seconds(time) if time else np.nan
        return times

    @cached_property
    def fingerprints(self) -> NDArray[np.uint64]:
        return self.column("fingerprint", np.uint64)

    @cached_property
    def key_hashes(self) -> NDArray[np.uint64]:
        return self.column("key_hash", np.uint64)

    @cached_property
    def _has_scenes(self) -> bool:
        return any(shard["scene"].any() for shard in self.shards)

    @cached_property
    def _scenes(self) -> NDArray[np.uint64]:
        return self.column("scene", np.uint64)

    @cached_property
    def _boxes(self) -> Ints:
        return self.column("box", np.int32)

    @cached_property
    def _by_key(self) -> "_Lookup":
        return _Lookup(self.key_hashes)

    @cached_property
    def _by_fingerprint(self) -> "_Lookup":
        return _Lookup(self.fingerprints)

    @cached_property
    def _by_scene(self) -> "_Lookup":
        return _Lookup(self._scenes)

    @cached_property
    def _imported_sources(self) -> tuple[Ints, list[Source]]:
        """Format 1 kept no sources. Its items have one for each recording or camera."""
        codes, sources = self.merged_codes("source")
        if not len(old := np.flatnonzero(codes < 0)):
            return codes, sources
        camera_codes, cameras = self.merged_codes("camera")
        track_codes, tracks = self.merged_codes("track")
        sequences: dict[str | None, int] = {None: 0}
        of_track = [sequences.setdefault(track[1], len(sequences)) for track in tracks]
        groups = np.take([*of_track, 0], track_codes[old]) * (len(cameras) + 1) + camera_codes[old]
        _, firsts, places = np.unique(groups, return_index=True, return_inverse=True)
        codes[old] = len(sources) + places
        for item in map(self.item_as_imported, old[firsts].tolist()):
            is_filmed = bool(item.tracker_boxes and item.track)
            name = camera_name(item.camera) if item.camera else "Other items"
            sources.append(Source(name, "recording" if is_filmed else "other", camera=item.camera))
        return codes, sources

    def _start_it_counts_from(self, item: Item, row: int) -> datetime | None:
        """A recording's plain start, in a zone whose clocks may change while it runs on evenly."""
        source = item.source
        if not (isinstance(self.zone, ZoneInfo) and source and source.start and item.time):
            return None
        if source.start.tzinfo or item.time.tzinfo or self.corrections.has_typed_time(row):
            return None
        start, since = source.start + timedelta(seconds=source.shift), elapsed(item, source.fps)
        is_counted = since is not None and abs((item.time - start).total_seconds() - since) < 1
        return start if is_counted else None

    def _past_a_clock_change(self, ahead: Floats) -> list[int]:
        """The rows of recordings whose seconds ahead of UTC differ from those of their start."""
        if not isinstance(self.zone, ZoneInfo) or not len(self):
            return []
        starts = (source.start for source in self.sources)
        at_start = [seconds(s) - self.seconds(s) if s else np.nan for s in starts]
        rows: list[int] = np.flatnonzero(
            abs(ahead - np.take(at_start, self.source_codes)) > 1
        ).tolist()
        return rows

    def _chosen(self, field: str, choices: Sequence[str | None]) -> Ints:
        """Each row's place among the choices, as corrected."""
        places = self.column(field, np.int8)
        for row, action in self.corrections.of_items.get(field, {}).items():
            places[row] = choices.index(action.value)
        return places

    def _corrected(self, field: str, imported: tuple[Ints, list[str]] | None = None) -> Codes:
        codes, names = imported or self.merged_codes(field)
        code_of = {None: -1} | {name: code for code, name in enumerate(names)}
        for code, changes in self.corrections.of_sources.items():
            if field in changes:
                codes[self.source_codes == code] = code_of.setdefault(
                    changes[field], len(code_of) - 1
                )
        for row, action in self.corrections.of_items.get(field, {}).items():
            codes[row] = code_of.setdefault(action.value, len(code_of) - 1)
        return Codes(codes, [name for name in code_of if name is not None])

    def _moved(self, path: Path) -> Path:
        for old, new in self._moves:
            if path.is_relative_to(old):
                path = new / path.relative_to(old)
        return path

    def _zone(self, chosen: str | None) -> tzinfo | None:
        if name := chosen or self.named_zone:
            return zone_named(name)
        return UTC if any(shard["has_offset"].any() for shard in self.shards) else None

    def _locate(self, row: int) -> tuple[Shard, int]:
        home = bisect_right(self._starts, row) - 1
        return self.shards[home], row - self._starts[home]

    def column(self, name: str, dtype: type[np.generic]) -> NDArray[Any]:
        return np.concatenate([shard[name] for shard in self.shards] or [np.empty(0, dtype)])

    def merged_codes(self, name: str) -> tuple[Ints, list[Any]]:
        return _merged((shard[name], getattr(shard.labels, name)) for shard in self.shards)


class Items(Sequence[Item]):
    """A list of items that makes each only when it is asked for."""

    def __init__(self, catalogue: Catalogue, rows: Ints) -> None:
        self._catalogue, self.rows = catalogue, rows

    @overload
    def __getitem__(self, place: int) -> Item: ...
    @overload
    def __getitem__(self, place: slice) -> list[Item]: ...
    def __getitem__(self, place: int | slice) -> Item | list[Item]:
        if isinstance(place, slice):
            return list(Items(self._catalogue, self.rows[place]))
        return self._catalogue.item(int(self.rows[place]))

    def __iter__(self) -> Iterator[Item]:
        return map(self._catalogue.item, map(int, self.rows))

    def __len__(self) -> int:
        return len(self.rows)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and len(self) == len(other) and [*self] == [*other]

    def __repr__(self) -> str:
        return f"<{len(self):,} items>"


class _Lookup:
    """Rows by a 64-bit hash, without a Python object for each."""

    def __init__(self, hashes: NDArray[np.uint64]) -> None:
        self._order = np.argsort(hashes).astype(np.int32)
        self._sorted = hashes[self._order]

    def all(self, wanted: np.uint64) -> Ints:
        first, last = self._sorted.searchsorted(wanted), self._sorted.searchsorted(wanted, "right")
        return self._order[first:last]

    def each(self, wanted: NDArray[np.uint64]) -> Ints:
        if not len(self._sorted):
            return np.full(len(wanted), -1)
        places = np.minimum(self._sorted.searchsorted(wanted), len(self._sorted) - 1)
        return np.where(self._sorted[places] == wanted, self._order[places], -1)

    def first(self, wanted: np.uint64) -> int | None:
        place = self._sorted.searchsorted(wanted)
        is_there = place < len(self._sorted) and self._sorted[place] == wanted
        return int(self._order[place]) if is_there else None


def _merged(parts: Iterable[tuple[Ints, Sequence[Any]]]) -> tuple[Ints, list[Any]]:
    """Codes count in order of first appearance, so a later import changes none."""
    known: dict[Any, int] = {}
    columns = [np.empty(0, dtype=np.int32)]
    for column, labels in parts:
        codes = [known.setdefault(label, len(known)) for label in labels]
        columns.append(np.array([*codes, -1], dtype=np.int32)[column])
    return np.concatenate(columns), list(known)
