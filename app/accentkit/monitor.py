"""A way to follow one request's work from outside: to time it, pause it or stop it."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")


class Monitor:
    """Times each stage, less the stages inside it. Subclasses may wait or raise in the hooks."""

    def __init__(self) -> None:
        self.seconds: defaultdict[str, float] = defaultdict(float)
        self._inside = 0.0

    def checkpoint(self) -> None:
        """Called before each small step of work."""

    def before_holding_much(self) -> None:
        """Called when the request is about to keep a long recording in memory."""

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        started, earlier = time.perf_counter(), self._inside
        self._inside = 0.0
        try:
            yield
        finally:
            elapsed = time.perf_counter() - started
            self.seconds[name] += elapsed - self._inside
            self._inside = earlier + elapsed

    def through(self, name: str, items: Iterable[T]) -> Iterator[T]:
        """Count the making of each item towards a stage."""
        iterator = iter(items)
        while True:
            self.checkpoint()
            with self.stage(name):
                item = next(iterator, None)
            if item is None:
                return
            yield item
