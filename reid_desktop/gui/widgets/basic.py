"""The small parts that every panel is made of. Text given to them is never read as markup."""

from collections.abc import Callable
from html import escape
from typing import Literal, TypeVar

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QApplication,
    QBoxLayout,
    QDialog,
    QDialogButtonBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QMenu,
    QPushButton,
    QSizePolicy,
    QTabBar,
    QVBoxLayout,
    QWidget,
)

from reid_desktop.gui.theme import icon

TextLook = Literal["plain", "title", "heading", "figure", "muted", "good", "bad", "warning"]
ButtonLook = Literal["plain", "primary", "danger", "flat"]
Part = QWidget | QLayout | tuple[QWidget | QLayout, int] | None
"""A widget or a layout, perhaps with its stretch factor; None is stretching space."""
STRETCH = None
ENTER_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter)
WINDOW_FRAME = QSize(8, 40)
Widget = TypeVar("Widget", bound=QWidget)
Box = TypeVar("Box", bound=QBoxLayout)


def accessible(widget: Widget, name: str) -> Widget:
    """The widget, with a name for screen readers."""
    widget.setAccessibleName(name)
    return widget


def label(text: str = "", look: TextLook = "plain", wrap: bool = False) -> QLabel:
    made = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    made.setProperty("look", look)
    return made


def tooltip(text: str) -> str:
    """Tooltips have no plain mode, so the text is escaped instead."""
    return f"<p style='white-space: pre'>{escape(text)}</p>"


def literal(text: str) -> str:
    """For buttons and menus, which take an ampersand to mark a shortcut."""
    return text.replace("&", "&&")


def fit_to_screen(window: QWidget, wanted: QSize) -> None:
    window.resize(wanted.boundedTo(window.screen().availableSize() - WINDOW_FRAME))


def set_tab_visible(bar: QTabBar, place: int, visible: bool) -> None:
    """Told what it knows already, Qt forgets that the bar has yet to be laid out."""
    if bar.isTabVisible(place) != visible:
        bar.setTabVisible(place, visible)
        bar.updateGeometry()


class _Button(QPushButton):
    """Enter presses it while it has the focus, and it never makes itself a dialog's default."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ENTER_KEYS:
            self.click()
        else:
            super().keyPressEvent(event)


def button(
    text: str, on_click: Callable[[], object], icon_name: str = "", look: ButtonLook = "plain"
) -> QPushButton:
    made = _Button(text, autoDefault=False)
    made.setProperty("look", look)
    if icon_name:
        made.setIcon(icon(icon_name, "on_accent" if look in ("primary", "danger") else "text"))
    made.clicked.connect(lambda: on_click())
    return made


def menu_button(name: str, menu: QMenu, icon_name: str = "") -> QPushButton:
    """For the mouse. The keyboard finds the same menu in the menu bar."""
    made = accessible(QPushButton(name), name)
    made.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    made.setProperty("look", "menu")
    made.setMenu(menu)
    if icon_name:
        made.setIcon(icon(icon_name))
    return made


def row(*parts: Part, margin: int = 0, spacing: int = 8) -> QHBoxLayout:
    return _fill(QHBoxLayout(), parts, margin, spacing)


def column(*parts: Part, margin: int = 0, spacing: int = 8) -> QVBoxLayout:
    return _fill(QVBoxLayout(), parts, margin, spacing)


def card(*parts: Part, margin: int = 12, spacing: int = 8) -> QFrame:
    """A column on a raised surface."""
    frame = QFrame()
    frame.setProperty("look", "card")
    frame.setLayout(column(*parts, margin=margin, spacing=spacing))
    return frame


def _fill(layout: Box, parts: tuple[Part, ...], margin: int, spacing: int) -> Box:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for part in parts:
        content, stretch = part if isinstance(part, tuple) else (part, 0)
        if content is None:
            layout.addStretch(1)
        elif isinstance(content, QLayout):
            layout.addLayout(content, stretch)
        else:
            layout.addWidget(content, stretch)
    return layout


class Dialog(QDialog):
    """Show it with `open()`. It deletes itself when it closes."""

    def __init__(self, parent: QWidget, title: str) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(title)

    def open(self) -> None:
        if self.testAttribute(Qt.WidgetAttribute.WA_Resized):  # A size that Qt picks fits.
            fit_to_screen(self, self.size())
        super().open()

    def done(self, result: int) -> None:
        parent = self.parentWidget()
        super().done(result)
        # When two dialogs close together, the system gives the keyboard to neither's parent.
        if parent and QApplication.applicationState() == Qt.ApplicationState.ApplicationActive:
            parent.activateWindow()

    def lay_out(self, *parts: Part) -> None:
        self.setLayout(column(*parts, margin=16, spacing=12))

    def buttons(self, verb: str, cancel: bool = True) -> QDialogButtonBox:
        """The closing row, in the platform's order. Enter accepts."""
        box, confirm = QDialogButtonBox(), button(verb, self.accept, look="primary")
        confirm.setDefault(True)
        box.addButton(confirm, QDialogButtonBox.ButtonRole.AcceptRole)
        if cancel:
            box.addButton(button("Cancel", self.reject), QDialogButtonBox.ButtonRole.RejectRole)
        return box


class ElidedLabel(QLabel):
    """One line that is shortened where `cut` says, so a long name cannot widen the window."""

    def __init__(self, text: str = "", look: TextLook = "plain") -> None:
        super().__init__()
        self.setText(text)
        self.setProperty("look", look)
        self.cut = Qt.TextElideMode.ElideMiddle
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def text(self) -> str:
        return self.accessibleName()

    def setText(self, text: str) -> None:
        """Kept from `QLabel`, which would have the whole window laid out again."""
        if text != self.text():
            self.setAccessibleName(text)
            self.update()

    def clear(self) -> None:
        self.setText("")

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(self.text(), self.cut, self.width())
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment() | Qt.TextFlag.TextSingleLine, text)


class IconLabel(QWidget):
    """An icon that stays sharp and follows the theme, which a label's pixmap would not."""

    def __init__(self, name: str, colour: str = "text", size: int = 18) -> None:
        super().__init__()
        self._icon = icon(name, colour)
        self.setFixedSize(QSize(size, size))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._icon.paint(painter, self.rect())


class EmptyState(QWidget):
    """Says why there is nothing to show, and what to do about it."""

    def __init__(self, icon_name: str, title: str, advice: str, *buttons: QPushButton) -> None:
        super().__init__()
        self._title = label(title, "figure")
        self._advice = label(advice, "muted", wrap=True)
        self._advice.setMaximumWidth(460)
        for text in (self._title, self._advice):
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setLayout(
            column(
                STRETCH,
                row(IconLabel(icon_name, "disabled", 56)),
                self._title,
                row(STRETCH, (self._advice, 100), STRETCH),
                row(STRETCH, *buttons, STRETCH, margin=6),
                STRETCH,
                margin=16,
            )
        )

    def say(self, title: str, advice: str) -> None:
        self._title.setText(title)
        self._advice.setText(advice)


class SearchField(QLineEdit):
    def __init__(self, name: str) -> None:
        super().__init__(placeholderText=name, clearButtonEnabled=True)
        self.setAccessibleName(name)
        self.addAction(icon("magnify", "muted"), QLineEdit.ActionPosition.LeadingPosition)

    def event(self, event: QEvent) -> bool:
        # Enter would otherwise be taken as a command's key.
        if isinstance(event, QKeyEvent) and event.key() in ENTER_KEYS:
            event.accept()
            if event.type() == QEvent.Type.ShortcutOverride:
                return True
        return super().event(event)
