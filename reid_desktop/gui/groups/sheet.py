"""One question: who it is about, the tiles to tick, and a large view of the one at the cursor."""

from functools import partial
from math import ceil, sqrt
from typing import Literal

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from reid_desktop.domain.wording import counted
from reid_desktop.gui.captions import OUTCOMES, VERDICTS, Mark
from reid_desktop.gui.session.bridge import Bridge
from reid_desktop.gui.widgets.actions import Actions, Command, ReactionGuard
from reid_desktop.gui.widgets.basic import STRETCH, ElidedLabel, card, column, label, row
from reid_desktop.gui.widgets.comparison import Comparison
from reid_desktop.gui.widgets.messages import confirm
from reid_desktop.gui.widgets.tiles import Tile, TileGrid
from reid_desktop.workflow.groups.pages import Group, QuestionPage, names_joined
from reid_desktop.workflow.groups.questions import Topic

State = Literal["same", "junk", "unsure"]

MARKS: dict[State, Mark] = {
    "same": VERDICTS["match"],
    "junk": OUTCOMES["junk"],
    "unsure": VERDICTS["unsure"],
}
HEADINGS: dict[Topic, str] = {
    "group": "Which of these are the same individual?",
    "stragglers": "Also these?",
    "fragments": "Are these one individual?",
    "unassigned": "Is it one of these? With none ticked, it is a new individual.",
}
LARGEST_SIDE, SMALLEST_SIDE, MEMBER_SIDE = 150, 60, 70
AROUND_A_PICTURE = 10, 44
"""Padding across, and padding and caption down."""


