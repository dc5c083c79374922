"""Searching the index by an item or an image file."""

import random
from pathlib import Path

from PySide6.QtCore import QModelIndex
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QLineEdit, QWidget

from reid_desktop.gui.captions import short_name
from reid_desktop.gui.session.bridge import Bridge
from reid_desktop.gui.widgets.basic import ElidedLabel, accessible, button, column, label, row
from reid_desktop.gui.widgets.comparison import ImageView, Zoom
from reid_desktop.gui.widgets.file_dialogs import choose_picture
from reid_desktop.gui.widgets.tiles import Tile, TileGrid
from reid_desktop.workflow.indexing import Found, search


class SearchPane(QWidget):
    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self._bridge = bridge
        self._query: str | Path | None = None
        self.key = accessible(QLineEdit(placeholderText="An item's key, then Enter"), "Item key")
        self.key.returnPressed.connect(lambda: self.search_by(self.key.text().strip()))
        self.from_file = button("Image file…", self._ask_for_image, "image-search-outline")
        self.at_random = button("Random item", self._search_at_random, "dice-5-outline")
        self.picture = ImageView("Query", Zoom(self))
        self.picture.setFixedWidth(130)
        self.grid = TileGrid(bridge, "Nearest items", side=84)
        self.grid.activated.connect(self._search_by_tile)
        self.outcome = ElidedLabel(look="muted")
        self.setLayout(
            column(
                row(label("Search by", "heading"), (self.key, 1), self.from_file, self.at_random),
                (row(self.picture, (self.grid, 1)), 1),
                self.outcome,
            )
        )

    def refresh(self) -> None:
        """Search again by the last item, or else by the first."""
        catalogue, last = self._bridge.catalogue, self._query
        # Features that were made elsewhere cannot be made for a new image.
        self.from_file.setVisible(catalogue.kind is not None and catalogue.kind.name != "given")
        is_there = isinstance(last, str) and catalogue.find(last) is not None
        self.search_by(last if last and is_there else catalogue.key(0))

    def search_by(self, query: str | Path) -> None:
        self._query = query
        self._bridge.query("Searching", lambda snapshot, _: search(snapshot, query), self._show)

    def _show(self, found: Found) -> None:
        if found.query != self._query:
            return
        name = found.query.name if isinstance(found.query, Path) else short_name(found.query)
        pixmap = QPixmap()
        pixmap.loadFromData(found.picture)
        self.picture.show_pixmap(pixmap)
        self.grid.show_tiles(Tile(key, rank) for rank, key in enumerate(found.keys, start=1))
        self.grid.scrollToTop()
        self.outcome.setText(
            f"The {len(found.keys)} nearest to {name}, in {found.ms:.1f} ms. "
            "Double-click one to search by it."
        )

    def _search_by_tile(self, place: QModelIndex) -> None:
        self.search_by(self.grid.tiles[place.row()].key)

    def _search_at_random(self) -> None:
        catalogue = self._bridge.catalogue
        self.search_by(catalogue.key(random.randrange(len(catalogue))))

    def _ask_for_image(self) -> None:
        choose_picture(self, "Search by an image", self.search_by)
