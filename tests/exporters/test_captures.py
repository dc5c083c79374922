"""Capture histories and the printable catalogue."""

import numpy as np
import pytest
from PIL import Image
from pypdf import PdfReader

from reid_desktop import ReidError

PHOTOS = """path,identity,encounter,side,camera,time,season
0.jpg,Zara,e1,left,dam_1,2026-01-31 23:59,wet
1.jpg,Zara,e1,right,dam_1,2026-02-01 00:01,wet
2.jpg,Old */ Tom; #2,e2,left,dam 1,2026-01-10 08:00,wet
3.jpg,,e3,left,ridge,2026-04-02 09:00,dry
4.jpg,,e4,left,ridge,2026-04-20 09:00,dry
5.jpg,,e5,right,ridge,2026-04-21 09:00,dry
6.jpg,,e6,left,ridge,2026-04-22 09:00,dry
7.jpg,,e6,right,ridge,2026-04-22 09:01,dry
"""


@pytest.fixture
def herd(session, tmp_path):
    """Zara is recaptured twice in April, e5 is a new animal, and e6 is still open."""
    for number in range(8):
        cells = np.random.default_rng(number).integers(0, 256, (4, 6, 3), np.uint8)
        Image.fromarray(cells).resize((120, 80)).save(tmp_path / f"{number}.jpg")
    (tmp_path / "photos.csv").write_text(PHOTOS)
    session.add(tmp_path / "photos.csv")
    session.judge("3.jpg", "0.jpg", "match")
    session.judge("4.jpg", "0.jpg", "match")
    session.finish("5.jpg", "new")
    session.rename("5.jpg", "NA")
    return session


def histories(herd, table, tmp_path, occasions):
    out = herd.export(tmp_path / "out.csv", "captures", occasions=occasions, overwrite=True).path
    return [row["history"] for row in table(out)]


def test_encounters_are_counted_and_doubts_are_flagged(herd, table, tmp_path):
    report = herd.export(tmp_path / "out.csv", "captures", occasions="month")
    assert [list(row.values()) for row in table(report.path)] == [
        ["NA", "0001", "1", "right only", "0", "0", "0", "1"],
        ["Old */ Tom; #2", "1000", "1", "left only", "1", "0", "0", "0"],
        ["Zara", "1001", "3", "both", "1", "0", "0", "2"],
    ]
    assert report.summary == "5 encounters of 3 animals on 4 occasions"
    assert report.notes[:3] == (
        "Probes that are still open, and not counted: 1.",
        "Animals known from only one side, which may be counted twice: 2.",
        "Occasions without a capture: 2.",
    )


@pytest.mark.parametrize(
    ("occasions", "expected"),
    [
        ("season", ["01", "10", "11"]),
        ("Year", ["1", "1", "1"]),
        (50, ["001", "100", "111"]),
        ("2026-04-20..2026-04-21, 2026-01-31", ["01", "11"]),
        ([("2026-01-01", "2026-01-30"), ("2026-04-02", "2026-04-02")], ["10", "01"]),
    ],
)
def test_occasions_are_the_users(herd, table, tmp_path, occasions, expected):
    assert histories(herd, table, tmp_path, occasions) == expected


@pytest.mark.parametrize(
    ("occasions", "message"),
    [
        (None, "need occasions: day, week"),
        ("fortnight", "but not 'fortnight'"),
        ("2026-01-01..2026-02-01,2026-02-01..2026-03-01", "overlap on 2026-02-01"),
        ("2026-02-01..2026-01-01", "ends before it starts"),
        ("2020-01-01", "No encounter falls"),
    ],
)
def test_bad_occasions_are_explained(herd, table, tmp_path, occasions, message):
    with pytest.raises(ReidError, match=message):
        histories(herd, table, tmp_path, occasions)


def test_marks_and_secrs_files_survive_awkward_names(herd, run, tmp_path):
    run("export", herd.path, tmp_path / "out", "-f", "captures", "--occasions", "season")
    mark = (tmp_path / "out/captures.inp").read_text().splitlines()
    assert [line for line in mark if not line.endswith("*/")] == [
        "/* NA, right only */ 01 1;",
        "/* Old -- Tom- -2, left only */ 10 1;",
        "/* Zara */ 11 1;",
    ]
    secr = (tmp_path / "out/captures.txt").read_text().splitlines()
    assert [line for line in secr if not line.startswith("#")] == [
        "case N-A 2 ridge right",
        "case Old----Tom---2 1 dam-1 left",
        "case Zara 1 dam-1.2 both",
        "case Zara 2 ridge both",
        "case Zara 2 ridge both",
    ]
    assert "# dam-1.2 is dam_1" in secr


def test_sightings_keep_their_encounter_and_side(herd, table, tmp_path):
    rows = table(herd.export(tmp_path / "out.csv", unidentified=True).path)
    assert [rows[-1][name] for name in ("key", "encounter", "side", "basis")] == [
        *("7.jpg", "e6", "right", "encounter")
    ]


def test_a_burst_of_photos_in_no_encounter_counts_once(case, table, tmp_path):
    out = case.export(tmp_path / "out.csv", "captures", occasions="day").path
    assert [(row["identity"], row["encounters"]) for row in table(out)] == [
        ("Ann", "2"),
        ("Bob", "2"),
    ]


def test_the_catalogue_shows_the_latest_of_each_side(herd, tmp_path):
    pages = PdfReader(herd.export(tmp_path / "out.pdf", "catalogue").path).pages
    text = " ".join(page.extract_text() for page in pages)
    assert sum(len(page.images) for page in pages) == 4
    for fact in (
        *("Left · 2026-04-20 · 4.jpg", "Right · 2026-02-01 · 1.jpg"),
        *("3 encounters · 2026-01-31 to 2026-04-20", "Known from the left only", "3 individuals"),
    ):
        assert fact in text
