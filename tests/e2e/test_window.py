"""The window around the tabs: opening, dropping, failing and carrying on."""

import logging
import os
import shutil
import subprocess
import sys
from datetime import timedelta

import pytest
from PIL import Image
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent, QImage
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QApplication,
    QFileDialog,
    QLabel,
    QLineEdit,
)

from reid_desktop import ReidError, Session
from reid_desktop.demo import create
from reid_desktop.gui.review.reviewer import FIRST_PAGE
from reid_desktop.gui.widgets.basic import Dialog
from reid_desktop.gui.window.clocks import ClocksDialog
from reid_desktop.gui.window.menus import ShortcutsDialog


def drop(user, path):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path)])
    user.window.dropEvent(QDropEvent(QPointF(), Qt.CopyAction, data, Qt.LeftButton, Qt.NoModifier))
    user.wait()


@pytest.fixture
def boxed(session, tmp_path):
    """A session of two 20 x 40 boxes, each cut from a 200 x 100 photo."""
    photos = tmp_path / "photos"
    photos.mkdir()
    for colour in ("red", "blue"):
        Image.new("RGB", (200, 100), colour).save(photos / f"{colour}.png")
        session.add(photos / f"{colour}.png", box=(10, 10, 20, 40))
    session.close()
    return session.path


def test_the_first_screen_opens_the_demo_from_the_keyboard(user, demo_path, monkeypatch):
    monkeypatch.setattr(create, "demo_folder", lambda: demo_path.parent)
    user.press("Return")
    assert user.window.windowTitle() == "Demo – ReID Desktop"
    assert user.window.review.grid.hasFocus()


def test_a_recent_session_carries_on_where_it_was(user, review):
    user.press("M", "Return", "X")
    probe, shown = review.page.probe, [tile.key for tile in review.grid.tiles[:FIRST_PAGE]]
    user.press("Ctrl+W")
    assert user.window.review is None
    user.press("Return")
    assert user.window.review.page.probe == probe
    assert [tile.key for tile in user.window.review.grid.tiles[:FIRST_PAGE]] == shown


def test_a_dropped_session_opens(user, demo_path):
    drop(user, demo_path)
    assert user.window.bridge.path == demo_path


def test_a_dropped_folder_is_imported_and_a_pasted_picture_becomes_the_probe(
    user, tmp_path, dialog, qtbot
):
    (tmp_path / "crops").mkdir()
    for colour in ("red", "green", "blue"):
        Image.new("RGB", (20, 40), colour).save(tmp_path / f"crops/{colour}.png")
    drop(user, tmp_path / "crops")
    dialog(Dialog).accept()
    qtbot.waitUntil(
        lambda: bool(user.window.review and user.window.review.has_page), timeout=60_000
    )
    user.wait()
    picture = QImage(30, 60, QImage.Format_RGB32)
    picture.fill("#0505f0")
    QApplication.clipboard().setImage(picture)
    user.press("Ctrl+V")
    dialog(Dialog).accept()
    user.wait()
    QApplication.clipboard().clear()
    assert user.window.review.page.total == 3
    assert user.window.review.grid.tiles[0].key.endswith("blue.png")


def test_a_session_in_use_is_refused_and_the_open_one_stays(user, review, people, dialog):
    user.open(people.path)
    assert "already open in another window" in dialog().text()
    assert user.window.review is review


def test_a_verdict_that_cannot_be_saved_is_told_and_its_tile_returns(
    user, review, dialog, monkeypatch
):
    def refuse(*_):
        raise ReidError("The disk is full.")

    monkeypatch.setattr("reid_desktop.storage.journal.Journal.append", refuse)
    before = review.grid.tiles[:FIRST_PAGE]
    user.press("M")
    assert dialog().text() == "The disk is full."
    assert review.grid.tiles[:FIRST_PAGE] == before


def test_an_unexpected_error_is_told_and_logged_and_loses_nothing(user, review, dialog, caplog):
    user.press("M")
    user.window.bridge.call(lambda _: 1 / 0)
    box = dialog()
    assert "Something unexpected went wrong" in box.text()
    assert [(r.levelno, r.exc_info[0]) for r in caplog.records] == [
        (logging.ERROR, ZeroDivisionError)
    ]
    box.accept()
    user.wait()
    user.press("X")
    assert [kind for *_, kind in user.saved_verdicts()] == ["match", "strong-negative"]


