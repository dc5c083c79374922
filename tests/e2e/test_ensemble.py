"""The Ensemble tab, by key and mouse, on synthetic features."""

import re
import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QLabel, QPushButton

from reid_desktop import Session
from reid_desktop.gui.results.export import ExportDialog
from reid_desktop.gui.session import training as background
from reid_desktop.gui.window.clocks import ClocksDialog
from reid_desktop.workflow import training
from tests.crowds import crowd, walkers


@pytest.fixture
def open_tab(user, tmp_path):

    def open_with(identities):
        with Session.create(tmp_path / "case.reid") as session:
            session.add_features(**crowd(30))
            for person in range(identities):
                session.judge(f"p{person:02d}c0", f"p{person:02d}c1", "match")
        user.open(session.path)
        user.press("Ctrl+5")
        return user.window.tabs.panels[4]

    return open_with


def words(widget):
    return " ".join(label.text() for label in widget.findChildren(QLabel) if label.isVisible())


def click(widget, name):
    button = next(b for b in widget.findChildren(QPushButton) if b.text().startswith(name))
    QTest.mouseClick(button, Qt.LeftButton)


def test_with_too_few_identities_it_says_how_many_are_needed(open_tab):
    panel = open_tab(2)
    assert "Match 4 more probes" in words(panel)
    assert not panel.trainer.commands["train"].isEnabled()


def test_training_makes_no_verdict_and_says_when_it_is_out_of_date(open_tab, user, ask):
    panel = open_tab(12)
    user.press("T")
    assert "Looks alone" in words(panel)
    assert "RMEL as published" in words(panel)
    assert "on 12 confirmed identities" in words(panel)
    assert len(user.saved_verdicts()) == 12
    ask(user.window.bridge, lambda session: session.judge("p20c0", "p20c1", "match"))
    assert "Out of date" in words(panel)
    user.press("Ctrl+Z")
    assert "Out of date" not in words(panel)


def test_review_goes_on_during_training_which_can_be_cancelled(open_tab, user, qtbot, monkeypatch):
    panel, go_on, train = open_tab(12), threading.Event(), training._train
    monkeypatch.setattr(training, "_train", lambda *job: go_on.wait(30) and train(*job))
    click(panel.trainer, "Train")
    user.window.bridge.call(lambda session: session.judge("p20c0", "p20c1", "match"))
    qtbot.waitUntil(lambda: "your 13 confirmed" in words(panel))
    assert not panel.trainer.commands["train"].isEnabled()
    click(panel.trainer, "Cancel")
    go_on.set()
    user.wait()
    assert "Ready to train" in words(panel)
    assert panel.trainer.commands["train"].isEnabled()


@pytest.fixture
def walked(tmp_path):
    with Session.create(tmp_path / "walked.reid") as session:
        given = walkers(80, cameras=4, noise=0.6)  # Person 1 is to be seen only once.
        session.add_features(**{name: [*of[:5], *of[8:]] for name, of in given.items()})
    return session.path


def test_the_window_trains_by_itself_and_switches_between_probes(
    user, walked, ask, qtbot, monkeypatch
):
    monkeypatch.setattr(background, "QUIET_MS", 0)
    review, bridge = user.open(walked), user.window.bridge
    with qtbot.waitSignal(bridge.result_waiting, timeout=60_000):
        bridge.call(lambda s: [s.judge(f"p1{n}c0", f"p1{n}c1", "match") for n in range(6)])
    user.wait()
    before = review.page.candidates
    assert ask(bridge, Session.training_status).report is None
    assert review.page.candidates == before
    user.press("Return")
    assert ask(bridge, Session.training_status).report.identities == 6


def test_review_says_why_a_tile_is_there_and_when_to_stop(user, walked):
    review = user.open(walked)
    assert "c0, as is usual" in review.reason.text()
    (divider,) = (tile.rank for tile in review.grid.tiles if tile.divides)
    assert 4 <= divider <= 6  # The probe has three matches.
    user.press("M", "M")
    assert "Probably" not in review.notice.text.text()
    user.press("M")
    assert sorted(review.page.confirmed) == ["p00c1", "p00c2", "p00c3"]
    assert review.notice.text.text().startswith("Probably done")
    assert review.grid.tiles[0].divides
    assert review.page.total == 313
    user.press("Return")
    assert review.notice.text.text().startswith("Probably not here")


def test_the_tab_shows_transit_times_and_a_wrong_clock_and_turns_times_off(
    user, walked, ask, dialog
):
    user.open(walked)
    user.press("Ctrl+5")
    panel = user.window.tabs.panels[4]
    assert re.search(r"c0 c1 (39|40|41) s", words(panel))
    assert "clock" not in words(panel)
    ask(user.window.bridge, lambda session: session.set_clock_offset("c1", 7200 * 3))
    assert "The clock of c1 seems to be about 6 h ahead of the rest." in words(panel)
    click(panel, "Set the clocks")
    dialog(ClocksDialog).reject()
    panel.transit.switch.click()
    user.wait()
    assert "Times are turned off" in words(panel)
    assert not ask(user.window.bridge, lambda session: session.uses_times)


def test_a_model_starts_a_new_session_from_the_menu(open_tab, user, ask, dialog, tmp_path):
    panel = open_tab(12)
    user.press("T")
    click(panel.trainer, "Export model")
    dialog(ExportDialog).reject()
    ask(user.window.bridge, lambda session: session.export(tmp_path / "m.h5", format="model"))
    user.window.commands["from_model"].trigger()
    for name in ("m.h5", "new.reid"):
        chooser = dialog(QFileDialog)
        chooser.focusWidget().setText(str(tmp_path / name))
        chooser.accept()
    user.wait()
    user.press("Ctrl+5")
    assert user.window.bridge.path.name == "new.reid"
    assert "Trained in another session" in words(user.window.tabs.panels[4])
