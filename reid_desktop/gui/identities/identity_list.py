"""Identities in a list that can be searched, and the same ones as a wall of pictures."""

from collections.abc import Collection, Sequence

from PySide6.QtCore import QItemSelectionModel, Qt, Signal
from PySide6.QtGui import QKeyEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from reid_desktop.domain.names import folded
from reid_desktop.domain.wording import counted
from reid_desktop.gui.session.bridge import Bridge
from reid_desktop.gui.widgets.basic import ENTER_KEYS, SearchField, column
from reid_desktop.gui.widgets.rows import Row, RowList
from reid_desktop.gui.widgets.tiles import Tile, TileGrid
from reid_desktop.workflow.review.profiles import Identity


def extent(images: int, cameras: int) -> str:
    return counted(images, "image") + (f" · {counted(cameras, 'camera')}" if cameras else "")


class IdentityList(QWidget):
    moved = Signal()
    """The cursor has moved, or the list has been filled anew."""

    def __init__(self, bridge: Bridge, name: str, several: bool = False) -> None:
        super().__init__()
        self.identities: Sequence[Identity] = ()
        self.search = SearchField("Find a name")
        self.search.textChanged.connect(self._narrow)
        self.list = RowList[Identity](bridge, name, _row)
        if several:
            self.list.setSelectionMode(RowList.SelectionMode.ExtendedSelection)
        self.list.moved.connect(self.moved)
        self.setLayout(column(self.search, self.list, spacing=6))
        self.setFocusProxy(self.list)

    def show_identities(self, identities: Sequence[Identity], key: str | None = None) -> None:
        """With the cursor on the identity that has this key, or else where it was."""
        self.identities = identities
        self._fill(key, otherwise=max(self.list.place, 0))

    def select(self, names: Collection[str]) -> None:
        self.list.clearSelection()
        for place, identity in enumerate(self.list.things):
            if identity.name in names:
                index = self.list.model().index(place, 0)
                self.list.selectionModel().select(index, QItemSelectionModel.SelectionFlag.Select)
                self.list.scrollTo(index, RowList.ScrollHint.PositionAtCenter)

    def start_search(self, text: str = "") -> None:
        self.search.setFocus()
        self.search.insert(text)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.search.hasFocus() and event.key() in (Qt.Key.Key_Down, *ENTER_KEYS):
            self.list.setFocus()
        else:
            super().keyPressEvent(event)

    def _narrow(self) -> None:
        self._fill(None, otherwise=0)

    def _fill(self, key: str | None, otherwise: int) -> None:
        before, shown = self.list.place, self.identities
        if wanted := folded(self.search.text()):
            shown = [i for i in shown if any(wanted in folded(n) for n in (i.name, *i.retired))]
        self.list.placeholder = "No name has that in it." if wanted else ""
        self.list.show_things(shown, [identity.name for identity in shown])
        place = next((n for n, identity in enumerate(shown) if identity.key == key), otherwise)
        self.list.go_to(place, reveal=place != before)
        if not shown:
            self.moved.emit()


class Wall(TileGrid):
    """Shows what the list does, in its order, and shares its cursor."""

    def __init__(self, bridge: Bridge, listed: RowList[Identity]) -> None:
        super().__init__(bridge, "All identities", side=104)
        self._listed = listed
        self._shown: Sequence[Identity] = ()
        self.setSelectionMode(TileGrid.SelectionMode.SingleSelection)
        self.selectionModel().selectionChanged.connect(self._lead)
        listed.moved.connect(self._follow)
        listed.model().modelReset.connect(self._follow)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._follow()

    def _follow(self) -> None:
        if self.isVisible():
            if self._listed.things is not self._shown:
                self._shown = self._listed.things
                self.show_tiles(Tile(i.key, size=i.size, name=i.name) for i in self._shown)
            self.setCurrentIndex(self.model().index(self._listed.place, 0))

    def _lead(self) -> None:
        for index in self.selectedIndexes():
            if index.row() != self._listed.place:
                self._listed.go_to(index.row())


def _row(identity: Identity) -> Row:
    return Row([identity.key], identity.name, extent(identity.size, identity.cameras))
