"""The whole session as one file, less what must not leave this computer."""

from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from reid_desktop.domain.arrays import Arrays
from reid_desktop.domain.ledger import Ledger
from reid_desktop.domain.progress import Progress, watched
from reid_desktop.domain.wording import counted
from reid_desktop.exporters.findings import Written
from reid_desktop.exporters.redaction import Redaction
from reid_desktop.storage.catalogue import Catalogue
from reid_desktop.storage.exported import write_exported
from reid_desktop.storage.record import Record


def write_session(
    out: Path,
    record: Record,
    catalogue: Catalogue,
    ledger: Ledger,
    derived: Arrays,
    redaction: Redaction,
    progress: Progress,
) -> Written:
    names = np.full(len(catalogue), "", dtype=object)
    for name, rows in ledger.names.all().items():
        names[rows] = name
    items = watched(
        map(redaction.stored_item, range(len(names))), "Writing the session", len(names), progress
    )
    shards = [shard.with_items(list(islice(items, shard.size))) for shard in catalogue.shards]
    record = replace(record, events=list(redaction.events(record.events)))
    write_exported(out, record, Catalogue(shards), derived, names.tolist())
    verdicts = counted(len(ledger.rulings), "verdict")
    return Written(f"{counted(len(names), 'item')} and {verdicts}")
