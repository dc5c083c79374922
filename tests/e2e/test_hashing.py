from threading import Event

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QLabel, QPushButton

from reid_desktop import Session
from reid_desktop.gui.hashing import form
from reid_desktop.workflow.learned.index import StoredIndex


def click(button):
    assert button.isVisible()
    QTest.mouseClick(button, Qt.LeftButton)


def texts(widget):
    return [label.text() for label in widget.findChildren(QLabel) if label.isVisible()]


def stored_index(path):
    with Session.open(path, read_only=True) as session:
        return session.index


@pytest.fixture
def tab(user, settle):
    """Goes to the Hashing tab."""

    def go():
        user.window.tabs.go_to(5)
        panel = user.window.tabs.panels[5]
        settle(panel)
        return panel

    return go


@pytest.fixture
def pick(dialog, settle):
    """Presses a button of the panel, and answers its file dialog."""

    def answer(panel, button, path):
        click(button)
        chooser = dialog(QFileDialog)
        chooser.setDirectory(str(path.parent))
        chooser.focusWidget().setText(path.name)
        chooser.accept()
        settle(panel)

    return answer


@pytest.fixture
def indexed(review, tab, settle):
    panel = tab()
    click(panel.index_view.build)
    settle(panel)
    return panel


def test_an_index_is_built_from_cameras_measured_and_removed(review, tab, settle, demo_path):
    panel = tab()
    assert "No index yet" in texts(panel)
    panel.form.kind.setCurrentText(form.CAMERAS)
    camera = panel.form.cameras.item(1)
    camera.setCheckState(Qt.Checked)
    source = f"camera {camera.text()}"
    panel.form.bits.setValue(48)
    click(panel.index_view.build)
    settle(panel)
    assert stored_index(demo_path).source == source
    assert {f"48 bits · GTH, moving subspace · guided by {source}", "100.0% kept"} < {*texts(panel)}

    click(panel.index_view.remove)
    settle(panel)
    assert stored_index(demo_path) is None
    assert "No index yet" in texts(panel)


def test_searching_by_an_image_file_a_tile_and_a_key(indexed, pick, settle, user):
    pane, item = indexed.index_view.search, user.window.bridge.catalogue.item(40)
    pick(indexed, pane.from_file, item.path)
    assert pane.grid.tiles[0].key == item.key

    second = pane.grid.tiles[1].key
    for act in QTest.mouseClick, QTest.mouseDClick:
        act(pane.grid.viewport(), Qt.LeftButton, pos=pane.grid.tile_rect(1).center())
    settle(indexed)
    assert f"nearest to {second}" in pane.outcome.text()

    QTest.keyClicks(pane.key, f"{item.key}\r")
    settle(indexed)
    assert f"nearest to {item.key}" in pane.outcome.text()
    assert item.key not in [tile.key for tile in pane.grid.tiles]


def test_an_exported_file_is_indexed_with_no_session_open(tab, pick, settle, demo_path, tmp_path):
    with Session.open(demo_path) as session:
        session.export(tmp_path / "sent.h5", format="session")
    panel = tab()
    pick(panel, panel.open_file, tmp_path / "sent.h5")
    panel.form.kind.setCurrentText(form.SESSION)
    pick(panel, panel.form.choose, demo_path)
    click(panel.index_view.build)
    settle(panel)
    assert stored_index(tmp_path / "sent.h5").source == "Demo.reid"
    assert len(panel.index_view.search.grid.tiles) == 50


def test_another_session_is_indexed_and_stays_free_to_open(review, tab, pick, settle, people):
    people.close()
    panel = tab()
    pick(panel, panel.open_folder, people.path)
    click(panel.index_view.build)
    settle(panel)
    assert "for 60 items" in texts(panel)
    with Session.open(people.path) as other:
        assert len(other.index) == 60

    click(panel.back)
    settle(panel)
    assert {"Demo.reid", "No index yet"} < {*texts(panel)}


def test_cancel_leaves_no_index(review, tab, settle, monkeypatch, demo_path):
    pressed, build = Event(), StoredIndex.build
    monkeypatch.setattr(StoredIndex, "build", lambda *choices: pressed.wait() and build(*choices))
    panel = tab()
    click(panel.index_view.build)
    was_enabled = panel.index_view.build.isEnabled()
    panel.index_view.progress.findChild(QPushButton).click()
    pressed.set()
    settle(panel)
    assert stored_index(demo_path) is None
    assert (was_enabled, panel.index_view.build.isEnabled()) == (False, True)


def test_mistakes_are_told_and_change_nothing(indexed, pick, dialog, tmp_path):
    indexed.form.kind.setCurrentText(form.FILE)
    click(indexed.index_view.build)
    assert "Choose the source" in dialog().text()
    dialog().accept()

    (tmp_path / "holiday").mkdir()
    pick(indexed, indexed.open_folder, tmp_path / "holiday")
    assert "is not a session" in dialog().text()
    dialog().accept()
    assert {"Demo.reid", "256 bits · ITQ · no source"} < {*texts(indexed)}
