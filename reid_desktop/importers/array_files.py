"""The named arrays in a NumPy, MATLAB or HDF5 file. Nothing in such a file is ever run."""

import math
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reid_desktop.domain.errors import ReidError
from reid_desktop.features.files import Unreadable, reading
from reid_desktop.storage.foreign_hdf5 import is_hdf5, read_hdf5
from reid_desktop.storage.hdf5 import most_bytes

Named = dict[str, NDArray[Any]]

ARRAY_SUFFIXES = (".npy", ".npz", ".mat", ".h5", ".hdf5", ".hdf")
_ZIP, _NPY, _PICKLE = b"P", b"\x93", b"\x80"
"""The first byte of each."""


def read_arrays(path: Path) -> Named:
    suffix = path.suffix.lower()
    with reading(path), _decoding(path):
        if suffix in (".npy", ".npz"):
            return _read_numpy(path)
        if suffix == ".mat" and not is_hdf5(path):
            return _read_matlab(path)
        return read_hdf5(path)


def _read_numpy(path: Path) -> Named:
    with path.open("rb") as file:
        magic = file.read(1)
    if magic not in (_ZIP, _NPY, _PICKLE):
        raise Unreadable(path, "it is not a NumPy file")
    if magic != _ZIP:
        return {"features": np.load(path, mmap_mode="r")}
    with zipfile.ZipFile(path) as archive:
        _check_declared(path, sum(member.file_size for member in archive.infolist()))
    with np.load(path) as members:
        return {name: np.asarray(array) for name, array in members.items()}


def _read_matlab(path: Path) -> Named:
    from scipy.io import loadmat, whosmat

    listed = [entry for entry in whosmat(path) if entry[2] not in ("struct", "sparse", "object")]
    _check_declared(path, sum(math.prod(map(int, shape)) for _, shape, _ in listed))
    loaded = loadmat(path, variable_names=[name for name, _, _ in listed])
    return {name: _without_cells(loaded[name]) for name, _, _ in listed}


def _without_cells(array: NDArray[Any]) -> NDArray[Any]:
    if array.dtype != object:
        return array
    return np.array([str(cell.item()) if cell.size == 1 else "" for cell in array.ravel()])


def _check_declared(path: Path, size: int) -> None:
    if size > most_bytes(path):
        raise Unreadable(path, "it declares more data than it can hold")


@contextmanager
def _decoding(path: Path) -> Iterator[None]:
    try:
        yield
    except (ReidError, PermissionError):
        raise
    except Exception as error:  # These readers answer broken files with any kind of error.
        if "pickle" in str(error) or "Python objects" in str(error):
            reason = "it holds pickled objects, which could run code; save plain arrays instead"
        else:
            reason = f"it is truncated or damaged ({str(error).rstrip('.')})"
        raise Unreadable(path, reason) from error
