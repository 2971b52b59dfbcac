"""Ending a program, errno, rand, and the little of the C++ runtime that needs no unwinding."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Iterator
from itertools import count, islice
from typing import NoReturn

from interp.exec.console import STDERR
from interp.exec.process import Exit, Process
from interp.exec.regions import NULL_POINTER, Pointer
from interp.shims.libc.calling import define

_SIGNALLED, _SIGILL, _SIGTRAP, _SIGABRT = 128, 4, 5, 6  # as a shell reports them


@define("v:i", "exit")
def _exit(process: Process, status: int) -> NoReturn:
    raise Exit(status & 0xFF, runs_handlers=True)


@define("v:i", "_exit", "_Exit", "quick_exit")
def _exit_at_once(process: Process, status: int) -> NoReturn:
    raise Exit(status & 0xFF)


@define("v:", "abort", "__cxa_pure_virtual", "_ZSt9terminatev")
def _abort(process: Process) -> NoReturn:
    raise Exit(_SIGNALLED + _SIGABRT, cause=f"the program aborts, by calling @{process.calling}")


@define("v:", "llvm.trap", "llvm.debugtrap")
@define("v:i", "llvm.ubsantrap")
def _trap(process: Process, *kind: int) -> NoReturn:
    signal = _SIGTRAP if process.calling == "llvm.debugtrap" else _SIGILL
    raise Exit(_SIGNALLED + signal, cause=f"the program traps, by calling @{process.calling}")


@define("v:rrur", "__assert_fail")
def _assert_fail(
    process: Process, claim: Pointer, file: Pointer, line: int, function: Pointer
) -> NoReturn:
    parts = process.string(file), line, process.string(function), process.string(claim)
    process.console.write(STDERR, b"%s:%d: %s: Assertion `%s' failed.\n" % parts)
    raise Exit(_SIGNALLED + _SIGABRT, cause="the program aborts, because an assertion failed")


@define("v:rrur", "__assert_rtn")
def _assert_rtn(
    process: Process, function: Pointer, file: Pointer, line: int, claim: Pointer
) -> NoReturn:
    _assert_fail(process, claim, file, line, function)


@define("i:a", "atexit")
@define("i:aap", "__cxa_atexit", "__cxa_thread_atexit")
def _atexit(process: Process, handler: Pointer, *argument_and_owner: Pointer) -> int:
    process.exit_handlers.append((handler, list(argument_and_owner[:1])))
    return 0


@define("i:r", "__cxa_guard_acquire")
def _guard_acquire(process: Process, guard: Pointer) -> int:
    return process.read(guard, 1) == b"\0"


@define("v:w", "__cxa_guard_release")
def _guard_release(process: Process, guard: Pointer) -> None:
    process.write(guard, b"\1")


def _errno(process: Process) -> Pointer:
    return process.static("errno", bytes(4))


def set_errno(process: Process, number: int) -> None:
    process.poke(process.kept(_errno)[1], process.encoded(number, 4))


@define("p:", "__errno_location", "__error")
def _errno_location(process: Process) -> Pointer:
    return process.kept(_errno)


@define("p:i", "strerror")
def _strerror(process: Process, number: int) -> Pointer:
    if (key := (_strerror, number)) not in process.state:
        process.state[key] = process.static("the result of @strerror", _message(number) + b"\0")
    text: Pointer = process.state[key]
    return text


@define("v:r", "perror")
def _perror(process: Process, topic: Pointer) -> None:
    message = _message(process.read_integer(process.kept(_errno), 4))
    parts = process.string(topic) if topic[1] else b"", message
    process.console.write(STDERR, b": ".join(filter(None, parts)) + b"\n")


def _message(number: int) -> bytes:
    return os.strerror(number if abs(number) < 1 << 31 else -1).encode()


@define("p:r", "getenv")
def _getenv(process: Process, name: Pointer) -> Pointer:
    """The environment is empty."""
    process.string(name)
    return NULL_POINTER


@define("i:w", "time")
def _time(process: Process, to: Pointer) -> int:
    """Always the epoch, so that a run can be repeated."""
    if to[1]:
        process.write_integer(to, 0, process.word)
    return 0


def _ticks(process: Process) -> Iterator[int]:
    return count()


@define("i:", "clock")
def _clock(process: Process) -> int:
    return next(process.kept(_ticks))


@define("i:i", "abs", "labs", "llabs", "imaxabs")
def _abs(process: Process, number: int) -> int:
    if number == (-1 << 31 if process.calling == "abs" else -1 << 63):
        process.undefined("is given the least integer, whose magnitude does not fit")
    return abs(number)


@define("t:ii", "ldiv", "lldiv", "imaxdiv")
def _ldiv(process: Process, dividend: int, divisor: int, bits: int = 64) -> tuple[int, int]:
    if not divisor or (dividend, divisor) == (-1 << bits - 1, -1):
        process.undefined("is given numbers whose quotient does not fit")
    quotient = abs(dividend) // abs(divisor) * (1 if (dividend < 0) == (divisor < 0) else -1)
    return quotient, dividend - quotient * divisor


@define("i:ii", "div")
def _div(process: Process, dividend: int, divisor: int) -> int:
    """The two fields in one register, as 64-bit targets return them."""
    fields = b"".join(process.encoded(each, 4) for each in _ldiv(process, dividend, divisor, 32))
    return int.from_bytes(process.ordered(fields), "little")


def _random_numbers(process: Process, seed: int = 1) -> Iterator[int]:
    """The additive generator of glibc, so that a program prints what it does natively."""
    state = [seed or 1]
    while len(state) < 31:
        state.append(16807 * state[-1] % (2**31 - 1))
    recent = deque(state + state[:3], maxlen=31)

    def numbers() -> Iterator[int]:
        while True:
            recent.append(recent[0] + recent[-3] & 0xFFFFFFFF)
            yield recent[-1] >> 1

    return islice(numbers(), 310, None)


@define("i:", "rand", "random")
def _rand(process: Process) -> int:
    return next(process.kept(_random_numbers))


@define("v:i", "srand", "srandom")
def _srand(process: Process, seed: int) -> None:
    process.state[_random_numbers] = _random_numbers(process, seed)
