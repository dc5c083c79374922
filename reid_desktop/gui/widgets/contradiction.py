"""A verdict that contradicts earlier ones: show both sides, and let the user choose."""

from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QWidget

from reid_desktop.domain.verdicts import Contradiction, Verdict
from reid_desktop.domain.wording import counted
from reid_desktop.gui.captions import VERDICTS
from reid_desktop.gui.session.bridge import Bridge
from reid_desktop.gui.widgets.basic import STRETCH, Dialog, button, card, label, row
from reid_desktop.gui.widgets.tiles import Tile, TileGrid

SHOWN = 2


class ContradictionDialog(Dialog):
    """`keys` are the items of the new verdict. `on_overrule` gives it again with `overrule`."""

    def __init__(
        self,
        bridge: Bridge,
        parent: QWidget,
        conflict: Contradiction,
        keys: Sequence[str],
        on_overrule: Callable[[], object],
    ) -> None:
        super().__init__(parent, "This contradicts what is known")
        self._bridge = bridge
        sides = [self._side("Now", "Your new decision", [Tile(key) for key in keys[:2]])]
        sides += [self._earlier(verdict) for verdict in conflict.verdicts[:SHOWN]]
        advice = "Overruling sets aside whatever stands in the way. It can be undone."
        if len(conflict.verdicts) > SHOWN:
            advice = f"{counted(len(conflict.verdicts), 'verdict')} are involved. {advice}"
        self.overrule = button("&Overrule", self.accept, look="danger")
        self.keep = button("&Keep things as they are", self.reject, look="primary")
        self.keep.setDefault(True)
        self.lay_out(
            label(self.windowTitle(), "figure"),
            label(str(conflict), wrap=True),
            row(*sides, STRETCH),
            label(advice, "muted", wrap=True),
            row(STRETCH, self.overrule, self.keep),
        )
        self.keep.setFocus()
        self.accepted.connect(on_overrule)

    def _earlier(self, verdict: Verdict) -> QWidget:
        mark = VERDICTS[verdict.kind]
        return self._side(
            f"Earlier: {mark.text.lower()}",
            f"{verdict.operator}, {verdict.time.astimezone():%Y-%m-%d %H:%M}",
            [Tile(verdict.probe), Tile(verdict.item, mark=mark)],
        )

    def _side(self, title: str, detail: str, tiles: list[Tile]) -> QWidget:
        grid = TileGrid(self._bridge, title, side=112)
        grid.make_strip()
        grid.setFixedWidth(2 * grid.gridSize().width() + 4)
        grid.show_tiles(tiles)
        return card(label(title, "heading"), label(detail, "muted", wrap=True), grid, spacing=2)
