"""What every pool does, and the one that starts no process."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from itertools import islice
from typing import TypeAlias, TypeVar

_Key = TypeVar("_Key")
_Result = TypeVar("_Result")

Task: TypeAlias = Callable[[], _Result]  # It must be picklable, and so must its result.


@dataclass(frozen=True, slots=True)
class Lost:
    """Stands for the result of a task whose worker died, or had to be killed."""

    reason: str


class Pool(ABC):
    @abstractmethod
    def submit(self, task: Task[_Result], seconds: float | None = None) -> Future[_Result]:
        """`seconds` holds only where the task's worker can be killed."""

    @abstractmethod
    def capacity(self) -> int:
        """How many tasks in flight keep all workers busy."""

    def result(self, future: Future[_Result]) -> _Result | Lost:
        """What the task itself raised is raised here."""
        return future.result()

    def as_completed(
        self, tasks: Iterable[tuple[_Key, Task[_Result]]], seconds: float | None = None
    ) -> Iterator[tuple[_Key, _Result | Lost]]:
        """A task is drawn only when there is room for it."""
        waiting = iter(tasks)
        running: dict[Future[_Result], _Key] = {}
        while True:
            for key, task in islice(waiting, max(self.capacity() - len(running), 0)):
                running[self.submit(task, seconds)] = key
            if not running:
                return
            for future in wait(running, timeout=1, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), self.result(future)


class InThisProcess(Pool):
    def submit(self, task: Task[_Result], seconds: float | None = None) -> Future[_Result]:
        future: Future[_Result] = Future()
        future.set_result(task())
        return future

    def capacity(self) -> int:
        return 1
