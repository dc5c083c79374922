"""The choices for a new index."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QListWidget, QListWidgetItem, QSpinBox, QWidget

from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.hashing import DEFAULT_BITS, MAX_BITS, METHODS, MIN_BITS, HashMethod
from reid_desktop.gui.widgets.basic import (
    ElidedLabel,
    accessible,
    button,
    column,
    label,
    row,
    tooltip,
)
from reid_desktop.gui.widgets.file_dialogs import choose_file, choose_folder
from reid_desktop.workflow.learned.index import SourceDomain

NONE, SESSION, FILE, CAMERAS = SOURCES = (
    "None",
    "Another session",
    "An exported session or feature file",
    "Cameras of this session",
)
CAMERAS_IN_VIEW = 6
SOURCE_ADVICE = "Similar images from elsewhere guide the index where this session has few."
BITS_ADVICE = "More bits take more space, and keep the shortlist shorter."


class IndexForm(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.kind = accessible(QComboBox(), "Source")
        self.kind.addItems(SOURCES)
        self.kind.currentTextChanged.connect(self._show_kind)
        self.choose = button("Choose…", self._ask_for_path)
        self.cameras = accessible(QListWidget(), "Source cameras")
        self.bits = accessible(QSpinBox(minimum=MIN_BITS, maximum=MAX_BITS, singleStep=16), "Bits")
        self.bits.setValue(DEFAULT_BITS)
        self.methods = accessible(QComboBox(), "Method")
        for method, name in METHODS.items():
            self.methods.addItem(name, method)
        self._path: Path | None = None
        self._path_name = ElidedLabel()
        self._path_row, self._method_rows = QWidget(), QWidget()
        self._path_row.setLayout(row(self.choose, (self._path_name, 1)))
        self._method_rows.setLayout(column(label("Method"), self.methods, spacing=4))
        source = label("Source"), self.kind, self._path_row, self.cameras
        self.setLayout(
            column(
                column(*source, label(SOURCE_ADVICE, "muted", wrap=True), spacing=4),
                self._method_rows,
                column(label("Bits"), self.bits, label(BITS_ADVICE, "muted", wrap=True), spacing=4),
                spacing=14,
            )
        )
        self._show_kind(NONE)

    def offer_cameras(self, names: list[str]) -> None:
        ticked = self._ticked()
        self.cameras.clear()
        for name in names:
            state = Qt.CheckState.Checked if name in ticked else Qt.CheckState.Unchecked
            QListWidgetItem(name, self.cameras).setCheckState(state)
        lines = min(len(names), CAMERAS_IN_VIEW)
        self.cameras.setFixedHeight(lines * self.cameras.sizeHintForRow(0) + 4)

    @property
    def method(self) -> HashMethod:
        return list(METHODS)[self.methods.currentIndex()]

    def source(self) -> SourceDomain:
        kind = self.kind.currentText()
        source = self._ticked() if kind == CAMERAS else self._path
        if not source and kind != NONE:
            wanted = "Tick the cameras" if kind == CAMERAS else "Choose the source"
            raise ReidError(f"{wanted} that should guide the index, or set Source to None.")
        return source

    def _ticked(self) -> list[str]:
        items = map(self.cameras.item, range(self.cameras.count()))
        return [item.text() for item in items if item.checkState() == Qt.CheckState.Checked]

    def _show_kind(self, kind: str) -> None:
        self._take_path(None)
        self._path_row.setVisible(kind in (SESSION, FILE))
        self.cameras.setVisible(kind == CAMERAS)
        self._method_rows.setVisible(kind != NONE)

    def _ask_for_path(self) -> None:
        if self.kind.currentText() == SESSION:
            choose_folder(self, "Source session (a .reid folder)", self._take_path)
        else:
            files = "Sessions and features (*.h5 *.hdf5 *.mat *.npy *.npz *.csv);;All files (*)"
            choose_file(self, "Source file", files, self._take_path)

    def _take_path(self, path: Path | None) -> None:
        self._path = path
        self._path_name.setText(path.name if path else "Nothing chosen")
        self._path_name.setToolTip(tooltip(str(path)) if path else "")
