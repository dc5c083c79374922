"""Finding and checking the files from which the items were cut."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np

from reid_desktop.domain.arrays import Ints
from reid_desktop.domain.errors import ReidError, file_errors
from reid_desktop.domain.progress import Progress
from reid_desktop.storage.catalogue import Catalogue

PASTED_NAME = "pasted-{}.png"

Move = tuple[str, str]
"""A folder's old path and its new one."""


def pasted_folder(session: Path) -> Path:
    """Where pasted pictures are kept: the only originals that the program writes itself."""
    session = session.resolve()
    return session.with_name(f"{session.stem} pictures")


def delete_pasted(session: Path, catalogue: Catalogue, rows: Ints) -> None:
    """Delete the pasted pictures from which only these items were cut."""

    def paths(rows: Ints) -> set[Path]:
        return {path for row in rows.tolist() if (path := catalogue.item(row).path)}

    pasted = set(pasted_folder(session).glob(PASTED_NAME.format("*")))
    if not pasted:
        return
    if theirs := {path for path in paths(rows) if path.resolve() in pasted}:
        for path in theirs - paths(np.setdiff1d(catalogue.rows(), rows)):
            with file_errors("delete", path):
                path.unlink()


def find_moves(catalogue: Catalogue, folder: Path, progress: Progress) -> tuple[list[Move], int]:
    """Where the missing originals are below `folder`, and how many items that mends."""
    if not folder.is_dir():
        raise ReidError(f"{folder} is not a folder.")
    folder = folder.absolute()
    moves: list[Move] = []
    mended = 0
    named = cache(partial(_files_by_name, folder))
    for path, sha256 in _originals(catalogue, "Looking for the originals", progress):
        if path.exists():
            continue
        known = (
            Path(new) / path.relative_to(old) for old, new in moves if path.is_relative_to(old)
        )
        if not any(place.exists() for place in known):
            for old, new in _possible_moves(path, folder, named):
                if _has(new / path.relative_to(old), sha256):
                    moves.append((str(old), str(new)))
                    break
            else:
                continue
        mended += 1
    return moves, mended


def _possible_moves(
    path: Path, folder: Path, named: Callable[[], dict[str, list[Path]]]
) -> Iterator[tuple[Path, Path]]:
    yield from ((old, folder) for old in path.parents if old.parts)
    if not path.is_absolute():  # An exported session has a label for the folder that was imported.
        label, *rest = path.parts
        for found in named().get(path.name, ()):
            if rest and found.parts[-len(rest) :] == tuple(rest):
                yield Path(label), found.parents[len(rest) - 1]


def _files_by_name(folder: Path) -> dict[str, list[Path]]:
    found = defaultdict(list)
    for path in folder.rglob("*"):
        found[path.name].append(path)
    return found


def changed_originals(catalogue: Catalogue, progress: Progress) -> tuple[list[Path], int]:
    """The originals that are not what was imported, and how many are missing."""
    originals = dict(_originals(catalogue, "Listing the originals", progress))
    changed, missing = [], 0
    for done, (path, sha256) in enumerate(originals.items()):
        progress("Checking the originals", done, len(originals))
        if not path.exists():
            missing += 1
        elif not _has(path, sha256):
            changed.append(path)
    return changed, missing


def _originals(catalogue: Catalogue, stage: str, progress: Progress) -> Iterator[tuple[Path, str]]:
    for row in range(len(catalogue)):
        if row % 1000 == 0:
            progress(stage, row, len(catalogue))
        item = catalogue.item(row)
        if item.path and item.sha256:
            yield item.path, item.sha256


def _has(path: Path, sha256: str) -> bool:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == sha256
    except OSError:
        return False
