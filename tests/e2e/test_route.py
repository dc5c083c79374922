"""Playback and the timeline, in the real window."""

from datetime import timedelta

import pytest
from PIL import ImageQt
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from reid_desktop.gui.importing.probe import ProbeDialog
from reid_desktop.gui.widgets.playback import PlaybackDialog
from tests.exporters.recordings import START, add_recordings, find_wanted, first_key
from tests.features.numbered_videos import number_on


@pytest.fixture
def review(user, session, tmp_path):
    add_recordings(session, tmp_path / "footage")
    find_wanted(session)
    session.current_probe = "still.png"
    user.keys = {camera: first_key(session, camera, 1) for camera in ("gate", "yard")}
    session.close()
    return user.open(session.path)


@pytest.fixture
def player(user, review, qtbot):
    """Playing the yard's track, which lasts from the first frame to the 30th."""
    review.grid.select(t.key for t in review.grid.tiles if t.key.startswith("yard"))
    user.press("V")
    player = user.window.findChild(PlaybackDialog)
    qtbot.waitUntil(lambda: player.shown is not None)
    yield player
    if user.window.findChild(PlaybackDialog):
        player.reject()


def shown_after(player, qtbot, *commands):
    for name in commands:
        player.commands[name].trigger()
    qtbot.waitUntil(lambda: player.shown == player.slider.value())
    return number_on(ImageQt.fromqpixmap(player.view.pixmap)) + 1


def test_one_key_plays_and_others_step_and_jump(player, qtbot):
    start = player.shown
    qtbot.waitUntil(lambda: player.shown > start + 2)
    assert shown_after(player, qtbot, "exit") == 30
    assert "14:05:01.16" in player.caption.text()
    assert shown_after(player, qtbot, "on", "on", "back") == 31
    assert "after the track" in player.caption.text()
    assert shown_after(player, qtbot, "entry") == 1
    assert not player.commands["cut"].isEnabled()


def test_a_track_is_cut_at_the_frame_on_screen(user, player, qtbot):
    assert shown_after(player, qtbot, "entry", *["on"] * 14) == 15
    player.commands["cut"].trigger()
    user.wait()
    visits = []
    user.window.bridge.read(lambda session: session.visits(user.keys["yard"]), visits.extend)
    user.wait()
    assert [visit.seconds for visit in visits] == [0.52]


def test_the_frame_on_screen_can_give_a_probe(user, player, qtbot):
    assert shown_after(player, qtbot, "exit") == 30
    with qtbot.waitSignal(user.window.bridge.frame_chosen) as chosen:
        player.commands["probe"].trigger()
    user.wait()
    assert (chosen.args[0].name, chosen.args[1]) == ("yard.mp4", 1.16)
    user.window.findChild(ProbeDialog).reject()


def test_a_missing_recording_is_named(user, review, qtbot, tmp_path):
    (tmp_path / "footage").rename(tmp_path / "moved")
    review.grid.select(tile.key for tile in review.grid.tiles[:1])
    user.press("V")
    player = user.window.findChild(PlaybackDialog)
    qtbot.waitUntil(lambda: "Relink" in player.problem.text())
    player.reject()


@pytest.mark.parametrize(
    ("text", "cameras", "since", "found"),
    [
        ("Search yard", {"yard"}, None, ["yard"]),
        ("Search all cameras: 03 Apr 14:00:03", set(), 3.96, ["yard"]),
        ("Search hall: After", {"hall"}, 602.96, ["hall"]),
    ],
)
def test_a_gap_or_an_empty_lane_is_searched(user, review, text, cameras, since, found):
    user.press("Ctrl+2", "Ctrl+F", "W", "Down")
    timeline = user.window.tabs.panels[1].sheet.timeline
    target = next(target for target in timeline.targets() if target.text.startswith(text))
    QTest.mouseClick(timeline, Qt.LeftButton, pos=target.rect.center().toPoint())
    user.wait()
    assert review.isVisible()
    assert (review.page.probe, review.page.scope.cameras) == ("still.png", cameras)
    assert review.page.scope.period.since == (since and START + timedelta(seconds=since))
    assert [candidate.key.partition("/")[0] for candidate in review.page.candidates] == found
