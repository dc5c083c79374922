"""A video clip of each visit, with the individual's box drawn in."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from pathlib import Path

import av

from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.items import Item
from reid_desktop.domain.progress import Progress, watched
from reid_desktop.domain.route import Route
from reid_desktop.domain.wording import counted
from reid_desktop.exporters.file_names import FileNames
from reid_desktop.exporters.findings import Findings, Written, remarks
from reid_desktop.exporters.pictures import draw_box
from reid_desktop.exporters.tables import MANIFEST, Cell, write_csv
from reid_desktop.features.files import Unreadable, is_video
from reid_desktop.features.footage import TrackFootage, has_footage

MARGIN = 2
"""Seconds before the entry and after the exit."""
_HEADER = ("path", "identity", "visit", "camera", "start", "end")
_SOURCE = ("source_path", "source_sha256", "source_from", "source_to")
_TICKS = 90_000
_COPIES = "Clips are compressed again and have a box drawn in; the originals are the evidence."


def write_clips(
    out: Path,
    findings: Findings,
    routes: Mapping[str, Route],
    items: Mapping[str, Item],
    progress: Progress,
) -> Written:
    """`items` has the identities' items by key, as they stand after cuts."""
    folders, rows = FileNames([MANIFEST]), list[list[Cell]]()
    left_out = dict.fromkeys(("pictures", "unreadable"), 0)
    for name, route in routes.items():
        folder, files = folders.claim(name), FileNames()
        for number, visit in enumerate(route.visits, start=1):
            recordings = list(_by_recording([items[key] for key in visit.keys]))
            left_out["pictures"] += not recordings
            when = f"{visit.start:%Y-%m-%d %H.%M.%S}" if visit.start else None
            stem = " ".join(filter(None, (f"{number:02}", visit.camera, when)))
            for seen in recordings:
                file = f"{folder}/{files.claim(stem, '.mp4')}"
                try:
                    source = _write_clip(out / file, findings, seen, progress)
                    rows.append([file, name, number, visit.camera, visit.start, visit.end, *source])
                except Unreadable:
                    (out / file).unlink(missing_ok=True)
                    left_out["unreadable"] += 1
    if not rows:
        cause = "is missing or has changed" if left_out["unreadable"] else "is not from a recording"
        raise ReidError(f"There is no clip to write: what these identities were seen in {cause}.")
    write_csv(out / MANIFEST, [*_HEADER, *_SOURCE], rows)
    counts = {
        "Visits left out for being single pictures": left_out["pictures"],
        "Clips left out because the recording is missing or has changed": left_out["unreadable"],
    }
    return Written(counted(len(rows), "clip"), (_COPIES, *remarks(counts)))


def _by_recording(items: Sequence[Item]) -> Iterator[list[Item]]:
    recordings = defaultdict(list)
    for item in filter(has_footage, items):
        assert item.path
        recordings[item.path if is_video(item.path) else item.path.parent].append(item)
    yield from recordings.values()


def _write_clip(path: Path, findings: Findings, seen: list[Item], progress: Progress) -> list[Cell]:
    """Returns what the manifest says of its source."""
    rows = [findings.catalogue.row(item.key) for item in seen]
    if not all(findings.is_intact(row, progress) for row in rows):
        raise Unreadable(path, "its recording is not the one that was imported")
    path.parent.mkdir(parents=True, exist_ok=True)
    with TrackFootage(seen) as footage, av.open(path, "w", "mp4") as file:
        times = footage.times
        first = footage.place_at(times[footage.entry] - MARGIN)
        places = range(first, footage.place_at(times[footage.exit] + MARGIN) + 1)
        stream = file.add_stream("libx264", options={"crf": "18", "preset": "veryfast"})
        stream.codec_context.time_base = Fraction(1, _TICKS)
        # H.264 wants even sides.
        width, height = (side + side % 2 for side in footage.image(first).size)
        stream.codec_context.width, stream.codec_context.height = width, height
        last = -1
        for place in watched(places, "Writing a clip", len(places), progress):
            image = draw_box(footage.image(place), footage.box(place)).crop((0, 0, width, height))
            frame = av.VideoFrame.from_image(image)
            frame.pts = last = max(round((times[place] - times[first]) * _TICKS), last + 1)
            frame.time_base = Fraction(1, _TICKS)
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    shown = findings.redaction.item(rows[0])
    return [str(shown.path), shown.sha256, *times[[places[0], places[-1]]].round(3).tolist()]
