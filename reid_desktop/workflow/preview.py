"""What an import would add, worked out without a session and without writing."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reid_desktop.domain.items import Item, Skipped
from reid_desktop.domain.progress import Progress, silent
from reid_desktop.importers.detection import read_source
from reid_desktop.importers.source import Format, ImportOptions

SAMPLE = 12
FORMAT_NAMES: Mapping[Format, str] = {
    "folder": "Folder of images",
    "image": "One image",
    "market": "Market-1501 layout",
    "veri": "VeRi layout",
    "msmt17": "MSMT17 layout",
    "manifest": "Manifest",
    "mot": "Tracker output",
    "features": "Feature file",
}
_SHOWN_FIELDS = ("key", "role", "camera", "time", "track", "identity", "truth", "box")


@dataclass(frozen=True)
class Preview:
    format: Format
    counts: Mapping[str, int]
    """Of items, probes, cameras, tracks and identities."""
    sample: Sequence[Item]
    """Spread over the whole source."""
    feature_width: int | None
    skipped: list[Skipped]
    notes: list[str]
    headers: Sequence[str]
    columns: Mapping[str, str]

    @property
    def summary(self) -> str:
        facts = [f"{name} {count:,}" for name, count in self.counts.items() if count]
        facts += [f"feature values {self.feature_width:,}"] if self.feature_width else []
        return f"{FORMAT_NAMES[self.format]}: {', '.join(facts) or 'no items'}."

    def table(self) -> list[list[str]]:
        """The sample as text under a header, without the fields that nothing fills."""
        fields = [f for f in _SHOWN_FIELDS if any(getattr(item, f) for item in self.sample)]
        return [fields, *([_text(getattr(item, f)) for f in fields] for item in self.sample)]


def preview(source: Path, progress: Progress = silent, **options: Any) -> Preview:
    read = read_source(source, ImportOptions(**options))
    total = len(read.items)
    roles: Counter[str] = Counter()
    cameras, tracks, identities = set(), set(), set()
    for done, item in enumerate(read.items):
        if done % 5000 == 0:
            progress("Looking at the source", done, total)
        roles[item.role] += 1
        cameras.add(item.camera)
        tracks.add(item.track and (item.camera, item.sequence, item.track))
        identities.add(item.identity)
    distinct = {"cameras": cameras, "tracks": tracks, "identities": identities}
    counts = {name: len(found - {None}) for name, found in distinct.items()}
    shown = min(SAMPLE, total)
    return Preview(
        read.format,
        {"items": total, "probes": roles["probe"], **counts},
        [read.items[place * total // shown] for place in range(shown)],
        None if read.features is None else read.features.shape[1],
        read.skipped,
        read.notes,
        read.headers,
        read.columns,
    )


def _text(value: object) -> str:
    if isinstance(value, tuple):
        return "{2}×{3} at {0}, {1}".format(*value)
    return "" if value is None else str(value)
