"""The demo as a session."""

from pathlib import Path
from tempfile import TemporaryDirectory

from platformdirs import user_data_path

from reid_desktop.domain.errors import file_errors
from reid_desktop.domain.progress import Progress, silent
from reid_desktop.workflow.demo.crowd import PEOPLE, draw_crowd
from reid_desktop.workflow.session import Session


def demo_folder() -> Path:
    return user_data_path("reid-desktop", appauthor=False) / "demo"


def create_demo(folder: Path, people: int = PEOPLE, progress: Progress = silent) -> Path:
    """The path of the demo session in `folder`. One that is already there keeps its verdicts."""
    path = folder / "Demo.reid"
    if path.exists():
        return path
    manifest = draw_crowd(folder / "synthetic-people", people, progress)
    # Built aside, so that a cancelled demo is never taken for a whole one.
    with file_errors("write", path), TemporaryDirectory(dir=folder) as aside:
        draft = Path(aside) / path.name
        with Session.create(draft) as session:
            session.add(manifest, progress=progress)
        draft.rename(path)
    return path
