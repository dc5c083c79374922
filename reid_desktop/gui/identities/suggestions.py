"""A queue of identities that may be one, to decide on a key press each."""

from functools import partial

from PySide6.QtWidgets import QStackedWidget, QWidget

from reid_desktop.domain.actions import Kind
from reid_desktop.gui.identities.pair import Pair
from reid_desktop.gui.session.bridge import Bridge
from reid_desktop.gui.widgets.actions import Actions, Command, ReactionGuard
from reid_desktop.gui.widgets.basic import STRETCH, Dialog, EmptyState, button, label, row
from reid_desktop.workflow.review.profiles import Suggestion, suggestions


class SuggestionsDialog(Dialog):
    def __init__(self, bridge: Bridge, parent: QWidget) -> None:
        super().__init__(parent, "Identities that may be one")
        self._bridge = bridge
        self._queue: list[Suggestion] = []
        self._place = 0
        self._reaction = ReactionGuard()
        self._decided: list[int] = []
        self.pair = Pair(bridge)
        self.waiting = EmptyState("account-search-outline", "Comparing identities…", "")
        self._pages = QStackedWidget()
        self._pages.addWidget(self.waiting)
        self._pages.addWidget(self.pair)
        self.count = label(look="muted")
        self.commands = self._commands()
        made = self.commands.button
        self.lay_out(
            row(label("Are these one?", "figure"), STRETCH, self.count),
            self._pages,
            row(
                *(button("Close", self.reject), made("undo"), STRETCH),
                *(made("skip"), made("different"), made("merge", "primary")),
            ),
        )
        self.pair.shown.connect(self._check)
        self.pair.judged.connect(self._note_decision)
        self.commands.refresh()
        job = bridge.query(
            "Comparing identities",
            lambda snapshot, progress: suggestions(snapshot, progress=progress),
            self._begin,
        )
        self.finished.connect(job.cancel)

    def _commands(self) -> Actions:
        def is_ready() -> bool:
            return bool(self.pair.keys) and self._place < len(self._queue)

        merge, part = partial(self._judge, "match"), partial(self._judge, "look-alike")
        return Actions(
            self,
            merge=Command("Merge", merge, ("M",), "call-merge", enabled=is_ready),
            different=Command("Different", part, ("L", "X"), "call-split", enabled=is_ready),
            skip=Command("Skip", self._advance, ("S", "U"), "skip-next", enabled=is_ready),
            undo=Command(
                "Undo", self._undo, ("Ctrl+Z",), "undo", enabled=lambda: bool(self._decided)
            ),
        )

    def _begin(self, queue: list[Suggestion]) -> None:
        self._queue = queue
        self._go_to(0)

    def _judge(self, kind: Kind) -> None:
        if self._reaction.has_elapsed:
            self.pair.judge(kind)

    def _check(self) -> None:
        self._reaction.restart()
        if self.pair.keys and self.pair.is_one:  # Two earlier merges have joined them.
            self._advance()
        self.commands.refresh()

    def _note_decision(self) -> None:
        self._decided.append(self._place)
        self._advance()

    def _advance(self) -> None:
        self._go_to(self._place + 1)

    def _undo(self) -> None:
        self._bridge.call(lambda session: session.undo())
        self._go_to(self._decided.pop())

    def _go_to(self, place: int) -> None:
        self._place, remains = place, place < len(self._queue)
        self._pages.setCurrentWidget(self.pair if remains else self.waiting)
        self.count.setText(f"{place + 1} of {len(self._queue)}, most alike first" * remains)
        if remains:
            first, second, _ = self._queue[place]
            self.pair.show_pair(first.key, second.key)
        else:
            advice = "Identities that were judged different, or seen side by side, are left out."
            self.waiting.say("No more suggestions", advice)
        self.commands.refresh()
