"""Merging an identity with another, chosen from a list with the most alike first."""

from PySide6.QtWidgets import QWidget

from reid_desktop.gui.identities.pair import Pair
from reid_desktop.gui.identities.roster import Roster
from reid_desktop.gui.session.bridge import Bridge
from reid_desktop.gui.widgets.basic import STRETCH, Dialog, button, card, column, label, row
from reid_desktop.workflow.review.profiles import Identity


class MergeDialog(Dialog):
    def __init__(self, bridge: Bridge, parent: QWidget, key: str) -> None:
        super().__init__(parent, "Merge two identities")
        self._key = key
        self.roster = Roster(bridge, "Identities to merge with")
        self.pair = Pair(bridge)
        self.merge = button("&Merge", lambda: self.pair.judge("match"), "call-merge", "primary")
        self.merge.setDefault(True)
        choice = card(label("Merge with, most alike first", "muted"), self.roster, margin=10)
        choice.setFixedWidth(260)
        self.setLayout(
            column(
                row(choice, (self.pair, 1)),
                row(STRETCH, button("Cancel", self.reject), self.merge),
                margin=16,
                spacing=12,
            )
        )
        self.roster.moved.connect(self._compare)
        self.pair.shown.connect(self._enable)
        self.pair.judged.connect(self.accept)
        self.roster.setFocus()
        self._enable()
        bridge.read(lambda session: session.most_alike(key), self._offer)

    def _offer(self, identities: list[Identity]) -> None:
        self.roster.show_identities(identities)

    def _compare(self) -> None:
        if other := self.roster.list.current():
            self.pair.show_pair(self._key, other.key)
        self._enable()

    def _enable(self) -> None:
        self.merge.setEnabled(bool(self.pair.keys and self.roster.list.current()))
