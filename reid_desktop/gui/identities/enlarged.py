"""An image of the contact sheet at full size, beside the identity's most typical."""

from functools import partial

from reid_desktop.gui.identities.sheet import Sheet
from reid_desktop.gui.session.bridge import Bridge
from reid_desktop.gui.widgets.actions import Actions, Command
from reid_desktop.gui.widgets.basic import STRETCH, Dialog, column, row
from reid_desktop.gui.widgets.comparison import ItemView, Zoom


class EnlargedDialog(Dialog):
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
        self.setLayout(column((row(*self.sides), 1), row(*moves, STRETCH, close), margin=12))
        self.resize(sheet.window().size() * 0.85)
        for side in self.sides:
            self.finished.connect(side.loader.close)
        self._step(0)

    def _step(self, by: int) -> None:
        tiles = self._grid.tiles
        place = (max(self._grid.currentIndex().row(), 0) + by) % len(tiles)
        self._grid.select([tiles[place].key])
        self.sides[1].show_item(tiles[place].key, f"{place + 1} of {len(tiles):,}")
