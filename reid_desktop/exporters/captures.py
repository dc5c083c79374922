"""Capture histories: as a table, for MARK, and for secr."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

from natsort import natsorted

from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.progress import Progress, watched
from reid_desktop.domain.wording import counted
from reid_desktop.exporters.encounters import encounters_of, known_sides
from reid_desktop.exporters.findings import Findings, Written, remarks
from reid_desktop.exporters.occasions import Choice, choose_occasions
from reid_desktop.exporters.tables import Cell, write_csv


class Capture(NamedTuple):
    """One encounter."""

    occasion: int
    """From 0."""
    camera: str | None


class History(NamedTuple):
    name: str
    sides: str
    captures: Sequence[Capture]


class Study(NamedTuple):
    name: str
    occasions: Sequence[str]
    histories: Sequence[History]
    open_probes: int

    def counts(self, history: History) -> list[int]:
        counts = Counter(capture.occasion for capture in history.captures)
        return [counts[occasion] for occasion in range(len(self.occasions))]

    def digits(self, history: History) -> str:
        return "".join("1" if encounters else "0" for encounters in self.counts(history))

    def comments(self) -> Iterator[str]:
        yield f"{len(self.histories)} animals, {len(self.occasions)} occasions"
        yield f"Probes that are still open, and not counted: {self.open_probes}"
        yield from (f"Occasion {n}: {name}" for n, name in enumerate(self.occasions, start=1))


def write_captures(
    out: Path,
    suffix: str,
    name: str,
    findings: Findings,
    choice: Choice | None,
    open_probes: int,
    progress: Progress,
) -> Written:
    """One of the three files, by the suffix. With any other, a folder that holds them all."""
    study, outside = _study(name, findings, choice, open_probes, progress)
    writers = {".csv": _write_table, ".inp": _write_mark, ".txt": _write_secr}
    captures = [capture for history in study.histories for capture in history.captures]
    unplaced = sum(capture.camera is None for capture in captures)
    if unplaced == len(captures):
        if suffix == ".txt":
            raise ReidError(
                "secr needs to know where each animal was seen, and no photo has a camera."
            )
        del writers[".txt"]
    if suffix in writers:
        writers[suffix](out, study)
    else:
        out.mkdir()
        for ending, write in writers.items():
            write(out / f"captures{ending}", study)
    counts = {
        "Animals known from only one side, which may be counted twice": sum(
            history.sides.endswith("only") for history in study.histories
        ),
        "Encounters left out for being in no occasion": outside,
        "Encounters left out of secr's file for want of a camera": unplaced
        * (suffix not in (".csv", ".inp")),
        "Occasions without a capture": len(study.occasions) - len({c.occasion for c in captures}),
    }
    summary = (
        f"{counted(len(captures), 'encounter')} of {counted(len(study.histories), 'animal')} "
        f"on {counted(len(study.occasions), 'occasion')}"
    )
    still_open = f"Probes that are still open, and not counted: {open_probes:,}."
    return Written(summary, (still_open, *remarks(counts)))


def _study(
    name: str, findings: Findings, choice: Choice | None, open_probes: int, progress: Progress
) -> tuple[Study, int]:
    """Also returns how many encounters are in no occasion. One is in that of its first photo."""
    names = watched(natsorted(findings.identities), "Counting", len(findings.identities), progress)
    animals = {name: encounters_of(findings, name) for name in names}
    if not animals:
        raise ReidError("No animal has a name yet, so there is no capture history.")
    item = findings.catalogue.item  # A column of occasions may be one that exports leave out.
    firsts = {name: [item(photos[0].row) for photos in seen] for name, seen in animals.items()}
    occasions = choose_occasions(choice, [first for items in firsts.values() for first in items])
    histories, outside = [], 0
    for animal, items in firsts.items():
        placed = ((occasions.place_of(first), first.camera) for first in items)
        captures = [Capture(place, camera) for place, camera in placed if place is not None]
        outside += len(items) - len(captures)
        if captures:
            histories.append(History(animal, known_sides(animals[animal]), captures))
    if not histories:
        raise ReidError("No encounter falls in these occasions.")
    return Study(name, occasions.names, histories, open_probes), outside


def _write_table(path: Path, study: Study) -> None:
    rows: Iterator[list[Cell]] = (
        [h.name, study.digits(h), len(h.captures), h.sides, *study.counts(h)]
        for h in study.histories
    )
    write_csv(path, ["identity", "history", "encounters", "sides", *study.occasions], rows)


def _write_mark(path: Path, study: Study) -> None:
    """RMark takes a line's first semicolon for its end, and its comment for a unique row name."""
    unsafe = r"[^\w .,:()-]"
    names = _identifiers((history.name for history in study.histories), unsafe)
    lines = [f"/* {re.sub(unsafe, '_', comment)} */" for comment in study.comments()]
    for history in study.histories:
        flag = f", {history.sides}" * history.sides.endswith("only")
        lines.append(f"/* {names[history.name]}{flag} */ {study.digits(history)} 1;")
    _write_lines(path, lines)


def _write_secr(path: Path, study: Study) -> None:
    """A line for each encounter, as for detectors of the type 'count'."""
    unsafe = r"[^\w.-]|^NA$"
    (session,) = _identifiers([study.name], unsafe).values()
    animals = _identifiers((history.name for history in study.histories), unsafe)
    cameras = {c.camera for history in study.histories for c in history.captures if c.camera}
    detectors = _identifiers(natsorted(cameras), f"{unsafe}|_")
    renamed = (
        f"{new} is {old}" for old, new in [*animals.items(), *detectors.items()] if new != old
    )
    lines = [f"# {' '.join(comment.split())}" for comment in (*study.comments(), *renamed)]
    lines.append("# Session ID Occasion Detector Sides")
    for history in study.histories:
        sides = history.sides.removesuffix(" only")
        for occasion, camera in history.captures:
            if camera:
                lines.append(
                    f"{session} {animals[history.name]} {occasion + 1} {detectors[camera]} {sides}"
                )
    _write_lines(path, lines)


def _identifiers(names: Iterable[str], unsafe: str) -> dict[str, str]:
    """Each with a dash for what the format forbids, and a number if it would then be another's."""
    safe = {
        name: re.sub(unsafe, lambda found: "N-A" if found[0] == "NA" else "-", name)
        for name in names
    }
    taken = {name for name, short in safe.items() if name == short}
    for name, short in safe.items():
        if name != short:
            choices = (f"{short}.{n}" if n > 1 else short for n in count(1))
            taken.add(chosen := next(choice for choice in choices if choice not in taken))
            safe[name] = chosen
    return safe


def _write_lines(path: Path, lines: Iterable[str]) -> None:
    path.write_text("".join(f"{line}\n" for line in lines), "utf-8", errors="backslashreplace")
