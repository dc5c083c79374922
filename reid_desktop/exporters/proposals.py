"""Automatic mode's proposals as a table."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from reid_desktop.domain.ensemble import Proposal
from reid_desktop.domain.ledger import Ledger
from reid_desktop.exporters.spreadsheet import Cell, write_csv
from reid_desktop.storage.catalogue import Catalogue

_HEADER = ("probe", "rank", "item", "score", "identity", "camera", "time", "path")


def write_proposals(
    path: Path, proposals: Iterable[Proposal], catalogue: Catalogue, ledger: Ledger
) -> None:
    """The columns after the score are the proposed item's."""

    def rows() -> Iterator[list[Cell]]:
        for probe, key, rank, score in proposals:
            item = catalogue.item(row := catalogue.row(key))
            about = ledger.names.of(row), item.camera, item.time, str(item.path or "")
            yield [probe, rank, key, round(score, 4), *about]

    write_csv(path, _HEADER, rows())
