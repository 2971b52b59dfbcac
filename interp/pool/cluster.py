"""Workers of a Dask cluster that the user runs."""

from __future__ import annotations

import logging
import threading
from collections.abc import Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from importlib.metadata import version
from time import monotonic
from typing import Any, TypeVar

from interp.pool.base import Lost, Pool, Task
from semantics.errors import InputError

_Result = TypeVar("_Result")

_CONNECT_SECONDS = 10
# The term graph is one per process, and a Dask worker may have several threads.
_ONE_AT_A_TIME = threading.Lock()


class ClusterGone(InputError):
    """The scheduler went away while there was work."""


@contextmanager
def on_cluster(address: str) -> Iterator[Pool]:
    try:
        from distributed import Client
        from distributed.comm import CommClosedError
    except ImportError:
        raise InputError("--cluster needs Dask: pip install 'llpoison[cluster]'") from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        _require_same_release(client)
        if not client.nthreads():
            logging.getLogger(__name__).warning("warning: waiting for a worker to join %s", address)
        try:
            yield _ClusterPool(client)
        except Exception as error:
            is_cut_off = isinstance(error, CancelledError | CommClosedError)
            if client.status == "running" and not is_cut_off:
                raise
            # As it closes, the client would log a traceback of its attempt to reconnect.
            logging.getLogger("distributed.client").disabled = True
            raise ClusterGone(f"the Dask scheduler at {address} is gone") from None


class _ClusterPool(Pool):
    def __init__(self, client: Any) -> None:
        self._client, self._executor = client, client.get_executor(pure=False)
        self._threads, self._counted = 1, float("-inf")

    def submit(self, task: Task[_Result], seconds: float | None = None) -> Future[_Result]:
        future: Future[_Result] = self._executor.submit(_alone, task)
        return future

    def capacity(self) -> int:
        if monotonic() - self._counted > 1:  # Workers come and go.
            self._threads, self._counted = sum(self._client.nthreads().values()), monotonic()
        return 2 * max(self._threads, 1)

    def result(self, future: Future[_Result]) -> _Result | Lost:
        from distributed import KilledWorker

        try:
            return future.result()
        except KilledWorker:
            return Lost("it killed several of the cluster's workers")


def _alone(task: Task[_Result]) -> _Result:
    with _ONE_AT_A_TIME:
        return task()


def _require_same_release(client: Any) -> None:
    for worker, theirs in client.run(version, "llpoison", on_error="return").items():
        if theirs != version("llpoison"):
            has = f"llpoison {theirs}" if isinstance(theirs, str) else "no llpoison"
            raise InputError(f"the worker {worker} has {has}, and needs {version('llpoison')}")
