"""What a report says, whatever it is printed on."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.progress import Progress
from reid_desktop.domain.wording import counted
from reid_desktop.exporters.findings import Basis, Findings, Ground, Sighting
from reid_desktop.exporters.pictures import ImageFile, Pictures

MAX_SIGHTINGS = 20_000
PICTURE_SIDE = 448
METHOD = (
    "The program ranked candidates and decided nothing. Each sighting says who confirmed it, or "
    "that it came with a track or a name. Decisions are timed in UTC. "
    "Each SHA-256 is of the whole source file, as it was when imported."
)
_GROUNDS: Mapping[Basis, str] = {
    "match": "Match confirmed",
    "matched track": "In a track whose match was confirmed",
    "split": "Kept together in a split",
    "new": "Recorded as a new individual",
    "named": "Named",
    "import": "Named in the imported data; not confirmed here",
    "track": "Joined by the tracker; not confirmed by a person",
    "": "Not matched",
}


class Exhibit(NamedTuple):
    heading: str
    facts: Mapping[str, str]
    jpeg: bytes


class Chapter(NamedTuple):
    name: str
    summary: str
    note: str
    exhibits: Sequence[Exhibit]


class Report(NamedTuple):
    title: str
    facts: Mapping[str, str]
    notes: tuple[str, ...]
    chapters: Sequence[Chapter]
    method: str = METHOD


def compose(findings: Findings, title: str, facts: Mapping[str, str], progress: Progress) -> Report:
    if not len(findings):
        raise ReidError("There is no identity to report on yet.")
    if len(findings) > MAX_SIGHTINGS:
        raise ReidError(
            f"A report holds up to {MAX_SIGHTINGS:,} sightings, and these identities have "
            f"{len(findings):,}; choose fewer."
        )
    people = {name: list(findings.sightings_of(name)) for name in findings.identities}
    pictures = Pictures(findings, longest_side=PICTURE_SIDE)
    everyone = (sighting for sightings in people.values() for sighting in sightings)
    exhibits = {s.row: _exhibit(findings, s, p) for s, p in pictures.of(everyone, progress)}
    chapters = [
        Chapter(name, _summary(seen), seen[0].note, [exhibits[s.row] for s in seen])
        for name, seen in people.items()
    ]
    made = {"Contents": findings.tally(), "Made": _in_utc(datetime.now(UTC))}
    return Report(title, made | dict(facts), pictures.notes(), chapters)


def _summary(sightings: Sequence[Sighting]) -> str:
    summary = counted(len(sightings), "sighting")
    if cameras := {s.item.camera for s in sightings} - {None}:
        summary += f" on {counted(len(cameras), 'camera')}"
    if times := [s.item.time for s in sightings if s.item.time]:
        summary += ", " + " to ".join(dict.fromkeys(map(_clock, (times[0], times[-1]))))
    return summary


def _exhibit(findings: Findings, sighting: Sighting, picture: ImageFile) -> Exhibit:
    item = sighting.item
    heading = [_clock(item.time) if item.time else None, item.camera and f"Camera: {item.camera}"]
    place = {"track": item.track, "frame": item.frame, "box": item.box and tuple(item.box)}
    facts = {
        "Basis": ". ".join(_basis(findings, sighting)),
        "Item": item.key,
        "Source": str(item.path or ""),
        "Place": ", ".join(f"{name} {at}" for name, at in place.items() if at is not None),
        "SHA-256": item.sha256,
        "Image": "The stored thumbnail; the original is missing or has changed"
        * (picture.origin == "thumbnail"),
        "Also": "; ".join(f"{name}: {value}" for name, value in item.extra.items() if value),
    }
    return Exhibit(
        " · ".join(filter(None, heading)) or item.key,
        {name: value for name, value in facts.items() if value},
        picture.data,
    )


def _basis(findings: Findings, sighting: Sighting) -> Iterator[str]:
    yield _told(sighting.ground)
    if sighting.outcome == "not-found":
        looked_at = findings.ledger.finishes[sighting.row].looked_at
        yield f"Searched for and not found, after {counted(looked_at, 'image')}"
    elif sighting.outcome == "junk":
        yield "Marked as junk"


def _told(ground: Ground) -> str:
    who = f" by {', '.join(ground.operators)}, {_in_utc(ground.time)}" if ground.time else ""
    return _GROUNDS[ground.basis] + who


def _clock(time: datetime) -> str:
    return time.isoformat(" ", "seconds")


def _in_utc(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"
