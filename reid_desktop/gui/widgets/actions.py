"""Commands as records. Menus, buttons and the shortcut help are all made from them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from time import monotonic

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QMenu, QPushButton, QWidget

from reid_desktop.gui.theme import icon
from reid_desktop.gui.widgets.basic import ButtonLook, button, tooltip

REACTION_SECONDS = 0.3


@dataclass(frozen=True)
class Command:
    text: str
    run: Callable[[], object]
    keys: tuple[str, ...] = ()
    icon: str = ""
    colour: str = "text"
    hint: str = ""
    enabled: Callable[[], bool] = lambda: True
    repeats: bool = False
    """Whether holding the key down runs it again and again."""
    within: QWidget | None = None
    """The widget that must have the focus for the keys to work."""


class Actions:
    """A widget's commands by name. Their keys work while the widget is visible."""

    def __init__(self, owner: QWidget, **commands: Command) -> None:
        self._commands = commands
        self._actions = {name: _action(owner, command) for name, command in commands.items()}

    def __getitem__(self, name: str) -> QAction:
        return self._actions[name]

    def __iter__(self) -> Iterator[QAction]:
        return iter(self._actions.values())

    def refresh(self) -> None:
        for name, command in self._commands.items():
            self._actions[name].setEnabled(command.enabled())

    def fill(self, menu: QMenu, names: Iterable[str]) -> QMenu:
        """Add the named actions to a menu, with a separator for each '-'."""
        for name in names:
            if name == "-":
                menu.addSeparator()
            else:
                menu.addAction(self[name])
        return menu

    def button(self, name: str, look: ButtonLook = "plain", text: str | None = None) -> QPushButton:
        """A button that shows the action's key and is enabled with it."""
        action = self[name]
        key = key_name(action)
        text = action.iconText() if text is None else text
        command = self._commands[name]
        shown = text if command.within else f"{text}   {key}".rstrip()
        made = button(text and shown, action.trigger, look=look)
        if command.icon:
            made.setIcon(icon(command.icon, "on_accent" if look == "primary" else command.colour))
        made.setAccessibleName(action.iconText())
        title = f"{action.iconText()} ({key})" if key else action.iconText()
        made.setToolTip(tooltip(f"{title}\n{command.hint}".rstrip()))
        # A click must leave the keyboard where it was.
        made.setFocusPolicy(Qt.FocusPolicy.NoFocus if key else Qt.FocusPolicy.TabFocus)
        made.setEnabled(action.isEnabled())
        action.enabledChanged.connect(made.setEnabled)
        return made


class KeyMenu(QMenu):
    """A menu in which the keys that it shows work while it is open."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        pressed = QKeySequence(event.keyCombination())
        for action in self.actions():
            if action.isEnabled() and pressed in action.shortcuts():
                self.close()
                action.trigger()
                return
        super().keyPressEvent(event)


def key_name(action: QAction) -> str:
    name = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
    return name.replace("Return", "Enter")


def _action(owner: QWidget, command: Command) -> QAction:
    action = QAction(command.text, owner)
    action.setShortcuts([QKeySequence(key) for key in command.keys])
    action.setShortcutVisibleInContextMenu(True)
    action.setAutoRepeat(command.repeats)
    action.setWhatsThis(command.hint)
    if command.icon:
        action.setIcon(icon(command.icon, command.colour))
    # Asked again, since a quick second key can come before the next `refresh`.
    action.triggered.connect(lambda: command.enabled() and command.run())
    if command.within:
        action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
    (command.within or owner).addAction(action)
    return action


class ReactionGuard:
    """Keeps a doubled key press from deciding something that nobody has seen yet."""

    def __init__(self) -> None:
        self._shown_at = monotonic()

    def restart(self) -> None:
        self._shown_at = monotonic()

    @property
    def has_elapsed(self) -> bool:
        return monotonic() - self._shown_at >= REACTION_SECONDS
