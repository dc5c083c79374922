import re

import numpy as np
import pytest
from PIL import Image

from reid_desktop import ReidError, Session


def people_and_cameras(folder):
    """As torchreid reads the names."""
    found = (re.search(r"([-\d]+)_c(\d)", path.name) for path in folder.glob("*.jpg"))
    return [(int(match[1]), int(match[2])) for match in found]


def add_named_crops(session, folder, crops):
    rng = np.random.default_rng(0)
    for n in range(len(crops)):
        Image.fromarray(rng.integers(0, 256, (16, 8, 3), np.uint8)).save(folder / f"{n}.png")
    rows = "".join(f"{n}.png,{name},{camera}\n" for n, (name, camera) in enumerate(crops))
    (folder / "crops.csv").write_text(f"path,identity,camera\n{rows}")
    session.add(folder / "crops.csv")


def test_the_split_shares_no_identity_and_every_query_has_an_answer(session, table, tmp_path):
    rng = np.random.default_rng(1)
    crops = [(f"p{rng.integers(20)}", rng.choice(["a", "b", "c", ""])) for _ in range(70)]
    add_named_crops(session, tmp_path, crops)
    out = session.export(tmp_path / "market", "market").path
    train, gallery, queries = (
        people_and_cameras(out / name)
        for name in ("bounding_box_train", "bounding_box_test", "query")
    )
    assert len(train) + len(gallery) + len(queries) == 70
    assert {p for p, _ in train}.isdisjoint(p for p, _ in gallery + queries)
    assert {p for p, _ in queries} == {p for p, _ in gallery} != set()
    unknown = 4
    for person, camera in queries:
        assert camera != unknown
        assert {c for p, c in gallery if p == person} - {camera, unknown}
    rows = table(out / "manifest.csv")
    numbers = {(row["identity"], row["path"].split("/")[1][:4]) for row in rows}
    assert len(numbers) == len(session.identities()) == len({number for _, number in numbers})
    with Image.open(out / rows[0]["path"]) as image:
        assert image.format == "JPEG"
    with Session.create(tmp_path / "again.reid") as again:
        assert again.add(out, format="market").added == 70


def test_identities_that_may_be_one_person_stay_on_one_side(session, table, tmp_path):
    """Each of 16 synthetic people is filed under two names, with three images each."""
    rng, rows = np.random.default_rng(0), ["path,identity,camera,truth"]
    for person in range(16):
        look = rng.integers(30, 226, (8, 4, 3))
        for shot in range(6):
            pixels = (look + rng.integers(-30, 30, look.shape)).astype(np.uint8)
            Image.fromarray(pixels).resize((32, 64)).save(tmp_path / f"{person}-{shot}.png")
            rows.append(f"{person}-{shot}.png,{person}{'ab'[shot // 3]},{shot % 3},{person}")
    (tmp_path / "crops.csv").write_text("\n".join(rows))
    session.add(tmp_path / "crops.csv")
    report = session.export(tmp_path / "market", "market")
    sides = {"train": set(), "test": set(), "query": set()}
    for row in table(report.path / "manifest.csv"):
        sides[row["split"]].add(row["key"].partition("-")[0])
    assert len(sides["train"]) == len(sides["test"]) == 8
    assert sides["train"].isdisjoint(sides["test"] | sides["query"])
    assert session.completeness().likely_duplicates == 16
    assert "Likely duplicates that remain: 16, each pair on one side of the split." in report.notes


def test_one_camera_is_refused_and_seven_are_remarked_on(session, tmp_path):
    add_named_crops(session, tmp_path, [("alone", 1), ("alone", 1), *(("p", n) for n in range(7))])
    with pytest.raises(ReidError, match="two cameras"):
        session.export(tmp_path / "out", "market", identities=["alone"])
    assert "6 cameras" in session.export(tmp_path / "out", "market").notes[0]


@pytest.fixture
def tracked(session, tmp_path):
    """Two cameras, each with tracks 1 and 2 over ten frames, of which five a track are items."""
    rng = np.random.default_rng(0)
    for camera in "east", "west":
        (tmp_path / camera).mkdir()
        for frame in range(1, 11):
            pixels = rng.integers(0, 256, (40, 80, 3), np.uint8)
            Image.fromarray(pixels).save(tmp_path / camera / f"{frame:06}.jpg")
        lines = (
            f"{f},{t},{30 * t - 25 + f},3,12,30,1,-1,-1,-1\n" for f in range(1, 11) for t in (1, 2)
        )
        (tmp_path / f"{camera}.txt").write_text("".join(lines))
        session.add(tmp_path / f"{camera}.txt")
    return session


def key_in(session, camera, track, place=0):
    return [i.key for i in session.items() if (i.camera, i.track) == (camera, str(track))][place]


def ids_along(path, track):
    """Of the track that `tracked` wrote, frame by frame."""
    rows = np.loadtxt(path, int, delimiter=",")
    return rows[rows[:, 2] - rows[:, 0] == 30 * track - 25, 1].tolist()


def test_every_box_comes_back_with_an_id_that_holds_across_cameras(tracked, tmp_path):
    tracked.judge(key_in(tracked, "east", 1), key_in(tracked, "west", 2), "match")
    out = tracked.export(tmp_path / "mot", "mot").path
    for name in "east.txt", "west.txt":
        before, after = (np.loadtxt(f / name, int, delimiter=",") for f in (tmp_path, out))
        assert sorted(np.delete(after, 1, 1).tolist()) == sorted(np.delete(before, 1, 1).tolist())
    ids = [ids_along(out / f"{camera}.txt", t) for camera in ("east", "west") for t in (1, 2)]
    assert ids == [[3] * 10, [2] * 10, [1] * 10, [3] * 10]


def test_tracks_that_nobody_changed_keep_their_ids(session, tracked, tmp_path):
    lines = (f"{f},{t},{5 * t + 1},3,12,30\n" for f in range(1, 11) for t in (10, 0, 7))
    (tmp_path / "east").rename(tmp_path / "gate")
    (tmp_path / "gate.txt").write_text("".join(lines))
    session.add(tmp_path / "gate.txt")
    session.cut_track(key_in(session, "gate", 7), 6)
    report = session.export(tmp_path / "mot", "mot")
    rows = np.loadtxt(report.path / "gate.txt", int, delimiter=",")
    assert {(x, id_) for _, id_, x in rows[:, :3].tolist()} == {(1, 0), (51, 10), (36, 7), (36, 11)}
    assert [ids_along(report.path / "west.txt", t) for t in (1, 2)] == [[1] * 10, [2] * 10]
    assert "each file keeps its own ids" in str(report)


@pytest.mark.parametrize("frame", [5, 6])
def test_a_cut_falls_on_its_frame_even_between_items(tracked, tmp_path, frame):
    tracked.cut_track(key_in(tracked, "east", 1), frame)
    ids = ids_along(tracked.export(tmp_path / "mot", "mot").path / "east.txt", 1)
    assert ids == [1] * (frame - 1) + [ids[-1]] * (11 - frame)
    assert ids[-1] != 1


def test_junk_is_left_out_and_an_id_has_one_box_a_frame(tracked, tmp_path):
    tracked.finish(key_in(tracked, "west", 1), "junk")
    tracked.judge(key_in(tracked, "east", 1), key_in(tracked, "east", 2), "match", overrule=True)
    report = tracked.export(tmp_path / "mot", "mot")
    assert ids_along(report.path / "west.txt", 1) == []
    assert len((report.path / "east.txt").read_text().splitlines()) == 10
    assert report.notes[0].endswith("in that frame: 10.")
