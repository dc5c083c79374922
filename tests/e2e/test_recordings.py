"""Raw recordings in the real window."""

import threading
from datetime import datetime

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from reid_desktop.gui.importing.dialog import ImportDialog
from reid_desktop.gui.importing.probe import FrameDialog
from reid_desktop.workflow.importing.searching import FootageImport
from tests.importers.blocks import WALKS, film


@pytest.fixture
def shown(user, dialog, tmp_path, hub):
    """The import dialog on two recordings, with no model on this computer."""
    film(tmp_path / "cameras/Door_20260403_140000.mp4", WALKS[:2], range(200))
    film(tmp_path / "cameras/yard.mp4", WALKS[:1], range(200))
    user.window.import_from(tmp_path / "cameras")
    user.wait()
    return dialog(ImportDialog)


def use_motion(qtbot, shown):
    box = shown.form.fields["finder"].box
    box.setCurrentText("Motion: needs no model")
    box.activated.emit(box.currentIndex())
    qtbot.waitUntil(shown.confirm.isEnabled)


def cells(table):
    return [[table.item(r, c).text() for c in range(2, 5)] for r in range(table.rowCount())]


def test_guesses_are_marked_and_can_be_typed_over(user, qtbot, shown, hub):
    table = shown.pane.recordings
    assert cells(table) == [
        ["Door", "2026-04-03 14:00:00", "camera, start"],
        ["yard", "", "camera"],
    ]
    assert shown.form.detector_download.isVisible()
    assert not shown.confirm.isEnabled()
    table.item(1, 3).setText("soon")
    assert "not a date" in shown.pane.trouble.text()
    table.item(1, 3).setText("2026-04-03 15:00")
    table.item(1, 2).setText("Yard")
    use_motion(qtbot, shown)
    assert cells(table)[1] == ["Yard", "2026-04-03 15:00:00", ""]
    QTest.mouseClick(shown.confirm, Qt.LeftButton)
    user.wait()
    catalogue = user.window.bridge.catalogue
    items = map(catalogue.item, range(len(catalogue)))
    assert {(item.camera, item.time.hour) for item in items} == {("Door", 14), ("Yard", 15)}
    assert hub.revision is None


def test_review_starts_on_the_recordings_that_are_done(user, qtbot, shown, monkeypatch):
    take, go_on = FootageImport._take, threading.Event()

    def held_back(self, recording, *rest):
        assert recording.footage.name != "yard.mp4" or go_on.wait(30)
        take(self, recording, *rest)

    monkeypatch.setattr(FootageImport, "_take", held_back)
    use_motion(qtbot, shown)
    QTest.mouseClick(shown.confirm, Qt.LeftButton)
    manager = user.window.manager
    try:
        qtbot.waitUntil(
            lambda: bool(manager.bridge and len(manager.bridge.catalogue)), timeout=30000
        )
        first, other = (manager.bridge.catalogue.key(row) for row in (0, 9))
        manager.bridge.call(lambda session: session.judge(first, other, "strong-negative"))
        qtbot.waitUntil(lambda: manager.bridge.can_undo)
        assert len(manager.bridge.catalogue) == 10
    finally:
        go_on.set()
    user.wait()
    assert (len(manager.bridge.catalogue), manager.bridge.can_undo) == (15, True)


def test_a_probe_is_picked_from_any_frame(user, qtbot, shown, dialog, tmp_path):
    use_motion(qtbot, shown)
    QTest.mouseClick(shown.confirm, Qt.LeftButton)
    user.wait()
    user.window.search_for(tmp_path / "cameras/Door_20260403_140000.mp4")
    user.wait()
    picking = dialog(FrameDialog)
    picking.slider.setValue(40)
    user.wait()
    QTest.keyClick(picking.canvas, Qt.Key_Right)
    picking.accept()
    user.wait()
    catalogue = user.window.bridge.catalogue
    probe = catalogue.item(len(catalogue) - 1)
    assert (probe.role, probe.camera, probe.time) == (
        "probe",
        "Door",
        datetime(2026, 4, 3, 14, 0, 4),
    )
