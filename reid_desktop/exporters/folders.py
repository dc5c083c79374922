"""A folder of images for each identity."""

from collections import defaultdict
from pathlib import Path, PurePosixPath

from reid_desktop.domain.items import Item
from reid_desktop.domain.progress import Progress
from reid_desktop.exporters.file_names import FileNames
from reid_desktop.exporters.findings import Findings, Written, remarks
from reid_desktop.exporters.pictures import Pictures, require_images
from reid_desktop.exporters.tables import MANIFEST, write_manifest
from reid_desktop.features.files import IMAGE_SUFFIXES


def write_folders(out: Path, findings: Findings, progress: Progress) -> Written:
    require_images(findings)
    top = FileNames([MANIFEST])
    folders = {name: top.claim(name or "Unidentified") for name in findings.identities}
    out.mkdir()
    for folder in folders.values():
        (out / folder).mkdir()
    sightings, pictures = list(findings.sightings()), Pictures(findings)
    names: defaultdict[str, FileNames] = defaultdict(FileNames)
    files: dict[int, tuple[str, str]] = {}
    by_row = {sighting.row: sighting for sighting in sightings}
    for row, picture in pictures.of(by_row, progress):
        sighting = by_row[row]
        folder, file = folders[sighting.identity], ""
        if picture.data:
            stem = _stem(sighting.item)
            file = f"{folder}/{names[folder].claim(stem, picture.suffix)}"
            (out / file).write_bytes(picture.data)
        files[sighting.row] = file, picture.origin
    write_manifest(out, findings, ["path", "pixels"], ((files[s.row], s) for s in sightings))
    renamed = sum(name not in ("", folder) for name, folder in folders.items())
    notes = remarks({f"Folders named differently from their identity (see {MANIFEST})": renamed})
    return Written(findings.tally(), pictures.notes() + notes)


def _stem(item: Item) -> str:
    """An image keeps its name. A box is only told from others by all of its key."""
    if item.box:
        return item.key
    path = PurePosixPath(item.key)
    return path.stem if path.suffix.lower() in IMAGE_SUFFIXES else path.name
