"""An import beside review: only its start and its end go through the session's own thread."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from PySide6.QtWidgets import QWidget

from reid_desktop.domain.progress import Progress
from reid_desktop.gui.importing.preview import ReportDialog
from reid_desktop.gui.session.bridge import Bridge
from reid_desktop.workflow.importing.importing import Importer
from reid_desktop.workflow.importing.intake import ImportReport
from reid_desktop.workflow.session import Session

T = TypeVar("T")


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
        with_importer(
            bridge,
            title,
            lambda importer, progress: importer.add(source, progress, **options),
            tell,
        )


def with_importer(
    bridge: Bridge,
    title: str,
    work: Callable[[Importer, Progress], T],
    on_result: Callable[[T], object],
) -> None:
    """However the work ends, the session takes in what it stored."""

    def start(importer: Importer) -> None:
        def adopt(then: Callable[[], object]) -> None:
            bridge.call(lambda session: session.adopt_import(importer), lambda _: then())

        bridge.background(
            title,
            lambda progress: work(importer, progress),
            lambda result: adopt(lambda: on_result(result)),
            lambda error: adopt(lambda: bridge.failed.emit(error)),
        )

    bridge.call(Session.importer, start)
