"""Choosing what to export and where. The work goes on if the dialog is closed."""

from collections.abc import Sequence
from functools import partial
from itertools import count
from os.path import expanduser
from pathlib import Path
from typing import Any

from PySide6.QtCore import QFileInfo, QSignalBlocker, Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFormLayout,
    QLineEdit,
    QListWidget,
    QSpinBox,
    QWidget,
)

from reid_desktop.domain.errors import Cancelled, ReidError
from reid_desktop.exporters.occasions import CHOICES
from reid_desktop.gui.identities.identity_list import IdentityList
from reid_desktop.gui.preferences import EXAMINER, OPERATOR
from reid_desktop.gui.session.bridge import Bridge
from reid_desktop.gui.session.worker import is_alive
from reid_desktop.gui.widgets.basic import (
    STRETCH,
    Dialog,
    accessible,
    button,
    card,
    column,
    label,
    row,
)
from reid_desktop.gui.widgets.file_dialogs import choose_target
from reid_desktop.gui.widgets.messages import confirm
from reid_desktop.gui.widgets.progress import JobProgress
from reid_desktop.workflow.export import (
    FORMATS,
    ExportJob,
    ExportReport,
    Format,
    unfit_formats,
    usual_format,
)
from reid_desktop.workflow.groups.completeness import Completeness, completeness
from reid_desktop.workflow.review.profiles import Identity

USUAL_OCCASIONS = ("day", "week", "month", "year")


class ExportOptions(QWidget):
    """The choices that belong to an export format."""

    def __init__(self, bridge: Bridge, chosen: Sequence[str]) -> None:
        super().__init__()
        self._chosen, self._format = set(chosen), FORMATS["report"]
        self._heading, self._purpose = label(look="figure"), label(look="muted", wrap=True)
        self.ending = QComboBox()
        self.title = QLineEdit(placeholderText="Optional")
        self.case = QLineEdit(placeholderText=bridge.path.stem)
        self.examiner = QLineEdit(
            EXAMINER.get() or OPERATOR.get(), placeholderText="Your full name"
        )
        self.occasions = QComboBox(editable=True)
        self.occasions.addItems([*USUAL_OCCASIONS, *bridge.catalogue.extra_columns])
        self.occasions.setCurrentText("month")
        self._occasions_hint = label(f"Choose or type: {CHOICES}.", "muted", wrap=True)
        self.test_share = QSpinBox(minimum=1, maximum=100, value=50, suffix=" %")
        self.unidentified = QCheckBox("Add the items that are in &no identity")
        self.keep_metadata = QCheckBox("Keep &GPS, camera metadata and columns of locations")
        self.keep_paths = QCheckBox("Keep the originals' full &paths on this computer")
        self.only_some = QCheckBox("Only the &identities that I select")
        self.only_some.setChecked(bool(chosen))
        self.identity_list = IdentityList(bridge, "Identities to export", several=True)
        self._form = QFormLayout()
        self._form.addRow("&As", self.ending)
        self._form.addRow("&Title", self.title)
        self._form.addRow("&Case", self.case)
        self._form.addRow("E&xaminer", self.examiner)
        self._form.addRow("Occasion&s", self.occasions)
        self._form.addRow("", self._occasions_hint)
        self._form.addRow("&Share of identities to test on", self.test_share)
        self._form.addRow(self.unidentified)
        self._form.addRow(self.keep_metadata)
        self._form.addRow(self.keep_paths)
        self._form.addRow(self.only_some)
        layout = column(self._heading, self._purpose, self._form, (self.identity_list, 1))
        layout.addStretch()
        self.setLayout(layout)
        self.only_some.toggled.connect(self._reveal_list)
        bridge.read(lambda session: session.overview(), self._offer)

    def show_format(self, format: Format) -> None:
        self._format = format
        self._heading.setText(format.title)
        self._purpose.setText(format.purpose)
        with QSignalBlocker(self.ending):
            self.ending.clear()
            self.ending.addItems(list(format.variants))
        self._form.setRowVisible(self.ending, bool(format.variants))
        self._form.setRowVisible(self._occasions_hint, "occasions" in format.options)
        for option, field in {
            "title": self.title,
            "case": self.case,
            "examiner": self.examiner,
            "occasions": self.occasions,
            "test_share": self.test_share,
            "unidentified": self.unidentified,
            "identities": self.only_some,
        }.items():
            self._form.setRowVisible(field, option in format.options)
        self._reveal_list()

    def suffix(self) -> str:
        if self._format.variants:
            return self._format.variants[self.ending.currentText()]
        return next(iter(self._format.suffixes), "")

    def values(self) -> dict[str, Any]:
        selected = [identity.name for identity in self.identity_list.list.selected()]
        names = selected if self.identity_list.identities else sorted(self._chosen)
        values = {
            "title": self.title.text().strip(),
            "case": self.case.text().strip(),
            "examiner": self.examiner.text().strip(),
            "occasions": self.occasions.currentText(),
            "test_share": self.test_share.value() / 100,
            "unidentified": self.unidentified.isChecked(),
            "keep_metadata": self.keep_metadata.isChecked(),
            "keep_paths": self.keep_paths.isChecked(),
            "identities": names if self.only_some.isChecked() else None,
        }
        return {option: values[option] for option in self._format.options}

    def _reveal_list(self) -> None:
        self.identity_list.setVisible(
            "identities" in self._format.options and self.only_some.isChecked()
        )

    def _offer(self, identities: list[Identity]) -> None:
        self.identity_list.show_identities(identities)
        self.identity_list.select(self._chosen)


