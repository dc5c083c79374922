"""What a report says of one identity: its visits, the ground for each, and how it was sought."""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np

from reid_desktop.domain.actions import Entry, Finish, Judge, PassOver
from reid_desktop.domain.arrays import Floats, Ints
from reid_desktop.domain.route import Route, Visit
from reid_desktop.domain.wording import camera_name, counted
from reid_desktop.exporters.findings import Basis, Findings
from reid_desktop.exporters.printing.document import (
    MUTED,
    WARNING,
    Block,
    Facts,
    Figure,
    Figures,
    Heading,
    Paragraph,
    Table,
)
from reid_desktop.exporters.report.exhibits import Exhibits, clock, in_utc, moment, signed
from reid_desktop.exporters.report.timeline import timeline

MOST_CROPS, MOST_PERIODS, LONGEST_EXTRA = 4, 4, 300
FIGURE_HEIGHT, UNSURE_HEIGHT = 48, 36
"""Millimetres."""
_UNMATCHED: Mapping[Basis, str] = {
    "split": "Kept together in a split",
    "new": "Recorded as a new individual",
    "named": "Named",
    "import": "Named in the imported data; not confirmed here",
    "encounter": "Photos of one encounter",
    "track": "Joined by the tracker; not confirmed by a person",
}


class Review(NamedTuple):
    """What only the session's log and its scorer can tell."""

    undone: Sequence[Judge]
    in_groups: Container[int]
    """The ids of the matches that were given together with others."""
    typicality: Callable[[Ints], Floats]
    """How like all these rows together each of them is."""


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
        self._entries = findings.decisions_about(self._rows[0])
        self._references = list(map(self._catalogue.row, route.references))
        self._stays = [self._stay(*numbered) for numbered in enumerate(route.visits, start=1)]
        self._visit_of = {row: stay.number for stay in self._stays for row in stay.rows}
        probes = [e.action.row for e in self._entries if e.action.row in self._visit_of]
        self._portraits = self._references or [*probes, *self._visit_of][:1]
        self._doubts = [e for e in self._verdicts() if _kind(e) == "unsure" and self._other(e) >= 0]

    def crops(self) -> list[int]:
        best = (row for stay in self._stays for row in stay.best)
        return [*self._portraits, *best, *map(self._other, self._doubts)]

    def frames(self) -> list[int]:
        return [stay.best[0] for stay in self._stays if self._catalogue.item(stay.best[0]).box]

    def overview(self, facts: Mapping[str, str], exhibits: Exhibits) -> Iterator[Block]:
        """All that a first page needs."""
        portraits = list(filter(None, (self._portrait(row, exhibits) for row in self._portraits)))
        own = {"Individual": self.name, "Result": self.result()}
        if self._entries:
            unsure = counted(len(self._doubts), "candidate")
            times = "took part" if self._ranked_by_time() else "took no part"
            own["Search"] = (
                f"At least {self._images_seen():,} of {len(self._catalogue):,} images seen; "
                f"{unsure} left as unsure. Times {times} in the ranking."
            )
        yield Facts(own | dict(facts), next(iter(portraits), None))
        if note := self._findings.note(self._rows[0]):
            yield Paragraph(f"Note: {note}")
        yield from timeline(self._route)
        columns = {"Visit": 10, "Camera": 34, "From": 34, "To": 20, "Length": 19, "Basis": 57}
        yield Table(columns, list(self._visit_rows()))
        if portraits[1:]:
            yield Figures(portraits[1:], UNSURE_HEIGHT)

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
        yield from self._unsure(exhibits)
        yield Heading(f"What was searched for {self.name}", 3)
        yield Facts({name: fact for name, fact in self._search().items() if fact})
        if cameras := list(self._camera_rows()):
            columns = {
                "Camera": 34,
                "Period of its material": 72,
                "Images": 18,
                "Judged or passed": 28,
            }
            yield Table(columns | {"Visits": 22}, cameras)

    # The first page

    def result(self) -> str:
        visits, timed = self._route.visits, [period for *_, period in self._route.timed()]
        result = counted(len(visits), "visit") if visits else "No sighting"
        if cameras := {visit.camera for visit in visits} - {None}:
            result += f" on {len(cameras):,} of {counted(len(self._route.coverage), 'camera')}"
        if timed:
            result += f", {_period(timed[0][0], max(end for _, end in timed))}"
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
            yield [str(stay.number), _camera(camera), *times, _length(seconds), basis]

    def _basis(self, rows: Sequence[int]) -> str:
        accepted = [e for row in rows for e in self._matches(row) if _judge(e).item == row]
        if not accepted:
            if any(map(self._matches, rows)):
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
        merits = {row: (bool(self._matches(row)), t) for row, t in zip(rows, typical, strict=True)}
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
            yield exhibits.crop(row, caption(row) + "\nJudged" * bool(self._matches(row)))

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
        matches = {entry.id: entry for row in rows for entry in self._matches(row)}.values()
        accepted = [entry for entry in matches if _judge(entry).item in rows]
        for entry in accepted:
            judge = _judge(entry)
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
        elif unjudged := sum(not self._matches(row) for row in rows):
            who = (
                "Its encounter" if self._ledger.identities.in_encounter[rows[0]] else "The tracker"
            )
            yield f"{who} joined {counted(unjudged, 'further image')} to it."

    def _named(self, row: int, visit: int | None = None) -> str:
        if row not in self._visit_of:
            return "the reference picture" if row in self._references else "an image marked as junk"
        number = self._visit_of[row]
        return "another image of this visit" if number == visit else f"visit {number}"

    # The search

    def _unsure(self, exhibits: Exhibits) -> Iterator[Block]:
        yield Heading("Unsure candidates", 3)
        if not self._doubts:
            yield Paragraph("No candidate was marked as unsure.", MUTED)
            return
        numbered = {f"U{n}": entry for n, entry in enumerate(self._doubts, start=1)}
        crops = (exhibits.crop(self._other(entry), name) for name, entry in numbered.items())
        yield Figures(list(filter(None, crops)), UNSURE_HEIGHT)
        rows = []
        for name, entry in numbered.items():
            item = self._findings.redaction.item(row := self._other(entry))
            told = _camera(item.camera), moment(item) or item.key, exhibits.cite(row)
            rows.append([name, *told, f"Unsure, {signed(entry)}"])
        yield Table({"": 10, "Camera": 34, "Time": 38, "File": 14, "Verdict": 78}, rows)
        yield Paragraph("These were neither confirmed nor ruled out, and are no visits.", WARNING)

    def _search(self) -> dict[str, str]:
        if not self._entries:
            return {"Images seen": "No search for this individual was made in this session."}
        kinds = Counter(map(_kind, self._verdicts()))
        in_group = sum(entry.id in self._review.in_groups for entry in self._verdicts())
        taken_back = sum(_kind(e) is not None for e in self._entries) - kinds.total()
        taken_back += sum(self._is_own(j.row) or self._is_own(j.item) for j in self._review.undone)
        filters = Counter(entry.filters or "none recorded" for entry in self._entries)
        disputes = self._ledger.disputes.values()
        disputed = sum(self._is_own(d.action.row) for d in disputes)
        return {
            "Images seen": f"At least {self._images_seen():,}, the best ranked of "
            f"{len(self._catalogue):,} in the session. One image stands for a whole track. "
            "The others may never have been looked at.",
            "Verdicts": "; ".join(f"{kind}: {n:,}".replace("-", " ") for kind, n in kinds.items()),
            "Taken back": counted(taken_back, "verdict") * bool(taken_back),
            "In a group": f"{counted(in_group, 'match was', 'matches were')} accepted as part of "
            "a group, with one key for several images."
            if in_group
            else "No match was accepted as part of a group.",
            "Filters": "\n".join(
                f"For {counted(n, 'decision')}: {text}" for text, n in filters.items()
            ),
            "Times": "Times took part in the ranking: candidates from a fitting time and camera "
            "came earlier. So a plausible route is no independent support for these matches."
            if self._ranked_by_time()
            else "Times took no part in the ranking.",
            "Disputed": f"{counted(disputed, 'decision')} by a colleague, not settled"
            * bool(disputed),
        }

    def _images_seen(self) -> int:
        actions = [entry.action for entry in self._entries]
        depths = [a.looked_at for a in actions if isinstance(a, Finish)]
        depths += [a.position or 0 for a in actions if isinstance(a, Judge)]
        return max([len(self._seen()), *depths])

    def _camera_rows(self) -> Iterator[list[str]]:
        codes, names = self._catalogue.cameras
        images, seen = (
            dict(zip(names, np.bincount(some + 1, minlength=len(names) + 1)[1:], strict=True))
            for some in (codes, codes[self._seen()])
        )
        visits = Counter(visit.camera for visit in self._route.visits)
        for camera, periods in self._route.coverage.items():
            recorded = [_period(*period) for period in periods[:MOST_PERIODS]]
            if more := periods[MOST_PERIODS:]:
                recorded.append(f"and {len(more):,} more, to {clock(more[-1][1])}")
            counts = (f"{count.get(camera or '', 0):,}" for count in (images, seen))
            told = "\n".join(recorded) or "Times not known"
            yield [_camera(camera), told, *counts, f"{visits[camera] or 'None'}"]

    def _seen(self) -> list[int]:
        actions = [entry.action for entry in self._entries]
        passed = (row for a in actions if isinstance(a, PassOver) for row in a.items)
        return list({*passed, *(a.item for a in actions if isinstance(a, Judge))})

    def _ranked_by_time(self) -> bool:
        return any(entry.by_time for entry in self._entries)

    def _is_own(self, row: int) -> bool:
        return self._ledger.identities.same(row, self._rows[0])

    def _verdicts(self) -> list[Entry]:
        return [entry for entry in self._entries if entry.id in self._ledger.rulings]

    def _matches(self, row: int) -> Sequence[Entry]:
        return self._findings.matches(row)

    def _other(self, entry: Entry) -> int:
        """The side of a verdict that is outside the identity, or -1."""
        sides = _judge(entry).item, _judge(entry).row
        return next((r for r in sides if not self._is_own(r)), -1)


def _judge(entry: Entry) -> Judge:
    assert isinstance(entry.action, Judge)
    return entry.action


def _kind(entry: Entry) -> str | None:
    return entry.action.kind if isinstance(entry.action, Judge) else None


def _cited(number: str) -> str:
    return f"({number})" * bool(number)


def _camera(camera: str | None) -> str:
    return camera_name(camera) if camera else "Camera not known"


def _period(start: datetime, end: datetime) -> str:
    return clock(start) if clock(start) == clock(end) else f"{clock(start)} to {clock(end, start)}"


def _where_and_when(visit: Visit) -> str:
    when = _period(visit.start, visit.end) if visit.start and visit.end else "time not known"
    return f"{_camera(visit.camera)}, {when}"


def _length(seconds: float | None) -> str:
    if not seconds:
        return "" if seconds is None else "An instant"
    return f"{seconds:.1f} s" if seconds < 60 else str(timedelta(seconds=round(seconds)))
