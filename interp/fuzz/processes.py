"""Worker processes that may end at any moment.

Those of `ProcessPoolExecutor` share one pipe, and it waits for ever on a result that is half sent.
Here each has a pipe of its own, which closes as the worker ends.
"""

from __future__ import annotations

import os
import signal
import traceback
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from multiprocessing import Pipe, Process
from multiprocessing.connection import Connection
from queue import SimpleQueue
from threading import Thread
from typing import Any

from interp.check.opt import kill_running


class Processes(Executor):
    """A task whose worker has died raises `BrokenExecutor`. Shutting down abandons all tasks."""

    def __init__(self, jobs: int) -> None:
        self._listening, self._lifeline = Pipe(duplex=False)
        self._idle: SimpleQueue[Connection] = SimpleQueue()
        self._waiters = ThreadPoolExecutor(jobs)
        self._workers: list[tuple[Process, Connection]] = []
        try:
            for _ in range(jobs):
                self._start()
        except BaseException:  # Python would wait at exit for those that have started.
            self.shutdown()
            raise

    def submit(self, task: Callable[..., Any], /, *args: Any, **named: Any) -> Future[Any]:
        return self._waiters.submit(self._run, partial(task, *args, **named))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._lifeline.close()
        self._waiters.shutdown(cancel_futures=True)
        for process, pipe in self._workers:
            process.join()
            pipe.close()
        self._listening.close()

    def _start(self) -> None:
        ours, theirs = Pipe()
        with theirs:
            process = Process(target=_serve, args=(theirs, self._listening, self._lifeline))
            process.start()
        self._workers.append((process, ours))
        self._idle.put(ours)

    def _run(self, task: Callable[[], Any]) -> Any:
        pipe = self._idle.get()
        try:
            pipe.send(task)
            result, error = pipe.recv()
        except (EOFError, OSError):
            raise BrokenExecutor("a worker process has died") from None
        finally:
            self._idle.put(pipe)
        if error is not None:
            raise error
        return result


def _serve(pipe: Connection, listening: Connection, lifeline: Connection) -> None:
    """A worker ends when the campaign lets go of the lifeline, which a killed one does too."""

    def end(*_: object) -> None:
        kill_running()
        os._exit(0)

    def watch() -> None:
        with suppress(EOFError):
            listening.recv()
        end()

    lifeline.close()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, end)
    Thread(target=watch, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        while True:
            pipe.send(_outcome(pipe.recv()))
    end()


def _outcome(task: Callable[[], Any]) -> tuple[Any, BaseException | None]:
    try:
        return task(), None
    except BaseException as error:
        error.add_note(f"In the worker:\n{traceback.format_exc()}")
        return None, error
