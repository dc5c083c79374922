"""The Ensemble tab: the trainer on the left, and what it proposes on the right."""

from PySide6.QtGui import QCloseEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from reid_desktop.gui.ensemble.queue import ProposalQueue
from reid_desktop.gui.ensemble.trainer import Trainer
from reid_desktop.gui.session.bridge import Bridge
from reid_desktop.gui.widgets.basic import card, row


class EnsemblePanel(QWidget):
    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self.trainer, self.queue = Trainer(bridge), ProposalQueue(bridge)
        self.setLayout(row((card(self.trainer), 2), (card(self.queue), 3)))
        self.trainer.trained.connect(self.queue.commands["propose"].trigger)
        bridge.changed.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def closeEvent(self, event: QCloseEvent) -> None:
        self.queue.comparison.close()

    def _refresh(self) -> None:
        if self.isVisible():
            self.trainer.refresh()
            self.queue.refresh()
