"""Writes format-2.zip: `python -m tests.storage.make_format_2`. Never once format 2 is released.

Its session has synthetic pictures and footage, every type of action, and every field of an item.
"""

import json
import shutil
import tempfile
from pathlib import Path
from typing import get_args

import numpy as np
from PIL import Image

from reid_desktop import Session
from reid_desktop.domain.actions import Action, Entry
from reid_desktop.domain.items import Item
from reid_desktop.workflow.importing.importing import ProbeImportJob
from tests.crowds import crowd
from tests.importers.test_raw_video import WALKS, film
from tests.storage.facts import facts
from tests.storage.folders import backup

PEOPLE = 14


def write_originals(folder):
    rng = np.random.default_rng(0)
    rows = ["path,key,role,camera,time,identity,truth,encounter,side,x,y,width,height,coat"]
    (folder / "photos").mkdir(parents=True)
    for person in range(PEOPLE):
        looks = rng.integers(40, 216, size=(4, 2, 3))
        for camera in range(3):
            cells = (looks + rng.integers(-30, 30, size=looks.shape)).astype(np.uint8)
            key = f"p{person}c{camera}"
            Image.fromarray(cells).resize((24, 48), 0).save(folder / f"photos/{key}.png")
            time = f"2026-05-04T08:{3 * person + camera:02d}:00" + "+02:00" * (camera == 0)
            time = "1777874400" if key == "p1c1" else time
            listed, met = "Listed" * (person == 12), "dawn" * (person == 13 and camera < 2)
            side = ["left", "right", ""][camera] * (person == 13)
            role = "gallery" if camera == 2 else "both"
            rows.append(
                f"photos/{key}.png,{key},{role},c{camera},{time},{listed},t{person},{met},{side},"
                "2,2,20,44,green"
            )
    (folder / "photos.csv").write_text("\n".join(rows))
    film(folder / "cameras/Door_20260504_090000.mp4", WALKS[:2], range(200))
    film(folder / "cameras/Yard_20260504_090000.mp4", [], range(20))


def work(session, originals, scratch):
    session.add(originals / "photos.csv")
    session.add(originals / "cameras", detector="motion", subject="people")
    ProbeImportJob(
        session.workspace, (originals / "photos/p0c0.png").read_bytes(), None, None
    ).complete()
    session.rename("p11c0", "Erased Person")
    session.erase("Erased Person")
    for person in range(10):
        session.judge(f"p{person}c0", [f"p{person}c1", f"p{person}c2"], "match")
    session.rename("p0c0", "Zoe")
    session.rename("p0c0", "Zoë", distinct=True)
    session.set_note("p0c0", "green bag")
    session.split("p0c0")
    session.rank("p1c0", cameras=["c0"])
    session.judge("p1c0", "p2c0", "strong-negative")
    session.judge("p3c0", "p4c0", "look-alike")
    session.judge("p5c0", "p6c0", "unsure")
    session.retract("p3c0", "p4c0")
    session.pass_over("p7c0", [candidate.key for candidate in session.rank("p7c0", top=3)])
    session.bring_back("p7c0")
    session.finish("p11c1", "new")
    session.split("p12c2")
    session.cut_track([item.key for item in session.items() if item.track][2])
    session.group_encounter(["p10c0", "p10c1"])
    session.correct("p8c1", camera="c9", extra={"coat": "red"})
    session.correct_source("Door_20260504_090000.mp4", start="2026-05-04 10:00")
    session.set_clock_offset("c1", 90)
    session.time_zone = "Europe/Berlin"
    with Session.open(backup(session.path, scratch / "colleague.reid"), operator="second") as other:
        for probe, item in ("p8c0", "p9c0"), ("p6c0", "p7c0"):
            other.judge(probe, item, "match")
            session.judge(probe, item, "strong-negative")
    session.merge(other.path)
    session.settle(session.disagreements()[0], accept=False)
    session.mark_checked("p2c1")
    session.answer(question := session.next_question(), same=[question.candidates[0].key])
    session.build_index(bits=16)
    session.current_probe = "p7c0"


def require_everything(session):
    entries = [entry for step in session.workspace.log.steps() for entry in step.entries]
    for field in Entry.__struct_fields__:
        assert any(getattr(entry, field) for entry in entries), field
    used = {type(entry.action) for entry in entries}
    assert used == set(get_args(Action)), set(get_args(Action)) - used
    blank, items = Item(""), [session.item(one.key, as_imported=True) for one in session.items()]
    for field in Item.__struct_fields__:
        assert any(getattr(item, field) != getattr(blank, field) for item in items), field


def main(scratch):
    kept = scratch / "kept"
    write_originals(originals := scratch / "originals")
    with Session.create(scratch / "case.reid", operator="first") as session:
        work(session, originals, scratch)
    with Session.open(session.path, operator="first") as session:
        session.judge("p11c1", "p11c2", "match")
        session.rename("p11c1", "Only in the journal")
        session.undo()
        session.redo()
        session.judge("p4c0", "p5c0", "match")
        session.undo()
        require_everything(session)
        backup(session.path, kept / "case.reid")
        session.export(kept / "exported.h5", "session")
    with Session.create(kept / "trained.reid", operator="first") as session:
        session.add_features(**crowd(width=16))  # Far smaller to store than a descriptor's.
        for person in range(16):
            session.judge(f"p{person:02d}c0", [f"p{person:02d}c1", f"p{person:02d}c2"], "match")
        session.train()
        session.export(kept / "model.h5", "model")
    (kept / "trained.reid/lock").unlink(missing_ok=True)
    found = {}
    for name in "case.reid", "trained.reid", "exported.h5":
        with Session.open(kept / name, read_only=True) as reader:
            found[name] = facts(reader)
    (kept / "facts.json").write_text(json.dumps(found), encoding="utf-8")
    shutil.copytree(originals, kept / "originals")
    shutil.make_archive(Path(__file__).with_name("format-2"), "zip", kept)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
