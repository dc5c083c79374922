"""The Groups tab: the queue of questions, and the counts of what is left, each with its queue."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Literal, NamedTuple, get_args

from PySide6.QtCore import QTimer
from PySide6.QtGui import QCloseEvent, QFocusEvent, QHideEvent, QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from reid_desktop.gui.groups.doubts import DoubtView
from reid_desktop.gui.groups.sheet import QuestionSheet
from reid_desktop.gui.session.bridge import Bridge
from reid_desktop.gui.session.worker import Task
from reid_desktop.gui.widgets.actions import Actions, Command
from reid_desktop.gui.widgets.basic import STRETCH, EmptyState, column, label, row
from reid_desktop.workflow.groups.completeness import Completeness, completeness, unassigned
from reid_desktop.workflow.groups.doubts import Doubt, doubts
from reid_desktop.workflow.groups.pages import DoubtPage, QuestionPage, doubt_page, question_page
from reid_desktop.workflow.session import Session

QueueName = Literal["questions", "unassigned", "duplicates", "doubtful"]
QUEUES: tuple[QueueName, ...] = get_args(QueueName)

OFFERS: dict[QueueName, tuple[str, str]] = {
    "questions": ("Questions", "Sure groups first, then stragglers, then fragments."),
    "unassigned": ("Unassigned items", "Place each in an identity, or call it a new individual."),
    "duplicates": ("Likely duplicates", "Identities that may be one individual."),
    "doubtful": ("Doubtful images", "Those that fit their identity badly, worst first."),
}
ENDINGS = {
    "questions": "Nothing more is worth asking",
    "unassigned": "No unassigned item is left to ask about",
    "duplicates": "No likely duplicate is left",
    "doubtful": "No image is in doubt",
}
PAUSE_MS = 4000
"""Counting searches the whole session, so it waits for a pause in the work."""


class _Reading(NamedTuple):
    queue: QueueName
    page: QuestionPage | DoubtPage | None
    unassigned: int
    """The one count that is cheap enough to take with every page."""


class GroupsPanel(QWidget):
    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self._bridge = bridge
        self.queue: QueueName = "questions"
        self.counts: Completeness | None = None
        self._doubts: Sequence[Doubt] | None = None
        self._has_ended = False
        self._counting: Task | None = None
        self._pause = QTimer(self, singleShot=True, interval=PAUSE_MS)
        self.sheet, self.doubt = QuestionSheet(bridge), DoubtView(bridge)
        self.empty = EmptyState("check-all", "", "")
        offers: dict[str, Command] = {
            name: Command(text, partial(self.go_to, name), (str(key),), hint=hint)
            for key, (name, (text, hint)) in enumerate(OFFERS.items(), start=1)
        }
        self.commands = Actions(self, **offers)
        self.buttons = {name: self.commands.button(name) for name in OFFERS}
        for name, (text, _) in OFFERS.items():
            self.buttons[name].setText(text)  # Beside a count, a digit for the key would mislead.
        self._pages = QStackedWidget()
        for page in self.empty, self.sheet, self.doubt:
            self._pages.addWidget(page)
        for made in self.buttons.values():
            made.setCheckable(True)
        questions, *counts = self.buttons.values()
        heading = row(questions, STRETCH, label("Left to do", "muted"), *counts, spacing=6)
        self.setLayout(column(heading, (self._pages, 1)))
        self._pause.timeout.connect(self._count)
        bridge.changed.connect(self._refresh)

    def go_to(self, queue: QueueName) -> None:
        self.queue, self._doubts, self._has_ended = queue, None, False
        for name, made in self.buttons.items():
            made.setChecked(name == queue)
        self._show_nothing("Looking…")
        if queue == "doubtful":
            self._bridge.query("Looking for doubtful images", lambda s, _: doubts(s), self._keep)
        else:
            self._refresh()

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            self.go_to(self.queue)
            self._count()

    def hideEvent(self, event: QHideEvent) -> None:
        self._pause.stop()

    def focusInEvent(self, event: QFocusEvent) -> None:
        (self._pages.currentWidget() or self.empty).setFocus()

    def closeEvent(self, event: QCloseEvent) -> None:
        self.sheet.comparison.close()
        self.doubt.comparison.close()

    def _keep(self, found: list[Doubt]) -> None:
        self._doubts = found
        self._refresh()

    def _refresh(self) -> None:
        if self.isVisible() and (self.queue != "doubtful" or self._doubts is not None):
            self._pause.start()
            self._bridge.read(partial(_read, self.queue, self._doubts or ()), self._show)

    def _show(self, reading: _Reading) -> None:
        queue, page, left = reading
        if queue != self.queue or self._bridge.unsaved:
            return
        if self.counts:
            self._show_counts(replace(self.counts, unassigned=left))
        self._has_ended = page is None
        if isinstance(page, QuestionPage):
            self._turn_to(self.sheet)
            self.sheet.show_page(page)
        elif page:
            self._turn_to(self.doubt)
            self.doubt.show_page(page)
        else:
            self._show_nothing(ENDINGS[queue])
            self._count()

    def _show_nothing(self, title: str) -> None:
        self.empty.say(title, "")
        self._turn_to(self.empty)

    def _turn_to(self, page: QWidget) -> None:
        if page is not self._pages.currentWidget():
            self._pages.setCurrentWidget(page)
            page.setFocus()

    def _count(self) -> None:
        self._pause.stop()
        if self._counting:
            self._counting.cancel()
        self._counting = self._bridge.query(
            "Counting what is left", completeness, self._show_counts
        )
        self._counting.is_incidental = True

    def _show_counts(self, counts: Completeness) -> None:
        self.counts = counts
        for name, phrase in zip(QUEUES[1:], counts.phrases, strict=True):
            self.buttons[name].setText(phrase)
        if self._has_ended:
            self.empty.say(ENDINGS[self.queue], counts.summary)


def _read(queue: QueueName, found: Sequence[Doubt], session: Session) -> _Reading:
    workspace = session.workspace
    page: QuestionPage | DoubtPage | None = None
    if queue == "doubtful":
        page = doubt_page(workspace, found)
    elif question := session.next_question(None if queue == "questions" else queue):
        page = question_page(workspace, question)
    return _Reading(queue, page, int(unassigned(workspace).sum()))