def test_closing_asks_before_it_stops_a_job(user, review, dialog):
    def endless(progress):
        while True:
            progress("Working", 0, 0)

    path = user.window.bridge.path
    user.window.bridge.background("Training", endless, print)
    assert not user.window.close()
    next(button for button in dialog().buttons() if button.text() == "Stop it").click()
    assert not user.window.isVisible()
    Session.open(path).close()


def test_verdict_keys_do_nothing_on_another_tab(user, review):
    user.press("Ctrl+6", "M", "X")
    assert user.saved_verdicts() == []
    user.press("Ctrl+1", "Right")
    assert review.grid.currentIndex().row() == 1


def test_review_goes_on_after_its_probe_is_erased(user, review, ask):
    user.press("M", "Return", "Shift+Return", "Ctrl+2")
    erased = review.page.probe
    ask(user.window.bridge, lambda session: session.erase(erased))
    user.press("Ctrl+1", "X")
    assert [(probe, kind) for probe, _, kind in user.saved_verdicts()] == [
        (review.page.probe, "strong-negative")
    ]
    assert review.page.probe != erased


def test_the_hashing_tab_needs_no_session(user):
    user.press("Ctrl+2")
    assert user.window.tabs.bar.currentIndex() == 0
    user.press("Ctrl+6")
    assert user.window.tabs.panels[5].isVisible()


def test_a_camera_clock_is_corrected(user, review, dialog):
    before = review.comparison.probe.item
    user.window.commands["clocks"].trigger()
    clocks = dialog(ClocksDialog)
    clocks.offsets[before.camera].setValue(-120)
    clocks.zone.setCurrentText("Asia/Tokyo")
    clocks.accept()
    user.wait()
    with Session.open(user.window.manager.bridge.path, read_only=True) as session:
        assert session.time_zone == "Asia/Tokyo"
    assert review.comparison.probe.item.time == before.time - timedelta(minutes=2)


def test_the_whole_frame_is_shown_for_context(user, boxed, qtbot):
    picture = user.open(boxed).comparison.selected.picture
    assert picture.pixmap.size().toTuple() == (20, 40)
    user.press("W")
    qtbot.waitUntil(lambda: picture.pixmap.size().toTuple() == (200, 100))


def test_moved_originals_are_flagged_and_relinked(user, boxed, tmp_path, dialog, qtbot):
    moved = shutil.move(tmp_path / "photos", tmp_path / "archive")
    side = user.open(boxed).comparison.probe
    qtbot.waitUntil(side.warning.isVisible)
    assert not side.picture.pixmap.isNull()
    user.window.commands["relink"].trigger()
    chooser = dialog(QFileDialog)
    chooser.setDirectory(str(moved))
    chooser.accept()
    assert dialog().text() == "Found the originals of 2 items."
    qtbot.waitUntil(side.warning.isHidden)


def test_another_picture_under_the_same_name_is_not_shown(user, boxed, tmp_path, qtbot):
    Image.new("RGB", (200, 100), "green").save(tmp_path / "photos/red.png")
    side = user.open(boxed).comparison.probe
    qtbot.waitUntil(side.warning.isVisible)
    assert side.picture.pixmap.toImage().pixelColor(5, 5).red() > 240


def test_the_shortcut_help_lists_the_keys(user, review, dialog):
    user.press("F1")
    texts = [label.text() for label in dialog(ShortcutsDialog).findChildren(QLabel)]
    assert texts[texts.index("X") + 1] == "Strong negative"


def test_review_fits_a_small_screen_and_its_controls_have_names(user, review):
    needed = user.window.minimumSizeHint()
    assert needed.width() <= 1280
    assert needed.height() <= 640
    for kind in (QAbstractButton, QAbstractItemView, QLineEdit):
        for control in review.findChildren(kind):
            if control.isVisible() and control.focusPolicy() != Qt.NoFocus:
                assert control.accessibleName()


