"""Giving an identity a name or a note."""

from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QWidget

from reid_desktop.domain.verdicts import NameClash
from reid_desktop.gui.identities.pair import Pair
from reid_desktop.gui.session.bridge import Bridge
from reid_desktop.gui.widgets.actions import Actions, Command
from reid_desktop.gui.widgets.basic import STRETCH, Dialog, accessible, button, column, label, row
from reid_desktop.workflow.review.curation import MAX_NAME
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
        self.setLayout(column(label("Name"), self.name, self.buttons(verb), margin=16))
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
        self.setLayout(
            column(
                label("Are they one?", "figure"),
                label(f"Another identity is already called “{clash.name}”.", wrap=True),
                self.pair,
                row(other, STRETCH, self.keep, self.merge),
                margin=16,
                spacing=12,
            )
        )
        other.setFocus()
        self.pair.judged.connect(self.accept)
        self.pair.show_pair(key, clash.key)

    def _merge(self) -> None:
        key, name = self._key, self._taken

        def keep_the_name(session: Session) -> None:
            if session.name_of(key) != name:
                session.rename(key, name, distinct=True)

        self.pair.judge("match", then=keep_the_name)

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
        self.setLayout(column(self.text, advice, closing, margin=16))
        self.resize(480, 240)

    def accept(self) -> None:
        key, note = self._key, self.text.toPlainText().strip()
        if note != self._before:
            self._bridge.call(lambda session: session.set_note(key, note))
        super().accept()
