"""errno.h, and the messages for its numbers."""

from __future__ import annotations

import os

from interp.shims.files import Errno
from interp.shims.library_call import LibraryCall, errno_variable
from interp.shims.registry import in_process, over_terms
from semantics.terms import FALSE
from semantics.values import Scalar


@over_terms("ptr()", "__errno_location", "__error")
def _errno_location(c: LibraryCall) -> Scalar:
    return c.machine.host.errno_location(FALSE) or c.process.kept(errno_variable)


def error_message(c: LibraryCall, number: int | None = None) -> bytes:
    """By default, for errno."""
    if number is None:
        number = c.load_integer(c.process.kept(errno_variable), 4)
    return os.strerror(number).encode()


@in_process("ptr(int) state", "strerror")
@in_process("ptr(int, ptr, size) state", "strerror_r")
def _strerror(c: LibraryCall, number: int, *unused: object) -> Scalar:
    return c.process.text(error_message(c, number))


@in_process("int(int, ptr write, size)", "__xpg_strerror_r", "strerror_r")
def _strerror_r(c: LibraryCall, number: int, to: Scalar, room: int) -> int:
    text = error_message(c, number)
    if room:
        c.store(to, text[: room - 1] + b"\0")
    return 0 if len(text) < room else Errno.ERANGE
