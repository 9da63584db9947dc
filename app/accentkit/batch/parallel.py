"""Mapping a function over many items, on local processes or on a dask cluster."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache, partial
from typing import TypeVar

from threadpoolctl import threadpool_limits

from accentkit.errors import InvalidRequestError
from accentkit.settings import Settings

T = TypeVar("T")
R = TypeVar("R")

_WORTH_PROCESSES = 32  # fewer items finish sooner than workers start
_AHEAD = 64  # items in flight for each worker, so that a long clip idles nobody


@dataclass(frozen=True)
class Compute:
    """Where work runs: on `settings.cores` local processes, or through a dask scheduler."""

    settings: Settings
    scheduler: str | None = None

    def map(self, task: Callable[[Settings, T], R], items: Iterable[T], count: int) -> Iterator[R]:
        """Yield results in the order of the `count` items, holding only a few at a time."""
        if not self.scheduler and (self.settings.cores == 1 or count < _WORTH_PROCESSES):
            with threadpool_limits(1):
                yield from map(partial(task, self.settings), items)
            return
        one_core = self.settings.model_copy(update={"cores": 1})
        running: deque[Future[R]] = deque()
        with ExitStack() as stack:
            if self.scheduler:
                executor, workers = stack.enter_context(_cluster(self.scheduler))
            else:
                executor, workers = _processes(self.settings.cores), self.settings.cores
            stack.callback(lambda: [future.cancel() for future in running])
            for item in items:
                running.append(executor.submit(task, one_core, item))
                while running and (len(running) > _AHEAD * workers or running[0].done()):
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()


@cache
def _processes(count: int) -> Executor:
    """Kept until the program ends, so that each pass over a corpus finds its encoder loaded."""
    return ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _start_worker)


def _start_worker() -> None:
    def leave_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C
    threading.Thread(target=leave_with_parent, daemon=True).start()
    threadpool_limits(1)
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")  # for those not yet loaded


@contextmanager
def _cluster(address: str) -> Iterator[tuple[Executor, int]]:
    try:
        from distributed import Client
    except ImportError:
        raise InvalidRequestError("--scheduler needs the `cluster` extra: install it.") from None
    try:
        client = Client(address, timeout=15, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InvalidRequestError(f"No dask scheduler answers at {address}: {error}") from None
    with client:
        yield client.get_executor(pure=False), max(4, sum(client.nthreads().values()))
