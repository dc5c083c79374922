import io
import shutil
from base64 import b64encode

import numpy as np
import pytest
from PIL import Image

from reid_desktop import ReidError, Session
from reid_desktop.domain.errors import Cancelled
from reid_desktop.domain.tracks import boxes_of
from reid_desktop.features.originals import load_original
from reid_desktop.workflow.importing.importing import ProbeImportJob
from tests.crowds import crowd
from tests.importers.samples import picture, pictures, write


@pytest.fixture
def case(session, tmp_path):
    rng = np.random.default_rng(0)
    photos = tmp_path / "photos"
    for name in "Forgotten", "Kept", "Other", "Last":
        (photos / name).mkdir(parents=True)
        for number in range(3):
            pixels = rng.integers(0, 256, (64, 32, 3), np.uint8)
            Image.fromarray(pixels).save(photos / name / f"{number}.png")
        session.add(photos, folders="identity")  # So each is in a gallery file of its own.
    return session


def content(session):
    return b"".join(file.read_bytes() for file in session.path.rglob("*") if file.is_file())


def test_nothing_of_an_erased_identity_is_left_in_any_file(case):
    key = "Forgotten/0.png"
    case.rename(key, "Old alias")
    case.rename(key, "New alias")
    case.set_note(key, "lives by the mill")
    case.judge(key, case.rank(key)[0].key, "strong-negative")
    case.judge("Kept/0.png", "Other/0.png", "look-alike")
    case.pass_over("Kept/0.png", [key, "Last/0.png"])
    case.current_probe = key
    case.build_index(bits=16)
    embedding, row = case.workspace.learned.embedding, case.workspace.catalogue.row(key)
    traces = [
        *(b"Forgotten", b"Old alias", b"New alias", b"by the mill"),
        case.item(key).sha256.encode(),
        case.workspace.catalogue.thumbnail(row),
        case.workspace.catalogue.features[np.array([row])].tobytes(),
        embedding.vectors[row].tobytes(),
    ]
    assert case.workspace.learned.metric.history
    assert all(trace in content(case) for trace in traces)
    del embedding

    assert case.erase("New alias") == 3
    assert [trace for trace in traces if trace in content(case)] == []
    assert case.workspace.learned.metric.history == []
    case.close()
    with Session.open(case.path) as session:
        assert list(session.identities()) == ["Kept", "Other", "Last"]
        assert [(v.probe, v.item) for v in session.verdicts()] == [("Kept/0.png", "Other/0.png")]
        assert session.rank("Kept/0.png")[0].passed_over
        assert (len(session.index), session.current_probe) == (9, None)
        assert session.verify().problems == []


def test_erased_images_come_back_only_when_asked(case, tmp_path):
    with Session.create(tmp_path / "colleague.reid") as colleague:
        colleague.add(case.path)
    case.erase("Forgotten")
    assert case.add(tmp_path / "photos", folders="identity").added == 0
    assert case.merge(colleague.path).items == 0
    assert case.add(tmp_path / "photos", folders="identity", restore_erased=True).added == 3


def test_a_cancelled_erasure_changes_nothing(case):
    def cancel(*_):
        raise Cancelled

    before = content(case)
    with pytest.raises(Cancelled):
        case.erase("Forgotten", progress=cancel)
    assert content(case) == before


def test_erasing_everyone_leaves_an_empty_session(case):
    for name in case.identities():
        case.erase(name)
    assert case.items() == []
    assert [file.name for file in case.path.rglob("*.h5")] == ["session.h5"]


def holding(session, *texts):
    return [text for text in texts if text.encode() in content(session)]


def test_a_note_that_others_share_word_for_word_stays_theirs(people):
    for key in "p00c0", "p01c0":
        people.set_note(key, "suspect")
        people.set_note(key, "Consent on file")
    people.erase("p00c0")
    assert people.note("p01c0") == "Consent on file"


