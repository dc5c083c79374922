"""What a report says of one identity: its route, and the ground for each visit."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta
from typing import NamedTuple

import numpy as np

from reid_desktop.domain.route import Route, Visit
from reid_desktop.domain.wording import counted
from reid_desktop.exporters.findings import Basis, Findings
from reid_desktop.exporters.printing.document import (
    Block,
    Facts,
    Figure,
    Figures,
    Heading,
    Paragraph,
    Table,
)
from reid_desktop.exporters.report.exhibits import Exhibits
from reid_desktop.exporters.report.search import Review, Search
from reid_desktop.exporters.report.timeline import timeline
from reid_desktop.exporters.report.wording import (
    camera_text,
    clock,
    in_utc,
    judge_of,
    moment,
    period_text,
    signed,
)

MOST_CROPS, LONGEST_EXTRA = 4, 300
FIGURE_HEIGHT = 48
"""Millimetres."""
_UNMATCHED: Mapping[Basis, str] = {
    "split": "Kept together in a split",
    "new": "Recorded as a new individual",
    "named": "Named",
    "import": "Named in the imported data; not confirmed here",
    "encounter": "Photos of one encounter",
    "track": "Joined by the tracker; not confirmed by a person",
}


class _Stay(NamedTuple):
    number: int
    visit: Visit
    rows: list[int]
    best: list[int]
    """What a person judged comes first, and then the most typical."""


class Chapter:
    def __init__(self, findings: Findings, name: str, route: Route, review: Review) -> None:
        self._review = review
        self.name, self._findings, self._route = name, findings, route
        self._catalogue, self._ledger = findings.catalogue, findings.ledger
        self._rows = findings.identities[name]
        self._search = Search(findings, self._rows[0], route, review)
        self._references = list(map(self._catalogue.row, route.references))
        self._stays = [self._stay(*numbered) for numbered in enumerate(route.visits, start=1)]
        self._visit_of = {row: stay.number for stay in self._stays for row in stay.rows}
        probes = [e.action.row for e in self._search.entries if e.action.row in self._visit_of]
        self._portraits = self._references or [*probes, *self._visit_of][:1]

    def crops(self) -> list[int]:
        best = (row for stay in self._stays for row in stay.best)
        return [*self._portraits, *best, *self._search.unsure_rows()]

    def frames(self) -> list[int]:
        return [stay.best[0] for stay in self._stays if self._catalogue.item(stay.best[0]).box]

    def overview(self, facts: Mapping[str, str], exhibits: Exhibits) -> Iterator[Block]:
        """All that a first page needs."""
        portraits = list(filter(None, (self._portrait(row, exhibits) for row in self._portraits)))
        own = {"Individual": self.name, "Result": self.result()}
        if self._search.entries:
            own["Search"] = self._search.summary()
        yield Facts(own | dict(facts), next(iter(portraits), None))
        if note := self._findings.note(self._rows[0]):
            yield Paragraph(f"Note: {note}")
        yield from timeline(self._route)
        columns = {"Visit": 10, "Camera": 34, "From": 34, "To": 20, "Length": 19, "Basis": 57}
        yield Table(columns, list(self._visit_rows()))
        if portraits[1:]:
            yield Figures(portraits[1:], FIGURE_HEIGHT)

    def details(self, exhibits: Exhibits, *, new_page: bool) -> Iterator[Block]:
        for stay in self._stays:
            yield Heading(f"Visit {stay.number}: {_where_and_when(stay.visit)}", 3, new_page)
            if figures := list(filter(None, self._figures(stay, exhibits))):
                yield Figures(figures, FIGURE_HEIGHT)
            rows = [self._part(rows, stay, exhibits) for rows in self._tracks(stay)]
            yield Table(
                {"Sighting": 62, "File": 16, "Why it is taken for this individual": 96}, rows
            )
            new_page = False
        yield from self._search.blocks(self.name, exhibits)

    # The first page

    def result(self) -> str:
        visits, timed = self._route.visits, [period for *_, period in self._route.timed()]
        result = counted(len(visits), "visit") if visits else "No sighting"
        if cameras := {visit.camera for visit in visits} - {None}:
            result += f" on {len(cameras):,} of {counted(len(self._route.coverage), 'camera')}"
        if timed:
            result += f", {period_text(timed[0][0], max(end for _, end in timed))}"
        endings = (self._ledger.finishes.get(row) for row in self._rows.tolist())
        for finish in filter(None, endings):
            if finish.outcome == "not-found" and not self._ledger.identities.matched[finish.row]:
                result += (
                    f". Searched for and not found, after {counted(finish.looked_at, 'image')}"
                )
        return result

    def _portrait(self, row: int, exhibits: Exhibits) -> Figure | None:
        what = f"From visit {self._visit_of[row]}" if row in self._visit_of else "Reference picture"
        return exhibits.crop(row, f"{what} {_cited(exhibits.cite(row))}")

    def _visit_rows(self) -> Iterator[list[str]]:
        latest: _Stay | None = None
        for stay in self._stays:
            camera, start, end, seconds, _ = stay.visit
            basis = self._basis(stay.rows)
            until = latest.visit.end if latest else None
            if latest and start and until and start < until:
                basis += f". Overlaps visit {latest.number} in time"
            if end and (not until or end > until):
                latest = stay
            times = [clock(start), clock(end, start)] if start and end else ["Time not known", ""]
            yield [str(stay.number), camera_text(camera), *times, _length(seconds), basis]

    def _basis(self, rows: Sequence[int]) -> str:
        accepted = [
            e for row in rows for e in self._findings.matches(row) if judge_of(e).item == row
        ]
        if not accepted:
            if any(map(self._findings.matches, rows)):
                return "The search started here"
            ground = self._findings.ground(rows[0])
            who = f" by {', '.join(ground.operators)}" if ground.operators else ""
            told = {"matched track": "In a track that was confirmed", **_UNMATCHED}
            return told.get(ground.basis, "Not matched") + who
        who = ", ".join(dict.fromkeys(entry.operator for entry in accepted))
        in_group = [entry.id in self._review.in_groups for entry in accepted]
        if all(in_group):
            return f"Accepted as part of a group by {who}"
        return f"Confirmed by {who}" + ", partly in a group" * any(in_group)

    # Each visit

    def _stay(self, number: int, visit: Visit) -> _Stay:
        rows = list(map(self._catalogue.row, visit.keys))
        typical = self._review.typicality(np.array(rows)) if len(rows) > 1 else [0]
        merits = {
            row: (bool(self._findings.matches(row)), t)
            for row, t in zip(rows, typical, strict=True)
        }
        best = sorted(rows, key=merits.__getitem__, reverse=True)
        return _Stay(number, visit, rows, best[:MOST_CROPS])

    def _figures(self, stay: _Stay, exhibits: Exhibits) -> Iterator[Figure | None]:
        def caption(row: int) -> str:
            return moment(self._catalogue.item(row), stay.visit.start)

        first = stay.best[0]
        if (item := self._catalogue.item(first)).box:
            where = f"frame {item.frame}" if item.frame is not None and item.time else None
            into = None if item.timestamp is None else f"{item.timestamp:,.2f} s into the file"
            said = ", ".join(filter(None, (caption(first), where, into)))
            yield exhibits.frame(first, f"{said} {_cited(exhibits.cite(first))}. The box is added.")
        for row in sorted(stay.best, key=stay.rows.index):
            yield exhibits.crop(row, caption(row) + "\nJudged" * bool(self._findings.matches(row)))

    def _tracks(self, stay: _Stay) -> Iterator[list[int]]:
        tracks = defaultdict(list)
        for row in stay.rows:
            track = int(self._ledger.identities.tracks[row])
            tracks[track, row if track == -1 else None].append(row)
        yield from tracks.values()

    def _part(self, rows: list[int], stay: _Stay, exhibits: Exhibits) -> list[str]:
        items = list(map(self._findings.redaction.item, rows))
        times = " to ".join(dict.fromkeys(moment(items[at], stay.visit.start) for at in (0, -1)))
        what = items[0].key
        if items[0].track is not None:
            what = f"Track {items[0].track}, {counted(len(rows), 'image')} kept" + ", from" * bool(
                times
            )
        extra = "; ".join(f"{name}: {value}" for name, value in items[0].extra.items() if value)
        about = "\n".join(filter(None, (what, times, extra[:LONGEST_EXTRA])))
        files = " ".join(dict.fromkeys(map(exhibits.cite, rows)))
        return [about, files, "\n".join(self._reasons(rows, stay.number))]

    def _reasons(self, rows: Sequence[int], visit: int) -> Iterator[str]:
        matches = {
            entry.id: entry for row in rows for entry in self._findings.matches(row)
        }.values()
        accepted = [entry for entry in matches if judge_of(entry).item in rows]
        for entry in accepted:
            judge = judge_of(entry)
            how = (
                "Accepted as part of a group"
                if entry.id in self._review.in_groups
                else "Match confirmed"
            )
            yield f"{how} {signed(entry)}, against {self._named(judge.row, visit)}."
        if probed := len(matches) - len(accepted):
            yield f"It was the probe for {counted(probed, 'match', 'matches')}."
        if not matches:
            ground = self._findings.ground(rows[0])
            when = f", {in_utc(ground.time)}" if ground.time else ""
            yield f"{self._basis(rows)}{when}."
        elif unjudged := sum(not self._findings.matches(row) for row in rows):
            who = (
                "Its encounter" if self._ledger.identities.in_encounter[rows[0]] else "The tracker"
            )
            yield f"{who} joined {counted(unjudged, 'further image')} to it."

    def _named(self, row: int, visit: int | None = None) -> str:
        if row not in self._visit_of:
            return "the reference picture" if row in self._references else "an image marked as junk"
        number = self._visit_of[row]
        return "another image of this visit" if number == visit else f"visit {number}"


def _cited(number: str) -> str:
    return f"({number})" * bool(number)


def _where_and_when(visit: Visit) -> str:
    when = period_text(visit.start, visit.end) if visit.start and visit.end else "time not known"
    return f"{camera_text(visit.camera)}, {when}"


def _length(seconds: float | None) -> str:
    if not seconds:
        return "" if seconds is None else "An instant"
    return f"{seconds:.1f} s" if seconds < 60 else str(timedelta(seconds=round(seconds)))
