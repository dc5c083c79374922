"""Calling a function in another process, so that a decoder's crash costs one call.

The standard pools cannot tell which call crashed, cannot stop one that is under way, and let their
workers print: a traceback on Ctrl+C, and whatever a C library writes about a damaged file.
"""

import atexit
import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from threading import Timer
from typing import Any, NoReturn

from reid_desktop.domain.errors import Cancelled, ReidError

IDLE_SECONDS = 60
_ONE_THREAD = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")


class Crashed(ReidError):
    def __init__(self, message: str = "A worker process crashed.") -> None:
        super().__init__(message)


class Processes:
    """Any number of threads may call at once. Each takes a process that is idle, or starts one."""

    def __init__(self) -> None:
        self._busy: set[_Process] = set()
        self._stopped = False

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        request = pickle.dumps((function, arguments), pickle.HIGHEST_PROTOCOL)
        try:
            process = _idle.pop()
        except IndexError:
            process = _Process()
        with suppress(Crashed):  # It may have been killed, or have ended for lack of work.
            return self._ask(process, request)
        process = _Process()
        try:
            self._ask(process, pickle.dumps((os.getpid, ())), keep=False)
        except Crashed:
            raise ReidError("Cannot start a worker process; is there memory left?") from None
        return self._ask(process, request)

    def stop(self) -> None:
        """End the calls that are under way."""
        self._stopped = True
        for process in list(self._busy):
            process.kill()

    def _ask(self, process: "_Process", request: bytes, keep: bool = True) -> Any:
        self._busy.add(process)
        try:
            if self._stopped:
                raise Cancelled
            result, error = process.ask(request)
        except BaseException:
            process.close()
            if self._stopped:
                raise Cancelled from None
            raise
        finally:
            self._busy.discard(process)
        if keep:
            _idle.append(process)
        if error:
            raise error
        return result


class _Process:
    def __init__(self) -> None:
        frozen = getattr(sys, "frozen", False)
        environment = os.environ | dict.fromkeys(("REID_DESKTOP_WORKER", *_ONE_THREAD), "1")
        environment["PYTHONPATH"] = os.pathsep.join(str(Path(p).absolute()) for p in sys.path)
        self._child = subprocess.Popen(
            [sys.executable] if frozen else [sys.executable, "-P", "-m", "reid_desktop"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=Path(sys.executable).parent,  # Windows could not rename the user's own folder.
            env=environment,
            start_new_session=True,  # Ctrl+C is for the parent to handle.
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )

    def ask(self, request: bytes) -> Any:
        assert self._child.stdin
        assert self._child.stdout
        try:
            self._child.stdin.write(request)
            self._child.stdin.flush()
            return pickle.load(self._child.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            raise Crashed from None

    def kill(self) -> None:
        self._child.kill()

    def close(self) -> None:
        with suppress(OSError), self._child:
            self.kill()


_idle: list[_Process] = []
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_idle.clear)


@atexit.register
def close_idle() -> None:
    while _idle:
        _idle.pop().close()


def serve() -> NoReturn:
    """The life of a worker. Its pipes end with the parent, even if that is killed."""
    import numpy as np

    # Once it has freed a large block, glibc stops mapping and unmapping every smaller one.
    np.empty(30_000_000, np.uint8)
    requests, answers = os.fdopen(0, "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a library prints must not get among the answers.
    while True:
        idle = Timer(IDLE_SECONDS, os._exit, [0])
        idle.start()
        if not requests.peek(1):
            os._exit(0)
        idle.cancel()
        function, arguments = pickle.load(requests)
        answer: tuple[object, Exception | None]
        try:
            answer = function(*arguments), None
        except Exception as error:
            answer = None, error
        pickle.dump(answer, answers, pickle.HIGHEST_PROTOCOL)
        answers.flush()
