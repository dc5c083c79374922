"""What was understood of a source or why it cannot be read, and what an import left out."""

from collections.abc import Sequence

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon, QPixmap
from PySide6.QtWidgets import (
    QAbstractItemView,
    QHeaderView,
    QPlainTextEdit,
    QStackedWidget,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.items import Skipped
from reid_desktop.domain.wording import counted
from reid_desktop.gui.importing.recordings import RecordingsTable
from reid_desktop.gui.theme import icon
from reid_desktop.gui.widgets.basic import Dialog, EmptyState, accessible, card, label, tooltip
from reid_desktop.workflow.importing.differences import listed
from reid_desktop.workflow.importing.intake import ImportReport, remarks
from reid_desktop.workflow.importing.preview import Preview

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
    """If known items differ from the source, accepting it applies the differences."""

    def __init__(self, parent: QWidget, report: ImportReport) -> None:
        super().__init__(parent, "Import finished")
        self.remarks, differences = Remarks(), report.differences
        summary = label(report.summary, "figure", wrap=True)
        verb = f"Apply {counted(len(differences), 'difference')}" if differences else "Close"
        buttons = self.buttons(verb, cancel=bool(differences))
        self.lay_out(summary, (self.remarks, 1), buttons)
        self.remarks.show_remarks(
            [*report.notes, *listed(differences, MOST_LISTED)], report.skipped
        )
        self.setMinimumWidth(620)


PICTURE_SIDE = 56
WIDEST_COLUMN = 240
COLUMN_GAP = 12
MOST_REMARKS = 4
GUESSES = "Cameras and starts in italics are only guesses. Type over any that is wrong."
SOURCES = (
    "A folder of recordings or images, a table, a tracker's or detector's output, a feature file, "
    "or a data set such as Market-1501."
)


class PreviewPane(QStackedWidget):
    def __init__(self) -> None:
        super().__init__()
        self.summary = label(look="heading", wrap=True)
        self.trouble = label(look="bad", wrap=True)
        self.remarks = Remarks()
        self.table = _sample_table()
        self.recordings = RecordingsTable()
        self.recordings.refused.connect(self.warn)
        self._hint = label(GUESSES, "muted", wrap=True)
        tables = (self.table, 1), self._hint, (self.recordings, 1)
        self._understood = card(self.summary, *tables, self.trouble, self.remarks)
        self.addWidget(self._understood)
        self._states = {
            name: EmptyState(name, "", "")
            for name in ("folder-open-outline", "help-circle-outline", "alert-circle-outline")
        }
        for state in self._states.values():
            self.addWidget(card(state))
        self.say("Choose what to import", SOURCES)

    def say(self, title: str, advice: str, icon_name: str = "folder-open-outline") -> None:
        self._states[icon_name].say(title, advice)
        self.setCurrentIndex(1 + list(self._states).index(icon_name))

    def show_preview(self, seen: Preview) -> None:
        self.summary.setText(seen.summary)
        self.trouble.hide()
        self.remarks.show_remarks(seen.notes, seen.skipped)
        lines_of_remarks = min(self.remarks.blockCount() + 1, MOST_REMARKS)
        self.remarks.setFixedHeight(lines_of_remarks * self.fontMetrics().lineSpacing() + 20)
        self.table.setHidden(bool(seen.footage))
        for part in (self._hint, self.recordings):
            part.setVisible(bool(seen.footage))
        if seen.footage:
            self.recordings.show_footage(seen.footage)
        else:
            self._show_sample(seen)
        self.setCurrentWidget(self._understood)

    def _show_sample(self, seen: Preview) -> None:
        header, *lines = seen.table()
        self.table.clear()
        self.table.setRowCount(len(lines))
        self.table.setColumnCount(len(header) + 1)
        self.table.setHorizontalHeaderLabels(["", *map(str.capitalize, header)])
        self.table.setColumnHidden(0, not any(item.path for item in seen.sample))
        for row, line in enumerate(lines):
            for place, text in enumerate(line, start=1):
                self.table.setItem(row, place, QTableWidgetItem(text))
        self.table.resizeColumnsToContents()
        for place in range(1, len(header)):
            self.table.setColumnWidth(place, self.table.columnWidth(place) + COLUMN_GAP)
        self.table.setColumnWidth(0, PICTURE_SIDE + 8)

    def show_pictures(self, pictures: Sequence[bytes | ReidError]) -> None:
        """A thumbnail for each row of the sample, or why there is none."""
        for row, picture in enumerate(pictures):
            cell = QTableWidgetItem()
            if isinstance(picture, bytes):
                pixmap = QPixmap()
                pixmap.loadFromData(picture)
                cell.setIcon(QIcon(pixmap))
            else:
                cell.setIcon(icon("image-off-outline", "disabled"))
                cell.setToolTip(tooltip(str(picture)))
            self.table.setItem(row, 0, cell)
        if errors := [picture for picture in pictures if isinstance(picture, ReidError)]:
            self.warn(str(errors[0]))

    def warn(self, text: str) -> None:
        self.trouble.setText(text)
        self.trouble.show()


def _sample_table() -> QTableWidget:
    table = accessible(QTableWidget(), "A sample of the items")
    table.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
    table.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
    table.setTabKeyNavigation(False)
    table.setShowGrid(False)
    table.setWordWrap(False)
    table.setTextElideMode(Qt.TextElideMode.ElideLeft)
    table.setIconSize(QSize(PICTURE_SIDE, PICTURE_SIDE))
    table.verticalHeader().hide()
    table.verticalHeader().setMinimumSectionSize(0)
    table.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
    table.horizontalHeader().setMaximumSectionSize(WIDEST_COLUMN)
    table.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
    table.horizontalHeader().setStretchLastSection(True)
    return table
