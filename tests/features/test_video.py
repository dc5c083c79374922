"""However a frame is reached, it is the same picture with the same time."""

import random
from datetime import datetime, timedelta

import numpy as np
import pytest
from PIL import Image

from reid_desktop.domain.items import Item
from reid_desktop.features.images import thumbnail
from reid_desktop.features.originals import load_original
from reid_desktop.features.video import Video
from tests.features.numbered_videos import number_on, numbered_video
from tests.importers.samples import tile, write

START = datetime(2026, 4, 3, 14)
OPEN_GOP = {"x264-params": "open-gop=1"}
KINDS = [
    ("a.mp4", "libx264", {}),
    ("a.mp4", "libx265", {}),
    ("a.mkv", "libx264", OPEN_GOP),
    ("a.ts", "libx264", OPEN_GOP),
    ("a.avi", "libx264", {}),
    ("a.avi", "mpeg4", {}),
    ("a.flv", "libx264", {}),
    ("a.asf", "mpeg4", {}),
    ("a.mpg", "mpeg2video", {}),
    ("a.h264", "libx264", OPEN_GOP),
    ("a.hevc", "libx265", {}),
]


def add_frames(session, video, frames, **options):
    rows = "".join(f"{frame},{track},1,1,160,48\n" for track, frame in enumerate(frames, 1))
    return session.add(write(video.with_suffix(".txt"), rows), frames=video, **options)


@pytest.mark.parametrize(("name", "codec", "options"), KINDS)
def test_each_picture_is_found_at_its_time(tmp_path, name, codec, options):
    with Video(numbered_video(tmp_path / name, 130, codec, **options)) as video:
        assert [frame.timestamp for frame in video.frames()] == pytest.approx(np.arange(130) / 25)
        for number in random.Random(0).sample(range(130), 40):
            assert number_on(video.at(number / 25 + 0.01).image()) == number


@pytest.mark.parametrize(("name", "codec", "options"), KINDS)
def test_after_damage_jumping_gives_what_reading_on_gives(tmp_path, name, codec, options):
    path = numbered_video(tmp_path / name, 130, codec, lose=[25, 60], spoil=[44, 80], **options)
    with Video(path) as video:
        read = [(frame.timestamp, frame.image().tobytes()) for frame in video.frames()]
        assert len(read) > 60
        for timestamp, pixels in reversed(read):
            found = video.at(timestamp)
            assert (found.timestamp, found.image().tobytes() == pixels) == (timestamp, True)
        periods = video.timeline.segments(30)
        in_parts = [frame.timestamp for period in periods for frame in video.frames(*period)]
        assert in_parts == [timestamp for timestamp, _ in read]


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_times_skip_a_pause(session, tmp_path, name):
    video = numbered_video(tmp_path / name, [*range(20), *range(6000, 6020)], rate=10)
    write(tmp_path / "a.txt", "".join(f"{frame},1,1,1,160,48\n" for frame in range(11, 32)))
    session.add(tmp_path / "a.txt", frames=video, start=START, per_track=1)
    (item,) = session.items()
    assert (item.frame, item.time) == (21, START + timedelta(minutes=10))
    assert item.span == pytest.approx((-599, 1))


def test_a_raw_stream_has_its_own_rate_unless_the_user_knows_better(session, tmp_path):
    video = numbered_video(tmp_path / "a.h264", 60, rate=12)
    add_frames(session, video, [49], start=START)
    add_frames(session, video, [37], start=START, fps=6)
    assert [(item.time - START).total_seconds() for item in session.items()] == [4, 6]


def test_a_clock_that_starts_over_goes_on(tmp_path):
    part = numbered_video(tmp_path / "part.ts", 60).read_bytes()
    (tmp_path / "a.ts").write_bytes(part + part)
    with Video(tmp_path / "a.ts") as video:
        assert video.timeline.duration == pytest.approx(4.8)
        assert number_on(video.at(110 / 25).image()) == 50


def test_tile_large_view_export_and_time_agree_after_a_bad_packet(session, tmp_path):
    video = numbered_video(tmp_path / "a.mp4", 400, spoil=[30, 31], bf="0")
    assert add_frames(session, video, [10, 350], start=START).added == 2
    late = session.items()[1]
    session.rename(late.key, "Wanted")
    session.export(tmp_path / "out", "folders", identities=["Wanted"])
    exported = Image.open(next((tmp_path / "out").rglob("*.jpg")))
    # Two pictures gave no frame, so the 350th frame is picture 351, counted from 0.
    assert {*map(number_on, [tile(session, late.key), load_original(late), exported])} == {351}
    assert late.time == START + timedelta(seconds=351 / 25)


@pytest.mark.parametrize("shown", [349, 350, 351])
def test_an_item_without_a_timestamp_is_found_by_its_tile(tmp_path, shown):
    path = numbered_video(tmp_path / "a.mp4", 400, spoil=[30, 31], bf="0")
    with Video(path) as video:
        jpeg = thumbnail(video.at(shown / 25).image())
    assert number_on(load_original(Item("old", path=path, frame=350), tile=jpeg)) == shown
