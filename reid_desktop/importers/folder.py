"""A folder of images at any depth, or a single image."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from natsort import natsort_keygen

from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.items import Item, Skipped, crop_key
from reid_desktop.domain.values import identity_named, label
from reid_desktop.features.files import IMAGE_SUFFIXES, VIDEO_SUFFIXES
from reid_desktop.importers.source import (
    ImportOptions,
    LazyItems,
    ParsedSource,
    pixel_box,
)

_CLUTTER = ("thumbs.db", "desktop.ini", "__macosx", "@eadir", "$recycle.bin")
_UNSUPPORTED = (".jxl", ".dng", ".cr2", ".cr3", ".nef", ".arw", ".orf", ".raf")
_natural_order = natsort_keygen()


@dataclass
class Listing:
    """The files under a folder, as relative POSIX paths in natural order."""

    images: list[str] = field(default_factory=list)
    videos: list[str] = field(default_factory=list)
    others: list[str] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)

    @property
    def notes(self) -> list[str]:
        if not self.others:
            return []
        more = f" and {len(self.others) - 3:,} more" if len(self.others) > 3 else ""
        return [f"Not images, so left out: {', '.join(self.others[:3])}{more}."]


def list_folder(root: Path) -> Listing:
    listing = Listing()
    for name in _walk(root, "", set(), listing.skipped):
        lower = name.lower()
        if lower.endswith(IMAGE_SUFFIXES):
            listing.images.append(name)
        elif lower.endswith(_UNSUPPORTED):
            listing.skipped.append(Skipped(name, "this format is not supported; save it as JPEG"))
        elif lower.endswith(VIDEO_SUFFIXES):
            listing.videos.append(name)
        else:
            listing.others.append(name)
    return listing


def read_folder(root: Path, listing: Listing, options: ImportOptions) -> ParsedSource:
    def item(row: int) -> Item:
        name = listing.images[row]
        folder = label(name.partition("/")[0]) if "/" in name else None
        return Item(
            key=name,
            path=root / name,
            camera=folder if options.folders == "camera" else None,
            encounter=label(name.rpartition("/")[0]) if options.folders == "encounter" else None,
            identity=identity_named(folder or "") if options.folders == "identity" else None,
        )

    notes = listing.notes
    if options.folders is None and any("/" in name for name in listing.images):
        notes.append("Subfolder names are not used unless you say they are identities or cameras.")
    items = LazyItems(len(listing.images), item)
    videos = [Skipped(name, "choose a detector to search videos too") for name in listing.videos]
    return ParsedSource("folder", items, skipped=listing.skipped + videos, notes=notes)


def read_image(path: Path, options: ImportOptions) -> ParsedSource:
    try:
        box = pixel_box(*options.box) if options.box else None
    except ValueError as error:
        raise ReidError(f"Cannot cut a crop from {path}: {error}.") from error
    return ParsedSource("image", [Item(key=crop_key(path.name, box), path=path, box=box)])


def _walk(folder: Path, prefix: str, visited: set[Path], skipped: list[Skipped]) -> Iterator[str]:
    if folder.resolve() in visited:  # A link back to a folder above would never end.
        return
    visited.add(folder.resolve())
    try:
        with os.scandir(folder) as entries:
            is_folder = {entry.name: entry.is_dir() for entry in entries}
    except OSError as error:
        skipped.append(Skipped(prefix or str(folder), str(error.strerror).lower()))
        return
    for name in sorted(sorted(is_folder), key=_natural_order):
        legible = name.encode(errors="replace").decode()
        if name.startswith(".") or name.lower() in _CLUTTER or name.endswith(".reid"):
            continue
        if legible != name:
            skipped.append(Skipped(prefix + legible, "its name is not valid text; rename it"))
        elif is_folder[name]:
            yield from _walk(folder / name, f"{prefix}{name}/", visited, skipped)
        else:
            yield prefix + name
