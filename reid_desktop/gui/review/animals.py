"""What Review offers for animals: sides, encounters, boxes, names and matching points."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from natsort import natsorted
from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QCompleter, QLineEdit, QWidget

from reid_desktop.domain.errors import Cancelled
from reid_desktop.domain.names import folded
from reid_desktop.domain.subjects import SIDES
from reid_desktop.gui.captions import named
from reid_desktop.gui.importing.boxes import edit_boxes
from reid_desktop.gui.review.reviewer import Reviewer
from reid_desktop.gui.review.strips import Selection
from reid_desktop.gui.session.bridge import Bridge
from reid_desktop.gui.widgets.actions import Command
from reid_desktop.gui.widgets.basic import Dialog, accessible, label
from reid_desktop.gui.widgets.comparison import Comparison
from reid_desktop.workflow.importing.boxes import is_photo
from reid_desktop.workflow.page import Page
from reid_desktop.workflow.patterns import PatternJob, PointMatch, is_due
from reid_desktop.workflow.probes import move_to
from reid_desktop.workflow.session import Session

POINTS_SHOWN = 30


class AnimalTools(QObject):
    name_chosen = Signal(str)
    """The user wants to compare the probe with the identity of this key."""

    def __init__(
        self,
        bridge: Bridge,
        panel: QWidget,
        reviewer: Reviewer,
        selection: Selection,
        comparison: Comparison,
    ) -> None:
        super().__init__(panel)
        self._bridge, self._panel, self._reviewer = bridge, panel, reviewer
        self._selection, self._comparison = selection, comparison
        self._page: Page | None = None
        self._shows_points = False

    @property
    def are_wanted(self) -> bool:
        return self._bridge.subject == "animals"

    def commands(self) -> dict[str, Command]:
        def has_selection() -> bool:
            return bool(self._selection.keys)

        def has_photo(key: str | None) -> bool:
            return bool(key and (item := self._bridge.item(key)) and is_photo(item))

        commands = {
            "points": Command(
                "Matching points", self._toggle_points, ("K",), "vector-polyline",
                hint="Rings of one colour mark spots that look alike. Strangers have some too.",
            ),
            "side": Command(
                "Side", lambda: self._turn([self._probe]), ("S",), "swap-horizontal",
                hint="Sets which side the probe shows: left, right, or unknown.",
            ),
            "side_of_selected": Command(
                "Side of the selected", lambda: self._turn(self._selection.keys), ("Shift+S",),
                enabled=has_selection,
            ),
            "other_photo": Command(
                "Other photo", self._show_other_photo, ("O",), "image-multiple-outline",
                hint="The next photo of this encounter, such as its other side.",
                enabled=lambda: bool(self._page and self._page.next_photo),
            ),
            "gather": Command(
                "Same encounter as the probe", lambda: self._gather(self._selection.keys), ("G",),
                enabled=has_selection,
            ),
            "gather_previous": Command(
                "Same encounter as the previous probe",
                lambda: self._gather(self._reviewer.visited[-1:]), ("Shift+G",),
                enabled=lambda: bool(self._reviewer.visited),
            ),
            "box": Command(
                "Box…", lambda: self._edit_boxes(self._probe), ("C",), "crop",
                hint="Correct the probe's box, or add another animal in its photo.",
                enabled=lambda: has_photo(self._probe),
            ),
            "box_of_selected": Command(
                "Box of the selected…", lambda: self._edit_boxes(self._selection.keys[0]),
                ("Shift+C",), enabled=lambda: has_photo(self._selection.foremost),
            ),
            "compare_with": Command(
                "Compare with a name…", self._ask_for_name, ("T",), "form-textbox"
            ),
        }  # fmt: skip
        return {
            name: replace(command, enabled=partial(self._is_on, command))
            for name, command in commands.items()
        }

    def show_page(self, page: Page) -> None:
        self._page = page

    def show_points(self) -> None:
        """For the two pictures that are now on show."""
        self._comparison.show_points([])
        probe, other = self._comparison.probe.item, self._comparison.selected.item
        if self._shows_points and probe and other:
            keys = probe.key, other.key
            self._bridge.read(lambda s: (keys, s.matching_points(*keys)), self._draw_points)

    def _is_on(self, command: Command) -> bool:
        return self.are_wanted and command.enabled()

    @property
    def _probe(self) -> str:
        assert self._page
        return self._page.probe

    def _toggle_points(self) -> None:
        self._shows_points = not self._shows_points
        self._bridge.said.emit(f"Matching points are {'on' if self._shows_points else 'off'}.")
        self.show_points()

    def _draw_points(self, answer: tuple[tuple[str, str], list[PointMatch]]) -> None:
        keys, matches = answer
        shown = (side.item for side in (self._comparison.probe, self._comparison.selected))
        if self._shows_points and keys == tuple(item and item.key for item in shown):
            self._comparison.show_points(matches[:POINTS_SHOWN])

    def _turn(self, keys: Sequence[str]) -> None:
        def change(session: Session) -> str:
            side = SIDES[(SIDES.index(session.item(keys[0]).side) + 1) % len(SIDES)]
            session.correct(keys, side=side)
            return f"{(side or 'unknown').capitalize()} side: {named(keys)}"

        self._bridge.call(change, self._bridge.said.emit)

    def _show_other_photo(self) -> None:
        assert self._page
        assert self._page.next_photo
        self._switch_to(self._page.next_photo)

    def _switch_to(self, photo: str) -> None:
        """It is the same probe, so the way back is left as it is."""
        self._bridge.call(lambda session: move_to(session, photo))

    def _gather(self, keys: Sequence[str]) -> None:
        photos = [self._probe, *keys]
        self._bridge.call(
            lambda session: session.group_encounter(photos),
            lambda _: self._bridge.said.emit(f"Added to the probe's encounter: {named(keys)}"),
        )

    def _edit_boxes(self, key: str) -> None:
        def corrected(new: str) -> None:
            if key == self._probe:
                self._switch_to(new)

        edit_boxes(self._bridge, self._panel, key, corrected)

    def _ask_for_name(self) -> None:
        NameDialog(self._bridge, self._panel, self.name_chosen.emit).open()


class NameDialog(Dialog):
    """Open at once, so that no letter of the name is taken for a verdict's key."""

    def __init__(self, bridge: Bridge, parent: QWidget, on_key: Callable[[str], object]) -> None:
        super().__init__(parent, "Compare with")
        self._bridge, self._on_key = bridge, on_key
        self.name = accessible(QLineEdit(), "Name")
        self.problem = label(look="warning")
        self.lay_out(label("Name or number"), self.name, self.problem, self.buttons("Compare"))
        self.setMinimumWidth(380)
        bridge.read(lambda session: list(session.identities()), self._offer)

    def accept(self) -> None:
        typed = self.name.text()

        def find(session: Session) -> str | None:
            known = session.identities()
            alike = (keys for name, keys in known.items() if folded(name) == folded(typed))
            return keys[0] if (keys := known.get(typed) or next(alike, None)) else None

        self._bridge.read(find, self._found)

    def _offer(self, names: list[str]) -> None:
        completer = QCompleter(natsorted(names), self)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        completer.setFilterMode(Qt.MatchFlag.MatchContains)
        self.name.setCompleter(completer)

    def _found(self, key: str | None) -> None:
        if key is None:
            self.problem.setText("Nobody has that name.")
        else:
            super().accept()
            self._on_key(key)


class PatternUpkeep(QObject):
    """Matches the markings of new photos in the background."""

    def __init__(self, bridge: Bridge, parent: QObject) -> None:
        super().__init__(parent)
        self._bridge = bridge
        self._is_running = self._was_outdated = False
        self._subject = bridge.subject
        bridge.items_changed.connect(self.check)
        bridge.changed.connect(self._follow_subject)
        self.check()

    def check(self) -> None:
        self._was_outdated = self._is_running
        if not self._is_running:
            self._bridge.read(lambda session: is_due(session.workspace), self._start)

    def _follow_subject(self) -> None:
        """An import can say what the pictures show, and add none."""
        if self._subject != self._bridge.subject:
            self._subject = self._bridge.subject
            self.check()

    def _start(self, is_needed: bool) -> None:
        if is_needed and not self._is_running:
            self._is_running = True
            task = self._bridge.job("Matching markings", PatternJob, self._ended, self._ended)
            task.is_incidental = True

    def _ended(self, result: object) -> None:
        self._is_running = False
        if self._was_outdated and not isinstance(result, Cancelled):
            self.check()
        elif isinstance(result, BaseException):
            self._bridge.failed.emit(result)
        elif result:
            self._bridge.said.emit("The ranking now uses the animals' markings.")
