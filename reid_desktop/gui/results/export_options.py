"""The choices that belong to an export format."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QLineEdit, QSpinBox, QWidget

from reid_desktop.gui.identities.identity_list import IdentityList
from reid_desktop.gui.session.bridge import Bridge
from reid_desktop.gui.widgets.basic import column, label
from reid_desktop.workflow.export import FORMATS, Format
from reid_desktop.workflow.review.profiles import Identity

REPORT_ENDINGS = {"PDF, to print": ".pdf", "HTML page": ".html", "Both, in a folder": ""}


class ExportOptions(QWidget):
    def __init__(self, bridge: Bridge, chosen: Sequence[str]) -> None:
        super().__init__()
        self._chosen, self._format = set(chosen), FORMATS["report"]
        self._heading, self._purpose = label(look="figure"), label(look="muted", wrap=True)
        self.ending = QComboBox()
        self.ending.addItems(list(REPORT_ENDINGS))
        self.title = QLineEdit(placeholderText=f"Sightings in {bridge.path.stem}")
        self.test_share = QSpinBox(minimum=1, maximum=100, value=50, suffix=" %")
        self.unidentified = QCheckBox("Add the items that are in &no identity")
        self.only_some = QCheckBox("Only the &identities that I select")
        self.only_some.setChecked(bool(chosen))
        self.identity_list = IdentityList(bridge, "Identities to export", several=True)
        self._form = QFormLayout()
        self._form.addRow("&As", self.ending)
        self._form.addRow("&Title", self.title)
        self._form.addRow("&Share of identities to test on", self.test_share)
        self._form.addRow(self.unidentified)
        self._form.addRow(self.only_some)
        layout = column(self._heading, self._purpose, self._form, (self.identity_list, 1))
        layout.addStretch()
        self.setLayout(layout)
        self.only_some.toggled.connect(self._reveal_roster)
        bridge.read(lambda session: session.overview(), self._offer)

    def show_format(self, format: Format) -> None:
        self._format = format
        self._heading.setText(format.title)
        self._purpose.setText(format.purpose)
        self._form.setRowVisible(self.ending, format is FORMATS["report"])
        for option, field in {
            "title": self.title,
            "test_share": self.test_share,
            "unidentified": self.unidentified,
            "identities": self.only_some,
        }.items():
            self._form.setRowVisible(field, option in format.options)
        self._reveal_roster()

    def suffix(self) -> str:
        if self._format is FORMATS["report"]:
            return REPORT_ENDINGS[self.ending.currentText()]
        return next(iter(self._format.suffixes), "")

    def values(self) -> dict[str, Any]:
        selected = [identity.name for identity in self.identity_list.list.selected()]
        names = selected if self.identity_list.identities else sorted(self._chosen)
        values = {
            "title": self.title.text().strip(),
            "test_share": self.test_share.value() / 100,
            "unidentified": self.unidentified.isChecked(),
            "identities": names if self.only_some.isChecked() else None,
        }
        return {option: values[option] for option in self._format.options}

    def _reveal_roster(self) -> None:
        self.identity_list.setVisible(
            "identities" in self._format.options and self.only_some.isChecked()
        )

    def _offer(self, identities: list[Identity]) -> None:
        self.identity_list.show_identities(identities)
        self.identity_list.select(self._chosen)
