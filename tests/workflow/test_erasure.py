import numpy as np
import pytest
from PIL import Image

from reid_desktop import Session
from reid_desktop.domain.errors import Cancelled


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
