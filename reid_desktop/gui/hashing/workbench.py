"""One session's index: building it, its figures, and searching it."""

from collections.abc import Callable

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from reid_desktop.domain.errors import ReidError
from reid_desktop.gui.hashing.figures import Figures
from reid_desktop.gui.hashing.form import IndexForm
from reid_desktop.gui.hashing.search import SearchPane
from reid_desktop.gui.session.bridge import Bridge
from reid_desktop.gui.widgets.basic import STRETCH, EmptyState, button, card, column, label, row
from reid_desktop.gui.widgets.progress import JobProgress
from reid_desktop.workflow import indexing
from reid_desktop.workflow.session import Session

Change = Callable[[Session], object]

NO_INDEX = (
    "No index yet",
    "Every search compares the probe with the whole gallery. From about 100,000 items on, "
    "an index makes review quicker and finds nearly the same candidates.",
)
NO_ITEMS = "Nothing to index", "Import some images into this session first."


class Workbench(QWidget):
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
        self.vacancy = EmptyState("pound", *NO_INDEX)
        self._results, self._pages = QWidget(), QStackedWidget()
        self._results.setLayout(column((card(self.figures), 4), (card(self.search), 5)))
        self._pages.addWidget(card(self.vacancy))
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
        self._form.offer_cameras(list(catalogue.cameras.names))
        self._choices.setEnabled(len(catalogue) > 0 and self.progress.isHidden())
        self.remove.setVisible(index is not None)
        is_new, self._index = index is not self._index, index
        if index is None:
            self.vacancy.say(*NO_INDEX if len(catalogue) else NO_ITEMS)
            self._pages.setCurrentIndex(0)
        elif is_new:
            self.vacancy.say("Measuring the index", "")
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
        self.vacancy.say("The index was not measured", "Come back to this tab to try again.")
        self.bridge.failed.emit(error)
