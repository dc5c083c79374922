"""The report on chosen identities: their routes, the ground for each visit, and the search."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.progress import Progress
from reid_desktop.domain.route import VISIT_GAP, Route
from reid_desktop.domain.wording import counted
from reid_desktop.exporters.findings import Findings
from reid_desktop.exporters.printing.document import (
    MUTED,
    WARNING,
    Block,
    Document,
    Facts,
    Heading,
    Paragraph,
    Signature,
    Table,
)
from reid_desktop.exporters.report.chapter import MOST_CROPS, Chapter
from reid_desktop.exporters.report.exhibits import Exhibits
from reid_desktop.exporters.report.search import Review
from reid_desktop.exporters.report.wording import in_utc

MAX_SIGHTINGS = 20_000
CAUTION = (
    "Appearance is not identity. These sightings were matched by how they look, chiefly by clothes "
    "or coat, and not by a biometric. Two individuals can look alike, and one can change."
)
METHOD = (
    "The program ranked candidates by likeness and confirmed none; it gives no probability that "
    "two images show one individual. A tracker, where one was used, joined boxes from frame to "
    "frame, and can pass from one individual to another. A visit joins the sightings on one camera "
    f"that are at most {VISIT_GAP} seconds apart, from the first box of its tracks to the last. "
    f"It is shown by up to {MOST_CROPS} images: those that were judged, then its most typical. "
    "A camera without a visit is no proof of absence: the individual may have been hidden, missed "
    "by the detector, or ranked below what was looked at. Names in decisions are labels that users "
    "set themselves, not signatures."
)
STATEMENT = "I have examined the sightings in this report, and it states what I did and found."


class Case(NamedTuple):
    title: str
    reference: str
    examiner: str
    tools: Mapping[str, str]
    """The software and the models, by what they did."""
    recordings: Table
    """All that was imported, whether or not anyone was found in it."""
    corrections: Sequence[str]
    """Of clocks, cameras and times."""
    guessed_starts: int
    review: Review


def compose_report(
    findings: Findings, routes: Mapping[str, Route], case: Case, progress: Progress
) -> tuple[Document, tuple[str, ...]]:
    """Also returns notes on its pictures."""
    if not len(findings):
        raise ReidError("There is no identity to report on yet.")
    if len(findings) > MAX_SIGHTINGS:
        raise ReidError(
            f"A report holds up to {MAX_SIGHTINGS:,} sightings, and these identities have "
            f"{len(findings):,}; choose fewer."
        )
    chapters = [Chapter(findings, name, route, case.review) for name, route in routes.items()]
    crops = (row for chapter in chapters for row in chapter.crops())
    frames = (row for chapter in chapters for row in chapter.frames())
    exhibits, made = Exhibits(findings, crops, frames, progress), in_utc(datetime.now(UTC))
    zone = findings.catalogue.zone
    facts = {
        "Case": case.reference,
        "Examiner": case.examiner,
        "Made": made,
        "Time zone": str(zone or "Not known; times are as the cameras gave them"),
        "Clocks": _clocks(case),
    }
    blocks = [
        Heading(case.title, 1),
        *_findings(chapters, facts, exhibits),
        *_closing(case, exhibits, findings.redaction.keep_paths),
    ]
    return Document(case.title, f"{case.reference} · {made}", blocks), exhibits.notes


def _clocks(case: Case) -> str:
    corrected = f"{counted(len(case.corrections), 'correction')}, listed at the end."
    guessed = (
        f" The start of {counted(case.guessed_starts, 'recording')} is a GUESS from the file, "
        "which nobody has confirmed."
    )
    return (corrected if case.corrections else "Not corrected.") + guessed * bool(
        case.guessed_starts
    )


def _findings(
    chapters: Sequence[Chapter], facts: Mapping[str, str], exhibits: Exhibits
) -> Iterator[Block]:
    warnings = [Paragraph(text, WARNING) for text in (*exhibits.notes, CAUTION)]
    if len(chapters) == 1:
        yield from (*chapters[0].overview(facts, exhibits), *warnings)
        yield from chapters[0].details(exhibits, new_page=True)
        return
    yield Facts(facts)
    yield from warnings
    yield Table({"Individual": 54, "Result": 120}, [[c.name, c.result()] for c in chapters])
    for chapter in chapters:
        yield Heading(chapter.name, new_page=True)
        yield from chapter.overview({}, exhibits)
        yield from chapter.details(exhibits, new_page=False)


def _closing(case: Case, exhibits: Exhibits, has_paths: bool) -> Iterator[Block]:
    yield Heading("Sources")
    yield case.recordings
    if (files := exhibits.sources()).rows:
        yield Heading("Files that this report cites", 3)
        yield files
        if not has_paths:
            yield Paragraph("The folders that hold these files are left out of their names.", MUTED)
    yield Heading("Corrections of clocks and cameras")
    yield Paragraph("\n".join(case.corrections) or "None. No clock was checked by this program.")
    yield Heading("Method and its limits")
    yield Facts({name: tool for name, tool in case.tools.items() if tool})
    yield from (Paragraph(CAUTION), Paragraph(METHOD, MUTED))
    yield Heading("Signature")
    yield Signature(STATEMENT, [f"Examiner: {case.examiner}", "Place and date", "Checked by"])
