"""Putting the cameras' clocks right."""

from datetime import datetime, timedelta
from functools import partial

import numpy as np
from natsort import natsorted
from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QGridLayout, QLabel, QScrollArea, QWidget

from reid_desktop.domain.times import zone_names
from reid_desktop.gui.session.bridge import Bridge
from reid_desktop.gui.widgets.basic import STRETCH, Dialog, accessible, column, label, row
from reid_desktop.gui.widgets.messages import inform
from reid_desktop.workflow.session import Session
from reid_desktop.workflow.settings import MAX_CLOCK_OFFSET

Clocks = dict[str, tuple[datetime, float]]
"""By camera: the uncorrected time of its first timed item, and its offset in seconds."""


def open_clocks(bridge: Bridge, parent: QWidget) -> None:
    def show(found: tuple[Clocks, str | None] | None) -> None:
        if found:
            ClocksDialog(bridge, parent, *found).open()
        else:
            inform(parent, "No item has a time, so there is no clock to set.")

    bridge.read(lambda s: (_read_clocks(s), s.time_zone) if s.time_range() else None, show)


class ClocksDialog(Dialog):
    def __init__(self, bridge: Bridge, parent: QWidget, clocks: Clocks, zone: str | None) -> None:
        super().__init__(parent, "Camera clocks")
        self._bridge, self._clocks, self._zone = bridge, clocks, zone or ""
        self.zone = accessible(QComboBox(editable=True), "Time zone")
        self.zone.addItems(zone_names())
        self.zone.setCurrentText(self._zone)
        self.offsets: dict[str, QDoubleSpinBox] = {}
        table = QGridLayout()
        table.setHorizontalSpacing(16)
        for place, title in enumerate(("Camera", "Seconds to add", "An image's time becomes")):
            table.addWidget(label(title, "muted"), 0, place)
        for line, (camera, (recorded, offset)) in enumerate(clocks.items(), 1):
            field = self.offsets[camera] = accessible(QDoubleSpinBox(decimals=1), camera)
            field.setRange(-MAX_CLOCK_OFFSET, MAX_CLOCK_OFFSET)
            field.setValue(offset)
            result = label()
            field.valueChanged.connect(partial(_preview, result, recorded))
            _preview(result, recorded, offset)
            for place, part in enumerate((label(camera), field, result)):
                table.addWidget(part, line, place)
        sheet, scroller = QWidget(), QScrollArea(widgetResizable=True)
        sheet.setLayout(column(table, STRETCH))
        scroller.setWidget(sheet)
        zones = "Times that name a zone are converted to this one. Others are taken to be in it."
        advice = "If a clock ran two minutes fast, add -120. The recorded times are kept."
        self.lay_out(
            row(label("Time zone"), (self.zone, 1)),
            label(zones, "muted", wrap=True),
            label(advice, wrap=True),
            scroller,
            self.buttons("Apply"),
        )
        self.accepted.connect(self._apply)

    def _apply(self) -> None:
        if (zone := self.zone.currentText().strip()) and zone != self._zone:
            self._bridge.call(lambda session: setattr(session, "time_zone", zone))
        for camera, field in self.offsets.items():
            if field.value() != round(self._clocks[camera][1], field.decimals()):
                self._bridge.call(
                    partial(Session.set_clock_offset, camera=camera, seconds=field.value())
                )


def _preview(result: QLabel, recorded: datetime, offset: float) -> None:
    result.setText(f"{recorded + timedelta(seconds=offset):%Y-%m-%d %H:%M:%S}")


def _read_clocks(session: Session) -> Clocks:
    catalogue, offsets = session.workspace.catalogue, session.clock_offsets()
    timed = np.flatnonzero(~np.isnan(catalogue.times))
    firsts = timed[np.unique(catalogue.cameras.codes[timed], return_index=True)[1]]
    items = natsorted(map(catalogue.item, firsts.tolist()), lambda item: item.camera)
    clocks = ((i.camera, i.time, offsets.get(i.camera, 0)) for i in items if i.camera and i.time)
    return {camera: (time - timedelta(seconds=added), added) for camera, time, added in clocks}
