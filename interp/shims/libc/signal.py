"""signal.h. A signal comes only from the program itself."""

from __future__ import annotations

from signal import strsignal, valid_signals
from typing import NamedTuple, NoReturn

from interp.machine.calling import enter
from interp.shims.files import Errno, Failure
from interp.shims.library_call import Entered, LibraryCall, after, is_null
from interp.shims.process import PROCESS_ID, SIGNALLED, Exit, Process
from interp.shims.registry import DEFINITIONS, in_process
from memory.provenance import EXPOSED, provenance
from semantics.errors import Unsupported
from semantics.terms import FALSE, Term, const
from semantics.values import Scalar

_SIGABRT, _SIGKILL, _SIGSTOP, _SIGNALS = 6, 9, 19, range(1, 65)
_IGNORED_BY_DEFAULT = (17, 18, 23, 28)
_SIG_DFL, _SIG_IGN = 0, 1
_SA_SIGINFO, _SA_NODEFER, _SA_RESETHAND = 4, 1 << 30, 1 << 31
_SIG_BLOCK, _SIG_UNBLOCK, _SIG_SETMASK = range(3)
_SET = 128  # bytes of a sigset_t, and of a siginfo_t
_SI_TKILL = -6

DEFINITIONS |= dict.fromkeys(
    ("raise", "kill", "sigprocmask", "signal", "bsd_signal", "__sysv_signal", "sigaction"),
    "libc/callbacks.ll",
)


class _Action(NamedTuple):
    handler: Scalar
    flags: int = 0
    blocked: int = 0  # while it runs


class Signals:
    """A set has a bit for each signal, from 1."""

    def __init__(self, process: Process) -> None:
        self.actions: dict[int, _Action] = {}
        self.blocked = self.pending = 0


def _bit(signal: int) -> int:
    return 1 << signal - 1


def _action(c: LibraryCall, signal: int, new: _Action | None = None) -> _Action:
    if signal not in _SIGNALS or new and signal in (_SIGKILL, _SIGSTOP):
        raise Failure(Errno.EINVAL)
    actions = c.process.kept(Signals).actions
    old = actions.get(signal, _Action(c.null))
    actions[signal] = new or old
    return old


def abort(c: LibraryCall, how: str) -> NoReturn:
    if _action(c, _SIGABRT).handler.bits.ones in (_SIG_DFL, _SIG_IGN):
        raise Exit(SIGNALLED + _SIGABRT, cause=f"the program aborts, {how}")
    c.process.kept(Signals).blocked &= ~_bit(_SIGABRT)
    enter(c.machine, c.machine.module.functions["abort.handled"], [])
    raise Entered


@in_process("void() noreturn io", "abort.unhandled")
def _abort_anyway(c: LibraryCall) -> NoReturn:
    raise Exit(SIGNALLED + _SIGABRT, cause="the program aborts, and the handler of SIGABRT returns")


@in_process("ptr(int, ptr captures) state errno", "signal", "bsd_signal", "__sysv_signal")
def _signal(c: LibraryCall, signal: int, handler: Scalar) -> Scalar:
    try:
        flags = _SA_RESETHAND | _SA_NODEFER if "sysv" in c.name else 0
        return _action(c, signal, _Action(handler, flags)).handler
    except Failure as failure:
        c.set_errno(failure.number)
        return after(c.null, -1)


@in_process("long(int, size) state errno", "signal")
def _signal_by_address(c: LibraryCall, signal: int, address: int) -> Term:
    """As Rust declares it."""
    return _signal(c, signal, Scalar(c.null.bits + address, FALSE, provenance(EXPOSED))).bits


