"""Data files that ship with the program."""

from pathlib import Path


def resource(name: str) -> Path:
    """Where a shipped file is, whether the program is editable, installed or frozen."""
    return Path(__file__).parent / name
