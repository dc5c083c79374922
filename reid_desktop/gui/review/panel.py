"""The Review tab: it joins the parts, and turns commands into decisions on what is shown."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QTimer
from PySide6.QtGui import QCloseEvent, QHideEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from reid_desktop.domain.actions import Kind, Outcome
from reid_desktop.domain.arrays import Ints
from reid_desktop.domain.verdicts import Contradiction, Decision
from reid_desktop.gui.captions import PASSED_OVER, VERDICTS
from reid_desktop.gui.contradiction import ContradictionDialog
from reid_desktop.gui.identities.naming import RenameDialog
from reid_desktop.gui.review.candidates import Candidates
from reid_desktop.gui.review.columns import Columns
from reid_desktop.gui.review.commands import FINISH_MENU, TILE_MENU, review_commands
from reid_desktop.gui.review.group import GroupStrip
from reid_desktop.gui.review.learning import LearningPlot
from reid_desktop.gui.review.notice import Notice
from reid_desktop.gui.review.page import Page
from reid_desktop.gui.review.probes import ProbeList
from reid_desktop.gui.review.reviewer import Reviewer
from reid_desktop.gui.review.selection import Selection
from reid_desktop.gui.review.tray import Tray
from reid_desktop.gui.review.vacancy import Vacancy
from reid_desktop.gui.session.bridge import Bridge
from reid_desktop.gui.widgets.actions import Actions, KeyMenu
from reid_desktop.gui.widgets.basic import column
from reid_desktop.gui.widgets.comparison import Comparison

PROGRESS_DELAY_MS = 150
REVIEW_STEPS = (*VERDICTS, "pass-over", "bring-back", "finish", "reopen")
TOO_SOON = "The images had only just changed, so that key was ignored."


class ReviewPanel(QWidget):
    page: Page

    def __init__(self, bridge: Bridge, window_commands: Actions) -> None:
        super().__init__()
        self._bridge, self._without_probes = bridge, Vacancy(bridge, window_commands)
        self.has_page = False
        self._restored: Sequence[str] = ()
        self.probes, self.learning = ProbeList(bridge, window_commands["picture"]), LearningPlot()
        self.comparison, self.tray = Comparison(bridge), Tray(bridge)
        self.candidates, self.group = Candidates(bridge), GroupStrip(bridge)
        self.grid = self.candidates.grid
        self.reviewer = Reviewer(bridge, self, self.grid.capacity)
        self.selection = Selection(self.grid, self.tray.grid, self.group.grid)
        self.commands = Actions(self, **review_commands(self))
        self.notice = Notice(self.commands.button("bring_back", "flat", "Bring back"))
        self.tile_menu = self.commands.fill(KeyMenu(self), TILE_MENU)
        self.finish_menu = self.commands.fill(KeyMenu("&Finish as", self), FINISH_MENU)
        self._progress_due = QTimer(self, singleShot=True, interval=PROGRESS_DELAY_MS)
        self._columns = Columns(self, bridge.thumbnails)
        self._columns.hide()
        self._without_probes.hide()
        self.setLayout(column(self._columns, self._without_probes))
        self._connect()

    def _connect(self) -> None:
        self._bridge.changed.connect(self._refresh)
        self._progress_due.timeout.connect(self._read_progress)
        self.reviewer.paged.connect(self._show_page)
        self.reviewer.contradicted.connect(self._ask_to_overrule)
        self.probes.chosen.connect(self.reviewer.go_to)
        self.candidates.filters.changed.connect(self.reviewer.narrow)
        self.candidates.running_out.connect(self.reviewer.extend)
        for side in (self.comparison.probe, self.comparison.selected):
            side.picture.double_clicked.connect(self.toggle_enlarged)
        self.selection.changed.connect(self._show_selection)
        self.selection.double_clicked.connect(self._open_tile)
        self.selection.menu_wanted.connect(self.tile_menu.popup)

    def judge(self, kind: Kind) -> None:
        if self.selection.grid is not self.grid:
            self.reviewer.judge(self.page.probe, self.selection.keys, kind, position=None)
            self.selection.return_to_ranking()
        elif keys := self.grid.aimed_keys():
            rank = 1 + min(index.row() for index in self.grid.selectedIndexes())
            self.reviewer.judge(self.page.probe, keys, kind, self.page.dismissed + rank)
            self.grid.set_aside(keys, VERDICTS[kind])
            self.grid.step()
        else:
            self._bridge.said.emit(TOO_SOON)

    def retract(self) -> None:
        for key in self.page.verdicts.keys() & self.selection.keys:
            self.reviewer.retract(self.page.verdicts[key])
        self.selection.grid.clearSelection()
        self.selection.return_to_ranking()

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

    def name_probe(self) -> None:
        probe = self.page.probe
        RenameDialog(self._bridge, self, probe, self.page.names[probe]).open()

    def return_to(self, decision: Decision) -> None:
        """Show the probe of a step that was undone or redone, with the cursor on its item."""
        if self.isVisible() and decision.what in REVIEW_STEPS:
            self._restored = decision.items[:1]
            self.reviewer.go_to(decision.probe)

    def toggle_group(self) -> None:
        self.group.setVisible(self.group.isHidden())
        self.selection.return_to_ranking()

    def toggle_enlarged(self) -> None:
        self._columns.toggle_enlarged()
        self.grid.setFocus()

    def return_to_grid(self) -> None:
        if self._columns.enlarged:
            self._columns.toggle_enlarged()
        self.selection.return_to_ranking()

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
        is_new = not (page and self.has_page and self.page.probe == page.probe)
        if page:
            self.page = page
        self.has_page = page is not None
        self._without_probes.setHidden(self.has_page)
        self._columns.setVisible(self.has_page)
        self.setFocusProxy(self.grid if page else self._without_probes)
        if page:
            self._fill(page)
        if is_new:
            self.comparison.zoom.reset()
            if not self.probes.table.hasFocus():
                self.setFocus()
        self._show_selection()

    def _fill(self, page: Page) -> None:
        self.comparison.probe.show_item(page.probe, page.names[page.probe])
        self.probes.follow(page.probe, page.probe_rows)
        self.group.forget()
        for part in (self.tray, self.notice, self.candidates):
            part.show_page(page)
        self.grid.select(self._restored)
        self._restored = ()

    def _show_selection(self) -> None:
        shown, count = self.selection.foremost, len(self.selection.keys)
        name = self.page.names.get(shown) if shown else None
        self.comparison.selected.show_item(shown, f"1 of {count}" if count > 1 else name)
        self.group.follow(self.grid.current_key())
        self.commands.refresh()

    def _open_tile(self) -> None:
        if self.selection.grid is self.grid and self.grid.is_on_group() and self.group.isHidden():
            self.toggle_group()
        else:
            self.toggle_enlarged()

    def _ask_to_overrule(
        self, conflict: Contradiction, keys: Sequence[str], overrule: Callable[[], object]
    ) -> None:
        ContradictionDialog(self._bridge, self, conflict, keys, overrule).open()
