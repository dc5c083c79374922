"""Offline re-identification with a person in the loop."""

from typing import TYPE_CHECKING

from reid_desktop.domain.errors import ReidError
from reid_desktop.version import __version__

if TYPE_CHECKING:
    from reid_desktop.workflow.session import Session
else:

    def __getattr__(name: str) -> object:
        # Session brings NumPy and HDF5 with it, which `--help` should not wait for.
        if name != "Session":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from reid_desktop.workflow.session import Session

        return Session


__all__ = ["ReidError", "Session", "__version__"]
