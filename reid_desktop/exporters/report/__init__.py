"""The report on chosen identities: one content, as PDF and as HTML."""

from collections.abc import Mapping
from pathlib import Path

from reid_desktop.domain.progress import Progress
from reid_desktop.exporters.findings import Findings
from reid_desktop.exporters.report.content import compose
from reid_desktop.exporters.result import Written


def write_report(
    out: Path,
    suffix: str,
    findings: Findings,
    title: str,
    facts: Mapping[str, str],
    progress: Progress,
) -> Written:
    """A PDF or an HTML page, by the suffix. With any other, a folder that holds both."""
    from reid_desktop.exporters.report.html import write_html
    from reid_desktop.exporters.report.pdf import write_pdf

    report = compose(findings, title, facts, progress)
    pdf, html = {".pdf": (out, None), ".html": (None, out), ".htm": (None, out)}.get(
        suffix, (out / "report.pdf", out / "report.html")
    )
    if pdf and html:
        out.mkdir()
    if html:
        write_html(html, report)
    notes = write_pdf(pdf, report, progress) if pdf else ()
    return Written(findings.tally(), report.notes + notes)
