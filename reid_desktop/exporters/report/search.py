"""What a report discloses of the search for one identity."""

from collections import Counter
from collections.abc import Callable, Container, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from reid_desktop.domain.actions import Entry, Finish, Judge, PassOver
from reid_desktop.domain.arrays import Floats, Ints
from reid_desktop.domain.route import Route
from reid_desktop.domain.wording import counted
from reid_desktop.exporters.findings import Findings
from reid_desktop.exporters.printing.document import (
    MUTED,
    WARNING,
    Block,
    Facts,
    Figures,
    Heading,
    Paragraph,
    Table,
)
from reid_desktop.exporters.report.exhibits import Exhibits
from reid_desktop.exporters.report.wording import (
    camera_text,
    clock,
    judge_of,
    moment,
    period_text,
    signed,
)

MOST_PERIODS = 4
UNSURE_HEIGHT = 36
"""Millimetres."""


class Review(NamedTuple):
    """What only the session's log and its scorer can tell."""

    undone: Sequence[Judge]
    in_groups: Container[int]
    """The ids of the matches that were given together with others."""
    typicality: Callable[[Ints], Floats]
    """How like all these rows together each of them is."""


class Search:
    def __init__(self, findings: Findings, row: int, route: Route, review: Review) -> None:
        """`row` is any of the identity's."""
        self._findings, self._row, self._route, self._review = findings, row, route, review
        self._catalogue, self._ledger = findings.catalogue, findings.ledger
        self.entries = findings.decisions_about(row)
        self._doubts = [e for e in self._verdicts() if _kind(e) == "unsure" and self._other(e) >= 0]

    def unsure_rows(self) -> list[int]:
        return list(map(self._other, self._doubts))

    def summary(self) -> str:
        times = "took part" if self._ranked_by_time() else "took no part"
        return (
            f"At least {self._images_seen():,} of {len(self._catalogue):,} images seen; "
            f"{counted(len(self._doubts), 'candidate')} left as unsure. "
            f"Times {times} in the ranking."
        )

    def blocks(self, name: str, exhibits: Exhibits) -> Iterator[Block]:
        yield from self._unsure(exhibits)
        yield Heading(f"What was searched for {name}", 3)
        yield Facts({what: fact for what, fact in self._facts().items() if fact})
        if cameras := list(self._camera_rows()):
            columns = {
                "Camera": 34,
                "Period of its material": 72,
                "Images": 18,
                "Judged or passed": 28,
            }
            yield Table(columns | {"Visits": 22}, cameras)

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
            told = camera_text(item.camera), moment(item) or item.key, exhibits.cite(row)
            rows.append([name, *told, f"Unsure, {signed(entry)}"])
        yield Table({"": 10, "Camera": 34, "Time": 38, "File": 14, "Verdict": 78}, rows)
        yield Paragraph("These were neither confirmed nor ruled out, and are no visits.", WARNING)

    def _facts(self) -> dict[str, str]:
        if not self.entries:
            return {"Images seen": "No search for this individual was made in this session."}
        kinds = Counter(map(_kind, self._verdicts()))
        in_group = sum(entry.id in self._review.in_groups for entry in self._verdicts())
        taken_back = sum(_kind(e) is not None for e in self.entries) - kinds.total()
        taken_back += sum(self._is_own(j.row) or self._is_own(j.item) for j in self._review.undone)
        filters = Counter(entry.filters or "none recorded" for entry in self.entries)
        disputes = self._ledger.disputes.values()
        disputed = sum(self._is_own(d.action.row) for d in disputes)
        return {
            "Images seen": f"At least {self._images_seen():,}, the best ranked of "
            f"{len(self._catalogue):,} in the session. One image stands for a whole track. "
            "The others may never have been looked at.",
            "Verdicts": "; ".join(f"{kind}: {n:,}".replace("-", " ") for kind, n in kinds.items()),
            "Taken back": counted(taken_back, "verdict") * bool(taken_back),
            "In a group": f"{counted(in_group, 'match was', 'matches were')} accepted as part of "
            "a group, with one key for several images. In the Groups tab the program ticks the "
            "likely ones beforehand."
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
        actions = [entry.action for entry in self.entries]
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
            recorded = [period_text(*period) for period in periods[:MOST_PERIODS]]
            if more := periods[MOST_PERIODS:]:
                recorded.append(f"and {len(more):,} more, to {clock(more[-1][1])}")
            counts = (f"{count.get(camera or '', 0):,}" for count in (images, seen))
            told = "\n".join(recorded) or "Times not known"
            yield [camera_text(camera), told, *counts, f"{visits[camera] or 'None'}"]

    def _seen(self) -> list[int]:
        actions = [entry.action for entry in self.entries]
        passed = (row for a in actions if isinstance(a, PassOver) for row in a.items)
        return list({*passed, *(a.item for a in actions if isinstance(a, Judge))})

    def _ranked_by_time(self) -> bool:
        return any(entry.by_time for entry in self.entries)

    def _is_own(self, row: int) -> bool:
        return self._ledger.identities.same(row, self._row)

    def _verdicts(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.id in self._ledger.rulings]

    def _other(self, entry: Entry) -> int:
        """The side of a verdict that is outside the identity, or -1."""
        sides = judge_of(entry).item, judge_of(entry).row
        return next((r for r in sides if not self._is_own(r)), -1)


def _kind(entry: Entry) -> str | None:
    return entry.action.kind if isinstance(entry.action, Judge) else None
