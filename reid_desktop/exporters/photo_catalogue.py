"""The printable catalogue: each individual's best photo of each side, to take into the field."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date

from natsort import natsorted

from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.progress import Progress
from reid_desktop.domain.wording import camera_name, counted
from reid_desktop.exporters.encounters import Encounter, encounters_of, known_sides
from reid_desktop.exporters.findings import Findings, Sighting
from reid_desktop.exporters.pictures import ImageFile, Pictures, require_images
from reid_desktop.exporters.printing.document import (
    MUTED,
    WARNING,
    Block,
    Document,
    Figure,
    Figures,
    Heading,
    Paragraph,
)

MAX_INDIVIDUALS = 5000
PHOTOS, PHOTO_SIDE, PHOTO_HEIGHT, MOST_CAMERAS = 2, 900, 54, 6


def compose_catalogue(
    findings: Findings, title: str, progress: Progress
) -> tuple[Document, tuple[str, ...]]:
    """Also returns notes on its pictures."""
    if not 0 < len(findings.identities) <= MAX_INDIVIDUALS:
        raise ReidError(
            f"A catalogue holds from 1 to {MAX_INDIVIDUALS:,} named individuals, and there are "
            f"{len(findings.identities):,}."
        )
    require_images(findings)
    found = ((name, encounters_of(findings, name)) for name in natsorted(findings.identities))
    animals = {name: encounters for name, encounters in found if encounters}
    best = {name: _best_photos(encounters) for name, encounters in animals.items()}
    pictures = Pictures(findings, longest_side=PHOTO_SIDE)
    images = dict(pictures.of((s.row for photos in best.values() for s in photos), progress))
    made = f"{counted(len(animals), 'individual')}, as of {date.today()}"
    blocks: list[Block] = [Heading(title, 1), Paragraph(made, MUTED)]
    for name, encounters in animals.items():
        blocks += _entry(name, encounters, best[name], images)
    return Document(title, f"{title} · {made}", blocks), pictures.notes()


def _best_photos(encounters: Sequence[Encounter]) -> list[Sighting]:
    """The latest of each side, since marks change, and then those of other encounters."""

    def size(sighting: Sighting) -> int:
        return box.width * box.height if (box := sighting.item.box) else 0

    latest = sorted(encounters, key=lambda photos: bool(photos[0].item.time))[::-1]
    ranked = [sorted(photos, key=size, reverse=True) for photos in latest]
    every = [sighting for photos in ranked for sighting in photos]
    sides = (next((s for s in every if s.item.side == side), None) for side in ("left", "right"))
    chosen = {s.row: s for s in (*sides, *(photos[0] for photos in ranked), *every) if s}
    return list(chosen.values())[:PHOTOS]


def _entry(
    name: str,
    encounters: Sequence[Encounter],
    photos: Sequence[Sighting],
    images: Mapping[int, ImageFile],
) -> Iterator[Block]:
    firsts = [photos[0].item for photos in encounters]
    days = sorted(str(item.time.date()) for item in firsts if item.time)
    cameras = natsorted({camera_name(item.camera) for item in firsts if item.camera})
    facts = (
        counted(len(encounters), "encounter") if days or any(i.encounter for i in firsts) else "",
        " to ".join(dict.fromkeys(days[:1] + days[-1:])),
        ", ".join(cameras) if len(cameras) <= MOST_CAMERAS else counted(len(cameras), "camera"),
    )
    yield Heading(name)
    shown = (s for s in photos if images[s.row].data)
    yield Figures([Figure(images[s.row].data, _caption(s)) for s in shown], PHOTO_HEIGHT)
    if told := "\n".join(filter(None, (" · ".join(filter(None, facts)), photos[0].note))):
        yield Paragraph(told)
    if (sides := known_sides(encounters)).endswith("only"):
        yield Paragraph(f"Known from the {sides}.", WARNING)


def _caption(sighting: Sighting) -> str:
    item = sighting.item
    name = item.path.name if item.path else item.key
    parts = item.side and item.side.capitalize(), item.time and str(item.time.date()), name
    return " · ".join(part for part in parts if part)
