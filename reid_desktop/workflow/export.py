"""Exporting: the formats, and the rules for all: whole or nothing, never over anything unasked."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any, Literal

import numpy as np

from reid_desktop.domain.arrays import Ints
from reid_desktop.domain.errors import ReidError, file_errors
from reid_desktop.domain.log import FeedbackLog, Setting, Step, Undo
from reid_desktop.domain.progress import Progress, watched
from reid_desktop.domain.route import Route
from reid_desktop.domain.subjects import Subject
from reid_desktop.domain.values import as_names
from reid_desktop.domain.verdicts import Decision
from reid_desktop.domain.wording import counted
from reid_desktop.exporters.captures import write_captures
from reid_desktop.exporters.drafts import ExportDraft
from reid_desktop.exporters.findings import Findings, Written, remarks, tally_visits
from reid_desktop.exporters.folders import write_folders
from reid_desktop.exporters.market import Duplicates, write_market
from reid_desktop.exporters.mot import write_mot
from reid_desktop.exporters.occasions import Choice
from reid_desktop.exporters.photo_catalogue import compose_catalogue
from reid_desktop.exporters.printing import write_document
from reid_desktop.exporters.redaction import Redaction
from reid_desktop.exporters.report import compose_report
from reid_desktop.exporters.session_file import write_session
from reid_desktop.exporters.tables import write_log, write_proposals, write_sightings, write_visits
from reid_desktop.features.files import IMAGE_SUFFIXES, VIDEO_SUFFIXES
from reid_desktop.storage.array_file import write_arrays
from reid_desktop.storage.atomic import require_vacant
from reid_desktop.storage.catalogue import Catalogue
from reid_desktop.workflow.export_labels import relabelled
from reid_desktop.workflow.groups.completeness import duplicate_pairs, possibly_one
from reid_desktop.workflow.jobs import Job, Snapshot
from reid_desktop.workflow.reporting import case_of
from reid_desktop.workflow.review.curation import row_of
from reid_desktop.workflow.review.history import decision
from reid_desktop.workflow.review.proposals import propose
from reid_desktop.workflow.route import after_cuts, route_on_cameras
from reid_desktop.workflow.summary import probe_rows
from reid_desktop.workflow.workspace import Workspace

_KEEPING = ("keep_metadata", "keep_paths")

Selection = Literal["everything", "identities", "individuals", "individuals, if any"]
"""An individual is an identity that someone matched or named, which a bare track is not."""


@dataclass(frozen=True)
class Request:
    snapshot: Snapshot
    redaction: Redaction
    draft: Path
    """Where to write. It takes the place of the user's path once it is whole."""
    suffix: str
    """Of the user's path."""
    progress: Progress
    identities: Sequence[str] | None = None
    unidentified: bool = False
    title: str | None = None
    case: str | None = None
    examiner: str | None = None
    occasions: Choice | None = None
    test_share: float = 0.5
    notes: list[str] = field(default_factory=list, init=False)
    """On the items that `findings` left out, and the zone of their times."""

    def findings(self, default: Selection = "identities") -> Findings:
        """Of the identities that the user chose, or else of the default."""
        catalogue, names = self.snapshot.catalogue, self.snapshot.ledger.names
        chosen, outside = names.all(), "no identity"
        if self.identities is not None:
            chosen, outside = self._chosen(self.identities, chosen), "none of the chosen identities"
        elif default == "everything" and len(rest := np.flatnonzero(~names.named())):
            chosen |= {"": rest}
        elif default in ("individuals", "individuals, if any"):
            is_individual = names.individuals()
            if default == "individuals" or is_individual.any():
                chosen = {name: rows for name, rows in chosen.items() if is_individual[rows[0]]}
                outside = "no matched or named identity"
        findings = Findings(catalogue, self.snapshot.ledger, chosen, self.redaction)
        left_out = {f"Items left out for being in {outside}": len(catalogue) - len(findings)}
        self.notes.extend(remarks(left_out))
        if catalogue.zone:
            self.notes.append(f"Times are in {catalogue.zone}.")
        return findings

    def routes(self, findings: Findings) -> dict[str, Route]:
        named = findings.identities
        return {
            name: route_on_cameras(self.snapshot, named[name][0])
            for name in watched(named, "Joining visits", len(named), self.progress)
        }

    def _chosen(self, wanted: Sequence[str], named: dict[str, Ints]) -> dict[str, Ints]:
        """By name or by key. An item that is in no identity goes by its key."""
        if not (wanted := as_names(wanted)):
            raise ReidError("No identity is chosen for the export.")
        names = {int(rows[0]): name for name, rows in named.items()}
        chosen = {}
        for text in wanted:
            rows = named.get(text, named.get(self.redaction.label(text)))
            if rows is None:
                rows = self.snapshot.ledger.identities.members(row_of(self.snapshot, text))
            chosen[names.get(int(rows[0])) or self.redaction.key(text)] = rows
        return chosen


