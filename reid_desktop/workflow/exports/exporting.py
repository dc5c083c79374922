"""The rules for every export: all of it or nothing, and never over anything unasked."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reid_desktop.domain.errors import ReidError, file_errors
from reid_desktop.domain.progress import Progress, silent
from reid_desktop.features.files import IMAGE_SUFFIXES, VIDEO_SUFFIXES
from reid_desktop.storage.atomic import replacing, require_vacant
from reid_desktop.workflow.exports.export_formats import FORMATS, Request
from reid_desktop.workflow.state.snapshot import Snapshot


@dataclass(frozen=True)
class ExportReport:
    path: Path
    format: str
    summary: str
    notes: tuple[str, ...]
    """What the user should know before passing the export on."""

    def __str__(self) -> str:
        return "\n".join([f"Wrote {self.summary} to {self.path}", *self.notes])


def export(
    snapshot: Snapshot,
    path: Path,
    format: str | None = None,
    *,
    overwrite: bool = False,
    progress: Progress = silent,
    **options: Any,
) -> ExportReport:
    """Without a format, the path's ending tells it. `overwrite` replaces a file, never a folder."""
    suffix = path.suffix.lower()
    format = format or next((name for name in FORMATS if suffix in FORMATS[name].suffixes), None)
    if format not in FORMATS:
        cause = f"There is no format called {format!r}" if format else f"{path} needs a format"
        raise ReidError(f"{cause}; choose one of {', '.join(FORMATS)}.")
    if unheeded := options.keys() - set(FORMATS[format].options):
        raise ReidError(f"The format {format} has no option {min(unheeded)}.")
    with file_errors("write", path):
        target, session = path.resolve(), snapshot.path.resolve()
    _require_free(target, session, overwrite and bool(FORMATS[format].suffixes))
    with replacing(target) as draft:
        written = FORMATS[format].write(Request(snapshot, draft, suffix, progress, **options))
        progress("Finishing", 1, 1)
        _require_free(target, session, overwrite and draft.is_file())
    return ExportReport(target, format, *written)


def _require_free(path: Path, session: Path, overwrite: bool) -> None:
    if path.is_relative_to(session):
        raise ReidError(f"{path} is part of the session; export to somewhere else.")
    may_be_original = path.suffix.lower() in IMAGE_SUFFIXES + VIDEO_SUFFIXES
    with file_errors("write", path):
        if not (overwrite and path.is_file()) or may_be_original:
            require_vacant(path)
