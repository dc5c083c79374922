"""Choosing another model for a session's items."""

from typing import Any

from PySide6.QtWidgets import QFormLayout, QWidget

from reid_desktop.gui.importing.form import OWN_FILE, model_fields
from reid_desktop.gui.importing.model_download import ModelDownload
from reid_desktop.gui.session.bridge import Bridge
from reid_desktop.gui.widgets.basic import Dialog, label
from reid_desktop.gui.widgets.messages import confirm, show_error
from reid_desktop.importers.source import OptionNeeded

ADVICE = (
    "Every image is read and described again. Verdicts, names and corrections are kept, and what "
    "was learned is learned again from them. Review waits meanwhile."
)


class DescribeDialog(Dialog):
    def __init__(self, bridge: Bridge, parent: QWidget) -> None:
        super().__init__(parent, "Describe with another model")
        self.fields, self._download = model_fields(None), ModelDownload(bridge)
        self._form = QFormLayout()
        for field in self.fields.values():
            self._form.addRow(field.title, field)
            field.changed.connect(self._show_fields)
        self._form.addRow(self._download)
        self._download.installed.connect(self._show_fields)
        buttons = self.buttons("Describe")
        self.confirm = buttons.buttons()[0]
        self.lay_out(label(ADVICE, wrap=True), self._form, None, buttons)
        self.setMinimumSize(520, 300)
        self._show_fields()
        self.accepted.connect(lambda: _describe(bridge, parent, self._options()))

    def _options(self) -> dict[str, Any]:
        values = {name: field.value for name, field in self.fields.items()}
        describer = values.pop("describer")
        if describer != OWN_FILE:
            values |= {"model": describer, "preset": None}
        return values | {"join": bool(describer and values["join"])}

    def _show_fields(self) -> None:
        describer, options = self.fields["describer"].value, self._options()
        is_own = describer == OWN_FILE
        for name, shown in ("model", is_own), ("preset", is_own), ("join", bool(describer)):
            self._form.setRowVisible(self.fields[name], shown)
        self._download.offer(describer)
        self._form.setRowVisible(self._download, self._download.is_needed)
        is_complete = not is_own or bool(options["model"] and options["preset"])
        self.confirm.setEnabled(is_complete and not self._download.is_needed)


def _describe(bridge: Bridge, parent: QWidget, options: dict[str, Any]) -> None:
    def failed(error: BaseException) -> None:
        if isinstance(error, OptionNeeded) and error.option == "use_tiles":
            question = f"{error.question}, choose “Use tiles”. That goes for all that are missing."
            again = options | {"use_tiles": True}
            confirm(parent, question, "Use tiles", lambda: _describe(bridge, parent, again))
        else:
            show_error(parent, error)

    bridge.pause_for(
        "Describing again",
        lambda session, progress: session.describe_again(progress=progress, **options),
        lambda _: bridge.said.emit("The session now uses the new features."),
        failed,
    )
