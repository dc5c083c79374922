"""The format of every file in a session: plain HDF5 arrays, each with a checksum."""

import math
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol, TypeVar

import h5py
import msgspec
import numpy as np
import xxhash
from numpy.typing import NDArray

from reid_desktop.domain.arrays import Arrays
from reid_desktop.domain.errors import DamagedFile, ReidError, file_errors
from reid_desktop.storage.atomic import replacing
from reid_desktop.storage.hdf5 import datasets, open_guarded

T = TypeVar("T")

FORMAT_VERSION = 2
BLOCK_VALUES = 1 << 22
SMALLEST_MAPPED = 1 << 22
"""A mapped file holds a descriptor open, and many small imports would use them all up."""


class Rows(Protocol):
    """An array, or something that makes one a slice at a time."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, rows: slice, /) -> NDArray[Any]: ...


def write_arrays(path: Path, arrays: Mapping[str, Rows]) -> int:
    """Write or replace the file atomically, in a folder that exists. Returns its digest."""
    # HDF5 1.8's layout checksums its own structure; alignment keeps mapped arrays fast.
    options = {"libver": ("v108", "v108"), "alignment_threshold": 256, "alignment_interval": 64}
    with replacing(path, make_folders=False) as draft, draft.open("w+b") as stream:
        # HDF5 cannot recover from a failed write, so it only lays the file out, in a sparse file.
        with h5py.File(stream, "w", **options) as file:
            file.attrs["reid_format"] = FORMAT_VERSION
            offsets = {name: _reserve(file, name, array) for name, array in arrays.items()}
        checksums = {}
        for name, array in arrays.items():
            stream.seek(offsets[name])
            digest = xxhash.xxh3_64()
            for block in _blocks(array):
                digest.update(block)
                stream.write(block)
            checksums[name] = digest.intdigest()
        with h5py.File(stream, "r+", **options) as file:
            for name, checksum in checksums.items():
                file[name].attrs.modify("xxh3", np.uint64(checksum))
    return _digest(checksums)


def _digest(checksums: Mapping[str, int]) -> int:
    return xxhash.xxh3_64_intdigest(msgspec.json.encode(checksums, order="sorted"))


def _reserve(file: h5py.File, name: str, array: Rows) -> int:
    layout = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    layout.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
    if array.shape:
        dtype = array[0:0].dtype
        dataset = file.create_dataset(name, array.shape, dtype, dcpl=layout, fill_time="never")
    else:  # h5py ignores the layout of a scalar.
        dataset = file.create_dataset(name, data=array)
    dataset.attrs["xxh3"] = np.uint64(0)
    return dataset.id.get_offset() or 0


def _blocks(array: Rows) -> Iterator[memoryview]:
    array = array if array.shape else whole(array).reshape(1)
    step = max(1, BLOCK_VALUES // max(1, math.prod(array.shape[1:])))
    for first in range(0, array.shape[0], step):
        yield np.ascontiguousarray(array[first : first + step]).reshape(-1).view(np.uint8).data


def whole(array: Rows) -> NDArray[Any]:
    return array[:] if array.shape else np.asarray(array)


class ArrayFile(Arrays):
    """A file's arrays, read-only and from any thread. Each is checked when first asked for."""

    def __init__(self, path: Path, *, may_map: bool = True) -> None:
        """Windows cannot replace a file that is mapped."""
        self.path = path
        self._checked: set[str] = set()
        self._arrays: dict[str, NDArray[Any]] = {}
        self._checksums: dict[str, int] = {}
        with file_errors("read", path):
            while not self._load(may_map):
                pass
        self.digest = _digest(self._checksums)
        """Equal for files with equal arrays, and known without reading them."""

    def _load(self, may_map: bool) -> bool:
        """False if a writer replaced the file meanwhile."""
        before = self.path.stat()
        mapped = may_map and before.st_size >= SMALLEST_MAPPED
        self._mapped = before if mapped else None
        data = np.memmap(self.path, mode="r") if mapped else np.fromfile(self.path, np.uint8)
        data.flags.writeable = False
        with open_guarded(self.path) as file:
            if not os.path.samestat(before, self.path.stat()):
                return False
            self.version = self._checked_version(file.attrs.get("reid_format"))
            for name, dataset in datasets(file, self.path).items():
                offset = dataset.id.get_offset() if dataset.size else 0
                if offset is None or dataset.dtype.kind not in "biufS":
                    raise DamagedFile(self.path, f"{name} is not a plain array")
                self._arrays[name] = np.ndarray(dataset.shape, dataset.dtype, data, offset)
                self._checksums[name] = int(dataset.attrs["xxh3"])
        return True

    def _checked_version(self, version: Any) -> int:
        if version is None:
            raise ReidError(f"{self.path} was not written by ReID Desktop.")
        if version > FORMAT_VERSION:
            raise ReidError(
                f"{self.path} has format version {version}, which is newer than this program "
                f"reads ({FORMAT_VERSION}); update ReID Desktop to open it."
            )
        return int(version)

    def follows_the_disk(self) -> bool:
        """Whether it maps the file now at its path, so that its arrays change with that."""
        with suppress(OSError):
            return bool(self._mapped and os.path.samestat(self._mapped, self.path.stat()))
        return False

    def __getitem__(self, name: str) -> NDArray[Any]:
        array = self.unchecked(name)
        if name not in self._checked:
            if checksum(array) != self._checksums[name]:
                raise DamagedFile(self.path, f"{name} does not match its checksum")
            self._checked.add(name)
        return array

    def unchecked(self, name: str) -> NDArray[Any]:
        if name not in self._arrays:
            raise DamagedFile(self.path, f"{name} is missing")
        return self._arrays[name]

    def __contains__(self, name: object) -> bool:
        return name in self._arrays

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def __len__(self) -> int:
        return len(self._arrays)


def checksum(*arrays: NDArray[Any]) -> int:
    digest = xxhash.xxh3_64()
    for array in arrays:
        for block in _blocks(array):
            digest.update(block)
    return digest.intdigest()


def under(group: str, arrays: Mapping[str, T]) -> dict[str, T]:
    return {f"{group}/{name}": array for name, array in arrays.items()}


def within(group: str, arrays: Arrays) -> Arrays:
    prefix = f"{group}/"
    return {name.removeprefix(prefix): arrays[name] for name in arrays if name.startswith(prefix)}


def json_array(value: object) -> NDArray[np.uint8]:
    return np.frombuffer(msgspec.json.encode(value), dtype=np.uint8)


def from_json_array(array: NDArray[Any], kind: type[T]) -> T:
    return msgspec.json.decode(array.data, type=kind)
