"""Telling what kind of source a path is, and reading it."""

from collections import Counter
from dataclasses import replace
from itertools import chain
from pathlib import Path

from msgspec.structs import replace as replace_fields

from reid_desktop.domain.errors import ReidError, file_errors
from reid_desktop.domain.items import Item, Source
from reid_desktop.domain.values import as_time, label
from reid_desktop.features.files import IMAGE_SUFFIXES, Unreadable, is_video
from reid_desktop.importers import datasets, folder, mot, yolo
from reid_desktop.importers.camtrap import is_camtrap, read_camtrap
from reid_desktop.importers.columns import Columns, header_row
from reid_desktop.importers.detections import read_json
from reid_desktop.importers.feature_files import ARRAY_SUFFIXES, read_feature_file, read_features
from reid_desktop.importers.feature_tables import read_feature_table
from reid_desktop.importers.footage import read_footage, read_frame
from reid_desktop.importers.manifest import Manifest
from reid_desktop.importers.refusals import check_table, refuse_file
from reid_desktop.importers.selection import require_classes
from reid_desktop.importers.source import (
    Footage,
    Format,
    ImportOptions,
    LazyItems,
    ParsedSource,
    packed,
)
from reid_desktop.importers.table import Table, text_table
from reid_desktop.importers.workbook import WORKBOOK_SUFFIXES, workbook_table

TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".txt")
_OF_EITHER = ("video", "mot", "aicity", "yolo", "camtrap")
_OF_FOLDERS = ("folder", "market", "veri", "msmt17", *_OF_EITHER)
_OF_FILES = ("image", "manifest", "megadetector", "coco", "features", *_OF_EITHER)
_LAYOUTS = (datasets.MARKET, datasets.VERI)


def read_source(path: Path, options: ImportOptions) -> ParsedSource:
    """What an import would add. No image is decoded yet, and nothing is written."""
    path = path.absolute()
    with file_errors("read", path):
        if not path.exists():
            raise ReidError(f"{path} does not exist.")
        source = _read_folder(path, options) if path.is_dir() else _read_file(path, options)
    if options.features and source.format != "manifest":
        raise ReidError(f"Features go with a manifest that lists their rows, and {path} is none.")
    require_classes(options, source.classes, path)
    _check_recordings(source, path, options)
    if not (source.items or source.footage or source.skipped):
        raise ReidError(" ".join([f"{path} holds nothing to import.", *source.notes]))
    return _with_overrides(source, path, options)


def _read_folder(root: Path, options: ImportOptions) -> ParsedSource:
    format = options.format or ("folder" if options.folders else None)
    _require_among(format, _OF_FOLDERS, root, "a folder")
    if options.format == "video" or (options.detector and not options.format):
        listing = folder.list_folder(root)
        if listing.videos or options.format:
            return _read_recordings(root, listing, options)
    if format == "msmt17" or (not format and datasets.is_msmt17(root)):
        return datasets.read_msmt17(root, options)
    if format == "camtrap" or (not format and is_camtrap(root)):
        return read_camtrap(root, options)
    if format in ("yolo", None) and (files := yolo.label_files(root)):
        return yolo.read_labels(root, files, options)
    if format in ("mot", "aicity", None) and (files := mot.box_files(root)):
        return _joined([_read_table(text_table(path, options.encoding), options) for path in files])
    if format in ("mot", "aicity", "yolo"):
        raise Unreadable(root, f"it holds no {format} boxes with their frames; import their file")
    return _read_images(root, format, options)


def _read_images(root: Path, format: Format | None, options: ImportOptions) -> ParsedSource:
    layouts = [layout for layout in _LAYOUTS if format in (layout.format, None)]
    for layout in layouts:
        if layout.is_root(root):
            return layout.read_root(root, options)
    listing = folder.list_folder(root)
    for layout in layouts:
        if format or layout.names_all(listing):
            return layout.read(root, listing)
    if not options.format and len(listing.videos) > len(listing.images):
        return _read_recordings(root, listing, options)
    return folder.read_folder(root, listing, options)


def _read_recordings(root: Path, listing: folder.Listing, options: ImportOptions) -> ParsedSource:
    """Photos among them are boxed too, by a detector that can."""
    if options.folders == "identity":
        raise ReidError("A recording may show anyone, so its folder cannot name an identity.")
    source = read_footage(root, listing.videos, options)
    photos = folder.read_folder(root, listing, options).items
    return replace(source, items=photos, skipped=listing.skipped + source.skipped)


