"""The import dialog and the probe dialog, in the real window."""

from datetime import datetime

import pytest
from PySide6.QtCore import QPointF, Qt, QTimer
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest

from reid_desktop.gui.identities.dialogs import RenameDialog
from reid_desktop.gui.importing.dialog import ImportDialog
from reid_desktop.gui.importing.preview import ReportDialog
from reid_desktop.gui.importing.probe import ProbeDialog
from tests.importers.samples import picture, pictures, tiny_model, write


@pytest.fixture
def importing(user, dialog):
    def start(source):
        user.window.import_from(source)
        user.wait()
        return dialog(ImportDialog)

    return start


@pytest.fixture
def answer(user, qtbot):
    def choose(shown, option, text):
        field = shown.form.fields[option]
        assert field.isVisible()
        field.box.setCurrentText(text)
        field.box.activated.emit(field.box.currentIndex())
        assert not shown.confirm.isEnabled()
        qtbot.waitUntil(
            lambda: not shown.findChild(QTimer, options=Qt.FindDirectChildrenOnly).isActive()
        )
        user.wait()

    return choose


def confirm(user, shown):
    QTest.mouseClick(shown.confirm, Qt.LeftButton)
    user.wait()
    catalogue = user.window.bridge.catalogue
    return [catalogue.item(row) for row in range(len(catalogue))]


def test_a_folder_is_previewed_and_then_becomes_a_session(
    user, importing, answer, dialog, tmp_path
):
    folder = pictures(tmp_path / "herd", ["Moon/1.jpg", "Moon/2.jpg", "Star/1.jpg"])
    write(folder / "Star/2.jpg", "no picture")
    shown = importing(folder)
    answer(shown, "folders", "Identities")
    assert shown.pane.summary.text() == "Folder of images: 4 items, 2 identities."
    assert "2.jpg" in shown.pane.trouble.text()
    assert not (tmp_path / "Documents/herd.reid").exists()
    assert shown.width() < shown.screen().availableSize().width()
    assert [item.identity for item in confirm(user, shown)] == ["Moon", "Moon", "Star"]
    assert user.window.bridge.path == tmp_path / "Documents/herd.reid"
    assert "Skipped Star/2.jpg" in dialog(ReportDialog).remarks.toPlainText()


def test_columns_and_dates_are_asked_for(user, importing, answer, tmp_path):
    shown = importing(write(pictures(tmp_path, 1) / "m.csv", "Foto,Tag\n0.jpg,03/04/2026\n"))
    assert not shown.confirm.isEnabled()
    answer(shown, "columns.path", "Foto")
    answer(shown, "columns.time", "Tag")
    assert not shown.confirm.isEnabled()
    answer(shown, "date_order", "month-first")
    assert [item.time for item in confirm(user, shown)] == [datetime(2026, 3, 4)]


def test_a_model_needs_its_file_and_preset(user, importing, answer, tmp_path):
    tiny_model(tmp_path / "tiny.onnx")
    shown = importing(pictures(tmp_path / "in", 3))
    answer(shown, "describer", "An ONNX model")
    assert not shown.confirm.isEnabled()
    shown.form.fields["model"].show_path(tmp_path / "tiny.onnx")
    answer(shown, "preset", "torchreid")
    confirm(user, shown)
    assert user.window.bridge.catalogue.kind.width == 8


def test_another_session_can_be_imported(user, importing, demo_path):
    shown = importing(demo_path)
    assert shown.pane.summary.text().startswith("Another session")
    assert len({item.truth for item in confirm(user, shown)}) == 30


def search(user, dialog, picture, corners=()):
    user.window.search_for(picture)
    user.wait()
    shown = dialog(ProbeDialog)
    for move, corner in zip((QTest.mousePress, QTest.mouseRelease), corners, strict=False):
        move(
            shown.canvas,
            Qt.LeftButton,
            pos=shown.canvas.to_screen().map(QPointF(*corner)).toPoint(),
        )
    QTest.keyClick(shown.canvas, Qt.Key_Return)
    user.wait()
    catalogue = user.window.bridge.catalogue
    return catalogue.item(len(catalogue) - 1)


