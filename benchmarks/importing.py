"""Import: two cores against one, an ONNX model against onnxruntime alone, and memory by size.

Each import is the real command in a process of its own, timed from start to exit. Needs Linux or
Windows, to pin a process to cores.
"""

import csv
import os
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path
from subprocess import DEVNULL
from typing import NamedTuple

import click
import numpy as np
import psutil

from reid_desktop import Session
from reid_desktop.importers.dispatch import read_source
from reid_desktop.importers.source import ImportOptions

THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")
MEGABYTE = 1e6


class Run(NamedTuple):
    items: int
    seconds: float
    resident: float
    """Peak bytes over all its processes, mapped files and each copy of a library included."""
    private: float
    """The same without files, which the system can drop."""
    disk: int

    def line(self, name: str) -> str:
        return (
            f"| {name} | {self.items:,} | {self.seconds:.1f} | {self.items / self.seconds:,.0f} "
            f"| {self.resident / MEGABYTE:,.0f} | {self.private / MEGABYTE:,.0f} "
            f"| {self.disk / self.items / 1000:.1f} |"
        )


def run_import(source: Path, cores: int, *options: object) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "timed.reid"
        command = [sys.executable, "-m", "reid_desktop", "import", path, source, *options]
        environment = os.environ | dict.fromkeys(THREAD_LIMITS, str(cores))
        start, peak = time.perf_counter(), np.zeros(2)
        process = psutil.Popen(
            [*map(str, command)], stdout=DEVNULL, stderr=DEVNULL, env=environment
        )
        process.cpu_affinity(psutil.Process().cpu_affinity()[:cores])
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = np.maximum(peak, memory(process))
            time.sleep(0.1)
        seconds = time.perf_counter() - start
        with Session.open(path, read_only=True) as session:
            disk = sum(file.stat().st_size for file in path.rglob("*.h5"))
            return Run(len(session.items()), seconds, *peak, disk)


def memory(process: psutil.Process) -> np.ndarray:
    used = [member.memory_info() for member in (process, *process.children(recursive=True))]
    return np.sum([(one.rss, one.rss - getattr(one, "shared", 0)) for one in used], axis=0)


def manifest_of(images: list[Path], count: int, folder: Path) -> Path:
    """Images are used again, under new keys, once they run out."""
    path = folder / f"{count}.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("key", "path"), *enumerate(islice(cycle(images), count))])
    return path


def onnxruntime_alone(model: Path, cores: int, count: int) -> float:
    """Images a second on ready tensors, at the best of several ways to use the cores."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    def speed(threads: int, batch: int) -> float:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        entry = session.get_inputs()[0]
        sizes = zip(entry.shape, (batch, 3, 256, 128), strict=True)
        shape = [fixed if isinstance(fixed, int) else ours for fixed, ours in sizes]
        feed = {entry.name: np.random.default_rng(0).standard_normal(shape, np.float32)}
        session.run(None, feed)
        start, runs = time.perf_counter(), max(cores, count // shape[0])
        with ThreadPoolExecutor(cores // threads) as callers:
            list(callers.map(lambda _: session.run(None, feed), range(runs)))
        return runs * shape[0] / (time.perf_counter() - start)

    return max(speed(threads, batch) for threads in (1, cores) for batch in (1, 4, 32))


@click.command(help=__doc__)
@click.argument("images", type=click.Path(exists=True, path_type=Path))
@click.option("--model", type=click.Path(exists=True, path_type=Path), help="An ONNX file.")
@click.option("--preset", default="torchreid", show_default=True)
@click.option("--model-images", default=10_000, show_default=True)
@click.option("--sizes", type=int, nargs=2, default=(10_000, 100_000), show_default=True)
def main(
    images: Path, model: Path | None, preset: str, model_images: int, sizes: tuple[int, int]
) -> None:
    paths = [item.path for item in read_source(images, ImportOptions()).items]
    click.echo("| Import | Items | Seconds | A second | Peak MB | Private MB | KB an item |")
    click.echo("|---|--:|--:|--:|--:|--:|--:|")

    def report(name: str, source: Path, cores: int, *options: object) -> Run:
        run = run_import(source, cores, *options)
        click.echo(run.line(name))
        return run

    one, two = report("One core", images, 1), report("Two cores", images, 2)
    ratios = [f"Two cores are {one.seconds / two.seconds:.2f} times as fast as one."]
    with tempfile.TemporaryDirectory() as folder:
        small, large = (report("Manifest", manifest_of(paths, n, Path(folder)), 2) for n in sizes)
        ratios.append(
            f"{large.items / small.items:.0f} times the images take "
            f"{large.private / small.private:.2f} times the private memory."
        )
        if model:
            manifest = manifest_of(paths, model_images, Path(folder))
            deep = report(model.name, manifest, 2, "--model", model, "--preset", preset)
            alone = onnxruntime_alone(model, 2, model_images // 10)
            share = deep.items / deep.seconds / alone
            ratios.append(
                f"With the model: {share:.0%} of onnxruntime alone ({alone:,.0f} a second)."
            )
    click.echo("\n" + "\n".join(f"- {ratio}" for ratio in ratios))


if __name__ == "__main__":
    main()