def _read_file(path: Path, options: ImportOptions) -> ParsedSource:
    format, suffix = options.format, path.suffix.lower()
    _require_among(format, _OF_FILES, path, "a file")
    if format == "image" or (not format and suffix in IMAGE_SUFFIXES):
        return folder.read_image(path, options)
    if suffix in ARRAY_SUFFIXES:
        return read_feature_file(path, options)
    if is_video(path) and (options.at is not None or options.box):
        return read_frame(path, options)
    if format == "video" or (not format and is_video(path)):
        return read_footage(path.parent, [path.name], options)
    if format in ("megadetector", "coco") or suffix == ".json":
        return read_json(path, options)
    if format == "camtrap" or (not format and not options.columns and is_camtrap(path)):
        return read_camtrap(path.parent, options)
    if suffix in WORKBOOK_SUFFIXES:
        return _read_table(workbook_table(path, options), options)
    if not format and suffix not in TABLE_SUFFIXES:
        raise refuse_file(path)
    return _read_table(text_table(path, options.encoding), options)


def _read_table(table: Table, options: ImportOptions) -> ParsedSource:
    """A header says what the columns mean. Only without one does their position count."""
    format, path = options.format, table.path
    check_table(table)
    if options.features:
        features = read_features(Path(options.features), options)
        return Manifest(Columns(table, options.columns), options).read(features)
    is_tracker = format in ("mot", "aicity") or bool(options.frames and not format)
    if not header_row(table, options.columns):
        if format == "yolo" or (not format and yolo.looks_like_labels(table)):
            return yolo.read_labels(path, [path], options)
        if is_tracker or (not format and mot.looks_like_mot(table)):
            return mot.read_headless(table, options)
    if (
        format in ("features", None)
        and not is_tracker
        and (source := read_feature_table(table, options))
    ):
        return source
    if format == "features":
        raise Unreadable(path, "it holds no table of numbers")
    columns = Columns(table, options.columns)
    if is_tracker or (not format and "frame" in columns and "path" not in columns):
        return mot.read_headed(columns, options)
    return Manifest(columns, options).read()


def _check_recordings(parsed: ParsedSource, path: Path, options: ImportOptions) -> None:
    """Several cameras may well have been started together, but one camera's recordings never."""
    names = {name for one in parsed.recordings for name in (one.name, Path(one.path).name)}
    if names and (unknown := options.recordings.keys() - names):
        raise ReidError(f"{path} has no recording {min(unknown)}.")
    start = as_time(options.start, "Cannot use the option start")
    recordings: list[Source | Footage] = [*parsed.recordings, *parsed.footage]
    cameras = Counter(one.camera for one in recordings if start and one.start == start)
    for camera, count in cameras.items():
        if count > 1:
            question = f"{count:,} recordings from {camera} cannot all start at {start}"
            raise ReidError(f"{question}; give each its own, now or afterwards in its source.")
    if len(cameras) > 1:
        advice = "correct any that did not in its source"
        parsed.notes.append(f"{len(cameras):,} recordings are taken to start at {start}; {advice}.")


def _joined(parts: list[ParsedSource]) -> ParsedSource:
    return ParsedSource(
        parts[0].format,
        packed(chain.from_iterable(part.items for part in parts)),
        skipped=[skipped for part in parts for skipped in part.skipped],
        notes=[note for part in parts for note in part.notes],
        recordings=[recording for part in parts for recording in part.recordings],
        classes=list({name: None for part in parts for name in part.classes}),
    )


def _require_among(format: Format | None, fitting: tuple[str, ...], path: Path, it: str) -> None:
    if format and format not in fitting:
        raise ReidError(f"{path} is {it}, so it cannot be read as {format}.")


def _with_overrides(parsed: ParsedSource, path: Path, options: ImportOptions) -> ParsedSource:
    """Each item with its source, and with the role and camera that the user gave for all."""
    camera = None if options.camera is None else label(str(options.camera))
    source = Source(path.name, "folder" if path.is_dir() else "table", str(path), camera)
    if parsed.format in ("image", "features"):
        source = replace_fields(source, kind="picture" if parsed.format == "image" else "features")

    def item(row: int) -> Item:
        read = parsed.items[row]
        return replace_fields(
            read,
            camera=read.camera if read.source else camera or read.camera,
            role=options.role or read.role,
            source=read.source or source,
        )

    return replace(parsed, items=LazyItems(len(parsed.items), item))
