"""The controls of the import form. Each has a `value`, which is None while it is left alone."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from itertools import compress
from pathlib import Path

from PySide6.QtCore import QDate, Qt, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDateTimeEdit,
    QDoubleSpinBox,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QSizePolicy,
    QSpinBox,
    QWidget,
)

from reid_desktop.gui.widgets.basic import accessible, button, row
from reid_desktop.gui.widgets.file_dialogs import choose_file, choose_folder


class Field(QWidget):
    changed = Signal()

    def __init__(self, title: str, control: QWidget, *beside: QWidget) -> None:
        super().__init__(focusPolicy=Qt.FocusPolicy.TabFocus)  # Or it cannot be put in tab order.
        self.title = title
        self.setLayout(row((accessible(control, title), 1), *beside, spacing=4))
        self.setFocusProxy(control)

    @property
    def value(self) -> object:
        raise NotImplementedError


class Choice(Field):
    def __init__(self, title: str, choices: Mapping[str, object]) -> None:
        self.box = QComboBox(minimumContentsLength=12)
        self.box.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        super().__init__(title, self.box)
        self._values: list[object] = []
        self.offer(choices)
        self.was_chosen = False
        self.box.activated.connect(self._choose)

    @property
    def value(self) -> object:
        return self._values[self.box.currentIndex()]

    def offer(self, choices: Mapping[str, object], chosen: object = None) -> None:
        if self._values != list(choices.values()):
            self._values = list(choices.values())
            self.box.clear()
            self.box.addItems(list(choices))
        self.box.setCurrentIndex(self._values.index(chosen) if chosen in self._values else 0)

    def _choose(self) -> None:
        self.was_chosen = True
        self.changed.emit()


class Text(Field):
    def __init__(self, title: str, placeholder: str, *beside: QWidget) -> None:
        self.edit = QLineEdit(placeholderText=placeholder)
        super().__init__(title, self.edit, *beside)
        self.edit.textChanged.connect(self.changed)

    @property
    def value(self) -> str | None:
        return self.edit.text().strip() or None


class Place(Text):
    """A path, typed or chosen. `files` is a name filter."""

    def __init__(
        self, title: str, placeholder: str, files: str = "", folders: bool = False
    ) -> None:
        file = ("File…", lambda: choose_file(self, title, files, self.show_path))
        folder = ("Folder…", lambda: choose_folder(self, title, self.show_path))
        ways = [way for way, offered in ((folder, folders), (file, files)) if offered]
        buttons = (accessible(button(text, ask), f"{title}: {text}") for text, ask in ways)
        super().__init__(title, placeholder, *buttons)

    @property
    def path(self) -> Path | None:
        return Path(self.value) if self.value else None

    def show_path(self, path: Path) -> None:
        self.edit.setText(str(path))
        self.edit.setFocus()


class Count(Field):
    def __init__(self, title: str, default: int) -> None:
        self.spin = QSpinBox(minimum=1, maximum=1_000_000, value=default)
        super().__init__(title, self.spin)
        self.spin.valueChanged.connect(self.changed)

    @property
    def value(self) -> int:
        return self.spin.value()


class Amount(Field):
    """`if_empty` is shown in place of 0."""

    def __init__(self, title: str, if_empty: str, maximum: float, step: float = 1) -> None:
        self.spin = QDoubleSpinBox(maximum=maximum, singleStep=step)
        self.spin.setSpecialValueText(if_empty)
        super().__init__(title, self.spin)
        self.spin.valueChanged.connect(self.changed)

    @property
    def value(self) -> float | None:
        return self.spin.value() or None


class Ticks(Field):
    """Some of several names. With all or none of them ticked, it is left alone."""

    def __init__(self, title: str) -> None:
        self.list = QListWidget()
        super().__init__(title, self.list)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self._names: Sequence[str] = ()
        self.list.itemChanged.connect(self.changed)

    @property
    def value(self) -> list[str] | None:
        states = (self.list.item(place).checkState() for place in range(len(self._names)))
        ticked = list(compress(self._names, (state == Qt.CheckState.Checked for state in states)))
        return ticked if 0 < len(ticked) < len(self._names) else None

    def offer(self, names: Sequence[str]) -> None:
        if set(names) <= set(self._names):
            return
        self._names = names
        self.list.clear()
        for name in names:
            entry = QListWidgetItem(name)
            entry.setCheckState(Qt.CheckState.Checked)
            self.list.addItem(entry)
        self.list.setFixedHeight(min(len(names), 5) * self.list.sizeHintForRow(0) + 6)


class Tick(Field):
    def __init__(self, title: str, text: str) -> None:
        self.tick = QCheckBox(text)
        super().__init__(title, self.tick)
        self.tick.toggled.connect(self.changed)

    @property
    def value(self) -> bool | None:
        return self.tick.isChecked() or None


class Moment(Field):
    def __init__(self, title: str) -> None:
        self.edit = QDateTimeEdit(QDate.currentDate().startOfDay())
        self.edit.setDisplayFormat("yyyy-MM-dd HH:mm:ss")
        self.edit.setEnabled(False)
        self.known = QCheckBox("Known")
        super().__init__(title, self.edit, self.known)
        self.known.toggled.connect(self.edit.setEnabled)
        self.known.toggled.connect(self.changed)
        self.edit.dateTimeChanged.connect(self.changed)

    @property
    def value(self) -> datetime | None:
        return datetime.fromisoformat(self.edit.text()) if self.known.isChecked() else None
