"""The Groups tab, by keyboard and mouse."""

import pytest

from reid_desktop import Session
from tests.crowds import crowd


@pytest.fixture
def open_groups(user, tmp_path):
    def open_with(name_of=lambda key: None):
        columns = crowd(people=24, cameras=6, width=64)
        with Session.create(tmp_path / "pool.reid") as session:
            session.add_features(**columns, identities=list(map(name_of, columns["keys"])))
        user.open(session.path)
        user.press("Ctrl+3")
        return user.window.tabs.panels[2]

    return open_with


def test_the_keyboard_alone_toggles_marks_junk_answers_and_undoes(user, open_groups, ask):
    sheet = open_groups().sheet
    question = sheet.page.question
    first, second, *others = question.candidates
    user.press("Space", "Right", "J", "Return")
    expected = [(first.key, "look-alike" if first.likely else "match")]
    expected += [(one.key, "match") for one in others if one.likely]
    assert [verdict[1:] for verdict in user.saved_verdicts()] == expected
    assert ask(user.window.bridge, lambda session: session.outcome(second.key)) == "junk"
    assert sheet.page.question != question
    user.press("Ctrl+Z")
    assert (sheet.page.question, user.saved_verdicts()) == (question, [])


def test_a_click_toggles_and_a_doubled_enter_answers_once(user, open_groups, ask):
    sheet = open_groups().sheet
    clicked = sheet.page.question.candidates[1]
    user.click(sheet.grid, 1)
    assert (clicked.key in sheet.states) != clicked.likely
    user.press("Return")
    user.press("Return", pause=0.05)
    assert ask(user.window.bridge, lambda session: len(session.workspace.log.done)) == 1


def test_the_counts_lead_to_their_queues_and_joining_names_asks_first(user, open_groups, dialog):
    panel = open_groups(lambda key: "twin" if key[:3] == "p00" and key[-1] > "2" else key[:3])
    assert panel.buttons["duplicates"].text().startswith("1 likely duplicate")
    user.press("3", "N")
    panel.sheet.grid.select(tile.key for tile in panel.sheet.grid.tiles if tile.key[:3] == "p00")
    user.press("Space", "Return")
    box = dialog()
    assert ("“twin”" in box.text(), user.saved_verdicts()) == (True, [])
    box.defaultButton().click()
    user.wait()
    assert [(a[:3], b[:3], kind) for a, b, kind in user.saved_verdicts()] == [
        ("p00", "p00", "match")
    ]
    assert (panel.empty.isVisible(), panel.counts.likely_duplicates) == (True, 0)


def test_doubtful_images_are_moved_removed_or_checked(user, open_groups, ask):
    wrong = {"p00c0": "p10", "p01c1": "p11", "p02c2": "p12"}
    view, keys = open_groups(lambda key: wrong.get(key, key[:3])).doubt, []
    user.press("4")
    for key in "M", "Del", "K":
        keys.append(view.page.doubt.key)
        user.press(key)
    names = ask(user.window.bridge, lambda session: list(map(session.name_of, keys)))
    assert names == [keys[0][:3], None, wrong[keys[2]]]
    user.press("Ctrl+Z")
    assert view.page.doubt.key == keys[2]
