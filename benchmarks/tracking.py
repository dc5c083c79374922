"""Tracking: a real import beside ByteTrack on the same detections, with HOTA from TrackEval.

Needs `pip install trackeval trackers`. Each VIDEO has its truth beside it, as MOT text in STEM.txt.
"""

import tempfile
from collections import Counter, defaultdict
from itertools import product
from pathlib import Path

import click
import numpy as np
import supervision
from scipy.optimize import linear_sum_assignment
from trackers import ByteTrackTracker
from trackeval.metrics import HOTA

from reid_desktop import Session
from reid_desktop.domain.boxes import overlaps
from reid_desktop.domain.tracks import boxes_of
from reid_desktop.features.scanning import Segment, sampling_interval, scan
from reid_desktop.features.timeline import read_timeline
from reid_desktop.importers.source import ImportOptions
from reid_desktop.workflow.importing.recipes import choose_detector

MIXED_BELOW = 0.9
# Everywhere a row is: left, top, right, bottom, frame, id.


def read_truth(path):
    rows = np.loadtxt(path, delimiter=",")
    if rows.shape[1] == 9:  # MOT16 and later also list vehicles, reflections and so on.
        rows = rows[(rows[:, 6] == 1) & (rows[:, 7] == 1)]
    return np.column_stack([rows[:, 2:4] - 1, rows[:, 2:4] + rows[:, 4:6] - 1, rows[:, :2]])


def imported(video, detector):
    """Every box of every track, and the boxes of the crops alone."""
    with tempfile.TemporaryDirectory() as folder, Session.create(Path(folder, "a.reid")) as session:
        session.add(video, detector=detector)
        items = list(session.items())

    def row(item, frame, x, y, width, height):
        return x, y, x + width, y + height, frame, int(item.track)

    boxes = [row(item, *box) for item in items for box in boxes_of(item)]
    crops = [row(item, item.frame, *item.box) for item in items]
    return np.array(boxes, float), np.array(crops, float)


def bytetrack(samples, rate, start, sure, buffer):
    """Its tracks of more than one box, interpolated as the import's are."""
    tracker = ByteTrackTracker(buffer, rate, start, 1, high_conf_det_threshold=sure)
    tracks = defaultdict(list)
    for place, found in samples.items():
        boxes = np.reshape([seen.box for seen in found], (-1, 5))
        tracked = tracker.update(supervision.Detections(boxes[:, :4], confidence=boxes[:, 4]))
        for box, track in zip(tracked.xyxy, tracked.tracker_id, strict=True):
            tracks[track].append([*box, place + 1])
    rows = [np.empty((0, 6))]
    for track, boxes in tracks.items():
        if track >= 0 and len(boxes) > 1:
            *edges, seen = np.transpose(boxes)
            frames = np.arange(seen[0], seen[-1] + 1)
            filled = [np.interp(frames, seen, edge) for edge in edges]
            rows.append(np.column_stack([*filled, frames, np.full(len(frames), track)]))
    return np.concatenate(rows)


def by_frame(truth, rows):
    for frame in range(1, int(truth[:, 4].max()) + 1):
        people, boxes = truth[truth[:, 4] == frame], rows[rows[:, 4] == frame]
        yield people[:, 5], boxes[:, 5], overlaps(people[:, None], boxes)


def hota(truth, rows):
    people, tracks = np.unique(truth[:, 5]), np.unique(rows[:, 5])
    who, which, alike = zip(*by_frame(truth, rows), strict=True)
    data = {
        "num_timesteps": len(alike),
        "num_gt_ids": len(people),
        "num_tracker_ids": len(tracks),
        "num_gt_dets": len(truth),
        "num_tracker_dets": len(rows),
        "gt_ids": [people.searchsorted(ids) for ids in who],
        "tracker_ids": [tracks.searchsorted(ids) for ids in which],
        "similarity_scores": alike,
    }
    return 100 * HOTA().eval_sequence(data)["HOTA"].mean()


def people_on(truth, rows):
    """For each track, how often it is on each person: matched one to one, from an IoU of 0.5."""
    counts = defaultdict(Counter)
    for people, tracks, alike in by_frame(truth, rows):
        for person, track in zip(*linear_sum_assignment(-alike * (alike >= 0.5)), strict=True):
            if alike[person, track] >= 0.5:
                counts[tracks[track]][people[person]] += 1
    return list(counts.values())


def purity(tracks):
    return sum(max(on.values()) for on in tracks) / sum(on.total() for on in tracks)


def line(name, truth, rows):
    tracks = people_on(truth, rows)
    found = {on.most_common(1)[0][0] for on in tracks}
    mixed = sum(purity([on]) < MIXED_BELOW for on in tracks)
    return (
        f"| {name} | {hota(truth, rows):.1f} | {len(found)} of {len(set(truth[:, 5]))} "
        f"| {purity(tracks):.1%} | {len(tracks) / len(found):.2f} | {mixed} of {len(tracks)} "
        f"| {len(set(rows[:, 5])) - len(tracks)} |"
    )


@click.command(help=__doc__)
@click.argument("videos", type=Path, nargs=-1, required=True)
@click.option("--detector", default="yolox")
def main(videos, detector):
    print("| | HOTA | People tracked | Purity | Tracks a person | Mixed | False | Crops' purity |")
    for video in videos:
        truth, (boxes, crops) = read_truth(video.with_suffix(".txt")), imported(video, detector)
        print(line(video.stem, truth, boxes), f"{purity(people_on(truth, crops)):.1%} |")
        interval = sampling_interval(read_timeline(video).rate)
        model = choose_detector(ImportOptions(detector=detector), "people")
        samples = scan(Segment(video, (0, np.inf), interval, model)).samples
        settings = product((0.5, 0.7), (0.4, 0.6), (30, 60))
        tried = [bytetrack(samples, 1 / interval, *setting) for setting in settings]
        print(line("ByteTrack", truth, max(tried, key=lambda rows: hota(truth, rows))), "|")


if __name__ == "__main__":
    main()
