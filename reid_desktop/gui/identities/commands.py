"""What can be done in the Identities tab, and the keys for it."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from reid_desktop.domain.wording import counted
from reid_desktop.gui.actions import Command
from reid_desktop.gui.identities.cutting import CutDialog
from reid_desktop.gui.identities.enlarged import EnlargedDialog
from reid_desktop.gui.identities.merging import MergeDialog
from reid_desktop.gui.identities.naming import NoteDialog, RenameDialog
from reid_desktop.gui.identities.suggestions import SuggestionsDialog
from reid_desktop.gui.messages import confirm
from reid_desktop.workflow.profiles import Identity

if TYPE_CHECKING:
    from reid_desktop.gui.identities.panel import IdentitiesPanel


def identity_commands(panel: "IdentitiesPanel") -> dict[str, Command]:
    do, sheet = _Curator(panel), panel.sheet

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
            "Find more", do.review, "F", "magnify", "Review with the selected image as the probe."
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
            "Retract", do.retract, ("R",), "undo",
            hint="Take back the selected verdict, and what it taught.",
            enabled=lambda: bool(panel.history.retractable()),
        ),
        "find": Command("Find a name", panel.roster.search.setFocus, ("Ctrl+F",)),
    }  # fmt: skip


class _Curator:
    def __init__(self, panel: "IdentitiesPanel") -> None:
        self._panel, self._bridge, self._sheet = panel, panel.bridge, panel.sheet

    @property
    def _identity(self) -> Identity:
        assert self._sheet.identity
        return self._sheet.identity

    @property
    def _key(self) -> str:
        return self._sheet.grid.current_key() or self._identity.key

    def suggest(self) -> None:
        SuggestionsDialog(self._bridge, self._panel).open()

    def rename(self) -> None:
        RenameDialog(self._bridge, self._panel, self._identity).open()

    def note(self) -> None:
        NoteDialog(self._bridge, self._panel, self._identity.key, self._sheet.profile.note).open()

    def merge(self) -> None:
        MergeDialog(self._bridge, self._panel, self._identity.key).open()

    def split(self) -> None:
        leaving = self._sheet.grid.selected_keys()
        told = f"Split {counted(len(leaving), 'image')} off {self._identity.name}"
        self._panel.stay_with({tile.key for tile in self._sheet.grid.tiles} - set(leaving))
        self._sheet.grid.clearSelection()
        self._bridge.call(lambda s: s.split(leaving), lambda _: self._bridge.said.emit(told))

    def cut(self) -> None:
        CutDialog(self._bridge, self._panel, self._sheet.track_at_cursor(), self._key).open()

    def review(self) -> None:
        self._panel.review_requested.emit(self._key)

    def enlarge(self) -> None:
        EnlargedDialog(self._bridge, self._sheet).open()

    def report(self) -> None:
        from reid_desktop.gui.results.export import ExportDialog

        chosen = self._panel.roster.list.selected() or [self._identity]
        ExportDialog(self._bridge, self._panel, "report", [one.name for one in chosen]).open()

    def retract(self) -> None:
        verdict = self._panel.history.retractable()
        assert verdict
        self._panel.history.list.go_to(-1)
        self._bridge.call(
            lambda session: session.retract(verdict.probe, verdict.items[0]),
            lambda _: self._bridge.said.emit("Retracted the verdict, and what it taught"),
        )

    def erase(self) -> None:
        name, _, size, _ = self._identity

        def for_good() -> None:
            self._bridge.pause_for(
                "Erasing",
                lambda session, progress: session.erase(name, progress=progress),
                lambda erased: self._bridge.said.emit(f"Erased {counted(erased, 'image')}"),
            )

        question = (
            f"Erase “{name}” and its {counted(size, 'image')} for good?\n\n"
            "Its images, features, name and note leave every file of the session, and what was "
            "learned. This cannot be undone. Original files and earlier exports are left alone."
        )
        confirm(self._panel, question, "Erase", for_good, danger=True)
