"""What surrounds the ranking: its filters and tile size, a line of advice, and the empty view."""

from collections.abc import Iterator

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QPushButton, QSlider, QWidget

from reid_desktop.domain.wording import counted
from reid_desktop.gui.captions import OUTCOMES, PASSED_OVER, VERDICTS
from reid_desktop.gui.preferences import TILE_SIDE
from reid_desktop.gui.review.filters import FilterBar
from reid_desktop.gui.review.ranking import RankingGrid, tile_side
from reid_desktop.gui.session.bridge import Bridge
from reid_desktop.gui.session.worker import Task
from reid_desktop.gui.widgets.actions import Actions
from reid_desktop.gui.widgets.basic import ElidedLabel, EmptyState, IconLabel, button, row, tooltip
from reid_desktop.gui.widgets.tiles import Tile
from reid_desktop.workflow.page import Page, Scope
from reid_desktop.workflow.reasons import reason
from reid_desktop.workflow.session import Session

SIDE_STEP = 15


class CandidateBar(QWidget):
    """The bar above the grid. The panel places the grid itself."""

    running_out = Signal(object)
    """The view is near the end of this page."""

    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self._page: Page | None = None
        self.grid = RankingGrid(bridge)
        self.grid.looked.connect(self._count)
        self.filters = FilterBar(bridge)
        self.counter = ElidedLabel(look="muted")
        self.counter.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self._size = QSlider(Qt.Orientation.Horizontal)
        self._size.setRange(65, 260)
        self._size.setValue(tile_side())
        self._size.setAccessibleName("Tile size")
        self._size.setToolTip("Tile size")
        self._size.setFixedWidth(80)
        self._size.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._size.valueChanged.connect(self.grid.set_side)
        self._size.valueChanged.connect(TILE_SIDE.set)
        tiles = IconLabel("view-grid-outline", "muted", 16)
        self.setLayout(row(self.filters, (self.counter, 1), tiles, self._size))

    def show_page(self, page: Page) -> None:
        earlier, self._page = self._page, page
        tiles = list(_tiles(page, earlier))
        self.grid.placeholder = (
            "No candidate is left for this probe."
            if page.scope == Scope()
            else "No candidate passes the filters."
        )
        if earlier and earlier.probe == page.probe:
            self.grid.rerank(tiles, restart=not page.continues(earlier))
        else:
            self.grid.start(tiles)
        self._count()

    def resize_tiles(self, steps: int) -> None:
        self._size.setValue(self._size.value() + steps * SIDE_STEP)

    def _count(self) -> None:
        if self._page:
            view, total = self.grid.in_view, self._page.total
            span = f"{view.start + 1:,}–{min(view.stop, total):,} of {total:,}"
            self.counter.setText(span if total else "")
            if view.stop + len(view) // 2 >= len(self._page.candidates):
                self.running_out.emit(self._page)


def _tiles(page: Page, earlier: Page | None) -> Iterator[Tile]:
    risen = page.risen_since(earlier) if earlier else set()
    for rank, c in enumerate(page.candidates, 1):
        mark = VERDICTS["unsure"] if c.unsure else PASSED_OVER if c.passed_over else None
        name, divides = page.names.get(c.key), rank - 1 == page.divider and not c.passed_over
        yield Tile(c.key, rank, c.size, mark, c.passed_over, c.key in risen, name, divides)


class Notice(QFrame):
    """A line of advice above the grid. It always has some, so that the tiles never jump."""

    def __init__(self, bring_back: QPushButton) -> None:
        super().__init__()
        self.text = ElidedLabel()
        self.text.cut = Qt.TextElideMode.ElideRight
        self._bring_back = bring_back
        self._alert = IconLabel("alert-circle", "warning")
        self.setProperty("look", "notice")
        self.setFixedHeight(bring_back.sizeHint().height())
        line = row(self._alert, (self.text, 1), bring_back)
        line.setContentsMargins(10, 0, 0, 0)
        self.setLayout(line)

    def show_page(self, page: Page) -> None:
        self.text.setText(_advice(page))
        self.setToolTip(self.text.text())
        self._alert.setVisible(bool(page.likely_missed or page.filter_problem))
        self._bring_back.setVisible(page.passed_over > 0)


