"""The Identities tab and its commands."""

from collections.abc import Callable, Collection, Mapping
from functools import partial

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QFocusEvent, QShowEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QComboBox,
    QMenu,
    QSplitter,
    QStackedWidget,
    QWidget,
)

from reid_desktop.domain.wording import counted
from reid_desktop.gui.identities.dialogs import CutDialog, MergeDialog, NoteDialog, RenameDialog
from reid_desktop.gui.identities.history import History
from reid_desktop.gui.identities.identity_list import IdentityList, Wall
from reid_desktop.gui.identities.sheet import EnlargedDialog, Sheet
from reid_desktop.gui.session.bridge import Bridge
from reid_desktop.gui.sources.edit import EditDialog
from reid_desktop.gui.widgets.actions import Actions, Command
from reid_desktop.gui.widgets.basic import (
    STRETCH,
    ElidedLabel,
    EmptyState,
    accessible,
    card,
    column,
    label,
    row,
)
from reid_desktop.gui.widgets.messages import confirm
from reid_desktop.gui.widgets.playback import PLAY_KEY, play
from reid_desktop.workflow.page import Scope
from reid_desktop.workflow.probes import current_identity
from reid_desktop.workflow.review.profiles import Identity
from reid_desktop.workflow.session import Session

ORDERS: Mapping[str, Callable[[Identity], int]] = {
    "By name": lambda _: 0,
    "Most images": lambda identity: -identity.size,
    "Most cameras": lambda identity: -identity.cameras,
}
WIDTHS = [270, 760, 290]


