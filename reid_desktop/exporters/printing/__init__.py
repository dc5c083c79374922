"""Documents to print: one content, as PDF and as HTML."""

from base64 import b64encode
from pathlib import Path

from reid_desktop.domain.progress import Progress
from reid_desktop.exporters.printing.document import WIDTH, Document
from reid_desktop.resources import resource


def write_document(
    out: Path, suffix: str, name: str, document: Document, progress: Progress
) -> tuple[str, ...]:
    """A PDF or an HTML page, by the suffix. With any other, a folder that holds both.

    Returns notes on what could not be printed as it was written.
    """
    from reid_desktop.exporters.printing.pdf import write_pdf

    pdf, html = {".pdf": (out, None), ".html": (None, out), ".htm": (None, out)}.get(
        suffix, (out / f"{name}.pdf", out / f"{name}.html")
    )
    if pdf and html:
        out.mkdir()
    if html:
        _write_html(html, document)
    return write_pdf(pdf, document, progress) if pdf else ()


def _write_html(path: Path, document: Document) -> None:
    """One page that needs no other file, and no network."""
    from jinja2 import Environment, StrictUndefined

    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.filters["base64"] = lambda data: b64encode(data).decode()
    environment.filters["kind"] = lambda block: type(block).__name__
    template = environment.from_string(resource("report.html").read_text(encoding="utf-8"))
    page = template.stream(document=document, width=WIDTH)
    page.dump(str(path), "utf-8", errors="backslashreplace")
