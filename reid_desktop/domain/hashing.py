"""The choices that an index offers, apart from NumPy so that `--help` stays quick."""

from typing import Literal

HashMethod = Literal["gth", "gth-g", "gth-h", "itq"]

METHODS: dict[HashMethod, str] = {
    "gth": "GTH, moving subspace",
    "gth-g": "GTH-g, as published",
    "gth-h": "GTH-h, as published",
    "itq": "ITQ",
}
DEFAULT_METHOD: HashMethod = "gth"

MIN_BITS = 16
MAX_BITS = 256
DEFAULT_BITS = 256
