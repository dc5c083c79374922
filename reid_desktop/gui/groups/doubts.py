"""A doubtful image, beside its identity and the one that it fits better."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from reid_desktop.domain.verdicts import Contradiction
from reid_desktop.domain.wording import counted
from reid_desktop.gui.session.bridge import Bridge
from reid_desktop.gui.widgets.actions import Actions, Command, ReactionGuard
from reid_desktop.gui.widgets.basic import STRETCH, ElidedLabel, card, column, row
from reid_desktop.gui.widgets.comparison import Comparison
from reid_desktop.gui.widgets.contradiction import ContradictionDialog
from reid_desktop.gui.widgets.tiles import Tile, TileGrid
from reid_desktop.workflow.groups.doubts import Doubt
from reid_desktop.workflow.groups.pages import DoubtPage
from reid_desktop.workflow.session import Session


class DoubtView(QWidget):
    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self._bridge = bridge
        self.page: DoubtPage | None = None
        """None while a decision is on its way."""
        self._reaction = ReactionGuard()
        self.comparison = Comparison(bridge, "Compared with", first="Doubtful")
        self.home, self.better = (
            TileGrid(bridge, "Its identity", 80),
            TileGrid(bridge, "A better fit", 80),
        )
        self._titles = ElidedLabel(look="heading"), ElidedLabel(look="heading")
        self.commands = Actions(self, **self._commands())
        self._better_card = card(self._titles[1], self.better, margin=10)
        identities = column(card(self._titles[0], self.home, margin=10), self._better_card)
        made = self.commands.button
        buttons = row(made("remove"), made("move"), STRETCH, made("check", "primary"), spacing=6)
        self.setLayout(column((row((card(self.comparison), 2), (identities, 3)), 1), buttons))
        for grid in self.home, self.better:
            grid.selectionModel().currentChanged.connect(partial(self._compare, grid))
        self.setFocusProxy(self.home)

    def _commands(self) -> dict[str, Command]:
        def has_page() -> bool:
            return self.page is not None

        check = partial(self._decide, lambda session, doubt: session.mark_checked(doubt.key))
        remove = partial(self._decide, lambda session, doubt: session.split(doubt.track))
        return {
            "check": Command(
                "It belongs here", check, ("K", "Return", "Enter"), "check-bold",
                hint="Mark it as checked. It is not doubted again.", enabled=has_page,
            ),
            "remove": Command(
                "Remove from the identity", remove, ("Del",), "image-remove-outline",
                hint="It stays in the session, and the questions will place it.", enabled=has_page,
            ),
            "move": Command(
                "Move to the better fit", partial(self._decide, _move), ("M",), "swap-vertical",
                enabled=lambda: bool(self.page and self.page.better),
            ),
        }  # fmt: skip

    def show_page(self, page: DoubtPage) -> None:
        if page != self.page:
            self.page, doubt = page, page.doubt
            sides = ("It is in", self.home, page.home), ("It fits better", self.better, page.better)
            for title, (words, grid, group) in zip(self._titles, sides, strict=True):
                grid.show_tiles(map(Tile, group.keys if group else ()))
                title.setText(
                    f"{words}: {group.name}, {counted(group.size, 'image')}" if group else ""
                )
            self._better_card.setVisible(page.better is not None)
            track = f"with its track of {len(doubt.track)}" if doubt.track[1:] else None
            self.comparison.probe.show_item(doubt.key, track)
            self.home.select(page.home.keys[:1])
            self._reaction.restart()
        self.commands.refresh()

    def _compare(self, grid: TileGrid, *_: object) -> None:
        self.comparison.selected.show_item(grid.current_key())

    def _decide(self, change: Callable[[Session, Doubt], object]) -> None:
        if self.page and self._reaction.has_elapsed:
            doubt, self.page = self.page.doubt, None
            self.commands.refresh()
            self._bridge.call(lambda s: change(s, doubt), on_error=partial(self._refused, doubt))

    def _refused(self, doubt: Doubt, error: BaseException) -> None:
        if isinstance(error, Contradiction) and doubt.better:
            overrule = partial(self._bridge.call, lambda s: _move(s, doubt, overrule=True))
            keys = doubt.key, doubt.better
            ContradictionDialog(self._bridge, self.window(), error, keys, overrule).open()
        else:
            self._bridge.failed.emit(error)


def _move(session: Session, doubt: Doubt, overrule: bool = False) -> None:
    assert doubt.better
    session.move(doubt.track, doubt.better, overrule=overrule)
