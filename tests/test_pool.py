import multiprocessing
import os
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pytest

from interp.pool import Lost, in_parallel, open_pool

EXAMPLES = Path(__file__).parents[1] / "examples"
# What Windows lacks. Python's own `subprocess` and `multiprocessing` are let in first.
WITHOUT_FORK = """
import multiprocessing, os, signal, sys
import multiprocessing.popen_spawn_posix
multiprocessing.set_start_method("spawn")
del os.fork, signal.SIGALRM
sys.modules["fcntl"] = None
from interp.cli import main
main()
"""
needs_proc = pytest.mark.skipif(not Path("/proc/self").exists(), reason="needs /proc")


@pytest.fixture(params=["fork", "spawn"])
def start_method(request):
    before = multiprocessing.get_start_method(allow_none=True)
    multiprocessing.set_start_method(request.param, force=True)
    yield
    multiprocessing.set_start_method(before, force=True)


def test_results_come_in_order_whichever_ends_first(start_method):
    tasks = [partial(time.sleep, 0.2), partial(abs, -1), partial(abs, -2)]
    assert list(in_parallel(tasks, 2)) == [None, 1, 2]


def test_a_worker_that_dies_loses_one_task(start_method):
    tasks = [partial(signal.raise_signal, signal.SIGKILL), partial(abs, -2), partial(abs, -3)]
    assert list(in_parallel(tasks, 1)) == [Lost("its worker process died (killed)"), 2, 3]


def test_a_worker_that_hangs_is_stopped():
    tasks = [partial(time.sleep, 600)] * 2
    assert list(in_parallel(tasks, 2, patience=0.1)) == [Lost("stopped after 0.1 s")] * 2


def test_an_error_in_a_task_is_raised_and_spares_the_workers():
    with open_pool(2) as pool:
        with pytest.raises(ZeroDivisionError):
            pool.result(pool.submit(partial(divmod, 1, 0)))
        assert pool.result(pool.submit(partial(abs, -5))) == 5


def test_the_death_of_an_idle_worker_is_survived():
    with open_pool(1) as pool:
        os.kill(pool.result(pool.submit(os.getpid)), signal.SIGKILL)
        time.sleep(0.2)
        results = [pool.result(pool.submit(partial(abs, -5))) for _ in range(2)]
    assert results[-1] == 5


@pytest.mark.parametrize(
    ("words", "status"),
    [
        (["check", EXAMPLES / "fold.ll", "-m", "llvm", "-m", "freezing-load"], 1),
        (["fuzz", "--rewrite", "mask-to-remainder", "--programs", "25", "--out", "out"], 0),
    ],
)
def test_commands_need_neither_fork_nor_fcntl(words, status, tmp_path):
    command = [sys.executable, "-c", WITHOUT_FORK, *words, "-j2"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert "Traceback" not in done.stderr
    assert done.returncode == status and "unknown" not in done.stdout


def children(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for each in lists for child in each.read_text().split()]


def is_alive(pid):
    try:
        return "zombie" not in Path(f"/proc/{pid}/status").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return False


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


SLEEPERS = """
import functools, time
from interp.pool import in_parallel
list(in_parallel([functools.partial(time.sleep, 600)] * 2, 2))
"""
HUNG_OPT = ["-m", "interp.cli", "check", EXAMPLES / "fold.ll", "--opt", "sleep 600"]


@needs_proc
@pytest.mark.parametrize(
    ("words", "count", "number"),
    [
        (["-c", SLEEPERS], 2, signal.SIGTERM),
        (["-c", SLEEPERS], 2, signal.SIGKILL),
        (HUNG_OPT, 1, signal.SIGTERM),
    ],
)
def test_no_process_outlives_the_command(words, count, number):
    with subprocess.Popen([sys.executable, *words]) as command:
        until(lambda: len(children(command.pid)) >= count)
        time.sleep(0.2)
        started = children(command.pid)
        command.send_signal(number)
    assert command.returncode == -number
    until(lambda: not any(map(is_alive, started)))