@dataclass(frozen=True)
class Format:
    title: str
    purpose: str
    suffixes: tuple[str, ...]
    """The usual endings of its file. A folder has none."""
    write: Callable[[Request], Written]
    own_options: tuple[str, ...] = ()
    variants: Mapping[str, str] = field(default_factory=dict)
    """By title, the endings that choose among its kinds of file. Without one it is a folder."""

    @property
    def options(self) -> tuple[str, ...]:
        """The fields of `Request` that it heeds, and the choices of `Redaction`."""
        return (*self.own_options, *_KEEPING)


def _report(request: Request) -> Written:
    findings = request.findings("individuals, if any")
    routes = request.routes(findings)
    case = case_of(request.snapshot, findings, request.title, request.case, request.examiner)
    document, notes = compose_report(findings, routes, case, request.progress)
    notes += write_document(request.draft, request.suffix, "report", document, request.progress)
    return Written(tally_visits(routes), notes)


def _visits(request: Request) -> Written:
    findings = request.findings("individuals, if any")
    return write_visits(request.draft, findings, request.routes(findings))


def _clips(request: Request) -> Written:
    from reid_desktop.exporters.clips import write_clips

    findings = request.findings("individuals, if any")
    items = {item.key: item for item in after_cuts(request.snapshot, findings.rows).values()}
    return write_clips(request.draft, findings, request.routes(findings), items, request.progress)


def _captures(request: Request) -> Written:
    snapshot, probes = request.snapshot, probe_rows(request.snapshot)
    is_open = ~(snapshot.ledger.has_ended() | snapshot.ledger.names.individuals())[probes]
    return write_captures(
        request.draft,
        request.suffix,
        snapshot.path.stem,
        request.findings("individuals"),
        request.occasions,
        int(is_open.sum()),
        request.progress,
    )


def _catalogue(request: Request) -> Written:
    findings = request.findings("individuals")
    title = request.title or f"Catalogue of {request.snapshot.path.stem}"
    document, notes = compose_catalogue(findings, title, request.progress)
    notes += write_document(request.draft, request.suffix, "catalogue", document, request.progress)
    return Written(f"a catalogue of {counted(len(findings.identities), 'individual')}", notes)


def _csv(request: Request) -> Written:
    findings = request.findings("everything" if request.unidentified else "identities")
    return write_sightings(request.draft, findings, request.progress)


def _folders(request: Request) -> Written:
    return write_folders(request.draft, request.findings(), request.progress)


def _market(request: Request) -> Written:
    findings, snapshot, progress = request.findings(), request.snapshot, request.progress
    duplicates = Duplicates(duplicate_pairs(snapshot, progress), possibly_one(snapshot))
    return write_market(request.draft, findings, request.test_share, duplicates, progress)


def _mot(request: Request) -> Written:
    return write_mot(request.draft, request.findings("everything"), request.progress)


