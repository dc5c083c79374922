"""Names for files and folders, made from users' text."""

import re
from collections import Counter
from collections.abc import Iterable
from unicodedata import normalize

from pathvalidate import sanitize_filename

MAX_BYTES = 100
"""Leaves room for a folder, a file and the place above them in Windows' 260 characters."""


class FileNames:
    """Gives out names that every system accepts, and that differ even where case does not count."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._uses = Counter(name.casefold() for name in taken)

    def claim(self, text: str, suffix: str = "") -> str:
        stem = _harmless(text)
        name = f"{stem}{suffix}"
        wanted = name.casefold()
        while self._uses[name.casefold()]:
            self._uses[wanted] += 1
            name = f"{stem} ({self._uses[wanted]}){suffix}"
        self._uses[name.casefold()] += 1
        return name


def _harmless(text: str) -> str:
    # In front, a dot hides a file, a dash reads as an option, and the others as a formula.
    text = re.sub(r"^['\s]*[.\-=+@＝＋－＠]", "_", normalize("NFC", text))
    text = "".join(letter if letter.isprintable() else "_" for letter in text)
    text = text.encode()[:MAX_BYTES].decode(errors="ignore")
    return str(sanitize_filename(text, "_", platform="universal")) or "_"
