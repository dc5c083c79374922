"""The main window and its commands. A tab or a dialog is imported only when it is asked for."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QMimeData, QSize
from PySide6.QtGui import QAction, QCloseEvent, QDragEnterEvent, QDropEvent, QImage
from PySide6.QtWidgets import QApplication, QInputDialog, QWidget

from reid_desktop.domain.verdicts import Decision
from reid_desktop.domain.wording import counted
from reid_desktop.features.files import IMAGE_SUFFIXES
from reid_desktop.gui.captions import described
from reid_desktop.gui.preferences import GEOMETRY, OPERATOR
from reid_desktop.gui.session.manager import SessionManager
from reid_desktop.gui.widgets.actions import Actions, Command
from reid_desktop.gui.widgets.basic import column, fit_to_screen, row
from reid_desktop.gui.widgets.file_dialogs import (
    choose_file,
    choose_folder,
    choose_picture,
    choose_target,
)
from reid_desktop.gui.widgets.messages import confirm, inform, show_error
from reid_desktop.gui.window.menus import MenuBar, ShortcutsDialog, show_about
from reid_desktop.gui.window.status import StatusLine
from reid_desktop.gui.window.tabs import Tab, Tabs
from reid_desktop.gui.window.welcome import Welcome

if TYPE_CHECKING:
    from reid_desktop.gui.review.panel import ReviewPanel
    from reid_desktop.gui.session.bridge import Bridge
    from reid_desktop.workflow.page import Scope

FIRST_SIZE = QSize(1440, 900)


class MainWindow(QWidget):
    def __init__(self) -> None:
        super().__init__(acceptDrops=True)
        self.manager = SessionManager(self)
        self.review: ReviewPanel | None = None
        self.tabs = Tabs(
            Tab("Review", "Find each probe among the ranked candidates.", self._review_tab),
            Tab(
                "Identities", "Check, name and report whom you have found.",
                self._identities_tab, needs_session=True,
            ),
            Tab(
                "Groups", "Label a whole pool, and see what is left to do.",
                self._groups_tab, needs_session=True,
            ),
            Tab(
                "Sources", "See what was imported, and correct it.",
                self._sources_tab, needs_session=True,
            ),
            Tab(
                "Ensemble", "See what the ranking has learned.",
                self._ensemble_tab, needs_session=True, specialist=True,
            ),
            Tab(
                "Hashing", "Index a very large gallery, to keep it quick.",
                self._hashing_tab, specialist=True,
            ),
        )  # fmt: skip
        self.commands = Actions(self, **self._commands())
        self.menus = MenuBar(self.commands, list(self.tabs.commands()), self.open)
        self.status = StatusLine(self.manager)
        history = (self.commands.button(name, "flat", text="") for name in ("undo", "redo"))
        layout = column(
            row(self.menus, *history, (self.tabs.heading, 1), spacing=2),
            (self.tabs, 1),
            self.status,
            spacing=4,
        )
        layout.setContentsMargins(8, 2, 8, 2)
        self.setLayout(layout)
        self.manager.switched.connect(self._show_session)
        self.tabs.bar.currentChanged.connect(self._pause)
        self.manager.failed.connect(partial(show_error, self))
        self.manager.damaged.connect(self._offer_recovery)
        self.manager.repaired.connect(partial(inform, self))
        self._show_session()
        if not self.restoreGeometry(GEOMETRY.get()):
            fit_to_screen(self, FIRST_SIZE)

    @property
    def bridge(self) -> "Bridge":
        """For what is enabled only while a session is open."""
        assert self.manager.bridge
        return self.manager.bridge

    def review_probe(self, key: str) -> None:
        self.tabs.bar.setCurrentIndex(0)
        if self.review:
            self.review.reviewer.go_to(key)

    def _search(self, key: str, scope: "Scope") -> None:
        self.review_probe(key)
        if self.review:
            self.review.candidates.filters.choose(scope)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        data = event.mimeData()
        event.setAccepted(data.hasImage() or any(url.isLocalFile() for url in data.urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        self._receive(event.mimeData())

    def closeEvent(self, event: QCloseEvent) -> None:
        if self._asks_to_stop_jobs(then=self.close):
            event.ignore()
            return
        GEOMETRY.set(self.saveGeometry())
        self.hide()
        self.manager.close()
        self.tabs.drop_panels()

    def _show_session(self) -> None:
        bridge, self.review = self.manager.bridge, None
        self.setWindowTitle(f"{bridge.path.stem} – ReID Desktop" if bridge else "ReID Desktop")
        self.tabs.restart(has_session=bridge is not None)
        self.menus.follow(self.review)
        self.commands.refresh()
        if bridge:
            bridge.writing.connect(partial(self.commands["undo"].setEnabled, True))
            bridge.changed.connect(self.commands.refresh)
            bridge.frame_chosen.connect(self.search_for)
            bridge.result_waiting.connect(self._pause_unless_searching)

    def _pause(self) -> None:
        if self.manager.bridge:
            self.bridge.pause()

    def _pause_unless_searching(self) -> None:
        if self.tabs.bar.tabText(self.tabs.bar.currentIndex()) not in ("Review", "Groups"):
            self.bridge.pause()

    def _review_tab(self) -> QWidget:
        if not self.manager.bridge:
            return Welcome(self.commands, self.open)
        from reid_desktop.gui.review.panel import ReviewPanel

        self.review = ReviewPanel(self.bridge, self.commands)
        return self.review

    def _identities_tab(self) -> QWidget:
        from reid_desktop.gui.identities.panel import IdentitiesPanel

        panel = IdentitiesPanel(self.bridge)
        panel.review_requested.connect(self.review_probe)
        panel.search_requested.connect(self._search)
        panel.report_requested.connect(self._export)
        return panel

    def _groups_tab(self) -> QWidget:
        from reid_desktop.gui.groups.panel import GroupsPanel

        return GroupsPanel(self.bridge)

    def _ensemble_tab(self) -> QWidget:
        from reid_desktop.gui.ensemble.panel import EnsemblePanel

        panel = EnsemblePanel(self.bridge)
        panel.transit.clocks_requested.connect(self._set_clocks)
        return panel

    def _sources_tab(self) -> QWidget:
        from reid_desktop.gui.sources.panel import SourcesPanel

        return SourcesPanel(self.bridge, self.commands)

    def _hashing_tab(self) -> QWidget:
        from reid_desktop.gui.hashing.panel import HashingPanel

        return HashingPanel(self.manager.bridge)

    def _commands(self) -> dict[str, Command]:
        """The Review and Identities tabs have tables of their own."""
        manager = self.manager
        in_session = partial(Command, enabled=lambda: manager.bridge is not None)

        def can(step: str) -> Callable[[], bool]:
            # What is still being written may be the very step that the user wants back.
            return lambda: bool((b := manager.bridge) and (b.unsaved or getattr(b, step)))

        return {
            "new": Command("&New session…", self._ask_to_create, ("Ctrl+N",)),
            "from_model": Command("New session &from a learned model…", self._ask_for_model),
            "open": Command(
                "&Open a session…", self._ask_to_open, ("Ctrl+O",), "folder-open-outline",
                hint="Carry on where you, or a colleague, left off.",
            ),
            "demo": Command(
                "Try the &demo", partial(self._leave, manager.open_demo),
                hint="Find synthetic pedestrians across five cameras.",
            ),
            "import": Command(
                "&Import…", self.import_from, ("Ctrl+I",), "import",
                hint="Recordings, photos, crops, a data set or your own features.",
            ),
            "quit": Command("&Quit", self.close, ("Ctrl+Q",)),
            "paste": Command("&Paste a probe picture", self._paste, ("Ctrl+V",), "content-paste"),
            "name": Command("Your &name…", self._ask_for_name, icon="account-outline"),
            "keys": Command("&Keyboard shortcuts", self._show_shortcuts, ("F1", "?")),
            "about": Command("&About ReID Desktop", partial(show_about, self)),
            "picture": in_session(
                "&Probe from a picture…", self._ask_for_picture, ("Ctrl+Shift+O",),
                "image-search-outline",
            ),
            "export": in_session("&Export…", self._export, ("Ctrl+E",), "export"),
            "merge": in_session("&Merge a colleague's session…", self._merge),
            "disagreements": in_session("&Disagreements…", self._disagreements),
            "relink": in_session("Re&link moved originals…", self._relink, icon="link-variant"),
            "verify": in_session("&Verify the session", self._verify),
            "clocks": in_session("Camera &clocks…", self._set_clocks, icon="clock-edit-outline"),
            "close": in_session(
                "&Close the session", partial(self._leave, manager.close_session), ("Ctrl+W",)
            ),
            "undo": Command("&Undo", self._undo, ("Ctrl+Z",), "undo", enabled=can("can_undo")),
            "redo": Command(
                "&Redo", self._redo, ("Ctrl+Shift+Z", "Ctrl+Y"), "redo", enabled=can("can_redo")
            ),
        } | self.tabs.commands()  # fmt: skip

    def _show_shortcuts(self) -> None:
        place = self.tabs.bar.currentIndex()
        panel = self.tabs.panels[place]
        groups = {self.tabs.bar.tabText(place): panel.findChildren(QAction)}
        if self.review and panel is self.review:
            groups = self.review.grouped_actions()
        ShortcutsDialog(self, groups | {"Everywhere": list(self.commands)}).open()

    def open(self, path: Path) -> None:
        """Open a session, or offer to import whatever else is there."""
        if (path / "session.h5").exists() or path.suffix == ".reid" or not path.exists():
            self._leave(partial(self.manager.open, path))
        else:
            self.import_from(path)

    def _offer_recovery(self, path: Path, cause: str) -> None:
        question = (
            f"{cause}\n\nRecovering carries on from what can be read. Nothing is deleted: "
            "the damaged files are set aside in the session's folder."
        )
        confirm(self, question, "Recover", partial(self.manager.recover, path))

    def _ask_to_open(self) -> None:
        choose_folder(self, "Open a session (a .reid folder)", self.open)

    def _ask_to_create(self, model: Path | None = None) -> None:
        from reid_desktop.workflow.locations import vacant_session_path

        def create(path: Path) -> None:
            self._leave(partial(self.manager.create, path, model=model))

        choose_target(self, "New session", vacant_session_path(Path("Untitled")), create)

    def _ask_for_model(self) -> None:
        choose_file(self, "Learned model", "Models (*.h5 *.hdf5)", self._ask_to_create)

    def _leave(self, then: Callable[[], object]) -> None:
        """Do what ends the open session, once the user has agreed to stop its jobs."""
        if not self._asks_to_stop_jobs(then):
            then()

    def _asks_to_stop_jobs(self, then: Callable[[], object]) -> bool:
        """False if there is no job to ask about."""

        def stop() -> None:
            self.manager.close_session()
            then()

        running = self.manager.bridge.jobs if self.manager.bridge else []
        jobs = [job for job in running if not job.is_incidental]
        if jobs:
            question = f"“{jobs[0].title}” is still running. Your verdicts are saved either way."
            confirm(self, question, "Stop it", stop, danger=True)
        return bool(jobs)

    def import_from(self, source: Path | None = None) -> None:
        from reid_desktop.gui.importing.dialog import ImportDialog

        ImportDialog(self.manager, self, source).open()

    def search_for(self, picture: Path | QImage, at: float = 0) -> None:
        from reid_desktop.gui.importing.probe import open_probe_picture

        open_probe_picture(self.bridge, self, picture, self.review_probe, at)

    def _ask_for_picture(self) -> None:
        choose_picture(self, "Probe from a picture", self.search_for)

    def _receive(self, data: QMimeData) -> None:
        """Take what was dropped or pasted: a session, a picture of a probe, or a source."""
        paths = [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]
        is_picture = paths[0].suffix.lower() in IMAGE_SUFFIXES if paths else data.hasImage()
        if len(paths) > 1:
            inform(self, "Drop one thing at a time. For many images, drop their folder.")
        elif is_picture and not self.manager.bridge:
            inform(self, "First open the images to search in, then add this picture.")
        elif is_picture:
            self.search_for(paths[0] if paths else QImage(data.imageData()))
        elif paths:
            self.open(paths[0])
        else:
            self.manager.said.emit("There is no picture or file on the clipboard.")

    def _paste(self) -> None:
        self._receive(QApplication.clipboard().mimeData() or QMimeData())

    def _undo(self) -> None:
        self.bridge.call(lambda session: session.undo(), partial(self._stepped, "undo"))
        self.commands.refresh()

    def _redo(self) -> None:
        self.bridge.call(lambda session: session.redo(), partial(self._stepped, "redo"))

    def _stepped(self, verb: str, decision: Decision | None) -> None:
        if decision is None:
            self.manager.said.emit(f"There is nothing to {verb}.")
            return
        self.manager.said.emit(f"{verb.capitalize()}ne: {described(decision)}")
        if self.review:
            self.review.return_to(decision)

    def _export(self, identities: Sequence[str] = ()) -> None:
        from reid_desktop.gui.results.export import ExportDialog

        ExportDialog(self.bridge, self, chosen=identities).open()

    def _merge(self) -> None:
        from reid_desktop.gui.results.teamwork import ColleagueDialog

        ColleagueDialog(self.bridge, self).open()

    def _disagreements(self) -> None:
        from reid_desktop.gui.results.teamwork import DisagreementsDialog

        DisagreementsDialog(self.bridge, self).open()

    def _verify(self) -> None:
        from reid_desktop.gui.results.verification import verify_session

        verify_session(self.bridge, self)

    def _set_clocks(self) -> None:
        from reid_desktop.gui.window.clocks import open_clocks

        open_clocks(self.bridge, self)

    def _relink(self) -> None:
        def look_in(folder: Path) -> None:
            self.bridge.pause_for(
                "Relinking",
                lambda session, progress: session.relink(folder, progress=progress),
                tell,
            )

        def tell(mended: int) -> None:
            found = f"Found the originals of {counted(mended, 'item')}."
            inform(self, found if mended else "No missing original is in that folder.")

        choose_folder(self, "Where are the originals now?", look_in)

    def _ask_for_name(self) -> None:
        from reid_desktop.workflow.settings import user_name

        def sign(text: str) -> None:
            OPERATOR.set(name := text.strip() or user_name())
            if self.manager.bridge:
                self.manager.bridge.call(lambda session: setattr(session, "operator", name))

        dialog = QInputDialog(self)
        dialog.setWindowTitle("Your name")
        dialog.setLabelText("Decisions from now on are logged and reported under this name:")
        dialog.setTextValue(OPERATOR.get() or user_name())
        dialog.textValueSelected.connect(sign)
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()
