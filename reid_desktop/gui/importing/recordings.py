"""The import dialog's row for each raw recording, where a guessed camera or start is put right."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableWidget, QTableWidgetItem

from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.values import as_time
from reid_desktop.gui.theme import colours
from reid_desktop.gui.widgets.basic import tooltip
from reid_desktop.importers.source import Footage
from reid_desktop.workflow.importing.preview import FOOTAGE_HEADER, footage_row

_FIELDS = {FOOTAGE_HEADER.index(field): field for field in ("camera", "start")}


class RecordingsTable(QTableWidget):
    """`given` is the option `recordings`: what the user has typed."""

    refused = Signal(str)
    edited = Signal()

    def __init__(self) -> None:
        super().__init__(0, len(FOOTAGE_HEADER))
        self.given: dict[str, dict[str, Any]] = {}
        self._footage: Sequence[Footage] = ()
        self.setAccessibleName("The recordings. Type over a camera or a start to change it")
        self.setHorizontalHeaderLabels(list(map(str.capitalize, FOOTAGE_HEADER)))
        self.setEditTriggers(
            QAbstractItemView.EditTrigger.DoubleClicked
            | QAbstractItemView.EditTrigger.SelectedClicked
            | QAbstractItemView.EditTrigger.EditKeyPressed
            | QAbstractItemView.EditTrigger.AnyKeyPressed
        )
        self.setTabKeyNavigation(False)
        self.setWordWrap(False)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.verticalHeader().hide()
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.itemChanged.connect(self._take)

    def show_footage(self, footage: Sequence[Footage]) -> None:
        self._footage = footage
        self.setRowCount(len(footage))
        with QSignalBlocker(self):
            for row, one in enumerate(footage):
                guessed = {"camera": one.camera_is_guess, "start": one.start_guessed_from}
                for column, text in enumerate(footage_row(one)):
                    if (cell := self.item(row, column)) is None:  # Others may be being typed in.
                        self.setItem(row, column, cell := QTableWidgetItem())
                    _fill(cell, text, column in _FIELDS, bool(guessed.get(FOOTAGE_HEADER[column])))

    def _take(self, cell: QTableWidgetItem) -> None:
        """For every selected row too, as one camera's recordings are often many."""
        field, text = _FIELDS[cell.column()], cell.text().strip()
        try:
            value = as_time(text, "Cannot use that start") if field == "start" else text
        except ReidError as error:
            self.show_footage(self._footage)
            self.refused.emit(str(error))
            return
        selected = (other.row() for other in self.selectedItems() if field == "camera")
        for row in {cell.row(), *selected}:
            self.given.setdefault(self._footage[row].name, {})[field] = value
        self.edited.emit()


def _fill(cell: QTableWidgetItem, text: str, is_editable: bool, is_guess: bool) -> None:
    cell.setText(text)
    cell.setToolTip(tooltip(text))
    font = cell.font()
    font.setItalic(is_guess)
    cell.setFont(font)
    cell.setData(Qt.ItemDataRole.ForegroundRole, colours.warning if is_guess else None)
    if not is_editable:
        cell.setFlags(cell.flags() & ~Qt.ItemFlag.ItemIsEditable)
