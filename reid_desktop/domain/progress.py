"""How long jobs report, and how they are stopped."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with (stage, done, total). It stops the job by raising `Cancelled`."""


def silent(stage: str, done: int, total: int) -> None:
    """The progress of a job that nobody watches."""
