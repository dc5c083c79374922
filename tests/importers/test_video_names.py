import pytest

from reid_desktop.importers.video_names import guess_camera, guess_start

HALF_PAST = "2026-04-03 14:30:00"


@pytest.mark.parametrize(
    ("name", "camera", "start"),
    [
        ("Entrance_2026-04-03_14-30-00.mp4", "Entrance", HALF_PAST),
        ("Car park 2026-04-03 14.30.mkv", "Car park", HALF_PAST),
        ("ch01_20260403143000.mp4", "ch01", HALF_PAST),
        ("Monday/NVR_ch2_main_20260403143000_20260403150000.dav", "NVR_ch2", HALF_PAST),
        ("192.168.1.64_01_20260403143000123.mp4", "192.168.1.64_01", HALF_PAST),
        ("20260403T143000-lobby.MP4", "lobby", HALF_PAST),
        ("Gate/2026-04-03/14.30.00-15.00.00[R][0@0][0].dav", "Gate", HALF_PAST),
        ("Gate/2026/04/03/143000.mp4", "Gate", HALF_PAST),
        ("Till/VID_20260403_143000.mp4", "Till", HALF_PAST),
        ("Yard 2026-04-03 at 2.30.00 PM.mov", "Yard", HALF_PAST),
        ("Hof 03.04.2026 14.30.00.avi", "Hof", HALF_PAST),
        ("Yard 04-23-2026 14-30-00.avi", "Yard", "2026-04-23 14:30:00"),
        ("Yard 04-03-2026 14-30-00.avi", "Yard", None),
        ("a_2026-04-03T14-30-00+0200.mp4", "a", HALF_PAST + "+02:00"),
        ("drive-1775226600.mp4", "drive", HALF_PAST + "+00:00"),
        ("Shop 2026-04-03.mp4", "Shop", None),
        ("cam3_002.mp4", "cam3", None),
        ("Camera 12.mp4", "Camera 12", None),
        ("DCIM/100MEDIA/IMG_0042.AVI", None, None),
        ("a_20261399_250000.mp4", "a_20261399_250000", None),
    ],
)
def test_names_as_recorders_write_them(name, camera, start):
    guessed = guess_start(name, None)
    assert (guess_camera(name), guessed and str(guessed)) == (camera, start)


def test_the_order_of_day_and_month_can_be_given():
    assert str(guess_start("04-03-2026 14-30-00.avi", "month-first")) == HALF_PAST
