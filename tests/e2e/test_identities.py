"""The Identities tab and the dialogs for results, worked by keyboard in the real window."""

import shutil
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit

from reid_desktop import Session
from reid_desktop.gui.identities import history
from reid_desktop.gui.identities.dialogs import (
    ClashDialog,
    CutDialog,
    MergeDialog,
    NoteDialog,
    RenameDialog,
)
from reid_desktop.gui.identities.sheet import EnlargedDialog
from reid_desktop.gui.preferences import LAST_FOLDER
from reid_desktop.gui.results.export import ExportDialog
from reid_desktop.gui.results.teamwork import ColleagueDialog, DisagreementsDialog
from reid_desktop.gui.results.verification import VerifiedDialog
from reid_desktop.gui.widgets.contradiction import ContradictionDialog
from tests.importers.samples import picture


@pytest.fixture
def known(demo_path):
    """Keys by name. `Ann` and `Ann again` are one person, and `Bob` and `Cy` are others."""
    with Session.open(demo_path, operator="first") as session:
        people = defaultdict(list)
        for item in session.items():
            people[item.truth].append(item.key)
        ann, bob, cy, *_ = people.values()
        known = {"Ann": ann[:2], "Ann again": ann[2:], "Bob": bob, "Cy": cy}
        for name, (first, *others) in known.items():
            session.judge(first, others, "match")
            session.rename(first, name)
        session.current_probe = ann[0]  # The tab opens on the probe's identity.
    return known


def open_tab(user, path):
    user.open(path)
    user.press("Ctrl+2")
    return user.window.tabs.panels[1]


@pytest.fixture
def tab(user, demo_path, known):
    return open_tab(user, demo_path)


@pytest.fixture
def keys(user, settle):
    """Presses keys in a dialog."""

    def press(dialog, *keys, pause=1):
        for key in keys:
            settle(user.window.bridge)
            dialog.activateWindow()
            QApplication.processEvents()
            user.clock += pause
            QTest.keySequence(dialog.windowHandle(), QKeySequence(key))
        user.wait()

    return press


@pytest.fixture
def saved(user):
    def read(ask=Session.identities):
        with Session.open(user.window.bridge.path, read_only=True) as session:
            return ask(session)

    return read


def listed(tab):
    return [identity.name for identity in tab.identity_list.list.things]


def shown(grid):
    return [tile.key for tile in grid.tiles]


def test_without_identities_it_says_how_to_get_some(user, demo_path):
    tab = open_tab(user, demo_path)
    assert tab.empty.isVisible()
    assert [action.text() for action in tab.commands if action.isEnabled()] == ["Find a name"]


def test_the_sheet_and_the_timeline_follow_the_list(user, tab, known):
    assert listed(tab) == ["Ann", "Ann again", "Bob", "Cy"]
    user.press("Ctrl+F", "B", "O", "Down")
    assert listed(tab) == ["Bob"]
    assert tab.identity_list.list.hasFocus()
    assert sorted(shown(tab.sheet.grid)) == known["Bob"]
    timeline = tab.sheet.timeline
    assert timeline.lanes == sorted(tab.bridge.catalogue.cameras.names)
    bars = {t.keys[0]: t.rect.center() for t in timeline.targets() if t.keys}
    assert sorted(bars, key=lambda key: bars[key].x()) == known["Bob"]  # The demo's keys count up.
    QTest.mouseClick(timeline, Qt.LeftButton, pos=bars[known["Bob"][2]].toPoint())
    assert tab.sheet.grid.selected_keys() == [known["Bob"][2]]
    user.press("P")
    assert user.window.review.isVisible()
    assert user.window.review.comparison.probe.item.key == known["Bob"][2]


def test_the_cursor_stays_on_a_renamed_identity(user, tab, dialog, keys, saved, known):
    user.press("F2")
    dialog(RenameDialog).name.setText("z <b>&</b>")
    keys(dialog(RenameDialog), "Return")
    assert tab.sheet.title.text() == listed(tab)[-1] == "z <b>&</b>"
    user.press("N")
    QTest.keyClicks(dialog(NoteDialog).text, "Red coat")
    keys(dialog(NoteDialog), "Ctrl+Return")
    assert saved(lambda session: session.note(known["Ann"][1])) == "Red coat"
    user.press("Ctrl+Z", "Ctrl+Z")
    assert (tab.sheet.title.text(), tab.sheet.note.text()) == ("Ann", "")


