"""Turns what the user decides into requests to the session, and its answers into pages."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QObject, Signal

from reid_desktop.domain.actions import Kind, Outcome
from reid_desktop.domain.verdicts import Contradiction, Verdict
from reid_desktop.domain.wording import counted
from reid_desktop.gui.captions import OUTCOMES, VERDICTS, moment, named, place
from reid_desktop.gui.session.bridge import Bridge
from reid_desktop.workflow.page import Page, Scope, read_page
from reid_desktop.workflow.probes import move_on, move_to
from reid_desktop.workflow.session import Session

FIRST_PAGE = 60


class Reviewer(QObject):
    """Every decision names its probe and items, so none depends on what is shown later."""

    paged = Signal(object)
    """There is a new `Page`, or None."""
    contradicted = Signal(object, object, object)
    """The `Contradiction`, the keys of the refused verdict, and a function that overrules."""
    joining = Signal(list, object)
    """The names that a match would join, and a function that gives it all the same."""

    def __init__(self, bridge: Bridge, parent: QObject, capacity: Callable[[], int]) -> None:
        """`capacity` gives the number of tiles that fit in view."""
        super().__init__(parent)
        self._bridge, self._capacity = bridge, capacity
        self._scope = Scope()
        self._top = FIRST_PAGE
        self.visited: list[str] = []
        self.probe_text = ""
        """What the probe list is filtered by, and so the next probe too."""
        bridge.items_changed.connect(self.visited.clear)

    def refresh(self) -> None:
        """Called as each write is queued, so that it replaces any page that the write outdates."""
        scope, in_view = self._scope, self._capacity()
        top = self._top = max(self._top, 2 * in_view)

        def read(session: Session) -> Page | None:
            if page := read_page(session, scope, top):
                keys = [page.probe, *(candidate.key for candidate in page.candidates[:in_view])]
                self._bridge.thumbnails.preload(session.workspace.catalogue, keys)
            return page

        self._bridge.read(read, self._deliver)

    def narrow(self, scope: Scope) -> None:
        self._scope, self._top = scope, FIRST_PAGE
        self.refresh()

    def extend(self, page: Page) -> None:
        if len(page.candidates) == self._top < page.total:
            self._top += self._top // 2
            self.refresh()

    def judge(
        self,
        probe: str,
        keys: Sequence[str],
        kind: Kind,
        position: int | None,
        overrule: bool = False,
        may_join: bool = False,
    ) -> None:
        again = partial(self.judge, probe, keys, kind, position, may_join=True)

        def give(session: Session) -> list[str]:
            if kind == "match" and not may_join and (names := session.names_joined(probe, keys)):
                return names
            session.judge(probe, keys, kind, overrule=overrule, position=position)
            return []

        def answered(names: list[str]) -> None:
            if names:
                self.joining.emit(names, again)
            else:
                self._bridge.said.emit(f"{VERDICTS[kind].text}: {self._named(keys)}")

        def refused(error: BaseException) -> None:
            if isinstance(error, Contradiction):
                self.contradicted.emit(error, [probe, *keys], partial(again, overrule=True))
            else:
                self._bridge.failed.emit(error)

        self._bridge.call(give, answered, refused)

    def retract(self, verdict: Verdict) -> None:
        self._bridge.call(
            lambda session: session.retract(verdict.probe, verdict.item),
            lambda _: self._bridge.said.emit(f"Taken back: {VERDICTS[verdict.kind].text.lower()}"),
        )

    def pass_over(self, probe: str, keys: Sequence[str]) -> None:
        self._top = FIRST_PAGE
        self._bridge.call(
            lambda session: session.pass_over(probe, keys),
            lambda _: self._bridge.said.emit(f"Passed over {counted(len(keys), 'image')}"),
        )

    def bring_back(self, probe: str) -> None:
        self._bridge.call(lambda session: session.bring_back(probe))

    def finish(self, probe: str, outcome: Outcome, looked_at: int) -> None:
        def end(session: Session) -> str | None:
            session.finish(probe, outcome, looked_at)
            return session.name_of(probe)

        def finished(name: str | None) -> None:
            self._bridge.said.emit(f"{OUTCOMES[outcome].text}: {name or self._named([probe])}")
            self.advance(probe)

        self._bridge.call(end, finished)

    def reopen(self, probe: str) -> None:
        self._bridge.call(lambda session: session.finish(probe, None))

    def advance(self, probe: str) -> None:
        """Go on to the next open probe after this one."""
        text = self.probe_text

        def moved(left: str | None) -> None:
            if left:
                self._leave(left)
            elif text:
                self._bridge.said.emit(f"No other open probe has “{text}”. Clear the filter.")
            else:
                self._bridge.said.emit("No other probe is open. File > Export writes the results.")

        self._bridge.pause()
        self._bridge.call(lambda session: move_on(session, probe, text), moved)

    def go_to(self, probe: str) -> None:
        self._bridge.pause()
        self._bridge.call(lambda session: move_to(session, probe), self._leave)

    def go_back(self) -> None:
        probe, self._top = self.visited.pop(), FIRST_PAGE
        self._bridge.call(lambda session: move_to(session, probe))

    def _named(self, keys: Sequence[str]) -> str:
        """A frame's key means nothing to the user, so a track goes by its camera and time."""
        item = self._bridge.item(keys[0])
        if len(keys) == 1 and item and item.track and item.camera:
            return f"{place(item)} {moment(item)}".rstrip()
        return named(keys)

    def _leave(self, probe: str | None) -> None:
        if probe:
            self.visited.append(probe)
            self._top = FIRST_PAGE

    def _deliver(self, page: Page | None) -> None:
        self.paged.emit(page)
