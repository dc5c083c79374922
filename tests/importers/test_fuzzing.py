"""Whatever a file holds, a parser gives sound items or a `ReidError`."""

import csv
import json
import os
from contextlib import suppress
from datetime import datetime

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reid_desktop import ReidError
from reid_desktop.importers.columns import FIELDS
from reid_desktop.importers.dates import parse_time
from reid_desktop.importers.dispatch import read_source
from reid_desktop.importers.numerals import Numerals
from reid_desktop.importers.source import ImportOptions
from tests.importers.samples import pictures

many = settings(max_examples=int(os.environ.get("REID_FUZZ_EXAMPLES", 60)))

AWKWARD = ["", "-1", "1e400", "nan", "1,5", "1.200", '"', "1.jpg", "a.mp4", "03/04/2026", "12:00"]
AWKWARD += ["0001-01-01T00:00+14:00", "9999-12-31 23:59 -1200", "99999999999", "\0", "²", "probe"]
cells = st.sampled_from(AWKWARD) | st.integers(0, 12).map(str) | st.text(max_size=4)
rows = st.lists(st.lists(cells, min_size=1, max_size=10), max_size=5)
headers = st.lists(st.sampled_from([*FIELDS, "f0", "f1", "", "file"]), max_size=8, unique=True)
delimiters = st.sampled_from(",;\t ")


