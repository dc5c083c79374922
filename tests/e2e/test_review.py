"""Reviewing in the real window, by mouse and by keyboard."""

from threading import Event

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest

from reid_desktop import Session
from reid_desktop.gui.captions import shared_start
from reid_desktop.gui.review.filters import PeriodDialog
from reid_desktop.gui.review.reviewer import FIRST_PAGE
from reid_desktop.gui.widgets.contradiction import ContradictionDialog


def keys(grid):
    return [tile.key for tile in grid.tiles]


def test_a_right_click_saves_a_match_and_ranks_again(user, review, qtbot):
    probe, clicked = review.page.probe, keys(review.grid)[3]
    user.click(review.grid, 3, Qt.RightButton)
    qtbot.waitUntil(review.tile_menu.isVisible)
    user.choose(review.tile_menu, "True match")
    assert user.saved_verdicts() == [(probe, clicked, "match")]
    assert keys(review.judged.grid) == [clicked]
    with Session.open(user.window.bridge.path, read_only=True) as session:
        assert keys(review.grid)[:20] == [c.key for c in session.rank(probe, 20)]
    qtbot.waitUntil(lambda: "1 of 9 probes · 1 verdict" in user.window.status.counts.text())
    qtbot.waitUntil(lambda: review.learning.chart.ranks == [4])


def test_the_keys_in_the_menu_work_while_it_is_open(user, review, qtbot):
    clicked = keys(review.grid)[3]
    user.click(review.grid, 3, Qt.RightButton)
    qtbot.waitUntil(review.tile_menu.isVisible)
    user.press("X")
    assert user.saved_verdicts() == [(review.page.probe, clicked, "strong-negative")]
    assert review.tile_menu.isHidden()


@pytest.mark.parametrize(
    ("key", "kind"),
    [("M", "match"), ("X", "strong-negative"), ("L", "look-alike"), ("U", "unsure")],
)
def test_each_verdict_has_a_key(user, review, key, kind):
    second = keys(review.grid)[1]
    user.press("Right")
    assert review.comparison.selected.item.key == second
    user.press(key)
    assert user.saved_verdicts() == [(review.page.probe, second, kind)]


def test_several_tiles_are_one_step_to_undo_and_redo(user, review):
    before = keys(review.grid)
    user.click(review.grid, 2)
    user.click(review.grid, 5, modifier=Qt.ControlModifier)
    user.press("X")
    after = keys(review.grid)
    assert [item for _, item, _ in user.saved_verdicts()] == [before[2], before[5]]
    user.press("Ctrl+Z")
    # How many more than the first page are loaded depends on the fonts.
    assert (keys(review.grid)[:FIRST_PAGE], user.saved_verdicts()) == (before[:FIRST_PAGE], [])
    user.press("Ctrl+Shift+Z")
    assert keys(review.grid) == after


def test_undo_goes_back_to_the_probe_and_the_tile(user, review):
    probe, item = review.page.probe, keys(review.grid)[2]
    user.press("Right", "Right", "M", "Return", "Ctrl+Z")
    assert (review.page.probe, review.selection.keys) == (probe, [item])


def test_keys_pressed_during_a_rerank_go_to_the_tiles_on_show(user, review):
    user.choose(review.candidates.filters.camera_menu, "Hall")
    shown, busy = keys(review.grid), Event()
    user.window.bridge.read(lambda _: busy.wait(), bool)
    user.clock += 1
    for key in "MX":
        QTest.keySequence(user.window.windowHandle(), QKeySequence(key))
    busy.set()
    user.wait()
    assert [v[1:] for v in user.saved_verdicts()] == [
        (shown[0], "match"),
        (shown[1], "strong-negative"),
    ]


def test_keys_pressed_before_a_rerank_is_noticed_go_to_the_earlier_order(user, review, qtbot):
    shown = keys(review.grid)
    user.click(review.grid, 10)
    user.press("M")
    assert keys(review.grid)[:13] != shown[:10] + shown[11:14]
    user.press("L", "Right", "L", pause=0.1)
    assert [item for _, item, _ in user.saved_verdicts()] == [shown[10], shown[11], shown[13]]
    user.press("Right", pause=0.1)
    qtbot.waitUntil(lambda: keys(review.grid) == [c.key for c in review.page.candidates])


def test_a_key_too_soon_after_a_new_probe_decides_nothing(user, review):
    user.press("Return")
    user.press("M", "N", "J", pause=0.05)
    assert (user.saved_verdicts(), review.page.passed_over, review.page.outcome) == ([], 0, None)


def test_none_of_these_passes_over_what_was_in_view_and_one_key_brings_it_back(user, review):
    before, view = keys(review.grid), review.grid.viewport().rect()
    in_view = sum(view.contains(review.grid.tile_rect(n).center()) for n in range(len(before)))
    user.press("N")
    assert not set(keys(review.grid)[:10]) & set(before[:in_view])
    assert user.saved_verdicts() == []
    user.press("B")
    assert keys(review.grid)[:50] == before[:50]


