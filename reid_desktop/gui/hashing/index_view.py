"""One session's index: building it, its figures, and searching it."""

import random
from collections.abc import Callable
from functools import partial
from math import log10
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QLocale, QModelIndex, Qt
from PySide6.QtGui import QPixmap, QShowEvent
from PySide6.QtWidgets import QLineEdit, QStackedWidget, QWidget

from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.hashing import METHODS
from reid_desktop.gui.captions import short_name
from reid_desktop.gui.hashing.form import IndexForm
from reid_desktop.gui.session.bridge import Bridge
from reid_desktop.gui.theme import colours
from reid_desktop.gui.widgets.basic import (
    STRETCH,
    ElidedLabel,
    EmptyState,
    accessible,
    button,
    card,
    column,
    label,
    row,
)
from reid_desktop.gui.widgets.comparison import ImageView, Zoom
from reid_desktop.gui.widgets.file_dialogs import choose_picture
from reid_desktop.gui.widgets.plots import Plot
from reid_desktop.gui.widgets.progress import JobProgress
from reid_desktop.gui.widgets.tiles import Tile, TileGrid
from reid_desktop.workflow import indexing
from reid_desktop.workflow.indexing import Found, IndexReport, search
from reid_desktop.workflow.session import Session

if TYPE_CHECKING:
    from pyqtgraph import PlotItem

MOST_TICKS = 8


class Figures(QWidget):
    """An index's size, speed and recall, and the curve of recall against the shortlist."""

    def __init__(self) -> None:
        super().__init__()
        self.recipe = ElidedLabel(look="heading")
        self.space, self.speed, self.recall = figures = [label(look="figure") for _ in range(3)]
        self._notes = [label(look="muted") for _ in figures]
        self._plot = Plot("Recall against shortlist", "Items on the shortlist", "Top 50 kept, %")
        pairs = (column(*pair, spacing=0) for pair in zip(figures, self._notes, strict=True))
        facts = column(*pairs, STRETCH, spacing=6)
        self.setLayout(column(self.recipe, (row(facts, (self._plot, 1), spacing=28), 1)))

    def show_report(self, report: IndexReport) -> None:
        guidance = f"guided by {report.source}" if report.source else "no source"
        self.recipe.setText(f"{report.bits} bits · {METHODS[report.method]} · {guidance}")
        units = QLocale.DataSizeFormat.DataSizeSIFormat
        self.space.setText(QLocale.c().formattedDataSize(report.bytes, 1, units))
        self.speed.setText(f"{report.indexed_ms:.1f} ms a search")
        self.recall.setText(f"{report.recall:.1%} kept")
        exact = f"{report.exact_ms:.1f} ms without the index"
        if report.exact_ms <= report.indexed_ms:
            exact += ",\nso this gallery needs none"
        notes = f"for {report.items:,} items", exact, "of the top 50 without it"
        for note, text in zip(self._notes, notes, strict=True):
            note.setText(text)
        self._plot.draw(partial(_draw_curve, report))


