"""The Review tab: it joins the parts, and turns commands into decisions on what is shown."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtGui import QAction, QCloseEvent, QHideEvent, QShowEvent
from PySide6.QtWidgets import QSplitter, QWidget

from reid_desktop.domain.actions import Kind, Outcome
from reid_desktop.domain.verdicts import Contradiction, Decision
from reid_desktop.gui.captions import OUTCOMES, PASSED_OVER, VERDICT_KEYS, VERDICTS
from reid_desktop.gui.identities.dialogs import RenameDialog
from reid_desktop.gui.review.animals import AnimalTools, PatternUpkeep
from reid_desktop.gui.review.candidates import CandidateBar, NoProbeView, Notice, ReasonLine
from reid_desktop.gui.review.learning import LearningPlot
from reid_desktop.gui.review.probes import ProbeList
from reid_desktop.gui.review.ranking import SLOW_ANSWER_MS
from reid_desktop.gui.review.reviewer import Reviewer
from reid_desktop.gui.review.strips import GroupStrip, Selection, VerdictStrip
from reid_desktop.gui.session.bridge import Bridge
from reid_desktop.gui.sources.edit import EditDialog
from reid_desktop.gui.widgets.actions import Actions, Command, KeyMenu
from reid_desktop.gui.widgets.basic import STRETCH, card, column, menu_button, row
from reid_desktop.gui.widgets.comparison import Comparison
from reid_desktop.gui.widgets.contradiction import ContradictionDialog
from reid_desktop.gui.widgets.messages import confirm
from reid_desktop.gui.widgets.playback import PLAY_KEY, play
from reid_desktop.workflow.page import Page
from reid_desktop.workflow.review.history import match_ranks

PROGRESS_DELAY_MS = 150
REVIEW_STEPS = (*VERDICTS, "pass-over", "bring-back", "finish", "reopen", "encounter")
TOO_SOON = "The images had only just changed, so that key was ignored."
OUTCOME_KEYS: dict[Outcome, tuple[str, str]] = {
    "matched": ("", "It has confirmed images."),
    "new": ("I", "Nobody who is known so far. It gets a name."),
    "not-found": ("F", "Records how many images were looked at."),
    "junk": ("J", "Unusable. It is no longer offered as a candidate."),
}
PANS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}

TILE_MENU = [
    *VERDICTS,
    "retract",
    "-",
    "enlarge",
    "expand",
    "whole_frame",
    "play",
    "-",
    "search_for",
    "correct",
]
FINISH_MENU = [*OUTCOMES, "-", "name", "correct_probe", "reopen"]
ANIMAL_BUTTONS = {
    "side": "Side", "other_photo": "Other photo", "points": "Points",
    "compare_with": "", "box": "", "adjust": "",
}  # fmt: skip
WIDE_ASPECT = 0.8
FOR_UPRIGHT_ITEMS = [1500, 3100, 5400]
FOR_WIDE_ITEMS = [1500, 4100, 4400]
ENLARGED = [0, 7700, 2300]


class ReviewPanel(QWidget):
    page: Page

    def __init__(self, bridge: Bridge, window_commands: Actions) -> None:
        super().__init__()
        self._bridge, self._without_probes = bridge, NoProbeView(bridge, window_commands)
        self.has_page = False
        self._restored: Sequence[str] = ()
        self.probes, self.learning = ProbeList(bridge, window_commands["picture"]), LearningPlot()
        self.comparison, self.judged = Comparison(bridge), VerdictStrip(bridge)
        self.candidates, self.group = CandidateBar(bridge), GroupStrip(bridge)
        self.grid, self.reason = self.candidates.grid, ReasonLine(bridge)
        self.reviewer = Reviewer(bridge, self, self.grid.capacity)
        self.selection = Selection(self.grid, self.judged.grid, self.group.grid)
        self.animals = AnimalTools(bridge, self, self.reviewer, self.selection, self.comparison)
        self.markings = PatternUpkeep(bridge, self)
        self.commands = Actions(self, **self._commands())
        self.animal_menu = self.commands.fill(KeyMenu("&Animals", self), self.animals.commands())
        self._animal_bar = QWidget(minimumWidth=1)  # It must never widen the window.
        self.notice = Notice(self.commands.button("bring_back", "flat", "Bring back"))
        self.tile_menu = self.commands.fill(KeyMenu(self), TILE_MENU)
        self.finish_menu = self.commands.fill(KeyMenu("&Finish as", self), FINISH_MENU)
        self._progress_due = QTimer(self, singleShot=True, interval=PROGRESS_DELAY_MS)
        self._selection_due = QTimer(self, singleShot=True, interval=SLOW_ANSWER_MS)
        self._columns = QSplitter(childrenCollapsible=False, handleWidth=8)
        self._usual_sizes: list[int] = []
        """Of the columns, while the pictures are enlarged."""
        self._arrange()
        self._columns.hide()
        self._without_probes.hide()
        self.setLayout(column(self._columns, self._without_probes))
        self._connect()

    def _commands(self) -> dict[str, Command]:
        """They are in the window's menus too, so they must be off while the tab is out of sight."""
        commands = self._verdict_commands() | self._probe_commands() | self._view_commands()
        commands |= self.animals.commands()
        return {
            name: replace(command, enabled=partial(self._is_on, command))
            for name, command in commands.items()
        }

    def grouped_actions(self) -> dict[str, list[QAction]]:
        """For the help on keys, which leaves out those of another subject."""
        groups = {
            "Review": self._verdict_commands() | self._probe_commands(),
            "Look": self._view_commands(),
            "Animals": self.animals.commands() if self.animals.are_wanted else {},
        }
        return {title: [self.commands[name] for name in names] for title, names in groups.items()}

    def _is_on(self, command: Command) -> bool:
        return self.isVisible() and self.has_page and command.enabled()

    def _verdict_commands(self) -> dict[str, Command]:
        commands: dict[str, Command] = {}
        for kind, (key, hint) in VERDICT_KEYS.items():
            text, icon, colour = VERDICTS[kind]
            run = partial(self.judge, kind)
            commands[kind] = Command(
                text, run, (key,), icon, colour, hint, lambda: bool(self.selection.keys)
            )
        return commands | {
            "retract": Command(
                "Take back the verdict", self.retract, ("Del", "Backspace"), "backspace-outline",
                enabled=lambda: not self.page.verdicts.keys().isdisjoint(self.selection.keys),
            ),
            "none": Command(
                "None of these", self.pass_over, ("N",), "eye-off-outline",
                hint="Moves the images shown so far to the end. This is no verdict.",
                enabled=lambda: not all(c.passed_over for c in self.page.candidates),
            ),
            "bring_back": Command(
                "Bring back passed-over images", lambda: self.reviewer.bring_back(self.page.probe),
                ("B",), "eye-outline", enabled=lambda: self.page.passed_over > 0,
            ),
        }  # fmt: skip

    def _probe_commands(self) -> dict[str, Command]:
        reviewer, commands = self.reviewer, dict[str, Command]()
        for outcome, (key, hint) in OUTCOME_KEYS.items():
            text, icon, colour = OUTCOMES[outcome]
            run, possible = partial(self.finish, outcome), partial(self._can_end, outcome)
            commands[outcome] = Command(text, run, (key,), icon, colour, hint, possible)
        return commands | {
            "reopen": Command(
                "Open again", lambda: reviewer.reopen(self.page.probe),
                enabled=lambda: self.page.outcome not in (None, "matched"),
            ),
            "name": Command("Name the probe…", self.name_probe, ("F2",), "pencil-outline"),
            "correct": Command(
                "Correct the selected images…", lambda: self._correct(self.selection.keys),
                ("Shift+F2",), "table-edit", hint="Their camera, time, role or extra columns.",
                enabled=lambda: bool(self.selection.keys),
            ),
            "correct_probe": Command(
                "Correct the probe…", lambda: self._correct([self.page.probe]), ("Ctrl+F2",),
                "table-edit", hint="Its camera, time, role or extra columns.",
            ),
            "next": Command(
                "Next probe", lambda: reviewer.advance(self.page.probe), ("Enter", "Return"),
                hint="The next one that is still open.",
            ),
            "back": Command(
                "Previous probe", reviewer.go_back, ("Shift+Enter", "Shift+Return"), "arrow-left",
                enabled=lambda: bool(reviewer.visited),
            ),
            "find": Command("Find a probe", self.probes.search.setFocus, ("Ctrl+F",), "magnify"),
            "search_for": Command(
                "Use as the probe", lambda: reviewer.go_to(self.selection.keys[0]), ("P",),
                "target", enabled=lambda: len(self.selection.keys) == 1,
            ),
        }  # fmt: skip

    def _can_end(self, outcome: Outcome) -> bool:
        if outcome == "matched":
            return bool(self.page.confirmed)
        return outcome == "junk" or self.page.outcome != "matched"

    def _view_commands(self) -> dict[str, Command]:
        comparison, zoom = self.comparison, self.comparison.zoom
        sides, resize = (comparison.probe, comparison.selected), self.candidates.resize_tiles
        pans = {
            way: Command(f"Pan {way}", partial(zoom.pan, *step), (f"Alt+{way}",), repeats=True)
            for way, step in PANS.items()
        }
        return {
            "enlarge": Command("Enlarge", self.toggle_enlarged, ("Space",), "arrow-expand"),
            "escape": Command("Back to the candidates", self.return_to_grid, ("Esc",)),
            "expand": Command(
                "Expand the track or identity", self.toggle_group, ("E",),
                "image-multiple-outline",
                enabled=lambda: self.group.isVisible() or self.grid.is_on_group(),
            ),
            "whole_frame": Command(
                "Whole frame", comparison.toggle_whole_frame, ("W",), "image-filter-center-focus",
                hint="The picture that a crop was cut from.",
                enabled=lambda: any(s.whole_frame or (s.item and s.item.box) for s in sides),
            ),
            "adjust": Command(
                "Brightness and rotation", comparison.toggle_adjustments, ("A",), "tune-variant",
                hint="A pair of sliders under each large picture.",
            ),
            "play": Command(
                "Play the footage", lambda: play(self._bridge, self, self.selection.foremost),
                (PLAY_KEY,), "play-outline", hint="The recording around the selected image.",
                enabled=lambda: bool(self.selection.keys),
            ),
            "play_probe": Command(
                "Play the probe's footage", lambda: play(self._bridge, self, self.page.probe),
                (f"Shift+{PLAY_KEY}",),
            ),
            "zoom_in": Command("Zoom in", partial(zoom.step, 1), ("+", "="), repeats=True),
            "zoom_out": Command("Zoom out", partial(zoom.step, -1), ("-",), repeats=True),
            "fit": Command("Zoom to fit", zoom.reset, ("0",)),
            "larger": Command("Larger tiles", partial(resize, 1), ("Ctrl++", "Ctrl+=")),
            "smaller": Command("Smaller tiles", partial(resize, -1), ("Ctrl+-",)),
        } | pans  # fmt: skip

    def _arrange(self) -> None:
        button = self.commands.button
        verdicts = column(
            row(button("match"), button("strong-negative"), spacing=6),
            row(button("look-alike"), button("unsure"), spacing=6),
            spacing=6,
        )
        onward, finish = QWidget(), menu_button("Finish", self.finish_menu)
        self._new_animal = button("new", text="New")
        moves = button("none"), button("next", "primary")
        onward.setLayout(row(finish, self._new_animal, STRETCH, *moves, spacing=6))
        probes = card((self.probes, 1), self.learning, margin=8)
        ranking = self.candidates, self.notice, (self.grid, 1), self.group, onward
        self._columns.addWidget(probes)
        tools = (button(name, "flat", text) for name, text in ANIMAL_BUTTONS.items())
        self._animal_bar.setLayout(row(*tools, spacing=0))
        below = self.reason, self._animal_bar, verdicts, self.judged
        self._columns.addWidget(card((self.comparison, 1), *below, margin=8))
        self._columns.addWidget(card(*ranking, margin=8, spacing=6))
        self._extras = probes, self.judged, self.candidates, self.notice, onward
        self._share_width()

    def _share_width(self) -> None:
        is_wide = self._bridge.thumbnails.aspect > WIDE_ASPECT
        self._columns.setSizes(FOR_WIDE_ITEMS if is_wide else FOR_UPRIGHT_ITEMS)

    def _connect(self) -> None:
        self._bridge.thumbnails.reshaped.connect(self._share_width)
        self._bridge.writing.connect(self._refresh)
        self._progress_due.timeout.connect(self._read_progress)
        self.reviewer.paged.connect(self._show_page)
        self.reviewer.contradicted.connect(self._ask_to_overrule)
        self.reviewer.joining.connect(self._ask_to_join)
        self.animals.name_chosen.connect(self._compare_with)
        self.probes.chosen.connect(self.reviewer.go_to)
        self.probes.search.textChanged.connect(partial(setattr, self.reviewer, "probe_text"))
        self.candidates.filters.changed.connect(self.reviewer.narrow)
        self.candidates.running_out.connect(self.reviewer.extend)
        for side in (self.comparison.probe, self.comparison.selected):
            side.picture.double_clicked.connect(self.toggle_enlarged)
        self.selection.changed.connect(self._follow_selection)
        self._selection_due.timeout.connect(self._show_selection)
        self.selection.double_clicked.connect(self._open_tile)
        self.selection.menu_wanted.connect(self.tile_menu.popup)

    def judge(self, kind: Kind) -> None:
        if self.selection.grid is not self.grid:
            self.reviewer.judge(self.page.probe, self.selection.keys, kind, position=None)
            self.selection.return_to_ranking()
        elif keys := self.grid.aimed_keys():
            place = min(index.row() for index in self.grid.selectedIndexes())
            self.reviewer.judge(self.page.probe, keys, kind, self.page.position(place))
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
            looked_at = self.page.looked_at(self.grid.unchosen_keys())
            self.reviewer.finish(self.page.probe, outcome, looked_at)

    def name_probe(self) -> None:
        probe = self.page.probe
        RenameDialog(self._bridge, self, probe, self.page.names.get(probe)).open()

    def _correct(self, keys: Sequence[str]) -> None:
        EditDialog(self._bridge, self, keys).open()

    def return_to(self, decision: Decision) -> None:
        """Show the probe of a step that was undone or redone, with the cursor on its item."""
        if self.isVisible() and decision.what in REVIEW_STEPS:
            self._restored = decision.items[:1]
            if not (self.has_page and self.page.probe == decision.probe):
                self.reviewer.go_to(decision.probe)

    def toggle_group(self) -> None:
        self.group.setVisible(self.group.isHidden())
        self.selection.return_to_ranking()

    def toggle_enlarged(self) -> None:
        """The pictures take the room, and a narrow grid stays so that review can go on."""
        usual = self._usual_sizes
        self._usual_sizes = [] if usual else self._columns.sizes()
        for part in self._extras:
            part.setHidden(not usual)
        self._columns.setSizes(usual or ENLARGED)
        self.grid.setFocus()

    def _compare_with(self, key: str) -> None:
        self.candidates.filters.compare_with(self.page.probe, key)
        if not self._usual_sizes:
            self.toggle_enlarged()

    def return_to_grid(self) -> None:
        self.candidates.filters.stop_comparing()
        if self._usual_sizes:
            self.toggle_enlarged()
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
        self.probes.refresh()
        self._bridge.read(lambda s: match_ranks(s.workspace.ledger), self.learning.show_ranks)

    def _show_page(self, page: Page | None) -> None:
        is_new = not (page and self.has_page and self.page.probe == page.probe)
        self._selection_due.start()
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
        self.comparison.probe.show_item(page.probe, page.names.get(page.probe))
        self.probes.follow(page.probe, *page.track)
        self.animals.show_page(page)
        for part in (self._animal_bar, self._new_animal):
            part.setVisible(self.animals.are_wanted)
        self.animal_menu.menuAction().setVisible(self.animals.are_wanted)
        self.group.forget()
        for view in (self.judged, self.notice, self.candidates):
            view.show_page(page)
        self.grid.select(self._restored)
        self._restored = ()

    def _follow_selection(self) -> None:
        """The page that follows a verdict replaces it, so it is shown only if that page lags."""
        if self._bridge.unsaved:
            self._selection_due.start()
        elif not self._selection_due.isActive():
            self._show_selection()

    def _show_selection(self) -> None:
        self._selection_due.stop()
        shown, count = self.selection.foremost, len(self.selection.keys)
        name = self.page.names.get(shown) if shown else None
        self.comparison.selected.show_item(shown, f"1 of {count}" if count > 1 else name)
        self.animals.show_points()
        if self.has_page:
            is_candidate = count == 1 and self.selection.grid is not self.judged.grid
            self.reason.follow(self.page.probe, shown if is_candidate else None)
        self.group.follow(self.grid.current_key())
        self.commands.refresh()

    def _open_tile(self) -> None:
        if self.selection.grid is self.grid and self.grid.is_on_group() and self.group.isHidden():
            self.toggle_group()
        else:
            self.toggle_enlarged()

    def _ask_to_join(self, names: list[str], join: Callable[[], object]) -> None:
        *others, last = (f"“{name}”" for name in names)
        question = (
            f"Are {', '.join(others)} and {last} one individual?\n\n"
            "This match would join them under one name. Undo parts them again."
        )
        # Enter declines, since it follows M so often that it is pressed unseen.
        confirm(self, question, "&Join them", join, danger=True)

    def _ask_to_overrule(
        self, conflict: Contradiction, keys: Sequence[str], overrule: Callable[[], object]
    ) -> None:
        ContradictionDialog(self._bridge, self, conflict, keys, overrule).open()
