"""An import beside review: only its start and its end go through the session's own thread."""

from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QWidget

from reid_desktop.gui.importing.preview import ReportDialog
from reid_desktop.gui.session.bridge import Bridge
from reid_desktop.workflow.importing.importing import ImportJob
from reid_desktop.workflow.importing.intake import ImportReport


def run_import(
    parent: QWidget, source: Path, options: dict[str, Any], is_session: bool, bridge: Bridge
) -> None:
    def tell(report: ImportReport) -> None:
        bridge.said.emit(report.summary)
        if report.skipped or not report.added:
            ReportDialog(parent, report).open()

    title = f"Importing {source.name}"
    if is_session:  # Its decisions are merged, which review must wait for.
        bridge.pause_for(
            title, lambda session, progress: session.add(source, progress=progress), tell
        )
    else:
        bridge.job(title, lambda workspace: ImportJob(workspace, source, **options), tell)
