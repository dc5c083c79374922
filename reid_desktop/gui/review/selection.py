"""Which tiles a command is about: those of the ranking, or of a strip that the user went to."""

from functools import partial

from PySide6.QtCore import QObject, QPoint, Qt, Signal

from reid_desktop.gui.widgets.tiles import TileGrid


class Selection(QObject):
    changed = Signal()
    double_clicked = Signal()
    menu_wanted = Signal(QPoint)

    def __init__(self, ranking: TileGrid, *strips: TileGrid) -> None:
        super().__init__(ranking)
        self._ranking = self._latest = ranking
        for grid in (ranking, *strips):
            grid.selectionModel().selectionChanged.connect(self.changed)
            grid.focused.connect(partial(self._enter, grid))
            grid.doubleClicked.connect(self.double_clicked)
            grid.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
            grid.customContextMenuRequested.connect(partial(self._ask_for_menu, grid))
        for strip in strips:
            strip.model().modelReset.connect(self.changed)

    @property
    def grid(self) -> TileGrid:
        return self._latest if self._latest.selectedIndexes() else self._ranking

    @property
    def keys(self) -> list[str]:
        return self.grid.selected_keys()

    @property
    def foremost(self) -> str | None:
        """The one to show large."""
        keys, current = self.keys, self.grid.current_key()
        return current if current in keys else next(iter(keys), None)

    def return_to_ranking(self) -> None:
        self._ranking.setFocus()
        self._enter(self._ranking)

    def _enter(self, grid: TileGrid) -> None:
        if self._latest not in (grid, self._ranking):
            self._latest.clearSelection()
        self._latest = grid
        self.changed.emit()

    def _ask_for_menu(self, grid: TileGrid, point: QPoint) -> None:
        if grid.selectedIndexes():
            self._enter(grid)
            self.menu_wanted.emit(grid.viewport().mapToGlobal(point))
