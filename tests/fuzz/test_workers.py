"""Local workers, and above all ones that end at a bad moment."""

import os
import signal
import time
from concurrent.futures import BrokenExecutor
from multiprocessing.connection import Connection
from threading import Thread

import pytest

from interp.fuzz.workers import start_workers

PATIENCE = 20  # seconds, spent only on a hang


def send_half_then(action, *arguments):
    """Runs in a worker, and cuts the sending of its own result short."""

    def send(connection, data):
        os.write(connection.fileno(), data[: len(data) // 2])
        action(*arguments)

    Connection._send = send
    return "x" * 1000


def linger(mark):
    mark.touch()
    time.sleep(3 * PATIENCE)


def test_a_worker_killed_in_the_middle_of_a_result_is_noticed():
    with start_workers(2) as workers:
        task = workers.executor.submit(send_half_then, signal.raise_signal, signal.SIGKILL)
        assert isinstance(task.exception(PATIENCE), BrokenExecutor)


def test_stopping_does_not_wait_for_the_rest_of_a_result(tmp_path):
    def campaign():
        with start_workers(2) as workers:
            workers.executor.submit(send_half_then, linger, tmp_path / "half sent")
            while not (tmp_path / "half sent").exists():
                time.sleep(0.01)

    thread = Thread(target=campaign, daemon=True)
    thread.start()
    thread.join(PATIENCE)
    assert not thread.is_alive()


def test_an_error_in_a_task_reaches_the_campaign_and_spares_the_workers():
    with start_workers(2) as workers:
        with pytest.raises(ZeroDivisionError):
            workers.executor.submit(divmod, 1, 0).result()
        assert list(workers.executor.map(abs, range(-5, 0))) == [5, 4, 3, 2, 1]
