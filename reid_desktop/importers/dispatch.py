"""Telling what kind of source a path is, and reading it."""

from dataclasses import replace
from pathlib import Path

from msgspec.structs import replace as replace_fields

from reid_desktop.domain.errors import ReidError, file_errors
from reid_desktop.domain.items import Item
from reid_desktop.features.files import IMAGE_SUFFIXES, Unreadable, is_video
from reid_desktop.importers import datasets, folder, mot
from reid_desktop.importers.feature_files import ARRAY_SUFFIXES, read_feature_file, read_features
from reid_desktop.importers.feature_tables import read_feature_table
from reid_desktop.importers.manifest import Manifest
from reid_desktop.importers.source import Format, ImportOptions, LazyItems, ParsedSource, label
from reid_desktop.importers.table import Table

TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".txt")
_LAYOUTS = (datasets.MARKET, datasets.VERI)


def read_source(path: Path, options: ImportOptions) -> ParsedSource:
    """What an import would add. No image is opened yet, and nothing is written."""
    path = path.absolute()
    with file_errors("read", path):
        if not path.exists():
            raise ReidError(f"{path} does not exist.")
        source = _read_folder(path, options) if path.is_dir() else _read_file(path, options)
    if options.features and source.format != "manifest":
        raise ReidError(f"Features go with a manifest that lists their rows, and {path} is none.")
    if not source.items and not source.skipped:
        raise ReidError(f"{path} holds nothing to import.")
    return _with_overrides(source, options)


def _read_folder(root: Path, options: ImportOptions) -> ParsedSource:
    format = options.format or ("folder" if options.folders else None)
    _require_among(format, ("folder", "market", "veri", "msmt17", "mot"), root, "a folder")
    if format == "msmt17" or (not format and datasets.is_msmt17(root)):
        return datasets.read_msmt17(root, options)
    if format in ("mot", None) and (files := mot.box_files(root)):
        return mot.read_mot_files(files, options)
    if format == "mot":
        raise Unreadable(
            root, "it is not a MOTChallenge sequence; import the tracker's file itself"
        )
    layouts = [layout for layout in _LAYOUTS if format in (layout.format, None)]
    for layout in layouts:
        if layout.is_root(root):
            return layout.read_root(root, options)
    listing = folder.list_folder(root)
    for layout in layouts:
        if format or layout.names_all(listing):
            return layout.read(root, listing)
    return folder.read_folder(root, listing, options)


def _read_file(path: Path, options: ImportOptions) -> ParsedSource:
    format, suffix = options.format, path.suffix.lower()
    _require_among(format, ("image", "manifest", "mot", "features"), path, "a file")
    if format == "image" or (not format and suffix in IMAGE_SUFFIXES):
        return folder.read_image(path, options)
    if suffix in ARRAY_SUFFIXES:
        return read_feature_file(path, options)
    if is_video(path):
        raise Unreadable(
            path, "a video needs boxes; import the tracker's output, with it as frames"
        )
    if not format and suffix not in TABLE_SUFFIXES:
        raise Unreadable(path, "it is not an image, a CSV manifest, tracker output or features")
    return _read_table(Table(path, options.encoding), options)


def _read_table(table: Table, options: ImportOptions) -> ParsedSource:
    format = options.format
    if options.features:
        return Manifest(table, options).read(read_features(Path(options.features), options))
    if format == "mot" or (not format and (options.frames or mot.looks_like_mot(table))):
        return mot.read_mot(table, options)
    if format != "manifest" and (source := read_feature_table(table, options)):
        return source
    if format == "features":
        raise Unreadable(table.path, "it holds no table of numbers")
    return Manifest(table, options).read()


def _require_among(format: Format | None, fitting: tuple[Format, ...], path: Path, it: str) -> None:
    if format and format not in fitting:
        raise ReidError(f"{path} is {it}, so it cannot be read as {format}.")


def _with_overrides(source: ParsedSource, options: ImportOptions) -> ParsedSource:
    """The role and camera that the user gave for the whole source."""
    camera = None if options.camera is None else label(str(options.camera))
    if not (camera or options.role):
        return source

    def item(row: int) -> Item:
        read = source.items[row]
        return replace_fields(read, camera=camera or read.camera, role=options.role or read.role)

    return replace(source, items=LazyItems(len(source.items), item))
