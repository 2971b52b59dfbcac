"""pthread.h for a program of one thread: locks, keys, and what runtimes ask at their start."""

from __future__ import annotations

from interp.shims.files import Errno, Failure
from interp.shims.libc.formatting import VariadicArguments
from interp.shims.libc.stdlib import getrandom
from interp.shims.library_call import LibraryCall, after, is_null
from interp.shims.process import PROCESS_ID, Process
from interp.shims.registry import DEFINITIONS, VARIABLES, in_process
from semantics.errors import LimitReached, Unsupported
from semantics.terms import const
from semantics.types import PTR, IntType
from semantics.values import Scalar

_EPERM, _EBUSY, _EDEADLK = 1, 16, 35
_RECURSIVE, _CHECKING = 1, 2
_KIND = 16  # where glibc's 64-bit mutex has it; the count of locks is kept at its start
_SYSTEM_CALLS = {
    "x86_64": {186: "gettid", 202: "futex", 318: "getrandom", 332: "statx"},
    "aarch64": {178: "gettid", 98: "futex", 278: "getrandom", 291: "statx"},
}

DEFINITIONS["pthread_once"] = "libc/callbacks.ll"
VARIABLES["__libc_single_threaded"] = lambda process: Scalar(const(8, 1))


@in_process("int(ptr write)", "pthread_mutexattr_init")
@in_process("int(ptr write, int)", "pthread_mutexattr_settype")
def _set_kind(c: LibraryCall, attributes: Scalar, kind: int = 0) -> int:
    c.store_integer(attributes, kind, 4)
    return 0


@in_process("int(ptr write, ptr read)", "pthread_mutex_init")
def _mutex_init(c: LibraryCall, mutex: Scalar, attributes: Scalar) -> int:
    c.store(mutex, bytes(_KIND))
    c.store_integer(
        after(mutex, _KIND), 0 if is_null(attributes) else c.load_integer(attributes, 4), 4
    )
    return 0


@in_process("int(ptr read write) sync", "pthread_mutex_lock", "pthread_mutex_trylock")
def _lock(c: LibraryCall, mutex: Scalar) -> int:
    locks, kind = c.load_integer(mutex, 4), c.load_integer(after(mutex, _KIND), 4)
    if locks and kind != _RECURSIVE:
        if "try" in c.name or kind == _CHECKING:
            return _EBUSY if "try" in c.name else _EDEADLK
        raise LimitReached("the only thread waits for a mutex that it holds")
    c.store_integer(mutex, locks + 1, 4)
    return 0


@in_process("int(ptr read write) sync", "pthread_mutex_unlock")
def _unlock(c: LibraryCall, mutex: Scalar) -> int:
    if locks := c.load_integer(mutex, 4):
        c.store_integer(mutex, locks - 1, 4)
    elif not c.load_integer(after(mutex, _KIND), 4):
        c.undefined("is given a mutex that is not locked")
    return 0 if locks else _EPERM


@in_process("int(ptr write, ptr)", "pthread_rwlock_init")
def _rwlock_init(c: LibraryCall, lock: Scalar, attributes: Scalar) -> int:
    c.store_integer(lock, 0, 4)
    return 0


@in_process(
    "int(ptr read write) sync",
    *(f"pthread_rwlock_{verb}lock" for verb in ("rd", "wr", "tryrd", "trywr", "un")),
)
def _rwlock(c: LibraryCall, lock: Scalar) -> int:
    """It counts its readers, or holds -1 for a writer."""
    held, writes = c.load_integer(lock, 4), c.name.endswith("wrlock")
    if c.name.endswith("unlock"):
        if not held:
            c.undefined("is given a lock that is not held")
        held = max(held - 1, 0)
    elif held < 0 or held and writes:
        if "try" in c.name or held < 0:
            return _EBUSY if "try" in c.name else _EDEADLK
        raise LimitReached("the only thread waits for a lock that it holds")
    else:
        held = -1 if writes else held + 1
    c.store_integer(lock, held, 4)
    return 0


@in_process(
    "int(ptr, ptr?)",
    *(f"pthread_{kind}_destroy" for kind in ("rwlock", "mutex", "mutexattr", "cond", "attr")),
    *(f"pthread_cond_{verb}" for verb in ("init", "signal", "broadcast")),
)
@in_process("int()", "sched_yield")
def _concerns_other_threads(c: LibraryCall, *unused: object) -> int:
    return 0


@in_process("long()", "pthread_self")
def _self(c: LibraryCall) -> int:
    return PROCESS_ID


@in_process("int(long, ptr)", "pthread_getattr_np")
def _getattr(c: LibraryCall, thread: int, to: Scalar) -> int:
    """The stack is no range of addresses here."""
    return Errno.ENOSYS


@in_process("long(long) errno", "getauxval")
def _getauxval(c: LibraryCall, key: int) -> int:
    c.set_errno(Errno.ENOENT)
    return 0


def _keys(process: Process) -> list[Scalar]:
    return []


@in_process("int(ptr write, ptr) state", "pthread_key_create")
def _key_create(c: LibraryCall, to: Scalar, destructor: Scalar) -> int:
    """The main thread's destructors do not run at exit."""
    keys = c.process.kept(_keys)
    c.store_integer(to, len(keys), 4)
    keys.append(c.null)
    return 0


@in_process("ptr(unsigned) state", "pthread_getspecific")
def _getspecific(c: LibraryCall, key: int) -> Scalar:
    if key >= len(keys := c.process.kept(_keys)):
        c.undefined("is given a key that was never made")
    return keys[key]


@in_process("int(unsigned, ptr captures) state", "pthread_setspecific")
@in_process("int(unsigned) state", "pthread_key_delete")
def _setspecific(c: LibraryCall, key: int, value: Scalar | None = None) -> int:
    _getspecific(c, key)
    c.process.kept(_keys)[key] = value or c.null
    return 0


@in_process(
    "int(ptr captures, ptr captures, ptr) state", "__cxa_thread_atexit", "__cxa_thread_atexit_impl"
)
def _thread_atexit(c: LibraryCall, destructor: Scalar, argument: Scalar, owner: Scalar) -> int:
    c.process.thread_exit_handlers.append((destructor, [argument]))
    return 0


@in_process("long(long, ... read write) io", "syscall")
def _syscall(c: LibraryCall, number: int) -> int:
    name = _SYSTEM_CALLS.get(c.machine.module.triple.partition("-")[0], {}).get(number)
    rest = VariadicArguments(c, 1)
    if name == "getrandom":
        return getrandom(c, rest.take(PTR), rest.take(IntType(8 * c.word)).bits.ones, 0)
    if name == "statx":
        raise Failure(Errno.ENOSYS)
    if name == "gettid":
        return PROCESS_ID
    if name == "futex" and c.defined(c.call.arguments[2]).bits.ones & 0x7F == 1:
        return 0  # it wakes nobody
    raise Unsupported(f"the system call {name or number}, through @syscall")
