"""The list of probes, with how each has ended."""

from collections.abc import Callable, Iterable

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QCheckBox, QHeaderView, QTableView, QWidget

from reid_desktop.domain.ledger import STATES
from reid_desktop.gui import captions
from reid_desktop.gui.captions import OUTCOMES
from reid_desktop.gui.session.bridge import Bridge
from reid_desktop.gui.widgets.actions import key_name
from reid_desktop.gui.widgets.basic import (
    STRETCH,
    SearchField,
    accessible,
    button,
    column,
    label,
    row,
    tooltip,
)
from reid_desktop.gui.widgets.rows import Row, RowDelegate
from reid_desktop.gui.widgets.tiles import Index
from reid_desktop.workflow.probes import ProbeFilter, ProbeListing, identity_names, list_probes

ROOT = QModelIndex()


class ProbeList(QWidget):
    chosen = Signal(str)

    def __init__(self, bridge: Bridge, add_probe: QAction) -> None:
        super().__init__()
        self._bridge = bridge
        self._model = _Probes(bridge, self)
        self._probe: tuple[str, ...] = ()
        self._following = False
        self.search = SearchField("Find a probe")
        self.search.setToolTip("By its name, file, track or camera")
        self.open_only = accessible(QCheckBox("Open only"), "Open probes only")
        self.open_only.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.count = label(look="muted")
        # A list view measures every row, which takes seconds for a million. A table does not.
        self.table = accessible(QTableView(showGrid=False, wordWrap=False), "Probes")
        self.table.setTabKeyNavigation(False)
        self.table.setModel(self._model)
        self.table.setItemDelegate(delegate := RowDelegate(bridge, self._model.row, self.table))
        self.table.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.table.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.table.horizontalHeader().hide()
        self.table.verticalHeader().hide()
        self.table.verticalHeader().setDefaultSectionSize(delegate.row_height)
        self.add = button("New probe…", add_probe.trigger, "plus", "flat")
        self.add.setToolTip(f"Search for someone in a picture ({key_name(add_probe)})")
        self.add.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        shown = row(self.open_only, STRETCH, self.count, margin=2, spacing=0)
        self.setLayout(column(self.search, shown, self.table, self.add, spacing=4))
        self.search.textChanged.connect(self.refresh)
        self.search.returnPressed.connect(lambda: self._read(self._choose_next))
        self.open_only.toggled.connect(self.refresh)
        self.table.selectionModel().selectionChanged.connect(self._choose)
        self.table.verticalScrollBar().valueChanged.connect(self._read_names)
        self.table.verticalScrollBar().rangeChanged.connect(self._read_names)
        bridge.thumbnails.decoded.connect(self.table.viewport().update)
        bridge.items_changed.connect(self.refresh)
        self.refresh()

    def refresh(self) -> None:
        self._read(self._show)

    def follow(self, *probe: str) -> None:
        """Point at the probe, given by all its items. It may not be listed."""
        self._probe = probe
        place = self._model.place_of(probe)
        if place != self.table.currentIndex().row():
            self._following = True
            self.table.setCurrentIndex(self._model.index(place, 0))
            self._following = False

    def _read(self, on_result: Callable[[ProbeListing], object]) -> None:
        wanted = ProbeFilter(self.search.text(), self.open_only.isChecked())
        self._bridge.read(lambda session: list_probes(session, wanted), on_result)

    def _show(self, listing: ProbeListing) -> None:
        self._model.show_listing(listing)
        self.count.setText(f"{len(listing.rows):,}")
        self.follow(*self._probe)
        self._read_names()

    def _read_names(self) -> None:
        """Only those in view, since there may be a million."""
        top = self.table.verticalScrollBar().value()
        rows = self.table.height() // self.table.verticalHeader().defaultSectionSize() + 2
        keys = [self._model.key(n) for n in range(self._model.rowCount())[top : top + rows]]
        self._bridge.read(lambda session: identity_names(session.workspace, keys), self._show_names)

    def _show_names(self, names: dict[str, str]) -> None:
        self._model.names = names
        self.table.viewport().update()

    def _choose(self) -> None:
        if not self._following and (selected := self.table.selectedIndexes()):
            self.chosen.emit(self._model.key(selected[0].row()))

    def _choose_next(self, listing: ProbeListing) -> None:
        self._show(listing)
        if count := len(listing.rows):
            self.chosen.emit(self._model.key((self.table.currentIndex().row() + 1) % count))
        else:
            self._bridge.said.emit(f"No probe has “{self.search.text()}” in its name.")


class _Probes(QAbstractTableModel):
    def __init__(self, bridge: Bridge, parent: QWidget) -> None:
        super().__init__(parent)
        self._listing = ProbeListing(bridge.catalogue, np.empty(0, int), np.empty(0, int))
        self.names: dict[str, str] = {}

    def show_listing(self, listing: ProbeListing) -> None:
        if np.array_equal(listing.rows, self._listing.rows):
            self._listing = listing
        else:
            self.beginResetModel()
            self._listing = listing
            self.endResetModel()

    def key(self, place: int) -> str:
        return self._listing.catalogue.key(self._listing.rows[place])

    def place_of(self, keys: Iterable[str]) -> int:
        rows = [row for row in map(self._listing.catalogue.find, keys) if row is not None]
        places = np.flatnonzero(np.isin(self._listing.rows, rows))
        return int(places[0]) if len(places) else -1

    def row(self, place: int) -> Row:
        catalogue, rows, states = self._listing
        item, outcome = catalogue.item(rows[place]), STATES[states[place]]
        title = captions.stem(item.key) if item.track is None else f"Track {item.track}"
        if item.encounter:
            title = f"Encounter {item.encounter}"
        detail = captions.place(item) if item.camera else item.key.rpartition("/")[0]
        if name := self.names.get(item.key):
            title, detail = name, detail if item.track and detail else title
        return Row([item.key], title, detail, OUTCOMES[outcome] if outcome else None)

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self._listing.rows)

    def columnCount(self, parent: Index = ROOT) -> int:
        return 1

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        if role not in (Qt.ItemDataRole.AccessibleTextRole, Qt.ItemDataRole.ToolTipRole):
            return None
        (key,), title, detail, mark, _ = self.row(index.row())
        text = "\n".join(filter(None, (title, detail, key, mark.text if mark else "Open")))
        return tooltip(text) if role == Qt.ItemDataRole.ToolTipRole else text
