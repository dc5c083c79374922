"""One identity: its name and note, its contact sheet and its timeline."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QScrollArea, QWidget

from reid_desktop.domain.items import Item
from reid_desktop.domain.route import Route
from reid_desktop.gui.identities.identity_list import extent
from reid_desktop.gui.identities.timeline import Timeline, instant
from reid_desktop.gui.session.bridge import Bridge
from reid_desktop.gui.widgets.actions import Actions, Command
from reid_desktop.gui.widgets.basic import (
    STRETCH,
    Dialog,
    ElidedLabel,
    accessible,
    column,
    row,
    tooltip,
)
from reid_desktop.gui.widgets.comparison import ItemView, Zoom
from reid_desktop.gui.widgets.tiles import Tile, TileGrid
from reid_desktop.workflow.review.profiles import Identity, Profile
from reid_desktop.workflow.session import Session

NOBODY = Profile([], [], "", Route())
TIMELINE_HEIGHT = 240


class Sheet(QWidget):
    """Commands act on what this shows, which may lag a moment behind the list's cursor."""

    changed = Signal()
    """Another identity is shown, or other images of it are selected."""

    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self._bridge = bridge
        self.identity: Identity | None = None
        self.profile = NOBODY
        self.title, self.extent = ElidedLabel(look="figure"), ElidedLabel(look="muted")
        self.note = ElidedLabel()
        self.order = accessible(QComboBox(), "Order of the images")
        self.order.addItems(["Least typical first", "In time order"])
        self.order.currentIndexChanged.connect(self._lay_out)
        self.grid = TileGrid(bridge, "Contact sheet", side=140)
        self.grid.selectionModel().selectionChanged.connect(self._follow_selection)
        self.timeline = Timeline()
        self.timeline.picked.connect(self.grid.select)
        self._lanes = QScrollArea(widgetResizable=True)
        self._lanes.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._lanes.setWidget(self.timeline)
        for part in (self.timeline, self._lanes.viewport()):
            part.setAutoFillBackground(False)
        self.naming = row((self.title, 1), spacing=0)
        heading = column(self.naming, row((self.extent, 1), self.order), spacing=2)
        self.setLayout(column(heading, self.note, (self.grid, 1), self._lanes))
        self._show((None, NOBODY))

    def show_identity(self, identity: Identity | None) -> None:
        self._bridge.read(partial(_profile, identity), self._show)

    def track_at_cursor(self) -> list[Item]:
        key = self.grid.current_key()
        return next((t for t in self.profile.tracks if any(item.key == key for item in t)), [])

    def _show(self, found: tuple[Identity | None, Profile]) -> None:
        before = {item.key for item in self.profile.items}
        identity, profile = self.identity, self.profile = found
        self.title.setText(identity.name if identity else "")
        self.extent.setText(extent(identity.size, identity.cameras) if identity else "")
        self.note.setText(" · ".join(profile.note.splitlines()))
        self.note.setToolTip(tooltip(profile.note))
        self.note.setVisible(bool(profile.note))
        self.timeline.show_route(profile.route)
        self._lanes.setFixedHeight(min(self.timeline.height(), TIMELINE_HEIGHT))
        self._lanes.setVisible(bool(self.timeline.lanes))
        self._lay_out()
        if before.isdisjoint(item.key for item in profile.items):
            self.grid.select(tile.key for tile in self.grid.tiles[:1])

    def _lay_out(self) -> None:
        selected, items = self.grid.selected_keys(), self.profile.items
        if self.order.currentIndex():
            items = sorted(items, key=instant)
        self.grid.show_tiles(Tile(item.key) for item in items)
        self.grid.select(selected, reveal=False)
        self._follow_selection()

    def _follow_selection(self) -> None:
        self.timeline.mark(self.grid.selected_keys())
        self.changed.emit()


def _profile(identity: Identity | None, session: Session) -> tuple[Identity | None, Profile]:
    if (
        identity is None or session.workspace.catalogue.find(identity.key) is None
    ):  # It may be erased.
        return None, NOBODY
    return identity, session.profile(identity.key)


class EnlargedDialog(Dialog):
    """An image of the contact sheet at full size, beside the identity's most typical."""

    def __init__(self, bridge: Bridge, sheet: Sheet) -> None:
        super().__init__(sheet, sheet.title.text())
        self._grid = sheet.grid
        zoom = Zoom(self)
        self.sides = ItemView(bridge, "Most typical", zoom), ItemView(bridge, "Selected", zoom)
        self.sides[0].show_item(sheet.profile.items[-1].key)
        commands = Actions(
            self,
            back=Command("Previous", partial(self._step, -1), ("Left",), repeats=True),
            on=Command("Next", partial(self._step, 1), ("Right",), repeats=True),
            closer=Command("Zoom in", partial(zoom.step, 1), ("+", "="), repeats=True),
            farther=Command("Zoom out", partial(zoom.step, -1), ("-",), repeats=True),
            close=Command("Close", self.accept, ("Space",)),
        )
        *moves, close = map(commands.button, ("back", "on", "closer", "farther", "close"))
        self.lay_out((row(*self.sides), 1), row(*moves, STRETCH, close))
        self.resize(sheet.window().size() * 0.85)
        for side in self.sides:
            self.finished.connect(side.loader.close)
        self._step(0)

    def _step(self, by: int) -> None:
        tiles = self._grid.tiles
        place = (max(self._grid.currentIndex().row(), 0) + by) % len(tiles)
        self._grid.select([tiles[place].key])
        self.sides[1].show_item(tiles[place].key, f"{place + 1} of {len(tiles):,}")
