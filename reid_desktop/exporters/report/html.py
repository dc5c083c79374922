"""The report as one page that needs no other file, and no network."""

from base64 import b64encode
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from reid_desktop.exporters.report.content import Report
from reid_desktop.resources import resource


def write_html(path: Path, report: Report) -> None:
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.filters["base64"] = lambda data: b64encode(data).decode()
    template = environment.from_string(resource("report.html").read_text(encoding="utf-8"))
    template.stream(report=report).dump(str(path), "utf-8", errors="backslashreplace")
