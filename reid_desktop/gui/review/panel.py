"""The Review tab: it lays out the parts, and knows which selection a command is about."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QHideEvent, QShowEvent
from PySide6.QtWidgets import QFrame, QSplitter, QWidget

from reid_desktop.domain.actions import Kind, Outcome
from reid_desktop.domain.arrays import Ints
from reid_desktop.domain.verdicts import Contradiction, Decision
from reid_desktop.gui.actions import Actions, KeyMenu
from reid_desktop.gui.bridge import Bridge
from reid_desktop.gui.captions import PASSED_OVER, VERDICTS
from reid_desktop.gui.contradiction import ContradictionDialog
from reid_desktop.gui.review.candidates import Candidates
from reid_desktop.gui.review.commands import FINISH_MENU, TILE_MENU, review_commands
from reid_desktop.gui.review.comparison import Comparison
from reid_desktop.gui.review.group import GroupStrip
from reid_desktop.gui.review.learning import LearningPlot
from reid_desktop.gui.review.notice import Notice
from reid_desktop.gui.review.page import Page
from reid_desktop.gui.review.probes import ProbeList
from reid_desktop.gui.review.reviewer import Reviewer
from reid_desktop.gui.review.tray import Tray
from reid_desktop.gui.tiles import TileGrid
from reid_desktop.gui.widgets import STRETCH, card, column, menu_button, row

WIDE = 0.8
PROGRESS_DELAY_MS = 150
REVIEW_STEPS = (*VERDICTS, "pass-over", "bring-back", "finish", "reopen")
TOO_SOON = "The images had only just changed, so that key was ignored."


class ReviewPanel(QWidget):
    page: Page

    def __init__(self, bridge: Bridge, without_probes: QWidget) -> None:
        super().__init__()
        self._bridge, self._without_probes = bridge, without_probes
        self.has_page = False
        self._restored: Sequence[str] = ()
        self.probes, self.learning = ProbeList(bridge), LearningPlot()
        self.comparison, self.tray = Comparison(bridge), Tray(bridge)
        self.candidates, self.group = Candidates(bridge), GroupStrip(bridge)
        self.grid = self.candidates.grid
        self.reviewer = Reviewer(bridge, self, self.grid.capacity)
        self._active: TileGrid = self.grid
        self.commands = Actions(self, **review_commands(self))
        self.notice = Notice(self.commands.button("bring_back", "flat", "Bring back"))
        self.tile_menu = self.commands.fill(KeyMenu(self), TILE_MENU)
        self.finish_menu = self.commands.fill(KeyMenu("&Finish as", self), FINISH_MENU)
        self._progress_due = QTimer(self, singleShot=True, interval=PROGRESS_DELAY_MS)
        self._lay_out()
        self._connect()

    def _lay_out(self) -> None:
        button = self.commands.button
        self._probe_card = card((self.probes, 1), self.learning, margin=8)
        self._controls = QFrame()
        finish = menu_button("Finish as", self.finish_menu)
        self._controls.setLayout(
            row(button("back", text=""), finish, STRETCH, button("none"), button("next", "primary"))
        )
        verdicts = column(
            row(button("match"), button("strong-negative"), spacing=6),
            row(button("look-alike"), button("unsure"), spacing=6),
            spacing=6,
        )
        self._columns = QSplitter(childrenCollapsible=False, handleWidth=8)
        self._columns.addWidget(self._probe_card)
        self._columns.addWidget(card((self.comparison, 1), verdicts, self.tray, margin=8))
        self._columns.addWidget(
            card(
                self.candidates,
                self.notice,
                (self.grid, 1),
                self.group,
                self._controls,
                margin=8,
                spacing=6,
            )
        )
        self._share_width()
        self._columns.hide()
        self._without_probes.hide()
        self.setLayout(column(self._columns, self._without_probes))
        self.setFocusProxy(self.grid)

    def _share_width(self) -> None:
        is_wide = self._bridge.thumbnails.aspect > WIDE
        self._columns.setSizes([1500, 4100, 4400] if is_wide else [1500, 3100, 5400])

    def _connect(self) -> None:
        self._bridge.changed.connect(self._refresh)
        self._bridge.thumbnails.reshaped.connect(self._share_width)
        self._progress_due.timeout.connect(self._read_progress)
        self.reviewer.paged.connect(self._show_page)
        self.reviewer.contradicted.connect(self._ask_to_overrule)
        self.probes.chosen.connect(self.reviewer.go_to)
        self.candidates.filters.changed.connect(self.reviewer.narrow)
        self.candidates.running_out.connect(self.reviewer.extend)
        for side in (self.comparison.probe, self.comparison.selected):
            side.picture.double_clicked.connect(self.toggle_enlarged)
        for grid in (self.grid, self.tray.grid, self.group.grid):
            grid.selectionModel().selectionChanged.connect(partial(self._select_in, grid))
            grid.doubleClicked.connect(partial(self._open_tile, grid))
            grid.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
            grid.customContextMenuRequested.connect(partial(self._show_menu, grid))

    @property
    def selection(self) -> list[str]:
        return self._active.selected_keys()

    def judge(self, kind: Kind) -> None:
        if self._active is not self.grid:
            self.reviewer.judge(self.page.probe, self.selection, kind, position=None)
            self.return_to_grid()
        elif keys := self.grid.aimed_keys():
            rank = 1 + min(index.row() for index in self.grid.selectedIndexes())
            self.reviewer.judge(self.page.probe, keys, kind, self.page.dismissed + rank)
            self.grid.set_aside(keys, VERDICTS[kind])
            self.grid.step()
        else:
            self._bridge.said.emit(TOO_SOON)

    def retract(self) -> None:
        for key in self.page.verdicts.keys() & self.selection:
            self.reviewer.retract(self.page.verdicts[key])

    def pass_over(self) -> None:
        if self.grid.just_moved:
            self._bridge.said.emit(TOO_SOON)
        elif keys := self.grid.unchosen_keys():
            self.reviewer.pass_over(self.page.probe, keys)
            self.grid.set_aside(keys, PASSED_OVER)

    def finish(self, outcome: Outcome) -> None:
        if self.grid.just_moved:
            self._bridge.said.emit(TOO_SOON)
        else:
            looked_at = self.page.dismissed + len(self.grid.unchosen_keys())
            self.reviewer.finish(self.page.probe, outcome, looked_at)

    def return_to(self, decision: Decision) -> None:
        """Show the probe of a step that was undone or redone, with the cursor on its item."""
        if self.isVisible() and decision.what in REVIEW_STEPS:
            self._restored = decision.items[:1]
            self.reviewer.go_to(decision.probe)

    def toggle_group(self) -> None:
        self.group.setVisible(self.group.isHidden())
        self.group.follow(self.grid.current_key())
        self._focus_grid()

    def toggle_enlarged(self) -> None:
        """The pictures take the room, and a narrow grid stays so that review can go on."""
        enlarge = not self._probe_card.isHidden()
        if enlarge:
            self._usual_sizes = self._columns.sizes()
        for part in (self._probe_card, self.candidates, self.notice, self._controls, self.tray):
            part.setHidden(enlarge)
        self._columns.setSizes([0, 7700, 2300] if enlarge else self._usual_sizes)
        self.grid.setFocus()

    def return_to_grid(self) -> None:
        if self._probe_card.isHidden():
            self.toggle_enlarged()
        self._focus_grid()

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()
        self.commands.refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        self.commands.refresh()

    def closeEvent(self, event: QCloseEvent) -> None:
        self.comparison.close()

    def _refresh(self) -> None:
        if self.isVisible():
            self.reviewer.refresh()
            self._progress_due.start()

    def _read_progress(self) -> None:
        self._bridge.read(lambda s: (s.states(), s.match_ranks()), self._show_progress)

    def _show_progress(self, progress: tuple[Ints, list[int]]) -> None:
        self.probes.show_states(progress[0])
        self.learning.show_ranks(progress[1])

    def _show_page(self, page: Page | None) -> None:
        is_new_probe = page and not (self.has_page and self.page.probe == page.probe)
        self.has_page = page is not None
        self._without_probes.setVisible(page is None)
        self._columns.setHidden(page is None)
        if page:
            self.page = page
            self.comparison.probe.show_item(page.probe, page.names[page.probe])
            for part in (self.tray, self.notice, self.candidates):
                part.show_page(page)
            self.probes.follow(page.probe)
            self.grid.select(self._restored)
            self._restored = ()
        if is_new_probe:
            self.comparison.zoom.reset()
            if not self.probes.table.hasFocus():
                self._focus_grid()
        self._show_selection()

    def _focus_grid(self) -> None:
        self.grid.setFocus()
        self._select_in(self.grid)

    def _select_in(self, grid: TileGrid, *_: object) -> None:
        if grid is self.grid or grid.selected_keys():
            self._active = grid
            if grid is not self.tray.grid:
                self.tray.grid.clearSelection()
        self._show_selection()

    def _show_selection(self) -> None:
        if not self.selection:
            self._active = self.grid
        keys, current = self.selection, self._active.current_key()
        shown = current if current in keys else next(iter(keys), None)
        name = self.page.names.get(shown) if shown else None
        self.comparison.selected.show_item(shown, f"1 of {len(keys)}" if keys[1:] else name)
        if self._active is self.grid:
            self.group.follow(shown)
        self.commands.refresh()

    def _open_tile(self, grid: TileGrid, *_: object) -> None:
        if grid is self.grid and self.grid.is_on_group() and self.group.isHidden():
            self.toggle_group()
        else:
            self.toggle_enlarged()

    def _show_menu(self, grid: TileGrid, point: QPoint) -> None:
        if grid.selected_keys():
            self._select_in(grid)
            self.tile_menu.popup(grid.viewport().mapToGlobal(point))

    def _ask_to_overrule(
        self, conflict: Contradiction, keys: Sequence[str], overrule: Callable[[], object]
    ) -> None:
        ContradictionDialog(self._bridge, self, conflict, keys, overrule).open()
