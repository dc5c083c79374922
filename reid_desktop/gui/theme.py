"""Colours, icons and the style sheet, in light and dark."""

from dataclasses import dataclass, fields
from functools import cache
from string import Template
from typing import cast

import qtawesome
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import QApplication

from reid_desktop.gui.preferences import APPEARANCE
from reid_desktop.resources import resource

MIN_POINT_SIZE = 10


@dataclass(frozen=True)
class Colours:
    window: QColor
    surface: QColor
    """Of cards, lists and fields."""
    sunken: QColor
    """Behind pictures, and under the pointer."""
    border: QColor
    text: QColor
    muted: QColor
    disabled: QColor
    accent: QColor
    on_accent: QColor
    selection: QColor
    good: QColor
    bad: QColor
    warning: QColor


def _colours(**codes: str) -> Colours:
    return Colours(**{name: QColor(code) for name, code in codes.items()})


LIGHT = _colours(
    window="#f3f4f7", surface="#ffffff", sunken="#e8eaef", border="#d5d9e0",
    text="#1b1f27", muted="#5b6472", disabled="#a2a9b5",
    accent="#2160d8", on_accent="#ffffff", selection="#dce8fd",
    good="#187a42", bad="#c42f35", warning="#9a5b00",
)  # fmt: skip
DARK = _colours(
    window="#16181d", surface="#1f2229", sunken="#2b2f38", border="#383d48",
    text="#e7e9ee", muted="#9ca4b2", disabled="#5f6673",
    accent="#6ea3ff", on_accent="#0c1730", selection="#263a5e",
    good="#52c885", bad="#ff8585", warning="#efb552",
)  # fmt: skip

colours = Colours(**{name: QColor(colour) for name, colour in vars(LIGHT).items()})
"""The colours in force. They change in place, so icons and painters follow the theme."""


@cache
def icon(name: str, colour: str = "text") -> QIcon:
    """A Material Design icon in one of the `Colours`."""
    drawn: QIcon = qtawesome.icon(
        f"mdi6.{name}", color=getattr(colours, colour), color_disabled=colours.disabled
    )
    return drawn


def install(app: QApplication) -> None:
    """Style the application, and follow the system between light and dark."""
    app.setStyle("Fusion")
    font = app.font()
    font.setPointSize(max(font.pointSize(), MIN_POINT_SIZE))
    app.setFont(font)
    app.styleHints().colorSchemeChanged.connect(lambda: _follow(app))
    _follow(app)


def choose(appearance: str) -> None:
    """One of "system", "light" and "dark"."""
    APPEARANCE.set(appearance)
    _follow(cast(QApplication, QApplication.instance()))


def _follow(app: QApplication) -> None:
    system_is_dark = app.styleHints().colorScheme() == Qt.ColorScheme.Dark
    apply(app, {"light": False, "dark": True}.get(APPEARANCE.get(), system_is_dark))


def apply(app: QApplication, dark: bool) -> None:
    codes = {name: colour.name() for name, colour in vars(DARK if dark else LIGHT).items()}
    for field in fields(Colours):
        getattr(colours, field.name).setRgb(QColor(codes[field.name]).rgb())
    app.setPalette(_palette())
    sheet = resource("window.qss").read_text(encoding="utf-8")
    app.setStyleSheet(Template(sheet).substitute(codes))


def _palette() -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(colours.surface, colours.window)
    texts = (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)
    for text in texts:
        palette.setColor(text, colours.text)
        palette.setColor(QPalette.ColorGroup.Disabled, text, colours.disabled)
    palette.setColor(role.Base, colours.surface)
    palette.setColor(role.AlternateBase, colours.window)
    palette.setColor(role.ToolTipBase, colours.surface)
    palette.setColor(role.PlaceholderText, colours.muted)
    palette.setColor(role.Highlight, colours.accent)
    palette.setColor(role.HighlightedText, colours.on_accent)
    palette.setColor(role.Accent, colours.accent)
    palette.setColor(role.Link, colours.accent)
    return palette
