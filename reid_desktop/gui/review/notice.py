"""A line above the candidates, for what the user should not miss."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QPushButton

from reid_desktop.domain.wording import counted
from reid_desktop.gui.captions import OUTCOMES
from reid_desktop.gui.review.page import Page
from reid_desktop.gui.widgets.basic import ElidedLabel, IconLabel, row

FIRST_STEPS = "Right-click the tile that matches the probe, or select it and press M."


class Notice(QFrame):
    """It always has something to say, so that the tiles below never jump."""

    def __init__(self, bring_back: QPushButton) -> None:
        super().__init__()
        self.text = ElidedLabel()
        self.text.cut = Qt.TextElideMode.ElideRight
        self._bring_back = bring_back
        self._alert = IconLabel("alert-circle", "warning")
        self.setProperty("look", "notice")
        self.setFixedHeight(bring_back.sizeHint().height())
        line = row(self._alert, (self.text, 1), bring_back)
        line.setContentsMargins(10, 0, 0, 0)
        self.setLayout(line)

    def show_page(self, page: Page) -> None:
        self.text.setText(_advice(page))
        self.setToolTip(self.text.text())
        self._alert.setVisible(bool(page.likely_missed))
        self._bring_back.setVisible(page.passed_over > 0)


def _advice(page: Page) -> str:
    if page.likely_missed:
        return f"The match has made {counted(len(page.likely_missed), 'passed-over image')} likely."
    if page.outcome == "matched":
        return "Matched. Look for more, or go on. ↑ marks what a match moved up."
    if page.outcome:
        return f"Finished: {OUTCOMES[page.outcome].text.lower()}."
    if not page.candidates:
        return "There is nothing to compare with. Finish the probe, or go on to the next."
    if page.candidates[0].passed_over:
        return "You have seen them all. Finish the probe as a new individual, or as not found."
    if page.passed_over:
        return f"{counted(page.passed_over, 'image')} passed over, and moved to the end."
    if page.is_first:
        return FIRST_STEPS
    return "Most alike first. Each match and strong negative teaches the ranking."
