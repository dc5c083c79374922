"""The list of probes, with how each has ended."""

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QHeaderView, QTableView, QWidget

from reid_desktop.domain.arrays import Ints
from reid_desktop.domain.ledger import STATES
from reid_desktop.gui import captions
from reid_desktop.gui.captions import OUTCOMES, Mark, short_name
from reid_desktop.gui.session.bridge import Bridge
from reid_desktop.gui.theme import icon
from reid_desktop.gui.widgets.actions import key_name
from reid_desktop.gui.widgets.basic import SearchField, accessible, button, column, tooltip
from reid_desktop.gui.widgets.tiles import Index
from reid_desktop.workflow.page import find_probe

OPEN = Mark("Open", "circle-outline", "disabled")
ROOT = QModelIndex()


class ProbeList(QWidget):
    chosen = Signal(str)

    def __init__(self, bridge: Bridge, add_probe: QAction) -> None:
        super().__init__()
        self._bridge = bridge
        self._model = _Probes(bridge, self)
        self._following = False
        self.search = SearchField("Find a probe")
        self.search.returnPressed.connect(self._find)
        # A list view measures every row, which takes seconds for a million. A table does not.
        self.table = accessible(QTableView(showGrid=False, wordWrap=False), "Probes")
        self.table.setTabKeyNavigation(False)
        self.table.setModel(self._model)
        self.table.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.table.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.table.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.table.horizontalHeader().hide()
        self.table.verticalHeader().hide()
        self.table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 10)
        self.table.selectionModel().selectionChanged.connect(self._choose)
        self.add = button("New probe…", add_probe.trigger, "plus", "flat")
        self.add.setToolTip(f"Search for someone in a picture ({key_name(add_probe)})")
        self.add.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setLayout(column(self.search, self.table, self.add, spacing=4))
        bridge.items_changed.connect(self._model.reset)

    def show_states(self, states: Ints) -> None:
        self._model.states = states
        self.table.viewport().update()

    def follow(self, probe: str, rows: Ints) -> None:
        """Point at the probe, which may be any item and so may not be listed."""
        if rows is not self._model.rows and not np.array_equal(rows, self._model.rows):
            self._model.list_rows(rows)
        row = self._model.catalogue.row(probe)
        place = int(np.searchsorted(rows, row))
        listed = row in rows[place : place + 1]
        self._following = True
        self.table.setCurrentIndex(self._model.index(place, 0) if listed else ROOT)
        self._following = False

    def _choose(self) -> None:
        if not self._following and (selected := self.table.selectedIndexes()):
            self.chosen.emit(self._model.key(selected[0].row()))

    def _find(self) -> None:
        text, start = self.search.text().strip(), self.table.currentIndex().row() + 1
        self._bridge.read(lambda session: find_probe(session, text, start), self._found)

    def _found(self, key: str | None) -> None:
        if key:
            self.chosen.emit(key)
        else:
            self._bridge.said.emit(f"No probe has “{self.search.text()}” in its name.")


class _Probes(QAbstractTableModel):
    def __init__(self, bridge: Bridge, parent: QWidget) -> None:
        super().__init__(parent)
        self._bridge = bridge
        self.reset()

    def reset(self) -> None:
        catalogue = self._bridge.catalogue
        self.beginResetModel()
        self.catalogue, self.rows = catalogue, catalogue.probes
        self.states: Ints = np.zeros(len(catalogue), dtype=np.int8)
        ends = catalogue.keys(np.concatenate([catalogue.probes[:1], catalogue.probes[-1:]]))
        folders = {key.removesuffix(short_name(key)) for key in ends}
        self._folder = folders.pop() if len(folders) == 1 else ""
        """Left off the names, where it would only repeat."""
        self.endResetModel()

    def list_rows(self, rows: Ints) -> None:
        self.beginResetModel()
        self.rows = rows
        self.endResetModel()

    def key(self, place: int) -> str:
        return self.catalogue.key(self.rows[place])

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index = ROOT) -> int:
        return 1

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        place = index.row()
        match role:
            case Qt.ItemDataRole.DisplayRole:
                return self._name(place)
            case Qt.ItemDataRole.DecorationRole:
                return icon(*self._mark(place)[1:])
            case Qt.ItemDataRole.ToolTipRole:
                return tooltip(f"{self.key(place)}\n{self._mark(place).text}")
            case Qt.ItemDataRole.AccessibleDescriptionRole:
                return self._mark(place).text
        return None

    def _name(self, place: int) -> str:
        item = self.catalogue.item(self.rows[place])
        if item.track is None:
            return item.key.removeprefix(self._folder)
        return " · ".join(
            filter(None, (f"Track {item.track}", item.camera and captions.place(item)))
        )

    def _mark(self, place: int) -> Mark:
        outcome = STATES[self.states[self.rows[place]]]
        return OUTCOMES[outcome] if outcome else OPEN
