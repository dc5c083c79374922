"""The dialogs that change an identity: its name, its note, a merge and a cut."""

from collections.abc import Sequence

from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QSpinBox, QWidget

from reid_desktop.domain.items import Item
from reid_desktop.domain.verdicts import NameClash
from reid_desktop.domain.wording import counted
from reid_desktop.gui.identities.identity_list import IdentityList
from reid_desktop.gui.identities.pair import Pair, Strip
from reid_desktop.gui.identities.timeline import instant
from reid_desktop.gui.session.bridge import Bridge
from reid_desktop.gui.widgets.actions import Actions, Command
from reid_desktop.gui.widgets.basic import STRETCH, Dialog, accessible, button, card, label, row
from reid_desktop.gui.widgets.tiles import Tile
from reid_desktop.workflow.review.curation import MAX_NAME
from reid_desktop.workflow.review.profiles import Identity
from reid_desktop.workflow.session import Session


class RenameDialog(Dialog):
    """Stays open until the name is taken, so that nothing has to be typed twice."""

    def __init__(self, bridge: Bridge, parent: QWidget, key: str, name: str | None) -> None:
        verb = "Rename" if name else "Name"
        super().__init__(parent, verb)
        self._bridge, self._key, self._before = bridge, key, name
        self._waiting = False
        self.name = accessible(QLineEdit(name or "", maxLength=MAX_NAME), "Name")
        self.name.selectAll()
        self.lay_out(label("Name"), self.name, self.buttons(verb))
        self.setMinimumWidth(380)

    def accept(self) -> None:
        key, name = self._key, self.name.text().strip()
        if name == self._before:
            self.reject()
        elif name and not self._waiting:
            self._waiting = True
            self._bridge.call(lambda session: session.rename(key, name), self._close, self._refused)

    def _close(self, _: object = None) -> None:
        super().accept()

    def _refused(self, error: BaseException) -> None:
        self._waiting = False
        if isinstance(error, NameClash):
            name = self.name.text().strip()
            question = ClashDialog(self._bridge, self, self._key, name, error)
            question.accepted.connect(self._close)
            question.open()
        else:
            self._bridge.failed.emit(error)


class ClashDialog(Dialog):
    """Another identity has much the same name. They may be one, or the name may be a slip."""

    def __init__(
        self, bridge: Bridge, parent: QWidget, key: str, name: str, clash: NameClash
    ) -> None:
        super().__init__(parent, "Are they one?")
        self._bridge, self._key, self._name, self._taken = bridge, key, name, clash.name
        self.pair = Pair(bridge)
        self.merge = button("Yes, &merge them", self._merge, "call-merge", "primary")
        self.keep = button("No, &keep both names", self._keep_both)
        self.keep.setEnabled(name != clash.name)
        other = button("Choose another name", self.reject)
        other.setDefault(True)
        self.lay_out(
            label("Are they one?", "figure"),
            label(f"Another identity is already called “{clash.name}”.", wrap=True),
            self.pair,
            row(other, STRETCH, self.keep, self.merge),
        )
        other.setFocus()
        self.pair.merged.connect(self.accept)
        self.pair.show_pair(key, clash.key)

    def _merge(self) -> None:
        key, name = self._key, self._taken

        def keep_the_name(session: Session) -> None:
            if session.name_of(key) != name:
                session.rename(key, name, distinct=True)

        self.pair.merge(then=keep_the_name)

    def _keep_both(self) -> None:
        key, name = self._key, self._name
        self._bridge.call(lambda session: session.rename(key, name, distinct=True))
        self.accept()


