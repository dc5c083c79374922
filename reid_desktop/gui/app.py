"""Starts the application. Nothing heavy is imported before the window is on screen."""

import logging
import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path

from PySide6.QtCore import QTimer, qInstallMessageHandler
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from reid_desktop.domain.errors import ReidError
from reid_desktop.gui import theme
from reid_desktop.gui.widgets.messages import log, log_file, show_error
from reid_desktop.gui.window.main_window import MainWindow
from reid_desktop.resources import resource

DISPLAYS = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
LOG_BYTES = 2**20


def run(path: Path | None) -> int:
    """Open the window on a session, or on the first screen."""
    return _run(lambda window: window.open(path) if path else None)


def run_demo(folder: Path | None, video: bool) -> int:
    return _run(lambda window: window.manager.open_demo(folder, video))


def _run(begin: Callable[[MainWindow], object]) -> int:
    if sys.platform == "linux" and not any(map(os.environ.get, DISPLAYS)):  # Qt would abort.
        raise ReidError("The window needs a display; 'reid-desktop --help' lists what does not.")
    app = QApplication(sys.argv[:1])
    app.setApplicationName("ReID Desktop")
    app.setDesktopFileName("reid-desktop")
    app.setWindowIcon(QIcon(str(resource("icon.svg"))))
    _start_log()  # Only now: if Qt cannot start, its own words are all that there is to go by.
    theme.install(app)
    window = MainWindow()
    sys.excepthook = lambda _, error, __: show_error(window, error)
    # Python would not see Ctrl+C inside Qt's loop. Every verdict is on disk already.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    window.show()
    QTimer.singleShot(0, lambda: begin(window))
    return app.exec()


def _start_log() -> None:
    """What libraries warn of, and what fails on other threads, goes to the log alone."""
    root = logging.getLogger()
    root.addHandler(logging.NullHandler())  # Or, without a log file, it would go to the terminal.
    logging.captureWarnings(True)
    qInstallMessageHandler(lambda _, __, text: log.warning("Qt: %s", text))
    threading.excepthook = lambda failure: log.error("In a thread", exc_info=failure.exc_value)
    sys.unraisablehook = lambda failure: log.error("Ignored", exc_info=failure.exc_value)
    with suppress(OSError):  # A read-only home must not keep the window from opening.
        log_file().parent.mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(log_file(), "a", LOG_BYTES, 1, "utf-8")
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
        root.addHandler(handler)
