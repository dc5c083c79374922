"""Correcting the camera, time, role and extra columns of some items."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from natsort import natsorted
from PySide6.QtWidgets import QComboBox, QCompleter, QFormLayout, QLineEdit, QScrollArea, QWidget

from reid_desktop.domain.errors import ReidError
from reid_desktop.gui.captions import FULL_TIME, named
from reid_desktop.gui.session.bridge import Bridge
from reid_desktop.gui.widgets.basic import Dialog, accessible, label, row
from reid_desktop.workflow.session import Session

ROLES = {"probe": "Probe", "gallery": "Gallery", "both": "Both"}


class EditDialog(Dialog):
    """Only what the user changes is corrected, so the items may differ in the rest."""

    def __init__(self, bridge: Bridge, parent: QWidget, keys: Sequence[str]) -> None:
        super().__init__(parent, f"Correct {named(keys)}")
        self._bridge, self._keys = bridge, list(keys)
        catalogue, items = bridge.catalogue, list(filter(None, map(bridge.item, keys)))
        self.camera = _Value((item.camera for item in items), "Unknown")
        self.camera.setCompleter(QCompleter(natsorted(catalogue.cameras_in_use), self))
        times = (format(item.time, FULL_TIME) if item.time else "" for item in items)
        self.time = _Value(times, "Such as 2026-04-03 14:30")
        self._roles = {item.role for item in items}
        self.role = QComboBox(placeholderText="Several")
        self.role.addItems(list(ROLES.values()))
        self.role.setCurrentIndex(list(ROLES).index(items[0].role) if len(self._roles) == 1 else -1)
        self.extra = {
            name: _Value((item.extra.get(name) for item in items), "")
            for name in catalogue.extra_columns
        }
        self.new_column = accessible(QLineEdit(placeholderText="A new column"), "New column")
        self.new_text = accessible(QLineEdit(placeholderText="Its text"), "Text of the new column")
        time = f"Time ({catalogue.zone})" if catalogue.zone else "Time"
        form = QFormLayout()
        fields = ("Camera", self.camera), (time, self.time), ("Role", self.role)
        for title, field in (*fields, *self.extra.items()):
            form.addRow(label(title), accessible(field, title))
        form.addRow(row(self.new_column, self.new_text))
        sheet, scroller = QWidget(), QScrollArea(widgetResizable=True)
        sheet.setLayout(form)
        scroller.setWidget(sheet)
        self.trouble = label(look="bad", wrap=True)
        self.trouble.hide()
        self.lay_out((scroller, 1), self.trouble, self.buttons("Correct"))
        self.resize(460, min(sheet.sizeHint().height() + 130, 600))
        self.camera.setFocus()

    def accept(self) -> None:
        if fields := self._changes():
            change = partial(Session.correct, keys=self._keys, **fields)
            self._bridge.call(change, lambda _: self.done(self.DialogCode.Accepted), self._refuse)
        else:
            super().accept()

    def _changes(self) -> dict[str, Any]:
        own = {"camera": self.camera, "time": self.time}
        fields: dict[str, Any] = {name: v.text().strip() for name, v in own.items() if v.is_changed}
        place = self.role.currentIndex()
        if place >= 0 and self._roles != {role := list(ROLES)[place]}:
            fields["role"] = role
        extra = {name: value.text() for name, value in self.extra.items() if value.is_changed}
        if self.new_column.text() or self.new_text.text():
            extra[self.new_column.text()] = self.new_text.text()
        return fields | {"extra": extra} if extra else fields

    def _refuse(self, error: BaseException) -> None:
        if not isinstance(error, ReidError):
            raise error
        self.trouble.setText(str(error))
        self.trouble.show()


class _Value(QLineEdit):
    def __init__(self, values: Iterable[str | None], if_empty: str) -> None:
        distinct = {value or "" for value in values}
        shared = distinct.pop() if len(distinct) == 1 else ""
        super().__init__(shared, placeholderText="Several" if distinct else if_empty)
        self._first = self.text()  # A line edit shortens a long text.

    @property
    def is_changed(self) -> bool:
        return self.text() != self._first
