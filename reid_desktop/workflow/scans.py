"""What a session remembers of each recording that was searched, so that nothing is done twice."""

from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec import Struct

from reid_desktop.domain.items import Source

_SETTING = "scan "


class Place(Struct, frozen=True):
    """Where a search that was stopped goes on."""

    timestamp: float = 0
    frames_before: int = 0


class Scan(Struct, frozen=True):
    """Of one recording. A search is named by its detector and its subject."""

    finished: tuple[str, ...] = ()
    stopped: dict[str, Place] = {}
    tracks: int = 0
    """The highest track id so far. An erased track's id is never given again."""
    empty: Source | None = None
    """The recording, while nobody has been found in it and so no item tells of it."""

    @property
    def searches(self) -> set[str]:
        return {*self.finished, *self.stopped}

    def forgotten(self) -> "Scan":
        """So that every search starts over."""
        return Scan((), dict.fromkeys(self.searches, Place()), self.tracks, self.empty)


def remembered_scans(settings: Mapping[str, Any]) -> dict[str, Scan]:
    """By the recording's SHA-256."""
    return {
        name.removeprefix(_SETTING): msgspec.convert(value, Scan)
        for name, value in settings.items()
        if name.startswith(_SETTING)
    }


def empty_recordings(settings: Mapping[str, Any]) -> list[Source]:
    return [scan.empty for scan in remembered_scans(settings).values() if scan.empty]


def as_settings(scans: Mapping[str, Scan]) -> dict[str, Any]:
    return {_SETTING + sha: msgspec.json.decode(msgspec.json.encode(s)) for sha, s in scans.items()}
