"""Two identities, one above the other, and the verdict on whether they are one."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from reid_desktop.domain.verdicts import Contradiction
from reid_desktop.gui.identities.identity_list import extent
from reid_desktop.gui.identities.timeline import instant
from reid_desktop.gui.session.bridge import Bridge
from reid_desktop.gui.widgets.basic import ElidedLabel, card, column, row
from reid_desktop.gui.widgets.contradiction import ContradictionDialog
from reid_desktop.gui.widgets.tiles import Tile, TileGrid
from reid_desktop.workflow.review.profiles import Profile
from reid_desktop.workflow.session import Session

Keys = tuple[str, str]
AROUND_THE_PICTURES = 360


class Strip(QWidget):
    """A row of images under a heading."""

    def __init__(self, bridge: Bridge, name: str) -> None:
        super().__init__()
        self.title, self.detail = ElidedLabel(name, "heading"), ElidedLabel(look="muted")
        self.grid = TileGrid(bridge, name, side=self._side_for_two())
        self.grid.make_strip()
        self.detail.setAlignment(Qt.AlignmentFlag.AlignRight)
        heading = row(self.title, self.detail)
        self.setLayout(row(card(heading, self.grid, margin=10, spacing=2)))

    def _side_for_two(self) -> int:
        """Two strips of upright pictures and a dialog's own parts must fit a low screen."""
        room = self.screen().availableSize().height() - AROUND_THE_PICTURES
        return min(max(room // 3, 44), 108)


class Pair(QWidget):
    shown = Signal()
    """`keys` has changed. It is None while the images are on their way."""
    merged = Signal()

    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self._bridge = bridge
        self.keys: Keys | None = None
        self.strips = Strip(bridge, "First identity"), Strip(bridge, "Second identity")
        self.setLayout(column(*self.strips))
        self.setMinimumWidth(600)

    def show_pair(self, first: str, second: str) -> None:
        self.keys = None
        self.shown.emit()
        self._bridge.read(partial(_both, (first, second)), self._show)

    def merge(self, then: Callable[[Session], object] | None = None) -> None:
        """The two that are on show. `then` follows on the session's thread."""
        keys, self.keys = self.keys, None
        if keys:
            self.shown.emit()
            self._merge(keys, then, overrule=False)

    def _merge(
        self, keys: Keys, then: Callable[[Session], object] | None, *, overrule: bool
    ) -> None:
        def change(session: Session) -> str | None:
            session.judge(*keys, "match", overrule=overrule)
            if then:
                then(session)
            return session.name_of(keys[0])

        self._again = keys, partial(self._merge, keys, then, overrule=True)
        self._bridge.call(change, self._done, self._refused)

    def _done(self, name: str | None) -> None:
        self._bridge.said.emit(f"Merged as {name}")
        self.merged.emit()

    def _refused(self, error: BaseException) -> None:
        keys, overrule = self._again
        self.show_pair(*keys)
        if isinstance(error, Contradiction):
            ContradictionDialog(self._bridge, self.window(), error, keys, overrule).open()
        else:
            self._bridge.failed.emit(error)

    def _show(self, found: tuple[Keys, list[tuple[str, Profile]]]) -> None:
        self.keys, sides = found
        for strip, (name, profile) in zip(self.strips, sides, strict=True):
            cameras = len({item.camera for item in profile.items} - {None})
            facts = extent(len(profile.items), cameras), *profile.note.splitlines()
            strip.title.setText(name)
            strip.detail.setText(" · ".join(facts))
            strip.grid.show_tiles(Tile(item.key) for item in sorted(profile.items, key=instant))
        self.shown.emit()


def _both(keys: Keys, session: Session) -> tuple[Keys, list[tuple[str, Profile]]]:
    return keys, [(session.name_of(key) or key, session.profile(key)) for key in keys]
