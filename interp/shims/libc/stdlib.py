"""stdlib.h and assert.h: ending a program, its environment, integer arithmetic and rand."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import NoReturn

from interp.shims.console import STDERR
from interp.shims.files import Errno, Failure
from interp.shims.libc.signal import abort
from interp.shims.library_call import LibraryCall, after
from interp.shims.process import Exit, Process
from interp.shims.registry import DEFINITIONS, VARIABLES, call_library, in_process, over_terms
from interp.shims.scanning import string
from semantics.terms import Term, const, ite
from semantics.terms.softfloat import DOUBLE, encode
from semantics.types import PTR, VOID, IntType
from semantics.values import Scalar, Value

DEFINITIONS |= dict.fromkeys(("qsort", "qsort_r", "bsearch"), "libc/sorting.ll")


def duplicate(c: LibraryCall, data: bytes) -> Scalar:
    """A block for the program to free."""
    size = IntType(8 * c.word), Scalar(const(8 * c.word, len(data)))
    block = call_library(c, "malloc", PTR, size)
    assert isinstance(block, Scalar)
    c.store(block, data)
    return block


def free(c: LibraryCall, block: Scalar) -> None:
    call_library(c, "free", VOID, (PTR, block))


@in_process("void(int) noreturn io", "exit", "_exit", "_Exit", "quick_exit")
def _exit(c: LibraryCall, status: int) -> NoReturn:
    process = c.process
    if c.name == "quick_exit":
        process.thread_exit_handlers, process.exit_handlers = [], process.kept(_quick_handlers)
    raise Exit(status & 0xFF, runs_handlers=not c.name.startswith("_"))


def _quick_handlers(process: Process) -> list[tuple[Scalar, list[Scalar]]]:
    return []


@in_process("int(ptr captures) state", "at_quick_exit")
def _at_quick_exit(c: LibraryCall, handler: Scalar) -> int:
    c.process.kept(_quick_handlers).append((handler, []))
    return 0


@in_process("ptr(ptr read frees, size, size) allocates errno", "reallocarray")
def _reallocarray(c: LibraryCall, old: Scalar, items: int, size: int) -> Value | None:
    if items * size >> (bits := 8 * c.word):
        raise Failure(Errno.ENOMEM)
    total = IntType(bits), Scalar(const(bits, items * size))
    return call_library(c, "realloc", PTR, (PTR, old), total)


@in_process("void() noreturn io", "abort", "__stack_chk_fail")
def _abort(c: LibraryCall) -> NoReturn:
    abort(c, f"by calling @{c.name}")


@in_process("void(ptr read, ptr read, unsigned, ptr read) noreturn io", "__assert_fail")
def _assert_fail(
    c: LibraryCall, test: Scalar, file: Scalar, line: int, function: Scalar
) -> NoReturn:
    parts = string(c, file), line, string(c, function), string(c, test)
    c.process.console.write(STDERR, b"%s:%d: %s: Assertion `%s' failed.\n" % parts)
    abort(c, "because an assertion failed")


@in_process("void(ptr read, ptr read, unsigned, ptr read) noreturn io", "__assert_rtn")
def _assert_rtn(
    c: LibraryCall, function: Scalar, file: Scalar, line: int, test: Scalar
) -> NoReturn:
    _assert_fail(c, test, file, line, function)


@in_process("int(ptr captures) state", "atexit")
@in_process("int(ptr captures, ptr captures, ptr) state", "__cxa_atexit")
def _atexit(c: LibraryCall, handler: Scalar, *argument_and_owner: Scalar) -> int:
    c.process.exit_handlers.append((handler, list(argument_and_owner[:1])))
    return 0


def _environment(process: Process) -> dict[bytes, Scalar]:
    """By name, the text `name=value`. It starts empty."""
    return {}


def _environ(process: Process) -> Scalar:
    return process.static("environ", bytes(process.word))


VARIABLES["environ"] = VARIABLES["__environ"] = lambda process: process.kept(_environ)


@in_process("ptr(ptr read) state", "getenv", "secure_getenv")
def _getenv(c: LibraryCall, name: Scalar) -> Scalar | None:
    entry = c.process.kept(_environment).get(key := string(c, name))
    return None if entry is None else after(entry, len(key) + 1)


@in_process("int(ptr read, ptr read, int) state errno", "setenv")
@in_process("int(ptr read) state errno", "unsetenv")
def _setenv(c: LibraryCall, name: Scalar, value: Scalar | None = None, replaces: int = 1) -> int:
    process, key = c.process, string(c, name)
    variables = process.kept(_environment)
    if not key or b"=" in key:
        raise Failure(Errno.EINVAL)
    if value is None:
        variables.pop(key, None)
    elif replaces or key not in variables:
        variables[key] = process.text(key + b"=" + string(c, value))
    return _list_environment(c)


@in_process("int(ptr read captures) state", "putenv")
def _putenv(c: LibraryCall, entry: Scalar) -> int:
    key, is_set, _ = string(c, entry).partition(b"=")
    if not is_set:
        return _setenv(c, entry)
    c.process.kept(_environment)[key] = entry
    return _list_environment(c)


@in_process("int() state", "clearenv")
def _clearenv(c: LibraryCall) -> int:
    c.process.kept(_environment).clear()
    return _list_environment(c)


def _list_environment(c: LibraryCall) -> int:
    process, variables = c.process, c.process.kept(_environment)
    listed = process.static("environ", bytes(process.word * (len(variables) + 1)))
    for index, entry in enumerate(variables.values()):
        process.poke(after(listed, index * process.word), entry)
    for symbol in c.machine.globals.keys() & {"environ", "__environ"}:
        if c.machine.module.variables[symbol].initializer is None:
            process.poke(c.machine.globals[symbol], listed)
    return 0


@over_terms("int(int)", "abs")
@over_terms("long(long)", "labs", "llabs", "imaxabs")
def _abs(c: LibraryCall, number: Term) -> Term:
    is_least = number.eq(1 << number.width - 1)
    c.ub_if(is_least, "is given the least integer, whose magnitude does not fit")
    return ite(number.sign(), -number, number)


@in_process("pair(long, long)", "ldiv", "lldiv", "imaxdiv")
def _ldiv(c: LibraryCall, dividend: int, divisor: int) -> tuple[int, int]:
    bits = c.machine.layout.bits(c.call.type_of(0))
    if not divisor or (dividend, divisor) == (-1 << bits - 1, -1):
        c.undefined("is given numbers whose quotient does not fit")
    quotient = abs(dividend) // abs(divisor) * (1 if (dividend < 0) == (divisor < 0) else -1)
    return quotient, dividend - quotient * divisor


@in_process("long(int, int)", "div")
def _div(c: LibraryCall, dividend: int, divisor: int) -> int:
    """The two fields in one register, as 64-bit targets return them."""
    low, high = _ldiv(c, dividend, divisor)[:: -1 if c.machine.layout.big_endian else 1]
    return low & 0xFFFFFFFF | high << 32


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


@in_process("long() state", "rand", "random")
def _rand(c: LibraryCall) -> int:
    return next(c.process.kept(_random_numbers))


@in_process("void(int) state", "srand", "srandom")
def _srand(c: LibraryCall, seed: int) -> None:
    c.process.state[_random_numbers] = _random_numbers(c.process, seed)


@in_process("long(ptr write, size, int) state", "getrandom")
def getrandom(c: LibraryCall, to: Scalar, count: int, flags: int) -> int:
    """The bytes come from the seed."""
    c.access(to, count, writing=True)
    if count:
        c.store(to, c.machine.frozen(8 * count, "getrandom"))
    return count


@in_process("int(ptr read write)", "rand_r")
def _rand_r(c: LibraryCall, at: Scalar) -> int:
    state, result = c.load_integer(at, 4), 0
    for bits in (11, 10, 10):
        state = state * 1103515245 + 12345 & 0xFFFFFFFF
        result = result << bits | state >> 16 & (1 << bits) - 1
    c.store_integer(at, state, 4)
    return result


@in_process("void(long) state", "srand48")
def _srand48(c: LibraryCall, seed: int) -> None:
    c.process.state[_rand48] = (seed & 0xFFFFFFFF) << 16 | 0x330E


@in_process("long() state", "lrand48")
@in_process("double() state", "drand48")
def _rand48(c: LibraryCall) -> int | Term:
    state: int = c.process.state.get(_rand48, 0) * 0x5DEECE66D + 11 & (1 << 48) - 1
    c.process.state[_rand48] = state
    return state >> 17 if c.name == "lrand48" else const(64, encode(DOUBLE, 0, state, -48))
