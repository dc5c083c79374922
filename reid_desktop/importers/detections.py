"""JSON files of boxes: MegaDetector's results and COCO annotations, each read as a table."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from reid_desktop.domain.items import Skipped
from reid_desktop.domain.values import as_name
from reid_desktop.features.files import Unreadable, reading
from reid_desktop.importers.camtrap import read_camtrap
from reid_desktop.importers.columns import Columns
from reid_desktop.importers.dates import tells_time
from reid_desktop.importers.manifest import Manifest
from reid_desktop.importers.source import Format, ImportOptions, ParsedSource
from reid_desktop.importers.table import made_table

MAX_JSON_BYTES = 2**30
_USUAL_THRESHOLD = 0.2
_TO_COCO = "export it as COCO"
_NOT_READ = {
    "shapes": f"it is from LabelMe; {_TO_COCO}",
    "_via_img_metadata": f"it is a VIA project; {_TO_COCO}",
    "predictions": "it is from SpeciesNet; convert it with speciesnet_to_md",
    "annotations": f"it is from Label Studio or PytorchWildlife; {_TO_COCO} or for Timelapse",
    "image_id": "it is a COCO results list, which names no images; join it to its annotations",
}

Cell = str | int | float | bool | None
Rows = Iterator[tuple[str, list[str]]]


class _Detection(Struct):
    bbox: list[Cell] | None = None
    category: Cell = None
    conf: Cell = None
    confidence: Cell = None
    frame_number: int | None = None
    classifications: list[tuple[Cell, Cell]] | None = None


class _Image(Struct):
    """MegaDetector's fields, then COCO's."""

    file: str = ""
    detections: list[_Detection] | None = None
    failure: Cell = None
    id: Cell = None
    file_name: Cell = None
    date_captured: Cell = None
    datetime: Cell = None
    location: Cell = None


class _Annotation(Struct):
    image_id: Cell = None
    bbox: list[Cell] | None = None
    category_id: Cell = None
    name: Cell = None
    viewpoint: Cell = None
    score: Cell = None
    iscrowd: Cell = None


class _Category(Struct):
    id: Cell = None
    name: Cell = None


class _Document(Struct):
    images: list[_Image]
    info: Any = None
    detection_categories: dict[str, Cell] = {}
    classification_categories: dict[str, Cell] = {}
    annotations: list[_Annotation] | None = None
    categories: list[_Category] = []


def read_json(path: Path, options: ImportOptions) -> ParsedSource:
    try:
        with reading(path) as size:
            if size > MAX_JSON_BYTES:
                raise Unreadable(path, "it is larger than 1 GB; split it")
            content = json.loads(path.read_bytes())
        is_list = isinstance(content, list)
        keys = msgspec.convert(content[0] if content and is_list else content, dict)
        is_version_6 = is_list and "detections" in keys  # Of MegaDetector, with corners for boxes.
        if "resources" in keys:
            return read_camtrap(path.parent, options)
        if not is_version_6 and (is_list or "images" not in keys):
            known = (reason for key, reason in _NOT_READ.items() if key in keys)
            raise Unreadable(path, next(known, "it is neither MegaDetector's JSON nor COCO"))
        content = {"images": content} if is_version_6 else content
        document = msgspec.convert(content, _Document, strict=False)
    except (ValueError, msgspec.ValidationError, RecursionError) as error:
        raise Unreadable(path, f"it is damaged, or of an unknown kind ({error})") from error
    read = _megadetector if document.annotations is None else _coco
    box_format = options.box_format or ("corners" if is_version_6 else "sizes")
    return read(path, document, replace(options, box_format=box_format))


def _megadetector(path: Path, document: _Document, options: ImportOptions) -> ParsedSource:
    def rows() -> Rows:
        for image in document.images:
            for found in image.detections or ():
                kind = document.detection_categories.get(as_name(found.category), found.category)
                best = as_name(found.classifications[0][0]) if found.classifications else ""
                frame = None if found.frame_number is None else found.frame_number + 1
                score = found.confidence if found.conf is None else found.conf
                species = document.classification_categories.get(best)
                cells = image.file, _box(found.bbox), frame, kind, score, species
                yield image.file, list(map(as_name, cells))

    if options.min_score is None:
        options = replace(options, min_score=_threshold(document.info))
    header = "path", "box", "frame", "class", "score", "species"
    read = _read("megadetector", path, header, rows(), options, [path.parent / path.stem])
    read.skipped.extend(
        Skipped(image.file, f"MegaDetector failed on it ({image.failure})")
        for image in document.images
        if image.failure
    )
    if empty := sum(image.detections == [] for image in document.images):
        read.notes.append(f"Images in which nothing was detected: {empty:,}.")
    return read


def _threshold(info: Any) -> float:
    """Results hold boxes down to a score near 0, and say from where on to believe them."""
    try:
        return float(info["detector_metadata"]["typical_detection_threshold"])
    except (KeyError, TypeError, ValueError):
        is_version_4 = isinstance(info, dict) and "v4" in str(info.get("detector"))
        return 0.8 if is_version_4 else _USUAL_THRESHOLD


def _coco(path: Path, document: _Document, options: ImportOptions) -> ParsedSource:
    images = {as_name(image.id): image for image in document.images}
    classes = {as_name(category.id): category.name for category in document.categories}
    annotations = [
        found for found in document.annotations or () if as_name(found.iscrowd) not in ("1", "True")
    ]

    def rows() -> Rows:
        for number, found in enumerate(annotations, 1):
            image = images.get(as_name(found.image_id), _Image())
            time = as_name(image.datetime or image.date_captured)
            kind = classes.get(as_name(found.category_id), found.category_id)
            about = found.name, kind, found.score, found.viewpoint, image.location
            cells = image.file_name, _box(found.bbox), time if tells_time(time) else "", *about
            yield f"{path.name}, annotation {number}", list(map(as_name, cells))

    # annotations/instances_train2020.json goes with images/train2020/ or train2020/.
    home, split = path.parent.parent, path.stem.rpartition("_")[2]
    roots = [path.parent, home / "images" / split, home / split, home]
    header = "path", "box", "time", "identity", "class", "score", "viewpoint", "camera"
    read = _read("coco", path, header, rows(), options, roots)
    if crowds := len(document.annotations or ()) - len(annotations):
        read.notes.append(f"Boxes around a crowd, which were left out: {crowds:,}.")
    if bare := len(images.keys() - {as_name(found.image_id) for found in annotations}):
        read.notes.append(f"Images without an annotation, which were left out: {bare:,}.")
    return read


def _read(
    format: Format,
    path: Path,
    header: Sequence[str],
    rows: Rows,
    options: ImportOptions,
    roots: Sequence[Path],
) -> ParsedSource:
    table = made_table(path, header, rows)
    # Chosen, so that a spoiled first box costs its row, and not the column.
    read = Manifest(Columns(table, {"box": "box"}), options, [path.parent, *roots]).read()
    return replace(read, format=format, headers=(), columns={})


def _box(values: Sequence[Cell] | None) -> str:
    return " ".join(map(str, values or ()))