@in_process("int(int, ptr read, ptr write) state errno", "sigaction")
def _sigaction(c: LibraryCall, signal: int, new: Scalar, old: Scalar) -> int:
    flags, wanted = c.word + _SET, None
    if not is_null(new):
        blocked = c.load_integer(after(new, c.word), 8)
        wanted = _Action(c.load(new), c.load_integer(after(new, flags), 4), blocked)
    was = _action(c, signal, wanted)
    if not is_null(old):
        c.store(old, bytes(flags + 2 * c.word))
        c.store_value(old, was.handler)
        c.store_integer(after(old, c.word), was.blocked, 8)
        c.store_integer(after(old, flags), was.flags, 4)
    return 0


@in_process("ptr(int, ptr write, ptr write) state", "raise.handler")
def _handler(c: LibraryCall, signal: int, info: Scalar, mask: Scalar) -> Scalar | None:
    """What `raise` has to call, if anything. `info` names the signal only if that takes it."""
    (handler, flags, blocked), signals = _action(c, signal), c.process.kept(Signals)
    if signals.blocked & _bit(signal):
        signals.pending |= _bit(signal)
        return None
    if handler.bits.ones == _SIG_DFL and signal not in _IGNORED_BY_DEFAULT:
        raise Exit(SIGNALLED + signal, cause=f"the program raises signal {signal}")
    if handler.bits.ones in (_SIG_DFL, _SIG_IGN):
        return None
    fields = (signal, 0, _SI_TKILL, 0, PROCESS_ID) if flags & _SA_SIGINFO else ()
    c.store(info, b"".join(c.encoded(each, 4) for each in fields).ljust(_SET, b"\0"))
    c.store_integer(mask, signals.blocked, 8)
    signals.blocked |= blocked | (0 if flags & _SA_NODEFER else _bit(signal))
    if flags & _SA_RESETHAND:
        _action(c, signal, _Action(c.null))
    return handler


@in_process("ptr(int) state", "strsignal")
def _strsignal(c: LibraryCall, signal: int) -> Scalar:
    name = strsignal(signal) if signal in valid_signals() else None
    return c.process.text((name or f"Unknown signal {signal}").encode())


@in_process("void(int)", "kill.check")
def _require_own(c: LibraryCall, process: int) -> None:
    if process not in (0, PROCESS_ID):
        raise Unsupported("a signal to another process")


@in_process("int(int, ptr read, ptr write) state errno", "sigprocmask.set")
def _set_mask(c: LibraryCall, how: int, new: Scalar, old: Scalar) -> int:
    signals = c.process.kept(Signals)
    was = signals.blocked
    if not is_null(new):
        given = c.load_integer(new, 8) & ~_bit(_SIGKILL) & ~_bit(_SIGSTOP)
        masks = {_SIG_BLOCK: was | given, _SIG_UNBLOCK: was & ~given, _SIG_SETMASK: given}
        if how not in masks:
            raise Failure(Errno.EINVAL)
        signals.blocked = masks[how]
    if not is_null(old):
        c.store_integer(old, was, 8)
    return 0


@in_process("int() state", "sigprocmask.pending")
def _take_pending(c: LibraryCall) -> int:
    signals = c.process.kept(Signals)
    ready = signals.pending & ~signals.blocked
    signals.pending ^= ready & -ready
    return (ready & -ready).bit_length()


@in_process("int(ptr write) state", "sigpending")
def _sigpending(c: LibraryCall, to: Scalar) -> int:
    c.store_integer(to, c.process.kept(Signals).pending, 8)
    return 0


@in_process("int(ptr write)", "sigemptyset", "sigfillset")
def _whole_set(c: LibraryCall, signals: Scalar) -> int:
    c.store(signals, const(8 * _SET, -1 if "fill" in c.name else 0))
    return 0


@in_process("int(ptr read write, int) errno", "sigaddset", "sigdelset", "sigismember")
def _member(c: LibraryCall, signals: Scalar, signal: int) -> int:
    if signal not in _SIGNALS:
        raise Failure(Errno.EINVAL)
    members, bit = c.load_integer(signals, 8), _bit(signal)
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
