"""A Camtrap DP package: its observations, joined to their media, as one table."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from reid_desktop.features.files import Unreadable, is_video
from reid_desktop.importers.columns import Columns
from reid_desktop.importers.manifest import Manifest
from reid_desktop.importers.paths import is_file
from reid_desktop.importers.source import ImportOptions, ParsedSource
from reid_desktop.importers.table import made_table, text_table

Record = dict[str, str]

_BOX = ("bboxX", "bboxY", "bboxWidth", "bboxHeight")
_KEPT = ("eventID", "deploymentID", "sex", "lifeStage", "behavior")


def is_camtrap(path: Path) -> bool:
    """The package's folder, or one of its tables."""
    folder = path if path.is_dir() else path.parent
    is_part = path.is_dir() or path.name in ("media.csv", "observations.csv", "deployments.csv")
    if not (is_part and (folder / "observations.csv").is_file()):
        return False
    with suppress(OSError), (folder / "media.csv").open("rb") as file:
        return b"mediaID" in file.read(4096).replace(b"\0", b"")
    return False


def read_camtrap(folder: Path, options: ImportOptions) -> ParsedSource:
    if not is_camtrap(folder):
        reason = "Camtrap DP needs observations.csv, and media.csv with a mediaID column"
        raise Unreadable(folder, reason)
    media, observations, deployments = (
        _records(folder / f"{name}.csv", options)
        for name in ("media", "observations", "deployments")
    )
    places = {record["deploymentID"]: record["locationName"] for record in deployments}
    of_media, of_deployment = defaultdict(list), defaultdict(list)
    for observation in observations:
        if observation["mediaID"]:
            of_media[observation["mediaID"]].append(observation)
        else:
            of_deployment[observation["deploymentID"]].append(observation)
    blank = 0

    def rows() -> Iterator[tuple[str, list[str]]]:
        nonlocal blank
        for file in media:
            camera = places.get(file["deploymentID"]) or file["deploymentID"]
            found = of_media.get(file["mediaID"]) or _of_event(
                file, of_deployment[file["deploymentID"]]
            )
            found = [seen for seen in found if seen["observationType"] != "blank"]
            blank += not found
            name = _local_name(file, folder)
            for seen in found:
                kind = seen["scientificName"] or seen["observationType"]
                frame = "1" if is_video(Path(name)) else ""
                cells = [name, frame, camera, file["timestamp"], seen["individualID"], kind]
                yield f"media {file['mediaID']}", [*cells, *(seen[h] for h in (*_BOX, *_KEPT))]

    box = "x", "y", "width", "height"
    header = "path", "frame", "camera", "time", "identity", "class", *box, *_KEPT
    table = made_table(folder / "observations.csv", header, rows())
    read = Manifest(Columns(table), replace(options, box_format="sizes")).read()
    if blank:
        read.notes.append(f"Media that are blank or have no observation: {blank:,}.")
    return replace(read, format="camtrap", headers=(), columns={})


def _records(path: Path, options: ImportOptions) -> list[Record]:
    """Each gives empty text for a column that it lacks."""
    if not path.is_file():
        return []
    header, *rows = (row.cells for row in text_table(path, options.encoding))
    pairs = (zip(header, cells, strict=False) for cells in rows)
    return [
        defaultdict(str, (pair for pair in row if pair[1] not in ("NA", "NaN"))) for row in pairs
    ]


def _of_event(file: Record, events: list[Record]) -> list[Record]:
    """What was seen in a file's event. It names the individual only if it saw just one."""
    found = [event for event in events if _is_during(file["timestamp"], event)]
    if len(found) > 1 or (found and found[0]["count"] not in ("", "1")):
        return [defaultdict(str, found[0] | {"individualID": ""})]
    return found


def _is_during(timestamp: str, event: Record) -> bool:
    with suppress(ValueError, TypeError):
        start, time, end = map(
            datetime.fromisoformat, (event["eventStart"], timestamp, event["eventEnd"])
        )
        return start <= time <= end
    return False


def _local_name(file: Record, folder: Path) -> str:
    """A file with a web address may have been downloaded into media/."""
    local = f"media/{file['fileName']}"
    is_here = "://" in file["filePath"] and is_file(folder / local)
    return local if is_here else file["filePath"]
