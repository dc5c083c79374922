"""Raw recordings: which there are, and the camera and start of each, as given or guessed."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from reid_desktop.domain.corrections import elapsed
from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.items import Item, Skipped, Source, crop_key
from reid_desktop.domain.times import UNIX
from reid_desktop.domain.values import as_name, as_time, label
from reid_desktop.features import workers
from reid_desktop.features.files import Unreadable
from reid_desktop.importers.folder import read_image
from reid_desktop.importers.source import Footage, ImportOptions, OptionNeeded, ParsedSource
from reid_desktop.importers.video_names import guess_camera, guess_start

_UNSET_CLOCKS_END = 2005
"""A container dated before this year comes from a clock that was never set."""


def read_footage(root: Path, names: Sequence[str], options: ImportOptions) -> ParsedSource:
    """`names` are relative to `root`. Only each file's header is read."""
    from reid_desktop.features.timeline import read_header

    if unknown := options.recordings.keys() - set(names):
        raise ReidError(f"{root} has no recording {min(unknown)}.")
    footage, skipped = [], []
    with workers.local() as local:
        for name in names:
            try:
                duration, created = local.decode(root / name, read_header, root / name)
            except Unreadable as error:
                skipped.append(Skipped(name, error.reason))
            else:
                footage.append(_described(root, name, duration, created, options))
    return ParsedSource("video", [], skipped=skipped, notes=_guesses(footage), footage=footage)


def read_frame(path: Path, options: ImportOptions) -> ParsedSource:
    """One crop of the frame that shows `at` some second."""
    from reid_desktop.features.timeline import read_header
    from reid_desktop.features.video import find_frame

    if options.at is None:
        raise OptionNeeded(f"A box in {path} needs the second of its frame", "at")
    (boxed,) = read_image(path, options).items
    with workers.local() as local:
        frame, timestamp = local.decode(path, find_frame, path, options.at)
        footage = _described(
            path.parent, path.name, *local.decode(path, read_header, path), options
        )
    key = crop_key(f"{path.name}/frame-{frame}", boxed.box)
    item = replace(boxed, key=key, frame=frame, timestamp=timestamp)
    return ParsedSource("image", [from_source(item, footage.source(options.fps))])


def from_source(item: Item, source: Source) -> Item:
    """An item of a recording, with that recording's camera and its time in it."""
    seconds = elapsed(item, source.fps) or 0
    time = source.start and source.start + timedelta(seconds=seconds)
    is_unix = bool(time and time.tzinfo is UNIX)
    return replace(item, source=source, camera=source.camera, time=time, unix_time=is_unix)


def _described(
    root: Path, name: str, duration: float | None, created: str | None, options: ImportOptions
) -> Footage:
    given: Mapping[str, Any] = options.recordings.get(name, {})
    if not isinstance(given, Mapping) or given.keys() - {"camera", "start"}:
        raise ReidError(f"For {name}, give a dictionary with its camera, its start or both.")
    folder = name.partition("/")[0] if options.folders == "camera" and "/" in name else None
    camera = label(as_name(given.get("camera") or options.camera or folder))
    start = as_time(given.get("start", options.start), f"Cannot use the start of {name}")
    guessed_from = None
    if start is None and "start" not in given:
        guesses = {"name": guess_start(name, options.date_order), "container": _creation(created)}
        guessed_from = next((origin for origin, time in guesses.items() if time), None)
        start = guesses.get(guessed_from or "")
    return Footage(
        name,
        root / name,
        camera or label(guess_camera(name) or guess_camera(root.name + ".") or root.name) or name,
        camera is None,
        start,
        guessed_from,
        duration,
    )


def _creation(text: str | None) -> datetime | None:
    """Containers count in UTC, which says nothing of where the camera stands."""
    with suppress(ReidError):
        if (time := as_time(text, "")) and time.year >= _UNSET_CLOCKS_END:
            return time.astimezone(UNIX) if time.tzinfo else time
    return None


def _guesses(footage: Sequence[Footage]) -> list[str]:
    starts = [(one.start_guessed_from or bool(one.start), one.name) for one in footage]
    kinds = {
        "Cameras guessed from names": [one.name for one in footage if one.camera_is_guess],
        "Starts guessed from names": [name for origin, name in starts if origin == "name"],
        "Starts guessed from containers, which count in UTC and may give the time of an export": [
            name for origin, name in starts if origin == "container"
        ],
        "Recordings without a start, and so without times": [n for known, n in starts if not known],
    }
    return [
        f"{kind}: {len(names):,}, such as {names[0]}." for kind, names in kinds.items() if names
    ]
