"""What the commands of the Identities tab do."""

from typing import TYPE_CHECKING

from reid_desktop.domain.wording import counted
from reid_desktop.gui.identities.cutting import CutDialog
from reid_desktop.gui.identities.enlarged import EnlargedDialog
from reid_desktop.gui.identities.merging import MergeDialog
from reid_desktop.gui.identities.naming import NoteDialog, RenameDialog
from reid_desktop.gui.identities.suggestions import SuggestionsDialog
from reid_desktop.gui.widgets.messages import confirm
from reid_desktop.workflow.review.profiles import Identity

if TYPE_CHECKING:
    from reid_desktop.gui.identities.panel import IdentitiesPanel


class Curator:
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
        RenameDialog(self._bridge, self._panel, self._identity.key, self._identity.name).open()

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
        dialog = CutDialog(self._bridge, self._panel, self._sheet.track_at_cursor(), self._key)
        # A lone image is no identity, so the cursor would have nowhere to stay.
        dialog.accepted.connect(lambda: self._panel.stay_with(max(dialog.parts(), key=len)))
        dialog.open()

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
            lambda _: self._bridge.said.emit("Took back the verdict, and what it taught"),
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
