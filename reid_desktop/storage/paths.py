"""Paths as a session stores them, which must keep their parts on another system."""

import re
from pathlib import Path

_OF_WINDOWS = re.compile(r"[A-Za-z]:(\\|$)|\\")


def stored_path(text: str) -> Path:
    """On Linux, `C:\\cases\\a.jpg` would be one name, and its folder could not be relinked."""
    return Path(text.replace("\\", "/") + "/" if _OF_WINDOWS.match(text) else text)