class IdentitiesPanel(QWidget):
    review_requested = Signal(str)
    search_requested = Signal(str, object)
    """A probe, and the `Scope` to search for it."""
    report_requested = Signal(list)

    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self.bridge = bridge
        self._by_name: list[Identity] = []
        self._followed: str | None = None
        """An item whose identity the cursor stays on, however that is renamed or regrouped."""
        self._opened_on: str | None = None
        self.identity_list = IdentityList(bridge, "Identities", several=True)
        self.sheet, self.history = Sheet(bridge), History(bridge)
        self.wall = Wall(bridge, self.identity_list.list)
        self.count, self.tracks = label(look="heading"), ElidedLabel(look="muted")
        self.order = accessible(QComboBox(), "Order of the identities")
        self.order.addItems(list(ORDERS))
        self.empty = EmptyState(
            "account-multiple-outline",
            "No identities yet",
            "Each match that you confirm in Review makes one, or adds to one. "
            "Tracks and names from an import appear here too.",
        )
        self._middle = QStackedWidget()
        self._middle.addWidget(self.sheet)
        self._middle.addWidget(self.wall)
        self._middle.addWidget(self.empty)
        self.commands = Actions(self, **self._commands())
        self._arrange()
        self._connect()

    def _stay_with(self, keys: Collection[str]) -> None:
        """Before a split or a cut: follow the part that has these keys."""
        self._followed = min(keys)

    def focusInEvent(self, event: QFocusEvent) -> None:
        # With a focus proxy, Tab would skip the controls above the list.
        self.identity_list.setFocus()

    def showEvent(self, event: QShowEvent) -> None:
        self.bridge.read(current_identity, self._open_on)

    def _open_on(self, key: str | None) -> None:
        """The cursor stays where it was, unless review has moved on since."""
        if key != self._opened_on:
            self._opened_on = key
            self.identity_list.search.clear()
            self._followed = key
        self._refresh()

    def _commands(self) -> dict[str, Command]:
        sheet = self.sheet

        def on_identity(
            text: str, run: Callable[[], object], key: str, icon: str, hint: str,
            needs: Callable[[], object] = lambda: True, within: QWidget | None = None,
        ) -> Command:  # fmt: skip
            return Command(
                text,
                run,
                (key,),
                icon,
                hint=hint,
                enabled=lambda: bool(sheet.identity and needs()),
                within=within,
            )

        def has_others() -> bool:
            return len(self.identity_list.identities) > 1

        def has_part_selected() -> bool:
            return sheet.isVisible() and 0 < len(sheet.grid.selectedIndexes()) < len(
                sheet.grid.tiles
            )

        return {
            "wall": Command(
                "Wall", self._toggle_wall, ("W",), "view-grid-outline",
                hint="All identities at a glance. Enter or a double click opens one.",
                enabled=lambda: bool(self._by_name),
            ),
            "rename": on_identity("Rename…", self._rename, "F2", "pencil-outline", ""),
            "note": on_identity("Note…", self._note, "N", "text", ""),
            "merge": on_identity(
                "Merge…", self._merge, "M", "call-merge",
                "Join this identity with another.", has_others
            ),
            "split": on_identity(
                "Split off", self._split, "S", "call-split",
                "The selected images are one other individual.", has_part_selected,
            ),
            "remove": on_identity(
                "Remove from the identity", self._remove, "Del", "image-remove-outline",
                "The selected images do not belong here. They stay in the session.",
                has_part_selected, within=sheet.grid,
            ),
            "cut": on_identity(
                "Cut track…", self._cut, "C", "content-cut",
                "The selected image's track passes to someone else.", sheet.track_at_cursor,
            ),
            "review": on_identity(
                "Find more", self._find_more, "P", "magnify",
                "Review with the selected image as the probe.",
            ),
            "correct": on_identity(
                "Correct…", self._correct, "Shift+F2", "table-edit",
                "The camera, time, role or extra columns of the selected images.",
                lambda: sheet.isVisible() and sheet.grid.selectedIndexes(),
            ),
            "enlarge": on_identity("Enlarge", self._enlarge, "Space", "arrow-expand", ""),
            "play": on_identity(
                "Play the footage", lambda: play(self.bridge, self, self._key), PLAY_KEY,
                "play-outline", "The recording around the selected image.",
            ),
            "report": on_identity(
                "Report…", self._report, "Ctrl+P", "file-document-outline",
                "Export the identities that are selected in the list.",
            ),
            "erase": on_identity(
                "Erase…", self._erase, "Del", "delete-forever-outline",
                "Remove this identity from the session for good.", within=self.identity_list.list,
            ),
            "retract": Command(
                "Take back", self._retract, ("R",), "backspace-outline",
                hint="Take back the selected verdict, and what it taught.",
                enabled=lambda: bool(self.history.retractable()),
            ),
            "find": Command("Find a name", self.identity_list.search.setFocus, ("Ctrl+F",)),
        }  # fmt: skip

    def _arrange(self) -> None:
        made = self.commands.button
        columns = QSplitter(childrenCollapsible=False, handleWidth=8)
        self._wall_button = made("wall")
        self._wall_button.setCheckable(True)
        heading = column(row(self.count, STRETCH, self.order), self.tracks, spacing=2)
        columns.addWidget(card(heading, self.identity_list, self._wall_button))
        columns.addWidget(card(self._middle))
        columns.addWidget(card(self.history, made("retract")))
        columns.setStretchFactor(1, 1)
        columns.setSizes(WIDTHS)
        self.sheet.naming.addWidget(made("rename", "flat", text=""))
        cut_button, play_button = self._for_tracks = made("cut"), made("play", text="Play")
        changes = (
            made("note"),
            made("merge"),
            made("remove", text="Remove"),
            made("split"),
            cut_button,
        )
        ends = made("erase"), play_button, made("review"), made("report", "primary")
        self.setLayout(column((columns, 1), row(*changes, STRETCH, *ends, spacing=6)))

    def _connect(self) -> None:
        self.bridge.changed.connect(self._refresh)
        self.order.currentIndexChanged.connect(self._sort)
        self.identity_list.moved.connect(self._follow_cursor)
        self.wall.activated.connect(self._toggle_wall)
        self.sheet.changed.connect(self._enable)
        self.sheet.timeline.search_wanted.connect(self._search)
        self.history.list.selectionModel().selectionChanged.connect(self._enable)
        self.history.list.model().modelReset.connect(self._enable)
        self.sheet.grid.doubleClicked.connect(self.commands["enlarge"].trigger)
        for view, names in (
            (self.identity_list.list, ("rename", "note", "merge", "-", "report", "erase")),
            (self.wall, ("rename", "note", "merge", "-", "report", "erase")),
            (
                self.sheet.grid,
                ("enlarge", "play", "review", "correct", "-", "remove", "split", "cut"),
            ),
            (self.history.list, ("retract",)),
        ):
            view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
            menu = self.commands.fill(QMenu(self), names)
            view.customContextMenuRequested.connect(partial(_pop_up, menu, view))
        self._enable()

    def _correct(self) -> None:
        EditDialog(self.bridge, self, self.sheet.grid.selected_keys()).open()

    def _enable(self) -> None:
        self.commands.refresh()

    def _refresh(self) -> None:
        if self.isVisible():
            self.bridge.read(partial(_overview, self._followed), self._show)
            self.history.refresh()

    def _show(self, found: tuple[list[Identity], str | None, str | None]) -> None:
        self._by_name, asked, first = found
        if asked == self._followed:  # Otherwise the user has moved on meanwhile.
            self._followed = first
        tracks = sum(identity.is_track for identity in self._by_name)
        self.count.setText(counted(len(self._by_name) - tracks, "identity", "identities"))
        self.tracks.setText(f"and {counted(tracks, 'unmatched track')}")
        self.tracks.setVisible(tracks > 0)
        for button in self._for_tracks:
            button.setVisible(bool(self.bridge.catalogue.tracks.names))
        self._show_middle(wall=self._middle.currentWidget() is self.wall)
        self._sort()

    def _show_middle(self, wall: bool) -> None:
        shown = self.wall if wall else self.sheet
        self._middle.setCurrentWidget(shown if self._by_name else self.empty)
        self._wall_button.setChecked(wall)
        self._enable()

    def _toggle_wall(self) -> None:
        self._show_middle(wall=not self.wall.isVisible())
        (self.wall if self.wall.isVisible() else self.identity_list).setFocus()

    def _sort(self) -> None:
        ordered = sorted(self._by_name, key=ORDERS[self.order.currentText()])
        self.identity_list.show_identities(ordered, self._followed)

    def _follow_cursor(self) -> None:
        identity = self.identity_list.list.current()
        self._followed = identity.key if identity else None
        self.sheet.show_identity(identity)
        self.history.follow(self._followed)

    @property
    def _identity(self) -> Identity:
        assert self.sheet.identity
        return self.sheet.identity

    @property
    def _key(self) -> str:
        return self.sheet.grid.current_key() or self._identity.key

    def _rename(self) -> None:
        RenameDialog(self.bridge, self, self._identity.key, self._identity.name).open()

    def _note(self) -> None:
        NoteDialog(self.bridge, self, self._identity.key, self.sheet.profile.note).open()

    def _merge(self) -> None:
        MergeDialog(self.bridge, self, self._identity.key).open()

    def _split(self) -> None:
        self._part_with(Session.split, "Split {} off {}")

    def _remove(self) -> None:
        self._part_with(Session.remove, "Removed {} from {}")

    def _part_with(self, change: Callable[[Session, list[str]], None], wording: str) -> None:
        leaving = self.sheet.grid.selected_keys()
        told = wording.format(counted(len(leaving), "image"), self._identity.name)
        self._stay_with({tile.key for tile in self.sheet.grid.tiles} - set(leaving))
        self.sheet.grid.clearSelection()
        self.bridge.call(lambda s: change(s, leaving), lambda _: self.bridge.said.emit(told))

    def _cut(self) -> None:
        dialog = CutDialog(self.bridge, self, self.sheet.track_at_cursor(), self._key)
        # A lone image is no identity, so the cursor would have nowhere to stay.
        dialog.accepted.connect(lambda: self._stay_with(max(dialog.parts(), key=len)))
        dialog.open()

    def _find_more(self) -> None:
        self.review_requested.emit(self._key)

    def _search(self, scope: Scope) -> None:
        self.search_requested.emit(
            next(iter(self.sheet.profile.route.references), self._key), scope
        )

    def _enlarge(self) -> None:
        EnlargedDialog(self.bridge, self.sheet).open()

    def _report(self) -> None:
        chosen = self.identity_list.list.selected() or [self._identity]
        self.report_requested.emit([one.name for one in chosen])

    def _retract(self) -> None:
        verdict = self.history.retractable()
        assert verdict
        self.history.list.go_to(-1)
        self.bridge.call(
            lambda session: session.retract(verdict.probe, verdict.items[0]),
            lambda _: self.bridge.said.emit("Took back the verdict, and what it taught"),
        )

    def _erase(self) -> None:
        name, key, size, *_ = self._identity

        def for_good() -> None:
            self.bridge.pause_for(
                "Erasing",
                lambda session, progress: session.erase(key=key, progress=progress),
                lambda erased: self.bridge.said.emit(f"Erased {counted(erased, 'image')}"),
            )

        question = (
            f"Erase “{name}” and its {counted(size, 'image')} for good?\n\n"
            "Its images, features, name and note leave every file of the session, and what was "
            "learned. This cannot be undone. Original files and earlier exports are left alone."
        )
        confirm(self, question, "Erase", for_good, danger=True)


def _overview(key: str | None, session: Session) -> tuple[list[Identity], str | None, str | None]:
    """With the key that was asked about, and the first key of its identity."""
    exists = key is not None and session.workspace.catalogue.find(key) is not None
    return session.overview(), key, session.confirmed(key)[0] if key and exists else None


def _pop_up(menu: QMenu, view: QAbstractItemView, at: QPoint) -> None:
    menu.popup(view.viewport().mapToGlobal(at))
