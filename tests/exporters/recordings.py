"""A synthetic case: three numbered videos with a tracker's boxes, and a still to search for."""

from datetime import datetime, timedelta

from PIL import Image

from tests.features.numbered_videos import numbered_video

START = datetime(2026, 4, 3, 14)
TRACKS = {  # camera: minutes after START, and each track's first and last frame at 25 a second
    "gate": (0, {1: (11, 50), 2: (61, 100)}),
    "hall": (10, {1: (26, 75), 2: (90, 120)}),
    "yard": (5, {1: (1, 30)}),
}


def first_key(session, camera, track):
    return next(i.key for i in session.items() if (i.camera, i.track) == (camera, str(track)))


def add_recordings(session, folder):
    folder.mkdir()
    for length, (camera, (minutes, tracks)) in enumerate(TRACKS.items(), start=130):
        numbered_video(folder / f"{camera}.mp4", length)
        lines = (
            f"{frame},{track},{frame},9,30,30\n"
            for track, (first, last) in tracks.items()
            for frame in range(first, last + 1)
        )
        (folder / f"{camera}.txt").write_text("".join(lines))
        session.add(folder / f"{camera}.txt", start=START + timedelta(minutes=minutes))
    Image.new("RGB", (40, 80), "teal").save(folder / "still.png")
    session.add(folder / "still.png", role="probe")


def find_wanted(session):
    """Both tracks at the gate in one go, and the hall's first. The yard's is unsure."""
    session.rank("still.png", cameras=["gate"], until=START + timedelta(minutes=1))
    session.judge("still.png", [first_key(session, "gate", track) for track in (1, 2)], "match")
    session.rank("still.png")
    session.judge("still.png", first_key(session, "hall", 1), "match")
    session.judge("still.png", first_key(session, "yard", 1), "unsure")
    session.pass_over("still.png", first_key(session, "hall", 2))
    session.rename("still.png", "Wanted")