def test_erasing_the_item_that_a_name_was_typed_on_leaves_the_name(people):
    people.rename("p00c0", "Moon")
    people.set_note("p00c0", "scar")
    people.judge("p00c0", ["p01c0", "p01c1"], "match")
    people.split("p00c0")
    people.erase("p00c0")
    assert (people.identities(), people.note("p01c0")) == ({"Moon": ["p01c0", "p01c1"]}, "scar")


def test_text_that_could_mean_two_identities_is_refused(session, run):
    session.add_features(np.eye(6), identities=[2, 2, 2, 5, 5, 5])
    session.judge("0", "3", "look-alike")
    session.rename("3", "1")
    with pytest.raises(ReidError, match="could mean several"):
        session.erase("1")
    session.close()
    assert run("erase", session.path, "1", "--key", "-y").output == "Erased 3 items.\n"
    with Session.open(session.path) as reopened:
        assert reopened.identities() == {"1": ["3", "4", "5"]}


def test_a_namesake_is_erased_by_the_name_that_it_is_shown_under(people):
    people.rename("p00c0", "Moon")
    people.add_features(**crowd(people=1, seed=1) | {"keys": list("xyz")}, identities=["Moon"] * 3)
    people.erase(people.name_of("x"))
    assert people.identities() == {"Moon": ["p00c0"]}


def test_strangers_who_were_filed_under_the_name_lose_it_and_stay_together(case, tmp_path):
    (tmp_path / "photos" / "Forgotten").rename(tmp_path / "Forgotten again")
    assert case.relink(tmp_path / "Forgotten again") == 3
    case.split(["Forgotten/1.png", "Forgotten/2.png"])
    assert case.erase("Forgotten") == 1
    assert holding(case, "Forgotten") == []
    assert case.identities()["ID-0001"] == ["erased-1/1.png", "erased-1/2.png"]


def test_a_name_once_given_to_someone_else_by_mistake_goes_too(people):
    for key, name in ("p01c0", "Bob"), ("p01c0", "Alice"), ("p01c0", "Robert"), ("p00c0", "Alice"):
        people.rename(key, name)
    people.erase("Alice")
    assert holding(people, "Alice") == []
    assert [(one.name, one.retired) for one in people.overview()] == [("Robert", ())]


def test_an_erased_track_stays_out_however_it_is_sampled(session, tracker_file):
    session.add(tracker_file, per_track=2)
    session.erase(next(item.key for item in session.items() if item.track == "1"))
    session.add(tracker_file, per_track=5, camera="renamed")
    tracker_file.write_text(tracker_file.read_text().split("\n", 1)[1])
    session.add(tracker_file, per_track=7)
    assert {item.track for item in session.items()} == {"2"}


def test_the_boxes_beyond_a_cut_go_with_whoever_is_in_them(session, tracker_file):
    session.add(tracker_file, per_track=2)
    early, late = (item.key for item in session.items() if item.track == "1")
    session.cut_track(late, frame=9)
    session.erase(late)
    assert boxes_of(session.item(early))[:, 0].tolist() == list(range(1, 9))


def test_a_pasted_picture_travels_in_the_session_and_goes_with_its_item(case, tmp_path):
    file = io.BytesIO()
    Image.new("RGB", (300, 600), "teal").save(file, "PNG")
    key = ProbeImportJob(case.workspace, file.getvalue(), None, None).complete()
    case.export(tmp_path / "shared.h5")
    with Session.create(tmp_path / "copy.reid") as copy:
        copy.add(tmp_path / "shared.h5")
        assert load_original(copy.item(key)).size == (300, 600)
    assert case.verify().missing_originals == 0
    case.erase(key)
    assert holding(case, b64encode(file.getvalue()).decode()) == []


def test_a_picture_pasted_by_format_1_goes_with_its_last_item_in_its_own_session(
    session, tmp_path, run
):
    path = tmp_path / "case pictures" / "pasted-1.png"
    path.parent.mkdir()
    Image.new("RGB", (32, 64), "teal").save(path)
    for top in (0, 32):
        session.add(path, box=(0, top, 32, 32))
    first, last = (item.key for item in session.items())
    session.erase(first)
    session.close()
    shutil.copytree(session.path, tmp_path / "case.redacted")
    assert str(path) in run("erase", tmp_path / "case.redacted", last, "-y").output
    shutil.rmtree(tmp_path / "case.redacted")
    assert path.exists()
    run("erase", session.path.rename(tmp_path / "case 17.reid"), last, "-y")
    assert not path.exists()


