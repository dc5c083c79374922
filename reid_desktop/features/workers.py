"""Where decoding, detection and description run: on this machine's cores, or on a Dask cluster."""

import copyreg
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from reid_desktop.domain.errors import ReidError
from reid_desktop.features.files import Unreadable
from reid_desktop.features.processes import Crashed, Processes

Task = TypeVar("Task")
Result = TypeVar("Result")

CRASHES_THE_DECODER = "it crashes the decoder"
CONNECT_SECONDS = 10


class Workers(NamedTuple):
    submit: Callable[..., Future[Any]]
    size: int
    waiting: Callable[[], None]
    """Called several times a second while a result is due: the chance to cancel."""
    crash: type[Exception] = Crashed

    def in_order(
        self,
        work: Callable[[Task], Result],
        tasks: Iterable[Task],
        crashed: Callable[[Task], Iterable[Result]],
    ) -> Generator[Result]:
        """Few tasks run ahead, to bound memory. `crashed` answers for one that kills its worker."""
        ahead: deque[tuple[Task, Future[Result]]] = deque()

        def oldest() -> Iterable[Result]:
            task, future = ahead.popleft()
            try:
                return [self._awaited(future)]
            except self.crash:
                return crashed(task)

        try:
            for task in tasks:
                ahead.append((task, self.submit(work, task)))
                if len(ahead) > 2 * self.size:
                    yield from oldest()
            while ahead:
                yield from oldest()
        finally:
            for _, future in ahead:
                future.cancel()

    def decode(self, path: Path, work: Callable[..., Result], *arguments: object) -> Result:
        """One call that decodes this file, which is refused if it crashes the worker."""
        try:
            result: Result = self._awaited(self.submit(work, *arguments))
        except self.crash:
            raise Unreadable(path, CRASHES_THE_DECODER) from None
        return result

    def _awaited(self, future: Future[Result]) -> Result:
        while True:
            try:
                return future.result(timeout=0.2)
            except TimeoutError:
                if future.done():
                    return future.result()
            self.waiting()


@contextmanager
def local(waiting: Callable[[], None] = lambda: None, most: int | None = None) -> Iterator[Workers]:
    size = min(cores(), most or cores())
    processes = Processes()
    with ThreadPoolExecutor(size, "worker") as threads:
        try:
            yield Workers(lambda *call: threads.submit(processes.call, *call), size, waiting)
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
            processes.stop()


@contextmanager
def cluster(address: str, waiting: Callable[[], None]) -> Iterator[Workers]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise ReidError("A Dask cluster needs: pip install 'reid-desktop[cluster]'.") from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ReidError(f"Cannot reach a Dask scheduler at {address}.") from error
    _pickle_paths_for_any_system()
    with client:
        size = max(sum(client.nthreads().values()), 4)  # Workers may still be joining.
        try:
            submit = partial(client.get_executor(pure=False).submit, _on_any_system)
            yield Workers(submit, size, waiting, KilledWorker)
        except ReidError:
            raise
        except Exception as error:  # A lost scheduler, or a worker without this package.
            raise ReidError(f"The cluster at {address} failed ({error!r}).") from error


def _on_any_system(work: Callable[..., Result], *arguments: object) -> Result:
    _pickle_paths_for_any_system()
    return work(*arguments)


def _pickle_paths_for_any_system() -> None:
    """A `WindowsPath` cannot be unpickled on Linux, nor a `PosixPath` on Windows."""
    copyreg.pickle(type(Path()), lambda path: (Path, (path.as_posix(),)))


def cores() -> int:
    """Unlike the standard library, loky knows a container's quota."""
    import loky

    return int(loky.cpu_count())
