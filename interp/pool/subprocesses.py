"""The user's own programs, such as `opt`, of which none outlives the command that started it."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

_RUNNING: set[subprocess.Popen[bytes]] = set()


@contextmanager
def started(words: Sequence[str], **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    """It has a process group of its own, so that what a wrapper script starts ends with it."""
    group = None if sys.platform == "win32" else 0
    with _ending_on_sigterm(), subprocess.Popen(words, process_group=group, **options) as process:
        try:
            _RUNNING.add(process)
            yield process
        finally:
            kill(process)
            _RUNNING.discard(process)


def kill(process: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)


def kill_running() -> None:
    """For a process that is about to end without unwinding."""
    for process in list(_RUNNING):
        kill(process)


@contextmanager
def _ending_on_sigterm() -> Iterator[None]:
    """Only for so long, since a handler in Python would wait for a solver to return."""

    def end(number: int, _: object) -> None:
        kill_running()
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGTERM) is not signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, end)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