def listed(tmp_path, name, header, rows):
    """A table of noise pictures. Each row starts with its picture's path."""
    for look, row in enumerate(rows):
        picture(tmp_path / row.partition(",")[0], look)
    return write(tmp_path / name, "\n".join([header, *rows]))


def test_the_name_goes_from_sources_cells_cameras_and_filters(session, tmp_path):
    rows = ["a.png,Jane Doe,Jane Doe flat,,,", "b.png,,gate,jane doe,Jane Doe,by Jane Doe"]
    header = "path,identity,camera,mother,truth,encounter"
    session.add(listed(tmp_path, "Jane_Doe.csv", header, [*rows, "c.png,,gate,,,"]))
    session.set_clock_offset("Jane Doe flat", 5)
    session.rank("b.png", cameras=session.cameras())
    session.judge("b.png", "c.png", "match")
    session.correct_source("Jane_Doe.csv", camera="Jane Doe garden")
    session.undo()
    session.erase("Jane Doe")
    assert b"jane" not in content(session).lower()
    assert [source.name for source in session.sources()] == ["erased-1.csv"]
    assert [(item.camera, item.path.exists()) for item in session.items()] == [("gate", True)] * 2


def test_a_recording_that_is_named_after_them_keeps_its_other_tracks(session, tracker_file):
    (tracker_file.parent / "hall").rename(tracker_file.parent / "Jane Doe")
    session.add(tracker_file.rename(tracker_file.with_stem("Jane Doe")), start="2026-04-03", fps=1)
    session.set_clock_offset("Jane Doe", 60)
    times = [item.time for item in session.items() if item.track == "2"]
    session.rename(session.items()[0].key, "Jane Doe")
    session.erase("Jane Doe")
    assert holding(session, "Jane") == []
    assert [[session.item(k).time for k in keys] for keys in session.identities().values()] == [
        times
    ]


def test_a_source_stays_whole_when_some_of_its_items_lose_the_name(session, tmp_path):
    pictures(tmp_path / "Moon case", ["Moon/a.png", "Moon/b.png", "Sun/c.png"])
    session.add(tmp_path / "Moon case", folders="identity")
    session.correct_source("Moon case", camera="gate")
    session.split("Moon/b.png")
    session.erase("Moon")
    assert [(one.items, one.cameras) for one in session.sources()] == [(2, ["gate"])]


def test_a_name_that_is_an_ordinary_word_is_left_in_cameras_and_descriptions(session, tmp_path):
    rows = ["a.png,Scar,,", "Scar ridge/b.png,,Scar ridge,scar on nose", "c.png,,,"]
    session.add(listed(tmp_path, "lions.csv", "path,identity,camera,marks", rows))
    session.correct("c.png", camera="Scar ridge", extra={"marks": "old scar"})
    before = session.items()[1:]
    session.erase("Scar")
    assert session.items() == before


def test_an_accent_is_found_however_the_file_system_spells_it(session, tmp_path):
    pictures(tmp_path / "photos", ["a.png", "b Jose\u0301.png", "c Rene\u0301.png"])
    session.add(tmp_path / "photos")
    session.rename("a.png", "Rene")
    session.rename("a.png", "Jos\xe9")
    session.erase("Jos\xe9")
    assert [item.key for item in session.items()] == ["b erased-1.png", "c Rene\u0301.png"]


def test_an_erased_track_stays_out_when_another_tracker_finds_it(session, tracker_file):
    session.add(tracker_file)
    session.erase(session.items()[0].key)
    lines = (line.split(",") for line in tracker_file.read_text().split())
    moved = (f"{f},1{track},{int(x) + 1},2,29,53,1,-1,-1,-1" for f, track, x, *_ in lines)
    tracker_file.write_text("\n".join(moved))
    session.add(tracker_file)
    assert {item.track for item in session.items()} == {"2", "12"}
