"""What can be done in the Identities tab, and the keys for it."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from reid_desktop.gui.identities.curator import Curator
from reid_desktop.gui.widgets.actions import Command

if TYPE_CHECKING:
    from reid_desktop.gui.identities.panel import IdentitiesPanel


def identity_commands(panel: "IdentitiesPanel") -> dict[str, Command]:
    do, sheet = Curator(panel), panel.sheet

    def on_identity(
        text: str, run: Callable[[], object], key: str, icon: str, hint: str,
        needs: Callable[[], object] = lambda: True,
    ) -> Command:  # fmt: skip
        return Command(
            text, run, (key,), icon, hint=hint, enabled=lambda: bool(sheet.identity and needs())
        )

    def has_others() -> bool:
        return len(panel.roster.identities) > 1

    def has_part_selected() -> bool:
        return 0 < len(sheet.grid.selectedIndexes()) < len(sheet.grid.tiles)

    return {
        "suggest": on_identity(
            "Suggest merges…", do.suggest, "G", "account-multiple-check-outline",
            "Go through the pairs of identities that are most alike.", has_others,
        ),
        "rename": on_identity("Rename…", do.rename, "F2", "pencil-outline", ""),
        "note": on_identity("Note…", do.note, "N", "text", ""),
        "merge": on_identity(
            "Merge…", do.merge, "M", "call-merge", "Join this identity with another.", has_others
        ),
        "split": on_identity(
            "Split off", do.split, "S", "call-split",
            "The selected images are someone else.", has_part_selected,
        ),
        "cut": on_identity(
            "Cut track…", do.cut, "C", "content-cut",
            "The selected image's track passes to someone else.", sheet.track_at_cursor,
        ),
        "review": on_identity(
            "Find more", do.review, "P", "magnify", "Review with the selected image as the probe."
        ),
        "enlarge": on_identity("Enlarge", do.enlarge, "Space", "arrow-expand", ""),
        "report": on_identity(
            "Report…", do.report, "Ctrl+P", "file-document-outline",
            "Export the identities that are selected in the list.",
        ),
        "erase": on_identity(
            "Erase…", do.erase, "Del", "delete-forever-outline",
            "Remove this identity from the session for good.",
        ),
        "retract": Command(
            "Take back", do.retract, ("R",), "backspace-outline",
            hint="Take back the selected verdict, and what it taught.",
            enabled=lambda: bool(panel.history.retractable()),
        ),
        "find": Command("Find a name", panel.roster.search.setFocus, ("Ctrl+F",)),
    }  # fmt: skip