def _log(request: Request) -> Written:
    write_log(request.draft, _numbered_decisions(request), request.redaction)
    return Written(counted(sum(1 for _ in request.snapshot.log.steps()), "step"))


def _numbered_decisions(request: Request) -> Iterator[tuple[int, Decision]]:
    """Oldest first. An undo or a redo has the number of the step that it concerns."""
    snapshot, log = request.snapshot, FeedbackLog()
    events = list(request.redaction.events(snapshot.record.events))
    numbers: dict[int, int] = {}
    for event in watched(events, "Writing the log", len(events), request.progress):
        log.append(event)
        if isinstance(event, Step):
            number = numbers[id(event)] = len(numbers) + 1
            yield from ((number, decision(snapshot, entry)) for entry in event.entries)
        elif not isinstance(event, Setting):
            what, step = ("undo", log.undone) if isinstance(event, Undo) else ("redo", log.done)
            told = Decision(0, event.operator, event.time, what, "", (), "", in_force=False)
            yield numbers[id(step[-1])], told


def _session(request: Request) -> Written:
    snapshot = request.snapshot
    return write_session(
        request.draft,
        snapshot.record,
        snapshot.catalogue,
        snapshot.ledger,
        snapshot.learned.to_export(),
        request.redaction,
        request.progress,
    )


def _model(request: Request) -> Written:
    snapshot = request.snapshot
    ensemble = snapshot.learned.ensemble
    write_arrays(request.draft, snapshot.model())
    note = "Left out: all images, names and verdicts, and every row that stands for one item."
    return Written("the metric and the ensemble" if ensemble else "the metric", (note,))


def _proposals(request: Request) -> Written:
    snapshot = request.snapshot
    proposed = propose(snapshot, request.progress)
    write_proposals(
        request.draft, chain(*proposed), snapshot.catalogue, snapshot.ledger, request.redaction
    )
    notes = (
        () if snapshot.learned.ensemble else ("No ensemble is trained, so the metric ranked them.",)
    )
    return Written(f"proposals for {counted(len(proposed), 'open probe')}", notes)


_PRINTED = {"PDF, to print": ".pdf", "HTML page": ".html", "Both, in a folder": ""}

FORMATS = {
    "report": Format(
        "Report",
        "The route with its pictures, what was searched and the sources, ready to sign.",
        (".pdf", ".html", ".htm"),
        _report,
        ("identities", "title", "case", "examiner"),
        _PRINTED,
    ),
    "csv": Format(
        "Sightings table",
        "A row for each sighting, for a spreadsheet.",
        (".csv",),
        _csv,
        ("identities", "unidentified"),
    ),
    "folders": Format(
        "Folders", "A folder of full-size images for each identity.", (), _folders, ("identities",)
    ),
    "visits": Format(
        "Visits table",
        "A row for each unbroken stay on one camera, with its first and last time.",
        (".csv",),
        _visits,
        ("identities",),
    ),
    "clips": Format(
        "Clips", "A video of each visit, with the box drawn in.", (), _clips, ("identities",)
    ),
    "captures": Format(
        "Capture histories",
        "Which animal was encountered on which occasion, for mark-recapture analysis.",
        (".csv", ".inp", ".txt"),
        _captures,
        ("identities", "occasions"),
        {"All three, in a folder": "", "Table": ".csv", "For MARK": ".inp", "For secr": ".txt"},
    ),
    "catalogue": Format(
        "Printable catalogue",
        "Each named individual's latest photo of each side, and when it was seen.",
        (".pdf", ".html", ".htm"),
        _catalogue,
        ("identities", "title"),
        _PRINTED,
    ),
    "market": Format(
        "Market-1501 data set",
        "Training, query and gallery images, with no identity on both sides.",
        (),
        _market,
        ("identities", "test_share"),
    ),
    "mot": Format(
        "MOTChallenge tracks",
        "The tracker's boxes, with ids that hold across cameras.",
        (),
        _mot,
        ("identities",),
    ),
    "log": Format("Feedback log", "Who decided what and when, undo included.", (".csv",), _log),
    "session": Format(
        "Whole session",
        "One HDF5 file with everything, for a colleague or an archive.",
        (".h5", ".hdf5"),
        _session,
    ),
    "proposals": Format(
        "Proposals",
        "Automatic mode's best candidates for every open probe. None is confirmed.",
        (".csv",),
        _proposals,
    ),
    "model": Format(
        "Learned model",
        "The metric and the ensemble, to start a new session on the same kind of features.",
        (".h5", ".hdf5"),
        _model,
    ),
}


