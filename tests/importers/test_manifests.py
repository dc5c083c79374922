import ctypes
import os
from datetime import datetime

import pytest
from PIL import Image

from reid_desktop import ReidError
from reid_desktop.exporters.tables import write_csv
from tests.importers.samples import BLUE, RED, looks_like, pictures, tile, write

CLEAN = """path,role,camera,time,identity,x,y,width,height,note
0.jpg,probe,01,2026-04-03 14:30,Zoë,1.6,2,20,40,first
sub/1.jpg,gallery,North gate,2026-04-13 09:05,,0,0,30,60,
"""


@pytest.fixture
def add(session, tmp_path):
    pictures(tmp_path, ["0.jpg", "sub/1.jpg", "2.jpg"])
    return lambda text, saved_as="utf-8", **options: session.add(
        write(tmp_path / "crops.csv", text, saved_as), **options
    )


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8"),
        (CLEAN.replace("\n", "\r\n"), "utf-8-sig"),
        (CLEAN.replace(",", "\t"), "utf-16"),
        ("sep=;\n" + CLEAN.replace(",", ";").replace("1.6", "1,6"), "utf-8"),
        ("Spring survey\n\n" + CLEAN.replace(",", " , ") + ",,,\n\n", "utf-8"),
        (CLEAN.replace("path", "File Name").replace("role", "ROLE").replace("/", "\\"), "utf-8"),
        (CLEAN.replace("2026-04-03", "03/04/2026").replace("2026-04-13", "13/04/2026"), "utf-8"),
        (
            CLEAN.replace("2026-04-03 14:30", "4/3/26 2:30 PM").replace("2026-04-13", "4/13/26"),
            "utf-8",
        ),
        (CLEAN.replace("ë", "e\u0308").replace("probe", "Query"), "utf-8"),
    ],
)
def test_a_manifest_reads_the_same_however_it_was_saved(session, add, text, encoding):
    assert add(text, encoding).skipped == []
    assert [(i.role, i.camera, i.time, i.identity, i.box) for i in session.items()] == [
        ("probe", "01", datetime(2026, 4, 3, 14, 30), "Zoë", (2, 2, 20, 40)),
        ("gallery", "North gate", datetime(2026, 4, 13, 9, 5), None, (0, 0, 30, 60)),
    ]
    assert session.items()[0].extra["note"] == "first"


@pytest.mark.parametrize(
    ("text", "saved_as", "question", "answer"),
    [
        (
            "path,time\n0.jpg,03/04/2026",
            "utf-8",
            "'03/04/2026'.*date_order",
            {"date_order": "day-first"},
        ),
        ("path,time,é\n0.jpg,2026-04-03,", "cp1252", "encoding", {"encoding": "cp1252"}),
        (
            "Foto,Tag\n0.jpg,2026-04-03",
            "utf-8",
            "Foto, Tag",
            {"columns": {"path": "Foto", "time": "Tag"}},
        ),
    ],
)
def test_what_is_ambiguous_is_asked(session, add, text, saved_as, question, answer):
    with pytest.raises(ReidError, match=question):
        add(text, saved_as)
    assert len(session.items()) == 0
    add(text, saved_as, **answer)
    assert session.items()[0].time == datetime(2026, 4, 3)


def test_the_command_names_the_flag_that_answers(run, tmp_path):
    manifest = write(pictures(tmp_path, 1) / "m.csv", "Foto,time\n0.jpg,03/04/2026")
    command = "import", tmp_path / "new.reid", manifest
    assert "--column path=HEADER" in run(*command).stderr
    assert "--date-order" in run(*command, "--column", "path=Foto").stderr
    assert run(*command, "--column", "path=Foto", "--date-order", "month-first").exit_code == 0


