"""Correcting a photo's box, and boxing further animals in it."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QImage
from PySide6.QtWidgets import QWidget

from reid_desktop.domain.items import Box, Item
from reid_desktop.domain.progress import Progress
from reid_desktop.features.originals import load_original
from reid_desktop.gui.importing.probe import BoxCanvas
from reid_desktop.gui.session.bridge import Bridge
from reid_desktop.gui.widgets.basic import STRETCH, Dialog, button, label, row
from reid_desktop.gui.widgets.comparison import as_qimage
from reid_desktop.workflow.importing.boxes import BoxJob, boxes_on
from reid_desktop.workflow.jobs import Snapshot

OnCorrected = Callable[[str], object]


def edit_boxes(bridge: Bridge, parent: QWidget, key: str, on_corrected: OnCorrected) -> None:
    """`on_corrected` gets the key of the crop that takes the item's place."""

    def load(snapshot: Snapshot, _: Progress) -> tuple[Item, QImage, list[Box]]:
        row = snapshot.catalogue.row(key)
        item = snapshot.catalogue.item(row)
        return item, as_qimage(load_original(item, whole_frame=True)), boxes_on(snapshot, row)

    bridge.query(
        "Opening the photo",
        load,
        lambda photo: BoxDialog(bridge, parent, *photo, on_corrected).open(),
    )


class BoxDialog(Dialog):
    def __init__(
        self,
        bridge: Bridge,
        parent: QWidget,
        item: Item,
        image: QImage,
        others: list[Box],
        on_corrected: OnCorrected,
    ) -> None:
        super().__init__(parent, "Boxes")
        self._bridge, self._item, self._on_corrected = bridge, item, on_corrected
        self._is_adding = False
        self.canvas = BoxCanvas(image)
        self.canvas.outlines = [*others, *filter(None, [item.box])]
        self.canvas.box = item.box
        self.another = button("&Add as another animal", self._add_another, "plus")
        buttons = self.buttons("Use as this animal's box")
        self.confirm = buttons.buttons()[0]
        self.lay_out(
            label("Drag a tight box around one animal", "heading"),
            label("Arrow keys move the box; with Shift they resize it.", "muted"),
            (self.canvas, 1),
            row(self.another, STRETCH, buttons),
        )
        self.resize(960, 660)
        self.canvas.changed.connect(self._enable)
        self._enable()
        self.canvas.setFocus()

    def accept(self) -> None:
        self._start(self._on_corrected, corrects=True)
        super().accept()

    def _add_another(self) -> None:
        self._is_adding = True
        self._start(self._added, self._refused, corrects=False)
        self._enable()

    def _start(self, *answers: Callable[..., object], corrects: bool) -> None:
        assert self.canvas.box
        job = partial(BoxJob, key=self._item.key, box=self.canvas.box, corrects=corrects)
        self._bridge.job("Adding the box", job, *answers)

    def _added(self, key: str) -> None:
        self._is_adding = False
        if (item := self._bridge.item(key)) and item.box:
            self.canvas.outlines.append(item.box)
        self.canvas.box = self._item.box

    def _refused(self, error: BaseException) -> None:
        self._is_adding = False
        self._enable()
        self._bridge.failed.emit(error)

    def _enable(self) -> None:
        is_new = self.canvas.box not in (None, *self.canvas.outlines)
        for way in (self.another, self.confirm):
            way.setEnabled(is_new and not self._is_adding)