class ExportDialog(Dialog):
    def __init__(
        self, bridge: Bridge, parent: QWidget, format: str = "", chosen: Sequence[str] = ()
    ) -> None:
        super().__init__(parent, "Export")
        self._bridge = bridge
        self._written = Path()
        self.formats = accessible(QListWidget(), "Format")
        self.formats.setSpacing(3)
        self.formats.addItems([known.title for known in FORMATS.values()])
        for unfit in unfit_formats(bridge.catalogue):
            self.formats.setRowHidden(list(FORMATS).index(unfit), True)
        self.options = ExportOptions(bridge, chosen)
        self.target = accessible(QLineEdit(), "Export to")
        self.progress = JobProgress()
        self.outcome, self.problem = label(wrap=True), label(look="bad", wrap=True)
        self.outcome.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.reveal = button("&Open it", self._reveal, "open-in-new")
        self.start = button("&Export", self._ask_or_start, look="primary")
        self.start.setDefault(True)
        self.left_to_do = label("Counting what is left to do…", "muted", wrap=True)
        counting = bridge.query("Counting what is left", completeness, self._show_left_to_do)
        counting.is_incidental = True
        self.finished.connect(counting.cancel)
        self._arrange()
        self.formats.currentRowChanged.connect(self._choose_format)
        self.options.ending.currentIndexChanged.connect(self._change_ending)
        usual = "report" if chosen else usual_format(bridge.catalogue, bridge.subject)
        self.formats.setCurrentRow(list(FORMATS).index(format or usual))
        self.formats.setFocus()

    @property
    def format(self) -> str:
        return list(FORMATS)[self.formats.currentRow()]

    def _arrange(self) -> None:
        formats = card(self.formats, margin=6)
        formats.setFixedWidth(220)
        self.lay_out(
            (row(formats, (card(self.options), 1)), 1),
            self.left_to_do,
            row(label("Export to"), (self.target, 1), button("&Browse…", self._browse)),
            self.progress,
            self.outcome,
            self.problem,
            row(self.reveal, STRETCH, button("Close", self.reject), self.start),
        )
        self.resize(780, 640)

    def _show_left_to_do(self, counts: Completeness) -> None:
        self.left_to_do.setText(counts.summary)

    def _choose_format(self) -> None:
        self.options.show_format(FORMATS[self.format])
        self._suggest_target()
        self._tell()

    def _suggest_target(self) -> None:
        """In the folder that is already there, under a name that is free."""
        folder = self._path().parent if self.target.text() else self._bridge.path.parent
        name = f"{self._bridge.path.stem} {FORMATS[self.format].title.lower()}"
        suffix = self.options.suffix()
        paths = (folder / f"{name}{f' {n}' * (n > 1)}{suffix}" for n in count(1))
        self.target.setText(str(next(path for path in paths if not QFileInfo.exists(str(path)))))

    def _change_ending(self) -> None:
        path = self._path()
        stem = path.stem if path.suffix.lower() in FORMATS[self.format].suffixes else path.name
        self.target.setText(str(path.parent / f"{stem}{self.options.suffix()}"))

    def _path(self) -> Path:
        return self._bridge.path.parent / expanduser(self.target.text().strip())  # noqa: PTH111 (never raises)

    def _browse(self) -> None:
        self.target.setFocus()
        choose_target(self, "Export to", self._path(), lambda path: self.target.setText(str(path)))

    def _ask_or_start(self) -> None:
        path = self._path()
        if not self.target.text().strip():
            self._tell(problem="Say where to export to.")
        elif self.options.values().get("examiner") == "":
            self._tell(problem="Who signs the report? Your name is kept for the next one.")
            self.options.examiner.setFocus()
        elif QFileInfo(path).isFile():
            replace = partial(self._start, path, overwrite=True)
            confirm(self, f"{path} already exists. Replace it?", "Replace", replace, danger=True)
        else:
            self._start(path)

    def _start(self, path: Path, **options: Any) -> None:
        bridge, format, show = self._bridge, self.format, self._show_report
        options |= self.options.values()
        EXAMINER.set(options.get("examiner", EXAMINER.get()))

        def finish(report: ExportReport) -> None:
            bridge.said.emit(" ".join(str(report).splitlines()))
            if is_alive(show):
                show(report)

        self._tell()
        self.start.setEnabled(False)
        job = bridge.job(
            "Exporting",
            lambda workspace: ExportJob(workspace, path, format, **options),
            finish,
            self._show_failure,
        )
        self.progress.follow(job)

    def _show_report(self, report: ExportReport) -> None:
        self._written = report.path
        self.start.setEnabled(True)
        self._tell(outcome=str(report))
        self.reveal.setFocus()

    def _show_failure(self, error: BaseException) -> None:
        self.start.setEnabled(True)
        if not isinstance(error, ReidError):
            self._bridge.failed.emit(error)
        elif not isinstance(error, Cancelled):
            self._tell(problem=str(error))

    def _tell(self, outcome: str = "", problem: str = "") -> None:
        for line, text in (self.outcome, outcome), (self.problem, problem):
            line.setText(text)
            line.setVisible(bool(text))
        self.reveal.setVisible(bool(outcome))

    def _reveal(self) -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(self._written))
