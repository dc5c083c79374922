"""The Hashing tab, which works on the window's session or on any other."""

from functools import partial
from pathlib import Path

from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from reid_desktop.domain.progress import Progress
from reid_desktop.gui.hashing.form import IndexForm
from reid_desktop.gui.hashing.index_view import Change, IndexView
from reid_desktop.gui.session.bridge import Bridge
from reid_desktop.gui.session.worker import Worker
from reid_desktop.gui.widgets.basic import ElidedLabel, EmptyState, button, column, row, tooltip
from reid_desktop.gui.widgets.file_dialogs import choose_file, choose_folder
from reid_desktop.gui.widgets.messages import show_error
from reid_desktop.gui.widgets.progress import JobProgress
from reid_desktop.workflow.session import Session

ADVICE = (
    "An index keeps a click quick in a gallery of millions. "
    "Open a saved session or an exported session file to build one."
)


class HashingPanel(QWidget):
    """Another session is locked only while its index is saved, so it can be reviewed elsewhere."""

    def __init__(self, bridge: Bridge | None) -> None:
        super().__init__()
        self._home, self._worker = bridge, Worker(self)
        self._worker.failed.connect(self._complain)
        self.index_view: IndexView | None = None
        self.form = IndexForm()
        self.title = ElidedLabel(look="heading")
        self.back = button("Back to the open session", self._go_home, "arrow-left", "flat")
        self.open_folder = button("Open session…", self._ask_for_folder, "folder-open-outline")
        self.open_file = button("Open exported file…", self._ask_for_file, "file-outline")
        self._progress, self._pages = JobProgress(), QStackedWidget()
        self._pages.addWidget(EmptyState("pound", "Index a session", ADVICE))
        top = row((self.title, 1), self._progress, self.back, self.open_folder, self.open_file)
        top.setContentsMargins(6, 0, 0, 0)
        self.setLayout(column(top, (self._pages, 1)))
        self._go_home()

    @property
    def idle(self) -> bool:
        return self._worker.idle and (self.index_view is None or self.index_view.bridge.idle)

    def open(self, path: Path, change: Change | None = None) -> None:
        """Show this session, after making a change to it if one is given."""

        def work(_: Progress) -> Session:
            if change:
                with Session.open(path, read_only=path.is_file()) as session:
                    change(session)
            return Session.open(path, read_only=True)

        if self._home and self._home.path.resolve() == path.resolve():
            self._go_home()
        else:
            self._progress.follow(
                self._worker.background(f"Opening {path.name}", work, self._visit)
            )

    def closeEvent(self, event: QCloseEvent) -> None:
        self._worker.close()
        self._leave()

    def _go_home(self) -> None:
        self.back.hide()
        if self._home and not (self.index_view and self.index_view.bridge is self._home):
            self._show(IndexView(self._home, self.form))

    def _visit(self, session: Session) -> None:
        bridge = Bridge(session, self)
        bridge.failed.connect(self._complain)
        self.back.setVisible(self._home is not None)
        self._show(IndexView(bridge, self.form, partial(self.open, session.path)))

    def _show(self, index_view: IndexView) -> None:
        self._leave()
        self.index_view = index_view
        self.title.setText(index_view.bridge.path.name)
        self.title.setToolTip(tooltip(str(index_view.bridge.path)))
        self._pages.setCurrentIndex(self._pages.addWidget(index_view))

    def _leave(self) -> None:
        left, self.index_view = self.index_view, None
        if left:
            left.deleteLater()
            if left.bridge is not self._home:
                left.bridge.close()
                left.bridge.deleteLater()

    def _complain(self, error: BaseException) -> None:
        show_error(self, error)

    def _ask_for_folder(self) -> None:
        choose_folder(self, "Index a session (a .reid folder)", self.open)

    def _ask_for_file(self) -> None:
        choose_file(self, "Index an exported session", "Sessions (*.h5 *.hdf5 *.reid)", self.open)
