"""Items, and the batches in which they enter a session."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import Struct

from reid_desktop.domain.arrays import Floats
from reid_desktop.domain.subjects import Side

Role = Literal["probe", "gallery", "both"]

MAX_ITEMS = 20_000_000
MAX_FEATURE_WIDTH = 65_536


class Box(NamedTuple):
    """Pixels of the upright image, counted from 0 at its top left."""

    x: int
    y: int
    width: int
    height: int


def crop_key(name: str, box: Box | None) -> str:
    return name if box is None else f"{name}@{box.x},{box.y},{box.width},{box.height}"


class Source(Struct, frozen=True, omit_defaults=True):
    """One imported recording, folder, table or picture."""

    name: str
    kind: Literal["recording", "folder", "table", "picture", "features", "other"]
    path: str = ""
    camera: str | None = None
    """Of all its items, if the user or the recording's name gave one."""
    start: datetime | None = None
    """Of a recording's first frame."""
    start_is_guess: bool = False
    fps: float | None = None
    """The rate by which a recording's times are counted, if not by its timestamps."""
    duration: float | None = None
    sha256: str | None = None
    detector: str | None = None
    shift: float = 0
    """Seconds that a correction adds to its items' times."""
    searched: bool = True
    """If not, its items are neither probes nor candidates."""


class Item(Struct, frozen=True, omit_defaults=True):
    """One crop, with what its source said about it."""

    key: str
    role: Role = "both"
    path: Path | None = None
    """The original image, frame or video."""
    camera: str | None = None
    time: datetime | None = None
    """A session gives it as a plain time in its zone. As imported, it may have an offset."""
    unix_time: bool = False
    """Whether the time came as a Unix time, so that its offset names no zone."""
    sequence: str | None = None
    """The recording. Track ids count per camera and sequence."""
    track: str | None = None
    frame: int | None = None
    box: Box | None = None
    encounter: str | None = None
    """As its source called it. `Session.encounter` has the photos that now share one with it."""
    side: Side | None = None
    identity: str | None = None
    """The name given at import. `Session.identities` has the current one."""
    truth: str | None = None
    """A hidden label, used only to simulate and evaluate."""
    extra: dict[str, str] = {}
    source: Source | None = None
    sha256: str | None = None
    """Of the original file, as it was when imported."""
    tracker_boxes: bytes = b""
    """The tracker's boxes that it stands for, unclipped, as int32 (frame, x, y, width, height)."""
    timestamp: float | None = None
    """Seconds from a video's first frame to this one. Format 1 did not keep it."""
    tracker_times: bytes = b""
    """The timestamp of each of the tracker's boxes, as float64."""
    span: tuple[float, float] = (0.0, 0.0)
    """Seconds from its time to the first of the tracker's boxes, and to the last."""
    pasted: bytes = b""
    """The original itself, if it came from the clipboard. `path` is then only its name."""


class FeatureKind(Struct, frozen=True):
    """What made a session's features. Two kinds are never mixed."""

    name: str
    blocks: tuple[int, ...]
    """The widths of the descriptors that were joined, in order."""
    models: tuple[str, ...] = ()
    """The preset and SHA-256 of each deep model, as 'preset:hash'."""

    @property
    def width(self) -> int:
        return sum(self.blocks)


@dataclass(frozen=True)
class Batch:
    """Items that are ready to store."""

    kind: FeatureKind
    items: Sequence[Item]
    fingerprints: Sequence[int]
    """64 unsigned bits an item, by which a later import or a merge recognises it."""
    features: Floats
    thumbnails: Sequence[bytes]
    """A JPEG an item; empty bytes where there is no image."""


class Skipped(NamedTuple):
    """Something that an import left out."""

    source: str
    reason: str
