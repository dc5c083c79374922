"""Every release must open these sessions whole, so the archives are never made again.

format-1.zip has the demo's synthetic people: one erased item, simulated verdicts, an ensemble, an
index, and a match and an undone match that are only in the journal.
"""

import io
import shutil
from datetime import datetime
from pathlib import Path

import pytest
from PIL import Image

from reid_desktop import Session

VERDICTS = [
    ("0001.jpg", "0002.jpg", "match"),
    ("0005.jpg", "0006.jpg", "match"),
    ("0008.jpg", "0010.jpg", "match"),
    ("0009.jpg", "0013.jpg", "match"),
    ("0019.jpg", "0020.jpg", "match"),
    ("0022.jpg", "0023.jpg", "match"),
    ("0001.jpg", "0005.jpg", "strong-negative"),
    ("0001.jpg", "0009.jpg", "unsure"),
    ("0001.jpg", "0003.jpg", "match"),
]


@pytest.fixture
def released(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format-1.zip"), tmp_path)
    with Session.open(tmp_path / "format-1.reid") as session:
        assert session.recoveries == []
        yield session


def test_format_1_keeps_its_items_and_decisions(released):
    assert [(v.probe, v.item, v.kind) for v in released.verdicts()] == VERDICTS
    assert released.identities()["Zoë"] == ["0001.jpg", "0002.jpg", "0003.jpg"]
    assert (released.note("0002.jpg"), released.outcome("0027.jpg")) == ("green bag", "new")
    assert (len(released.items()), released.current_probe) == (35, "0005.jpg")
    assert released.item("0001.jpg").time == datetime(2026, 5, 4, 8, 45, 34)
    assert Image.open(io.BytesIO(released.catalogue.thumbnail(0))).format == "JPEG"
    assert released.verify().problems == []


def test_format_1_keeps_what_was_learned(released):
    for automatic, score in (False, 0.8531), (True, 0.9691):
        best = released.rank("0001.jpg", automatic=automatic)[0]
        assert (best.key, best.score) == ("0004.jpg", pytest.approx(score, abs=1e-3))
    assert released.rank("0001.jpg")[-1].passed_over
    assert released.index.bits == 32


def test_format_1_can_be_worked_on(released):
    released.redo()
    assert released.confirmed("0005.jpg") == ["0005.jpg", "0006.jpg", "0007.jpg"]
    while released.undo():
        pass
    assert (released.verdicts(), released.identities()) == ([], {})
