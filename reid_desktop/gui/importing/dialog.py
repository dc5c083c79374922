"""The import dialog: a source, how to read it, and a preview before anything is written."""

from copy import deepcopy
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QScrollArea, QWidget

from reid_desktop.domain.errors import Cancelled, ReidError
from reid_desktop.domain.items import FeatureKind
from reid_desktop.domain.progress import Progress
from reid_desktop.gui.importing.fields import Place, Text
from reid_desktop.gui.importing.form import OptionsForm
from reid_desktop.gui.importing.preview import SOURCES, PreviewPane, ReportDialog
from reid_desktop.gui.session.bridge import Bridge
from reid_desktop.gui.session.manager import SessionManager
from reid_desktop.gui.session.worker import Task
from reid_desktop.gui.widgets.basic import STRETCH, Dialog, button, label, row
from reid_desktop.gui.widgets.file_dialogs import choose_target
from reid_desktop.gui.widgets.messages import inform, show_error
from reid_desktop.importers.source import OptionNeeded
from reid_desktop.workflow.importing.importing import ImportJob
from reid_desktop.workflow.importing.intake import ImportReport
from reid_desktop.workflow.importing.preview import Preview, preview, sample_pictures
from reid_desktop.workflow.locations import new_session_path, vacant_session_path
from reid_desktop.workflow.session import Session


def run_import(
    parent: QWidget, source: Path, options: dict[str, Any], is_session: bool, bridge: Bridge
) -> None:
    def tell(report: ImportReport) -> None:
        bridge.said.emit(report.summary)
        if report.skipped or report.differences or not report.added:
            dialog = ReportDialog(parent, report)
            if report.differences:
                apply = partial(Session.apply_differences, differences=report.differences)
                dialog.accepted.connect(lambda: bridge.call(apply, applied))
            dialog.open()

    def applied(notes: list[str]) -> None:
        bridge.said.emit("The differences were applied. Undo takes them back.")
        if notes:
            inform(parent, "\n".join(notes[:10]))

    title = f"Importing {source.name}"
    if is_session:  # Its decisions are merged, which review must wait for.
        bridge.pause_for(
            title, lambda session, progress: session.add(source, progress=progress), tell
        )
    else:
        bridge.job(title, lambda workspace: ImportJob(workspace, source, **options), tell)


TYPING_PAUSE_MS = 250
FORM_WIDTH = 390


