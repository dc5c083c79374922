"""Getting a model from the import dialog."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from reid_desktop.gui.importing.dialog import ImportDialog
from tests.importers.samples import pictures


def test_a_model_is_downloaded_at_a_click_and_not_before(user, dialog, qtbot, hub, tmp_path):
    user.window.import_from(pictures(tmp_path / "in", 3))
    user.wait()
    shown = dialog(ImportDialog)
    box = shown.form.fields["describer"].box
    box.setCurrentText("Deep model for people")
    box.activated.emit(box.currentIndex())
    qtbot.waitUntil(lambda: shown.pane.trouble.text() == "Download the model first.")
    assert (hub.revision, shown.confirm.isEnabled()) == (None, False)
    QTest.mouseClick(shown.form.download.download, Qt.LeftButton)
    qtbot.waitUntil(shown.confirm.isEnabled, timeout=60_000)
    assert not shown.form.download.isVisible()
    QTest.mouseClick(shown.confirm, Qt.LeftButton)
    user.wait()
    assert user.window.bridge.catalogue.kind.name == "deep"
