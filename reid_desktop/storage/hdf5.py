"""The one way into an HDF5 file that someone else may have made, MATLAB's 7.3 among them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from reid_desktop.domain.errors import DamagedFile, ReidError, file_errors

MAX_COMPRESSION = 200
"""A dataset may declare this many times the size of its file. Real features reach about 10."""


@contextmanager
def open_guarded(path: Path) -> Iterator[h5py.File]:
    """Open for reading, once it is known to hold its own data and no more than it can."""
    with file_errors("read", path):
        path.open("rb").close()  # The system's message is plainer than HDF5's.
    try:
        # Our own lock keeps writers apart, and HDF5's can fail on network shares.
        with h5py.File(path, "r", locking=False) as file:
            for dataset in datasets(file, path).values():
                if dataset.is_virtual or dataset.external:
                    raise ReidError(f"{path} takes {dataset.name} from another file.")
                if (dataset.size or 0) * dataset.dtype.itemsize > most_bytes(path):
                    raise ReidError(f"{path} declares more data in {dataset.name} than it holds.")
            yield file
    # h5py turns an error in a visit of the links into a SystemError.
    except (OSError, KeyError, RuntimeError, SystemError, ValueError, TypeError) as error:
        raise DamagedFile(path, "it is not a complete, readable HDF5 file") from error


def is_hdf5(path: Path) -> bool:
    return bool(h5py.is_hdf5(path))


def datasets(file: h5py.File, path: Path) -> dict[str, h5py.Dataset]:
    links: dict[str, object] = {}
    file.visititems_links(links.__setitem__)
    for name, link in links.items():
        if not isinstance(link, h5py.HardLink):
            raise ReidError(f"{path} has a link, {name}, where there should be data.")
    found = {name: file[name] for name in links}
    return {name: node for name, node in found.items() if isinstance(node, h5py.Dataset)}


def most_bytes(path: Path) -> int:
    return max(MAX_COMPRESSION * path.stat().st_size, 100_000_000)


def read_hdf5(path: Path) -> dict[str, NDArray[Any]]:
    """Those of numbers or of text, by their full names."""
    with open_guarded(path) as file:
        found = datasets(file, path)
        if sum(data.nbytes for data in found.values() if data.shape) > most_bytes(path):
            raise ReidError(f"{path} declares more data than it holds.")
        # MATLAB keeps the content of its cells under #refs#.
        read = {name: _read(data) for name, data in found.items() if not name.startswith("#")}
    return {name: array for name, array in read.items() if array is not None}


def _read(dataset: h5py.Dataset) -> NDArray[Any] | None:
    matlab_class = dataset.attrs.get("MATLAB_class")
    if not dataset.shape or dataset.attrs.get("MATLAB_empty"):
        return None
    if matlab_class == b"cell":
        cells = (dataset.file[reference] for reference in dataset[()].ravel())
        return np.array(["".join(_matlab_text(cell)) for cell in cells])
    if matlab_class == b"char":
        return np.array(_matlab_text(dataset))
    if h5py.check_string_dtype(dataset.dtype):
        return np.asarray(dataset.asstr("utf-8")[()], dtype=str)
    if dataset.dtype.kind not in "biuf":
        return None
    return np.asarray(dataset[()].T if matlab_class else dataset[()])


def _matlab_text(node: h5py.HLObject) -> list[str]:
    if node.attrs.get("MATLAB_class") != b"char" or node.attrs.get("MATLAB_empty"):
        return []
    return [row.astype("<u2").tobytes().decode("utf-16-le") for row in node[()].T]
