"""The table of sightings: the `csv` export, and the manifest beside every export of files."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from reid_desktop.domain.items import Box
from reid_desktop.domain.progress import Progress, watched
from reid_desktop.exporters.findings import Findings, Sighting
from reid_desktop.exporters.spreadsheet import Cell, write_csv
from reid_desktop.exporters.telling import Written

MANIFEST = "manifest.csv"

_ITEM = ("identity", "key", "camera", "time", "sequence", "track", "frame")
_DECISION = ("basis", "confirmed_by", "confirmed_at", "outcome", "identity_note")
_SOURCE = ("path", *Box._fields, "sha256")


def write_sightings(path: Path, findings: Findings, progress: Progress) -> Written:
    sightings = watched(findings.sightings(), "Writing sightings", len(findings), progress)
    _write(path, findings, [*_ITEM, *_DECISION, *_SOURCE], (((), s) for s in sightings))
    return Written(findings.tally())


def write_manifest(
    folder: Path,
    findings: Findings,
    leading: Sequence[str],
    rows: Iterable[tuple[Sequence[Cell], Sighting]],
) -> None:
    """The source's columns are renamed, or importing the manifest would crop the crops again."""
    header = [*leading, *_ITEM, *_DECISION, *(f"source_{name}" for name in _SOURCE)]
    _write(folder / MANIFEST, findings, header, rows)


def _write(
    path: Path,
    findings: Findings,
    header: list[str],
    rows: Iterable[tuple[Sequence[Cell], Sighting]],
) -> None:
    items = map(findings.catalogue.item_as_imported, findings.rows.tolist())
    extra = list(dict.fromkeys(name for item in items for name in item.extra))
    for name in extra:
        while name in header:
            name += " (imported)"
        header.append(name)
    write_csv(path, header, ([*cells, *_cells(sighting, extra)] for cells, sighting in rows))


def _cells(sighting: Sighting, extra: Sequence[str]) -> Iterator[Cell]:
    _, identity, item, ground, outcome, note = sighting
    yield from (identity, item.key, item.camera, item.time, item.sequence, item.track, item.frame)
    decided = ground.time and ground.time.replace(microsecond=0)
    yield from (ground.basis, "; ".join(ground.operators), decided, outcome, note)
    yield from (str(item.path or ""), *(item.box or [None] * 4), item.sha256)
    yield from map(item.extra.get, extra)
