"""Feature files: which of their arrays are the features, and which say something of the rows."""

import math
import re
import zipfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reid_desktop.domain.arrays import Floats
from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.items import Role
from reid_desktop.domain.values import as_name
from reid_desktop.features.files import IMAGE_SUFFIXES, Unreadable, reading
from reid_desktop.importers.arrays import checked_features, given_items
from reid_desktop.importers.datasets import role_in
from reid_desktop.importers.feature_tables import read_feature_table
from reid_desktop.importers.source import ImportOptions, LazyItems, OptionNeeded, ParsedSource
from reid_desktop.importers.table import text_table
from reid_desktop.storage.hdf5 import is_hdf5, most_bytes, read_hdf5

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


_WORDS = {
    "features": "f x feat feats feature features fts emb embs embedding embeddings",
    "key": "key keys",
    "path": "path paths file files filename filenames name names",
    "role": "role roles",
    "camera": "cam cams camera cameras camid camids",
    "time": "time times timestamp timestamps",
    "track": "track tracks",
    "identity": "identity identities",
    "truth": "y label labels pid pids person truth",
}
_FIELD_OF = {word: field for field, words in _WORDS.items() for word in words.split()}
_ROLE_OF: Mapping[str, Role] = {
    "query": "probe",
    "q": "probe",
    "gallery": "gallery",
    "g": "gallery",
}


class _Meaning(NamedTuple):
    """'gallery_cam' is the field camera of the group gallery."""

    field: str | None
    group: str


def read_features(path: Path, options: ImportOptions | None = None) -> Floats:
    """(n, D): the features of any feature file, in its own order."""
    options = options or ImportOptions()
    if path.suffix.lower() in ARRAY_SUFFIXES:
        features = read_feature_file(path, options).features
    else:
        source = read_feature_table(
            text_table(path, options.encoding), ImportOptions(format="features")
        )
        features = source.features if source else None
    if features is None:
        raise Unreadable(path, "it holds no table of numbers")
    return features


def read_feature_file(path: Path, options: ImportOptions) -> ParsedSource:
    arrays = read_arrays(path)
    chosen = _feature_arrays(arrays, options.variable, path)
    parts = [_read_part(name, arrays, path, options, alone=len(chosen) == 1) for name in chosen]
    if len(parts) == 1:
        return parts[0]
    first, second = parts
    features = [part.features for part in parts if part.features is not None]
    if features[0].shape[1] != features[1].shape[1]:
        raise Unreadable(path, f"{' and '.join(chosen)} differ in their number of values")
    seam = len(first.items)
    items = LazyItems(
        seam + len(second.items),
        lambda row: first.items[row] if row < seam else second.items[row - seam],
    )
    notes = first.notes + second.notes
    return ParsedSource("features", items, np.concatenate(features), notes=notes, named=first.named)


def _meaning(name: str) -> _Meaning:
    words = re.findall(r"[a-z0-9]+", re.sub(r"^([qg])f$", r"\1_f", name.lower()))
    field = next((_FIELD_OF[word] for word in words if word in _FIELD_OF), None)
    rest = (w for w in words if w not in _FIELD_OF and w not in ("id", "ids", "img", "image"))
    return _Meaning(field, "_".join(rest))


def _feature_arrays(arrays: Named, variable: str | None, path: Path) -> list[str]:
    """One array, or the queries and the gallery."""
    numeric = [name for name, array in arrays.items() if array.dtype.kind in "biuf" and array.ndim]
    called = [name for name in numeric if _meaning(name).field == "features"]
    found = called or [name for name in numeric if not _is_column(arrays[name])]
    if not found:
        raise Unreadable(path, "it holds no table of numbers")
    if variable:
        if variable not in numeric:
            raise OptionNeeded(f"{path} has no numbers called {variable!r}", "variable", found)
        return [variable]
    by_role = {_ROLE_OF.get(_meaning(name).group): name for name in found}
    if {"probe", "gallery"} <= by_role.keys():
        return [by_role["probe"], by_role["gallery"]]
    if len(found) > 1:
        raise OptionNeeded(
            f"More than one array in {path} could be the features", "variable", found
        )
    return found


def _read_part(
    name: str, arrays: Named, path: Path, options: ImportOptions, alone: bool
) -> ParsedSource:
    group, values = _meaning(name).group, _as_matrix(arrays[name])
    others = {
        other: array.ravel()
        for other, array in arrays.items()
        if other != name and _is_column(array) and _meaning(other).field != "features"
    }
    named = {
        field: other
        for wanted in (("", group) if alone else (group,))
        for other in others
        if (field := _meaning(other).field) and _meaning(other).group == wanted
    }
    notes = [f"The {field} of each row is in {other}." for field, other in named.items()]
    lengths = {len(others[other]) for other in named.values()}
    if len(values) not in lengths and lengths == {values.shape[1]}:
        values = values.T
        notes.append(f"{name} has an item in each column.")
    columns: dict[str, Collection[Any]] = {field: others[other] for field, other in named.items()}
    if alone:
        columns |= {
            o: c for o, c in others.items() if not _meaning(o).field and len(c) == len(values)
        }
    _add_roles(columns, group, len(values))
    _add_paths(columns, Path(options.images or path.parent).absolute())
    whose = f"The features in {path}" if len(arrays) == 1 else f"The features {name} in {path}"
    prefix = group if group in _ROLE_OF else path.stem
    features = checked_features(values, whose)
    items = given_items(len(values), columns, whose, lambda row: f"{prefix}/{row}")
    return ParsedSource("features", items, features, notes=notes, named="key" in columns)


def _as_matrix(array: NDArray[Any]) -> NDArray[Any]:
    """One vector is one item, and a network's pooled (n, D, 1, 1) is (n, D)."""
    if array.ndim > 2 and array.size == len(array) * max(array.shape[1:]):
        return array.reshape(len(array), max(array.shape[1:]))
    return np.atleast_2d(array)


def _is_column(array: NDArray[Any]) -> bool:
    return array.ndim > 0 and array.size == max(array.shape)


def _add_roles(columns: dict[str, Collection[Any]], group: str, count: int) -> None:
    if group in _ROLE_OF:
        columns.setdefault("role", [_ROLE_OF[group]] * count)
    elif "query" in (splits := [as_name(cell) for cell in columns.get("split", ())]):
        columns.setdefault("role", [role_in(split, has_queries=True) for split in splits])


def _add_paths(columns: dict[str, Collection[Any]], root: Path) -> None:
    """MATLAB pads text with spaces. A 'name' that is no image's is only kept."""
    names = [as_name(cell).rstrip().replace("\\", "/") for cell in columns.pop("path", ())]
    if names and all(name.lower().endswith(IMAGE_SUFFIXES) for name in names):
        columns["path"] = [root / name for name in names]
        if len(set(names)) == len(names):
            columns.setdefault("key", names)
    elif names:
        columns["name"] = names
