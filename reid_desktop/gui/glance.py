"""A doubled key press must not decide something that nobody has seen yet."""

from time import monotonic

REACTION_SECONDS = 0.3


class Glance:
    def __init__(self) -> None:
        self._shown_at = monotonic()

    def begin(self) -> None:
        self._shown_at = monotonic()

    @property
    def was_possible(self) -> bool:
        return monotonic() - self._shown_at >= REACTION_SECONDS
