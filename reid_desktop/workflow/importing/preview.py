"""What an import would add, worked out without a session and without writing."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.items import FeatureKind, Item, Skipped
from reid_desktop.domain.progress import Progress, silent, watched
from reid_desktop.domain.wording import counted
from reid_desktop.features import workers
from reid_desktop.features.originals import thumbnail_of
from reid_desktop.importers.dispatch import read_source
from reid_desktop.importers.source import Footage, ImportOptions, ParsedSource
from reid_desktop.storage.catalogue import Catalogue, Items
from reid_desktop.storage.exported import is_session
from reid_desktop.storage.folder_store import open_store
from reid_desktop.workflow.importing.recipes import choose_detector, choose_recipe

SAMPLE = 12
FORMAT_NAMES: Mapping[str, str] = {
    "folder": "Folder of images",
    "image": "One image",
    "market": "Market-1501 layout",
    "veri": "VeRi layout",
    "msmt17": "MSMT17 layout",
    "manifest": "Manifest",
    "mot": "Tracker output",
    "aicity": "AI City boxes",
    "yolo": "Ultralytics labels",
    "megadetector": "MegaDetector results",
    "coco": "COCO annotations",
    "camtrap": "Camtrap DP package",
    "features": "Feature file",
    "video": "Raw video",
    "session": "Another session",
}
_SINGULAR = {
    "recordings": "recording",
    "items": "item",
    "probes": "probe",
    "cameras": "camera",
    "tracks": "track",
    "identities": "identity",
}
FOOTAGE_HEADER = ("recording", "length", "camera", "start", "guessed")
_SHOWN_FIELDS = ("key", "role", "camera", "time", "track", "identity", "truth", "box")


@dataclass(frozen=True)
class Preview:
    format: str
    counts: Mapping[str, int]
    """Of items, probes, cameras, tracks and identities."""
    sample: Sequence[Item]
    """Spread over the whole source."""
    feature_width: int | None
    skipped: list[Skipped]
    notes: list[str]
    headers: Sequence[str]
    columns: Mapping[str, str]
    classes: Sequence[str]

    footage: Sequence[Footage]

    @property
    def summary(self) -> str:
        facts = [counted(n, _SINGULAR[name], name) for name, n in self.counts.items() if n]
        facts += [f"{self.feature_width:,} values an item"] if self.feature_width else []
        return f"{FORMAT_NAMES[self.format]}: {', '.join(facts) or 'no items'}."

    def table(self) -> list[list[str]]:
        """The sample as text under a header, without the fields that nothing fills."""
        if self.footage:
            return [list(FOOTAGE_HEADER), *map(footage_row, self.footage)]
        fields = [f for f in _SHOWN_FIELDS if any(getattr(item, f) for item in self.sample)]
        return [fields, *([_text(getattr(item, f)) for f in fields] for item in self.sample)]


def preview(
    source: Path, progress: Progress = silent, kind: FeatureKind | None = None, **options: Any
) -> Preview:
    """`kind` is what the session holds already."""
    asked = ImportOptions.of(options)
    read = _read(source, asked)
    if asked.model:
        choose_recipe(asked, kind, {})  # For its questions and its checks.
    if asked.detector and (detector := choose_detector(asked)):
        detector.check()
    total = len(read.items)
    roles: Counter[str] = Counter()
    distinct: dict[str, set[object]] = {"cameras": set(), "tracks": set(), "identities": set()}
    cameras, tracks, identities = distinct.values()
    cameras.update(footage.camera for footage in read.footage)
    for done, item in enumerate(read.items):
        if done % 5000 == 0:
            progress("Looking at the source", done, total)
        roles[item.role] += 1
        cameras.add(item.camera)
        tracks.add(item.track and (item.camera, item.sequence, item.track))
        identities.add(item.identity)
    counts = {name: len(found - {None}) for name, found in distinct.items()}
    recordings = {"recordings": len(read.footage)} if read.footage else {}
    shown = min(SAMPLE, total)
    return Preview(
        read.format,
        recordings | {"items": total, "probes": roles["probe"], **counts},
        [read.items[place * total // shown] for place in range(shown)],
        None if read.features is None else read.features.shape[1],
        read.skipped,
        read.notes,
        read.headers,
        read.columns,
        read.classes,
        read.footage,
    )


def sample_pictures(sample: Sequence[Item], progress: Progress) -> list[bytes | ReidError]:
    """A thumbnail for each item, or why it has none."""
    pictures: list[bytes | ReidError] = []
    with workers.local() as local:
        for item in watched(sample, "Looking at the images", len(sample), progress):
            try:
                pictures.append(local.decode(item.path, thumbnail_of, item) if item.path else b"")
            except ReidError as error:
                pictures.append(error)
    return pictures


def _read(source: Path, options: ImportOptions) -> ParsedSource:
    if not is_session(source):
        return read_source(source, options)
    with closing(open_store(source, read_only=True)) as store:
        other = Catalogue(store.shards)
    return ParsedSource(
        "session", Items(other, other.rows()), notes=["Its decisions come with it."]
    )


def footage_row(footage: Footage) -> list[str]:
    length = timedelta(seconds=round(footage.duration)) if footage.duration else None
    start = footage.start_guessed_from and "start"
    guessed = ", ".join(filter(None, ["camera" * footage.camera_is_guess, start]))
    return [footage.name, _text(length), footage.camera, _text(footage.start), guessed]


def _text(value: object) -> str:
    if isinstance(value, tuple):
        return "{2}×{3} at {0}, {1}".format(*value)
    if isinstance(value, datetime):
        return value.isoformat(" ", "seconds")
    return "" if value is None else str(value)
