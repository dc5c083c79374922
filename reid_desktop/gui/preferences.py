"""What the window remembers about its user, apart from any session."""

from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar, cast

from PySide6.QtCore import QByteArray, QSettings

T = TypeVar("T")
RECENT_KEPT = 8


@dataclass(frozen=True)
class Preference(Generic[T]):
    name: str
    default: T

    def get(self) -> T:
        return cast(T, _settings().value(self.name, self.default, type(self.default)))

    def set(self, value: T) -> None:
        _settings().setValue(self.name, value)


APPEARANCE = Preference("appearance", "system")
EXAMINER = Preference("examiner", "")
GEOMETRY = Preference("geometry", QByteArray())
LAST_FOLDER = Preference("last_folder", "")
OPERATOR = Preference("operator", "")
RECENT = Preference[list[str]]("recent", [])
TILE_COLUMN = Preference("tile_column", "")
TILE_SIDE = Preference("tile_side", 0)
"""0 until the user chooses."""


def recent_sessions() -> list[Path]:
    """Those that are still there, latest first."""
    return [path for path in map(Path, RECENT.get()) if path.exists()]


def remember_session(path: Path) -> None:
    RECENT.set(list(dict.fromkeys([str(path), *RECENT.get()]))[:RECENT_KEPT])


def _settings() -> QSettings:
    return QSettings(
        QSettings.Format.IniFormat, QSettings.Scope.UserScope, "reid-desktop", "window"
    )