class NoteDialog(Dialog):
    def __init__(self, bridge: Bridge, parent: QWidget, key: str, note: str) -> None:
        super().__init__(parent, "Note")
        self._bridge, self._key, self._before = bridge, key, note
        self.text = accessible(QPlainTextEdit(note, tabChangesFocus=True), "Note")
        self.text.moveCursor(self.text.textCursor().MoveOperation.End)
        commands = Actions(self, save=Command("Save", self.accept, ("Ctrl+Enter", "Ctrl+Return")))
        closing = row(STRETCH, button("Cancel", self.reject), commands.button("save", "primary"))
        advice = label("It goes into reports and tables.", "muted")
        self.lay_out(self.text, advice, closing)
        self.resize(480, 240)

    def accept(self) -> None:
        key, note = self._key, self.text.toPlainText().strip()
        if note != self._before:
            self._bridge.call(lambda session: session.set_note(key, note))
        super().accept()


class MergeDialog(Dialog):
    """The other identity is chosen from a list with the most alike first."""

    def __init__(self, bridge: Bridge, parent: QWidget, key: str) -> None:
        super().__init__(parent, "Merge two identities")
        self._key = key
        self.identity_list = IdentityList(bridge, "Identities to merge with")
        self.pair = Pair(bridge)
        self.merge = button("&Merge", self.pair.merge, "call-merge", "primary")
        self.merge.setDefault(True)
        choice = card(label("Merge with, most alike first", "muted"), self.identity_list, margin=10)
        choice.setFixedWidth(260)
        self.lay_out(
            row(choice, (self.pair, 1)), row(STRETCH, button("Cancel", self.reject), self.merge)
        )
        Actions(self, find=Command("Find a name", self.identity_list.start_search, ("Ctrl+F",)))
        self.identity_list.list.typed.connect(self.identity_list.start_search)
        self.identity_list.moved.connect(self._compare)
        self.pair.shown.connect(self._enable)
        self.pair.merged.connect(self.accept)
        self.identity_list.setFocus()
        self._enable()
        bridge.read(lambda session: session.most_alike(key), self._offer)

    def _offer(self, identities: list[Identity]) -> None:
        self.identity_list.show_identities(identities)

    def _compare(self) -> None:
        if other := self.identity_list.list.current():
            self.pair.show_pair(self._key, other.key)
        self._enable()

    def _enable(self) -> None:
        self.merge.setEnabled(bool(self.pair.keys and self.identity_list.list.current()))


class CutDialog(Dialog):
    """The cut is at a frame or, in a track without frame numbers, at an image."""

    def __init__(self, bridge: Bridge, parent: QWidget, track: Sequence[Item], key: str) -> None:
        super().__init__(parent, "Cut the track")
        self._bridge = bridge
        frames = {item.key: item.frame for item in track if item.frame is not None}
        self._has_frames = len(frames) == len(track)
        ordered = sorted(track, key=instant) if all(item.time for item in track) else track
        counts = {item.key: place for place, item in enumerate(ordered, start=1)}
        self._places = frames if self._has_frames else counts
        self.start = accessible(QSpinBox(), "Start of the new track")
        self.start.setRange(min(self._places.values()) + 1, max(self._places.values()))
        self.start.setValue(self._places[key])
        self.start.valueChanged.connect(self._preview)
        self.halves = Strip(bridge, "Before the cut"), Strip(bridge, "The new track")
        question = f"Someone else from {'frame' if self._has_frames else 'image'}"
        self.lay_out(
            row(label(question), self.start, label("on"), STRETCH),
            *self.halves,
            self.buttons("Cut"),
        )
        self.setMinimumWidth(680)
        self._preview()

    def accept(self) -> None:
        key = self.parts()[1][0]
        frame = self.start.value() if self._has_frames else None
        self._bridge.call(lambda session: session.cut_track(key, frame))
        super().accept()

    def parts(self) -> tuple[list[str], list[str]]:
        keys = sorted(self._places, key=self._places.__getitem__)
        before = sum(place < self.start.value() for place in self._places.values())
        return keys[:before], keys[before:]

    def _preview(self) -> None:
        for strip, keys in zip(self.halves, self.parts(), strict=True):
            strip.detail.setText(counted(len(keys), "image"))
            strip.grid.show_tiles(map(Tile, keys))
        before = self.halves[0].grid.horizontalScrollBar()
        before.setValue(before.maximum())
