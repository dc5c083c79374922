import os
import shutil

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from reid_desktop import Session
from reid_desktop.cli import main
from tests.crowds import crowd
from tests.herds import survey
from tests.importers.samples import tiny_model

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def session(tmp_path):
    """An empty session."""
    with Session.create(tmp_path / "case.reid", operator="first") as session:
        yield session


@pytest.fixture
def people(session):
    """A session of 20 synthetic people on 3 cameras. `p07c2` is person 7 on camera 2."""
    session.add_features(**crowd())
    return session


@pytest.fixture
def run():
    """Runs `reid-desktop` with the given arguments, and returns click's result."""

    def run(*arguments, **options):
        return CliRunner().invoke(main, [*map(str, arguments)], catch_exceptions=False, **options)

    return run


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """Stands in for Hugging Face: it serves a tiny model, or raises `error`."""

    def fetch(repository, file, revision, local_dir, tqdm_class):
        if fetch.error:
            raise fetch.error
        fetch.revision = revision
        tiny_model(local_dir / file)
        tqdm_class(total=1).update(1)

    fetch.error = fetch.revision = None
    monkeypatch.setattr("huggingface_hub.hf_hub_download", fetch)
    monkeypatch.setattr("reid_desktop.features.downloads.user_data_path", lambda *_, **__: tmp_path)
    return fetch


@pytest.fixture(scope="session")
def _herd(tmp_path_factory):
    folder = tmp_path_factory.mktemp("herd")
    catalogue, season = survey(folder, 5)
    with Session.create(folder / "herd.reid") as session:
        session.add(catalogue, subject="animals")
        session.add(season)
    return session.path


@pytest.fixture
def herd_path(_herd, tmp_path):
    """Five synthetic animals, N0 to N4, in photos such as `old0left.png` and `new0right.png`."""
    return shutil.copytree(_herd, tmp_path / "herd.reid")


_crashed = set()


@pytest.hookimpl(optionalhook=True)
def pytest_handlecrashitem(crashitem, report, sched):
    """A test whose process died runs once more, and shows as a rerun. No failed test does."""
    if crashitem not in _crashed:
        _crashed.add(crashitem)
        sched.mark_test_pending(crashitem)
        report.outcome = "rerun"
        print(f"\nThe process died in {crashitem}, which runs once more.")


def pytest_report_teststatus(report):
    return ("rerun", "R", "RERUN") if report.outcome == "rerun" else None
