"""Automatic mode's proposals, surest first, each to answer with one key."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from reid_desktop.domain.actions import Kind
from reid_desktop.domain.ensemble import Proposal
from reid_desktop.domain.wording import counted
from reid_desktop.gui.captions import VERDICT_KEYS, VERDICTS, named
from reid_desktop.gui.results.export import ExportDialog
from reid_desktop.gui.session.bridge import Bridge
from reid_desktop.gui.widgets.actions import Actions, Command, ReactionGuard
from reid_desktop.gui.widgets.basic import ElidedLabel, EmptyState, column, label, row
from reid_desktop.gui.widgets.comparison import Comparison
from reid_desktop.gui.widgets.progress import JobProgress
from reid_desktop.gui.widgets.tiles import Tile, TileGrid
from reid_desktop.workflow.review.proposals import propose, waiting
from reid_desktop.workflow.session import Session

SHOWN = 16

ANSWERS: dict[Kind, str] = {
    "match": "Accept",
    "strong-negative": "Reject",
    "look-alike": "Look-alike",
    "unsure": "Unsure",
}
NOT_YET = (
    "No proposals yet",
    "The program finds the best candidate for every open probe, and you accept or reject each.",
)
ALL_ANSWERED = (
    "No proposal is waiting",
    "Propose again to search for the probes that are still open.",
)


class ProposalQueue(QWidget):
    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self._bridge = bridge
        self._proposed: list[list[Proposal]] | None = None
        self.current: Proposal | None = None
        self._reaction = ReactionGuard()
        self.progress, self.comparison = JobProgress(), Comparison(bridge, "Proposed")
        self.commands = Actions(self, **self._commands())
        self.empty = EmptyState("lightbulb-on-outline", *NOT_YET)
        self._count, self._score = ElidedLabel(look="muted"), ElidedLabel(look="muted")
        self._coming = TileGrid(bridge, "The next probes", side=64, captioned=False)
        self._coming.make_strip()
        self._coming.setSelectionMode(TileGrid.SelectionMode.NoSelection)
        self._coming.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._pair = QWidget()
        self._lay_out()
        self._show(([], 0, ()))

    def _commands(self) -> dict[str, Command]:
        bridge, answers = self._bridge, dict[str, Command]()
        for kind, text in ANSWERS.items():
            (key, hint), (_, icon, colour) = VERDICT_KEYS[kind], VERDICTS[kind]
            run = partial(self._answer, kind)
            answers[kind] = Command(
                text, run, (key,), icon, colour, hint, lambda: self.current is not None
            )
        return answers | {
            "propose": Command(
                "Propose matches", self.propose, ("P",), "lightbulb-on-outline",
                hint="For all the open probes. Nothing is confirmed until you accept it.",
                enabled=lambda: len(bridge.catalogue) > 0 and self.progress.isHidden(),
            ),
            "export": Command(
                "Export as a table…", lambda: ExportDialog(bridge, self, "proposals").open(),
                icon="export", enabled=lambda: len(bridge.catalogue) > 0,
            ),
        }  # fmt: skip

    def _lay_out(self) -> None:
        button = self.commands.button
        answers = row((self._score, 1), *map(button, ANSWERS), spacing=6)
        self._pair.setLayout(
            column((self.comparison, 1), answers, label("Next", "heading"), self._coming)
        )
        title = label("Proposals", "heading"), (self._count, 1)
        self.setLayout(
            column(
                row(*title, button("export", "flat"), button("propose")),
                self.progress,
                (self._pair, 1),
                (self.empty, 1),
            )
        )

    def propose(self) -> None:
        job = self._bridge.query("Proposing matches", propose, self._keep)
        self.progress.follow(job)
        job.finished.connect(self.commands.refresh)
        self.commands.refresh()

    def refresh(self) -> None:
        proposed = self._proposed or []

        def ask(session: Session) -> tuple[list[Proposal], int, tuple[str | None, ...]]:
            surest, summary = waiting(session.workspace, proposed, SHOWN), session.summary()
            names = tuple(map(session.name_of, surest[0][:2])) if surest else ()
            return surest, summary.probes - summary.finished, names

        self._bridge.read(ask, self._show)

    def _keep(self, proposed: list[list[Proposal]]) -> None:
        self._proposed = proposed
        self.empty.say(*ALL_ANSWERED)
        self.refresh()

    def _answer(self, kind: Kind) -> None:
        if not self._reaction.has_elapsed:
            self._bridge.said.emit("The pair had only just changed, so that key was ignored.")
        elif shown := self.current:
            self._bridge.call(
                lambda session: session.judge(shown.probe, shown.item, kind),
                lambda _: self._bridge.said.emit(f"{VERDICTS[kind].text}: {named([shown.item])}"),
            )

    def _show(self, answer: tuple[list[Proposal], int, tuple[str | None, ...]]) -> None:
        surest, still_open, names = answer
        first = next(iter(surest), None)
        if first != self.current:
            self.current = first
            self._reaction.restart()
            self.comparison.zoom.reset()
        if first:
            self.comparison.probe.show_item(first.probe, names[0])
            self.comparison.selected.show_item(first.item, names[1])
            self._score.setText(f"Score {first.score:.2f}")
        self._count.setText(f"{counted(still_open, 'open probe')}, surest first" if first else "")
        self._coming.show_tiles(Tile(proposal.probe) for proposal in surest[1:])
        self._pair.setVisible(first is not None)
        self.empty.setVisible(first is None)
        self.commands.refresh()
