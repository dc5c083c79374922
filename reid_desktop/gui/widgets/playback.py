"""Playing the footage around an item, with its box."""

from concurrent.futures import Future, ThreadPoolExecutor
from datetime import timedelta
from functools import partial
from time import monotonic
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import QSlider, QWidget

from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.items import Item
from reid_desktop.gui import captions
from reid_desktop.gui.session.bridge import Bridge
from reid_desktop.gui.session.worker import Dispatcher
from reid_desktop.gui.theme import icon
from reid_desktop.gui.widgets.actions import Actions, Command
from reid_desktop.gui.widgets.basic import (
    STRETCH,
    Dialog,
    ElidedLabel,
    accessible,
    label,
    row,
)
from reid_desktop.gui.widgets.comparison import ImageView, Zoom, as_qimage
from reid_desktop.workflow.route import track_around

if TYPE_CHECKING:
    from reid_desktop.features.footage import TrackFootage

PLAY_KEY = "V"
LEAD_IN = 1
"""Seconds that play before the item's own frame."""
SLIDER_MARGIN = 30
"""Seconds on the slider before the entry and after the exit."""
LONGEST_PAUSE = 1
"""Seconds. A motion-triggered recording has longer ones, which playback skips."""
TICK_MS = 15


def play(bridge: Bridge, parent: QWidget, key: str | None) -> None:
    from reid_desktop.features.footage import has_footage

    if key and (item := bridge.item(key)):
        if has_footage(item):
            PlaybackDialog(bridge, parent.window(), item).open()
        else:
            bridge.said.emit(f"{captions.short_name(key)} is a single picture, with no footage.")


