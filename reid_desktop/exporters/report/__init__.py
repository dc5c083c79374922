"""The report on chosen identities: one content, as PDF and as HTML."""

from base64 import b64encode
from collections.abc import Mapping
from pathlib import Path

from reid_desktop.domain.progress import Progress
from reid_desktop.exporters.findings import Findings, Written
from reid_desktop.exporters.report.content import Report, compose
from reid_desktop.resources import resource


def write_report(
    out: Path,
    suffix: str,
    findings: Findings,
    title: str,
    facts: Mapping[str, str],
    progress: Progress,
) -> Written:
    """A PDF or an HTML page, by the suffix. With any other, a folder that holds both."""
    from reid_desktop.exporters.report.pdf import write_pdf

    report = compose(findings, title, facts, progress)
    pdf, html = {".pdf": (out, None), ".html": (None, out), ".htm": (None, out)}.get(
        suffix, (out / "report.pdf", out / "report.html")
    )
    if pdf and html:
        out.mkdir()
    if html:
        _write_html(html, report)
    notes = write_pdf(pdf, report, progress) if pdf else ()
    return Written(findings.tally(), report.notes + notes)


def _write_html(path: Path, report: Report) -> None:
    """One page that needs no other file, and no network."""
    from jinja2 import Environment, StrictUndefined

    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.filters["base64"] = lambda data: b64encode(data).decode()
    template = environment.from_string(resource("report.html").read_text(encoding="utf-8"))
    template.stream(report=report).dump(str(path), "utf-8", errors="backslashreplace")
