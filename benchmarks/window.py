"""The real window: from a key press to the repainted grid, and from launch to first paint."""

import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import click
import numpy as np
from PySide6.QtCore import QEvent, QEventLoop, QObject, QSettings, QTimer
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from reid_desktop.gui import theme
from reid_desktop.gui.widgets.actions import REACTION_SECONDS
from reid_desktop.gui.window.main_window import MainWindow

LAUNCH = """
import os
from reid_desktop.cli import main
from reid_desktop.gui.window.main_window import MainWindow
MainWindow.paintEvent = lambda *_: os._exit(0)
main([])
"""
ROUND = {"X": "Strong negative", "N": "None of these", "M": "Match", "Ctrl+Z": "Undo",
         "Ctrl+Y": "Redo", "Return": "Next probe"}  # fmt: skip


class Stopwatch(QObject):
    """Stops once the grid has painted a new ranking, with every thumbnail in view decoded."""

    def __init__(self, window: MainWindow) -> None:
        super().__init__()
        self._window, self._review, self._loop = window, window.review, QEventLoop()
        self._before = None
        self._review.grid.viewport().installEventFilter(self)

    def time(self, key: str) -> float:
        self._before, self._complete = self._review.page, False
        start = time.perf_counter()
        QTest.keySequence(self._window.windowHandle(), QKeySequence(key))
        if not self._complete:
            self._loop.exec()
        return time.perf_counter() - start

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:  # noqa: N802
        if event.type() == QEvent.Type.Paint and self._review.page is not self._before:
            grid, thumbnails = self._review.grid, self._window.bridge.thumbnails
            view = grid.viewport().rect()
            shown = (t for n, t in enumerate(grid.tiles) if view.intersects(grid.tile_rect(n)))
            if all(thumbnails.get(tile.key) is not None for tile in shown):
                self._complete = True
                self._loop.quit()  # It returns after this paint has reached the screen.
        return False


def pause(seconds: float) -> None:
    loop = QEventLoop()
    QTimer.singleShot(round(1000 * seconds), loop.quit)
    loop.exec()


def review(session: Path, probes: int) -> dict[str, list[float]]:
    """A simulated operator, who takes the best true match in the grid, or else the first tile."""
    window = MainWindow()
    window.resize(1366, 700)
    window.show()
    window.activateWindow()
    window.manager.open(session)
    while not (window.review and window.review.has_page and window.manager.idle):
        pause(0.1)
    window.activateWindow()
    panel, item, stopwatch = window.review, window.bridge.item, Stopwatch(window)
    seconds = defaultdict(list)
    for _ in range(probes):
        for key, name in ROUND.items():
            if key in "XM":
                truth, tiles = item(panel.page.probe).truth, panel.grid.tiles
                fitting = [t for t in tiles if (item(t.key).truth == truth) == (key == "M")]
                panel.grid.select([(fitting or tiles)[0].key])
            pause(REACTION_SECONDS + 0.05)
            seconds[name].append(stopwatch.time(key))
    window.close()
    return seconds


def launch() -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", LAUNCH], check=True)
    return time.perf_counter() - start


@click.command()
@click.argument("session", type=click.Path(exists=True, path_type=Path))
@click.option("--probes", default=50, show_default=True, help="Six key presses each.")
def main(session: Path, probes: int) -> None:
    """Review a copy of SESSION. Needs a display, such as that of xvfb-run."""
    launches = [launch() for _ in range(5)]
    app = QApplication([])
    with tempfile.TemporaryDirectory(dir=session.parent) as folder:
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, folder)
        theme.install(app)
        seconds = review(shutil.copytree(session, Path(folder) / session.name), probes)
    seconds["All keys"] = np.concatenate(list(seconds.values()))
    click.echo("| Key to repainted grid | Presses | Median, ms | 99th percentile, ms |")
    click.echo("|---|---|---|---|")
    for name, times in seconds.items():
        median, worst = 1000 * np.percentile(times, [50, 99])
        click.echo(f"| {name} | {len(times)} | {median:.1f} | {worst:.1f} |")
    click.echo(f"\nLaunch to first paint, median of {len(launches)}: {np.median(launches):.2f} s")


if __name__ == "__main__":
    main()
