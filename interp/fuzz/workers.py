"""Where a campaign's tasks run: in this process, on the local cores, or on a Dask cluster."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from interp.fuzz.processes import Processes
from semantics.errors import InputError

_CONNECT_SECONDS = 10


@dataclass(frozen=True, slots=True)
class Workers:
    executor: Executor
    ahead: Callable[[], int]  # how many tasks keep them all busy


def start_workers(jobs: int, cluster: str | None = None) -> AbstractContextManager[Workers]:
    if cluster is not None:
        return _on_cluster(cluster)
    return _in_processes(jobs) if jobs > 1 else _in_this_process()


class _Immediate(Executor):
    def submit(self, task: Callable[..., Any], /, *args: Any, **named: Any) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(task(*args, **named))
        return future


@contextmanager
def _in_this_process() -> Iterator[Workers]:
    yield Workers(_Immediate(), lambda: 1)


@contextmanager
def _in_processes(jobs: int) -> Iterator[Workers]:
    with Processes(jobs) as executor:
        yield Workers(executor, lambda: 2 * jobs)


@contextmanager
def _on_cluster(address: str) -> Iterator[Workers]:
    try:
        from distributed import Client, KilledWorker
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
            yield Workers(client.get_executor(pure=False), _threads_of(client))
        except KilledWorker:
            raise InputError("one task has killed several of the cluster's workers") from None
        except Exception as error:
            if client.status == "running" and not isinstance(
                error, CancelledError | CommClosedError
            ):
                raise
            # As it closes, the client would log a traceback of its attempt to reconnect.
            logging.getLogger("distributed.client").disabled = True
            raise InputError(
                f"the Dask scheduler at {address} is gone: go on with --resume"
            ) from None


def _threads_of(client: Any) -> Callable[[], int]:
    """Asked again and again, since workers come and go."""
    return lambda: 2 * max(sum(client.nthreads().values()), 1)


def _require_same_release(client: Any) -> None:
    for worker, theirs in client.run(version, "llpoison", on_error="return").items():
        if theirs != version("llpoison"):
            has = f"llpoison {theirs}" if isinstance(theirs, str) else "no llpoison"
            raise InputError(f"the worker {worker} has {has}, and needs {version('llpoison')}")