def test_a_box_on_a_picture_becomes_the_probe_once(user, review, dialog, ask, tmp_path):
    still = picture(tmp_path / "still.png", size=(160, 90))
    for _ in range(2):
        probe = search(user, dialog, still, [(60, 70), (40, 10)])
        assert (probe.key, probe.role) == ("still.png@40,10,20,60", "probe")
        assert ask(user.window.bridge, lambda session: session.current_probe) == probe.key


def test_a_pasted_picture_is_kept_in_the_session(user, review, dialog, tmp_path):
    probe = search(user, dialog, QImage(str(picture(tmp_path / "clip.png"))))
    assert probe.box is None
    assert QImage.fromData(probe.pasted).size().toTuple() == (32, 64)
    assert not (tmp_path / "Demo pictures").exists()


def test_known_individuals_are_searched_and_only_new_photos_reviewed(
    user, importing, answer, dialog, ask, tmp_path
):
    names = ["known/Moon/1.jpg", "known/Star/1.jpg", "season/a.jpg", "season/b.jpg"]
    pictures(tmp_path, names)
    shown = importing(tmp_path / "known")
    answer(shown, "folders", "Identities")
    confirm(user, shown)
    confirm(user, importing(tmp_path / "season"))
    assert user.window.review.page.probe == "a.jpg"
    user.press("F2")
    naming = dialog(RenameDialog)
    QTest.keyClicks(naming.name, "Comet\r")
    user.wait()
    user.press("I")
    assert user.window.review.page.probe == "b.jpg"
    assert ask(user.window.bridge, lambda s: (s.name_of("a.jpg"), s.outcome("a.jpg"))) == (
        "Comet",
        "new",
    )


def test_a_role_that_the_user_chose_stays(user, importing, answer, tmp_path):
    shown = importing(pictures(tmp_path / "herd", ["Moon/1.jpg", "Star/1.jpg"]))
    answer(shown, "role", "Probes, to be identified")
    answer(shown, "folders", "Identities")
    assert {item.role for item in confirm(user, shown)} == {"probe"}


def test_each_part_of_a_cut_track_is_a_probe(user, importing, ask, tmp_path, qtbot):
    rows = "".join(f"{n}.jpg,1,{7 if n < 4 else 8}\n" for n in range(6))
    confirm(user, importing(write(pictures(tmp_path, 6) / "m.csv", f"path,camera,track\n{rows}")))
    review, bridge = user.window.review, user.window.bridge
    ask(bridge, lambda session: session.cut_track("2.jpg"))
    assert ask(bridge, lambda s: s.summary().probes) == 3
    qtbot.waitUntil(lambda: review.probes.table.model().rowCount() == 3)
    user.press("Return")
    assert (review.page.probe, review.probes.table.currentIndex().row()) == ("2.jpg", 1)
    user.press("Ctrl+Z")
    qtbot.waitUntil(lambda: review.probes.table.model().rowCount() == 2)
    QTest.keyClicks(review.probes.search, "Track 8\r")
    user.wait()
    assert review.page.probe == "4.jpg"


def test_tab_goes_from_the_source_to_its_options_and_enter_still_imports(user, importing, tmp_path):
    shown, visited = importing(pictures(tmp_path / "in", 2)), []
    shown.source.setFocus()
    for _ in range(20):
        QTest.keyClick(shown.focusWidget(), Qt.Key_Tab)
        visited.append(shown.focusWidget().accessibleName())
    assert visited[2:5] == ["Pictures show", "Read as", "Subfolders are"]
    assert "Source" in visited
    QTest.keyClick(shown.source.edit, Qt.Key_Return)
    user.wait()
    assert len(user.window.bridge.catalogue) == 2
