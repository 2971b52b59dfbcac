import os
import signal
import time

from interp.pool import Lost, in_parallel


def test_results_come_in_order_whichever_ends_first():
    tasks = [lambda: time.sleep(0.2) or "slow", lambda: "quick", lambda: "last"]
    assert list(in_parallel(tasks, 2)) == ["slow", "quick", "last"]


def test_a_worker_that_dies_loses_one_task():
    tasks = [lambda: os.kill(os.getpid(), signal.SIGKILL), lambda: 2, lambda: 3]
    assert list(in_parallel(tasks, 1)) == [Lost("its worker process died (killed)"), 2, 3]


def test_a_worker_that_hangs_is_stopped():
    tasks = [lambda: time.sleep(600), lambda: time.sleep(600)]
    assert list(in_parallel(tasks, 2, patience=0.1)) == [Lost("stopped after 0.1 s")] * 2
