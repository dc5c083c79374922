"""MOTChallenge boxes, a file for each recording, with the tracker's ids where they can stay."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, count
from pathlib import Path

import numpy as np

from reid_desktop.domain.arrays import Ints
from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.progress import Progress, watched
from reid_desktop.domain.tracks import track_boxes
from reid_desktop.domain.wording import counted
from reid_desktop.exporters.file_names import FileNames
from reid_desktop.exporters.findings import Findings, Sighting, Written, remarks
from reid_desktop.exporters.tables import write_manifest

Recording = tuple[str | None, str | None]
"""Camera and sequence."""

_JUNK, _MAX_DIGITS = -1, 10
_UNLINKED = "No identity is in two recordings, so each file keeps its own ids."
_LINE = "%d,%d,%d,%d,%d,%d,1,-1,-1,-1"


def write_mot(out: Path, findings: Findings, progress: Progress) -> Written:
    everything = watched(findings.sightings(), "Reading boxes", len(findings), progress)
    sightings = [s for s in everything if s.item.box and s.item.frame is not None]
    if not sightings:
        raise ReidError("The MOT format needs items with a frame number and a box; none has both.")
    recordings: defaultdict[Recording, list[Sighting]] = defaultdict(list)
    for sighting in sightings:
        recordings[_recording(sighting)].append(sighting)
    homes = {(s.identity, _recording(s)) for s in sightings if s.identity}
    is_global = len(homes) > len({identity for identity, _ in homes})
    ids: dict[int, int] = {}
    for sharing in [sightings] if is_global else recordings.values():
        ids |= _ids(findings, sharing)
    cuts = findings.ledger.cuts()
    files, boxes, doubles = _file_names(list(recordings)), 0, 0
    out.mkdir()
    for recording, seen in watched(recordings.items(), "Writing boxes", len(files), progress):
        lines = np.concatenate(list(_lines(findings, seen, ids, cuts)))
        lines = lines[lines[:, 1] != _JUNK]
        firsts = np.unique(lines[:, :2], axis=0, return_index=True)[1]
        np.savetxt(out / files[recording], lines[firsts], _LINE)
        boxes, doubles = boxes + len(firsts), doubles + len(lines) - len(firsts)
    rows = (((files[_recording(s)], ids[s.row]), s) for s in sightings if ids[s.row] != _JUNK)
    write_manifest(out, findings, ["file", "id"], rows)
    left_out = {
        "Items left out for want of a frame number or a box": len(findings) - len(sightings),
        "Boxes left out because their identity already has one in that frame": doubles,
    }
    summary = f"{counted(boxes, 'box', 'boxes')} of {counted(len(files), 'recording')}"
    notes = () if is_global or len(files) == 1 else (_UNLINKED,)
    return Written(summary, remarks(left_out) + notes)


def _recording(sighting: Sighting) -> Recording:
    return sighting.item.camera, sighting.item.sequence


def _ids(findings: Findings, sightings: Sequence[Sighting]) -> dict[int, int]:
    """By row, a number for each identity, and for each item that is in none.

    A track that nobody changed has the first claim to its id, then one that was joined or cut.
    """
    owners: defaultdict[str | int, list[Sighting]] = defaultdict(list)
    for sighting in sorted(sightings, key=lambda sighting: sighting.item.frame or 0):
        owners[sighting.identity or sighting.row].append(sighting)
    tracks = findings.catalogue.tracks.codes
    sizes = np.bincount(tracks + 1)

    def is_changed(seen: list[Sighting]) -> bool:
        own = {int(tracks[sighting.row]) for sighting in seen}
        return len(own) > 1 or len(seen) != sizes[own.pop() + 1]

    fresh = count(max(_tracker_ids(sightings), default=0) + 1)
    ids: dict[int, int] = {}
    taken = set()
    for seen in sorted(owners.values(), key=is_changed):
        number = next(chain((id_ for id_ in _tracker_ids(seen) if id_ not in taken), fresh))
        taken.add(number)
        ids |= {s.row: _JUNK if s.outcome == "junk" else number for s in seen}
    return ids


def _tracker_ids(sightings: Sequence[Sighting]) -> Iterator[int]:
    tracks = (sighting.item.track or "" for sighting in sightings)
    return (int(track) for track in tracks if track.isdecimal() and len(track) < _MAX_DIGITS)


def _file_names(recordings: Sequence[Recording]) -> dict[Recording, str]:
    """Evaluation tools pair files with their ground truth by name, which is the camera's."""
    names, per_camera = FileNames(), Counter(camera for camera, _ in recordings)
    files = {}
    for camera, sequence in recordings:
        parts = camera, sequence if not camera or per_camera[camera] > 1 else None
        files[camera, sequence] = names.claim("-".join(filter(None, parts)) or "boxes", ".txt")
    return files


def _lines(
    findings: Findings,
    sightings: Sequence[Sighting],
    ids: Mapping[int, int],
    cuts: Mapping[int, list[int]],
) -> Iterator[Ints]:
    """For each imported track, (m, 6): frame, id, and the box with its corner counted from 1."""
    tracks = defaultdict(list)
    for sighting in sorted(sightings, key=lambda sighting: sighting.item.frame or 0):
        tracks[int(findings.catalogue.tracks.codes[sighting.row])].append(sighting)
    for track, seen in tracks.items():
        boxes, owners = track_boxes([sighting.item for sighting in seen], cuts.get(track, ()))
        boxes = boxes + np.array([0, 1, 1, 0, 0])
        yield np.insert(boxes, 1, np.take([ids[s.row] for s in seen], owners), axis=1)
