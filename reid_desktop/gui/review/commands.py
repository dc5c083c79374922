"""The action table of the Review tab."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from reid_desktop.domain.actions import Kind, Outcome
from reid_desktop.gui.captions import OUTCOMES, VERDICTS
from reid_desktop.gui.widgets.actions import Command

if TYPE_CHECKING:
    from reid_desktop.gui.review.panel import ReviewPanel

VERDICT_KEYS: dict[Kind, tuple[str, str]] = {
    "match": ("M", "The same individual. Teaches the ranking."),
    "strong-negative": ("X", "Clearly someone else. Teaches the ranking."),
    "look-alike": ("L", "Someone else, but similar. Recorded without teaching."),
    "unsure": ("U", "Stays in the ranking, marked for later."),
}
OUTCOME_KEYS: dict[Outcome, tuple[str, str]] = {
    "matched": ("", "It has confirmed images."),
    "new": ("I", "Nobody who is known so far. It gets a name."),
    "not-found": ("F", "Records how many images were looked at."),
    "junk": ("J", "Unusable. It is no longer offered as a candidate."),
}
PANS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}

TILE_MENU = [*VERDICTS, "retract", "-", "enlarge", "expand", "whole_frame", "-", "search_for"]
FINISH_MENU = [*OUTCOMES, "-", "name", "reopen"]


def review_commands(panel: "ReviewPanel") -> dict[str, Command]:
    """They are in the window's menus too, so they must be off while the tab is out of sight."""
    commands = _verdicts(panel) | _probes(panel) | _views(panel)
    return {
        name: replace(command, enabled=partial(_is_on, panel, command))
        for name, command in commands.items()
    }


def _is_on(panel: "ReviewPanel", command: Command) -> bool:
    return panel.isVisible() and panel.has_page and command.enabled()


def _verdicts(panel: "ReviewPanel") -> dict[str, Command]:
    commands: dict[str, Command] = {}
    for kind, (key, hint) in VERDICT_KEYS.items():
        text, icon, colour = VERDICTS[kind]
        run = partial(panel.judge, kind)
        commands[kind] = Command(
            text, run, (key,), icon, colour, hint, lambda: bool(panel.selection.keys)
        )
    return commands | {
        "retract": Command(
            "Take back the verdict", panel.retract, ("Del", "Backspace"), "backspace-outline",
            enabled=lambda: not panel.page.verdicts.keys().isdisjoint(panel.selection.keys),
        ),
        "none": Command(
            "None of these", panel.pass_over, ("N",), "eye-off-outline",
            hint="Moves the images shown so far to the end. This is no verdict.",
            enabled=lambda: any(not candidate.passed_over for candidate in panel.page.candidates),
        ),
        "bring_back": Command(
            "Bring back passed-over images", lambda: panel.reviewer.bring_back(panel.page.probe),
            ("B",), "eye-outline", enabled=lambda: panel.page.passed_over > 0,
        ),
    }  # fmt: skip


def _probes(panel: "ReviewPanel") -> dict[str, Command]:
    reviewer, commands = panel.reviewer, dict[str, Command]()
    for outcome, (key, hint) in OUTCOME_KEYS.items():
        text, icon, colour = OUTCOMES[outcome]
        run, possible = partial(panel.finish, outcome), partial(_can_end, panel, outcome)
        commands[outcome] = Command(text, run, (key,), icon, colour, hint, possible)
    return commands | {
        "reopen": Command(
            "Open again", lambda: reviewer.reopen(panel.page.probe),
            enabled=lambda: panel.page.outcome not in (None, "matched"),
        ),
        "name": Command("Name the probe…", panel.name_probe, ("F2",), "pencil-outline"),
        "next": Command(
            "Next probe", lambda: reviewer.advance(panel.page.probe), ("Enter", "Return"),
            hint="The next one that is still open.",
        ),
        "back": Command(
            "Previous probe", reviewer.go_back, ("Shift+Enter", "Shift+Return"), "arrow-left",
            enabled=lambda: bool(reviewer.visited),
        ),
        "find": Command("Find a probe", panel.probes.search.setFocus, ("Ctrl+F",), "magnify"),
        "search_for": Command(
            "Use as the probe", lambda: reviewer.go_to(panel.selection.keys[0]), ("P",), "target",
            enabled=lambda: len(panel.selection.keys) == 1,
        ),
    }  # fmt: skip


def _can_end(panel: "ReviewPanel", outcome: Outcome) -> bool:
    if outcome == "matched":
        return bool(panel.page.confirmed)
    return outcome == "junk" or panel.page.outcome != "matched"


def _views(panel: "ReviewPanel") -> dict[str, Command]:
    comparison, zoom = panel.comparison, panel.comparison.zoom
    sides, resize = (comparison.probe, comparison.selected), panel.candidates.resize_tiles
    pans = {
        way: Command(f"Pan {way}", partial(zoom.pan, *step), (f"Alt+{way}",), repeats=True)
        for way, step in PANS.items()
    }
    return {
        "enlarge": Command("Enlarge", panel.toggle_enlarged, ("Space",), "arrow-expand"),
        "escape": Command("Back to the candidates", panel.return_to_grid, ("Esc",)),
        "expand": Command(
            "Expand the track or identity", panel.toggle_group, ("E",), "image-multiple-outline",
            enabled=lambda: panel.group.isVisible() or panel.grid.is_on_group(),
        ),
        "whole_frame": Command(
            "Whole frame", comparison.toggle_whole_frame, ("W",), "image-filter-center-focus",
            hint="The picture that a crop was cut from.",
            enabled=lambda: any(s.whole_frame or (s.item and s.item.box) for s in sides),
        ),
        "zoom_in": Command("Zoom in", partial(zoom.step, 1), ("+", "="), repeats=True),
        "zoom_out": Command("Zoom out", partial(zoom.step, -1), ("-",), repeats=True),
        "fit": Command("Zoom to fit", zoom.reset, ("0",)),
        "larger": Command("Larger tiles", partial(resize, 1), ("Ctrl++", "Ctrl+=")),
        "smaller": Command("Smaller tiles", partial(resize, -1), ("Ctrl+-",)),
    } | pans  # fmt: skip
