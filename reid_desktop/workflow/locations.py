"""Where a new session goes."""

from itertools import chain, count
from pathlib import Path

from platformdirs import user_documents_path

from reid_desktop.storage.atomic import require_vacant


def new_session_path(source: Path, chosen: str | None) -> Path:
    """The place that the user chose, which must be free, or else one named after the source."""
    target = Path(chosen or vacant_session_path(source)).absolute()
    require_vacant(target)
    return target


def vacant_session_path(source: Path) -> Path:
    """Among the user's documents, since the folder of the evidence must stay as it is."""
    source, folder = source.absolute(), user_documents_path()
    if not folder.is_dir():
        folder = Path.home()
    name = (source.name if source.is_dir() else source.stem).removesuffix(".reid")
    names = chain([name], (f"{name} {number}" for number in count(2)))
    return next(path for name in names if not (path := folder / f"{name}.reid").exists())