def test_the_first_screen_needs_no_heavy_library():
    code = "import sys, reid_desktop.gui.app; print(*{'numpy', 'h5py', 'PIL'} & {*sys.modules})"
    assert not subprocess.check_output([sys.executable, "-c", code]).strip()


def test_tab_reaches_every_choice_beside_the_recent_sessions(user, review):
    user.press("Ctrl+W")
    visited = []
    for _ in range(5):
        visited.append(user.window.focusWidget().accessibleName())
        user.press("Tab")
    assert visited == [
        "Recent sessions",
        "Tabs",
        "Try the demo",
        "Open video or images",
        "Open a session",
    ]


NOISY_RUN = """
import os, threading, warnings
from PySide6.QtCore import qWarning
from reid_desktop.gui import app
from reid_desktop.gui.widgets import messages

def make_noise(window):
    warnings.warn("a library's warning")
    qWarning("one of Qt's")
    thread = threading.Thread(target=lambda: 1 / 0)
    thread.start()
    thread.join()
    os._exit(0)

messages.user_log_path = lambda *_, **__: app.Path.cwd()
app._run(make_noise)
"""


def test_warnings_and_tracebacks_go_to_the_log_and_not_to_the_terminal(tmp_path):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    command = [sys.executable, "-c", NOISY_RUN]
    ran = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, check=True)
    assert ran.stdout + ran.stderr == b""
    logged = (tmp_path / "errors.log").read_text(encoding="utf-8")
    assert all(noise in logged for noise in ("library's warning", "Qt's", "ZeroDivisionError"))


def test_each_tab_says_what_it_is_for_and_the_specialist_ones_wait_under_more(user, review):
    tabs = user.window.tabs
    places = {tabs.bar.tabText(place): place for place in range(tabs.bar.count())}
    assert "probe" in tabs.purpose.text()
    assert not tabs.bar.isTabVisible(places["Hashing"])
    tabs.more_menu.aboutToShow.emit()
    tabs.more_menu.actions()[-1].trigger()
    assert tabs.bar.currentIndex() == places["Hashing"]
    assert "Index" in tabs.purpose.text()


def test_a_damaged_journal_is_recovered_if_the_user_agrees(user, people, dialog, tmp_path):
    for person in range(3):
        people.judge(f"p0{person}c0", f"p0{person}c1", "match")
    path = shutil.copytree(people.path, tmp_path / "crashed.reid")
    journal = next(path.glob("journal*"))
    *lines, before_last, last = journal.read_bytes().splitlines(keepends=True)
    damaged = b"".join([*lines, b"?" * 20 + before_last[20:], last])
    journal.write_bytes(damaged)
    user.open(path)
    assert "damaged" in dialog().text()
    assert "reid-desktop" not in dialog().text()
    dialog().reject()
    assert (user.window.review, journal.read_bytes()) == (None, damaged)
    user.open(path)
    next(button for button in dialog().buttons() if button.text() == "Recover").click()
    user.wait()
    assert ("p00c0", "p00c1", "match") in user.saved_verdicts()
    assert "set-aside" in dialog().text()
    assert damaged in [file.read_bytes() for file in path.glob("set-aside/**/*") if file.is_file()]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows refuses to rename an open session.")
def test_a_verdict_is_refused_once_the_folder_has_moved_and_none_is_lost(
    user, review, demo_path, dialog
):
    user.press("M")
    before, saved = review.grid.tiles[:20], user.saved_verdicts()
    moved = demo_path.rename(demo_path.with_name("Renamed.reid"))
    user.press("X")
    assert "was renamed, moved or deleted" in dialog().text()
    assert [tile.key for tile in review.grid.tiles[:20]] == [tile.key for tile in before]
    dialog().accept()
    user.open(moved)
    user.press("X")
    assert (user.window.bridge.path, user.saved_verdicts()[:-1]) == (moved, saved)


def test_every_tab_that_is_not_under_more_can_be_seen(user, review):
    bar = user.window.tabs.bar
    user.press("Ctrl+2", "Ctrl+1")
    shown = [bar.tabRect(place) for place in range(bar.count()) if bar.isTabVisible(place)]
    assert len(shown) > 2
    assert all(rect.width() > 40 and rect.right() <= bar.width() for rect in shown)
