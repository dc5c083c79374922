"""Where the program starts. It takes charge of Ctrl+C before it imports anything slow."""

import io
import os
import signal
import sys


def main() -> None:
    if os.environ.pop("REID_DESKTOP_WORKER", None):
        from reid_desktop.features.processes import serve

        serve()
    if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:
        signal.signal(signal.SIGINT, _interrupt)
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):  # Redirected on Windows, it has few letters.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    if not sys.warnoptions:
        _quieten_libraries()
    from reid_desktop import cli

    cli.main()


def _interrupt(*_: object) -> None:
    # An interrupt can surface as any error: in the middle of an import, as an ImportError.
    sys.excepthook = lambda *_: print("Aborted!", file=sys.stderr)
    sys.unraisablehook = lambda _: None
    raise KeyboardInterrupt


def _quieten_libraries() -> None:
    """Their warnings are for programmers, who can have them with PYTHONWARNINGS."""
    import logging
    import warnings

    warnings.simplefilter("ignore")
    logging.getLogger().addHandler(logging.NullHandler())


if __name__ == "__main__":
    main()
