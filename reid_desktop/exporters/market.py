"""The layout of Market-1501, with a split in which every query can be answered."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from natsort import natsorted

from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.progress import Progress
from reid_desktop.domain.wording import counted
from reid_desktop.exporters.findings import Findings, Sighting, Written, remarks
from reid_desktop.exporters.pictures import Pictures, require_images
from reid_desktop.exporters.split import Pair, choose_tested
from reid_desktop.exporters.tables import write_manifest

FOLDERS = {"train": "bounding_box_train", "test": "bounding_box_test", "query": "query"}
TORCHREID_PEOPLE, TORCHREID_CAMERAS = 1501, 6

Person = Sequence[Sighting]


class Duplicates(NamedTuple):
    """Pairs of identities that may be one individual, by their labels, the closest first."""

    likely: Sequence[Pair]
    possible: Sequence[Pair]
    """Beyond the likely."""


def write_market(
    out: Path, findings: Findings, test_share: float, duplicates: Duplicates, progress: Progress
) -> Written:
    people = [person for person in _people(findings) if person]
    labels = findings.ledger.identities.labels
    places = {int(labels[person[0].row]): place for place, person in enumerate(people)}
    likely, possible = (
        [(places[a], places[b]) for a, b in pairs if a in places and b in places]
        for pairs in duplicates
    )
    tested = choose_tested(_eligible(people, test_share), test_share, likely, possible)
    sightings = [sighting for person in people for sighting in person]
    cameras = _numbered_cameras(sightings)
    files: dict[int, tuple[str, str]] = {}
    for number, person in enumerate(people, start=1):
        splits = _test_splits(person) if number - 1 in tested else ["train"] * len(person)
        for place, (sighting, split) in enumerate(zip(person, splits, strict=True), start=1):
            name = f"{number:04d}_c{cameras[sighting.item.camera]}s1_{place:06d}_00.jpg"
            files[sighting.row] = f"{FOLDERS[split]}/{name}", split
    for folder in FOLDERS.values():
        (out / folder).mkdir(parents=True)
    pictures, origins = Pictures(findings, jpeg_only=True), {}
    for row, picture in pictures.of(files, progress):
        (out / files[row][0]).write_bytes(picture.data)
        origins[row] = picture.origin
    rows = (((*files[s.row], origins[s.row]), s) for s in sightings)
    write_manifest(out, findings, ["path", "split", "pixels"], rows)
    summary = (
        f"{counted(len(sightings), 'image')} of {counted(len(people), 'identity', 'identities')}, "
        f"{len(tested):,} of them for testing"
    )
    notes = _notes(len(people), cameras, left_out=len(findings) - len(sightings))
    return Written(summary, (*pictures.notes(), *notes, *_on_duplicates(likely, tested)))


def _people(findings: Findings) -> Iterator[Person]:
    require_images(findings)
    for name in findings.identities:
        sightings = findings.sightings_of(name)
        yield [s for s in sightings if s.outcome != "junk" and findings.catalogue.thumbnail(s.row)]


def _eligible(people: Sequence[Person], share: float) -> list[bool]:
    if not 0 < share <= 1:
        raise ReidError(f"The test share must be above 0 and at most 1, not {share}.")
    eligible = [len(_by_camera(person)) > 1 for person in people]
    if not any(eligible):
        raise ReidError("The Market-1501 layout needs an identity that two cameras have seen.")
    return eligible


def _test_splits(person: Person) -> list[str]:
    """A query from each camera that has an image to spare, or else a single one."""
    if len(cameras := _by_camera(person)) < 2:
        return ["test"] * len(person)
    queries = {rows[len(rows) // 2] for rows in cameras if len(rows) > 1} or {cameras[0][0]}
    return ["query" if sighting.row in queries else "test" for sighting in person]


def _by_camera(person: Person) -> list[list[int]]:
    rows = defaultdict(list)
    for sighting in person:
        if sighting.item.camera is not None:
            rows[sighting.item.camera].append(sighting.row)
    return list(rows.values())


def _numbered_cameras(sightings: Sequence[Sighting]) -> dict[str | None, int]:
    names = natsorted({s.item.camera for s in sightings}, key=lambda name: (not name, name or ""))
    return {name: number for number, name in enumerate(names, start=1)}


def _on_duplicates(likely: Sequence[Pair], tested: set[int]) -> Iterator[str]:
    if likely:
        parted = sum((first in tested) != (second in tested) for first, second in likely)
        sides = (
            f"{parted:,} of them across the split"
            if parted
            else "each pair on one side of the split"
        )
        yield f"Likely duplicates that remain: {len(likely):,}, {sides}."


def _notes(people: int, cameras: Mapping[str | None, int], left_out: int) -> Iterator[str]:
    yield from remarks({"Items left out as junk or for want of an image": left_out})
    if None in cameras:
        yield f"Items without a camera are given camera {cameras[None]}, and are never queries."
    if people > TORCHREID_PEOPLE or len(cameras) > TORCHREID_CAMERAS:
        yield (
            f"torchreid reads at most {TORCHREID_PEOPLE} people and {TORCHREID_CAMERAS} cameras "
            f"in this layout, and here are {people:,} and {len(cameras):,}; read the manifest."
        )
