"""Cutting a track where it passes from one individual to another, seeing both halves first."""

from collections.abc import Sequence

from PySide6.QtWidgets import QSpinBox, QWidget

from reid_desktop.domain.items import Item
from reid_desktop.domain.wording import counted
from reid_desktop.gui.identities.pair import Strip
from reid_desktop.gui.identities.timeline import instant
from reid_desktop.gui.session.bridge import Bridge
from reid_desktop.gui.widgets.basic import STRETCH, Dialog, accessible, column, label, row
from reid_desktop.gui.widgets.tiles import Tile


class CutDialog(Dialog):
    """The cut is at a frame or, in a track without frame numbers, at an image."""

    def __init__(self, bridge: Bridge, parent: QWidget, track: Sequence[Item], key: str) -> None:
        super().__init__(parent, "Cut the track")
        self._bridge = bridge
        frames = {item.key: item.frame for item in track if item.frame is not None}
        self._has_frames = len(frames) == len(track)
        ordered = sorted(track, key=instant) if all(item.time for item in track) else track
        counts = {item.key: place for place, item in enumerate(ordered, start=1)}
        self._places = frames if self._has_frames else counts
        self.start = accessible(QSpinBox(), "Start of the new track")
        self.start.setRange(min(self._places.values()) + 1, max(self._places.values()))
        self.start.setValue(self._places[key])
        self.start.valueChanged.connect(self._preview)
        self.halves = Strip(bridge, "Before the cut"), Strip(bridge, "The new track")
        question = f"Someone else from {'frame' if self._has_frames else 'image'}"
        self.setLayout(
            column(
                row(label(question), self.start, label("on"), STRETCH),
                *self.halves,
                self.buttons("Cut"),
                margin=16,
            )
        )
        self.setMinimumWidth(680)
        self._preview()

    def accept(self) -> None:
        key = self.parts()[1][0]
        frame = self.start.value() if self._has_frames else None
        self._bridge.call(lambda session: session.cut_track(key, frame))
        super().accept()

    def parts(self) -> tuple[list[str], list[str]]:
        keys = sorted(self._places, key=self._places.__getitem__)
        before = sum(place < self.start.value() for place in self._places.values())
        return keys[:before], keys[before:]

    def _preview(self) -> None:
        for strip, keys in zip(self.halves, self.parts(), strict=True):
            strip.detail.setText(counted(len(keys), "image"))
            strip.grid.show_tiles(map(Tile, keys))
        before = self.halves[0].grid.horizontalScrollBar()
        before.setValue(before.maximum())
