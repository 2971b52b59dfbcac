"""signal.h. A signal comes only from the program itself."""

from __future__ import annotations

from typing import NoReturn

from interp.shims.files import Errno, Failure
from interp.shims.library_call import LibraryCall, after, is_null
from interp.shims.process import SIGNALLED, Exit, Process
from interp.shims.registry import DEFINITIONS, in_process
from memory.provenance import EXPOSED, provenance
from semantics.errors import Unsupported
from semantics.terms import FALSE, Term, const
from semantics.values import Scalar

_SIGABRT, _SIGKILL, _SIGSTOP, _SIGNALS = 6, 9, 19, range(1, 65)
_IGNORED_BY_DEFAULT = (17, 18, 23, 28)
_SIG_DFL, _SIG_IGN = 0, 1
_SA_SIGINFO, _SA_RESETHAND = 4, 1 << 31
_SET = 128  # bytes of a sigset_t

DEFINITIONS["raise"] = "libc/callbacks.ll"


def _actions(process: Process) -> dict[int, tuple[Scalar, int]]:
    """By signal, the handler and its flags."""
    return {}


def _action(
    c: LibraryCall, signal: int, new: tuple[Scalar, int] | None = None
) -> tuple[Scalar, int]:
    if signal not in _SIGNALS or new and signal in (_SIGKILL, _SIGSTOP):
        raise Failure(Errno.EINVAL)
    actions = c.process.kept(_actions)
    old = actions.get(signal, (c.null, 0))
    actions[signal] = new or old
    return old


def abort(c: LibraryCall, how: str) -> NoReturn:
    if _action(c, _SIGABRT)[0].bits.ones not in (_SIG_DFL, _SIG_IGN):
        raise Unsupported("aborting while SIGABRT has a handler")
    raise Exit(SIGNALLED + _SIGABRT, cause=f"the program aborts, {how}")


@in_process("ptr(int, ptr captures) state errno", "signal", "bsd_signal", "__sysv_signal")
def _signal(c: LibraryCall, signal: int, handler: Scalar) -> Scalar:
    try:
        return _action(c, signal, (handler, _SA_RESETHAND * ("sysv" in c.name)))[0]
    except Failure as failure:
        c.set_errno(failure.number)
        return after(c.null, -1)


@in_process("long(int, size) state errno", "signal")
def _signal_by_address(c: LibraryCall, signal: int, address: int) -> Term:
    """As Rust declares it."""
    return _signal(c, signal, Scalar(c.null.bits + address, FALSE, provenance(EXPOSED))).bits


@in_process("int(int, ptr read, ptr write) state errno", "sigaction")
def _sigaction(c: LibraryCall, signal: int, new: Scalar, old: Scalar) -> int:
    flags = c.word + _SET
    wanted = None if is_null(new) else (c.load(new), c.load_integer(after(new, flags), 4))
    handler, was = _action(c, signal, wanted)
    if not is_null(old):
        c.store(old, bytes(flags + 2 * c.word))
        c.store_value(old, handler)
        c.store_integer(after(old, flags), was, 4)
    return 0


@in_process("ptr(int) state", "raise.handler")
def _handler(c: LibraryCall, signal: int) -> Scalar | None:
    """What `raise` has to call, if anything."""
    handler, flags = _action(c, signal)
    if handler.bits.ones == _SIG_DFL and signal not in (0, *_IGNORED_BY_DEFAULT):
        raise Exit(SIGNALLED + signal, cause=f"the program raises signal {signal}")
    if handler.bits.ones in (_SIG_DFL, _SIG_IGN):
        return None
    if flags & _SA_SIGINFO:
        raise Unsupported("a signal handler that takes a siginfo_t")
    if flags & _SA_RESETHAND:
        _action(c, signal, (c.null, 0))
    return handler


@in_process("int(ptr write)", "sigemptyset", "sigfillset")
def _whole_set(c: LibraryCall, signals: Scalar) -> int:
    c.store(signals, const(8 * _SET, -1 if "fill" in c.name else 0))
    return 0


@in_process("int(ptr read write, int) errno", "sigaddset", "sigdelset", "sigismember")
def _member(c: LibraryCall, signals: Scalar, signal: int) -> int:
    if signal not in _SIGNALS:
        raise Failure(Errno.EINVAL)
    members, bit = c.load_integer(signals, 8), 1 << signal - 1
    if c.name == "sigismember":
        return bool(members & bit)
    c.store_integer(signals, members | bit if c.name == "sigaddset" else members & ~bit, 8)
    return 0


@in_process("int(ptr read, ptr write) state", "sigaltstack")
def _sigaltstack(c: LibraryCall, new: Scalar, old: Scalar) -> int:
    """Reports that there is one, since no stack here can overflow."""
    if not is_null(old):
        c.store(old, bytes(3 * c.word))
    return 0
