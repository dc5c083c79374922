"""A bad file costs only itself, and the user hears of it in the product's words alone."""

import signal
import struct
import subprocess
import sys
import time
from datetime import UTC, datetime

import pytest
from PIL import ExifTags, Image

from reid_desktop import ReidError
from reid_desktop.features import processes
from reid_desktop.features.images import decode
from reid_desktop.features.originals import load_original
from tests.importers.blocks import film
from tests.importers.samples import BLUE, RED, picture, pictures, video, write

# No real file is known to crash a decoder, so each worker is given decoders that do.
CRASHING_DECODERS = """
import os
from reid_desktop.features import images, scanning, timeline

def crashing(real, place):
    return lambda *given: os._exit(139) if "fatal" in given[place].name else real(*given)

images.decode = crashing(images.decode, 1)
timeline.open_container = crashing(timeline.open_container, 0)
scan = scanning._scan
scanning._scan = lambda video, part: os._exit(139) if part.period[0] == 12 else scan(video, part)
"""


@pytest.fixture
def crashing_decoders(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(write(tmp_path / "site/sitecustomize.py", CRASHING_DECODERS).parent)
    processes.close_idle()
    yield
    processes.close_idle()


def test_a_file_that_crashes_a_decoder_is_skipped_and_named(session, tmp_path, crashing_decoders):
    report = session.add(pictures(tmp_path / "card", ["a.jpg", "fatal.jpg", "z.jpg"]))
    assert [item.key for item in session.items()] == ["a.jpg", "z.jpg"]
    assert report.skipped == [("fatal.jpg", "it crashes the decoder")]
    video(tmp_path / "fatal.mp4", 2)
    with pytest.raises(ReidError, match=r"fatal\.mp4: it crashes the decoder"):
        session.add(write(tmp_path / "fatal.txt", "1,1,1,1,9,9\n"))


def test_a_crash_costs_one_segment_which_the_next_import_tries_again(
    session, tmp_path, crashing_decoders
):
    path = film(tmp_path / "a.mp4", [(RED, 1, 24), (BLUE, 10.5, 8)], range(240))
    report = session.add(path, detector="motion")
    assert report.skipped == [("2 seconds of a.mp4, from second 12 on", "it crashes the decoder")]
    assert {item.frame - round(10 * item.timestamp) for item in session.items()} == {1}
    assert session.add(path, detector="motion").skipped == report.skipped
    assert len(session.identities()) == 2


def test_broken_tags_cost_no_picture_and_raise_no_warning(session, tmp_path):
    cut_short = b"II*\0" + struct.pack("<IH", 8, 2) + struct.pack("<HHII", 0x010E, 2, 90, 4000)
    session.add(picture(tmp_path / "a.jpg", exif=b"Exif\0\0" + cut_short))
    assert load_original(session.items()[0]).size == (32, 64)  # Warnings fail a test.


def test_the_command_prints_nothing_of_the_libraries(tmp_path):
    card = pictures(tmp_path / "card", 1)
    Image.new("1", (11400, 11300)).save(card / "huge.png")
    tiff = picture(card / "cut.tif", compression="tiff_lzw").read_bytes()
    (card / "cut.tif").write_bytes(tiff[:20] + bytes(200) + tiff[220:])
    command = [sys.executable, "-m", "reid_desktop", "import", tmp_path / "a.reid", card]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "huge.png: it has more than 128 megapixels" in run.stdout + run.stderr
    assert not any(word in run.stderr for word in ("Warning", "LZW", "tempfile"))


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl+C cannot be sent to one process")
@pytest.mark.parametrize("delay", [0, 0.05, 0.2, 0.6])
def test_ctrl_c_gives_no_traceback(tmp_path, delay):
    script = (
        "import signal; from reid_desktop import __main__ as m;"
        "signal.signal(2, signal.default_int_handler);"
        "m._quieten_libraries = lambda: print(flush=True); m.main()"
    )
    command = [sys.executable, "-c", script, "import", tmp_path / "a", pictures(tmp_path / "b", 99)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        run.stdout.readline()
        time.sleep(delay)
        run.send_signal(signal.SIGINT)
        assert b"Traceback" not in run.communicate()[1]


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ({"MakerNote": struct.pack("<17H", 0xF101, *[0] * 10, 30, 15, 22, 7, 9, 2021)}, 22),
        ({"MakerNote": b"RECONYXUF".ljust(59) + struct.pack("<5BH", 30, 15, 22, 9, 7, 2021)}, 22),
        ({"MakerNote": b"RECONYXH2".ljust(62) + struct.pack("<6H", 30, 15, 22, 9, 7, 2021)}, 22),
        ({"DateTimeOriginal": "2021:07:09 22:15:30", "OffsetTimeOriginal": "   :  "}, 22),
        ({"DateTimeOriginal": "2021:07:09 22:15:30", "OffsetTimeOriginal": "+02:00"}, 20),
    ],
)
def test_the_time_is_read_wherever_the_camera_put_it(tmp_path, tags, expected):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif).update({ExifTags.Base[name]: v for name, v in tags.items()})
    path = picture(tmp_path / "a.jpg", exif=exif)
    taken = decode(path.read_bytes(), path)[1]
    in_utc = taken if taken.tzinfo else taken.replace(tzinfo=UTC)
    assert in_utc == datetime(2021, 7, 9, expected, 15, 30, tzinfo=UTC)
