"""Finding the images that a table names, also when it was written on another computer."""

import os
import re
from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path
from unicodedata import normalize
from urllib.parse import unquote

_ABSOLUTE = re.compile(r"/|[A-Za-z]:/")
_ADDRESS = re.compile(r"(?!file:///)[a-z][a-z0-9]+://", re.IGNORECASE)
_FILE_URL = re.compile(r"^file://(/(?=[A-Za-z]:)|(?=/))")


def is_file(path: Path) -> bool:
    """Unlike `Path.is_file`, it is simply False for a name that is too long or not allowed."""
    return os.path.isfile(path)  # noqa: PTH113


class ImageFinder:
    """Settles once, by a `sample` of rows, from which of the `roots` their paths start, and how."""

    def __init__(self, roots: Sequence[Path], sample: Sequence[Mapping[str, str]]) -> None:
        self._root, self._joins, self._dropped = roots[0], True, 0
        sample = [
            fields for fields in sample if "path" in fields and not _ADDRESS.match(fields["path"])
        ]
        best, wanted = (0, roots[0], True, 0), len({self._whole(fields) for fields in sample})
        depth = max((self._whole(fields).count("/") for fields in sample), default=0)
        for way in product(range(depth + 1), (True, False), roots):
            self._dropped, self._joins, self._root = way
            paths = {self.find(fields)[1] for fields in sample}
            # Every camera has an IMG_0001.JPG, so paths that differed must still differ.
            found = sum(map(is_file, paths)) if len(paths) == wanted else 0
            if found > best[0]:
                best = found, self._root, self._joins, self._dropped
            if 2 * found > wanted:
                break
        _, self._root, self._joins, self._dropped = best
        self._example = sample[0] if sample else {}

    def find(self, fields: Mapping[str, str]) -> tuple[str, Path]:
        """The name and the place of a row's file."""
        if _ADDRESS.match(fields["path"]):
            raise ValueError("its path is a web address, which is never fetched; download it first")
        name = self._whole(fields)
        if self._dropped and (_ABSOLUTE.match(name) or self._starts_at_root(name)):
            name = name.split("/", self._dropped)[-1]
        if not name.isascii():  # macOS writes an accent as a character of its own.
            spellings = (
                self._root / s for s in (name, normalize("NFC", name), normalize("NFD", name))
            )
            return name, next(filter(is_file, spellings), self._root / name)
        return name, self._root / name

    def notes(self) -> list[str]:
        if not self._dropped:
            return []
        written, found = self._whole(self._example), self.find(self._example)[1]
        return [f"The images are not where the table says: {written} is taken to be {found}."]

    def _whole(self, fields: Mapping[str, str]) -> str:
        name = fields["path"].replace("\\", "/")
        name = unquote(_FILE_URL.sub("", name)) if _FILE_URL.match(name) else name
        folder = fields.get("folder", "").replace("\\", "/").rstrip("/") if self._joins else ""
        is_whole = folder in ("", ".") or _ABSOLUTE.match(name) or name.startswith(f"{folder}/")
        return name if is_whole else f"{folder}/{name}"

    def _starts_at_root(self, name: str) -> bool:
        return name.split("/")[self._dropped - 1 : self._dropped] == [self._root.name]
