"""Finding and checking the files from which the items were cut."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

import numpy as np

from reid_desktop.domain.arrays import Ints
from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.progress import Progress
from reid_desktop.storage.catalogue import Catalogue
from reid_desktop.storage.exported import is_session
from reid_desktop.workflow.workspace import View

Move = tuple[str, str]
"""A folder's old path and its new one."""


def pasted_outside(view: View, key: str) -> list[Path]:
    """The pictures that format 1 pasted beside a session, and only this identity is cut from."""
    catalogue = view.catalogue
    rows = view.ledger.identities.members(catalogue.row(key))

    def pasted(rows: Ints) -> set[Path]:
        paths = (catalogue.item(row).path for row in rows.tolist())
        return {path for path in paths if path and path.match("* pictures/pasted-*.png")}

    theirs = pasted(rows)
    return sorted(theirs and theirs - pasted(np.setdiff1d(catalogue.rows(), rows)))


def delete_pasted(session: Path, pictures: Iterable[Path]) -> None:
    """Those that lie beside this session, unless their folder bears the name of another."""
    session = session.resolve()
    for picture in pictures:
        folder = picture.resolve().parent
        stem = folder.name.removesuffix(" pictures")
        with suppress(OSError):  # The erasure stands; the command names what is left.
            namesakes = {p for p in folder.parent.iterdir() if p.stem == stem and is_session(p)}
            if folder.parent == session.parent and namesakes <= {session}:
                picture.unlink()


def moves_in_use(moves: Sequence[Move], paths: Iterable[Path]) -> list[Move]:
    """Those that lead to any of these originals."""
    used = set()
    for imported in {path.parent for path in paths}:
        folder = imported
        for place, (old, new) in enumerate(moves):
            if folder.is_relative_to(old):
                used.add(place)
                folder = Path(new) / folder.relative_to(old)
    return [moves[place] for place in sorted(used)]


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
        if item.path and item.sha256 and not item.pasted:
            yield item.path, item.sha256


def _has(path: Path, sha256: str) -> bool:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == sha256
    except OSError:
        return False