def _advice(page: Page) -> str:
    if page.filter_problem:
        return page.filter_problem
    if page.likely_missed:
        return f"The match has made {counted(len(page.likely_missed), 'passed-over image')} likely."
    if page.outcome == "matched" and page.divider == 0:
        return "Probably done: another match is unlikely. Enter goes on to the next probe."
    if page.outcome == "matched":
        return "Matched. Look for more, or go on. ↑ marks what a match moved up."
    if page.outcome:
        return f"Finished: {OUTCOMES[page.outcome].text.lower()}."
    return _advice_while_open(page)


def _advice_while_open(page: Page) -> str:
    if not page.candidates:
        return "There is nothing to compare with. Finish the probe, or go on to the next."
    if page.candidates[0].passed_over:
        return "You have seen them all. Finish the probe as a new individual, or as not found."
    if page.divider == 0 and not page.is_first:
        return "Probably not here: no candidate is a likely match. You can still look on."
    if page.passed_over:
        return f"{counted(page.passed_over, 'image')} passed over, and moved to the end."
    if page.is_first:
        return _first_steps(page)
    return "Likeliest first. Each match and strong negative teaches the ranking."


def _first_steps(page: Page) -> str:
    if page.is_search or page.next_photo:
        return "Right-click the tile that matches the probe, or select it and press M."
    if page.track:
        return "Looking for someone? Drop or paste their picture, or pick their track on the left."
    return "Select a match and press M. To label every image, the Groups tab is quicker."


class ReasonLine(ElidedLabel):
    """Says why the selected candidate is where it is, in up to two lines."""

    def __init__(self, bridge: Bridge) -> None:
        super().__init__(look="muted")
        self._bridge = bridge
        self.setFixedHeight(2 * self.fontMetrics().lineSpacing() + self.fontMetrics().descent())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            flags = Qt.AlignmentFlag.AlignHCenter | Qt.TextFlag.TextWordWrap
            painter.drawText(self.rect(), flags, self.text())

    def follow(self, probe: str, candidate: str | None) -> None:
        def ask(session: Session) -> str:
            first, second = map(session.workspace.catalogue.find, (probe, candidate or ""))
            return (
                "" if first is None or second is None else reason(session.workspace, first, second)
            )

        self._bridge.read(ask, self._show)

    def _show(self, text: str) -> None:
        self.setText(text)
        self.setToolTip(text and tooltip(text))


class NoProbeView(EmptyState):
    """The Review tab of a session that has no probe yet."""

    def __init__(self, bridge: Bridge, commands: Actions) -> None:
        self._buttons = (
            button("Import images…", commands["import"].trigger, look="primary"),
            button("Probe from a picture…", commands["picture"].trigger),
        )
        super().__init__("image-search-outline", "", "", *self._buttons)
        self._bridge = bridge
        self.setFocusProxy(self._buttons[0])
        bridge.changed.connect(self._explain)
        bridge.job_started.connect(self._follow)
        self._explain()

    def _follow(self, job: Task) -> None:
        job.finished.connect(self._explain, Qt.ConnectionType.QueuedConnection)
        self._explain()

    def _explain(self) -> None:
        jobs, size = self._bridge.jobs, len(self._bridge.catalogue)
        if self._bridge.unsaved and not jobs:  # An import is being taken in.
            return
        if jobs:
            self.say(jobs[0].title, "Review starts when this is done. Progress is shown below.")
        elif size:
            advice = (
                "Import the new images that you want identified, "
                "or drop or paste a picture of the one you are looking for."
            )
            self.say(f"{counted(size, 'image')} to search, but no probe yet", advice)
        else:
            self.say("This session is empty", "Import images, or drop a folder on this window.")
        for part in self._buttons:
            part.setHidden(bool(jobs))
