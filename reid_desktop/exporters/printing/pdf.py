"""A document on A4 pages."""

import io
from collections.abc import Sequence
from itertools import accumulate, pairwise
from pathlib import Path

from fpdf import FPDF, XPos, YPos
from fpdf.enums import MethodReturnValue

from reid_desktop.domain.progress import Progress, watched
from reid_desktop.exporters.printing.document import (
    INK,
    MUTED,
    RULE,
    WARNING,
    WIDTH,
    Bar,
    Block,
    Document,
    Drawing,
    Facts,
    Figure,
    Figures,
    Heading,
    Line,
    Paragraph,
    Signature,
    Table,
    texts,
)
from reid_desktop.exporters.printing.fonts import FAMILY, add_fonts
from reid_desktop.version import __version__

MARGIN, GAP, FACT_NAME, PORTRAIT, NARROWEST_FIGURE = 18, 2, 30, 46, 17
"""Millimetres."""
BODY, SMALL, TINY = 8.5, 7.5, 6.5
HEADINGS = {1: 19, 2: 12.5, 3: 9.5}
"""Points."""

_JOINERS = "\n\u200c\u200d"
"""Invisible, yet part of how Persian and Indian names are spelled."""
_PAGE_COUNT = "\u2400\u2400\u2400"
"""fpdf2 puts the number of pages for this mark. Its own, {nb}, could be part of a name."""
_SPELLED_OUT = "Characters that no font on this computer shows are printed by number, as [U+…]."


def write_pdf(path: Path, document: Document, progress: Progress) -> tuple[str, ...]:
    pages, blocks = _Pages(document), document.blocks
    pairs = pairwise([*blocks, Paragraph("")])
    for block, following in watched(pairs, "Setting the pages", len(blocks), progress):
        pages.add(block, following)
    for note in pages.notes:
        pages.add(Paragraph(note, WARNING), Paragraph(""))
    path.write_bytes(pages.output())
    return pages.notes


