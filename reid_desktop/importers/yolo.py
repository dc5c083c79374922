"""Ultralytics labels: a text file for each image or frame, with `class x y w h [score] [id]`."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import xxhash
from natsort import natsorted

from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.items import Skipped
from reid_desktop.features.files import Unreadable
from reid_desktop.importers.columns import Columns
from reid_desktop.importers.folder import list_folder
from reid_desktop.importers.manifest import Manifest
from reid_desktop.importers.numerals import is_number
from reid_desktop.importers.source import ImportOptions, OptionNeeded, ParsedSource
from reid_desktop.importers.table import Row, Table, made_table, text_table
from reid_desktop.importers.tracks import Dialect, Tracks

_OF_A_FRAME = re.compile(r"(?P<video>.+)_(?P<frame>\d+)")
_NO_LABELS = ("classes.txt", "labels.txt", "train.txt", "val.txt", "test.txt")
_BOX = ("class", "centre_x", "centre_y", "width", "height", "score", "track")


def looks_like_labels(table: Table) -> bool:
    """A class, then fractions. Outlines and key points start in the same way."""
    return table.path.suffix == ".txt" and all(
        len(cells) >= 5
        and cells[0].isdecimal()
        and all(map(is_number, cells))
        and all(0 <= float(cell.replace(",", ".")) <= 1.5 for cell in cells[1:5])
        and not all(cell.isdecimal() for cell in cells[1:3])
        for _, cells, _ in table.head
    )


def label_files(folder: Path) -> list[Path]:
    """Of a labels folder, a run or data set that has one, or images with their labels beside."""
    root = folder / "labels" if (folder / "labels").is_dir() else folder
    found = root.rglob("*.txt") if "labels" in root.parts[-2:] else root.glob("*.txt")
    files = [*found, *folder.glob("*/labels/*.txt")]
    files = [path for path in files if path.name[0] != "." and path.name not in _NO_LABELS]
    try:
        first = next((path for path in files if path.stat().st_size), None)
        return natsorted(files) if first and looks_like_labels(text_table(first, None)) else []
    except ReidError:  # Then it is some other text that lies in a folder of images.
        return []


def read_labels(source: Path, files: list[Path], options: ImportOptions) -> ParsedSource:
    skipped: list[Skipped] = []
    labels = _read_files(files, skipped)
    if not labels:
        return ParsedSource("yolo", [], skipped=skipped)
    names, sixth_is_id = _class_names(files[0]), _sixth_is_id(labels)

    def rows(about: Mapping[Path, list[str]]) -> Iterator[tuple[str, list[str]]]:
        for file, first in about.items():
            for line, (kind, *cells), _ in labels[file]:
                cells[4:4] = [""] if sixth_is_id else []
                yield f"{file.name}, line {line}", [*first, names.get(kind, kind), *cells]

    options = replace(options, box_format="centres", columns={})
    root, images = _images_of(list(labels), options)
    frames = {file: _OF_A_FRAME.fullmatch(file.stem) for file in labels}
    if images:
        skipped += (Skipped(f.name, "no image has its name") for f in labels if f not in images)
        run = xxhash.xxh32_hexdigest(repr([*labels.values()][:100]).encode())
        about = {file: [name, f"{source.stem}-{run}"] for file, name in images.items()}
        table = made_table(source, ("path", "sequence", *_BOX), rows(about))
        read = Manifest(Columns(table), replace(options, images=root)).read()
    elif all(frames.values()):
        about = {file: [found["video"], found["frame"]] for file, found in frames.items() if found}
        table = made_table(files[0].parent, ("video", "frame", *_BOX), rows(about))
        read = Tracks(Columns(table), options, Dialect(has_header=False)).read()
    else:
        raise OptionNeeded(f"{source} holds Ultralytics labels, which need their images", "images")
    return replace(read, format="yolo", skipped=skipped + read.skipped, headers=(), columns={})


def _read_files(files: list[Path], skipped: list[Skipped]) -> dict[Path, list[Row]]:
    labels = {}
    for file in files:
        try:
            if file.stat().st_size > 2:  # An image of nothing has an empty file.
                labels[file] = list(text_table(file, None))
        except ReidError as error:
            skipped.append(Skipped(file.name, getattr(error, "reason", "it is not text")))
    if long := next((f for f, rows in labels.items() if any(len(r.cells) > 7 for r in rows)), None):
        reason = (
            "it holds Ultralytics outlines, key points or turned boxes; save plain boxes instead"
        )
        raise Unreadable(long, reason)
    return labels


def _sixth_is_id(labels: Mapping[Path, list[Row]]) -> bool:
    """Ids are whole, and differ within a file. With seven values, the sixth is the score."""
    for rows in labels.values():
        sixths = [row.cells[5] for row in rows if len(row.cells) > 5]
        is_whole = all(cell.isdecimal() for cell in sixths)
        if not is_whole or sixths.count("1") > 1 or any(len(row.cells) > 6 for row in rows):
            return False
    return True


def _images_of(files: list[Path], options: ImportOptions) -> tuple[Path, dict[Path, str]]:
    """A folder, and below it the image of each label file that has one."""
    by_folder = defaultdict(list)
    for file in files:
        by_folder[file.parent].append(file)
    found: dict[Path, Path] = {}
    for folder, inside in by_folder.items():
        for place in filter(Path.is_dir, _image_folders(folder, options)):
            names = list_folder(place).images
            counts = Counter(Path(name).stem for name in names)
            by_stem = {s: name for name in names if counts[s := Path(name).stem] == 1}
            if here := {f: place / by_stem[f.stem] for f in inside if f.stem in by_stem}:
                found |= here
                break
    root = Path(os.path.commonpath([path.parent for path in found.values()] or [Path()]))
    return root, {file: path.relative_to(root).as_posix() for file, path in found.items()}


def _image_folders(labels: Path, options: ImportOptions) -> list[Path]:
    """A run's own folder comes last, since the pictures there have the boxes drawn in."""
    if given := options.images or options.frames:
        return [Path(given).absolute() / labels.name, Path(given).absolute()]
    if labels.parent.name == "labels":
        return [labels.parent.with_name("images") / labels.name]
    return [labels.parent / "images", labels.parent] if labels.name == "labels" else [labels]


def _class_names(file: Path) -> dict[str, str]:
    """From the data set's YAML file or its classes.txt, if it has either."""
    import yaml

    for folder in list(file.parents)[:3]:
        try:
            if (listed := folder / "classes.txt").is_file():
                rows = text_table(listed, None)
                return {str(number): " ".join(row.cells) for number, row in enumerate(rows)}
            for path in folder.glob("*.y*ml"):
                if names := dict(yaml.safe_load(path.read_bytes())).get("names"):
                    pairs = names.items() if isinstance(names, dict) else enumerate(names)
                    return {str(number): str(name) for number, name in pairs}
        except (ReidError, OSError, TypeError, ValueError, yaml.YAMLError):
            continue  # The classes then go by their numbers.
    return {}
