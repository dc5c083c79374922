"""Time and peak memory of every feature, through the API, the commands and the window.

Each route runs in a process of its own, on a fresh copy of one synthetic session. The window
needs a display, such as that of xvfb-run.
"""

import multiprocessing
import shutil
import statistics
import tempfile
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name

import click
import psutil
from material import prepare
from tabulate import tabulate

ROUTES = {"API": "routes:api", "command": "routes:commands", "window": "window_route:window"}
Figures = dict[str, tuple[float, int]]
"""Seconds and peak bytes, by feature."""


def follow(route: str, source: Path, items: int, timings: multiprocessing.Queue) -> None:
    with tempfile.TemporaryDirectory(dir=source.parent) as work:
        shutil.copytree(source / "case.reid", Path(work, "case.reid"))
        for name, action in resolve_name(ROUTES[route])(source, Path(work), items):
            start = time.perf_counter()
            action()
            timings.put((name, time.perf_counter() - start))


def measure(route: str, source: Path, items: int) -> Figures:
    timings, seconds, peaks, peak = multiprocessing.Queue(), defaultdict(list), defaultdict(int), 0
    runner = multiprocessing.Process(target=follow, args=(route, source, items, timings))
    runner.start()
    while runner.is_alive() or not timings.empty():
        time.sleep(0.05)
        peak = max(peak, now := private_bytes(runner.pid, with_parent=route != "command"))
        while not timings.empty():
            name, taken = timings.get()
            seconds[name].append(taken)
            peaks[name], peak = max(peaks[name], peak), now
    if runner.exitcode:
        raise click.ClickException(f"The {route} route failed at {items:,} items.")
    return {name: (statistics.median(seconds[name]), peaks[name]) for name in seconds if name}


def private_bytes(pid: int, with_parent: bool) -> int:
    """Of a process and its children, less mapped files, which the system can take back."""
    total = 0
    with suppress(psutil.Error):
        parent = psutil.Process(pid)
        for process in [parent] * with_parent + parent.children(recursive=True):
            memory = process.memory_info()
            total += memory.rss - getattr(memory, "shared", 0)
    return total


def row(name: str, by_route: dict[str, list[Figures]]) -> list[str]:
    columns = [[size[name] for size in sizes if name in size] for sizes in by_route.values()]
    times = [" / ".join(f"{float(f'{s:.2g}'):g}" for s, _ in column) for column in columns]
    peak = max(size for column in columns for _, size in column)
    return [name, *times, f"{peak / 1e6:,.0f}"]


@click.command(help=__doc__)
@click.option("--items", "sizes", multiple=True, type=int, default=[1000, 30_000, 300_000])
@click.option("--route", "routes", multiple=True, type=click.Choice(ROUTES), default=list(ROUTES))
def main(sizes: list[int], routes: list[str]) -> None:
    by_route: dict[str, list[Figures]] = defaultdict(list)
    for items in sizes:
        with tempfile.TemporaryDirectory(dir=".") as folder:
            source = Path(folder, "source").absolute()
            source.mkdir()
            prepare(source, items)
            for route in routes:
                by_route[route].append(measure(route, source, items))
    print("Seconds at", " / ".join(f"{items:,}" for items in sizes), "items\n")
    rows = [row(name, by_route) for name in by_route[routes[0]][0]]
    print(tabulate(rows, ["Feature", *routes, "Peak MB"], "github", disable_numparse=True))


if __name__ == "__main__":
    multiprocessing.set_start_method("spawn")
    main()