@pytest.fixture
def read(tmp_path):
    pictures(tmp_path / "img1", 3)

    def read(content, name="in.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        try:
            source = read_source(tmp_path / name, ImportOptions(**options))
        except ReidError:
            return None
        assert all(item.key and (not item.box or min(item.box[2:]) > 0) for item in source.items)
        assert source.features is None or len(source.features) == len(source.items)
        return source

    return read


@many
@given(
    headers, rows, delimiters, st.sampled_from([[], ["path"]]), st.sampled_from([None, "features"])
)
def test_tables(read, header, body, delimiter, first, format):
    read("\n".join(map(delimiter.join, [first + header, *body])), format=format)


@many
@given(
    st.lists(st.lists(st.integers(1, 3).map(str) | cells, min_size=5, max_size=11), max_size=6),
    delimiters,
)
def test_tracker_files(read, body, delimiter):
    text = "\n".join(map(delimiter.join, [list("111199"), *body]))
    read(text, format="mot", first_frame=1, start=datetime(2026, 1, 1), fps=25)


spoiled = st.sampled_from([text for text in AWKWARD if text != '"'])


@many
@given(st.permutations(["path", "camera", "x", "y", "width", "height"]), spoiled, st.data())
def test_a_spoiled_cell_costs_at_most_its_own_row(read, header, bad, data):
    clean = [
        {"path": f"{n}.jpg", "camera": "A", "x": n, "y": 2, "width": 30, "height": 40}
        for n in range(4)
    ]
    place = data.draw(st.integers(0, 3))
    clean[place][data.draw(st.sampled_from(header))] = bad
    lines = [header, *([str(row[name]) for name in header] for row in clean)]
    source = read("\n".join(map(";".join, lines)))
    assert len(source.items) + len(source.skipped) == 4
    found = {(item.path.name, item.camera, item.box) for item in source.items}
    assert found >= {(f"{n}.jpg", "A", (n, 2, 30, 40)) for n in range(4) if n != place}


@many
@given(spoiled, st.integers(0, 5))
def test_a_spoiled_box_leaves_the_other_tracks(read, bad, place):
    lines = [["1", str(track), str(track), "3", "5", "6"] for track in (21, 22, 23, 24)]
    lines[2][place] = bad
    source = read("\n".join(map(";".join, lines)), format="mot", first_frame=1)
    found = {(item.track, item.box) for item in source.items}
    assert found >= {(str(track), (track - 1, 2, 5, 6)) for track in (21, 22, 24)}


@many
@given(st.integers(1, 5), st.integers(2, 5), st.sampled_from(["<f2", "<f4", ">f8", "<i4"]))
def test_a_sound_array_is_read(read, tmp_path, rows, width, dtype):
    values = np.arange(rows * width).reshape(rows, width).astype(dtype)
    np.savez(tmp_path / "made.npz", features=values)
    assert read((tmp_path / "made.npz").read_bytes(), "in.npz").features.tolist() == values.tolist()


@many
@given(
    st.binary(max_size=60),
    st.sampled_from(
        ["in.csv", "in.npy", "in.npz", "in.mat", "in.h5", "in.json", "in.xlsx", "1.txt"]
    ),
)
def test_any_bytes(read, content, name):
    read(content, name)


SOUND_BOX = {"bbox": [0.25, 0.25, 0.5, 0.5], "conf": 0.9, "category": "1", "image_id": 1}
scalars = st.none() | st.booleans() | st.integers(-1, 3) | st.floats(-2, 1e300) | cells
json_values = scalars | st.lists(scalars, max_size=5) | st.dictionaries(cells, scalars, max_size=2)
json_keys = [*SOUND_BOX, "frame_number", "classifications", "name", "category_id", "iscrowd"]


@many
@given(st.dictionaries(st.sampled_from(json_keys), json_values, max_size=2), st.booleans())
def test_json_with_a_spoiled_box(read, spoil, is_coco):
    boxes = [SOUND_BOX, SOUND_BOX | {"bbox": [0, 0, 0.5, 0.5]} | spoil]
    image = {"id": 1, "file": "img1/0.jpg", "file_name": "img1/0.jpg", "detections": boxes}
    document = {"images": [image]} | ({"annotations": boxes} if is_coco else {})
    source = read(json.dumps(document), "in.json")
    assert source or spoil
    assert not source or source.items[0].box == (8, 16, 16, 32)


@many
@given(st.lists(st.lists(cells | st.just("0.5"), min_size=1, max_size=7), max_size=3))
def test_label_files(read, body):
    lines = ["0 0.5 0.5 0.5 0.5"] * 8 + [" ".join(line) for line in body]
    source = read("\n".join(lines), "img1/0.txt", format="yolo")
    assert source or body
    assert not source or not source.items or source.items[0].box == (8, 16, 16, 32)


@many
@given(st.permutations(["frame", "id", "x1", "y1", "x2", "y2", "class", "camera", "time"]), rows)
def test_tracker_tables(read, header, body):
    sound = {"frame": "1", "id": "77", "x1": "1", "y1": "2", "x2": "9", "y2": "9"}
    lines = [header, [sound.get(name, "") for name in header], *body]
    assert read("\n".join(map(";".join, lines)), first_frame=1) or body


@settings(many, max_examples=many.max_examples // 3)
@given(st.lists(st.integers(-5, 10**9) | st.datetimes() | st.times() | st.floats(), max_size=5))
def test_workbooks(read, tmp_path, row):
    book = openpyxl.Workbook()
    for line in ["path", "time", "date", "frame", "camera"], ["a.jpg"], ["b.jpg", *row]:
        book.active.append(line)
    book.save(tmp_path / "made.xlsx")
    assert read((tmp_path / "made.xlsx").read_bytes(), "in.xlsx").items[0].key == "a.jpg"


@many
@given(rows, rows)
def test_camtrap_packages(read, tmp_path, media, observations):
    lines = [["mediaID", "filePath", "timestamp", "fileName"], ["m", "img1/0.jpg"], *media]
    (tmp_path / "media.csv").write_text("\n".join(map(",".join, lines)), encoding="utf-8")
    lines = [["mediaID", "eventStart", "eventEnd", "bboxX", "bboxWidth"], ["m"], *observations]
    assert read("\n".join(map(",".join, lines)), "observations.csv") or media or observations


names = st.sampled_from(
    ["x", "query_f", "gallery_f", "query_cam", "keys", "times", "name", "split", "q"]
)
shapes = st.lists(st.integers(0, 3), max_size=4)


@many
@given(st.dictionaries(names, st.tuples(shapes, st.sampled_from("fiU?SD")), max_size=4))
def test_arrays_of_any_shape(read, tmp_path, arrays):
    np.savez(tmp_path / "made.npz", **{name: np.ones(*kind) for name, kind in arrays.items()})
    read((tmp_path / "made.npz").read_bytes(), "in.npz")


@many
@given(st.text("0123456789-/:. TZ+APMr", max_size=25))
def test_a_time_is_read_or_refused(text):
    with suppress(ValueError):
        assert isinstance(parse_time(text, "day-first"), datetime)


@many
@given(
    st.datetimes(datetime(1970, 1, 1), datetime(2060, 1, 1)).map(
        lambda t: t.replace(microsecond=0)
    ),
    st.sampled_from(
        ["%Y-%m-%dT%X", "%d.%m.%Y %X", "%d/%m/%y %I:%M:%S %p", "%Y:%m:%d %X", "%d %b %Y %X"]
    ),
)
def test_a_time_comes_back_as_it_was_written(time, pattern):
    assert parse_time(time.strftime(pattern), "day-first") == time


@many
@given(st.integers(-(10**9), 10**9), st.integers(0, 3), st.sampled_from([",.", ".,", " ,", "'."]))
def test_a_number_comes_back_in_any_locale(digits, decimals, marks):
    locale = str.maketrans(",.", marks)
    value = digits / 10**decimals
    numerals = Numerals(["0.5".translate(locale)], ";")
    assert numerals.number(f"{value:,.{decimals}f}".translate(locale)) == value


@many
@given(
    st.lists(st.text('a ,;\t"\n|é', min_size=1).map("<{}>".format), min_size=1, max_size=4),
    st.sampled_from(",;\t"),
)
def test_any_text_survives_in_a_cell(tmp_path, notes, delimiter):
    with (tmp_path / "in.csv").open("w", encoding="utf-8", newline="") as file:
        lines = [("path", "note"), *((f"{n}.jpg", note) for n, note in enumerate(notes))]
        csv.writer(file, delimiter=delimiter).writerows(lines)
    items = read_source(tmp_path / "in.csv", ImportOptions()).items
    assert [item.extra["note"] for item in items] == notes
