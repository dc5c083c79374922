"""The report on A4 pages."""

import io
from collections.abc import Iterator, Mapping
from pathlib import Path

from fpdf import FPDF, XPos, YPos

from reid_desktop.domain.progress import Progress, watched
from reid_desktop.exporters.report.content import Chapter, Exhibit, Report
from reid_desktop.exporters.report.fonts import FAMILY, add_fonts
from reid_desktop.version import __version__

INK, MUTED, RULE, WARNING = "#1b1f27", "#5b6472", "#d5d9e0", "#9a5b00"
MARGIN, PICTURE, GAP, LABEL = 18, 34, 2, 19
"""Millimetres."""

_JOINERS = "\n\u200c\u200d"
"""Invisible, yet part of how Persian and Indian names are spelled."""

_PAGE_COUNT = "\u2400\u2400\u2400"
"""fpdf2 puts the number of pages for this mark. Its own, {nb}, could be part of a name."""


def write_pdf(path: Path, report: Report, progress: Progress) -> tuple[str, ...]:
    """Returns notes on what could not be printed as it was written."""
    pages = _Pages(report)
    for chapter in watched(report.chapters, "Setting the pages", len(report.chapters), progress):
        pages.add_chapter(chapter)
    path.write_bytes(pages.output())
    return pages.notes


class _Pages(FPDF):
    def __init__(self, report: Report) -> None:
        super().__init__(format="A4")
        letters = set().union(*_texts(report)) - set(_JOINERS)
        visible = {
            letter for letter in letters if letter.isprintable() and letter not in _PAGE_COUNT
        }
        unprintable = add_fonts(self, visible) | (letters - visible)
        self._spelled_out = {ord(letter): f"[U+{ord(letter):04X}]" for letter in unprintable}
        note = "Characters that no font on this computer shows are printed by number, as [U+…]."
        self.notes = (note,) if unprintable else ()
        self.alias_nb_pages(_PAGE_COUNT)
        self.set_title(report.title.translate(self._spelled_out))
        self.set_creator(f"ReID Desktop {__version__}")
        self.set_margin(MARGIN)
        self.set_draw_color(RULE)
        self.c_margin = 0
        self.add_page()
        self._add_opening(report)

    def footer(self) -> None:
        self.set_xy(MARGIN, -12)
        self.set_font(FAMILY, size=7)
        self.set_text_color(MUTED)
        self.cell(text=f"Page {self.page} of {_PAGE_COUNT}")

    def add_chapter(self, chapter: Chapter) -> None:
        self.ln(4 * GAP)
        self._keep_together(PICTURE + 24)
        self.start_section(chapter.name.translate(self._spelled_out))
        self._write(chapter.name, 14, bold=True)
        self._write(chapter.summary, 9, MUTED)
        if chapter.note:
            self._write(chapter.note, 9)
        for number, exhibit in enumerate(chapter.exhibits, start=1):
            self._add_exhibit(f"{number}. {exhibit.heading}", exhibit, chapter.name)

    def _add_opening(self, report: Report) -> None:
        self._write(report.title, 20, bold=True)
        self.ln(GAP)
        self._add_facts(report.facts, MARGIN)
        self.ln(GAP)
        self._write(report.method, 8, MUTED)
        for note in report.notes + self.notes:
            self._write(note, 8, WARNING)

    def _add_exhibit(self, heading: str, exhibit: Exhibit, name: str) -> None:
        self.ln(GAP)
        if self._keep_together(PICTURE + 2 * GAP):
            self._write(f"{name}, continued", 9, MUTED)
        self.line(MARGIN, self.y, self.w - MARGIN, self.y)
        self.ln(GAP)
        page, top, left = self.page, self.y, MARGIN
        if exhibit.jpeg:
            self.image(
                io.BytesIO(exhibit.jpeg), left, top, PICTURE, PICTURE, keep_aspect_ratio=True
            )
            left += PICTURE + 2 * GAP
        self.set_x(left)
        self._write(heading, 9.5, bold=True)
        self._add_facts(exhibit.facts, left)
        if exhibit.jpeg and self.page == page:
            self.set_y(max(self.y, top + PICTURE))

    def _add_facts(self, facts: Mapping[str, str], left: float) -> None:
        for name, value in facts.items():
            self.set_x(left)
            self._style(name, 8, MUTED)
            self.cell(LABEL, _line_height(8), name)
            self._write(value, 8)

    def _keep_together(self, height: float) -> bool:
        """Start a new page unless this much fits, and say whether it did."""
        if is_full := self.will_page_break(height):
            self.add_page()
        return is_full

    def _write(self, text: str, size: float, colour: str = INK, bold: bool = False) -> None:
        text = text.translate(self._spelled_out)
        self._style(text, size, colour, bold)
        # Breaking a text into lines takes many times longer than finding that it fits in one.
        is_simple = _is_latin(text) and "\n" not in text
        fits = is_simple and self.get_string_width(text) < self.w - MARGIN - self.x
        put = self.cell if fits else self.multi_cell
        put(0, _line_height(size), text, align="L", new_x=XPos.LMARGIN, new_y=YPos.NEXT)

    def _style(self, text: str, size: float, colour: str, bold: bool = False) -> None:
        self.set_font(FAMILY, "B" * bold, size)
        self.set_text_color(colour)
        # Shaping joins Arabic letters and orders Indian ones. It is slow, and Latin needs none.
        self.set_text_shaping(not _is_latin(text))


def _is_latin(text: str) -> bool:
    return max(text, default="") < "\u0180"


def _line_height(points: float) -> float:
    return points * 0.52


def _texts(report: Report) -> Iterator[str]:
    yield from (report.title, *report.facts.values())
    for chapter in report.chapters:
        yield from (chapter.name, chapter.note)
        for exhibit in chapter.exhibits:
            yield from (exhibit.heading, *exhibit.facts.values())
