"""Raw video: the whole import on one core and on two, beside the detector alone on every frame.

The import is the real command, timed from start to exit. The detector alone only decodes and
detects, in two processes that take half of the video each. Needs Linux or Windows.
"""

import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path

import click
import cv2
import psutil
from importing import MEGABYTE, run_import

from reid_desktop.features.timeline import read_timeline
from reid_desktop.features.video import Video
from reid_desktop.importers.source import ImportOptions
from reid_desktop.workflow.importing.recipes import choose_detector


def detect_everything(path, name, most, start, stop):
    """Seconds a frame."""
    cv2.setNumThreads(1)
    detector = choose_detector(ImportOptions(detector=name), "people")
    with Video(path) as video:
        frames = islice(video.frames(start, stop), most)
        began = time.perf_counter()
        count = sum(detector.detect(frame.pixels()) is not None for frame in frames)
    return (time.perf_counter() - began) / count


@click.command(help=__doc__)
@click.argument("videos", type=Path, nargs=-1, required=True)
@click.option("--detector", default="yolox")
@click.option("--frames", default=300, help="That each process of the detector alone is timed on.")
def main(videos, detector, frames):
    psutil.Process().cpu_affinity(psutil.Process().cpu_affinity()[:2])
    print("| | Seconds | × real time | On one core | Two to one | × every frame | Private MB |")
    for path in videos:
        timeline = read_timeline(path)
        whole = timeline.duration
        two, one = (run_import(path, cores, "--detector", detector) for cores in (2, 1))
        with ProcessPoolExecutor(2) as pool:
            work = partial(detect_everything, path, detector, frames)
            each = sum(pool.map(work, (0, whole / 2), (whole / 2, whole))) / 2
        alone = each * len(timeline.times) / 2
        print(
            f"| {path.name} | {whole:,.0f} | {whole / two.seconds:.1f} | {whole / one.seconds:.1f} "
            f"| {one.seconds / two.seconds:.2f} | {alone / two.seconds:.1f} "
            f"| {two.private / MEGABYTE:,.0f} |"
        )


if __name__ == "__main__":
    main()
