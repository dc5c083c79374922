"""The choices that an index offers, apart from NumPy so that `--help` stays quick."""

from typing import Literal

Method = Literal["gth", "gth-g", "gth-h", "itq"]
