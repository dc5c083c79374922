"""Bringing in a colleague's session."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from reid_desktop.domain.wording import counted
from reid_desktop.gui.results.disagreements import DisagreementsDialog
from reid_desktop.gui.session.bridge import Bridge
from reid_desktop.gui.widgets.basic import STRETCH, Dialog, button, column, label, row
from reid_desktop.gui.widgets.file_dialogs import choose_file, choose_folder
from reid_desktop.gui.widgets.messages import confirm, inform
from reid_desktop.workflow.merge import MergeReport


class ColleagueDialog(Dialog):
    """No system's file dialog takes both a folder and a file, so this asks which it is."""

    def __init__(self, bridge: Bridge, parent: QWidget) -> None:
        super().__init__(parent, "Merge a colleague's session")
        self._parent, self._merge = parent, partial(merge_from, bridge, parent)
        self.folder = button("A session &folder…", self._choose_folder, "folder-open-outline")
        self.file = button("An &exported file…", self._choose_file, "file-outline")
        advice = (
            "Their decisions on the same images join yours, under their name. Those that "
            "contradict yours are listed for you to settle. Their session is not changed, and "
            "Undo takes the decisions back."
        )
        self.setLayout(
            column(
                label(self.windowTitle(), "figure"),
                label(advice, wrap=True),
                row(self.folder, self.file, STRETCH, button("Cancel", self.reject)),
                margin=20,
                spacing=12,
            )
        )

    def _choose_folder(self) -> None:
        self.accept()
        choose_folder(self._parent, "Your colleague's session (a .reid folder)", self._merge)

    def _choose_file(self) -> None:
        self.accept()
        choose_file(self._parent, "Your colleague's file", "Sessions (*.h5 *.hdf5)", self._merge)


def merge_from(bridge: Bridge, parent: QWidget, path: Path) -> None:
    def tell(report: MergeReport) -> None:
        taken = f"{counted(report.decisions, 'decision')} and {counted(report.items, 'new item')}"
        told = f"Took over {taken} from {path.name}."
        if report.disagreements:
            question = f"{told}\n\n{counted(report.disagreements, 'disagreement')} to settle."
            confirm(
                parent, question, "Review now", lambda: DisagreementsDialog(bridge, parent).open()
            )
        else:
            is_new = report.decisions or report.items
            inform(parent, told if is_new else f"{path.name} has nothing that is not here already.")

    bridge.pause_for("Merging", lambda s, progress: s.merge(path, progress=progress), tell)
