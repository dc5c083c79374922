"""The action table of the window. The Review tab has its own."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from reid_desktop.gui.actions import Command
from reid_desktop.gui.help import ShortcutsDialog, show_about

if TYPE_CHECKING:
    from reid_desktop.gui.main_window import MainWindow


def window_commands(window: "MainWindow") -> dict[str, Command]:
    def has_session() -> bool:
        return window.desk.bridge is not None

    in_session = {name: replace(c, enabled=has_session) for name, c in _in_session(window).items()}
    return _always(window) | in_session | _history(window) | _tabs(window)


def _always(window: "MainWindow") -> dict[str, Command]:
    errands = window.errands
    return {
        "new": Command("&New session…", errands.ask_to_create, ("Ctrl+N",)),
        "from_model": Command("New session &from a learned model…", errands.ask_for_model),
        "open": Command(
            "&Open a session…", errands.ask_to_open, ("Ctrl+O",), "folder-open-outline",
            hint="Carry on where you, or a colleague, left off.",
        ),
        "demo": Command(
            "Try the &demo", partial(errands.leave, window.desk.open_demo),
            hint="Find synthetic pedestrians across five cameras.",
        ),
        "import": Command(
            "&Import…", errands.import_from, ("Ctrl+I",), "import",
            hint="A folder, a data set, tracker output or your own features.",
        ),
        "quit": Command("&Quit", window.close, ("Ctrl+Q",)),
        "paste": Command("&Paste a probe picture", errands.paste, ("Ctrl+V",), "content-paste"),
        "name": Command("Your &name…", errands.ask_for_name, icon="account-outline"),
        "keys": Command("&Keyboard shortcuts", lambda: ShortcutsDialog(window).open(), ("F1", "?")),
        "about": Command("&About ReID Desktop", partial(show_about, window)),
    }  # fmt: skip


def _in_session(window: "MainWindow") -> dict[str, Command]:
    errands = window.errands
    return {
        "picture": Command(
            "&Probe from a picture…",
            errands.ask_for_picture,
            ("Ctrl+Shift+O",),
            "image-search-outline",
        ),
        "export": Command("&Export…", errands.export, ("Ctrl+E",), "export"),
        "merge": Command("&Merge a colleague's session…", errands.merge),
        "disagreements": Command("&Disagreements…", errands.disagreements),
        "relink": Command("Re&link moved originals…", errands.relink, icon="link-variant"),
        "verify": Command("&Verify the session", errands.verify),
        "clocks": Command("Camera &clocks…", errands.set_clocks, icon="clock-edit-outline"),
        "close": Command(
            "&Close the session", partial(errands.leave, window.desk.close_session), ("Ctrl+W",)
        ),
    }


def _history(window: "MainWindow") -> dict[str, Command]:
    desk, errands = window.desk, window.errands

    def can(step: str) -> Callable[[], bool]:
        # What is still being written may be the very step that the user wants back.
        return lambda: bool(desk.bridge and (desk.bridge.unsaved or getattr(desk.bridge, step)))

    return {
        "undo": Command("&Undo", errands.undo, ("Ctrl+Z",), "undo", enabled=can("can_undo")),
        "redo": Command(
            "&Redo", errands.redo, ("Ctrl+Shift+Z", "Ctrl+Y"), "redo", enabled=can("can_redo")
        ),
    }


def _tabs(window: "MainWindow") -> dict[str, Command]:
    bar = window.tabs.bar
    return {
        bar.tabText(place): Command(
            f"{bar.tabText(place)} tab",
            partial(bar.setCurrentIndex, place),
            (f"Ctrl+{place + 1}",),
            enabled=partial(bar.isTabEnabled, place),
        )
        for place in range(bar.count())
    }
