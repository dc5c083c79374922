"""Where the parts of the Review tab go: probes, large pictures and candidates, side by side."""

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QSplitter, QWidget

from reid_desktop.gui.session.thumbnails import Thumbnails
from reid_desktop.gui.widgets.basic import STRETCH, card, column, menu_button, row

if TYPE_CHECKING:
    from reid_desktop.gui.review.panel import ReviewPanel

WIDE_ASPECT = 0.8
FOR_UPRIGHT_ITEMS = [1500, 3100, 5400]
FOR_WIDE_ITEMS = [1500, 4100, 4400]
ENLARGED = [0, 7700, 2300]


class Columns(QSplitter):
    def __init__(self, panel: "ReviewPanel", thumbnails: Thumbnails) -> None:
        super().__init__(childrenCollapsible=False, handleWidth=8)
        self._thumbnails = thumbnails
        self._usual_sizes: list[int] = []
        button = panel.commands.button
        verdicts = column(
            row(button("match"), button("strong-negative"), spacing=6),
            row(button("look-alike"), button("unsure"), spacing=6),
            spacing=6,
        )
        onward, finish = QWidget(), menu_button("Finish", panel.finish_menu)
        onward.setLayout(row(finish, STRETCH, button("none"), button("next", "primary")))
        probes = card((panel.probes, 1), panel.learning, margin=8)
        ranking = panel.candidates, panel.notice, (panel.grid, 1), panel.group, onward
        self.addWidget(probes)
        self.addWidget(card((panel.comparison, 1), verdicts, panel.tray, margin=8))
        self.addWidget(card(*ranking, margin=8, spacing=6))
        self._extras = probes, panel.tray, panel.candidates, panel.notice, onward
        thumbnails.reshaped.connect(self._share_width)
        self._share_width()

    @property
    def enlarged(self) -> bool:
        return bool(self._usual_sizes)

    def toggle_enlarged(self) -> None:
        """The pictures take the room, and a narrow grid stays so that review can go on."""
        sizes, self._usual_sizes = (
            (self._usual_sizes, []) if self.enlarged else (ENLARGED, self.sizes())
        )
        for part in self._extras:
            part.setHidden(self.enlarged)
        self.setSizes(sizes)

    def _share_width(self) -> None:
        is_wide = self._thumbnails.aspect > WIDE_ASPECT
        self.setSizes(FOR_WIDE_ITEMS if is_wide else FOR_UPRIGHT_ITEMS)
