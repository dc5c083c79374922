"""Names for the array types that the layers exchange."""

from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.signedinteger[Any]]
Mask = NDArray[np.bool_]
Arrays = Mapping[str, NDArray[Any]]
"""Named numeric arrays: the form in which anything learned is stored."""


class Matrix(Protocol):
    """An (n, D) matrix that may be larger than memory, so it is read some rows at a time."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, rows: slice | Ints, /) -> Floats: ...
