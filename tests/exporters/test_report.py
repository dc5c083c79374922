import hashlib
import re
from html import unescape

import pytest
from pypdf import PdfReader

from reid_desktop import ReidError, __version__
from reid_desktop.exporters.report import content, fonts


def text_of(path):
    if path.suffix == ".pdf":
        return " ".join(page.extract_text() for page in PdfReader(path).pages)
    return unescape(re.sub(r"<[^>]*>", " ", path.read_text(encoding="utf-8")))


@pytest.mark.parametrize("name", ["report.pdf", "report.html"])
def test_it_tells_what_is_needed_to_defend_a_sighting(case, photos, tmp_path, name):
    case.set_note("a1.jpg", "Carries a bag")
    text = text_of(case.export(tmp_path / name, identities=["Ann"], title="Case 17").path)
    for fact in "Case 17", "Ann", "Carries a bag", __version__, "built-in", "confirmed by second":
        assert fact in text
    assert "Bob" not in text
    digests = [hashlib.sha256((photos / f"a{n}.jpg").read_bytes()).hexdigest() for n in (2, 3, 1)]
    assert re.findall(r"[0-9a-f]{64}", text) == digests
    assert re.findall(r"(\d\d:\d\d:\d\d) · Camera: (hall|gate)", text) == [
        ("10:00:10", "hall"),
        ("10:00:20", "hall"),
        ("10:00:30", "gate"),
    ]


def test_both_hold_their_images_and_keep_markup_as_text(case, photos, tmp_path):
    name = '<img src="x"> **{nb}** {{ 7*7 }}'
    case.rename("a1.jpg", name)
    (photos / "b1.jpg").unlink()
    out = case.export(tmp_path / "both", "report").path
    page = (out / "report.html").read_text(encoding="utf-8")
    assert [source[:16] for source in re.findall(r'src="([^"]*)"', page)] == [
        "data:image/jpeg;"
    ] * 5
    pages = PdfReader(out / "report.pdf").pages
    assert len({image.name for page in pages for image in page.images}) == 5
    for path in out.iterdir():
        assert name in text_of(path)
        assert text_of(path).count("The stored thumbnail") == 1


def test_letters_without_a_font_are_spelled_out_and_remarked_on(case, tmp_path, monkeypatch):
    monkeypatch.setattr(fonts, "_system_fonts", list)
    case.rename("a1.jpg", "Żółć Ελένη 東")
    case.rename("b1.jpg", "abc\u202edef")
    report = case.export(tmp_path / "report.pdf")
    text = text_of(report.path)
    assert "Żółć Ελένη [U+6771]" in text
    assert "abc[U+202E]def" in text
    assert "[U+…]" in report.notes[0]


def test_a_search_that_found_nobody_can_be_reported(case, tmp_path):
    case.finish("c1.jpg", "not-found", 150)
    text = text_of(case.export(tmp_path / "report.html", identities=["c1.jpg"]).path)
    assert "not found, after 150 images" in text


def test_it_names_the_time_zone(case, tmp_path):
    assert "Not known" in text_of(case.export(tmp_path / "plain.html").path)
    case.time_zone = "Europe/Berlin"
    assert "Europe/Berlin" in text_of(case.export(tmp_path / "zoned.html").path)


def test_a_long_note_runs_over_pages(case, tmp_path):
    case.set_note("a1.jpg", "word " * 1500 + "x" * 300 + " end")
    assert "end" in text_of(case.export(tmp_path / "report.pdf").path)


def test_too_many_sightings_are_refused(case, tmp_path, monkeypatch):
    monkeypatch.setattr(content, "MAX_SIGHTINGS", 4)
    with pytest.raises(ReidError, match="up to 4 sightings, and these identities have 5"):
        case.export(tmp_path / "report.pdf")
