"""Where tasks run: in this process, in local workers, or on a Dask cluster."""

from __future__ import annotations

import os
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeAlias, TypeVar

from interp.pool.base import InThisProcess, Lost, Pool, Task

__all__ = ["Jobs", "Lost", "Pool", "cores", "in_parallel", "open_pool"]

# A number of local workers, where 0 is none, or the address of a Dask scheduler.
Jobs: TypeAlias = int | str

_Result = TypeVar("_Result")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def open_pool(jobs: Jobs, known: Sequence[Task[object]] = ()) -> Iterator[Pool]:
    """No local worker outlives this. Each gets the `known` tasks once, as it starts."""
    if isinstance(jobs, str):
        from interp.pool.cluster import on_cluster

        with on_cluster(jobs) as pool:
            yield pool
    elif jobs:
        from interp.pool.local import in_workers

        with in_workers(jobs, known) as pool:
            yield pool
    else:
        yield InThisProcess()


def in_parallel(
    tasks: Sequence[Task[_Result]],
    jobs: Jobs,
    patience: float | None = None,
    on_done: Callable[[], object] = lambda: None,
) -> Generator[_Result | Lost]:
    """The results, in order. A local worker that takes over `patience` seconds on one is killed."""
    if isinstance(jobs, int):
        jobs = min(jobs, len(tasks)) * (len(tasks) > 1)
    ready: dict[int, _Result | Lost] = {}
    with open_pool(jobs, tasks) as pool:
        finished = pool.as_completed(enumerate(tasks), patience)
        for index in range(len(tasks)):
            while index not in ready:
                number, ready[number] = next(finished)
                on_done()
            yield ready.pop(index)
