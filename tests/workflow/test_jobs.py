"""Long jobs, with review going on between their start and their commit."""

import shutil

import numpy as np
import pytest

from reid_desktop import ReidError, Session
from reid_desktop.domain.errors import Cancelled
from reid_desktop.workflow.export import ExportJob
from reid_desktop.workflow.importing.importing import ArrayImportJob
from reid_desktop.workflow.indexing import IndexJob
from reid_desktop.workflow.jobs import Query
from reid_desktop.workflow.review.candidates import query_of
from tests.crowds import crowd


def newcomers(session, prefix="n"):
    features = np.random.default_rng(ord(prefix)).normal(size=(10, 32))
    keys = [f"{prefix}{number}" for number in range(10)]
    return ArrayImportJob(session.workspace, features, "both", keys=keys)


def review(session):
    for person in range(5):
        probe = f"p{person:02}c0"
        session.judge(probe, session.rank(probe)[20].key, "match", overrule=True)
    session.rank("p19c0")


def scores(view, _=None):
    allowed = np.ones(len(view.catalogue), bool)
    rows, found = view.scorer().search(query_of(view, 57))(allowed, 10)
    return dict(zip(rows.tolist(), found.tolist(), strict=True)), len(view.ledger.rulings)


def test_a_job_sees_the_session_as_it_stood_at_its_start(people):
    before, job = scores(people.workspace), Query(people.workspace, scores)
    review(people)
    assert scores(people.workspace)[0] != before[0]
    assert job.complete() == before


def test_a_session_exported_during_review_verifies(people, tmp_path):
    job = ExportJob(people.workspace, tmp_path / "out.h5", "session")
    review(people)
    with Session.open(job.complete().path, read_only=True) as exported:
        assert (exported.verify().problems, exported.verdicts()) == ([], [])


@pytest.mark.parametrize("has_run", [False, True])
def test_an_export_under_way_does_not_outlive_an_erasure(people, tmp_path, has_run):
    people.rename("p00c0", "Forgotten")
    job = ExportJob(people.workspace, tmp_path / "out" / "sightings.csv")
    if has_run:
        job.run()
    people.erase("Forgotten")
    if not has_run:
        job.run()
    with pytest.raises(ReidError, match="erased meanwhile"):
        job.commit()
    assert list((tmp_path / "out").glob("*")) == []


def test_a_reader_does_not_export_whom_the_writer_has_since_erased(people, tmp_path):
    people.rename("p00c0", "Forgotten")
    with Session.open(people.path, read_only=True) as reader:
        people.erase("Forgotten")
        with pytest.raises(ReidError, match=r"erased from .* open it again"):
            reader.export(tmp_path / "out" / "sightings.csv")
    assert list((tmp_path / "out").glob("*")) == []


def test_an_import_keeps_the_gallery_to_itself_until_it_is_committed(people):
    first = newcomers(people)
    first.run()
    page = people.rank("p00c0")
    for change in (lambda: newcomers(people, "m"), lambda: people.erase("p00c0")):
        with pytest.raises(ReidError, match="still running"):
            change()
    assert (len(people.items()), people.rank("p00c0")) == (60, page)
    assert first.commit().added == 10
    assert newcomers(people, "m").complete().added == 10
    assert len(people.items()) == 80


def test_a_cancelled_import_keeps_what_it_stored_and_frees_the_gallery(people):
    def cancel(stage, done, total):
        if stage != "Adding features":
            raise Cancelled

    with pytest.raises(Cancelled):
        newcomers(people).complete(cancel)
    assert (len(people.rank("n0", None)), people.erase("n0")) == (69, 1)
    assert not list(people.path.glob(".*"))


@pytest.mark.parametrize("has_run", [False, True])
def test_an_index_removed_during_an_import_stays_removed(people, has_run):
    people.build_index(bits=16)
    job = newcomers(people)
    if has_run:
        job.run()
    people.drop_index()
    if not has_run:
        job.run()
    job.commit()
    with Session.open(people.path, read_only=True) as reader:
        assert (people.index, reader.index) == (None, None)


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_an_index_built_beside_an_import_covers_its_items(people, order):
    people.build_index(bits=16)
    jobs = newcomers(people), IndexJob(people.workspace, None, 32, "itq")
    for job in jobs:
        job.run()
    for place in order:
        jobs[place].commit()
    with Session.open(people.path, read_only=True) as reader:
        assert [(len(s.index), s.index.bits) for s in (people, reader)] == [(70, 32)] * 2


def test_an_index_keeps_its_source_through_a_refit_or_says_that_it_is_gone(people, tmp_path):
    with Session.create(tmp_path / "old.reid") as old:
        old.add_features(**crowd(30))
    people.build_index(old.path, 16)
    assert newcomers(people).complete().notes == []
    people.erase("n0")
    assert (people.index.source, people.index.method, len(people.index)) == ("old.reid", "gth", 69)
    shutil.rmtree(old.path)
    (note,) = newcomers(people, "m").complete().notes
    assert "without its source" in note
    assert (people.index.source, len(people.index)) == ("", 79)


def test_an_index_keeps_its_source_camera_through_a_refit(people):
    people.build_index(people.cameras()[:1], 16)
    source = people.index.source
    newcomers(people).complete()
    assert people.index.source == source != ""
