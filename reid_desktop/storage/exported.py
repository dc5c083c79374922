"""A whole session as one HDF5 file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from reid_desktop.domain.arrays import Arrays
from reid_desktop.domain.errors import DamagedFile, file_errors
from reid_desktop.storage.array_file import Rows, json_array, under, write_arrays
from reid_desktop.storage.catalogue import Catalogue, Stacked
from reid_desktop.storage.hdf5 import open_guarded
from reid_desktop.storage.record import Record
from reid_desktop.storage.shard import Labels

SESSION_SUFFIXES = (".h5", ".hdf5", ".reid")
_CODED = ("camera", "track", "identity", "truth", "encounter", "source")
_JOINED = (
    *("features", "fingerprint", "key_hash", "role", "time", "scene", "box"),
    *("records", "thumbnails"),
)


def write_exported(
    path: Path, record: Record, catalogue: Catalogue, derived: Arrays, names: Sequence[str]
) -> None:
    """`names` has each item's identity, for readers that do not want to replay the log.

    `derived` has a group for each derived part that goes along.
    """
    arrays: dict[str, Rows] = {**record.to_arrays(), **derived}
    if catalogue.kind:
        keys = catalogue.keys(catalogue.rows())
        readable = {"key": _texts(keys), "identity_name": _texts(names)}
        arrays |= under("items", _as_one_shard(catalogue) | readable)
    write_arrays(path, arrays)


def is_session(path: Path) -> bool:
    """Whether this is a session's folder or an exported session, rather than data to import."""
    with file_errors("read", path):
        if not path.is_file() or path.suffix.lower() not in SESSION_SUFFIXES:
            return (path / "session.h5").is_file()
    try:
        with open_guarded(path) as file:
            return "reid_format" in file.attrs
    except DamagedFile:  # Whoever goes on to read it can say more of why.
        return path.suffix.lower() == ".reid"


def _as_one_shard(catalogue: Catalogue) -> dict[str, Rows]:
    assert catalogue.kind
    arrays: dict[str, Rows] = {name: Stacked(catalogue.shards, name) for name in _JOINED}
    arrays |= {name: catalogue.column(name, np.int8) for name in ("has_offset", "side")}
    labels: dict[str, Any] = {"zone": catalogue.named_zone}
    for name in _CODED:
        arrays[name], labels[name] = catalogue.merged_codes(name)
    for name in ("record_offsets", "thumbnail_offsets"):
        lengths = [np.diff(shard[name]) for shard in catalogue.shards]
        arrays[name] = np.concatenate([[0], *lengths]).cumsum()
    return arrays | {"labels": json_array(Labels(catalogue.kind, **labels))}


def _texts(texts: Sequence[str]) -> Rows:
    return np.array([text.encode() for text in texts], dtype=np.bytes_)
