"""Correcting sources and items in the real window."""

from datetime import datetime

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from reid_desktop.gui.importing.dialog import ImportDialog
from reid_desktop.gui.importing.preview import ReportDialog
from reid_desktop.gui.sources.describe import DescribeDialog
from reid_desktop.gui.sources.edit import EditDialog
from reid_desktop.gui.sources.panel import CAMERA, NAME, START
from tests.importers.samples import pictures, tiny_model, video, write

TABLE = "path,camera,sex\n0.jpg,gate,f\n1.jpg,gate,m\n2.jpg,door,f\n"


@pytest.fixture
def review(user, session, tmp_path):
    session.add(write(pictures(tmp_path, 3) / "herd.csv", TABLE))
    video(tmp_path / "north.mp4", 30)
    session.add(write(tmp_path / "north.txt", "26,1,1,1,20,40\n"))
    session.close()
    return user.open(session.path)


@pytest.fixture
def sources(user, review):
    tabs = user.window.tabs
    place = next(n for n in range(tabs.bar.count()) if tabs.bar.tabText(n) == "Sources")
    tabs.bar.setCurrentIndex(place)
    user.wait()
    return tabs.panels[place]


def type_into(user, table, line, place, text):
    table.editItem(table.item(line, place))
    editor = table.indexWidget(table.model().index(line, place))
    editor.setText(text)
    QTest.keyClick(editor, Qt.Key_Return)
    QApplication.processEvents()
    user.wait()


def test_a_source_is_corrected_in_its_row(user, sources, dialog):
    table, key = sources.table, "north/track-1/frame-26"
    type_into(user, table, 1, START, "2026-04-03 14:00")
    type_into(user, table, 1, CAMERA, "North gate")
    item = user.window.bridge.item(key)
    assert (item.camera, item.time) == ("North gate", datetime(2026, 4, 3, 14, 0, 1))
    table.item(1, NAME).setCheckState(Qt.Unchecked)
    user.wait()
    assert not user.window.bridge.item(key).source.searched
    user.press("Ctrl+Z", "Ctrl+Z")
    assert (table.item(1, NAME).checkState(), table.item(1, CAMERA).text()) == (Qt.Checked, "north")
    type_into(user, table, 1, START, "noon")
    assert "'noon' is not a date" in dialog().text()
    assert table.item(1, START).text() == "2026-04-03 14:00:00"


def test_selected_images_are_corrected_only_in_what_was_changed(user, review, dialog):
    review.grid.select(["1.jpg", "2.jpg"])
    user.press("Shift+F2")
    edit = dialog(EditDialog)
    assert edit.camera.placeholderText() == "Several"
    edit.time.setText("soon")
    edit.accept()
    user.wait()
    assert "'soon' is not a date" in edit.trouble.text()
    edit.time.setText("2026-04-03 09:00")
    edit.accept()
    user.wait()
    items = map(user.window.bridge.item, ["1.jpg", "2.jpg"])
    assert [(i.camera, i.time.hour, i.extra["sex"]) for i in items] == [
        ("gate", 9, "m"),
        ("door", 9, "f"),
    ]


def test_an_extra_column_filters_and_shows_on_tiles(user, review):
    def texts():
        menu = review.candidates.filters.column_menu
        menu.aboutToShow.emit()
        return menu.actions()[-1].menu()

    height = review.grid.gridSize().height()
    user.choose(texts(), "m")
    assert [tile.key for tile in review.grid.tiles] == ["1.jpg"]
    user.choose(texts(), "Show on tiles")
    assert review.grid.gridSize().height() > height


def test_a_changed_table_is_applied_on_request(user, review, dialog, tmp_path, qtbot):
    user.window.import_from(write(tmp_path / "herd.csv", TABLE.replace("door", "roof")))
    importing = dialog(ImportDialog)
    qtbot.waitUntil(importing.confirm.isEnabled, timeout=20_000)
    importing.accept()
    report = dialog(ReportDialog)
    assert "2.jpg: camera door → roof" in report.remarks.toPlainText()
    report.accept()
    user.wait()
    assert user.window.bridge.item("2.jpg").camera == "roof"


def test_the_session_is_described_with_another_model(user, sources, dialog, tmp_path):
    tiny_model(tmp_path / "tiny.onnx")
    sources.describe.click()
    describe = dialog(DescribeDialog)
    for name, text in ("describer", "An ONNX model"), ("preset", "torchreid"):
        describe.fields[name].box.setCurrentText(text)
    describe.fields["model"].show_path(tmp_path / "tiny.onnx")
    describe.confirm.click()
    user.wait()
    assert user.window.bridge.catalogue.kind.width == 8