def test_the_rank_of_a_match_counts_what_was_passed_over(user, review, qtbot):
    user.press("N")
    passed = review.page.passed_over
    user.press("Right", "M")
    qtbot.waitUntil(lambda: review.learning.chart.ranks == [passed + 2])


def test_the_window_says_when_a_match_makes_passed_over_images_likely(user, session):
    features = [[1, 0, 0], [1, 1, 0], [0.9, 1, 0], [0, 0, 1], [-1, 0, 0.2], [0, -1, 0.1]]
    session.add_features(features, keys=["probe", "found", "missed", "a", "b", "c"])
    session.pass_over("probe", ["missed"])
    session.close()
    review = user.open(session.path)
    user.press("M")
    assert review.notice.text.text() == "The match has made 1 passed-over image likely."
    user.press("B", "N")
    assert "passed-over" not in review.notice.text.text()


def test_the_grid_grows_on_scroll(user, review, qtbot):
    def reach_the_end():
        review.grid.scrollToBottom()
        assert len(review.grid.tiles) == review.page.total > 120

    qtbot.waitUntil(reach_the_end)


@pytest.mark.parametrize(("key", "outcome"), [("I", "new"), ("F", "not-found"), ("J", "junk")])
def test_a_probe_without_a_match_can_be_finished(user, review, key, outcome):
    probe = review.page.probe
    user.press(key)
    assert review.page.probe != probe
    user.press("Shift+Return")
    assert (review.page.probe, review.page.outcome, user.saved_verdicts()) == (probe, outcome, [])


def test_next_probe_skips_finished_ones_and_wraps_round(user, review):
    first = review.page.probe
    user.press("Return", *"J" * 8)
    assert review.page.probe == first
    user.press("Return")
    assert user.window.status.message.text().startswith("No other probe is open.")


def test_a_probe_is_found_by_name(user, review):
    catalogue = user.window.bridge.catalogue
    last = catalogue.key(catalogue.probes[-1])
    user.press("Ctrl+F", *last[:4], "Return")
    assert review.page.probe == last


def test_a_match_is_taken_back_from_the_tray(user, review):
    before = keys(review.grid)
    user.press("M")
    user.click(review.judged.grid, 0)
    user.press("Del")
    assert (user.saved_verdicts(), keys(review.grid)[:50]) == ([], before[:50])


def test_a_click_on_the_cursor_takes_the_keys_back_from_the_tray(user, review):
    user.press("M")
    user.click(review.judged.grid, 0)
    user.click(review.grid, 0)
    clicked = keys(review.grid)[0]
    user.press("L")
    assert user.saved_verdicts()[1][1:] == (clicked, "look-alike")


def test_the_tray_is_reached_by_keyboard(user, review):
    user.press("M", "Shift+Tab", "Del")
    assert user.saved_verdicts() == []


@pytest.mark.parametrize(("choice", "together"), [("keep", True), ("overrule", False)])
def test_a_contradiction_is_put_to_the_user(user, people, dialog, choice, together):
    people.judge("p00c0", "p00c1", "match")
    people.judge("p00c1", "p00c2", "match")
    people.close()
    review = user.open(people.path)
    user.click(review.judged.grid, keys(review.judged.grid).index("p00c2"))
    user.press("X")
    getattr(dialog(ContradictionDialog), choice).click()
    user.wait()
    assert ("p00c2" in review.page.confirmed) == together


def test_a_track_is_one_tile_that_expands_and_takes_one_verdict(user, session):
    features = [[1, 0, 0], [1, 0.1, 0], [1, 0.2, 0], [1, 0.3, 0], [0, 1, 0], [0, 0, 1]]
    session.add_features(features, keys=[*"pabcxy"], tracks=[None, "7", "7", "7", None, None])
    session.close()
    review = user.open(session.path)
    assert [tile.size for tile in review.grid.tiles] == [3, 1, 1]
    assert review.probes.table.model().rowCount() == 4
    user.press("E")
    assert keys(review.group.grid) == [*"abc"]
    user.press("M")
    assert sorted(keys(review.judged.grid)) == [*"abc"]


def test_camera_and_time_filters(user, review, dialog):
    filters, item = review.candidates.filters, user.window.bridge.item
    probe = item(review.page.probe)
    user.choose(filters.camera_menu, "Hall")
    user.choose(filters.camera_menu, "Garden")
    assert {item(key).camera for key in keys(review.grid)} == {"Hall", "Garden"}
    user.choose(filters.camera_menu, "All but the probe's")
    user.choose(filters.time_menu, "Within an hour of the probe")
    found = [item(key) for key in keys(review.grid)]
    assert probe.camera not in {other.camera for other in found}
    assert 0 < max(abs(other.time - probe.time).total_seconds() for other in found) <= 3600
    user.choose(filters.time_menu, "Between")
    period = dialog(PeriodDialog)
    period.since.setTime(period.since.time().fromString("08:05:00"))
    period.until.setTime(period.until.time().fromString("08:06:59"))
    period.accept()
    user.wait()
    assert {item(key).time.minute for key in keys(review.grid)} == {5, 6}