def _draw_curve(report: IndexReport, plot: "PlotItem") -> None:
    sizes = [size for size, _ in report.curve]
    places, kept = [*map(log10, sizes)], [100 * recall for _, recall in report.curve]
    pen = {"color": colours.accent, "width": 2}
    plot.plot(places, kept, pen=pen, symbolBrush=colours.accent, symbolPen=None, symbolSize=7)
    ticks = [(place, f"{size:,}") for place, size in zip(places, sizes, strict=True)]
    plot.getAxis("bottom").setTicks([ticks[:: 1 + len(ticks) // MOST_TICKS]])
    plot.setYRange(min(90, *kept), 100, padding=0.08)
    if sizes[0] < report.shortlist < sizes[-1]:
        plot.addLine(
            x=log10(report.shortlist),
            pen={"color": colours.muted, "style": Qt.PenStyle.DashLine},
            label=f"Review starts at {report.shortlist:,}",
            labelOpts={"color": colours.muted, "position": 0.15},
        )


class SearchPane(QWidget):
    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self._bridge = bridge
        self._query: str | Path | None = None
        self.key = accessible(QLineEdit(placeholderText="An item's key, then Enter"), "Item key")
        self.key.returnPressed.connect(lambda: self.search_by(self.key.text().strip()))
        self.from_file = button("Image file…", self._ask_for_image, "image-search-outline")
        self.at_random = button("Random item", self._search_at_random, "dice-5-outline")
        self.picture = ImageView("Query", Zoom(self))
        self.picture.setFixedWidth(130)
        self.grid = TileGrid(bridge, "Nearest items", side=84)
        self.grid.activated.connect(self._search_by_tile)
        self.outcome = ElidedLabel(look="muted")
        self.setLayout(
            column(
                row(label("Search by", "heading"), (self.key, 1), self.from_file, self.at_random),
                (row(self.picture, (self.grid, 1)), 1),
                self.outcome,
            )
        )

    def refresh(self) -> None:
        """Search again by the last item, or else by the first."""
        catalogue, last = self._bridge.catalogue, self._query
        # Features that were made elsewhere cannot be made for a new image.
        self.from_file.setVisible(catalogue.kind is not None and catalogue.kind.name != "given")
        is_there = isinstance(last, str) and catalogue.find(last) is not None
        self.search_by(last if last and is_there else catalogue.key(0))

    def search_by(self, query: str | Path) -> None:
        self._query = query
        self._bridge.query("Searching", lambda snapshot, _: search(snapshot, query), self._show)

    def _show(self, found: Found) -> None:
        if found.query != self._query:
            return
        name = found.query.name if isinstance(found.query, Path) else short_name(found.query)
        pixmap = QPixmap()
        pixmap.loadFromData(found.picture)
        self.picture.show_pixmap(pixmap)
        self.grid.show_tiles(Tile(key, rank) for rank, key in enumerate(found.keys, start=1))
        self.grid.scrollToTop()
        self.outcome.setText(
            f"The {len(found.keys)} nearest to {name}, in {found.ms:.1f} ms. "
            "Double-click one to search by it."
        )

    def _search_by_tile(self, place: QModelIndex) -> None:
        self.search_by(self.grid.tiles[place.row()].key)

    def _search_at_random(self) -> None:
        catalogue = self._bridge.catalogue
        self.search_by(catalogue.key(random.randrange(len(catalogue))))

    def _ask_for_image(self) -> None:
        choose_picture(self, "Search by an image", self.search_by)


Change = Callable[[Session], object]

NO_INDEX = (
    "No index yet",
    "Every search compares the probe with the whole gallery. From about 100,000 items on, "
    "an index makes review quicker and finds nearly the same candidates.",
)
NO_ITEMS = "Nothing to index", "Import some images into this session first."


class IndexView(QWidget):
    def __init__(
        self,
        bridge: Bridge,
        form: IndexForm,
        reopen: Callable[[Change | None], object] | None = None,
    ) -> None:
        """`reopen` is for a read-only session: it makes a change, if any, and shows it anew."""
        super().__init__()
        self.bridge, self._form, self._reopen = bridge, form, reopen
        self._index: object = None
        self.build = button("Build index", self._build, "pound", "primary")
        self.remove = button("Remove", lambda: (reopen or bridge.call)(Session.drop_index))
        self.progress = JobProgress()
        self.figures, self.search = Figures(), SearchPane(bridge)
        self.empty = EmptyState("pound", *NO_INDEX)
        self._results, self._pages = QWidget(), QStackedWidget()
        self._results.setLayout(column((card(self.figures), 4), (card(self.search), 5)))
        self._pages.addWidget(card(self.empty))
        self._pages.addWidget(self._results)
        self._choices = card(
            label("New index", "heading"),
            form,
            row((self.build, 1), self.remove),
            STRETCH,
            spacing=14,
        )
        self._choices.setFixedWidth(310)
        self.setLayout(row(self._choices, (column(self.progress, (self._pages, 1)), 1)))
        bridge.changed.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        if self.isVisible():
            self.bridge.read(lambda session: session.index, self._take_index)

    def _take_index(self, index: object) -> None:
        catalogue = self.bridge.catalogue
        self._form.offer_cameras(list(catalogue.cameras_in_use))
        self._choices.setEnabled(len(catalogue) > 0 and self.progress.isHidden())
        self.remove.setVisible(index is not None)
        is_new, self._index = index is not self._index, index
        if index is None:
            self.empty.say(*NO_INDEX if len(catalogue) else NO_ITEMS)
            self._pages.setCurrentIndex(0)
        elif is_new:
            self.empty.say("Measuring the index", "")
            self._pages.setCurrentIndex(0)
            self.bridge.query("Measuring the index", indexing.report, self._show, self._fail)

    def _build(self) -> None:
        try:
            choices = self._form.source(), self._form.bits.value(), self._form.method
        except ReidError as error:
            self.bridge.failed.emit(error)
            return

        reopen = self._reopen
        kind = indexing.ReaderIndexJob if reopen else indexing.IndexJob
        job = self.bridge.job(
            "Building the index",
            lambda workspace: kind(workspace, *choices),
            lambda _: reopen and reopen(None),
        )
        job.finished.connect(self._refresh)
        self.progress.follow(job)
        self._choices.setEnabled(False)

    def _show(self, report: indexing.IndexReport) -> None:
        if self._index:  # It may have been removed meanwhile.
            self.figures.show_report(report)
            self.search.refresh()
            self._pages.setCurrentIndex(1)

    def _fail(self, error: BaseException) -> None:
        self._index = None
        self.empty.say("The index was not measured", "Come back to this tab to try again.")
        self.bridge.failed.emit(error)
