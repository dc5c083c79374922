"""Fixtures that drive the real widgets, on a real session, through the real worker thread."""

import shutil

import pytest
from PySide6.QtCore import QSettings, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMessageBox

from reid_desktop import Session
from reid_desktop.demo.create import create_demo
from reid_desktop.gui import theme
from reid_desktop.gui.review import ranking
from reid_desktop.gui.session.bridge import Bridge
from reid_desktop.gui.widgets import actions
from reid_desktop.gui.window.main_window import MainWindow
from reid_desktop.workflow import locations


@pytest.fixture(scope="session", autouse=True)
def _themed(qapp):
    theme.install(qapp)


@pytest.fixture(autouse=True)
def _own_settings(tmp_path, monkeypatch):
    (tmp_path / "Documents").mkdir()
    monkeypatch.setattr(locations, "user_documents_path", lambda: tmp_path / "Documents")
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


class User:
    """Works the main window by key and mouse, with a second's thought before each move."""

    def __init__(self, window, settle):
        self.window, self._settle, self.clock = window, settle, 0

    def wait(self):
        self._settle(self.window.manager)
        self.window.activateWindow()
        QApplication.processEvents()

    def open(self, path):
        self.window.open(path)
        self.wait()
        return self.window.review

    def press(self, *keys, pause=1):
        for key in keys:
            self.clock += pause
            QTest.keySequence(self.window.windowHandle(), QKeySequence(key))
            self.wait()

    def click(self, grid, place, button=Qt.LeftButton, modifier=Qt.NoModifier):
        self.clock += 1
        point = grid.viewport().mapTo(self.window, grid.tile_rect(place).center())
        QTest.mouseClick(self.window.windowHandle(), button, modifier, point)

    def choose(self, menu, text):
        self.clock += 1
        if not menu.isVisible():
            menu.popup(self.window.pos())
        action = next(one for one in menu.actions() if one.iconText().rstrip("…") == text)
        QTest.mouseClick(
            menu.windowHandle(), Qt.LeftButton, pos=menu.actionGeometry(action).center()
        )
        self.wait()

    def saved_verdicts(self):
        """As another program finds them on disk."""
        with Session.open(self.window.bridge.path, read_only=True) as session:
            return [(verdict.probe, verdict.item, verdict.kind) for verdict in session.verdicts()]


@pytest.fixture
def user(qtbot, settle, monkeypatch):
    """At the first screen of a main window on a 1366 x 768 laptop."""
    user = User(MainWindow(), settle)
    for module in (actions, ranking):
        monkeypatch.setattr(module, "monotonic", lambda: user.clock)
    user.window.resize(1366, 700)
    user.window.show()
    user.wait()
    yield user
    user.window.manager.close()
    user.window.close()
    user.window.deleteLater()


@pytest.fixture
def review(user, demo_path):
    """The Review tab of the user's window, on the demo."""
    return user.open(demo_path)
