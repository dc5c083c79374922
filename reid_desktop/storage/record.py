"""The content of session.h5: the log up to some event, and what had been learned by then."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from reid_desktop.domain.arrays import Arrays
from reid_desktop.domain.errors import DamagedFile, ReidError
from reid_desktop.domain.log import Event
from reid_desktop.storage.array_file import (
    ArrayFile,
    from_json_array,
    json_array,
    under,
    within,
    write_arrays,
)
from reid_desktop.storage.history import History


class Header(Struct, frozen=True):
    epoch: int = 0
    """Counts the erasures. Rows, and so all other files, belong to one epoch."""
    fitted: int = 0
    """How many items the working space was fitted on."""
    generation: int = 0
    """Of the working space in which the metric was learned."""


@dataclass(frozen=True)
class Record:
    header: Header = field(default_factory=Header)
    events: list[Event] = field(default_factory=list)
    erased: NDArray[np.uint64] = field(default_factory=lambda: np.empty(0, np.uint64))
    metric: Arrays = field(default_factory=dict)
    ensemble: Arrays = field(default_factory=dict)
    model: Arrays = field(default_factory=dict)
    """The learned model from which the session was started, if any."""

    def to_arrays(self) -> Arrays:
        return {
            "header": json_array(self.header),
            "log": json_array(self.events),
            "erased": self.erased,
            **under("metric", self.metric),
            **under("ensemble", self.ensemble),
            **under("model", self.model),
        }

    @classmethod
    def from_file(cls, file: ArrayFile) -> "Record":
        if "log" not in file:
            raise ReidError(f"{file.path} is not a session.")
        try:
            header = from_json_array(file["header"], Header)
            events = from_json_array(file["log"], list[Event])
        except msgspec.DecodeError as error:
            raise DamagedFile(file.path, f"its log cannot be read ({error})") from error
        groups = (within(group, file) for group in ("metric", "ensemble", "model"))
        return cls(header, events, file["erased"], *groups)


def write_record(path: Path, record: Record, history: History) -> None:
    write_arrays(path, {**record.to_arrays(), "history": json_array(replace(history, events=[]))})


def history_in(file: ArrayFile, record: Record) -> History:
    try:
        return replace(from_json_array(file["history"], History), events=[*record.events])
    except msgspec.DecodeError as error:
        raise DamagedFile(file.path, f"its history cannot be read ({error})") from error
