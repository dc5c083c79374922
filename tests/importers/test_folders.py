import json
import shutil
import struct
import zlib
from datetime import datetime

import numpy as np
import pytest
from PIL import ExifTags, Image

from reid_desktop import ReidError, Session
from reid_desktop.features.originals import load_original
from tests.importers.samples import (
    BLUE,
    RED,
    looks_like,
    picture,
    pictures,
    stored_features,
    tile,
    write,
)


def test_broken_images_are_reported_and_shift_nothing(session, tmp_path):
    folder = tmp_path / "in"
    whole = picture(folder / "a.jpg", 1, size=(200, 400)).read_bytes()
    (folder / "b.jpg").write_bytes(whole[: len(whole) // 2])
    for name, content in ("c.jpg", ""), ("Thumbs.db", "x"), ("._a.jpg", "x"):
        write(folder / name, content)
    picture(folder / "d.jpg", BLUE)
    report = session.add(folder)
    assert [item.key for item in session.items()] == ["a.jpg", "d.jpg"]
    reasons = dict(report.skipped)
    assert reasons.keys() == {"b.jpg", "c.jpg"}
    assert "damaged" in reasons["b.jpg"]
    assert "empty" in reasons["c.jpg"]
    assert looks_like(tile(session, "d.jpg"), BLUE)
    with Session.create(tmp_path / "alone.reid") as alone:
        alone.add(folder / "d.jpg")
        np.testing.assert_allclose(stored_features(session)[1:], stored_features(alone), atol=0.01)


def test_namesakes_and_copies_are_items_of_their_own(session, tmp_path):
    folder = pictures(tmp_path / "in", ["north/IMG_1.jpg", "south/IMG_1.jpg"])
    shutil.copy(folder / "south/IMG_1.jpg", folder / "south/copy.jpg")
    assert session.add(folder).added == 3
    assert session.add(folder).known == 3
    picture(folder / "north/IMG_1.jpg", RED)
    assert session.add(folder).added == 1
    assert looks_like(tile(session, "north/IMG_1.jpg~2"), RED)


@pytest.mark.parametrize(
    ("folders", "identities", "cameras"),
    [
        (None, {}, []),
        ("identity", {"Moon": ["Moon/2.jpg", "Moon/10.jpg"], "007": ["007/1.jpg"]}, []),
        ("camera", {}, ["007", "Moon"]),
    ],
)
def test_subfolders_mean_what_the_user_says(session, tmp_path, folders, identities, cameras):
    session.add(
        pictures(tmp_path / "in", ["Moon/10.jpg", "Moon/2.jpg", "007/1.jpg"]), folders=folders
    )
    assert session.identities() == identities
    assert session.cameras() == cameras


def rotated(path):
    upright = Image.new("RGB", (32, 64), RED)
    upright.paste(BLUE, (0, 32, 32, 64))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = "2026:04:03 14:30:00"
    upright.rotate(90, expand=True).save(path, exif=exif)
    return path


def test_exif_gives_the_time_and_the_way_up(session, tmp_path):
    session.add(rotated(tmp_path / "a.jpg"))
    session.add(tmp_path / "a.jpg", box=(0, 40, 32, 24))
    whole, legs = session.items()
    assert whole.time == datetime(2026, 4, 3, 14, 30)
    assert tile(session, whole.key).size == (32, 64)
    assert looks_like(tile(session, legs.key), BLUE)
    assert looks_like(load_original(legs), BLUE)
    assert load_original(legs, whole_frame=True).size == (32, 64)


@pytest.mark.parametrize(
    ("name", "image", "colour"),
    [
        ("cmyk.jpg", Image.new("CMYK", (8, 8), (0, 255, 255, 0)), (255, 0, 0)),
        ("deep.png", Image.new("I;16", (8, 8), 0x8000), (128, 128, 128)),
        ("clear.png", Image.new("RGBA", (8, 8), (0, 0, 0, 0)), (255, 255, 255)),
        ("palette.gif", Image.new("RGB", (8, 8), RED).quantize(), RED),
        ("dot.BMP", Image.new("L", (1, 1), 50), (50, 50, 50)),
        ("plain.webp", Image.new("RGB", (8, 8), BLUE), BLUE),
    ],
)
def test_every_kind_of_pixel_looks_right(session, tmp_path, name, image, colour):
    image.save(tmp_path / name)
    session.add(tmp_path / name)
    assert looks_like(tile(session, name), colour)
    assert looks_like(load_original(session.item(name)), colour)


def test_a_gigapixel_image_is_refused_from_its_header(session, tmp_path):
    folder = pictures(tmp_path / "in", ["huge.png", "good.png"])
    png = bytearray((folder / "huge.png").read_bytes())
    png[16:24] = struct.pack(">II", 40_000, 40_000)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    (folder / "huge.png").write_bytes(png)
    report = session.add(folder)
    assert report.added == 1
    assert report.skipped == [("huge.png", "it has more than 128 megapixels")]


def facts(session):
    return [(item.role, item.camera, item.truth) for item in session.items()]


def test_market_names_give_truth_and_no_identity(session, tmp_path):
    names = [
        "query/0001_c1s1_001051_00.jpg",
        "bounding_box_test/-1_c3s2_000001_01.jpg",
        "bounding_box_test/0001_c6s1_000001_01.jpg.jpg",
        "bounding_box_train/0002_c2s1_000001_01.jpg",
        "gt_bbox/0001_c1s1_001051_00.jpg",
    ]
    folder = pictures(tmp_path / "market", names)
    session.add(folder, splits=["query", "test"])
    assert facts(session) == [
        ("probe", "1", "0001"),
        ("gallery", "6", "0001"),
        ("gallery", "3", "-1"),
    ]
    assert session.add(folder).added == 1
    assert len(session.items(role="probe")) == 1
    assert session.identities() == {}


def test_veri_has_three_camera_digits(session, tmp_path):
    names = ["image_query/0002_c012_00030600_0.jpg", "image_test/0002_c003_00030601_1.jpg"]
    session.add(pictures(tmp_path / "veri", names))
    assert facts(session) == [("probe", "12", "0002"), ("gallery", "3", "0002")]


def test_msmt17_keeps_the_persons_of_its_halves_apart(session, tmp_path):
    name = "0000/0000_000_14_0303morning_0015_0.jpg"
    folder = pictures(tmp_path / "msmt", [f"test/{name}", f"train/{name}"])
    write(folder / "list_query.txt", f"{name} 0\n")
    write(folder / "list_train.txt", f"{name} 0\r\n")
    session.add(folder)
    assert facts(session) == [("probe", "14", "test-0"), ("gallery", "14", "train-0")]


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("missing", {}, "does not exist"),
        ("empty", {}, "nothing to import"),
        ("in/notes.docx", {}, "not an image"),
        ("in", {"role": "suspect"}, "role must be one of"),
        ("in", {"format": "manifest"}, "is a folder"),
    ],
)
def test_what_cannot_be_imported_is_named(session, tmp_path, name, options, cause):
    write(pictures(tmp_path / "in", 1) / "notes.docx", "x")
    (tmp_path / "empty").mkdir()
    with pytest.raises(ReidError, match=cause):
        session.add(tmp_path / name, **options)