def test_the_pictures_enlarge_and_zoom_together(user, review):
    pictures = review.comparison.probe.picture, review.comparison.selected.picture
    width, before = pictures[0].width(), [picture.grab().toImage() for picture in pictures]
    user.press("+")
    assert all(p.grab().toImage() != image for p, image in zip(pictures, before, strict=True))
    user.click(review.grid, 20)
    user.press("Space")
    assert pictures[0].width() > 2 * width
    assert review.grid.viewport().rect().contains(review.grid.tile_rect(20))
    user.press("Esc")
    assert pictures[0].width() == width


def test_a_page_read_before_a_verdict_is_never_shown_after_it(user, review):
    bridge, judged, pages = user.window.bridge, keys(review.grid)[0], []
    is_read, may_answer = Event(), Event()
    review.reviewer.paged.connect(pages.append)
    review.reviewer.refresh()
    bridge.read(lambda _: (is_read.set(), may_answer.wait()), bool)
    is_read.wait()  # The page is ranked, and waits for the GUI thread.
    user.clock += 1
    review.judge("strong-negative")
    may_answer.set()
    user.wait()
    assert pages
    assert all(judged not in [c.key for c in page.candidates] for page in pages)


def listed(review):
    model = review.probes.table.model()
    return [model.row(place)[1:3] for place in range(model.rowCount())]


def test_the_probe_list_narrows_as_one_types_and_knows_names(user, people):
    people.judge("p03c0", "p03c1", "match")
    people.rename("p03c0", "p07's twin")
    people.rename("p03c0", "Zoë")
    people.set_note("p03c0", "Not p07")
    people.close()
    review = user.open(people.path)
    QTest.keyClicks(review.probes.search, "P07")
    user.wait()
    assert [title for title, _ in listed(review)] == ["p07c0", "p07c1", "p07c2"]
    review.probes.search.setText("ZOË")
    user.wait()
    assert listed(review) == [("Zoë", "p03c0"), ("Zoë", "p03c1")]


def test_the_next_probe_is_one_that_the_list_shows(user, people):
    people.close()
    review = user.open(people.path)
    review.probes.search.setText("c2")
    user.press("Return", "Return")
    assert review.page.probe == "p01c2"


def test_open_only_leaves_out_what_is_finished(user, review, qtbot):
    before = listed(review)
    review.probes.open_only.click()
    user.press("J", "M")
    qtbot.waitUntil(lambda: len(listed(review)) == len(before) - 1)
    user.press("Return")
    qtbot.waitUntil(lambda: listed(review) == before[2:])


def test_a_still_is_listed_first_and_counted_as_the_one_search(user, people, qtbot):
    people.add_features(people.workspace.catalogue.features[:1] + 0.01, ["still"], role="probe")
    people.close()
    review = user.open(people.path)
    assert review.page.probe == listed(review)[0][0] == "still"
    user.press("M", "Return")
    assert review.page.probe == "still"
    qtbot.waitUntil(lambda: "· 1 of 1 search ·" in user.window.status.counts.text())


def test_what_only_a_tracker_joined_is_not_called_confirmed(user, session):
    session.add_features([[1, 0], [1, 0.1], [1, 0.3], [0, 1]], [*"abxy"], tracks=[7, 7, 8, 9])
    session.close()
    review = user.open(session.path)
    titles = [review.judged.tabs.tabText(place) for place in range(2)]
    assert (titles, keys(review.judged.grid)) == (["Confirmed", "Same track  1"], [])
    user.press("M")
    assert keys(review.judged.grid) == ["x"]


@pytest.mark.parametrize(
    ("cameras", "spared"),
    [
        (["North Mall - Entrance", "North Mall - Exit"], "North Mall - "),
        (["site_cam_1", "site_cam_2"], "site_"),
        (["Entrance", "Exit"], ""),
        (["Car park"], ""),
    ],
)
def test_tiles_leave_off_what_all_cameras_share(cameras, spared):
    assert shared_start(cameras) == spared


def test_a_match_that_would_join_two_named_identities_asks_first(user, session, dialog):
    features = [[1, 0, 0], [1, 0.1, 0], [0, 1, 0], [0, 0, 1]]
    session.add_features(features, [*"abxy"], identities=["Ann", "Bea", None, None])
    session.close()
    user.open(session.path)
    user.press("M")
    assert dialog().text().startswith("Are “Ann” and “Bea” one individual?")
    QTest.keyClick(dialog(), Qt.Key_Return)
    user.wait()
    assert user.saved_verdicts() == []
    user.click(user.window.review.grid, 0)
    user.press("M")
    next(button for button in dialog().buttons() if "Join" in button.text()).click()
    user.wait()
    assert user.saved_verdicts() == [("a", "b", "match")]
