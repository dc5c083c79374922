"""Failures that a user can understand and act on."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class ReidError(Exception):
    """An expected failure. The message is one plain sentence that names the cause."""


class Cancelled(ReidError):
    """The user stopped a long job."""

    def __init__(self, message: str = "Cancelled.") -> None:
        super().__init__(message)


class DamagedFile(ReidError):
    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(f"{path} is damaged: {cause}.")


class NeedsRecovery(ReidError):
    """A session that does not open as it is, but that `Session.recover` can carry on from."""

    def __init__(self, session: Path, cause: str) -> None:
        super().__init__(
            f'{cause} `reid-desktop recover "{session}"` carries on from what can be read, and '
            "deletes nothing."
        )
        self.cause = cause


@contextmanager
def file_errors(verb: str, path: Path) -> Iterator[None]:
    """Turn what the system refuses into 'Cannot <verb> <path>: <cause>.'"""
    try:
        yield
    except OSError as error:
        raise ReidError(f"Cannot {verb} {path}: {error.strerror or error}.") from error
