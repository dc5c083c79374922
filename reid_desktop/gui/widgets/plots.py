"""A pyqtgraph plot in the window's colours."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from reid_desktop.gui.theme import colours
from reid_desktop.gui.widgets.basic import column

if TYPE_CHECKING:
    from pyqtgraph import PlotItem


class Plot(QWidget):
    """pyqtgraph is slow to import, so it loads when the first plot is seen."""

    def __init__(self, name: str, x_label: str = "", y_label: str = "") -> None:
        super().__init__()
        self.setAccessibleName(name)
        self._labels = {"bottom": x_label, "left": y_label}
        self._layout = column()
        self.setLayout(self._layout)
        self._item: PlotItem | None = None
        self._drawing: Callable[[PlotItem], object] | None = None

    def draw(self, drawing: "Callable[[PlotItem], object]") -> None:
        """Run `drawing` on the emptied plot once it is visible, and again in a new theme."""
        self._drawing = drawing
        self._redraw()

    def showEvent(self, event: QShowEvent) -> None:
        self._redraw()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange:
            self._redraw()

    def _redraw(self) -> None:
        if not self.isVisible() or not self._drawing:
            return
        item = self._item = self._item or self._create()
        item.clear()
        for side, text in self._labels.items():
            axis = item.getAxis(side)
            axis.setPen(colours.disabled)
            axis.setTextPen(colours.muted)
            axis.enableAutoSIPrefix(False)
            axis.setLabel(text, color=colours.muted.name())
        if item.legend:
            item.legend.setLabelTextColor(colours.text)
        self._drawing(item)

    def _create(self) -> "PlotItem":
        import pyqtgraph

        pyqtgraph.setConfigOptions(antialias=True)
        view = pyqtgraph.PlotWidget(background=None, enableMenu=False)
        view.setStyleSheet("background: transparent")
        view.setMouseEnabled(x=False, y=False)
        view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        view.hideButtons()
        self._layout.addWidget(view)
        return view.getPlotItem()