@pytest.mark.parametrize("answer", ["merge", "keep"])
def test_a_name_like_another_asks_whether_they_are_one(
    user, tab, dialog, keys, saved, known, answer
):
    user.press("Down", "F2")
    dialog(RenameDialog).name.setText("ann ")
    keys(dialog(RenameDialog), "Return")
    question = dialog(ClashDialog)
    assert [shown(s.grid) for s in question.pair.strips] == [known["Ann again"], known["Ann"]]
    getattr(question, answer).click()
    user.wait()
    if answer == "merge":
        assert saved()["Ann"] == known["Ann"] + known["Ann again"]
    else:
        assert (saved()["Ann"], saved()["ann"]) == (known["Ann"], known["Ann again"])
    assert QApplication.activeModalWidget() is None


def test_merging_shows_both_first_and_any_contradiction(user, tab, dialog, keys, ask, saved, known):
    ask(tab.bridge, lambda session: session.judge(known["Ann"][1], known["Cy"][1], "look-alike"))
    user.press("M")
    merging = dialog(MergeDialog)
    assert [shown(s.grid) for s in merging.pair.strips] == [known["Ann"], known["Ann again"]]
    keys(merging, "End", "Return")
    assert len(saved()) == 4
    dialog(ContradictionDialog).overrule.click()
    user.wait()
    assert sorted(shown(tab.sheet.grid)) == sorted(known["Ann"] + known["Cy"])
    user.press("Ctrl+Z")
    assert saved() == known


def test_splitting_stays_with_the_name(user, tab, saved, known):
    user.press("Down", "Down")
    tab.sheet.grid.select(known["Bob"][:2])
    user.press("S", "S")
    assert saved()["Bob"] == sorted(shown(tab.sheet.grid)) == known["Bob"][2:]
    assert known["Bob"][:2] in saved().values()


def test_a_track_is_cut_at_the_frame_given(user, tmp_path, dialog, keys, saved):
    rng = np.random.default_rng(0)
    for frame in range(1, 11):
        Image.fromarray(rng.integers(0, 256, (32, 16, 3), np.uint8)).save(tmp_path / f"{frame}.png")
    rows = "".join(f"{frame}.png,gate,1,{frame}\n" for frame in range(1, 11))
    (tmp_path / "track.csv").write_text(f"path,camera,track,frame\n{rows}")
    with Session.create(tmp_path / "track.reid") as session:
        session.add(tmp_path / "track.csv")
    open_tab(user, tmp_path / "track.reid")
    user.press("C")
    cutting = dialog(CutDialog)
    cutting.start.setValue(6)
    halves = [[f"{frame}.png" for frame in frames] for frames in (range(1, 6), range(6, 11))]
    assert [shown(half.grid) for half in cutting.halves] == halves
    keys(cutting, "Return")
    assert list(saved().values()) == halves


def test_a_verdict_is_retracted_from_the_history_by_keyboard(user, tab, saved, known):
    user.press("Down", "Down")
    for _ in range(12):
        if not tab.history.list.hasFocus():
            user.press("Tab")
    user.press("R", "R")
    assert saved()["Bob"] == known["Bob"][:-1]
    tab.history.scope.setCurrentIndex(1)
    user.wait()
    latest, *earlier = tab.history.list.things
    assert (latest.what, latest.items) == ("retract", (known["Bob"][-1],))
    assert [d.items for d in earlier if not d.in_force] == [(known["Bob"][-1],)]


def test_the_whole_history_grows_as_it_is_scrolled(user, tab, saved, monkeypatch):
    monkeypatch.setattr(history, "FIRST_PAGE", 12)
    tab.history.scope.setCurrentIndex(1)
    user.wait()
    assert len(tab.history.list.things) == 12
    tab.history.list.scrollToBottom()
    user.wait()
    assert tab.history.list.things == saved(Session.history)