class PlaybackDialog(Dialog):
    def __init__(self, bridge: Bridge, parent: QWidget, item: Item) -> None:
        super().__init__(parent, f"Playback – {captions.place(item)}")
        self._bridge, self._item = bridge, item
        self.footage: TrackFootage | None = None
        self.shown: int | None = None
        """The place of the frame on screen, which may lag behind the slider."""
        self._zero = 0.0
        """The clock's time at which the recording would have begun, had it played from there."""
        self._decoder, self._dispatcher = ThreadPoolExecutor(1, "playback"), Dispatcher(self)
        self._timer = QTimer(self, interval=TICK_MS)
        self._timer.timeout.connect(self._advance)
        zoom = Zoom(self)
        self.view = ImageView("Footage", zoom)
        self.slider = accessible(QSlider(Qt.Orientation.Horizontal), "Position")
        self.slider.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.slider.valueChanged.connect(self._decode)
        self.slider.actionTriggered.connect(self._pause)
        self.caption, self.problem = ElidedLabel("Opening…"), label(look="bad", wrap=True)
        self.problem.hide()
        self.commands = Actions(self, **self._commands(zoom))
        made = self.commands.button
        self._play_button = made("play", "primary", "Play or pause")
        moves = made("entry"), made("back", text=""), made("on", text=""), made("exit")
        buttons = row(self._play_button, *moves, STRETCH, made("probe"), made("cut"), made("close"))
        self.lay_out((self.view, 1), self.problem, self.slider, self.caption, buttons)
        self.resize(parent.size() * 0.85)
        self.commands.refresh()
        bridge.read(lambda session: track_around(session.workspace, item.key), self._load)

    @property
    def idle(self) -> bool:
        return self._dispatcher.idle

    def done(self, result: int) -> None:
        self._timer.stop()
        self._decoder.shutdown()
        self._dispatcher.flush()
        if self.footage:
            self.footage.__exit__()
            self.footage = None
        super().done(result)

    def _commands(self, zoom: Zoom) -> dict[str, Command]:
        opened = partial(Command, enabled=lambda: self.footage is not None)
        step = partial(opened, repeats=True)
        return {
            "play": opened("Play or pause", self._toggle, ("Space",), "pause"),
            "entry": opened("Entry", partial(self._jump, "entry"), ("Home",), "skip-previous"),
            "exit": opened("Exit", partial(self._jump, "exit"), ("End",), "skip-next"),
            "back": step("A frame back", partial(self._step, -1), ("Left",), "chevron-left"),
            "on": step("A frame on", partial(self._step, 1), ("Right",), "chevron-right"),
            "closer": step("Zoom in", partial(zoom.step, 1), ("+", "=")),
            "farther": step("Zoom out", partial(zoom.step, -1), ("-",)),
            "cut": Command(
                "Someone else from here", self._cut, ("C",), "content-cut",
                hint="Cut the track, so that a new one starts at this frame.",
                enabled=lambda: self._cut_frame() is not None,
            ),
            "probe": opened(
                "Search for…", self._choose_frame, ("P",), "image-search-outline",
                hint="Box someone in this frame, to use as the probe.",
            ),
            "close": Command("Close", self.accept, (PLAY_KEY,)),
        }  # fmt: skip

    def _load(self, track: list[Item]) -> None:
        from reid_desktop.features.footage import TrackFootage

        if self.isVisible():
            self._dispatcher.deliver(self._decoder.submit(TrackFootage, track), self._start)

    def _start(self, opened: "Future[TrackFootage]") -> None:
        if self._has_failed(opened.exception()):
            return
        footage = self.footage = opened.result()
        if self.isVisible():
            first, last = footage.times[[footage.entry, footage.exit]]
            self.slider.blockSignals(True)
            self.slider.setRange(
                *map(footage.place_at, (first - SLIDER_MARGIN, last + SLIDER_MARGIN))
            )
            self.slider.setValue(footage.place_at(footage.times[footage.opening] - LEAD_IN))
            self.slider.blockSignals(False)
            self._decode()
            self._toggle()

    def _toggle(self) -> None:
        if self._timer.isActive():
            self._pause()
        elif footage := self.footage:
            if self.slider.value() == self.slider.maximum():
                self.slider.setValue(footage.entry)
            self._zero = monotonic() - footage.times[self.slider.value()]
            self._timer.start()
            self._play_button.setIcon(icon("pause", "on_accent"))

    def _pause(self) -> None:
        self._timer.stop()
        self._play_button.setIcon(icon("play", "on_accent"))

    def _advance(self) -> None:
        assert self.footage
        times, place = self.footage.times, self.slider.value()
        if place == self.slider.maximum():
            self._pause()
        elif self.shown is None or times[place + 1] - (monotonic() - self._zero) > LONGEST_PAUSE:
            self._zero = monotonic() - times[place + (self.shown is not None)]
        elif self.idle:  # A slow decoder skips frames, and keeps the pace.
            self.slider.setValue(max(place, self.footage.place_at(monotonic() - self._zero)))

    def _step(self, by: int) -> None:
        self._pause()
        self.slider.setValue(self.slider.value() + by)

    def _jump(self, end: str) -> None:
        self._pause()
        self.slider.setValue(getattr(self.footage, end))

    def _decode(self) -> None:
        footage, place = self.footage, self.slider.value()
        if footage and self.idle and place != self.shown:
            decoded = self._decoder.submit(lambda: as_qimage(footage.image(place)))
            self._dispatcher.deliver(decoded, partial(self._show, place))

    def _show(self, place: int, decoded: Future[QImage]) -> None:
        if not self.footage or self._has_failed(decoded.exception()):
            return
        self.shown = place
        self.view.show_pixmap(QPixmap.fromImage(decoded.result()), self.footage.box(place))
        self.caption.setText(self._describe(self.footage, place))
        self.commands.refresh()
        if self.isVisible():
            self._decode()

    def _describe(self, footage: "TrackFootage", place: int) -> str:
        seconds = footage.times[place]
        parts = [
            captions.place(self._item),
            f"{seconds // 60:.0f}:{seconds % 60:05.2f} into the recording",
        ]
        if time := self._item.time:
            time += timedelta(seconds=footage.seconds_after_opening(place))
            parts.insert(1, time.isoformat(" ", "milliseconds")[:-1])
        if not footage.entry <= place <= footage.exit:
            parts.append("before the track" if place < footage.entry else "after the track")
        return " · ".join(parts)

    def _has_failed(self, error: BaseException | None) -> bool:
        if isinstance(error, ReidError):
            self.problem.setText(f"{error} If the folder has moved, use File > Relink.")
        elif error:
            self._bridge.failed.emit(error)
        if error:
            self._pause()
            self.caption.clear()
        self.problem.setVisible(isinstance(error, ReidError))
        return error is not None

    def _choose_frame(self) -> None:
        if self.footage and self.shown is not None:
            chosen = self.footage.file_of(self.shown), float(self.footage.times[self.shown])
            self.accept()
            self._bridge.frame_chosen.emit(*chosen)

    def _cut_frame(self) -> int | None:
        if self.footage and self.shown is not None:
            return self.footage.tracked_frame(self.shown)
        return None

    def _cut(self) -> None:
        self._pause()
        key, frame = self._item.key, self._cut_frame()
        self._bridge.call(lambda session: session.cut_track(key, frame), self._was_cut)

    def _was_cut(self, _: None) -> None:
        self._bridge.said.emit("Cut the track. Undo joins it again.")
        self.accept()
