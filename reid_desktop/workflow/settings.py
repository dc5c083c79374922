"""What a session remembers about its surroundings."""

import getpass
from pathlib import Path

from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.progress import Progress
from reid_desktop.domain.times import UNIX, zone_named
from reid_desktop.domain.values import as_time
from reid_desktop.workflow.originals import find_moves
from reid_desktop.workflow.workspace import View, Workspace

MAX_CLOCK_OFFSET = 100 * 366 * 86_400
"""A camera that lost its date can be back in 1970."""


def user_name() -> str:
    try:
        return getpass.getuser()
    except (OSError, KeyError):  # A container's user may have no name.
        return "unknown"


def set_clock_offset(workspace: Workspace, camera: str, seconds: float) -> None:
    if camera not in workspace.catalogue.cameras.names:
        raise ReidError(f"{workspace.store.path} has no camera called {camera!r}.")
    if not abs(seconds) <= MAX_CLOCK_OFFSET:
        raise ReidError("A clock offset is a number of seconds, up to a hundred years.")
    offsets = workspace.log.settings.get("clock_offsets", {})
    workspace.remember("clock_offsets", offsets | {camera: float(seconds)})


def set_time_zone(workspace: Workspace, name: str) -> None:
    workspace.remember("time_zone", str(zone_named(name)))


def settle_time_zone(workspace: Workspace, offered: str | None = None) -> None:
    """Keep the first zone that is named, which must outlast the item that named it."""
    name = offered or workspace.catalogue.named_zone
    if name and "time_zone" not in workspace.log.settings:
        set_time_zone(workspace, name)


def settle_typed_zone(workspace: Workspace, typed: object) -> None:
    time = as_time(typed, "Cannot take the zone")
    if time and time.tzinfo and time.tzinfo is not UNIX:
        settle_time_zone(workspace, time.tzname())


def adopt_clocks(ours: Workspace, theirs: View) -> None:
    """Take over another session's zone and clock offsets, where this one has none."""
    settle_time_zone(ours, theirs.log.settings.get("time_zone"))
    own, other = (view.log.settings.get("clock_offsets", {}) for view in (ours, theirs))
    if other:
        ours.remember("clock_offsets", other | own)


def relink(workspace: Workspace, folder: Path, progress: Progress) -> int:
    moves, mended = find_moves(workspace.catalogue, folder, progress)
    workspace.remember("moves", [*workspace.log.settings.get("moves", []), *map(list, moves)])
    return mended
