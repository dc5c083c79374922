"""A run of items as arrays: the content of one file in gallery/."""

from collections import ChainMap
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any, get_args

import msgspec
import numpy as np
import xxhash
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from reid_desktop.domain.arrays import Arrays, Floats, Ints
from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.items import Batch, FeatureKind, Item, Role, Source
from reid_desktop.domain.relabelling import Rewording, relabelled_item, relabelled_source
from reid_desktop.domain.subjects import SIDES
from reid_desktop.domain.times import seconds
from reid_desktop.storage.array_file import ArrayFile, from_json_array, json_array
from reid_desktop.storage.paths import stored_path

ROLES: tuple[Role, ...] = get_args(Role)

Track = tuple[str | None, str | None, str]
"""Camera, sequence and track id."""

Encounter = tuple[str, str | None, int]
"""Its name, the identity's and a hash of its source. A table may list several animals in one."""


class Labels(Struct, frozen=True):
    """What the codes in a shard's columns stand for."""

    kind: FeatureKind
    camera: list[str]
    track: list[Track]
    identity: list[str]
    truth: list[str]
    zone: str | None = None
    """The first that a time names."""
    encounter: list[Encounter] = []
    source: list[Source] = []


_SINCE_FORMAT_2 = {
    "has_offset": np.int8(0),
    "side": np.int8(0),
    "encounter": np.int32(-1),
    "source": np.int32(-1),
}
"""Columns, each with the value that it has throughout an older file."""


class _OnlyExtra(Struct):
    extra: dict[str, str] = {}


_EXTRA = msgspec.json.Decoder(_OnlyExtra)
_ENCODER = msgspec.json.Encoder(
    enc_hook=lambda value: value.as_posix() if isinstance(value, Path) else str(value)
)
_DECODER = msgspec.json.Decoder(Item, dec_hook=lambda _, text: stored_path(text))


class Shard:
    def __init__(self, arrays: Arrays, group: str = "") -> None:
        self.arrays, self._group = arrays, group
        self.labels = from_json_array(self["labels"], Labels)
        self.size = len(self["role"])
        self._extra: dict[str, tuple[Ints, list[str]]] = {}

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name in _SINCE_FORMAT_2 and self._group + name not in self.arrays:
            return np.full(self.size, _SINCE_FORMAT_2[name])
        return self.arrays[self._group + name]

    def item(self, row: int) -> Item:
        """Without its source, which is stored once, among the labels."""
        offsets, records = self._records
        return _DECODER.decode(records[offsets.item(row) : offsets.item(row + 1)])

    def with_items(self, items: Sequence[Item]) -> "Shard":
        """With other keys, paths, sources and extra fields. No other column may differ."""
        arrays = _packed("record", list(map(_record, items)))
        arrays["source"], sources = _coded(item.source for item in items)
        arrays["labels"] = json_array(replace(self.labels, source=sources))
        arrays["key_hash"] = key_hashes(item.key for item in items)
        return self._with(arrays)

    def relabelled(self, reword: Rewording) -> "Shard":
        """Each label keeps its code, so different ones must be worded differently."""
        old, items = self.labels, (relabelled_item(self.item(r), reword) for r in range(self.size))
        labels = replace(
            old,
            camera=list(map(reword, old.camera)),
            track=[(c and reword(c), s and reword(s), id_) for c, s, id_ in old.track],
            truth=list(map(reword, old.truth)),
            encounter=[(reword(name), *rest) for name, *rest in old.encounter],
            source=[relabelled_source(source, reword) for source in old.source],
        )
        records = _packed("record", list(map(_record, items)))
        return self._with(records | {"labels": json_array(labels)})

    def with_features(self, features: Floats, kind: FeatureKind) -> "Shard":
        return self._with(
            {"features": features, "labels": json_array(replace(self.labels, kind=kind))}
        )

    def extra(self, name: str) -> tuple[Ints, list[str]]:
        """An extra column: each row's place among its values, or -1 where it is empty."""
        if name not in self._extra:
            offsets, records = self._records
            rows = (_EXTRA.decode(records[a:b]) for a, b in pairwise(offsets.tolist()))
            self._extra[name] = _coded(row.extra.get(name) or None for row in rows)
        return self._extra[name]

    def _with(self, arrays: Arrays) -> "Shard":
        changed = {self._group + name: array for name, array in arrays.items()}
        return Shard(ChainMap(changed, self.arrays), self._group)  # type: ignore[arg-type]

    @cached_property
    def _records(self) -> tuple[Ints, memoryview]:
        return self["record_offsets"], self["records"].data

    def thumbnail(self, row: int) -> bytes:
        first, last = self["thumbnail_offsets"][row : row + 2]
        # Checking would read every thumbnail of the file to show one; `verify` does that.
        return self.unchecked("thumbnails")[first:last].tobytes()

    def unchecked(self, name: str) -> NDArray[Any]:
        arrays = self.arrays
        return arrays.unchecked(self._group + name) if isinstance(arrays, ArrayFile) else self[name]


