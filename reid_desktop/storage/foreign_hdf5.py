"""The arrays in an HDF5 file that another program wrote, MATLAB's version 7.3 among them."""

from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from reid_desktop.domain.errors import ReidError
from reid_desktop.storage.hdf5 import datasets, most_bytes, open_guarded


def is_hdf5(path: Path) -> bool:
    return bool(h5py.is_hdf5(path))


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
