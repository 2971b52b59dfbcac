"""Tasks in forked workers, of which any may die or hang without harm to the others."""

from __future__ import annotations

import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from time import monotonic
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

_Result = TypeVar("_Result")


@dataclass(frozen=True, slots=True)
class Lost:
    """Stands for the result of a task whose worker died, or had to be killed."""

    reason: str


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_parallel(
    tasks: Sequence[Callable[[], _Result]],
    jobs: int,
    patience: float | None = None,
    on_done: Callable[[], object] = lambda: None,
) -> Iterator[_Result | Lost]:
    """The results, in order. A task gets `patience` seconds. With `jobs` 0, nothing is forked."""
    if not jobs or len(tasks) <= 1:
        for task in tasks:
            result = task()
            on_done()
            yield result
        return
    pool = _Pool(tasks, jobs, patience)
    ready: dict[int, _Result | Lost] = {}
    try:
        for index in range(len(tasks)):
            while index not in ready:
                for number, answer in pool.collect():
                    ready[number] = answer
                    on_done()
            yield ready.pop(index)
    finally:
        pool.close()


@dataclass(slots=True)
class _Worker:
    pid: int
    pipe: Connection
    task: int = 0
    since: float = 0.0


class _Pool:
    """Workers inherit the tasks, so only an index goes out and only a result comes back."""

    def __init__(self, tasks: Sequence[Callable[[], Any]], jobs: int, patience: float | None):
        self.tasks, self.jobs, self.patience = tasks, jobs, patience
        self.started = 0
        self.workers: list[_Worker] = []

    def collect(self) -> list[tuple[int, Any]]:
        from multiprocessing.connection import wait

        while len(self.workers) < self.jobs and self.started < len(self.tasks):
            self._assign(self._fork())
        answered = wait([worker.pipe for worker in self.workers], timeout=1)
        results: list[tuple[int, Any]] = []
        for worker in list(self.workers):
            if worker.pipe in answered:
                results.append((worker.task, self._receive(worker)))
            elif self.patience is not None and monotonic() - worker.since > self.patience:
                self._end(worker)
                results.append((worker.task, Lost(f"stopped after {self.patience:g} s")))
        return results

    def close(self) -> None:
        for worker in list(self.workers):
            self._end(worker)

    def _receive(self, worker: _Worker) -> Any:
        try:
            result = worker.pipe.recv()
        except (EOFError, OSError):
            status = self._end(worker)
            cause = signal.strsignal(-status) if status < 0 else f"status {status}"
            return Lost(f"its worker process died ({str(cause).lower()})")
        if self.started < len(self.tasks):
            self._assign(worker)
        else:
            self._end(worker)
        return result

    def _assign(self, worker: _Worker) -> None:
        worker.task, worker.since = self.started, monotonic()
        self.started += 1
        with suppress(OSError):  # it has died, as the next read will tell
            worker.pipe.send(worker.task)

    def _fork(self) -> _Worker:
        from multiprocessing import Pipe

        ours, theirs = Pipe()
        sys.stdout.flush()
        if not (pid := os.fork()):
            try:
                for pipe in (ours, *(worker.pipe for worker in self.workers)):
                    pipe.close()  # so that the parent's death ends the next read
                signal.signal(signal.SIGINT, signal.SIG_IGN)
                while True:
                    theirs.send(self.tasks[theirs.recv()]())
            finally:
                os._exit(1)
        theirs.close()
        self.workers.append(_Worker(pid, ours))
        return self.workers[-1]

    def _end(self, worker: _Worker) -> int:
        self.workers.remove(worker)
        os.kill(worker.pid, signal.SIGKILL)
        worker.pipe.close()
        return os.waitstatus_to_exitcode(os.waitpid(worker.pid, 0)[1])