def test_the_enlarged_view_steps_through_the_sheet(user, tab, dialog, keys):
    user.press("Space")
    enlarged = dialog(EnlargedDialog)
    keys(enlarged, "Right")
    assert enlarged.sides[1].item.key == shown(tab.sheet.grid)[1]
    keys(enlarged, "Space")
    assert QApplication.activeModalWidget() is None


def test_erasing_asks_first_and_enter_declines(user, tab, dialog, keys, saved, known):
    user.press("Del")
    keys(dialog(), "Return")
    assert saved() == known
    user.press("Del")
    next(button for button in dialog().buttons() if button.text() == "Erase").click()
    user.wait()
    assert listed(tab) == ["Ann again", "Bob", "Cy"]
    assert tab.sheet.title.text() == "Ann again"
    assert tab.bridge.item(known["Ann"][0]) is None


def test_the_selected_identities_are_reported_and_replacing_asks(user, tab, dialog, keys, tmp_path):
    user.press("End", "Shift+Up", "Ctrl+P")
    exporting, out = dialog(ExportDialog), tmp_path / "report.html"
    exporting.target.setText(str(out.with_suffix(".pdf")))
    exporting.options.ending.setCurrentText("HTML page")
    out.write_text("mine")
    keys(exporting, "Return")
    assert "Who signs" in exporting.problem.text()
    keys(exporting, "A", "Return")
    assert out.read_text() == "mine"
    next(button for button in dialog().buttons() if button.text() == "Replace").click()
    user.wait()
    page = out.read_text(encoding="utf-8")
    assert [f">{name}<" in page for name in ("Ann", "Bob", "Cy")] == [False, True, True]
    assert "of 2 identities" in exporting.outcome.text()
    exporting.reject()
    user.press("Ctrl+P")
    assert dialog(ExportDialog).options.examiner.text().upper() == "A"


def test_an_export_says_what_stops_it_and_goes_on_when_closed(user, tab, dialog, keys, tmp_path):
    user.press("Ctrl+E")
    exporting = dialog(ExportDialog)
    exporting.target.setText(str(tmp_path / "anything"))
    keys(exporting, "M", "O", "Return")
    assert "a frame number and a box" in exporting.problem.text()
    exporting.formats.setCurrentRow(2)
    exporting.start.click()
    exporting.reject()
    user.wait()
    assert len(list((tmp_path / "Demo folders").iterdir())) == 5


def test_a_colleague_is_merged_and_each_disagreement_settled(
    user, demo_path, known, tmp_path, dialog, keys, saved
):
    with Session.open(shutil.copytree(demo_path, tmp_path / "b.reid"), operator="second") as other:
        other.judge(known["Ann"][0], known["Ann again"][0], "match")
        other.judge(known["Bob"][0], known["Cy"][0], "match")
        other.export(tmp_path / "theirs.h5")
    with Session.open(demo_path, operator="first") as ours:
        ours.judge(known["Ann"][1], known["Ann again"][1], "look-alike")
        ours.judge(known["Bob"][1], known["Cy"][1], "strong-negative")
    user.open(demo_path)
    user.window.commands["merge"].trigger()
    dialog(ColleagueDialog).file.click()
    chooser = dialog(QFileDialog)
    chooser.findChild(QLineEdit, "fileNameEdit").setText(str(tmp_path / "theirs.h5"))
    chooser.accept()
    user.wait()
    assert "2 disagreements" in dialog().text()
    keys(dialog(), "Return")
    review = dialog(DisagreementsDialog)
    assert shown(review.theirs.grid) == [known["Ann"][0], known["Ann again"][0]]
    assert shown(review.ours.grid) == [known["Ann"][1], known["Ann again"][1]]
    keys(review, "A")
    keys(review, "A", pause=0.05)
    keys(review, "K")
    assert review.empty.isVisible()
    assert known["Ann"] + known["Ann again"] in saved().values()
    assert saved()["Bob"] == known["Bob"]
    keys(review, "Ctrl+Z")
    assert len(review.list.things) == 1


