"""Finding someone's names in keys, paths and other text, to put a stand-in in their place."""

import re
import unicodedata
from collections.abc import Collection


class Mentions:
    """Names as whole words, with any of the separators that file names use.

    `others` stay, even if they contain one of the names.
    """

    def __init__(self, names: Collection[str], others: Collection[str], stand_in: str) -> None:
        self._stand_in = stand_in
        self._anywhere = re.compile(_any_of(names), re.IGNORECASE)
        longer = _any_of([other for other in others if self._anywhere.search(other)])
        in_prose = f"(?i:{_any_of(list(filter(is_full_name, names)))})|{_any_of(names)}"
        self._in_label, self._in_prose = (
            re.compile(rf"(?<![^\W_])(?:(?P<other>(?i:{longer}))|{own})(?![^\W_]|[\u0300-\u036f])")
            for own in (f"(?i:{_any_of(names)})", in_prose)
        )

    def may_be_in(self, text: str) -> bool:
        return bool(self._anywhere.search(text))

    def taken_out(self, text: str) -> str:
        """In any case."""
        return self._in_label.sub(self._replacement, text)

    def taken_out_of_prose(self, text: str) -> str:
        """A name of one word counts only in its own case: Scar is a lion, and a scar is not."""
        return self._in_prose.sub(self._replacement, text)

    def _replacement(self, found: re.Match[str]) -> str:
        return found["other"] or self._stand_in


def is_full_name(name: str) -> bool:
    """One of several words is hardly ever an ordinary word, or a part of a place's name."""
    return len(name.split()) > 1


def _any_of(names: Collection[str]) -> str:
    # macOS parts an accent from its letter in file names.
    forms = {unicodedata.normalize(form, name) for name in names for form in ("NFC", "NFD")}
    longest_first = sorted(forms, key=len, reverse=True)
    spellings = ("[ _.-]?".join(map(re.escape, name.split())) for name in longest_first)
    return "|".join(spellings) or "(?!)"