def shard_arrays(batch: Batch) -> dict[str, NDArray[Any]]:
    items = batch.items
    try:
        records = list(map(_record, items))
    except UnicodeEncodeError as error:
        raise ReidError(f"The name {error.object!r} is not valid Unicode text.") from error
    camera, cameras = _coded(item.camera for item in items)
    identity, identities = _coded(item.identity for item in items)
    truth, truths = _coded(item.truth for item in items)
    track, tracks = _coded(
        None if item.track is None else (item.camera, item.sequence, item.track) for item in items
    )
    encounter, encounters = _coded(map(_encounter, items))
    source, sources = _coded(item.source for item in items)
    zone = next(
        (i.time.tzname() for i in items if i.time and i.time.tzinfo and not i.unix_time), None
    )
    labels = Labels(batch.kind, cameras, tracks, identities, truths, zone, encounters, sources)
    return {
        "labels": json_array(labels),
        "features": batch.features,
        "fingerprint": np.array(batch.fingerprints, dtype=np.uint64),
        "key_hash": key_hashes(item.key for item in items),
        "role": np.array([ROLES.index(item.role) for item in items], dtype=np.int8),
        "time": np.array([seconds(item.time) if item.time else np.nan for item in items]),
        "has_offset": np.array([bool(item.time and item.time.tzinfo) for item in items], np.int8),
        "scene": np.array([_scene(item) if item.box else 0 for item in items], dtype=np.uint64),
        "box": np.array([item.box or (0, 0, 0, 0) for item in items], np.int32).reshape(-1, 4),
        "camera": camera,
        "track": track,
        "encounter": encounter,
        "side": np.array([SIDES.index(item.side) for item in items], dtype=np.int8),
        "identity": identity,
        "truth": truth,
        "source": source,
        **_packed("record", records),
        **_packed("thumbnail", batch.thumbnails),
    }


def key_hash(key: str) -> int:
    return xxhash.xxh3_64_intdigest(key.encode(errors="surrogatepass"))


def key_hashes(keys: Iterable[str]) -> NDArray[np.uint64]:
    return np.fromiter(map(key_hash, keys), dtype=np.uint64)


def _encounter(item: Item) -> Encounter | None:
    if not item.encounter:
        return None
    source = f"{item.source.name} {item.source.path}" if item.source else ""
    return item.encounter, item.identity, key_hash(source)


def _record(item: Item) -> bytes:
    return _ENCODER.encode(replace(item, source=None))


def _scene(item: Item) -> int:
    """Equal for the boxes of one photo or video frame; 0 if the original is unknown."""
    if not item.sha256:
        return 0
    return xxhash.xxh3_64_intdigest(f"{item.sha256} {item.sequence} {item.frame}".encode())


def _coded(values: Iterable[Hashable]) -> tuple[Ints, list[Any]]:
    codes: dict[Hashable, int] = {}
    column = (-1 if value is None else codes.setdefault(value, len(codes)) for value in values)
    return np.fromiter(column, dtype=np.int32), list(codes)


def _packed(name: str, pieces: Sequence[bytes]) -> dict[str, NDArray[Any]]:
    return {
        f"{name}s": np.frombuffer(b"".join(pieces), dtype=np.uint8),
        f"{name}_offsets": np.cumsum([0, *map(len, pieces)], dtype=np.int64),
    }