def test_verifying_names_the_damaged_file(user, tab, dialog, keys, demo_path):
    user.window.commands["verify"].trigger()
    assert dialog(VerifiedDialog).verdict.text() == "The session is whole"
    keys(dialog(VerifiedDialog), "Return")
    (shard,) = (demo_path / "gallery").glob("*.h5")
    with shard.open("r+b") as file:
        file.seek(shard.read_bytes().rindex(b"JFIF"))
        file.write(b"XXXX")
    user.window.commands["verify"].trigger()
    assert shard.name in dialog(VerifiedDialog).problems.toPlainText()


def test_the_tab_opens_on_the_identity_under_review(user, tab, known):
    user.window.review_probe(known["Cy"][1])
    user.wait()
    user.press("Ctrl+2")
    assert tab.sheet.title.text() == "Cy"
    user.press("Up", "Ctrl+1", "Ctrl+2")
    assert tab.sheet.title.text() == "Bob"


def test_the_wall_shows_what_the_list_does_and_opens_one(user, tab, known):
    user.press("W")
    assert [(t.name, t.size) for t in tab.wall.tiles] == [(n, len(k)) for n, k in known.items()]
    user.press("Right", "Right", "Return")
    assert (tab.sheet.isVisible(), tab.sheet.title.text()) == (True, "Bob")
    user.press("W")
    tab.identity_list.search.setText("ann")
    assert [tile.name for tile in tab.wall.tiles] == ["Ann", "Ann again"]


def test_a_name_typed_in_the_merge_dialog_chooses_whom_to_merge_with(
    user, tab, dialog, keys, saved, known
):
    user.press("M")
    keys(dialog(MergeDialog), "C", "Y", "Return", "Return")
    assert sorted(known["Ann"] + known["Cy"]) in map(sorted, saved().values())


def test_an_export_goes_beside_its_own_session_and_not_the_previous_one(
    user, tab, dialog, demo_path
):
    LAST_FOLDER.set(str(demo_path.parent / "previous case"))
    user.press("Ctrl+E")
    assert Path(dialog(ExportDialog).target.text()).parent == demo_path.parent


def test_del_on_an_image_removes_it_and_offers_no_erasure(user, tab, saved, known):
    user.press("Down", "Down")
    user.click(tab.sheet.grid, 1)
    leaving = shown(tab.sheet.grid)[1]
    user.press("Del")
    assert QApplication.activeModalWidget() is None
    assert saved() == known | {"Bob": [key for key in known["Bob"] if key != leaving]}
    user.press("Ctrl+Z")
    assert saved() == known


def test_tracks_that_share_a_frame_are_not_merged_unasked(user, tmp_path, dialog, keys, saved):
    picture(tmp_path / "1.png", size=(200, 100))
    picture(tmp_path / "2.png", 1, size=(200, 100))
    rows = (f"{n}.png,gate,{t},{n},{t * 60},0,40,90\n" for n in (1, 2) for t in (1, 2))
    (tmp_path / "boxes.csv").write_text("path,camera,track,frame,x,y,w,h\n" + "".join(rows))
    with Session.create(tmp_path / "pair.reid") as session:
        session.add(tmp_path / "boxes.csv")
    open_tab(user, tmp_path / "pair.reid")
    user.press("M")
    keys(dialog(MergeDialog), "Return")
    keys(dialog(ContradictionDialog), "Return")
    assert len(saved()) == 2


def test_bare_tracks_come_after_the_identities_and_are_counted_apart(user, session):
    session.add_features(np.eye(6), [*"abcdef"], ["Atrium"] * 6, tracks=[1, 1, 2, 2, 3, 3])
    session.judge("c", "e", "match")
    session.close()
    tab = open_tab(user, session.path)
    assert listed(tab) == ["ID-0001", "Atrium track 1"]
    assert (tab.count.text(), tab.tracks.text()) == ("1 identity", "and 1 unmatched track")


def test_a_pool_is_offered_a_data_set_and_nothing_that_needs_footage(user, people, dialog):
    people.close()
    user.open(people.path)
    user.press("Ctrl+E")
    formats = dialog(ExportDialog).formats
    rows = map(formats.item, range(formats.count()))
    assert [row.text() for row in rows if row.isHidden()] == ["Clips", "MOTChallenge tracks"]
    assert formats.currentItem().text() == "Market-1501 data set"
