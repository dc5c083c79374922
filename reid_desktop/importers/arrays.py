"""Features that the user brings as an array, with a column for each field of the items."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from reid_desktop.domain.arrays import Floats
from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.items import MAX_FEATURE_WIDTH, MAX_ITEMS, Item
from reid_desktop.domain.times import UNIX
from reid_desktop.domain.values import as_name, as_time, identity_named, label
from reid_desktop.importers.manifest import role_named
from reid_desktop.importers.source import LazyItems
from reid_desktop.storage.shard import key_hashes

BLOCK_VALUES = 2**22
_LARGEST = float(np.finfo(np.float32).max)


def checked_features(features: ArrayLike, name: str) -> Floats:
    """(n, D) finite numbers. `name` says whose they are, as in 'The features in a.npy'."""
    try:
        values = np.asarray(features)
    except ValueError as error:
        raise ReidError(f"{name} have rows of different lengths.") from error
    if values.dtype.kind not in "biuf":
        raise ReidError(f"{name} are not real numbers.")
    if values.ndim != 2 or not values.shape[1]:
        raise ReidError(f"{name} need a row for each item, but have the shape {values.shape}.")
    if values.shape[1] > MAX_FEATURE_WIDTH or len(values) > MAX_ITEMS:
        limits = f"{MAX_ITEMS:,} rows of {MAX_FEATURE_WIDTH:,} values"
        raise ReidError(f"{name} have the shape {values.shape}, and the limit is {limits}.")
    step = BLOCK_VALUES // values.shape[1]
    for first in range(0, len(values), step):
        block = values[first : first + step]
        extremes = np.stack([block.min(axis=1), block.max(axis=1)], dtype=np.float64)
        if len(bad := np.flatnonzero(~(np.abs(extremes) <= _LARGEST).all(axis=0))):
            row = first + bad[0]
            raise ReidError(f"{name} have NaN or infinite values, first in row {row} (from 0).")
    return values


def given_items(
    count: int, columns: Mapping[str, Collection[Any]], name: str, key_of: Callable[[int], str]
) -> LazyItems:
    """Columns that are no field of an item go to its `extra`. `key_of` serves if none is `key`."""
    cells = {field: _column(column, field, count, name) for field, column in columns.items()}
    if (keys := cells.pop("key", None)) is not None:
        key_of = _checked_keys(keys, name)
    try:
        roles = cells.pop("role", ["both"] * count)
        role_of = {role: role_named(as_name(role)) for role in set(roles)}
    except ValueError as error:
        raise ReidError(f"{name} cannot be added: {error}.") from error
    times = [as_time(cell, f"{name} cannot be added") for cell in cells.pop("time", ())]
    paths = cells.pop("path", None)
    names = {f: cells.pop(f) for f in ("camera", "track", "identity", "truth") if f in cells}

    def item(row: int) -> Item:
        fields: dict[str, Any] = {f: label(as_name(column[row])) for f, column in names.items()}
        if fields.get("identity"):
            fields["identity"] = identity_named(fields["identity"])
        time = times[row] if times else None
        return Item(
            key=key_of(row),
            role=role_of[roles[row]],
            path=paths[row] if paths else None,
            time=time,
            unix_time=bool(time and time.tzinfo is UNIX),
            extra={header: as_name(column[row]) for header, column in cells.items()},
            **fields,
        )

    return LazyItems(count, item)


def _column(column: Collection[Any], field: str, count: int, name: str) -> Sequence[Any]:
    if isinstance(column, str | bytes) or not isinstance(column, Collection):
        raise ReidError(f"{name} need a {field} for each row, not the single value {column!r}.")
    if len(column) != count:
        raise ReidError(f"{name} have {count:,} rows, but the {field} column has {len(column):,}.")
    # A pandas column would be indexed by its labels.
    indexed: Any = column if isinstance(column, Sequence | np.ndarray) else list(column)
    return indexed  # type: ignore[no-any-return]


def _checked_keys(keys: Sequence[Any], name: str) -> Callable[[int], str]:
    def key_of(row: int) -> str:
        if not (key := as_name(keys[row])):
            raise ReidError(f"{name} have no key for row {row} (from 0).")
        return key

    _, rows, counts = np.unique(key_hashes(map(key_of, range(len(keys)))), True, False, True)
    if len(twice := rows[counts > 1]):
        raise ReidError(f"{name} have the duplicate key {key_of(int(twice.min()))!r}.")
    return key_of
