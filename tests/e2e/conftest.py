"""Fixtures that drive the real widgets, on a real session, through the real worker thread."""

import os
import shutil

import pytest
from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QApplication, QMessageBox

from reid_desktop import Session
from reid_desktop.gui import theme
from reid_desktop.gui.bridge import Bridge
from reid_desktop.workflow.demo.create import create_demo

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


@pytest.fixture(scope="session", autouse=True)
def _themed(qapp):
    theme.install(qapp)


@pytest.fixture(autouse=True)
def _own_settings(tmp_path):
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path))


@pytest.fixture(scope="session")
def _demo(tmp_path_factory):
    return create_demo(tmp_path_factory.mktemp("demo"), people=30)


@pytest.fixture
def demo_path(_demo, tmp_path):
    """A fresh session of 30 synthetic people on five cameras, with nine probes and truth."""
    return shutil.copytree(_demo, tmp_path / "Demo.reid")


@pytest.fixture
def make_bridge(qtbot):
    """Hands an open session to a bridge. A failure that nothing handled fails the test."""
    bridges, failures = [], []

    def make(session):
        bridges.append(Bridge(session))
        bridges[-1].failed.connect(failures.append)
        return bridges[-1]

    yield make
    for bridge in bridges:
        bridge.close()
    assert not failures


@pytest.fixture
def bridge(make_bridge, demo_path):
    return make_bridge(Session.open(demo_path))


@pytest.fixture
def settle(qtbot):
    """Waits until a bridge has answered everything, jobs and thumbnails included."""

    def wait(bridge):
        QApplication.processEvents()
        qtbot.waitUntil(lambda: bridge.idle, timeout=60_000)

    return wait


@pytest.fixture
def ask(settle):
    """`ask(bridge, lambda session: ...)` runs on the worker as a write, and returns the result."""

    def run(bridge, question):
        answers = []
        bridge.call(question, answers.append)
        settle(bridge)
        return answers[0]

    return run


@pytest.fixture
def dialog(qtbot):
    """Waits for a dialog of this class to be on show, and returns it."""

    def find(kind=QMessageBox):
        def shown():
            return [
                w for w in QApplication.topLevelWidgets() if isinstance(w, kind) and w.isVisible()
            ]

        qtbot.waitUntil(lambda: bool(shown()), timeout=60_000)
        return shown()[0]

    return find