def test_several_boxes_are_cut_from_one_photo(session, add, tmp_path):
    photo = Image.new("RGB", (2000, 50), RED)
    photo.paste(BLUE, (1000, 0, 2000, 50))
    photo.save(tmp_path / "two.png")
    add("path;key;xmin;ymin;xmax;ymax\ntwo.png;l;0,5;0;40;50\ntwo.png;r;1.900;0;2.050;50")
    assert looks_like(tile(session, "l"), RED)
    assert looks_like(tile(session, "r"), BLUE)
    assert session.item("r").box == (1900, 0, 100, 50)


NO_SUCH_FILE = (ctypes.FormatError(2)[:-1] if os.name == "nt" else "no such file").lower()


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("gone.jpg", NO_SUCH_FILE),
        ("sub", "not a file"),
        ("0.jpg", "already in line 2"),
        ("2.jpg,suspect", "role 'suspect'"),
        ("2.jpg,,46115.6", "bare number"),
        ("2.jpg,,14:30", "not a date"),
        ("2.jpg,,,0,0,0,9", "no area"),
        ("2.jpg,,,500,0,9,9", "no pixel inside"),
        ("gone.jpg,,,0.1,0.1,0.5,0.5", NO_SUCH_FILE),
        ('2.jpg,,,"1,200",0,9,9', "thousands or decimals"),
        ("2.jpg,,,1,1,9,9,surplus", "more cells"),
    ],
)
def test_a_bad_row_is_reported_and_the_rest_goes_in(add, row, cause):
    report = add(f"path,role,time,x,y,width,height\n0.jpg\n{row}\nsub/1.jpg\n")
    assert report.added == 2
    assert [cause in reason.lower() for _, reason in report.skipped] == [True]


def test_a_key_used_twice_stops_the_import(session, add):
    with pytest.raises(ReidError, match="lines 2 and 3"):
        add("path,key\n0.jpg,a\n2.jpg,a")
    assert len(session.items()) == 0


def test_names_are_text_and_doubtful_ones_are_pointed_out(session, add):
    report = add("path,identity,track\n0.jpg,NA,-1\nsub/1.jpg,NA,-1\n2.jpg,1e3,-1")
    assert session.identities() == {"NA": ["0.jpg", "sub/1.jpg"], "1e3": ["2.jpg"]}
    assert "identity 'NA'" in report.notes[0]


def test_our_own_spreadsheets_come_back_unchanged(session, add, tmp_path):
    write_csv(
        tmp_path / "out.csv", ["path", "identity"], [["0.jpg", "=Moon"], ["2.jpg", "'t Hart"]]
    )
    session.add(tmp_path / "out.csv")
    assert session.identities().keys() == {"=Moon", "'t Hart"}


@pytest.mark.parametrize(
    ("header", "cell", "time"),
    [
        ("date", "spring", None),
        ("date", "2019", None),
        ("timestamp", "12.5", None),
        ("date", "13/04/2026", datetime(2026, 4, 13)),
    ],
)
def test_a_column_that_only_sounds_like_the_time_costs_no_row(session, add, header, cell, time):
    add(f"path,{header}\n0.jpg,{cell}\n")
    assert [(item.time, item.extra) for item in session.items()] == [(time, {header: cell})]


@pytest.mark.parametrize(
    ("first", "second", "note"),
    [
        ("Z-01,", "z-01 ,", "'Z-01' and 'z-01' are two identities"),
        ("Moon,1", "Star,1", "'Moon' and 'Star' are one identity, since both are in track 1"),
    ],
)
def test_doubtful_names_are_pointed_out_once(add, first, second, note):
    text = f"path,identity,track\n0.jpg,{first}\n2.jpg,{second}\n"
    assert [said[: len(note)] for said in add(text).notes] == [
        note,
        "Items without a time: 2 of 2.",
    ]
    assert add(f"{text}sub/1.jpg,Sun,2\n").notes == ["Items without a time: 1 of 1."]


def test_a_cell_may_be_as_long_as_a_line(add, session):
    add(f"path,mask\n0.jpg,{'x' * 2_000_000}\n")
    assert len(session.item("0.jpg").extra["mask"]) == 2_000_000
