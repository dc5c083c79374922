"""Merging a colleague's session, and settling what they decided otherwise."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QStackedWidget, QWidget

from reid_desktop.domain.verdicts import Disagreement
from reid_desktop.domain.wording import counted
from reid_desktop.gui.captions import VERDICTS
from reid_desktop.gui.identities.pair import Strip
from reid_desktop.gui.session.bridge import Bridge
from reid_desktop.gui.widgets.actions import Actions, Command, ReactionGuard
from reid_desktop.gui.widgets.basic import (
    STRETCH,
    Dialog,
    EmptyState,
    button,
    card,
    column,
    label,
    row,
)
from reid_desktop.gui.widgets.file_dialogs import choose_file, choose_folder
from reid_desktop.gui.widgets.messages import confirm, inform
from reid_desktop.gui.widgets.rows import RowList, as_decision, row_of, title_of
from reid_desktop.gui.widgets.tiles import Tile
from reid_desktop.workflow.merge import MergeReport


class DisagreementsDialog(Dialog):
    def __init__(self, bridge: Bridge, parent: QWidget) -> None:
        super().__init__(parent, "Disagreements")
        self._bridge = bridge
        self._settled = 0
        self._reaction = ReactionGuard()
        self._is_current = False
        self.list = RowList[Disagreement](bridge, "Disagreements", lambda d: row_of(d.claim))
        self.count, self.reason = label(look="heading"), label(wrap=True)
        self.theirs, self.ours = Strip(bridge, "Their decision"), Strip(bridge, "What stands here")
        self.empty = EmptyState(
            "check-all",
            "No disagreements",
            "After a merge, a colleague's decisions that contradict yours wait here.",
        )
        self._pages = QStackedWidget()
        self.commands = self._commands()
        self._arrange()
        self.list.moved.connect(self._show_current)
        bridge.changed.connect(self._refresh)
        self._refresh()

    def _commands(self) -> Actions:
        def is_ready() -> bool:
            return self._is_current and self.list.current() is not None

        keep, accept = partial(self._settle, accept=False), partial(self._settle, accept=True)
        return Actions(
            self,
            keep=Command("Keep what stands", keep, ("K",), enabled=is_ready),
            accept=Command("Accept theirs", accept, ("A",), enabled=is_ready),
            undo=Command(
                "Undo", self._undo, ("Ctrl+Z",), "undo", enabled=lambda: self._settled > 0
            ),
        )

    def _arrange(self) -> None:
        listed, sides = card(self.count, self.list, margin=10), QWidget()
        listed.setFixedWidth(290)
        sides.setLayout(row(listed, (column(self.theirs, self.reason, self.ours, STRETCH), 1)))
        self._pages.addWidget(sides)
        self._pages.addWidget(self.empty)
        made = self.commands.button
        closing = button("Close", self.reject), made("undo"), STRETCH, made("accept"), made("keep")
        self.lay_out(self._pages, row(*closing))
        self.resize(940, self.sizeHint().height())
        self.list.setFocus()

    def _refresh(self) -> None:
        self.commands.refresh()
        self._bridge.read(lambda session: session.disagreements(), self._show)

    def _show(self, disagreements: list[Disagreement]) -> None:
        place, self._is_current = max(self.list.place, 0), True
        self.count.setText(counted(len(disagreements), "disagreement"))
        self._pages.setCurrentIndex(0 if disagreements else 1)
        self.list.show_things(disagreements, [title_of(each.claim) for each in disagreements])
        self.list.go_to(place)
        self._reaction.restart()
        self.commands.refresh()

    def _show_current(self) -> None:
        if not (disagreement := self.list.current()):
            return
        claim, against = disagreement.claim, disagreement.against
        mark = next((mark for kind, mark in VERDICTS.items() if kind == claim.what), None)
        self.theirs.title.setText(f"{claim.operator} says: {title_of(claim)}")
        self.theirs.detail.setText(row_of(claim).detail)
        self.theirs.grid.show_tiles([Tile(claim.probe), *(Tile(k, mark=mark) for k in claim.items)])
        self.reason.setText(disagreement.reason)
        told = (f"{title_of(as_decision(verdict))} by {verdict.operator}" for verdict in against)
        self.ours.detail.setText(" · ".join(dict.fromkeys(told)))
        pairs = ((Tile(v.probe), Tile(v.item, mark=VERDICTS[v.kind])) for v in against)
        self.ours.grid.placeholder = "No verdict is involved."
        self.ours.grid.show_tiles(tile for pair in pairs for tile in pair)

    def _settle(self, *, accept: bool) -> None:
        disagreement = self.list.current()
        if not disagreement or not self._reaction.has_elapsed:
            return
        self._is_current = False
        self.commands.refresh()
        self._bridge.call(lambda s: s.settle(disagreement, accept=accept), self._count_step)

    def _count_step(self, _: None) -> None:
        self._settled += 1

    def _undo(self) -> None:
        self._settled -= 1
        self._is_current = False
        self.commands.refresh()
        self._bridge.call(lambda session: session.undo())


class ColleagueDialog(Dialog):
    """No system's file dialog takes both a folder and a file, so this asks which it is."""

    def __init__(self, bridge: Bridge, parent: QWidget) -> None:
        super().__init__(parent, "Merge a colleague's session")
        self._parent, self._merge = parent, partial(merge_from, bridge, parent)
        self.folder = button("A session &folder…", self._choose_folder, "folder-open-outline")
        self.file = button("An &exported file…", self._choose_file, "file-outline")
        advice = (
            "Their decisions on the same images join yours, under their name. Those that "
            "contradict yours are listed for you to settle. Their session is not changed, and "
            "Undo takes the decisions back."
        )
        self.lay_out(
            label(self.windowTitle(), "figure"),
            label(advice, wrap=True),
            row(self.folder, self.file, STRETCH, button("Cancel", self.reject)),
        )

    def _choose_folder(self) -> None:
        self.accept()
        choose_folder(self._parent, "Your colleague's session (a .reid folder)", self._merge)

    def _choose_file(self) -> None:
        self.accept()
        choose_file(self._parent, "Your colleague's file", "Sessions (*.h5 *.hdf5)", self._merge)


def merge_from(bridge: Bridge, parent: QWidget, path: Path) -> None:
    def tell(report: MergeReport) -> None:
        taken = f"{counted(report.decisions, 'decision')} and {counted(report.items, 'new item')}"
        told = f"Took over {taken} from {path.name}."
        if report.disagreements:
            question = f"{told}\n\n{counted(report.disagreements, 'disagreement')} to settle."
            confirm(
                parent, question, "Review now", lambda: DisagreementsDialog(bridge, parent).open()
            )
        else:
            is_new = report.decisions or report.items
            inform(parent, told if is_new else f"{path.name} has nothing that is not here already.")

    bridge.pause_for("Merging", lambda s, progress: s.merge(path, progress=progress), tell)
