"""What a report says of the session as a whole: its tools, its sources and its corrections."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from reid_desktop.domain.actions import Correct, CorrectSource, Judge
from reid_desktop.domain.corrections import in_force
from reid_desktop.domain.items import Source
from reid_desktop.domain.wording import camera_name, counted
from reid_desktop.exporters.findings import Findings
from reid_desktop.exporters.printing.document import Table
from reid_desktop.exporters.report import Case
from reid_desktop.exporters.report.search import Review
from reid_desktop.exporters.report.wording import signed
from reid_desktop.features.files import is_video
from reid_desktop.version import __version__
from reid_desktop.workflow.corrections import SourceSummary, sources
from reid_desktop.workflow.jobs import Snapshot
from reid_desktop.workflow.review.history import decision
from reid_desktop.workflow.review.profiles import typicality
from reid_desktop.workflow.scans import Scan, remembered_scans

_SOURCE_COLUMNS = {"Imported": 110, "Camera and start": 38, "Found": 26}
_FIELDS_OF_A_ROUTE = ("camera", "time")


def case_of(
    snapshot: Snapshot,
    findings: Findings,
    title: str | None,
    reference: str | None,
    examiner: str | None,
) -> Case:
    # A still is cited if it is used, and otherwise may name someone from another inquiry.
    summaries = [summary for summary in sources(snapshot) if summary.source.kind != "picture"]
    return Case(
        title=title or f"Sightings in {snapshot.path.stem}",
        reference=reference or snapshot.path.stem,
        examiner=examiner or snapshot.operator,
        tools=_tools(snapshot),
        recordings=Table(_SOURCE_COLUMNS, list(_source_rows(summaries, snapshot, findings))),
        corrections=list(_corrections(snapshot, findings)),
        guessed_starts=sum(summary.source.start_is_guess for summary in summaries),
        review=_review(snapshot),
    )


def _review(snapshot: Snapshot) -> Review:
    undone, in_groups = [], set()
    for step in snapshot.log.steps():
        judges = {e.id: e.action for e in step.entries if isinstance(e.action, Judge)}
        undone += [judge for id_, judge in judges.items() if id_ not in snapshot.ledger.applied]
        matches = {id_: judge for id_, judge in judges.items() if judge.kind == "match"}
        is_group = len(matches) > 1 and not step.merged  # Format 1 did not mark them.
        in_groups |= {id_ for id_, judge in matches.items() if is_group or judge.in_group}
    return Review(undone, in_groups, partial(typicality, snapshot))


def _tools(snapshot: Snapshot) -> dict[str, str]:
    kind = snapshot.catalogue.kind
    assert kind
    verdicts, disputes = len(snapshot.ledger.rulings), len(snapshot.ledger.disputes)
    unsettled = f", and {counted(disputes, 'disagreement')} not settled" * bool(disputes)
    return {
        "Software": f"ReID Desktop {__version__}",
        "Session": f"{snapshot.path.name}, with {counted(verdicts, 'verdict')}{unsettled}",
        "Features": f"{kind.name}, {counted(kind.width, 'value')}",
        "Models": ", ".join(kind.models),
        "Ranking": "It learns from each verdict, so earlier verdicts shaped what was shown later.",
    }


def _source_rows(
    summaries: Sequence[SourceSummary], snapshot: Snapshot, findings: Findings
) -> Iterator[list[str]]:
    catalogue = snapshot.catalogue
    firsts = map(catalogue.item, np.unique(catalogue.source_codes, return_index=True)[1].tolist())
    # Of the videos behind a tracker's boxes, only the items know the hash.
    hashes = {i.source.name: i.sha256 for i in firsts if i.source and i.path and is_video(i.path)}
    scans = remembered_scans(snapshot.log.settings)
    for summary in summaries:
        source = summary.source
        about = ", ".join(_described(source, scans.get(source.sha256 or "")))
        tracks = counted(summary.tracks, "track") * bool(summary.tracks)
        cells = (
            [findings.redaction.text(about), source.sha256 or hashes.get(source.name)],
            [summary.camera_text, summary.start_text],
            [counted(summary.items, "image") if summary.items else "Nobody", tracks],
        )
        yield ["\n".join(filter(None, lines)) for lines in cells]


def _described(source: Source, scan: Scan | None) -> Iterator[str]:
    yield from (source.name, source.kind)
    if source.duration:
        yield f"{source.duration:,.0f} s"
    if source.detector:
        yield f"detector {source.detector}"
    elif source.kind == "recording":
        yield "boxes from another program"
    if not source.searched:
        yield "NOT SEARCHED"
    elif scan and not scan.finished:
        reached = max((place.timestamp for place in scan.stopped.values()), default=0)
        yield f"DETECTION STOPPED after {reached:,.0f} s"


def _corrections(snapshot: Snapshot, findings: Findings) -> Iterator[str]:
    """All that concern a source, and those of items that are in the report."""
    catalogue, shown = snapshot.catalogue, set(findings.rows.tolist())
    for camera, seconds in snapshot.log.settings.get("clock_offsets", {}).items():
        if seconds:
            yield f"{camera_name(camera)}: {seconds:+,.1f} s added to every time."
    for id_, action in in_force(snapshot.ledger.applied.values()).items():
        entry = snapshot.ledger.applied[id_]
        match action:
            case CorrectSource() if action.value or action.field != "shift":
                what = catalogue.sources[catalogue.source_codes[action.row]].name
                imported = catalogue.item_as_imported(action.row).source
                if (
                    before := getattr(imported, action.field, None)
                    if action.field != "searched"
                    else None
                ):
                    what += f" (imported with {action.field} {before})"
            case Correct() if action.field in _FIELDS_OF_A_ROUTE and not shown.isdisjoint(
                action.items
            ):
                first = findings.redaction.key(catalogue.key(action.row))
                what = first + f" and {len(action.items) - 1:,} more" * (len(action.items) > 1)
            case _:
                continue
        yield f"{what}, {decision(snapshot, entry).detail}; set {signed(entry)}."