def test_the_command_previews_and_then_imports(run, tmp_path):
    folder, case = pictures(tmp_path / "in", ["a/1.jpg", "b/1.jpg"]), tmp_path / "new.reid"
    write(folder / "a/2.jpg", "no picture")
    assert (
        "3 items, 2 cameras"
        in run("import", case, folder, "--folders", "camera", "--preview").stdout
    )
    assert not case.exists()
    report = json.loads(run("import", case, folder, "--json").stdout)
    assert (report["added"], len(report["skipped"])) == (2, 1)
    assert (
        "Added 0 items; 2 already in the session; 1 skipped." in run("import", case, folder).stdout
    )


def test_a_failed_first_import_leaves_no_session(run, tmp_path):
    result = run("import", tmp_path / "new.reid", write(tmp_path / "a.jpg", "no picture"))
    assert result.exit_code == 1
    assert not (tmp_path / "new.reid").exists()


def test_a_second_import_says_what_it_could_not_do_as_asked(session, tmp_path):
    pictures(tmp_path, ["north/a/1.jpg", "south/a/1.jpg"])
    session.add(tmp_path / "north")
    (difference,) = session.add(tmp_path / "north", folders="identity").differences
    assert str(difference) == "a/1.jpg: identity unknown → a"
    assert "such as a/1.jpg~2" in session.add(tmp_path / "south").notes[-2]


@pytest.mark.parametrize("source", ["photos", "photos/0.jpg"])
def test_swapped_arguments_say_that_the_source_is_not_a_session(run, tmp_path, source):
    pictures(tmp_path / "photos", 1)
    assert "not a session" in run("import", tmp_path / source, tmp_path / "case.reid").stderr
