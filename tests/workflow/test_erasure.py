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
