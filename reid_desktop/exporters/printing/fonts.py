"""Fonts for whatever script the users' names are written in."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import matplotlib
import uharfbuzz
from fontTools.ttLib import TTLibError
from fpdf import FPDF
from fpdf.errors import FPDFException

FAMILY = "text"
_SHIPPED = Path(matplotlib.get_data_path(), "fonts", "ttf")
_STYLES = {"": _SHIPPED / "DejaVuSans.ttf", "B": _SHIPPED / "DejaVuSans-Bold.ttf"}


def add_fonts(pdf: FPDF, letters: set[str]) -> set[str]:
    """DejaVu Sans, then this computer's fonts for what that lacks. Returns what none has."""
    for style, path in _STYLES.items():
        pdf.add_font(FAMILY, style, path)
    missing = letters - frozenset.intersection(*map(_letters_of, _STYLES.values()))
    fallbacks: list[str] = []
    for path in _system_fonts() if missing else ():
        if found := missing & _letters_of(path):
            with suppress(FPDFException, TTLibError, KeyError, NotImplementedError):
                pdf.add_font(family := f"fallback{len(fallbacks)}", "", path)
                fallbacks.append(family)
                missing -= found
    pdf.set_fallback_fonts(fallbacks, exact_match=False)
    return missing


def _system_fonts() -> Iterator[Path]:
    """Plain faces first. macOS has a last resort that draws a box for every letter."""
    from matplotlib.font_manager import findSystemFonts

    paths = (path for path in map(Path, findSystemFonts()) if "LastResort" not in path.name)
    yield from sorted(paths, key=lambda p: ("Sans" not in p.name, "Regular" not in p.name, p.name))


def _letters_of(path: Path) -> frozenset[str]:
    face = uharfbuzz.Face(uharfbuzz.Blob.from_file_path(path))
    return frozenset(map(chr, face.unicodes))