def usual_format(catalogue: Catalogue, subject: Subject) -> str:
    """What someone with such a session most likely wants to leave with."""
    if subject == "animals":
        return "captures"
    is_pool = (catalogue.in_gallery & catalogue.is_probe).all() and not catalogue.tracks.names
    return "market" if is_pool else "report"


def unfit_formats(catalogue: Catalogue) -> tuple[str, ...]:
    """Those that need footage, if the session has neither tracks nor frames."""
    has_frames = any(shard.item(0).frame is not None for shard in catalogue.shards if shard.size)
    return () if has_frames or catalogue.tracks.names else ("clips", "mot")


@dataclass(frozen=True)
class ExportReport:
    path: Path
    format: str
    summary: str
    notes: tuple[str, ...]
    """What the user should know before passing the export on."""

    def __str__(self) -> str:
        return "\n".join([f"Wrote {self.summary} to {self.path}", *self.notes])


class ExportJob(Job[ExportReport]):
    """Without a format, the path's ending tells it. `overwrite` replaces a file, never a folder."""

    changes_session = False

    def __init__(
        self,
        workspace: Workspace,
        path: Path,
        format: str | None = None,
        *,
        overwrite: bool = False,
        **options: Any,
    ) -> None:
        suffix = path.suffix.lower()
        format = format or next((n for n in FORMATS if suffix in FORMATS[n].suffixes), None)
        if format not in FORMATS:
            cause = f"There is no format called {format!r}" if format else f"{path} needs a format"
            raise ReidError(f"{cause}; choose one of {', '.join(FORMATS)}.")
        if unheeded := options.keys() - set(FORMATS[format].options):
            raise ReidError(f"The format {format} has no option {min(unheeded)}.")
        workspace.require_items()
        super().__init__(workspace)
        with file_errors("write", path):
            self._target, self._session = path.resolve(), workspace.path.resolve()
        _require_free(self._target, self._session, overwrite and bool(FORMATS[format].suffixes))
        self._format, self._suffix, self._overwrite = format, suffix, overwrite
        self._options, self._draft = options, ExportDraft(self._target, self._session)

    def _work(self, progress: Progress) -> ExportReport:
        options = dict(self._options)
        keeping = {name: options.pop(name, False) for name in _KEEPING}
        redaction = Redaction(self.snapshot.catalogue, **keeping)
        snapshot = relabelled(self.snapshot, redaction.label)
        redaction.catalogue = snapshot.catalogue
        request = Request(snapshot, redaction, self._draft.path, self._suffix, progress, **options)
        with self._draft.writing():
            written = FORMATS[self._format].write(request)
        progress("Finishing", 1, 1)
        notes = (*written.notes, *request.notes, *request.redaction.notes())
        return ExportReport(self._target, self._format, written.summary, notes)

    def _keep(self, result: ExportReport) -> None:
        _require_free(self._target, self._session, self._overwrite and self._draft.path.is_file())
        self._draft.keep()

    def _release(self) -> None:
        self._draft.discard()


def _require_free(path: Path, session: Path, overwrite: bool) -> None:
    if path.is_relative_to(session):
        raise ReidError(f"{path} is part of the session; export to somewhere else.")
    may_be_original = path.suffix.lower() in IMAGE_SUFFIXES + VIDEO_SUFFIXES
    with file_errors("write", path):
        if not (overwrite and path.is_file()) or may_be_original:
            require_vacant(path)
