"""The features as the window reaches them, each timed until the window has nothing left to do."""

import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from material import ERASED, EXPORTS, REPORTED, key, reviewed
from PySide6.QtCore import QEventLoop, QSettings
from PySide6.QtWidgets import QAbstractButton, QApplication, QMessageBox
from routes import Route

from reid_desktop.gui import theme
from reid_desktop.gui.hashing.index_view import IndexView
from reid_desktop.gui.importing.dialog import run_import
from reid_desktop.gui.results.export import ExportDialog
from reid_desktop.gui.results.teamwork import merge_from
from reid_desktop.gui.window.main_window import MainWindow

LAUNCH = """
import os
from reid_desktop.cli import main
from reid_desktop.gui.window.main_window import MainWindow
MainWindow.paintEvent = lambda *_: os._exit(0)
main([])
"""


def window(source: Path, work: Path, items: int) -> Route:
    yield "start-up", partial(subprocess.run, [sys.executable, "-c", LAUNCH], check=True)
    theme.install(QApplication([]))
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(work))
    main = MainWindow()
    main.show()
    failures: list[BaseException] = []
    main.manager.failed.connect(failures.append)

    def settled(action: Callable[[], object]) -> None:
        action()
        while QApplication.processEvents() or not main.manager.idle:
            QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
        if failures:
            raise failures[0]

    for name, action in _features(main, source, work, items):
        yield name, partial(settled, action)
    main.manager.close()


def _features(main: MainWindow, source: Path, work: Path, items: int) -> Route:
    yield None, partial(main.manager.create, work / "new.reid")
    options = {"features": source / "features.npy"}
    yield "import", partial(run_import, main, source / "crops.csv", options, False, main.bridge)
    yield "open", partial(main.manager.open, work / "case.reid")
    reviewer = main.review.reviewer
    for person in reviewed(items, 2):
        yield "next probe", partial(reviewer.go_to, key(person, 0))
        yield "click", partial(reviewer.judge, key(person, 0), [key(person, 1)], "match", None)
        yield "undo", main.commands["undo"].trigger
        yield None, main.commands["redo"].trigger
    verdicts = []
    yield None, partial(main.bridge.read, lambda session: session.verdicts(), verdicts.extend)
    yield "retract", partial(reviewer.retract, verdicts[1])
    yield "identities", main.commands["Identities"].trigger
    yield "what is left", main.commands["Groups"].trigger
    yield None, main.commands["Review"].trigger
    yield "correct", partial(main.bridge.call, lambda s: s.correct(key(0, 0), camera="1"))
    yield None, main.commands["Ensemble"].trigger
    yield "train", partial(_press, main, "Train")
    yield None, main.commands["Review"].trigger
    for format, suffix in EXPORTS.items():
        dialog = ExportDialog(main.bridge, main, format, REPORTED if format == "report" else ())
        dialog.target.setText(str(work / (format + suffix)))
        yield None, dialog.open
        yield f"export {format}", dialog.start.click
        assert not dialog.problem.text(), dialog.problem.text()
        dialog.close()
    yield "merge", partial(merge_from, main.bridge, main, source / "colleague.reid")
    yield None, main.findChild(QMessageBox).close
    yield "erase", partial(main.bridge.pause_for, "", lambda session, _: session.erase(ERASED))
    yield None, main.commands["Hashing"].trigger
    yield "index", main.findChild(IndexView).build.click


def _press(main: MainWindow, text: str) -> None:
    buttons = main.findChildren(QAbstractButton)
    next(button for button in buttons if button.text().startswith(text)).click()
