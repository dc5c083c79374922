"""Carrying on from a session whose journal and session.h5 are damaged or do not fit together."""

from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from reid_desktop.domain.actions import Dispute, Entry, Retract, Settle, rows_of
from reid_desktop.domain.errors import NeedsRecovery
from reid_desktop.domain.log import Event, FeedbackLog, Step
from reid_desktop.domain.wording import counted
from reid_desktop.storage.contents import recover_contents
from reid_desktop.storage.folder_store import FolderStore, open_store
from reid_desktop.workflow.jobs import Snapshot
from reid_desktop.workflow.review.colleague import merge_decisions
from reid_desktop.workflow.workspace import Workspace


def recover(path: Path, operator: str) -> list[str]:
    """Returns what was done, in words for the user."""
    try:
        open_store(path, read_only=True).close()
    except NeedsRecovery:
        pass
    else:
        return [f"{path} needs no recovery."]
    store = FolderStore(path, recover_contents)
    try:
        workspace = Workspace(store, operator)
        decisions, disagreements = _merge_given_up(workspace, store)
    except BaseException:
        store.close()
        raise
    workspace.close()
    said = [f"{path} opens again, with {counted(len(workspace.ledger.rulings), 'verdict')}."]
    if decisions or disagreements:
        said.append(
            f"From beyond the fault, {counted(decisions, 'decision')} came back as one step, and "
            f"{counted(disagreements, 'disagreement')} must be reviewed."
        )
    return [
        *said,
        "What could not be read or matched to these items is left out.",
        *store.recoveries,
    ]


def _merge_given_up(workspace: Workspace, store: FolderStore) -> tuple[int, int]:
    """Its decisions come in as a colleague's would, since they may contradict what was kept."""
    if not store.given_up or not store.given_up.shards:
        return 0, 0
    items = sum(shard.size for shard in store.shards[: store.given_up.shards])
    theirs = Snapshot(workspace)
    theirs.log = FeedbackLog(_usable(store.given_up.events, items))
    return merge_decisions(workspace, theirs)


def _usable(events: list[Event], items: int) -> Iterator[Event]:
    """Without the entries on other items than the first `items`, or on entries that are lost."""
    known: set[int] = set()

    def is_usable(entry: Entry) -> bool:
        action = entry.action.claim if isinstance(entry.action, Dispute) else entry.action
        is_orphan = (isinstance(action, Retract) and action.verdict not in known) or (
            isinstance(action, Settle) and action.dispute not in known
        )
        if is_orphan or max(rows_of(action)) >= items:
            return False
        known.add(entry.id)
        return True

    for event in events:
        if isinstance(event, Step):
            event = replace(event, entries=tuple(filter(is_usable, event.entries)))
        yield event