class QuestionSheet(QWidget):
    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self._bridge = bridge
        self.page: QuestionPage | None = None
        """None while an answer is on its way."""
        self.states: dict[str, State] = {}
        self._reaction = ReactionGuard()
        self.heading, self._tally = ElidedLabel(look="heading"), label(look="muted")
        self._name, self._size = ElidedLabel(look="heading"), ElidedLabel(look="muted")
        self.members = TileGrid(bridge, "This individual", captioned=False)
        self.grid = TileGrid(bridge, "Candidates")
        self.theirs = TileGrid(bridge, "The selected identity", side=60, captioned=False)
        self.comparison = Comparison(bridge, first="Asked about")
        self.commands = Actions(self, **self._commands())
        self._arrange()
        self.grid.pressed.connect(self._clicked)
        for grid in self.grid, self.members, self.theirs:
            grid.setSelectionMode(TileGrid.SelectionMode.SingleSelection)
            grid.selectionModel().currentChanged.connect(self._compare)
        self.setFocusProxy(self.grid)
        bridge.thumbnails.reshaped.connect(self._fit)

    def _commands(self) -> dict[str, Command]:
        on_page = partial(Command, enabled=lambda: self.page is not None)
        return {
            "toggle": on_page(
                "Tick or untick", partial(self._toggle, "same"), ("Space",), "check-bold", "good",
                "A tile that you untick is recorded as a look-alike. A click toggles it too.",
            ),
            "unsure": on_page(
                "Unsure", partial(self._toggle, "unsure"), ("U",), "help", "accent",
                "It is not asked about again.",
            ),
            "junk": on_page(
                "Junk", partial(self._toggle, "junk"), ("J",), "trash-can", "muted",
                "The selected image, on either side, shows nobody whom one could know.",
            ),
            "all": on_page("Tick all", partial(self._tick_all, True), ("A",)),
            "none": on_page("Untick all", partial(self._tick_all, False), ("N",)),
            "enlarge": on_page("Enlarge", self._enlarge, ("E",), "arrow-expand"),
            "answer": on_page("Confirm", self._answer, ("Return", "Enter"), "check-all"),
        }  # fmt: skip

    def _arrange(self) -> None:
        self.theirs.make_strip()
        self._about = card(self._name, self._size, (self.members, 1), margin=10, spacing=2)
        self._about.setFixedWidth(160)
        self._tiles = card(row((self.heading, 1), self._tally), (self.grid, 1), margin=10)
        self._columns = row(
            self._about, (self._tiles, 5), (card((self.comparison, 1), self.theirs), 2)
        )
        made = self.commands.button
        changes = map(made, ("toggle", "unsure", "junk", "all", "none", "enlarge"))
        buttons = row(*changes, STRETCH, made("answer", "primary"), spacing=6)
        self.setLayout(column((self._columns, 1), buttons))

    def show_page(self, page: QuestionPage) -> None:
        """The ticks stay if the question is the same."""
        if page != self.page:
            self.page, question = page, page.question
            self.states = {one.key: "same" for one in question.candidates if one.likely}
            self.heading.setText(HEADINGS[question.topic])
            self._name.setText(page.about.name or "Unassigned")
            self._size.setText(counted(page.about.size, "image"))
            self.members.set_side(LARGEST_SIDE if page.about.size <= 2 else MEMBER_SIDE)
            self._show_tiles(None, None)
            self._fit()
            self.grid.scrollToTop()
            self._reaction.restart()
        self.commands.refresh()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _fit(self) -> None:
        """The largest tiles of which all are in view, since a tick out of view would go unseen."""
        room, root = self.grid.viewport().size(), sqrt(self._bridge.thumbnails.aspect)
        for side in range(LARGEST_SIDE, SMALLEST_SIDE - 1, -5):
            across = max(round(room.width() / (side * root + AROUND_A_PICTURE[0])), 1)
            height = (room.width() / across - AROUND_A_PICTURE[0]) / root**2 + AROUND_A_PICTURE[1]
            if ceil(len(self.grid.tiles) / across) * height <= room.height():
                break
        self.grid.set_side(side)

    def _show_tiles(self, member: str | None, cursor: str | None) -> None:
        assert self.page
        page, tiles = self.page, []
        for candidate, group in zip(page.question.candidates, page.groups, strict=True):
            unticked = VERDICTS["look-alike"] if candidate.likely else None
            mark = self._mark(candidate.key) or unticked
            tiles.append(Tile(candidate.key, size=group.size, mark=mark, name=group.name))
        self.members.show_tiles(Tile(key, mark=self._mark(key)) for key in page.about.keys)
        self.members.select([member or page.question.about])
        self.grid.show_tiles(tiles)
        self.grid.select([cursor] if cursor else [tile.key for tile in tiles[:1]])
        self.grid.placeholder = "Nobody is left that it could be."
        self._tally.setText(f"{len(self._keys('same'))} of {len(tiles)} ticked")
        self._compare()

    def _mark(self, key: str) -> Mark | None:
        return MARKS[self.states[key]] if key in self.states else None

    def _keys(self, state: State) -> list[str]:
        return [key for key, its in self.states.items() if its == state]

    def _compare(self) -> None:
        if not self.page:
            return
        place = self.grid.currentIndex().row()
        group = self.page.groups[place] if place >= 0 else Group(None, 0, [])
        if [tile.key for tile in self.theirs.tiles] != group.keys:
            self.theirs.show_tiles(map(Tile, group.keys))
        self.theirs.setVisible(group.size > 1)
        self.comparison.probe.show_item(self.members.current_key(), self.page.about.name)
        selected = self.theirs.current_key() or self.grid.current_key()
        self.comparison.selected.show_item(selected, group.name)

    def _clicked(self) -> None:
        self.commands["toggle"].trigger()

    def _toggle(self, state: State) -> None:
        is_member = state == "junk" and self.members.hasFocus()
        if key := (self.members if is_member else self.grid).current_key():
            if self.states.pop(key, None) != state:
                self.states[key] = state
            self._show_tiles(self.members.current_key(), self.grid.current_key())

    def _tick_all(self, ticked: bool) -> None:
        self.states = {key: state for key, state in self.states.items() if state != "same"}
        if ticked:
            for tile in self.grid.tiles:
                self.states.setdefault(tile.key, "same")
        self._show_tiles(self.members.current_key(), self.grid.current_key())

    def _enlarge(self) -> None:
        """The tiles stay, narrower, so that the keys go on working."""
        is_large = self._about.isVisible()
        self._about.setHidden(is_large)
        self._columns.setStretch(1, 1 if is_large else 5)
        self._columns.activate()
        self._fit()

    def _answer(self) -> None:
        page = self.page
        if not page or not self._reaction.has_elapsed:
            return
        same, junk, unsure = self._keys("same"), self._keys("junk"), self._keys("unsure")

        def send() -> None:
            self.page = None
            self.commands.refresh()
            self._bridge.call(lambda s: s.answer(page.question, same, junk=junk, unsure=unsure))
            self._bridge.pause()

        if names := names_joined(page, same):
            question = f"This makes one identity of {', '.join(f'“{name}”' for name in names)}."
            confirm(self, question, "Join them", send)
        else:
            send()
