"""Workers on this machine, of which any may die or hang without harm to the others."""

from __future__ import annotations

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

import pebble

from interp.pool.base import Lost, Pool, Task
from interp.pool.subprocesses import kill_running

_Result = TypeVar("_Result")

pebble.CONSTS.sleep_unit = 0.02  # Each command waits this long for the pool to end.
pebble.CONSTS.term_timeout = 0.3  # A worker inside a solver heeds only SIGKILL.

_known: Sequence[Task[Any]] = ()  # in a worker


@contextmanager
def in_workers(jobs: int, known: Sequence[Task[object]]) -> Iterator[Pool]:
    pool = _LocalPool(jobs, known)
    try:
        yield pool
    finally:
        pool.stop()


class _LocalPool(Pool):
    def __init__(self, jobs: int, known: Sequence[Task[object]]) -> None:
        self._jobs, self._places = jobs, {id(task): at for at, task in enumerate(known)}
        self._new = partial(
            pebble.ProcessPool, jobs, initializer=_start, initargs=(sys.getrecursionlimit(), known)
        )
        self._pool = self._new()

    def submit(self, task: Task[_Result], seconds: float | None = None) -> Future[_Result]:
        if not self._pool.active:  # as after the death of an idle worker
            self.stop()
            self._pool = self._new()
        place = self._places.get(id(task))
        sent = task if place is None else partial(_run_known, place)
        return self._pool.schedule(sent, timeout=seconds)

    def capacity(self) -> int:
        return 2 * self._jobs

    def result(self, future: Future[_Result]) -> _Result | Lost:
        try:
            return future.result()
        except TimeoutError as error:
            return Lost(f"stopped after {error.args[1]:g} s")
        except pebble.ProcessExpired as error:
            status = error.exitcode
            cause = signal.strsignal(-status) if status < 0 else f"status {status}"
            return Lost(f"its worker process died ({str(cause).lower()})")
        except BrokenExecutor:
            return Lost("its worker process died")

    def stop(self) -> None:
        self._pool.stop()  # type: ignore[no-untyped-call]
        self._pool.join()


def _start(recursion_limit: int, known: Sequence[Task[Any]]) -> None:
    global _known
    _known = known
    sys.setrecursionlimit(recursion_limit)
    signal.signal(signal.SIGTERM, _end)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _run_known(place: int) -> Any:
    return _known[place]()


def _end_with_parent() -> None:
    """However the command ends, be it by SIGKILL."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    _end()


def _end(*_: object) -> None:
    kill_running()
    os._exit(signal.SIGTERM)
