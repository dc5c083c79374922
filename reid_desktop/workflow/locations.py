"""Where a new session goes."""

import os
from itertools import chain, count
from pathlib import Path

from platformdirs import user_documents_path

from reid_desktop.storage.atomic import require_vacant


def new_session_path(source: Path, chosen: str | None) -> Path:
    """The place that the user chose, which must be free, or else one that suits the source."""
    target = Path(chosen or vacant_session_path(source)).absolute()
    require_vacant(target)
    return target


def vacant_session_path(source: Path) -> Path:
    """Named after the source, and beside it if that folder can be written to."""
    source = source.absolute()
    folder = source.parent if os.access(source.parent, os.W_OK) else user_documents_path()
    name = (source.name if source.is_dir() else source.stem).removesuffix(".reid")
    names = chain([name], (f"{name} {number}" for number in count(2)))
    return next(path for name in names if not (path := folder / f"{name}.reid").exists())
