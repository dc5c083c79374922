"""The tables: sightings (also the manifest beside exported files), the log and proposals."""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import chain
from pathlib import Path

from reid_desktop.domain.ensemble import Proposal
from reid_desktop.domain.items import Box, Item
from reid_desktop.domain.ledger import Ledger
from reid_desktop.domain.progress import Progress, watched
from reid_desktop.domain.route import Route
from reid_desktop.domain.verdicts import Decision
from reid_desktop.exporters.findings import Findings, Sighting, Written, remarks, tally_visits
from reid_desktop.exporters.redaction import Redaction
from reid_desktop.storage.catalogue import Catalogue

Cell = str | int | float | datetime | None

ENCODING = "utf-8-sig"
"""Without the byte order mark, Excel reads UTF-8 as the system's code page."""

# Apostrophes in front count too, so that taking one off always gives the text back.
_FORMULA = re.compile(r"'*(?:\s*[=+\-@＝＋－＠]|[\t\r\n])")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    """A spreadsheet shows it as it was written, and never runs it. Only text is quoted."""
    with path.open("w", encoding=ENCODING, errors="backslashreplace", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerows(map(_inert, row) for row in chain([header], rows))


def _inert(cell: Cell) -> Cell:
    if isinstance(cell, str) and _FORMULA.match(cell) and not _NEGATIVE_NUMBER.fullmatch(cell):
        return f"'{cell}"
    return cell


_LOG_HEADER = ("step", "time", "operator", "kind", "probe", "item", "detail", "in_force")


def write_log(path: Path, decisions: Iterable[tuple[int, Decision]], redaction: Redaction) -> None:
    """`decisions` come with the number of their step. One on several items has a row for each."""
    write_csv(
        path, _LOG_HEADER, (row for numbered in decisions for row in _rows(*numbered, redaction))
    )


def _rows(step: int, decision: Decision, redaction: Redaction) -> Iterator[list[Cell]]:
    probe, detail = redaction.key(decision.probe), decision.detail
    who: list[Cell] = [step, decision.time, decision.operator, decision.what, probe]
    for item in decision.items or [""]:
        yield [*who, redaction.key(item), detail, "yes" if decision.in_force else "no"]


_PROPOSALS_HEADER = ("probe", "rank", "item", "score", "identity", "camera", "time", "path")


def write_proposals(
    path: Path,
    proposals: Iterable[Proposal],
    catalogue: Catalogue,
    ledger: Ledger,
    redaction: Redaction,
) -> None:
    """The columns after the score are the proposed item's."""

    def rows() -> Iterator[list[Cell]]:
        for probe, key, rank, score in proposals:
            item = redaction.item(row := catalogue.row(key))
            about = ledger.names.of(row), item.camera, item.time, str(item.path or "")
            yield [redaction.key(probe), rank, item.key, round(score, 4), *about]

    write_csv(path, _PROPOSALS_HEADER, rows())


MANIFEST = "manifest.csv"

_ITEM = ("identity", "key", "camera", "time", "sequence", "track", "frame")
_DECISION = ("basis", "confirmed_by", "confirmed_at", "outcome", "identity_note")
_SOURCE = ("path", *Box._fields, "sha256")


def write_sightings(path: Path, findings: Findings, progress: Progress) -> Written:
    sightings = watched(findings.sightings(), "Writing sightings", len(findings), progress)
    _write(path, findings, [*_ITEM, *_DECISION, *_SOURCE], (((), s) for s in sightings))
    return Written(findings.tally())


_VISIT = ("identity", "visit", "camera", "start", "end", "seconds", "time_zone", "images")


def write_visits(path: Path, findings: Findings, routes: Mapping[str, Route]) -> Written:
    zone = str(findings.catalogue.zone or "")

    def rows() -> Iterator[list[Cell]]:
        for name, route in routes.items():
            for number, (camera, start, end, seconds, keys) in enumerate(route.visits, start=1):
                seen = list(map(findings.catalogue.row, keys))
                matches = (entry for row in seen for entry in findings.matches(row))
                who = "; ".join(dict.fromkeys(entry.operator for entry in matches))
                first = findings.redaction.item(seen[0])
                source = first.key, str(first.path or ""), first.sha256
                yield [name, number, camera, start, end, seconds, zone, len(keys), who, *source]

    write_csv(path, [*_VISIT, "confirmed_by", "key", "path", "sha256"], rows())
    references = sum(len(route.references) for route in routes.values())
    return Written(
        tally_visits(routes),
        remarks({"Reference pictures left out for being no sightings": references}),
    )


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
    items = map(findings.redaction.item, findings.rows.tolist())
    extra = list(dict.fromkeys(name for item in items for name in _further(item)))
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
    yield from map(_further(item).get, extra)


def _further(item: Item) -> dict[str, str]:
    """The columns that only some sessions have."""
    own = {"encounter": item.encounter, "side": item.side}
    return item.extra | {name: value for name, value in own.items() if value}
