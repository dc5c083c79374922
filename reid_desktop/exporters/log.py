"""The feedback log as a table."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from reid_desktop.domain.verdicts import Decision
from reid_desktop.exporters.spreadsheet import Cell, write_csv

_HEADER = ("step", "time", "operator", "kind", "probe", "item", "detail", "in_force")


def write_log(path: Path, decisions: Iterable[tuple[int, Decision]]) -> None:
    """`decisions` come with the number of their step. One on several items has a row for each."""
    write_csv(path, _HEADER, (row for numbered in decisions for row in _rows(*numbered)))


def _rows(step: int, decision: Decision) -> Iterator[list[Cell]]:
    who: list[Cell] = [step, decision.time, decision.operator, decision.what, decision.probe]
    for item in decision.items or [""]:
        yield [*who, item, decision.detail, "yes" if decision.in_force else "no"]
