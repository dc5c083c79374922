"""Brightness and rotation of the large pictures."""

import pytest
from PySide6.QtGui import QColor

from tests.importers.samples import picture


def test_a_picture_is_brightened_and_turned_until_the_next_is_shown(user, session, tmp_path, qtbot):
    for name in "abc":
        picture(tmp_path / "in" / f"{name}.png", (51, 51, 51 + ord(name) % 3), (200, 40))
    session.add(tmp_path / "in")
    session.close()
    side = user.open(session.path).comparison.selected
    qtbot.waitUntil(lambda: bool(side.picture.pixmap))

    def red(right, down):
        shot = side.picture.grab().toImage()
        return QColor(shot.pixel(int(shot.width() * right), int(shot.height() * down))).red()

    user.press("A")
    assert red(0.5, 0.5) == red(0.05, 0.5) == pytest.approx(51, abs=2)
    side.adjustments.brightness.setValue(10)
    side.adjustments.rotation.setValue(90)
    assert red(0.5, 0.05) == pytest.approx(255 * (1 - 0.8**2), abs=3)
    assert red(0.05, 0.5) != red(0.5, 0.05)
    user.press("Right")
    assert (side.picture.brightness, side.picture.degrees) == (0, 0)
