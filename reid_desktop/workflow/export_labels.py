"""A session as an export sees it, if its cameras or other labels are paths or coordinates."""

from collections.abc import Iterator
from copy import copy

from reid_desktop.domain.corrections import in_force
from reid_desktop.domain.log import FeedbackLog
from reid_desktop.domain.relabelling import Rewording, relabelled_events
from reid_desktop.storage.catalogue import Catalogue
from reid_desktop.workflow.jobs import Snapshot
from reid_desktop.workflow.workspace import replayed


def relabelled(snapshot: Snapshot, reword: Rewording) -> Snapshot:
    """Rows and codes stay as they are, so all that was learned still applies."""
    labels = list(_labels(snapshot.catalogue))
    if list(map(reword, labels)) == labels:
        return snapshot
    twin = copy(snapshot)
    twin.log = FeedbackLog(relabelled_events(snapshot.log.events, reword))
    catalogue = Catalogue([shard.relabelled(reword) for shard in snapshot.catalogue.shards])
    entries = [entry for step in twin.log.done for entry in step.entries]
    twin.catalogue = catalogue.adjusted(twin.log.settings, list(in_force(entries).values()))
    twin.ledger = replayed(twin.catalogue, twin.log)
    return twin


def _labels(catalogue: Catalogue) -> Iterator[str]:
    yield from (*catalogue.cameras.names, *catalogue.truth.names)
    for shard in catalogue.shards:
        yield from dict.fromkeys(sequence for _, sequence, _ in shard.labels.track if sequence)
        yield from (name for name, *_ in shard.labels.encounter)
