"""The layouts of Market-1501, VeRi-776 and MSMT17. Their person numbers are truth, not identity."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from reid_desktop.domain.items import Item, Role, Skipped
from reid_desktop.features.files import reading
from reid_desktop.importers.folder import Listing, list_folder
from reid_desktop.importers.source import (
    Format,
    ImportOptions,
    LazyItems,
    ParsedSource,
    Split,
    packed,
)


@dataclass(frozen=True)
class Layout:
    """A data set whose file names begin with the person and the camera."""

    format: Format
    folders: Mapping[str, Split]
    name: re.Pattern[str]

    def is_root(self, folder: Path) -> bool:
        # Anyone may have a folder called query, so that alone proves nothing.
        return any((folder / name).is_dir() for name in self.folders if name != "query")

    def names_all(self, listing: Listing) -> bool:
        return bool(listing.images) and all(map(self._fields, listing.images))

    def read_root(self, root: Path, options: ImportOptions) -> ParsedSource:
        whole = Listing()
        for folder, split in self.folders.items():
            if (root / folder).is_dir() and _wanted(split, options):
                part = list_folder(root / folder)
                whole.images += (f"{folder}/{name}" for name in part.images)
                whole.skipped += (Skipped(f"{folder}/{name}", why) for name, why in part.skipped)
        return self.read(root, whole)

    def read(self, root: Path, listing: Listing) -> ParsedSource:
        def split_of(name: str) -> Split | None:
            return self.folders.get(name.partition("/")[0] if "/" in name else root.name)

        def item(row: int) -> Item:
            name = listing.images[row]
            fields, split = self._fields(name), split_of(name)
            return Item(
                key=name,
                role=role_in(split, has_queries),
                path=root / name,
                camera=str(int(fields["camera"])) if fields else None,
                truth=fields["person"] if fields else None,
                extra={"split": split} if split else {},
            )

        has_queries = "query" in map(split_of, listing.images)
        notes = listing.notes
        if odd := sum(not self._fields(name) for name in listing.images):
            notes.append(f"Images whose names give no person and camera: {odd:,}.")
        items = LazyItems(len(listing.images), item)
        return ParsedSource(self.format, items, skipped=listing.skipped, notes=notes)

    def _fields(self, name: str) -> re.Match[str] | None:
        return self.name.match(name.rpartition("/")[2])


MARKET = Layout(
    "market",
    {"query": "query", "bounding_box_test": "test", "bounding_box_train": "train"},
    re.compile(r"(?P<person>-1|\d+)_c(?P<camera>\d+)(s\d+_|_f\d)"),
)
VERI = Layout(
    "veri",
    {"image_query": "query", "image_test": "test", "image_train": "train"},
    re.compile(r"(?P<person>\d+)_c(?P<camera>\d{3})_\d+_\d"),
)

_MSMT_LISTS: Mapping[str, Split] = {
    "list_query.txt": "query",
    "list_gallery.txt": "test",
    "list_train.txt": "train",
    "list_val.txt": "train",
}
_MSMT_LINE = re.compile(r"(?P<name>\S*\d+_\d+_(?P<camera>\d+)_\S+)\s+(?P<person>\d+)")


def is_msmt17(folder: Path) -> bool:
    return any((folder / name).is_file() for name in _MSMT_LISTS)


def read_msmt17(root: Path, options: ImportOptions) -> ParsedSource:
    skipped: list[Skipped] = []

    def items() -> Iterator[Item]:
        for name, split in _MSMT_LISTS.items():
            if (root / name).is_file() and _wanted(split, options):
                role = role_in(split, _wanted("query", options))
                yield from _msmt_items(root / name, split, role, skipped)

    return ParsedSource("msmt17", packed(items()), skipped=skipped)


def _msmt_items(listed: Path, split: Split, role: Role, skipped: list[Skipped]) -> Iterator[Item]:
    half = "train" if split == "train" else "test"
    second_edition = f"mask_{half}_v2"
    folder = second_edition if (listed.parent / second_edition).is_dir() else half
    for number, line in enumerate(_lines(listed), start=1):
        if fields := _MSMT_LINE.fullmatch(line.strip()):
            key = f"{folder}/{fields['name']}"
            yield Item(
                key=key,
                role=role,
                path=listed.parent / key,
                camera=str(int(fields["camera"])),
                # Numbers restart between the halves, and person 0 is no distractor here.
                truth=f"{half}-{int(fields['person'])}",
                extra={"split": split},
            )
        elif line.strip():
            skipped.append(Skipped(f"{listed.name}, line {number}", "not an image and a person"))


def _lines(path: Path) -> Sequence[str]:
    if path.stat().st_size == 0:
        return []
    with reading(path):
        return path.read_text("utf-8-sig", errors="replace").splitlines()


def role_in(split: str | None, has_queries: bool) -> Role:
    """Where a data set brings its queries, they are the only probes."""
    if split == "query":
        return "probe"
    return "gallery" if split == "test" or has_queries else "both"


def _wanted(split: Split, options: ImportOptions) -> bool:
    return not options.splits or split in options.splits
