"""What a printed export is made of, whether it becomes a PDF or a web page."""

import io
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from PIL import Image

WIDTH = 174
"""Of the text on an A4 page. All lengths are millimetres."""
INK, MUTED, RULE, WARNING = "#1b1f27", "#5b6472", "#d5d9e0", "#9a5b00"
ACCENT, SHADE = "#2160d8", "#e8eaef"


class Heading(NamedTuple):
    text: str
    level: Literal[1, 2, 3] = 2
    new_page: bool = False


class Paragraph(NamedTuple):
    text: str
    colour: str = INK


class Figure(NamedTuple):
    jpeg: bytes
    caption: str = ""

    def size(self, height: float, widest: float) -> tuple[float, float]:
        width, tall = Image.open(io.BytesIO(self.jpeg)).size
        scale = min(height / tall, widest / width)
        return width * scale, tall * scale


class Figures(NamedTuple):
    """Side by side, on as many rows as they need."""

    figures: Sequence[Figure]
    height: float


class Facts(NamedTuple):
    named: Mapping[str, str]
    beside: Figure | None = None


class Table(NamedTuple):
    columns: Mapping[str, float]
    """Each one's title and width."""
    rows: Sequence[Sequence[str]]


class Bar(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    colour: str


class Line(NamedTuple):
    x1: float
    y1: float
    x2: float
    y2: float
    colour: str


class Label(NamedTuple):
    x: float
    y: float
    """Of its baseline."""
    text: str
    colour: str = MUTED
    centred: bool = False


class Drawing(NamedTuple):
    description: str
    height: float
    shapes: Sequence[Bar | Line | Label]


class Signature(NamedTuple):
    statement: str
    blanks: Sequence[str]


Block = Heading | Paragraph | Figures | Facts | Table | Drawing | Signature


class Document(NamedTuple):
    title: str
    footer: str
    blocks: Sequence[Block]


def texts(part: object) -> Iterator[str]:
    """All that a document, or a part of one, has in writing."""
    if isinstance(part, str):
        yield part
    elif isinstance(part, Mapping):
        yield from texts(list(part.items()))
    elif isinstance(part, list | tuple):
        for inner in part:
            yield from texts(inner)