class ImportDialog(Dialog):
    """With no session open, it also asks where the new one goes."""

    def __init__(self, manager: SessionManager, parent: QWidget, source: Path | None) -> None:
        super().__init__(parent, "Import")
        self._manager, self._window = manager, parent
        self._kind = manager.bridge.catalogue.kind if manager.bridge else None
        self._seen: Preview | None = None
        self._job: Task | None = None
        self._round = 0
        self._pause = QTimer(self, singleShot=True, interval=TYPING_PAUSE_MS)
        self._pause.timeout.connect(self._look)
        self.finished.connect(self._stop_looking)

        self.source = Place("Source", "A folder or a file", "All files (*)", folders=True)
        self.source.changed.connect(self._look_soon)
        self.target = Text("Save the session as", "", button("Change…", self._choose_target))
        self.pane = PreviewPane()
        self.pane.recordings.edited.connect(self._look_soon)
        self._scroll = QScrollArea(widgetResizable=True)
        self._scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._scroll.setFixedWidth(FORM_WIDTH)
        self._arrange()
        self._start_over()
        if source:
            self.source.show_path(source)
        self._look()

    def accept(self) -> None:
        if not self._seen or not self.source.path:
            return
        is_session = self._seen.format == "session"
        start = partial(run_import, self._window, self.source.path, self._options(), is_session)
        if self._manager.bridge:
            start(self._manager.bridge)
        else:
            try:
                target = new_session_path(self.source.path, self.target.value)
            except ReidError as error:
                show_error(self, error)
                return
            self._manager.create(target, start)
        super().accept()

    def _options(self) -> dict[str, Any]:
        given = self.pane.recordings.given
        return self.form.options() | ({"recordings": deepcopy(given)} if given else {})

    def _arrange(self) -> None:
        buttons = self.buttons("Import")
        self.confirm = buttons.buttons()[0]
        saving = (
            (STRETCH,) if self._manager.bridge else (label(self.target.title), (self.target, 1))
        )
        self.lay_out(
            row(label("Source", "heading"), (self.source, 1)),
            (row(self._scroll, (self.pane, 1), spacing=12), 1),
            row(*saving, buttons, spacing=12),
        )
        self.resize(1120, 620)

    def _start_over(self) -> None:
        """The answers about one source say nothing of another."""
        bridge, self._asked_about = self._manager.bridge, self.source.path
        subject = bridge.subject if bridge else "people"
        has_names = bool(bridge and bridge.catalogue.imported_names.names)
        self.form = OptionsForm(self._kind, subject, has_names, self._manager)
        self.pane.recordings.given.clear()
        self.form.changed.connect(self._look_soon)
        self._scroll.setWidget(self.form)
        for first, second in pairwise([self.source, *self.form.fields.values()]):
            self.setTabOrder(first, second)
        self._scroll.setVisible(self.source.path is not None)

    def _look_soon(self) -> None:
        self._stop_looking()
        self._pause.start()

    def _stop_looking(self) -> None:
        self._pause.stop()
        self._round += 1
        self._seen = None
        self.confirm.setEnabled(False)
        if self._job:
            self._job.cancel()

    def _look(self) -> None:
        self._stop_looking()
        if self.source.path != self._asked_about:
            self._start_over()
        if not (source := self.source.path):
            self.pane.say("Choose what to import", SOURCES)
            return
        if not self.pane.summary.isVisible():
            self.pane.say("Looking…", source.name)
        work = partial(_understand, self._round, source, self._options(), self._kind)
        self._job = self._manager.background(f"Looking at {source.name}", work, self._show)

    def _show(self, answer: tuple[int, Preview | ReidError]) -> None:
        number, seen = answer
        if number != self._round:
            return
        if isinstance(seen, OptionNeeded):
            self.form.ask(seen)
            advice = f"{seen.question}. Answer under “{self.form.fields[seen.option].title}”."
            self.pane.say("One thing to settle", advice, "help-circle-outline")
        elif isinstance(seen, ReidError):
            self.pane.say("This cannot be imported", str(seen), "alert-circle-outline")
        else:
            self._understood(seen)

    def _understood(self, seen: Preview) -> None:
        assert self.source.path
        self._seen, number = seen, self._round
        role = self.form.options().get("role")
        self.form.fit(seen)
        if role != self.form.options().get("role"):  # The form has suggested another.
            self._look()
            return
        self.pane.show_preview(seen)
        if missing := self.form.what_is_missing():
            self.pane.warn(missing)
        self.confirm.setEnabled(bool(seen.sample or seen.footage) and not missing)
        if not self.target.edit.isModified():
            self.target.edit.setText(str(vacant_session_path(self.source.path)))
        self._job = self._manager.background(
            "Looking at the images",
            lambda progress: (number, sample_pictures(seen.sample, progress)),
            self._show_pictures,
        )

    def _show_pictures(self, answer: tuple[int, list[bytes | ReidError]]) -> None:
        if answer[0] == self._round:
            self.pane.show_pictures(answer[1])

    def _choose_target(self) -> None:
        def chosen(path: Path) -> None:
            self.target.edit.setText(str(path))
            self.target.edit.setModified(True)
            self.target.setFocus()

        choose_target(self, self.target.title, Path(self.target.value or "Session.reid"), chosen)


def _understand(
    number: int, source: Path, options: dict[str, Any], kind: FeatureKind | None, progress: Progress
) -> tuple[int, Preview | ReidError]:
    try:
        return number, preview(source, progress, kind, **options)
    except Cancelled:
        raise
    except ReidError as error:
        return number, error
