"""Choosing rows by their class and score. No class is left out unless the user says so."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.values import label
from reid_desktop.importers.numerals import is_number
from reid_desktop.importers.source import ImportOptions, OptionNeeded

_CLASSES_NAMED = 12


class Selection:
    def __init__(self, options: ImportOptions) -> None:
        self._wanted = {_compared(str(name)): str(name) for name in options.classes}
        self._min_score = options.min_score
        self.classes: Counter[str] = Counter()
        self._too_weak = 0

    def takes(self, fields: Mapping[str, str]) -> bool:
        if self._min_score and is_number(score := fields.get("score", "")):
            is_weak = 0 <= float(score.replace(",", ".")) < self._min_score
            self._too_weak += is_weak
            if is_weak:
                return False
        if name := label(fields.get("class", "")) or "":
            self.classes[name] += 1
        return not self._wanted or _compared(name) in self._wanted

    def notes(self) -> list[str]:
        """Once every row has been seen."""
        notes = []
        if len(self.classes) > 1:
            counts = (f"{name} {n:,}" for name, n in self.classes.most_common(_CLASSES_NAMED))
            more = ", …" if len(self.classes) > _CLASSES_NAMED else ""
            taken = " and ".join(self._wanted.values()) or "all"
            notes.append(f"Classes: {', '.join(counts)}{more}. Taken: {taken}.")
        if self._too_weak:
            notes.append(f"Left out for a score below {self._min_score:g}: {self._too_weak:,}.")
        return notes


def require_classes(options: ImportOptions, classes: Sequence[str], path: Path) -> None:
    """A class that is misspelled must not pass for one of which nothing was seen."""
    if options.classes and not classes:
        raise ReidError(f"{path} names no classes to choose from.")
    known = set(map(_compared, classes))
    if unknown := [str(name) for name in options.classes if _compared(str(name)) not in known]:
        raise OptionNeeded(f"{path} has no class {unknown[0]}", "classes", classes)


def _compared(name: str) -> str:
    return (label(name) or "").casefold().removesuffix(".0")
