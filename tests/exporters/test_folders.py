import av
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pathvalidate import is_valid_filename
from PIL import ExifTags, Image

from reid_desktop import Session
from reid_desktop.exporters.file_names import FileNames


def files_in(folder):
    return sorted(p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file())


def test_each_identity_gets_its_originals_byte_for_byte(case, photos, tmp_path):
    out = case.export(tmp_path / "out", "folders").path
    images = ["Ann/a1.jpg", "Ann/a2.jpg", "Ann/a3.jpg", "Bob/b1.jpg", "Bob/b2.jpg"]
    assert files_in(out) == [*images, "manifest.csv"]
    assert (out / "Bob/b2.jpg").read_bytes() == (photos / "b2.jpg").read_bytes()
    with Session.create(tmp_path / "again.reid") as again:
        again.add(out / "manifest.csv")
        assert {
            name: sorted(keys) for name, keys in again.identities().items()
        } == case.identities()


def test_thumbnails_stand_in_for_originals_that_are_gone_or_changed(case, photos, table, tmp_path):
    (photos / "a1.jpg").unlink()
    Image.new("RGB", (500, 500)).save(photos / "a2.jpg")
    report = case.export(tmp_path / "out", "folders", identities=["Ann"])
    assert report.notes == (
        "Thumbnails that stand in for missing or changed originals: 2.",
        "Items left out for being in none of the chosen identities: 3.",
        "Left out, unless you choose to keep paths: "
        "the folders on this computer that hold the originals.",
    )
    pixels = {row["key"]: row["pixels"] for row in table(report.path / "manifest.csv")}
    assert pixels == {"a1.jpg": "thumbnail", "a2.jpg": "thumbnail", "a3.jpg": "original"}
    with Image.open(report.path / "Ann/a2.jpg") as image:
        assert round(image.height / image.width) == 2


def test_a_box_is_cut_at_full_size_from_the_upright_image(session, table, tmp_path):
    upright = Image.fromarray(np.random.default_rng(0).integers(0, 256, (600, 400, 3), np.uint8))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    upright.rotate(90, expand=True).save(tmp_path / "turned.png", exif=exif)
    (tmp_path / "boxes.csv").write_text(
        "path,identity,x,y,width,height\nturned.png,Part,10,20,300,500\nturned.png,Whole,,,,\n"
    )
    session.add(tmp_path / "boxes.csv")
    out = session.export(tmp_path / "out", "folders").path
    expected = upright.crop((10, 20, 310, 520)), upright
    for row, wanted in zip(table(out / "manifest.csv"), expected, strict=True):
        with Image.open(out / row["path"]) as image:
            assert np.array_equal(image, wanted)


def test_boxes_come_from_the_right_frames_of_a_video(session, table, tmp_path):
    with av.open(tmp_path / "gate.mp4", "w") as video:
        stream = video.add_stream("mpeg4", 10)
        stream.cctx.width = stream.cctx.height = 320
        for grey in 40, 120, 200:
            video.mux(
                stream.encode(av.VideoFrame.from_image(Image.new("RGB", (320, 320), (grey,) * 3)))
            )
        video.mux(stream.encode())
    (tmp_path / "gate.txt").write_text("".join(f"{n},7,1,1,100,300,1,-1,-1,-1\n" for n in (1, 3)))
    session.add(tmp_path / "gate.txt")
    out = session.export(tmp_path / "out", "folders").path
    for row, grey in zip(table(out / "manifest.csv"), (40, 200), strict=True):
        with Image.open(out / row["path"]) as image:
            assert image.size == (100, 300)
            assert abs(np.mean(image) - grey) < 5


def test_names_stay_inside_the_folder_and_apart(case, table, tmp_path):
    for key, name in ("a1.jpg", "../../up"), ("b1.jpg", "Manifest.csv"), ("c1.jpg", "..\\..\\UP"):
        case.rename(key, name)
    out = case.export(tmp_path / "deep" / "out", "folders").path
    rows = table(out / "manifest.csv")
    assert {row["identity"] for row in rows} == case.identities().keys()
    assert files_in(tmp_path / "deep") == sorted(
        f"out/{name}" for name in ["manifest.csv", *(row["path"] for row in rows)]
    )
    assert len({path.name.casefold() for path in out.iterdir()}) == 4


AWKWARD = st.sampled_from(
    ["a", "A", "a (2)", "CON", "nul.txt", ".", "..", " ", "=1", "é" * 200, "a."]
)


@given(st.lists(AWKWARD | st.text(), max_size=20))
def test_any_texts_give_valid_and_distinct_file_names(texts):
    names = list(map(FileNames().claim, texts))
    assert len({name.casefold() for name in names}) == len(texts)
    assert all(is_valid_filename(name, "universal") and name[0] not in ".=+-@" for name in names)
