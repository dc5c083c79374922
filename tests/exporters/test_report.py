import hashlib
import io
import re
from base64 import b64decode
from datetime import timedelta
from html import unescape

import pytest
from PIL import Image
from pypdf import PdfReader

from reid_desktop import ReidError, __version__
from reid_desktop.exporters import report as content
from reid_desktop.exporters.printing import fonts
from reid_desktop.workflow.importing.importing import ProbeImportJob
from tests.crowds import crowd
from tests.exporters.recordings import START, first_key
from tests.features.numbered_videos import number_on, numbered_video


def text_of(path):
    if path.suffix == ".pdf":
        text = " ".join(page.extract_text() for page in PdfReader(path).pages)
    else:
        text = unescape(re.sub(r"<[^>]*>", " ", path.read_text(encoding="utf-8")))
    return " ".join(text.split())


@pytest.mark.parametrize("name", ["report.pdf", "report.html"])
def test_it_tells_what_is_needed_to_defend_a_sighting(case, photos, tmp_path, name):
    case.set_note("a1.jpg", "Carries a bag")
    text = text_of(case.export(tmp_path / name, identities=["Ann"], title="Case 17").path)
    for fact in "Case 17", "Ann", "Carries a bag", __version__, "built-in", "confirmed by second":
        assert fact in text
    assert "Bob" not in text
    digests = [hashlib.sha256((photos / f"a{n}.jpg").read_bytes()).hexdigest() for n in (1, 2, 3)]
    assert re.findall(r"[0-9a-f]{64}", text) == digests
    assert re.findall(r"Visit \d: (\w+), 2026-03-01 ([\d:]+(?: to [\d:]+)?)", text) == [
        ("hall", "10:00:10 to 10:00:20"),
        ("gate", "10:00:30"),
    ]


def test_the_first_page_has_the_route_and_the_rest_discloses_the_search(wanted, tmp_path):
    wanted.set_clock_offset("hall", 30)
    wanted.judge("still.png", first_key(wanted, "hall", 2), "match")
    wanted.retract("still.png", first_key(wanted, "hall", 2))
    wanted.judge("still.png", first_key(wanted, "hall", 2), "look-alike")
    wanted.undo()
    out = wanted.export(tmp_path / "report.pdf", case="17/26", examiner="Ada Byron").path
    page = PdfReader(out).pages[0]
    assert len(page.images) == 1
    for fact in (
        *("17/26", "Ada Byron", "Reference picture", "2 visits on 2 of 3 cameras", "yard"),
        "1 gate 2026-04-03 14:00:00 14:00:03 3.6 s Accepted as part of a group by first",
        "2 hall 2026-04-03 14:10:31 14:10:32 2.0 s Confirmed by first",
        "Appearance is not identity",
    ):
        assert fact in " ".join(page.extract_text().split())
    for fact in (
        "Unsure, by first",
        "2 matches were accepted as part of a group",
        "Taken back 2 verdicts",
        "For 2 decisions: only gate, until 2026-04-03 14:01:00",
        "At least 5,",
        "hall: +30.0 s",
        hashlib.sha256((tmp_path / "footage" / "hall.mp4").read_bytes()).hexdigest(),
        "Examiner: Ada Byron",
    ):
        assert fact in text_of(out)


def test_a_visit_shows_its_own_whole_frame(wanted, tmp_path):
    page = wanted.export(tmp_path / "report.html").path.read_text(encoding="utf-8")
    framed = re.findall(r'alt="[^"]*frame (\d+)[^>]*base64,([^"]*)"', page)
    shown = [number_on(Image.open(io.BytesIO(b64decode(data)))) + 1 for _, data in framed]
    assert shown == [int(frame) for frame, _ in framed]
    assert len(shown) == 2


def test_corrections_and_sources_out_of_the_search_are_disclosed(wanted, tmp_path):
    wanted.correct_source("hall", start="2026-04-03 15:00")
    wanted.correct_source("yard", searched=False)
    text = text_of(wanted.export(tmp_path / "report.html").path)
    assert "Visit 2: hall, 2026-04-03 15:00:01" in text
    assert (
        "hall (imported with start 2026-04-03 14:10:00), start: 2026-04-03 15:00:00; set by first"
        in text
    )
    digest = hashlib.sha256((tmp_path / "footage" / "yard.mp4").read_bytes()).hexdigest()
    assert re.findall(r"NOT SEARCHED (\w+)", text) == [digest]


@pytest.mark.parametrize("uses_times", [True, False])
def test_it_says_whether_times_took_part_when_the_match_was_made(session, tmp_path, uses_times):
    walkers = crowd(people=150)
    walkers["times"] = [
        START + timedelta(seconds=100 * (n // 3) + 20 * (n % 3)) for n in range(450)
    ]
    session.add_features(**walkers)
    session.uses_times = uses_times
    session.judge("p00c0", session.rank("p00c0")[0].key, "match")
    session.uses_times = not uses_times
    text = text_of(session.export(tmp_path / "report.html").path)
    assert text.count("Times took part" if uses_times else "Times took no part") == 2


def test_a_pasted_picture_is_the_reference(wanted, tmp_path):
    file = io.BytesIO()
    Image.new("RGB", (40, 80), "red").save(file, "PNG")
    key = ProbeImportJob(wanted.workspace, file.getvalue(), None, None).complete()
    wanted.judge(key, first_key(wanted, "hall", 2), "match")
    text = text_of(wanted.export(tmp_path / "report.html", identities=[key]).path)
    assert f"{key} {hashlib.sha256(file.getvalue()).hexdigest()} Hash is the same" in text
    assert "1 visit on" in text


def test_a_changed_source_is_called_so(wanted, tmp_path):
    numbered_video(tmp_path / "footage" / "hall.mp4", 99)
    text = text_of(wanted.export(tmp_path / "report.html").path)
    assert text.count("FILE HAS CHANGED") == 1
    assert text.count("The box is added") == 1


def test_both_hold_their_images_and_keep_markup_as_text(case, photos, tmp_path):
    name = '<img src="x"> **{nb}** {{ 7*7 }}'
    case.rename("a1.jpg", name)
    (photos / "b1.jpg").unlink()
    out = case.export(tmp_path / "both", "report").path
    page = (out / "report.html").read_text(encoding="utf-8")
    assert [source[:16] for source in re.findall(r'src="([^"]*)"', page)] == [
        "data:image/jpeg;"
    ] * 7
    pages = PdfReader(out / "report.pdf").pages
    assert len({image.name for page in pages for image in page.images}) == 5
    for path in out.iterdir():
        assert name in text_of(path)
        assert text_of(path).count("Stored thumbnail") == 2  # At the head, and in its visit.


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
