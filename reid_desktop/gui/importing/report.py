"""What an import left out, and why."""

from collections.abc import Sequence

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from reid_desktop.domain.items import Skipped
from reid_desktop.gui.widgets.basic import Dialog, column, label
from reid_desktop.workflow.importing.intake import ImportReport, remarks

MOST_LISTED = 5000


class Remarks(QPlainTextEdit):
    """Hidden while there are none."""

    def __init__(self) -> None:
        super().__init__(readOnly=True, tabChangesFocus=True)
        self.setAccessibleName("Notes, and what is left out")

    def show_remarks(self, notes: Sequence[str], skipped: Sequence[Skipped]) -> None:
        self.setPlainText("\n".join(remarks(notes, skipped, MOST_LISTED)))
        self.setHidden(not (notes or skipped))


class ReportDialog(Dialog):
    def __init__(self, parent: QWidget, report: ImportReport) -> None:
        super().__init__(parent, "Import finished")
        self.remarks = Remarks()
        summary = label(report.summary, "figure", wrap=True)
        buttons = self.buttons("Close", cancel=False)
        self.setLayout(column(summary, (self.remarks, 1), buttons, margin=20, spacing=12))
        self.remarks.show_remarks(report.notes, report.skipped)
        self.setMinimumWidth(620)
