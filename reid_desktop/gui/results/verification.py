"""Checking a session, and saying what was found."""

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from reid_desktop.domain.progress import Progress
from reid_desktop.domain.wording import counted
from reid_desktop.gui.session.bridge import Bridge
from reid_desktop.gui.widgets.basic import STRETCH, Dialog, IconLabel, accessible, label, row
from reid_desktop.workflow.session import Session
from reid_desktop.workflow.verify import Verification


def verify_session(bridge: Bridge, parent: QWidget) -> None:
    def check(progress: Progress) -> Verification:
        # Opened afresh, so that what is checked is what is on disk, and review can go on.
        with Session.open(bridge.path, read_only=True) as session:
            return session.verify(progress=progress)

    bridge.background("Verifying", check, lambda found: VerifiedDialog(parent, found).open())


class VerifiedDialog(Dialog):
    def __init__(self, parent: QWidget, found: Verification) -> None:
        super().__init__(parent, "Verify the session")
        if found.problems:
            sign = IconLabel("alert-circle-outline", "bad", 32)
            self.verdict = label(f"{counted(len(found.problems), 'problem')} found", "figure")
        else:
            sign = IconLabel("shield-check-outline", "good", 32)
            self.verdict = label("The session is whole", "figure")
        told = (
            f"Checked {counted(found.files, 'file')} and a log of {counted(found.events, 'event')}."
        )
        if found.missing_originals:
            told += (
                f" Originals that are not where they were imported: {found.missing_originals:,}. "
                "The session works without them; if they have moved, use File > Relink."
            )
        self.checked = label(told, wrap=True)
        self.problems = accessible(
            QPlainTextEdit("\n".join(found.problems), readOnly=True), "Problems"
        )
        self.problems.setTabChangesFocus(True)
        heading, closing = row(sign, self.verdict, STRETCH), self.buttons("Close", cancel=False)
        self.lay_out(heading, self.checked, self.problems, closing)
        self.problems.setVisible(bool(found.problems))
        self.setMinimumWidth(640 if found.problems else 440)
