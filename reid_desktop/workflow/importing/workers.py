"""Where extraction runs: on threads, on processes, or on a Dask cluster."""

import multiprocessing
import os
import signal
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from multiprocessing.connection import Connection, wait
from threading import Thread
from typing import NamedTuple, TypeVar

import numpy as np

from reid_desktop.domain.errors import ReidError

Job = TypeVar("Job")
Result = TypeVar("Result")

MAX_WORKERS = 60
"""Windows cannot wait for more processes."""
CONNECT_SECONDS = 10


class Workers(NamedTuple):
    executor: Executor
    size: int

    def in_order(
        self, work: Callable[[Job], Result], jobs: Iterable[Job], waiting: Callable[[], None]
    ) -> Generator[Result]:
        """Only a few jobs are ahead of their results, so memory does not grow with their number."""
        ahead: deque[Future[Result]] = deque()
        try:
            for job in jobs:
                ahead.append(self.executor.submit(work, job))
                if len(ahead) > 2 * self.size:
                    yield _awaited(ahead.popleft(), waiting)
            while ahead:
                yield _awaited(ahead.popleft(), waiting)
        finally:
            for future in ahead:
                future.cancel()


@contextmanager
def threads() -> Iterator[Workers]:
    """They start at once and share one model, but take turns at whatever Python does itself."""
    with ThreadPoolExecutor(cores()) as executor:
        yield Workers(executor, cores())


@contextmanager
def processes() -> Iterator[Workers]:
    import loky

    lifeline, our_end = multiprocessing.Pipe(duplex=False)
    executor: Executor
    if getattr(sys, "frozen", False):  # loky needs an interpreter to start, and there is none.
        spawn = multiprocessing.get_context("spawn")
        executor = ProcessPoolExecutor(cores(), spawn, _settle_in, (lifeline,))
    else:  # Unlike the standard pool, it does not run the user's script again in each worker.
        executor = loky.ProcessPoolExecutor(cores(), initializer=_settle_in, initargs=(lifeline,))
    with lifeline, our_end, executor:
        yield Workers(executor, cores())


@contextmanager
def cluster(address: str) -> Iterator[Workers]:
    try:
        from distributed import Client
    except ImportError:
        raise ReidError("A Dask cluster needs: pip install 'reid-desktop[cluster]'.") from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ReidError(f"Cannot reach a Dask scheduler at {address}.") from error
    with client:
        size = max(sum(client.nthreads().values()), 4)  # Workers may still be joining.
        try:
            yield Workers(client.get_executor(pure=False), size)
        except ReidError:
            raise
        except Exception as error:  # A lost scheduler, or a worker without this package.
            raise ReidError(f"The cluster at {address} failed ({error!r}).") from error


def cores() -> int:
    import loky

    return min(int(loky.cpu_count()), MAX_WORKERS)


def _awaited(future: Future[Result], waiting: Callable[[], None]) -> Result:
    """`waiting` is the chance to cancel."""
    while True:
        try:
            return future.result(timeout=0.2)
        except TimeoutError:
            if future.done():
                return future.result()
        waiting()


def _settle_in(lifeline: Connection) -> None:
    from threadpoolctl import threadpool_limits

    threadpool_limits(1)
    # Once it has freed a large block, glibc stops mapping and unmapping every smaller one.
    np.empty(30_000_000, np.uint8)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the parent to handle.
    Thread(target=_end_with_parent, args=(lifeline,), daemon=True).start()


def _end_with_parent(lifeline: Connection) -> None:
    """Nothing is ever sent, so the pipe stirs only when the parent is gone, even by a kill."""
    wait([lifeline])
    os._exit(1)