class _Pages(FPDF):
    def __init__(self, document: Document) -> None:
        super().__init__(format="A4")
        letters = set().union(*texts(document)) - set(_JOINERS)
        visible = {
            letter for letter in letters if letter.isprintable() and letter not in _PAGE_COUNT
        }
        unprintable = add_fonts(self, visible) | (letters - visible)
        self._spelled_out = {ord(letter): f"[U+{ord(letter):04X}]" for letter in unprintable}
        self._footer = document.footer
        self.notes = (_SPELLED_OUT,) if unprintable else ()
        self.alias_nb_pages(_PAGE_COUNT)
        self.set_title(document.title.translate(self._spelled_out))
        self.set_creator(f"ReID Desktop {__version__}")
        self.set_margin(MARGIN)
        self.c_margin = 0
        self.add_page()

    def footer(self) -> None:
        self.set_xy(MARGIN, -12)
        self.cell(WIDTH - 30, text=self._styled(self._footer, TINY, MUTED)[:130])
        self._styled("", TINY, MUTED)
        self.cell(text=f"Page {self.page} of {_PAGE_COUNT}")

    def add(self, block: Block, following: Block) -> None:
        match block:
            case Heading():
                self._heading(block, following)
            case Paragraph():
                self._write(block.text, BODY, block.colour)
            case Facts():
                self._facts(block)
            case Table():
                self._table(block)
            case Figures():
                self._figures(block)
            case Drawing():
                self._drawing(block)
            case Signature():
                self._signature(block)
        self.ln(GAP / 2 if isinstance(block, Heading) else GAP)

    def _heading(self, heading: Heading, following: Block) -> None:
        if heading.new_page:
            self.add_page()
        elif heading.level > 1:
            self.ln(2 * GAP)
            is_tall = isinstance(following, Figures | Drawing)
            self._keep_together(24 + (getattr(following, "height", 0) if is_tall else 22))
        if heading.level == 2:
            self.start_section(heading.text.translate(self._spelled_out))
        self._write(heading.text, HEADINGS[heading.level], bold=True)

    def _facts(self, facts: Facts) -> None:
        page, bottom, room = self.page, self.y, float(WIDTH)
        if facts.beside:
            top, width = self.y, max(facts.beside.size(PORTRAIT, 60)[0], 26)
            room -= width + 2 * GAP
            bottom = self._figure(facts.beside, MARGIN + WIDTH - width, width, PORTRAIT)
            self.set_y(top)
        for name, value in facts.named.items():
            self.cell(FACT_NAME, _line_height(BODY), self._styled(name, BODY, MUTED))
            self._write(value, BODY, width=room - FACT_NAME)
        if self.page == page:
            self.set_y(max(self.y, bottom))

    def _table(self, table: Table) -> None:
        widths = list(table.columns.values())
        for number, cells in enumerate(table.rows):
            lines = max(self._lines(t, w - GAP) for t, w in zip(cells, widths, strict=True))
            if self._keep_together((lines + 2) * _line_height(SMALL)) or not number:
                self._row(list(table.columns), widths, MUTED)
            self._row(cells, widths, INK)

    def _row(self, cells: Sequence[str], widths: Sequence[float], colour: str) -> None:
        top = bottom = self.y + 0.5
        for text, width, left in zip(cells, widths, accumulate([MARGIN, *widths]), strict=False):
            self.set_xy(left, top)
            self._write(text, SMALL, colour, width=width - GAP)
            bottom = max(bottom, self.y)
        self.set_y(bottom + 0.5)
        self.set_draw_color(RULE)
        self.line(MARGIN, self.y, MARGIN + WIDTH, self.y)

    def _figures(self, row: Figures) -> None:
        self._keep_together(row.height + 10)
        left, top, bottom = float(MARGIN), self.y, self.y
        for figure in row.figures:
            width = max(figure.size(row.height, WIDTH)[0], NARROWEST_FIGURE)
            if left + width > MARGIN + WIDTH + 0.01:
                self.set_y(bottom + GAP)
                self._keep_together(row.height + 10)
                left, top, bottom = MARGIN, self.y, self.y
            self.set_y(top)
            bottom = max(bottom, self._figure(figure, left, width, row.height))
            left += width + GAP
        self.set_y(bottom)

    def _figure(self, figure: Figure, left: float, room: float, tallest: float) -> float:
        """Returns where its caption ends."""
        width, height = figure.size(tallest, room)
        self.image(io.BytesIO(figure.jpeg), left, self.y, width, height)
        self.set_xy(left, self.y + height + 0.5)
        self._write(figure.caption, TINY, MUTED, width=room)
        return self.y

    def _drawing(self, drawing: Drawing) -> None:
        self._keep_together(drawing.height)
        top = self.y
        for shape in drawing.shapes:
            if isinstance(shape, Bar):
                self.set_fill_color(shape.colour)
                self.rect(MARGIN + shape.x, top + shape.y, shape.width, shape.height, "F")
            elif isinstance(shape, Line):
                self.set_draw_color(shape.colour)
                self.line(MARGIN + shape.x1, top + shape.y1, MARGIN + shape.x2, top + shape.y2)
            else:
                text = self._styled(shape.text, TINY, shape.colour)
                left = MARGIN + shape.x - self.get_string_width(text) / 2 * shape.centred
                self.set_xy(left, top + shape.y - 1.9)
                self.cell(text=text)
        self.set_y(top + drawing.height)

    def _signature(self, signature: Signature) -> None:
        self._keep_together(32)
        self._write(signature.statement, BODY)
        top, width = self.y + 14, WIDTH / len(signature.blanks)
        self.set_draw_color(INK)
        for place, name in enumerate(signature.blanks):
            left = MARGIN + place * width
            self.line(left, top, left + width - 3 * GAP, top)
            self.set_xy(left, top + 0.5)
            self._write(name, SMALL, MUTED, width=width - 3 * GAP)

    def _keep_together(self, height: float) -> bool:
        """Start a new page unless this much fits, and say whether it did."""
        if is_full := self.will_page_break(height) and self.y > 2 * MARGIN:
            self.add_page()
        return is_full

    def _write(
        self, text: str, size: float, colour: str = INK, bold: bool = False, width: float = WIDTH
    ) -> None:
        text = self._styled(text, size, colour, bold)
        put = self.cell if self._fits(text, width) else self.multi_cell
        put(width, _line_height(size), text, align="L", new_x=XPos.LMARGIN, new_y=YPos.NEXT)

    def _lines(self, text: str, width: float) -> int:
        if self._fits(text := self._styled(text, SMALL, INK), width):
            return 1
        lines = self.multi_cell(width, text=text, dry_run=True, output=MethodReturnValue.LINES)
        return len(lines) if isinstance(lines, list) else 1

    def _fits(self, text: str, width: float) -> bool:
        """Breaking a text into lines takes many times longer than finding that it fits in one."""
        return _is_plain(text) and "\n" not in text and self.get_string_width(text) < width

    def _styled(self, text: str, size: float, colour: str, bold: bool = False) -> str:
        """Sets the style for this text, and returns it as it can be printed."""
        text = text.translate(self._spelled_out)
        self.set_font(FAMILY, "B" * bold, size)
        self.set_text_color(colour)
        # Shaping joins Arabic letters and orders Indian ones. It is slow, and Latin needs none.
        self.set_text_shaping(not _is_plain(text))
        return text


def _is_plain(text: str) -> bool:
    return all(letter < "\u0180" or "\u2010" <= letter <= "\u2026" for letter in set(text))


def _line_height(points: float) -> float:
    return points * 0.5
