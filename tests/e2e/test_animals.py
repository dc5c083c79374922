"""A biologist's way through the real window."""

import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

from reid_desktop.gui.importing.boxes import BoxDialog
from reid_desktop.gui.importing.dialog import ImportDialog
from reid_desktop.gui.review.animals import NameDialog
from tests.herds import photo


@pytest.fixture
def herd(user, herd_path):
    return user.open(herd_path)


def shown(review):
    return review.comparison.probe.item.key, review.comparison.selected.item.key


def test_one_question_at_import_starts_the_matching_of_markings(user, dialog, qtbot, tmp_path):
    for seed, (name, animal) in enumerate({"a": 0, "b": 1, "c": 2, "d": 0}.items()):
        photo(tmp_path / f"in/{name}.png", animal, seed=seed)
    user.window.import_from(tmp_path / "in")
    user.wait()
    asking = dialog(ImportDialog)
    box = asking.form.fields["subject"].box
    box.setCurrentText("Animals")
    box.activated.emit(box.currentIndex())
    qtbot.waitUntil(asking.confirm.isEnabled, timeout=60_000)
    assert asking.form.fields["encounter_gap"].isVisible()
    QTest.mouseClick(asking.confirm, Qt.LeftButton)
    user.wait()
    review = user.window.review
    assert review.page.candidates[0].key == "d.png"
    user.click(review.grid, 0)
    user.press("K")
    assert len(review.comparison.selected.picture.rings) == 30
    user.press("K")
    assert review.comparison.probe.picture.rings == []


def test_the_grid_follows_the_flank_and_the_encounter_ends_once(user, herd):
    assert shown(herd) == ("new0left.png", "old0left.png")
    assert herd.reason.text().startswith("Markings agree")
    user.press("O")
    assert shown(herd) == ("new0right.png", "old0right.png")
    assert herd.probes.table.currentIndex().row() == 0
    user.press("M", "Return")
    assert shown(herd)[0] == "new1left.png"
    user.press("I")
    assert "N5" in herd.page.names.values()


def test_the_side_key_goes_round_and_is_undone(user, herd):
    sides = []
    for key in ("S", "S", "S", "Ctrl+Z"):
        user.press(key)
        sides.append(herd.comparison.probe.item.side)
    assert sides == ["right", None, "left", None]


def test_a_probe_joins_the_encounter_of_the_one_before(user, herd):
    user.press("Return", "Shift+G")
    assert sorted(herd.page.track) == ["new0left.png", "new0right.png", "new1right.png"]


def test_named_only_keeps_the_seasons_photos_out(user, herd, ask):
    ask(user.window.bridge, lambda session: session.correct("new3left.png", role="both"))
    assert herd.page.total == 6
    herd.candidates.filters.named_only.trigger()
    user.wait()
    assert herd.page.total == 5


def test_a_typed_name_is_compared_at_full_size_until_escape(user, herd, dialog):
    user.press("T")
    asking = dialog(NameDialog)
    for name, problem in (("Nobody", "Nobody has that name."), ("n3", None)):
        asking.name.setText(name)
        asking.accept()
        user.wait()
        assert problem is None or asking.problem.text() == problem
    assert (shown(herd), herd.page.total) == (("new0left.png", "old3left.png"), 1)
    assert not herd.probes.isVisible()
    user.press("Esc")
    assert herd.page.total == 5


def test_boxes_are_drawn_on_the_probes_photo(user, herd, dialog):
    user.press("C")
    drawing = dialog(BoxDialog)

    def drag(*corners):
        start, end = (drawing.canvas.to_screen().map(QPointF(*c)).toPoint() for c in corners)
        QTest.mousePress(drawing.canvas, Qt.LeftButton, pos=start)
        QTest.mouseRelease(drawing.canvas, Qt.LeftButton, pos=end)

    assert not drawing.confirm.isEnabled()
    drag((5, 5), (60, 40))
    QTest.mouseClick(drawing.another, Qt.LeftButton)
    user.wait()
    drag((70, 40), (230, 260))
    QTest.mouseClick(drawing.confirm, Qt.LeftButton)
    user.wait()
    probe = herd.comparison.probe.item
    assert (probe.box, probe.side) == (pytest.approx((70, 40, 160, 220), abs=1), "left")
    assert (herd.page.next_photo, herd.probes.table.model().rowCount()) == ("new0right.png", 6)
    assert herd.page.candidates[0].key == "old0left.png"


def test_a_folder_that_follows_the_catalogue_is_a_season_of_probes(user, herd, dialog, tmp_path):
    user.window.import_from(photo(tmp_path / "season/a.png", 0, seed=5).parent)
    user.wait()
    asking = dialog(ImportDialog)
    assert asking.pane.summary.text() == "Folder of images: 1 item, 1 probe."
    assert asking.form.options()["subject"] == "animals"
    asking.reject()
